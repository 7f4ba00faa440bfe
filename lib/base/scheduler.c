#include "base/scheduler.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <string.h>

enum {
    /* A chunk is this part of a worker's share of what is left, so the chunks shrink and the workers end together. */
    PARTS_OF_REST = 2,
    /* It is at least this part of the worker's share of the whole, since items are cheaper when done together. */
    PARTS_OF_WHOLE = 4,
    MAX_THREADS = 64,
    MAX_AUTO_THREADS = 8 /* A compiler takes some hundred megabytes. */
};

static const double idle_seconds = 0.002;
static const double report_seconds = 0.02;

typedef struct run_state run_state;

typedef struct worker {
    /* This field is first, so that a chunk leads to its worker. It has no items while the worker is idle. A retired
     * worker keeps its chunk until another takes that over. */
    kn_chunk chunk;
    run_state *run;
    kn_thread thread;
    bool has_thread;
    bool is_out;    /* It is retired, or its thread could not be started. */
    bool overtaken; /* Another worker has finished the same chunk. */
    double began;
    double done;
    double item_seconds; /* The time for an item in its quickest chunk; 0 until it has finished one. */
} worker;

struct run_state {
    const kn_scheduler *scheduler;
    const kn_work *work;
    worker *workers;
    worker *end;
    double reported; /* Only the calling thread uses this. */

    kn_mutex lock; /* It guards the fields below, and the workers. */
    size_t workers_left;
    uint64_t dealt;
    uint64_t committed;
    kiln_status status;
    char message[KN_MESSAGE_BYTES];
};

static bool is_over(const run_state *run)
{
    return run->status != KILN_OK || run->committed == run->work->items;
}

static void end_with(run_state *run, kiln_status status)
{
    run->status = status;
    snprintf(run->message, sizeof run->message, "%s", kiln_last_error());
}

static bool is_busy(const worker *own)
{
    return own->chunk.count > 0 && !own->overtaken;
}

/* Gives the other worker that is running the same chunk, if there is one. */
static worker *twin_of(const worker *own)
{
    for (worker *other = own->run->workers; other < own->run->end; other++)
        if (other != own && is_busy(other) && other->chunk.first == own->chunk.first)
            return other;
    return NULL;
}

static double share_done(const run_state *run)
{
    double items = (double)run->committed;
    for (const worker *own = run->workers; own < run->end; own++) {
        const worker *twin = is_busy(own) ? twin_of(own) : NULL;
        if (is_busy(own) && (!twin || twin < own))
            items += (double)own->chunk.count * KN_MAX(own->done, twin ? twin->done : 0);
    }
    return items / (double)run->work->items;
}

/* Gives up the lock while the callback runs. The progress that a failed chunk had made is not taken back. */
static void report_to_caller(run_state *run)
{
    const kn_work *work = run->work;
    run->reported = KN_MIN(KN_MAX(run->reported, share_done(run)), 1);
    kn_unlock(&run->lock);
    kiln_status status = kn_report_progress(work->op, work->progress, work->progress_user, run->reported);
    kn_lock(&run->lock);
    if (status != KILN_OK && run->status == KILN_OK)
        end_with(run, status);
}

bool kn_chunk_report(void *chunk, double done)
{
    worker *own = chunk;
    kn_lock(&own->run->lock);
    own->done = done;
    if (!own->has_thread && !is_over(own->run))
        report_to_caller(own->run);
    bool proceeds = !is_over(own->run) && !own->overtaken;
    kn_unlock(&own->run->lock);
    return proceeds;
}

bool kn_chunk_proceeds(void *chunk)
{
    return kn_chunk_report(chunk, 0);
}

static void assign(worker *own, uint64_t first, uint64_t count)
{
    own->chunk.first = first;
    own->chunk.count = count;
    own->overtaken = false;
    own->began = kn_now();
    own->done = 0;
}

static void assign_new_items(worker *own)
{
    run_state *run = own->run;
    const kn_work *work = run->work;
    uint64_t workers = KN_MAX(run->workers_left, 1);
    uint64_t rest = work->items - run->dealt;
    uint64_t fair = KN_MAX(kn_divide_up(rest, PARTS_OF_REST * workers), work->items / (PARTS_OF_WHOLE * workers));
    assign(own, run->dealt, KN_MIN(workers > 1 ? KN_MIN(fair, rest) : rest, work->period - run->dealt % work->period));
    run->dealt += own->chunk.count;
}

/* Tells whether `own` is likely to finish the other's chunk first, even though it would start from nothing. */
static bool could_overtake(const worker *own, const worker *other)
{
    double needed = own->item_seconds * (double)other->chunk.count;
    double spent = kn_now() - other->began;
    return needed > 0 && spent > needed && spent * (1 - other->done) > needed * other->done;
}

/* A retired worker's chunk comes first, then new items, and last the speculative re-execution of a straggler's. */
static bool find_chunk(worker *own)
{
    run_state *run = own->run;
    const worker *straggler = NULL;
    for (worker *other = run->workers; run->work->commit && other < run->end; other++) {
        if (!is_busy(other))
            continue;
        if (other->is_out) {
            assign(own, other->chunk.first, other->chunk.count);
            other->chunk.count = 0;
            return true;
        }
        if (!twin_of(other) && could_overtake(own, other))
            straggler = other;
    }
    if (run->dealt < run->work->items)
        assign_new_items(own);
    else if (straggler)
        assign(own, straggler->chunk.first, straggler->chunk.count);
    return own->chunk.count > 0;
}

/* Tells whether any worker would meet this failure. Every other kind may be the worker's own. */
static bool would_recur(kiln_status status)
{
    return status == KILN_ERR_INVALID_ARGUMENT || status == KILN_ERR_NOT_CONVERGED || status == KILN_ERR_CANCELLED ||
           status == KILN_ERR_FORKED;
}

static void retire(worker *own)
{
    const kn_scheduler *scheduler = own->run->scheduler;
    own->is_out = scheduler->retired[own->chunk.worker] = true;
    own->run->workers_left--;
    if (own->overtaken || twin_of(own))
        own->chunk.count = 0;
    scheduler->on_retire(scheduler->user, own->chunk.worker);
}

static void commit(worker *own)
{
    const kn_work *work = own->run->work;
    worker *twin = twin_of(own);
    double item_seconds = (kn_now() - own->began) / (double)own->chunk.count;
    own->item_seconds = own->item_seconds > 0 ? KN_MIN(own->item_seconds, item_seconds) : item_seconds;
    if (work->commit)
        work->commit(work->user, &own->chunk);
    own->run->committed += own->chunk.count;
    if (twin)
        twin->overtaken = true;
}

static void end_chunk(worker *own, kiln_status status)
{
    run_state *run = own->run;
    bool has_failed = status != KILN_OK && !(own->overtaken && would_recur(status));
    if (has_failed && !would_recur(status) && run->scheduler->retired && run->workers_left > 1)
        retire(own);
    else if (has_failed && !is_over(run))
        end_with(run, status);
    else if (is_busy(own) && !is_over(run))
        commit(own);
    if (!own->is_out)
        own->chunk.count = 0;
}

/* Gives up the lock while the chunk runs. */
static void run_chunk(worker *own)
{
    const kn_work *work = own->run->work;
    kiln_status status = own->overtaken || !work->begin ? KILN_OK : work->begin(work->user, &own->chunk);
    if (status == KILN_OK && !own->overtaken) {
        kn_unlock(&own->run->lock);
        status = work->run(work->user, &own->chunk);
        kn_lock(&own->run->lock);
    }
    end_chunk(own, status);
}

static void sleep_unlocked(run_state *run, double seconds)
{
    kn_unlock(&run->lock);
    kn_sleep(seconds);
    kn_lock(&run->lock);
}

/* An idle worker stays as long as a chunk may have to be run again. */
static void *serve(void *user)
{
    worker *own = user;
    run_state *run = own->run;
    kn_lock(&run->lock);
    while (!is_over(run) && !own->is_out) {
        if (own->chunk.count > 0 || find_chunk(own))
            run_chunk(own);
        else if (run->work->commit)
            sleep_unlocked(run, idle_seconds);
        else
            break;
    }
    kn_unlock(&run->lock);
    return NULL;
}

/* The first chunks are assigned in order, so that work of one item goes to the first worker. */
static void start_threads(run_state *run)
{
    for (worker *own = run->workers; own < run->end && !is_over(run); own++) {
        if (own->is_out)
            continue;
        own->has_thread = kn_thread_start(&own->thread, serve, own) == 0;
        own->is_out = !own->has_thread;
        if (own->is_out && --run->workers_left == 0)
            end_with(run, KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: cannot start a thread"));
        if (own->has_thread && run->dealt < run->work->items)
            assign_new_items(own);
    }
}

static void supervise(run_state *run)
{
    double start = kn_now();
    kn_lock(&run->lock);
    start_threads(run);
    while (!is_over(run)) {
        report_to_caller(run);
        /* The pauses start short, so that short work is not kept waiting. */
        sleep_unlocked(run, KN_MIN((kn_now() - start) / 32 + 1e-4, report_seconds));
    }
    kn_unlock(&run->lock);
    for (const worker *own = run->workers; own < run->end; own++)
        if (own->has_thread)
            kn_thread_join(own->thread);
}

kiln_status kn_schedule(const kn_scheduler *scheduler, const kn_work *work)
{
    run_state run = {.scheduler = scheduler, .work = work};
    KILN_TRY(KN_NEW(run.workers, scheduler->workers));
    run.end = run.workers + scheduler->workers;
    worker *last = NULL;
    for (size_t i = 0; i < scheduler->workers; i++) {
        bool is_out = scheduler->retired && scheduler->retired[i];
        run.workers[i] = (worker){.chunk = {.worker = i}, .run = &run, .is_out = is_out};
        run.workers_left += !is_out;
        last = is_out ? last : &run.workers[i];
    }
    kn_mutex_init(&run.lock);
    if (last && run.workers_left == 1 && scheduler->may_run_inline)
        serve(last);
    else
        supervise(&run);
    kn_mutex_destroy(&run.lock);
    free(run.workers);
    return run.status == KILN_OK ? KILN_OK : KN_FAIL(run.status, "%s", run.message);
}

typedef struct outcome {
    kiln_status status;
    char *message;
} outcome;

typedef struct task_run {
    const kn_tasks *tasks;
    outcome *outcomes;
} task_run;

static kiln_status run_task(void *user, kn_chunk *chunk)
{
    const task_run *run = user;
    kiln_status status = run->tasks->run(run->tasks->user, (size_t)chunk->first, chunk);
    run->outcomes[chunk->first] = (outcome){status, status == KILN_OK ? NULL : kn_format("%s", kiln_last_error())};
    return KILN_OK;
}

/* Each failure gets a share of the message, in whole lines where it can. */
static kiln_status gather_failures(const outcome *outcomes, size_t count)
{
    static const char cut_short[] = "\n...";
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += outcomes[i].status != KILN_OK;
    kiln_status first = KILN_OK;
    for (const outcome *task = outcomes; task < outcomes + count && left > 0; task++) {
        if (task->status == KILN_OK)
            continue;
        const char *before = first == KILN_OK ? "" : kiln_last_error();
        const char *message = task->message ? task->message : kiln_status_name(task->status);
        size_t room = (KN_MESSAGE_BYTES - strlen(before)) / left--;
        size_t share = KN_MAX(room, 2 * sizeof cut_short) - sizeof cut_short - 1;
        size_t length = KN_MIN(strlen(message), share);
        while (message[length] && message[length] != '\n' && memchr(message, '\n', length))
            length--;
        kn_set_error("%s%s%.*s%s", before, *before ? "\n" : "", (int)length, message, message[length] ? cut_short : "");
        first = first == KILN_OK ? task->status : first;
    }
    return first;
}

kiln_status kn_run_tasks(const kn_tasks *tasks)
{
    if (tasks->threads == 0)
        return KN_INVALID("%s: jobs is 0; it must be at least 1", tasks->op);
    task_run run = {.tasks = tasks};
    KILN_TRY(KN_NEW(run.outcomes, tasks->count));
    size_t wanted = tasks->threads == KN_THREADS_AUTO ? KN_MIN(kn_processor_count(), MAX_AUTO_THREADS) : tasks->threads;
    const kn_scheduler scheduler = {.workers = KN_MIN(KN_MIN(wanted, tasks->count), MAX_THREADS)};
    const kn_work work = {.op = tasks->op,
                          .items = tasks->count,
                          .period = 1,
                          .run = run_task,
                          .user = &run,
                          .progress = tasks->progress,
                          .progress_user = tasks->progress_user};
    kiln_status status = kn_schedule(&scheduler, &work);
    if (status == KILN_OK)
        status = kn_report_progress(tasks->op, tasks->progress, tasks->progress_user, 1);
    if (status == KILN_OK)
        status = gather_failures(run.outcomes, tasks->count);
    for (size_t i = 0; i < tasks->count; i++)
        free(run.outcomes[i].message);
    free(run.outcomes);
    return status;
}
