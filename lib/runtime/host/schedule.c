/* How commands get threads. A command is cut into parts, and threads claim runs of them. Workers serve the queues that
 * are flushed, and help with commands that are long enough. */
#include "runtime/host/schedule.h"

#include "base/arith.h"
#include "os/machine/machine.h"

#include <stdlib.h>

enum {
    /* Without a cap, this many queues can each have a thread while all processors are busy with others. */
    SPARE_THREADS = 16,
    /* Kiln polls once before it waits, so only a second poll shows that the caller will not help. */
    POLLS_OF_ABSENT_CALLER = 2
};

/* Runs this long make claiming cheap, and still let queues take turns. */
static const double run_seconds = 100e-6;

void kn_host_scratch_free(const kn_host_scratch *scratch)
{
    free(scratch->locals.allocation);
    free(scratch->frames.allocation);
}

/* The state of queues. The caller holds the lock. */

void kn_host_append_queue(kn_host_pool *pool, cl_command_queue queue)
{
    cl_command_queue *end = &pool->queues;
    while (*end)
        end = &(*end)->next;
    *end = queue;
    queue->next = NULL;
}

static void remove_queue(kn_host_pool *pool, cl_command_queue queue)
{
    for (cl_command_queue *at = &pool->queues; *at; at = &(*at)->next) {
        if (*at == queue) {
            *at = queue->next;
            return;
        }
    }
}

static uint64_t unclaimed_parts(cl_event command)
{
    return command->work.parts - command->claimed_parts;
}

cl_event kn_host_blocker_of(cl_event command)
{
    for (cl_uint i = 0; i < command->awaited_count; i++)
        if (command->awaited[i]->state > CL_COMPLETE)
            return command->awaited[i];
    return NULL;
}

static void start(cl_event command)
{
    command->state = CL_RUNNING;
    if (command->work.parts > 1 || command->queue->properties & CL_QUEUE_PROFILING_ENABLE)
        command->started_at = kn_now();
    if (command->queue->error != CL_SUCCESS)
        command->error = command->queue->error;
    for (cl_uint i = 0; i < command->awaited_count; i++) {
        if (command->awaited[i]->state < CL_COMPLETE)
            command->error = command->awaited[i]->state;
        kn_host_command_release(command->awaited[i]);
    }
    command->awaited_count = 0;
}

static void complete(kn_host_pool *pool, cl_event command)
{
    cl_command_queue queue = command->queue;
    queue->error = command->error;
    queue->first = command->next;
    if (!queue->first) {
        remove_queue(pool, queue);
        queue->last = NULL;
        queue->is_flushed = false;
        queue->expected_seconds = 0;
    }
    if (queue->properties & CL_QUEUE_PROFILING_ENABLE)
        command->ended_at = kn_now();
    command->state = queue->error;
    if (command->has_sleeping_caller)
        kn_condition_wake(&pool->caller_wakes);
    kn_host_command_release(command);
}

/* Giving out commands. The caller holds the lock. */

bool kn_host_has_room(const kn_host_pool *pool, cl_event command, bool is_caller)
{
    const kn_host_threads *threads = &pool->threads;
    if (unclaimed_parts(command) == 0)
        return false;
    if (command->threads == 0)
        return threads->running < pool->most_running;
    bool keeps_processor = !is_caller && !command->is_long && !command->work.needs_large_stack &&
                           pool->running_callers + pool->sleeping_callers == 0 && pool->polls < POLLS_OF_ABSENT_CALLER;
    return command->is_shared && threads->running + keeps_processor < threads->limit;
}

bool kn_host_is_open_to_workers(cl_command_queue queue)
{
    return (queue->is_flushed || queue->first->threads > 0) && !kn_host_blocker_of(queue->first);
}

void kn_host_offer(kn_host_pool *pool)
{
    kn_host_threads *threads = &pool->threads;
    unsigned unserved = 0;
    uint64_t parts = 0;
    bool may_wake = false;
    for (cl_command_queue queue = pool->queues; queue; queue = queue->next) {
        if (!kn_host_is_open_to_workers(queue))
            continue;
        cl_event command = queue->first;
        unserved += command->threads == 0;
        if (kn_host_has_room(pool, command, false)) {
            parts += command->is_shared ? KN_MIN(unclaimed_parts(command), threads->limit) : 1;
            may_wake |= queue->is_flushed;
        }
    }
    bool is_contended =
        threads->running + unserved > KN_MIN(threads->limit, threads->most_workers + pool->running_callers);
    if (pool->is_contended != is_contended)
        pool->is_contended = is_contended;
    if (parts == 0)
        return;
    pool->offers++;
    pool->changes++;
    unsigned total = KN_MIN(KN_MAX(threads->limit, threads->running + unserved), pool->most_running);
    if (may_wake)
        kn_host_threads_wake(threads, (unsigned)KN_MIN(parts, total - threads->running));
}

/* Returns the command with the fewest threads, among those that a worker may join. */
static cl_event choose(const kn_host_pool *pool)
{
    cl_event best = NULL;
    for (cl_command_queue queue = pool->queues; queue; queue = queue->next)
        if (kn_host_is_open_to_workers(queue) && kn_host_has_room(pool, queue->first, false) &&
            (!best || queue->first->threads < best->threads))
            best = queue->first;
    return best;
}

/* Running commands */

typedef struct part_run {
    uint64_t first;
    uint64_t end;
} part_run;

/* Runs get shorter towards the end, so that threads end together. The run is empty if no part is left. */
static part_run claim(const kn_host_pool *pool, cl_event command)
{
    uint64_t shares = command->is_shared ? 2 * (uint64_t)pool->threads.limit : 2;
    uint64_t first = command->claimed_parts;
    for (;;) {
        uint64_t left = command->work.parts - first;
        uint64_t length = command->run_length;
        length = command->error != CL_SUCCESS ? left : KN_MIN(length, kn_divide_up(left, shares));
        if (length == 0 || atomic_compare_exchange_weak(&command->claimed_parts, &first, first + length))
            return (part_run){first, first + length};
    }
}

static void adapt_run_length(cl_event command, uint64_t length, double seconds)
{
    if (seconds < run_seconds / 2 && length >= command->run_length)
        command->run_length = kn_saturating_mul(length, 4);
    else if (seconds > 4 * run_seconds && length > 1)
        command->run_length = length / 2;
}

/* Gets help for a command that takes longer than expected. */
static void note_duration(kn_host_pool *pool, cl_event command, double seconds)
{
    kn_host_threads_lock(&pool->threads);
    command->is_shared = true;
    command->is_long |= seconds > long_seconds;
    command->queue->is_flushed = true;
    kn_host_offer(pool);
    kn_unlock(&pool->threads.lock);
}

/* The caller has claimed the first run, and does not hold the lock. */
static void run_parts(kn_host_pool *pool, cl_event command, kn_host_scratch *scratch, part_run run)
{
    const kn_host_work *work = &command->work;
    /* Reading the clock takes longer than a small transfer. */
    const bool is_timed = work->is_kernel || work->parts > 1;
    const double joined_at = is_timed ? kn_now() : 0;
    double now = joined_at;
    double note_after = worth_waking_seconds;
    uint64_t count = 0;
    for (; run.first < run.end; run = claim(pool, command)) {
        cl_int error =
            command->error == CL_SUCCESS ? work->run(command->task, scratch, run.first, run.end) : CL_SUCCESS;
        if (error != CL_SUCCESS)
            command->error = error;
        count += run.end - run.first;
        double before = now;
        now = is_timed ? kn_now() : 0;
        if (unclaimed_parts(command) == 0)
            break;
        adapt_run_length(command, run.end - run.first, now - before);
        if (note_after > 0 && now - command->started_at > note_after) {
            note_duration(pool, command, now - command->started_at);
            note_after = now - command->started_at > long_seconds ? 0 : long_seconds;
        }
        if (pool->is_contended)
            break;
    }
    command->busy_nanoseconds += (uint64_t)(1e9 * (now - joined_at));
    if (atomic_fetch_add(&command->ended_parts, count) + count == work->parts)
        work->end(command->task, 1e-9 * (double)command->busy_nanoseconds);
}

void kn_host_work_on(kn_host_pool *pool, cl_event command, kn_host_scratch *scratch)
{
    kn_host_threads *threads = &pool->threads;
    if (command->state == CL_QUEUED)
        start(command);
    part_run run = claim(pool, command);
    if (command->work.run && run.first < run.end) {
        remove_queue(pool, command->queue);
        kn_host_append_queue(pool, command->queue);
        command->threads++;
        threads->running++;
        kn_host_offer(pool);
        kn_unlock(&threads->lock);
        run_parts(pool, command, scratch, run);
        kn_host_threads_lock(threads);
        threads->running--;
        command->threads--;
    }
    if (command->threads == 0 && unclaimed_parts(command) == 0)
        complete(pool, command);
    pool->changes++;
    /* With no worker, the callers that sleep have to do their own work. */
    if (threads->worker_count == 0 && pool->sleeping_callers > 0)
        kn_condition_wake(&pool->caller_wakes);
}

static void *serve(void *user)
{
    kn_host_pool *pool = user;
    kn_host_threads *threads = &pool->threads;
    kn_host_scratch scratch = {0};
    kn_float_environment inherited;
    kn_float_environment_reset(&inherited);
    kn_host_threads_lock(threads);
    threads->searching--;
    while (!threads->is_stopping) {
        cl_event command = choose(pool);
        if (command)
            kn_host_work_on(pool, command, &scratch);
        else if (!kn_host_threads_spin(threads, &pool->offers))
            kn_host_threads_sleep(threads);
    }
    kn_unlock(&threads->lock);
    kn_host_scratch_free(&scratch);
    return NULL;
}

kn_host_pool *kn_host_pool_create(unsigned cap)
{
    kn_host_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    unsigned processors = kn_processor_count();
    unsigned limit = cap ? cap : processors;
    pool->most_running = limit == processors ? limit + SPARE_THREADS : limit;
    kn_host_threads_init(&pool->threads, limit, pool->most_running, serve, pool);
    kn_condition_init(&pool->caller_wakes);
    return pool;
}

void kn_host_pool_destroy(kn_host_pool *pool)
{
    kn_host_threads_end(&pool->threads);
    kn_condition_destroy(&pool->caller_wakes);
    kn_host_scratch_free(&pool->spare_scratch);
    free(pool);
}

void kn_host_command_release(cl_event command)
{
    if (--command->references == 0)
        free(command);
}
