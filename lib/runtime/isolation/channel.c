/* The life of a driver's process: its start, the thread that monitors it, its time limits, and its end. */
#include "runtime/isolation/channel.h"

#include "base/arith.h"
#include "base/number.h"
#include "runtime/isolation/shortage.h"

#include <math.h>
#include <string.h>

enum {
    RELAY_BYTES = 1 << 14,
    MAX_RELAYS = 256 /* This empties any socket, and yet a child that never stops printing is still timed. */
};

static const double tick_seconds = 0.25;
static const double printing_tick_seconds = 0.002;

/* Sampling a process is not free, so a watch starts only after this much silence. */
static const double unwatched_seconds = 1;

/* Returns whether there was anything. */
static bool relay(kn_channel *channel, bool is_error)
{
    char bytes[RELAY_BYTES];
    int count = 0;
    kn_lock(&channel->output_lock);
    channel->is_relaying = true;
    for (size_t size; count < MAX_RELAYS && (size = kn_resident_relay(channel->child, is_error, bytes, sizeof bytes));
         count++)
        if (is_error)
            kn_child_add_messages(&channel->report, bytes, size);
    channel->is_relaying = false;
    kn_unlock(&channel->output_lock);
    return count > 0;
}

void kn_channel_relay_output(kn_channel *channel)
{
    relay(channel, false);
}

static void end_as(kn_channel *channel, const kn_channel_end *end)
{
    kn_lock(&channel->lock);
    if (!channel->has_ended) {
        channel->end = *end;
        /* The first call is answered before any driver is loaded. */
        if (end->cause == KN_END_FAULT && !channel->has_answered)
            channel->end.cause = KN_END_NO_GREETING;
    }
    channel->has_ended = true;
    for (unsigned i = 0; i < KN_SEATS; i++)
        if (channel->seats[i].is_taken)
            kn_bell_ring((kn_bell){&channel->control->seats[i].rings, channel->seats[i].own_bell});
    kn_unlock(&channel->lock);
}

void kn_channel_stop(kn_channel *channel, kn_end_cause cause, const char *clause)
{
    kn_channel_end end = {.cause = cause};
    snprintf(end.clause, sizeof end.clause, "%s", clause);
    end_as(channel, &end);
    kn_resident_stop(channel->child);
}

void kn_channel_distrust(kn_channel *channel)
{
    kn_channel_stop(channel, KN_END_FAULT, "damaged the memory that it shares with the application");
}

void kn_channel_set_patience(kn_channel *channel, const kn_patience *patience)
{
    kn_lock(&channel->lock);
    channel->patience = *patience;
    kn_unlock(&channel->lock);
}

static kn_patience patience_for(kn_channel *channel, bool may_compile)
{
    kn_lock(&channel->lock);
    kn_patience patience = channel->patience;
    kn_unlock(&channel->lock);
    if (may_compile) {
        patience.seconds = channel->plan.build_seconds;
        patience.spares_work = false;
    }
    return patience;
}

static void time_out(const kn_deadline *deadline, kn_channel *channel)
{
    const kn_patience *patience = &deadline->patience;
    bool starved = deadline->watch.end == KN_CHILD_STARVED;
    char clause[sizeof channel->end.clause];
    snprintf(clause, sizeof clause, "did not answer for %s s%s", kn_number(patience->seconds).text,
             starved ? ", for want of CPU time" : "");
    kn_channel_stop(channel, starved || patience->is_impatient ? KN_END_OUTSIDE : KN_END_FAULT, clause);
}

void kn_deadline_check(kn_deadline *deadline, kn_channel *channel)
{
    const kn_patience patience = patience_for(channel, deadline->may_compile);
    uint64_t progress = deadline->may_compile ? 0 : channel->progress;
    if (!deadline->is_running || progress != deadline->progress || patience.seconds != deadline->patience.seconds ||
        patience.spares_work != deadline->patience.spares_work)
        *deadline = (kn_deadline){deadline->may_compile, true, false, progress, kn_now(), patience, {0}};
    double unwatched = fmin(unwatched_seconds, patience.seconds / 2);
    if (isinf(patience.seconds) || kn_now() - deadline->since < unwatched)
        return;
    if (!deadline->is_watching) {
        deadline->watch = kn_watch_start(kn_resident_process(channel->child), patience.seconds - unwatched);
        deadline->watch.spares_work = patience.spares_work;
        deadline->is_watching = true;
    }
    /* A slow reader of the output holds up the child too. */
    if (!channel->is_relaying && !kn_watch_allows(&deadline->watch))
        time_out(deadline, channel);
}

static void note_own_end(kn_channel *channel, kn_channel_end *end, kn_child_end how)
{
    kn_lock(&channel->output_lock);
    kn_quote_last_words(end->last_words, sizeof end->last_words, channel->report.messages);
    kn_unlock(&channel->output_lock);
    const kn_shortage shortage = kn_shortage_find(end->last_words);
    size_t length = strlen(end->last_words);
    if (shortage.status != KILN_OK)
        snprintf(end->last_words + length, sizeof end->last_words - length, ", most likely because %.120s",
                 shortage.cause);
    end->cause = how == KN_CHILD_KILLED || shortage.status != KILN_OK ? KN_END_OUTSIDE : KN_END_FAULT;
}

/* This thread times the commands, since an application may only poll for them, or not look at all. */
static void *monitor(void *user)
{
    kn_channel *channel = user;
    kn_deadline deadline = {0};
    for (bool is_printing = false;
         kn_resident_await(channel->child, is_printing ? printing_tick_seconds : tick_seconds);) {
        is_printing = relay(channel, false);
        is_printing |= relay(channel, true);
        if (channel->plan.tick(channel->plan.user))
            kn_deadline_check(&deadline, channel);
        else
            deadline.is_running = false;
    }
    kn_channel_end end = {0};
    kn_child_end how = kn_resident_finish(channel->child, channel->control->signal, end.clause, sizeof end.clause);
    relay(channel, false);
    relay(channel, true);
    if (!channel->has_ended) {
        note_own_end(channel, &end, how);
        end_as(channel, &end);
    }
    return NULL;
}

static int greet(kn_channel *channel)
{
    void *memory = NULL;
    intptr_t name = 0;
    intptr_t childs_bell = 0;
    int error = kn_shared_create(channel->child, sizeof *channel->control, &memory, &name);
    channel->control = memory;
    if (!error)
        error = kn_bell_open(channel->child, &channel->bell.handle, &childs_bell);
    if (error)
        return error;
    channel->bell.rings = &channel->control->rings;
    const kn_hello hello = {KN_PROTOCOL, KN_VERSION, name, childs_bell};
    kn_resident_send(channel->child, (kn_span){&hello, sizeof hello});
    return 0;
}

int kn_channel_start(kn_channel *channel, const kn_channel_plan *plan)
{
    *channel = (kn_channel){.plan = *plan, .patience = plan->patience};
    kn_mutex_init(&channel->ring_lock);
    kn_mutex_init(&channel->output_lock);
    kn_mutex_init(&channel->lock);
    kn_condition_init(&channel->seat_freed);
    int error = kn_resident_start(&channel->child, plan->helper, KN_DRIVE_ARGUMENT);
    if (!error)
        error = greet(channel);
    if (!error)
        error = kn_thread_start(&channel->monitor, monitor, channel);
    channel->has_monitor = !error;
    return error;
}

void kn_channel_release(kn_channel *channel)
{
    if (channel->has_monitor) {
        kn_channel_stop(channel, KN_END_ASKED, "was closed");
        kn_thread_join(channel->monitor);
    } else if (channel->child) {
        kn_resident_finish(channel->child, 0, channel->end.clause, sizeof channel->end.clause);
    }
    if (channel->child)
        kn_resident_destroy(channel->child);
    if (channel->control)
        kn_shared_detach(channel->control);
    kn_bell_close(channel->bell.handle);
    for (unsigned i = 0; i < KN_SEATS; i++)
        kn_bell_close(channel->seats[i].own_bell);
    kn_mutex_destroy(&channel->ring_lock);
    kn_mutex_destroy(&channel->output_lock);
    kn_mutex_destroy(&channel->lock);
    kn_condition_destroy(&channel->seat_freed);
}
