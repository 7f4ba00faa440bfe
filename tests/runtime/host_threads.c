/* Which threads run the host device's commands, and when. */
#include "host_rig.h"

#include "os/compiler.h"
#include "os/machine/machine.h"

#include <float.h>

enum {
    MANY_ITEMS = 1 << 20, /* A launch of this many starts at once. */
    LARGE_STACK_BYTES = 10 << 20
};

/* What the groups of a launch do, and what they have seen. */
typedef struct probe {
    void (*act)(struct probe *self);
    atomic_int groups;
    atomic_int on_caller;
    atomic_int at_once;
    atomic_int most_at_once;
    atomic_int faults;
    atomic_bool is_released;
    int company;
} probe;

static KN_THREAD_LOCAL bool is_caller;

static uint64_t run_probe(const host_group *group)
{
    probe *self = pointer_argument(group, 0);
    int count = ++self->at_once;
    for (int most = self->most_at_once;
         count > most && !atomic_compare_exchange_weak(&self->most_at_once, &most, count);)
        continue;
    self->on_caller += is_caller;
    if (self->act)
        self->act(self);
    self->at_once--;
    self->groups++;
    return 0;
}

static const host_parameter probe_parameter = {"self", "ulong", "ulong", HOST_TAKES_INTEGER};
#define PROBE_KERNEL(stack_bytes)                                                                           \
    {                                                                                                       \
        "probe", run_probe, (const uint64_t[]){0, stack_bytes, sizeof(void *)}, &probe_parameter, 1, {0}, 0 \
    }
static const host_kernel small_kernel = PROBE_KERNEL(0);
static const host_kernel large_kernel = PROBE_KERNEL(LARGE_STACK_BYTES);
static const host_kernel oversize_kernel = PROBE_KERNEL(15 << 20);

static cl_int launch_probe(const rig *on, cl_command_queue queue, const host_kernel *code, probe *self, size_t groups,
                           size_t group_size, cl_event *event)
{
    is_caller = true;
    cl_kernel kernel = NULL;
    assert_success(create_kernel(on, &kernel, code));
    assert_success(cl->clSetKernelArg(kernel, 0, sizeof(void *), &self));
    cl_int error =
        cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){groups * group_size}, &group_size, 0, NULL, event);
    cl->clReleaseKernel(kernel);
    return error;
}

static void pause_briefly(probe *self)
{
    (void)self;
    kn_sleep(1e-4);
}

static void await_release(probe *self)
{
    for (double deadline = kn_now() + 60; !self->is_released && kn_now() < deadline;)
        kn_sleep(1e-4);
    self->faults += !self->is_released;
}

static void await_company(probe *self)
{
    for (double deadline = kn_now() + 60; self->most_at_once < self->company && kn_now() < deadline;)
        kn_sleep(1e-4);
    pause_briefly(self);
}

/* A cap that equals the number of processors is the default, which has spare threads. */
static unsigned strict_cap(unsigned least)
{
    return least + (least == kn_processor_count());
}

static void a_tiny_job_runs_on_the_callers_thread_alone(void **state)
{
    (void)state;
    rig on = open_rig(4);
    cl_mem buffer = buffer_of(&on, 4);
    probe seen = {0};
    char text[4];
    assert_success(cl->clEnqueueWriteBuffer(on.queue, buffer, CL_FALSE, 0, 4, "abc", 0, NULL, NULL));
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 1, 64, NULL));
    assert_int_equal(seen.groups, 0);
    assert_success(cl->clEnqueueReadBuffer(on.queue, buffer, CL_TRUE, 0, 4, text, 0, NULL, NULL));
    assert_string_equal(text, "abc");
    assert_int_equal(seen.on_caller, 1);
    assert_int_equal(threads_started, 0);
    cl->clReleaseMemObject(buffer);
    close_rig(&on);
}

static void workers_run_what_is_large_flushed_or_polled_and_then_sleep(void **state)
{
    (void)state;
    rig on = open_rig(0);
    probe seen = {0};
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 1024, MANY_ITEMS / 1024, NULL));
    eventually(seen.groups == 1024 && threads_asleep == threads_started);
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 1, 1, NULL));
    assert_success(cl->clFlush(on.queue));
    eventually(seen.groups == 1025 && threads_asleep == threads_started);
    cl_event event = NULL;
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 1, 1, &event));
    eventually(kn_event_state(cl, event) == CL_COMPLETE);
    eventually(threads_asleep == threads_started);
    assert_int_equal(seen.groups, 1026);
    assert_int_equal(seen.on_caller, 0);
    cl->clReleaseEvent(event);
    close_rig(&on);
}

static void a_launch_that_turns_out_long_gets_help(void **state)
{
    (void)state;
    rig on = open_rig(2);
    probe seen = {.act = pause_briefly};
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 4, 2, NULL));
    assert_int_equal(threads_started, 0);
    assert_success(cl->clFinish(on.queue));
    assert_true(threads_started > 0);
    close_rig(&on);
}

static void the_cap_is_reached_and_never_passed(void **state)
{
    (void)state;
    for (unsigned least = 1; least <= 7; least += 3) {
        unsigned cap = strict_cap(least);
        rig on = open_rig(cap);
        probe seen = {.act = await_company, .company = (int)cap};
        assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 256, 4096, NULL));
        assert_success(launch_probe(&on, on.other_queue, &small_kernel, &seen, 256, 4096, NULL));
        assert_success(cl->clFinish(on.other_queue));
        assert_success(cl->clFinish(on.queue));
        assert_int_equal(seen.groups, 512);
        assert_int_equal(seen.most_at_once, cap);
        assert_in_range(threads_started, 1, cap);
        close_rig(&on);
    }
}

static void a_kernel_that_fills_every_processor_holds_up_no_other_queue(void **state)
{
    (void)state;
    rig on = open_rig(0);
    probe stuck = {.act = await_release};
    probe other = {0};
    assert_success(launch_probe(&on, on.queue, &small_kernel, &stuck, 256 * (size_t)kn_processor_count(), 4096, NULL));
    eventually(stuck.at_once == (int)kn_processor_count());
    assert_success(launch_probe(&on, on.other_queue, &small_kernel, &other, 1, 1, NULL));
    assert_success(cl->clFinish(on.other_queue));
    assert_success(launch_probe(&on, on.other_queue, &small_kernel, &other, 1, 1, NULL));
    assert_success(cl->clFlush(on.other_queue));
    eventually(other.groups == 2);
    stuck.is_released = true;
    close_rig(&on);
    assert_int_equal(stuck.faults, 0);
}

static void pause_until_released(probe *self)
{
    if (!self->is_released)
        kn_sleep(1e-3);
}

static void queues_take_turns_under_a_cap(void **state)
{
    (void)state;
    const int groups = 1 << 17;
    rig on = open_rig(strict_cap(1));
    probe slow = {.act = pause_until_released};
    probe other = {0};
    assert_success(launch_probe(&on, on.queue, &small_kernel, &slow, (size_t)groups, 8, NULL));
    eventually(slow.groups > 0);
    assert_success(launch_probe(&on, on.other_queue, &small_kernel, &other, 1, 1, NULL));
    assert_success(cl->clFinish(on.other_queue));
    assert_in_range(slow.groups, 1, groups - 1);
    slow.is_released = true;
    close_rig(&on);
    assert_int_equal(slow.groups, groups);
}

static void check_arithmetic(probe *self)
{
    volatile float least = FLT_MIN;
    volatile float half = least / 2;
    volatile float sum = 1 + least;
    self->faults += half * 2 != FLT_MIN || sum != 1 || fegetround() != FE_TONEAREST;
}

static void kernels_run_in_the_default_floating_point_environment(void **state)
{
    (void)state;
    rig on = open_rig(2);
    probe seen = {.act = check_arithmetic};
    kn_float_environment before;
    kn_float_environment_reset(&before);
    fesetround(FE_UPWARD);
#ifdef __x86_64__
    const unsigned flush_to_zero = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_to_zero);
#endif
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 1, 1, NULL));
    assert_success(cl->clFinish(on.queue));
    assert_success(launch_probe(&on, on.queue, &large_kernel, &seen, 1, 1, NULL));
    assert_success(cl->clFinish(on.queue));
    bool is_kept = fegetround() == FE_UPWARD;
#ifdef __x86_64__
    is_kept &= (__builtin_ia32_stmxcsr() & flush_to_zero) == flush_to_zero;
#endif
    kn_float_environment_restore(&before);
    assert_true(is_kept);
    assert_int_equal(seen.groups, 2);
    assert_int_equal(seen.on_caller, 1);
    assert_int_equal(seen.faults, 0);
    close_rig(&on);
}

static kn_affinity affinity_of_worker;

static void note_affinity(probe *self)
{
    (void)self;
    kn_affinity_get(&affinity_of_worker);
}

static void a_pinned_caller_does_not_pin_the_workers(void **state)
{
    (void)state;
    kn_affinity whole;
    kn_affinity_get(&whole);
    const kn_affinity pinned = {{whole.mask[0] & (0 - whole.mask[0])}};
    if (pinned.mask[0] == whole.mask[0])
        skip_because("this thread has no choice of processors to give up");
    rig on = open_rig(2);
    probe seen = {.act = note_affinity};
    kn_affinity_set(&pinned);
    assert_success(launch_probe(&on, on.queue, &large_kernel, &seen, 1, 1, NULL));
    assert_success(cl->clFinish(on.queue));
    kn_affinity_set(&whole);
    assert_memory_equal(&affinity_of_worker, &whole, sizeof whole);
    close_rig(&on);
}

static void use_much_stack(probe *self)
{
    volatile char room[LARGE_STACK_BYTES];
    for (size_t at = sizeof room; at > 0; at -= 1024)
        room[at - 1] = 1;
    self->faults += room[1023] != 1;
}

static void a_kernel_with_a_large_stack_runs_on_a_worker_or_is_refused(void **state)
{
    (void)state;
    rig on = open_rig(1);
    probe seen = {.act = use_much_stack};
    assert_success(launch_probe(&on, on.queue, &large_kernel, &seen, 3, 1, NULL));
    assert_success(cl->clFinish(on.queue));
    assert_cl(launch_probe(&on, on.queue, &oversize_kernel, &seen, 1, 1, NULL), CL_OUT_OF_RESOURCES);
    assert_int_equal(seen.groups, 3);
    assert_int_equal(seen.on_caller, 0);
    close_rig(&on);
}

static void without_threads_the_caller_works_or_the_command_fails(void **state)
{
    (void)state;
    rig on = open_rig(4);
    threads_are_refused = true;
    probe seen = {0};
    cl_event events[4];
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 256, 4096, &events[0]));
    assert_success(cl->clEnqueueBarrierWithWaitList(on.other_queue, 1, &events[0], NULL));
    assert_success(cl->clFinish(on.other_queue));
    assert_int_equal(seen.on_caller, 256);

    assert_success(launch_probe(&on, on.queue, &large_kernel, &seen, 1, 1, &events[1]));
    assert_success(launch_probe(&on, on.queue, &small_kernel, &seen, 1, 1, &events[2]));
    assert_cl(cl->clWaitForEvents(1, &events[2]), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_success(launch_probe(&on, on.other_queue, &small_kernel, &seen, 1, 1, &events[3]));
    eventually(kn_event_state(cl, events[3]) <= CL_COMPLETE);
    for (size_t i = 0; i < 4; i++) {
        assert_cl(kn_event_state(cl, events[i]), i == 0 ? CL_COMPLETE : CL_OUT_OF_HOST_MEMORY);
        cl->clReleaseEvent(events[i]);
    }
    assert_int_equal(seen.groups, 256);
    close_rig(&on);
}

enum {
    RACERS = 4,
    STEPS = 1500,
    CELLS = 64
};

/* Each group adds 1 to its own cell, so a launch that overlaps the one before it is a race, and may lose a count. */
static uint64_t run_increment(const host_group *group)
{
    ((int *)pointer_argument(group, 0))[group->group_id[0]]++;
    return 0;
}

typedef struct racer {
    kn_thread thread;
    const rig *on;
    rng random;
    int cells[CELLS];
    int errors;
} racer;

static cl_event take_step(racer *self, cl_command_queue queue, cl_kernel kernel, cl_event before)
{
    /* The local size makes the same work look small or large. */
    size_t size = (size_t)1 << rng_between(&self->random, 0, 12);
    cl_event event = NULL;
    self->errors += cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){CELLS * size}, &size, before != NULL,
                                               &before, &event) != CL_SUCCESS;
    if (before)
        cl->clReleaseEvent(before);
    int64_t choice = rng_between(&self->random, 0, 11);
    if (choice == 0)
        self->errors += cl->clFinish(queue) != CL_SUCCESS;
    else if (choice == 1)
        self->errors += cl->clWaitForEvents(1, &event) != CL_SUCCESS;
    else if (choice == 2)
        self->errors += cl->clFlush(queue) != CL_SUCCESS;
    else if (choice == 3)
        self->errors += kn_event_state(cl, event) < CL_COMPLETE;
    return event;
}

static void *race(void *user)
{
    static const uint64_t sizes[] = {0, 0, sizeof(void *)};
    static const host_kernel code = {"increment", run_increment, sizes, &probe_parameter, 1, {0}, 0};
    racer *self = user;
    cl_kernel kernel = NULL;
    if (create_kernel(self->on, &kernel, &code) != CL_SUCCESS)
        return NULL;
    cl->clSetKernelArg(kernel, 0, sizeof(void *), &(void *){self->cells});
    cl_event last = NULL;
    for (int step = 0; step < STEPS; step++)
        last = take_step(self, rng_next(&self->random) % 2 ? self->on->queue : self->on->other_queue, kernel, last);
    self->errors += cl->clWaitForEvents(1, &last) != CL_SUCCESS;
    cl->clReleaseEvent(last);
    cl->clReleaseKernel(kernel);
    return NULL;
}

static void chains_across_queues_keep_their_order_whoever_runs_them(void **state)
{
    (void)state;
    const unsigned caps[] = {0, 1, 3, 8};
    for (unsigned round = 0; round < KN_COUNT_OF(caps); round++) {
        rig on = open_rig(caps[round]);
        racer racers[RACERS];
        for (unsigned i = 0; i < RACERS; i++) {
            racers[i] = (racer){.on = &on, .random = {round * RACERS + i}};
            assert_int_equal(kn_thread_start(&racers[i].thread, race, &racers[i]), 0);
        }
        for (unsigned i = 0; i < RACERS; i++)
            kn_thread_join(racers[i].thread);
        for (unsigned i = 0; i < RACERS; i++) {
            assert_int_equal(racers[i].errors, 0);
            for (unsigned cell = 0; cell < CELLS; cell++)
                assert_int_equal(racers[i].cells[cell], STEPS);
        }
        close_rig(&on);
    }
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(a_tiny_job_runs_on_the_callers_thread_alone),
    cmocka_unit_test(workers_run_what_is_large_flushed_or_polled_and_then_sleep),
    cmocka_unit_test(a_launch_that_turns_out_long_gets_help),
    cmocka_unit_test(the_cap_is_reached_and_never_passed),
    cmocka_unit_test(a_kernel_that_fills_every_processor_holds_up_no_other_queue),
    cmocka_unit_test(queues_take_turns_under_a_cap),
    cmocka_unit_test(kernels_run_in_the_default_floating_point_environment),
    cmocka_unit_test(a_pinned_caller_does_not_pin_the_workers),
    cmocka_unit_test(a_kernel_with_a_large_stack_runs_on_a_worker_or_is_refused),
    cmocka_unit_test(without_threads_the_caller_works_or_the_command_fails),
    cmocka_unit_test(chains_across_queues_keep_their_order_whoever_runs_them),
};
TEST_LIST(thread_tests, tests)
