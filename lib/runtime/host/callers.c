/* What the application's threads do in a pool. One that waits works on what it waits for, and no other runs anything.
 */
#include "base/arith.h"
#include "os/machine/machine.h"
#include "runtime/host/schedule.h"

enum {
    /* After this many polls with no worker and no wait, nothing can be expected to run the commands. */
    HOPELESS_POLLS = 100
};

/* Returns the command that must run next for this one to end. */
static cl_event next_towards(cl_event goal)
{
    cl_event command = goal->queue->first;
    for (cl_event blocker; (blocker = kn_host_blocker_of(command));)
        command = blocker->queue->first;
    return command;
}

static void fail_for_lack_of_threads(kn_host_pool *pool, cl_event command)
{
    command->error = CL_OUT_OF_HOST_MEMORY;
    kn_host_work_on(pool, command, NULL);
}

void kn_host_submit(cl_event command, bool will_wait)
{
    cl_command_queue queue = command->queue;
    kn_host_pool *pool = queue->pool;
    const kn_host_work *work = &command->work;
    command->is_shared = work->expected_seconds > worth_sharing_seconds;
    command->is_long = work->expected_seconds > long_seconds;
    kn_host_threads_lock(&pool->threads);
    bool has_news = !queue->is_flushed;
    if (queue->last)
        queue->last->next = command;
    else
        kn_host_append_queue(pool, queue);
    queue->last = command;
    queue->first = queue->first ? queue->first : command;
    queue->expected_seconds += work->expected_seconds;
    queue->is_flushed |= queue->expected_seconds > worth_waking_seconds;
    has_news &= queue->is_flushed && !will_wait;
    for (cl_uint i = 0; i < command->awaited_count; i++)
        if (command->awaited[i]->state > CL_COMPLETE)
            has_news = command->awaited[i]->queue->is_flushed = true;
    if (!work->run && queue->first == command && !kn_host_blocker_of(command))
        kn_host_work_on(pool, command, NULL);
    if (has_news)
        kn_host_offer(pool);
    kn_unlock(&pool->threads.lock);
}

void kn_host_flush(cl_command_queue queue)
{
    kn_host_threads_lock(&queue->pool->threads);
    if (queue->first && !queue->is_flushed) {
        queue->is_flushed = true;
        kn_host_offer(queue->pool);
    }
    kn_unlock(&queue->pool->threads.lock);
}

cl_int kn_host_poll(cl_event command)
{
    if (command->state <= CL_COMPLETE)
        return command->state;
    kn_host_pool *pool = command->queue->pool;
    kn_host_threads_lock(&pool->threads);
    if (command->state > CL_COMPLETE) {
        command->queue->is_flushed = true;
        pool->polls = KN_MIN(pool->polls + 1, HOPELESS_POLLS);
        kn_host_offer(pool);
    }
    while (command->state > CL_COMPLETE && pool->polls == HOPELESS_POLLS && pool->threads.running == 0 &&
           !kn_host_threads_have_worker(&pool->threads))
        fail_for_lack_of_threads(pool, next_towards(command));
    kn_unlock(&pool->threads.lock);
    return command->state;
}

typedef struct caller {
    kn_host_scratch scratch;
    kn_float_environment environment;
    bool has_run_kernel;
} caller;

static void work_as_caller(kn_host_pool *pool, cl_event command, caller *self)
{
    if (command->work.is_kernel && !self->has_run_kernel) {
        self->has_run_kernel = true;
        self->scratch = pool->spare_scratch;
        pool->spare_scratch = (kn_host_scratch){0};
        kn_float_environment_reset(&self->environment);
    }
    pool->running_callers++;
    kn_host_work_on(pool, command, &self->scratch);
    pool->running_callers--;
}

/* A caller runs only what it waits for, so it leaves the last thread under a cap to a worker, which takes turns. */
static bool must_make_way(kn_host_pool *pool, cl_event command)
{
    if (pool->threads.running + 1 < pool->most_running)
        return false;
    for (cl_command_queue queue = pool->queues; queue; queue = queue->next)
        if (queue != command->queue && kn_host_is_open_to_workers(queue) && queue->first->threads == 0)
            return kn_host_threads_have_worker(&pool->threads);
    return false;
}

static void leave_to_others(kn_host_pool *pool, cl_event goal, bool may_spin)
{
    if (may_spin && kn_host_threads_spin(&pool->threads, &pool->changes))
        return;
    goal->queue->is_flushed = true;
    goal->has_sleeping_caller = true;
    pool->sleeping_callers++;
    kn_host_offer(pool);
    kn_condition_wait(&pool->caller_wakes, &pool->threads.lock);
    pool->sleeping_callers--;
}

/* The caller holds the lock. */
static void work_towards(kn_host_pool *pool, cl_event goal)
{
    caller self = {0};
    pool->polls = 0;
    while (goal->state > CL_COMPLETE) {
        cl_event command = next_towards(goal);
        bool is_fit = !command->work.needs_large_stack && !must_make_way(pool, command);
        if (is_fit && kn_host_has_room(pool, command, true))
            work_as_caller(pool, command, &self);
        else if (command->work.needs_large_stack && command->threads == 0 &&
                 !kn_host_threads_have_worker(&pool->threads))
            fail_for_lack_of_threads(pool, command);
        else
            leave_to_others(pool, goal, is_fit);
    }
    kn_host_offer(pool);
    if (self.has_run_kernel) {
        kn_float_environment_restore(&self.environment);
        kn_host_scratch_free(&pool->spare_scratch);
        pool->spare_scratch = self.scratch;
    }
}

cl_int kn_host_wait(cl_event command)
{
    if (command->state <= CL_COMPLETE)
        return command->state;
    kn_host_pool *pool = command->queue->pool;
    kn_host_threads_lock(&pool->threads);
    work_towards(pool, command);
    kn_unlock(&pool->threads.lock);
    return command->state;
}

void kn_host_finish(cl_command_queue queue)
{
    kn_host_threads_lock(&queue->pool->threads);
    cl_event last = queue->last;
    if (last) {
        last->references++;
        work_towards(queue->pool, last);
        kn_host_command_release(last);
    }
    kn_unlock(&queue->pool->threads.lock);
}
