/* Fences, asynchronous transfers, the bound on queued work, timings and the trace. */
#include "support/gate.h"
#include "support/programs.h"
#include "support/variants.h"

#include "base/file.h"

#include <stdatomic.h>

static void a_fence_orders_two_queues_while_a_third_goes_on(void **state)
{
    (void)state;
    kiln_queue *writer = NULL;
    kiln_queue *reader = NULL;
    kiln_buffer *buffer = NULL;
    kiln_fence *written = NULL;
    kiln_fence *read = NULL;
    char text[] = "....";
    assert_ok(kiln_queue_create(context, &writer));
    assert_ok(kiln_queue_create(context, &reader));
    assert_ok(kiln_buffer_create(context, &buffer, 4, NULL));
    gate closed = hold_queue(writer);
    assert_ok(kiln_write_async(writer, buffer, 0, "kiln", 4));
    assert_ok(kiln_fence_create(writer, &written));
    assert_ok(kiln_queue_await(reader, written));
    assert_ok(kiln_read_async(reader, text, buffer, 0, 4));
    assert_ok(kiln_fence_create(reader, &read));

    int32_t answer = 0;
    assert_ok(ask(queue, &answer, answer_text, NULL));
    kiln_wait_params params = KILN_WAIT_PARAMS_INIT;
    params.seconds = 0.01;
    assert_fails(kiln_fence_poll(read), KILN_ERR_NOT_READY, "not passed");
    assert_fails(kiln_fence_wait(read, &params), KILN_ERR_TIMED_OUT, "0.01 s");
    open_gate(closed);
    params.seconds = KILN_FOREVER;
    params.sleep = true;
    assert_ok(kiln_fence_wait(read, &params));
    assert_ok(kiln_fence_wait(written, NULL));
    assert_string_equal(text, "kiln");
}

typedef struct notice {
    atomic_int calls;
    kiln_status status;
    const char *thread; /* Each thread has its own last error, whose address tells them apart. */
} notice;

static void take_notice(void *user, kiln_status status)
{
    notice *seen = user;
    seen->status = status;
    seen->thread = kiln_last_error();
    seen->calls++;
}

static void a_callback_comes_once_on_another_thread_and_before_the_close(void **state)
{
    notice seen = {.status = KILN_ERR_IO};
    kiln_fence *fence = NULL;
    gate closed = hold_queue(queue);
    assert_ok(kiln_fence_create(queue, &fence));
    assert_ok(kiln_fence_notify(fence, take_notice, &seen));
    kiln_fence_destroy(&fence);
    kn_sleep(0.02);
    assert_int_equal(seen.calls, 0);
    open_gate(closed);
    close_test_context(state);
    assert_int_equal(seen.calls, 1);
    assert_int_equal(seen.status, KILN_OK);
    assert_ptr_not_equal(seen.thread, kiln_last_error());
}

static atomic_int fills_queued;

static void *queue_many_fills(void *buffer)
{
    while (fills_queued < 1000 && kiln_fill(queue, buffer, 0, 4, "x", 1) == KILN_OK)
        fills_queued++;
    return NULL;
}

static void a_caller_far_ahead_of_the_device_has_to_wait(void **state)
{
    (void)state;
    kiln_buffer *buffer = NULL;
    kn_thread thread;
    assert_ok(kiln_buffer_create(context, &buffer, 4, NULL));
    gate closed = hold_queue(queue);
    assert_int_equal(kn_thread_start(&thread, queue_many_fills, buffer), 0);
    kn_sleep(0.2);
    int while_held = fills_queued;
    open_gate(closed);
    kn_thread_join(thread);
    assert_in_range(while_held, 0, 128);
    assert_int_equal(fills_queued, 1000);
}

static void a_trace_has_builds_transfers_and_launches_and_kernels_are_timed(void **state)
{
    kn_env_set("KILN_TRACE", "trace.json");
    assert_int_equal(open_test_context(state), 0);
    kn_env_set("KILN_TRACE", "");
    kiln_source source = source_of(answer_text);
    source.name = "a \"quoted\" name";
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, "answer"));
    int32_t answer = 0;
    for (int i = 0; i < 100; i++)
        assert_ok(ask(queue, &answer, answer_text, NULL));
    kiln_timing timing = KILN_TIMING_INIT;
    assert_int_equal(kiln_context_timing_count(context), 1);
    assert_ok(kiln_context_timing(context, &timing, 0));
    assert_string_equal(timing.kernel, "answer");
    assert_true(timing.launches == 100 && timing.seconds > 0);
    assert_fails(kiln_context_timing(context, &timing, 1), KILN_ERR_INVALID_ARGUMENT, "out of range");
    close_test_context(state);

    kn_bytes trace;
    assert_ok(kn_load_file(&trace, "trace.json"));
    assert_true(strstr(trace.data, "\"cat\":\"launch\"") && strstr(trace.data, "\"cat\":\"transfer\""));
    assert_non_null(strstr(trace.data, "\"name\":\"a \\u0022quoted\\u0022 name\"}"));
    free(trace.data);
}

static double elapsed(kiln_fence *from, kiln_fence *to)
{
    double seconds = -1;
    assert_ok(kiln_fence_elapsed(&seconds, from, to));
    return seconds;
}

/* The queue is held, so that the first two fences are made before their work is retired, and the others after. */
static void the_time_between_fences_is_that_of_their_commands(void **state)
{
    (void)state;
    kiln_queue *timed = NULL;
    kiln_buffer *buffer = NULL;
    kiln_fence *fences[5] = {0};
    int32_t answer = 0;
    assert_ok(kiln_queue_create_timed(context, &timed));
    assert_ok(kiln_buffer_create(context, &buffer, 1 << 20, NULL));
    gate closed = hold_queue(timed);
    assert_ok(kiln_fence_create(timed, &fences[0]));
    assert_ok(kiln_fill(timed, buffer, 0, 1 << 20, "x", 1));
    assert_ok(kiln_fence_create(timed, &fences[4]));
    kiln_fence_destroy(&fences[4]);
    assert_ok(kiln_fence_create(timed, &fences[1]));
    open_gate(closed);
    assert_ok(ask(timed, &answer, answer_text, NULL));
    assert_ok(kiln_fence_create(timed, &fences[2]));
    assert_ok(ask(queue, &answer, answer_text, NULL));
    assert_ok(kiln_fence_create(timed, &fences[3]));
    double whole = elapsed(fences[0], fences[3]);
    kiln_queue_destroy(&timed);

    double fill = elapsed(fences[0], fences[1]);
    double launch = elapsed(fences[1], fences[2]);
    assert_true(fill > 0 && launch > 0);
    assert_near(fill + launch, whole, 1e-12);
    assert_true(elapsed(fences[2], fences[3]) == 0 && elapsed(fences[1], fences[1]) == 0);
    assert_int_equal(kiln_context_timing_count(context), 0);

    assert_fails(kiln_fence_elapsed(&whole, fences[3], fences[2]), KILN_ERR_INVALID_ARGUMENT, "made after");
    assert_fails(kiln_fence_elapsed(&whole, fences[4], fences[2]), KILN_ERR_INVALID_ARGUMENT, "from is NULL");
    assert_ok(kiln_fence_create(queue, &fences[4]));
    assert_fails(kiln_fence_elapsed(&whole, fences[0], fences[4]), KILN_ERR_INVALID_ARGUMENT, "different queues");
    assert_fails(kiln_fence_elapsed(&whole, fences[4], fences[4]), KILN_ERR_INVALID_ARGUMENT,
                 "kiln_queue_create_timed");
}

#define context_test(function) cmocka_unit_test_setup_teardown(function, open_test_context, close_test_context)

int main(void)
{
    const struct CMUnitTest tests[] = {
        context_test(a_fence_orders_two_queues_while_a_third_goes_on),
        context_test(a_callback_comes_once_on_another_thread_and_before_the_close),
        context_test(a_caller_far_ahead_of_the_device_has_to_wait),
        context_test(the_time_between_fences_is_that_of_their_commands),
        scratch_test(a_trace_has_builds_transfers_and_launches_and_kernels_are_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
