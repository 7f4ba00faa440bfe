/* Timing a child process, keeping its messages, and finding Kiln's programs. All systems share this code. */
#include "os/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double sample_seconds = 0.1;

/* A longer gap between two samples means that this process was stopped, or the machine suspended. */
static const double longest_step_seconds = 0.5;

/* A driver that spins by yielding gets almost no time on a busy machine, so waiting for a processor has a limit too. */
static const double starvation_factor = 20;

/* A child that uses less of a processor than this is only polling. */
static const double working_share = 0.1;

kn_watch kn_watch_start(intptr_t process, double seconds)
{
    kn_watch watch = {.process = process, .limit = seconds, .sampled_at = kn_now(), .end = KN_CHILD_STOPPED};
    kn_activity_sample(&watch.activity, process);
    watch.cpu_seconds_before = watch.activity.cpu_seconds;
    return watch;
}

bool kn_watch_allows(kn_watch *watch)
{
    double now = kn_now();
    if (now - watch->sampled_at < fmin(sample_seconds, watch->limit))
        return true;
    kn_activity_sample(&watch->activity, watch->process);
    double step = fmin(now - watch->sampled_at, longest_step_seconds);
    double computed = fmax(watch->activity.cpu_seconds - watch->cpu_seconds_before, 0);
    watch->sampled_at = now;
    if (watch->spares_work && computed > working_share * fmax(watch->asleep, 1)) {
        watch->cpu_seconds_before = watch->activity.cpu_seconds;
        watch->asleep = watch->runnable = 0;
        return true;
    }
    *(watch->activity.is_runnable ? &watch->runnable : &watch->asleep) += step;
    if (watch->asleep + fmin(watch->runnable, computed) >= watch->limit)
        watch->end = KN_CHILD_HUNG;
    else if (watch->runnable >= starvation_factor * watch->limit)
        watch->end = KN_CHILD_STARVED;
    return watch->end == KN_CHILD_STOPPED;
}

void kn_child_add_messages(kn_child_report *report, const char *bytes, size_t size)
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

/* These folders are relative to the module. The third serves a lib with a folder for each architecture. */
static const char *const places[] = {
    "",
    "../libexec/",
    "../../libexec/",
#ifdef __APPLE__
    "../Helpers/",
    "../MacOS/", /* These two are seen from an application bundle's Contents/MacOS or Contents/Frameworks. */
#endif
};

#ifdef _WIN32
static const char suffix[] = ".exe";
#else
static const char suffix[] = "";
#endif

static bool find_near(char *path, size_t capacity, const char *name, const char *origin)
{
    char *file = kn_raw_resolve(origin);
    bool found = false;
    for (size_t i = 0; file && !found && i < sizeof places / sizeof *places; i++) {
        int length =
            snprintf(path, capacity, "%.*s%s%s%s", (int)(kn_path_name(file) - file), file, places[i], name, suffix);
        /* An application that runs from under /tmp or C:\ must not pick up what another user has put nearby. */
        found = length > 0 && (size_t)length < capacity && kn_raw_is_owned_like(path, file);
    }
    free(file);
    return found;
}

bool kn_child_find(char *path, size_t capacity, const char *name)
{
    char origin[KN_PATH_BYTES];
    return (kn_library_path(origin) && find_near(path, capacity, name, origin)) ||
           (kn_program_path(origin) && find_near(path, capacity, name, origin));
}
