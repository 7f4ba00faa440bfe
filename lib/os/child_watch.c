#include "os/child_watch.h"

#include <string.h>

static const double sample_seconds = 0.1;

/* A longer gap between two samples means that this process was stopped, or the machine suspended. */
static const double longest_step_seconds = 0.5;

/* A driver that spins by yielding gets almost no time on a busy machine, so waiting for a processor has a limit too. */
static const double starvation_factor = 20;

kn_watch kn_watch_start(intptr_t process, double seconds)
{
    return (kn_watch){.process = process, .limit = seconds, .sampled_at = kn_now(), .end = KN_CHILD_STOPPED};
}

static double least(double a, double b)
{
    return a < b ? a : b;
}

bool kn_watch_proceeds(kn_watch *watch, const kn_child_io *io)
{
    if (!io->proceed(io->user))
        return false;
    double now = kn_now();
    if (now - watch->sampled_at < least(sample_seconds, watch->limit))
        return true;
    kn_activity_sample(&watch->activity, watch->process);
    double step = least(now - watch->sampled_at, longest_step_seconds);
    *(watch->activity.is_runnable ? &watch->runnable : &watch->asleep) += step;
    watch->sampled_at = now;
    if (watch->asleep + least(watch->runnable, watch->activity.cpu_seconds) >= watch->limit)
        watch->end = KN_CHILD_HUNG;
    else if (watch->runnable >= starvation_factor * watch->limit)
        watch->end = KN_CHILD_STARVED;
    return watch->end == KN_CHILD_STOPPED;
}

void kn_report_add_messages(kn_child_report *report, const char *bytes, size_t size)
{
    char *text = report->messages;
    size_t length = strlen(text);
    for (size_t i = 0; i < size; i++) {
        if (length + 1 == sizeof report->messages) {
            length /= 2;
            memmove(text, text + sizeof report->messages - 1 - length, length);
        }
        text[length++] = (char)(bytes[i] ? bytes[i] : ' ');
    }
    text[length] = '\0';
}
