/* Endless kernels, and drivers that stop answering. */
#include "rig.h"

#include "support/programs.h"

#include <signal.h>
#include <stdatomic.h>

/* Sound calls stay far below this limit, since their kernels are cached and waiting for a processor does not count. */
static kiln_open_params impatient(void)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.answer_seconds = 0.5;
    return params;
}

static kiln_context *open_impatient(void)
{
    const kiln_open_params params = impatient();
    return open_isolated(&params);
}

static void start_endless(kiln_context *context)
{
    assert_ok(launch_bad(context, &(kiln_buffer *){NULL}, "endless", 1, 0));
}

static void *abandon_soon(void *context)
{
    kn_sleep(0.1);
    kiln_context_abandon(context);
    return NULL;
}

static void abandoning_ends_the_waits_of_other_threads(void **state)
{
    (void)state;
    warm_cache();
    kiln_context *context = open_isolated(NULL);
    start_endless(context);
    kn_thread thread;
    assert_int_equal(kn_thread_start(&thread, abandon_soon, context), 0);
    assert_fails(kiln_finish(kiln_default_queue(context)), KILN_ERR_DEVICE_LOST, "abandoned while running endless");
    kn_thread_join(thread);
    close_isolated(&context);
}

static void keep_status(void *kept, kiln_status status)
{
    *(atomic_int *)kept = (int)status;
}

static void abandoning_a_transfer_leaves_nothing_behind(void **state)
{
    (void)state;
    const size_t bytes = 32 << 20;
    char *memory = test_alloc(bytes, 1);
    const holdings before = count_holdings();
    for (int i = 0; i < 6; i++) {
        kiln_context *context = open_isolated(NULL);
        kiln_buffer *buffer = NULL;
        assert_ok(kiln_buffer_create(context, &buffer, bytes, NULL));
        assert_ok(kiln_read_async(kiln_default_queue(context), memory, buffer, 0, bytes));
        kn_sleep(1e-3 * i);
        kiln_context_abandon(context);
        close_isolated(&context);
    }
    free(memory);
    assert_holdings(before);
}

static void closing_waits_only_for_the_time_limit(void **state)
{
    (void)state;
    kiln_context *context = open_impatient();
    kiln_fence *fence = NULL;
    atomic_int notified = KILN_OK;
    start_endless(context);
    assert_ok(kiln_fence_create(kiln_default_queue(context), &fence));
    assert_ok(kiln_fence_notify(fence, keep_status, &notified));
    close_isolated(&context);
    assert_int_equal(notified, KILN_ERR_DEVICE_LOST);
}

static void polling_a_fence_finds_the_hang(void **state)
{
    (void)state;
    kn_env_set("KILN_ANSWER_SECONDS", "0.5");
    kiln_context *context = open_isolated(NULL);
    unsetenv("KILN_ANSWER_SECONDS");
    kiln_fence *fence = NULL;
    start_endless(context);
    assert_ok(kiln_fence_create(kiln_default_queue(context), &fence));
    await(kiln_fence_poll(fence) != KILN_ERR_NOT_READY);
    assert_fails(kiln_fence_poll(fence), KILN_ERR_DEVICE_LOST, "did not answer for 0.5 s");
    assert_non_null(strstr(kiln_last_error(), "while running endless"));
    close_isolated(&context);
}

static void a_stopped_process_counts_as_lost(void **state)
{
    (void)state;
    kiln_context *context = open_impatient();
    kill(process_of(context), SIGSTOP);
    await(strstr(process_file(process_of(context), "status"), "State:\tT"));
    kiln_status status = KILN_OK;
    await((status = kiln_buffer_create(context, &(kiln_buffer *){NULL}, 4, NULL)) != KILN_OK);
    assert_fails(status, KILN_ERR_DEVICE_LOST, "did not answer for 0.5 s");
    close_isolated(&context);
}

static void a_full_ring_does_not_hide_a_hang(void **state)
{
    (void)state;
    kiln_context *context = open_impatient();
    kill(process_of(context), SIGSTOP);
    kiln_status status = KILN_OK;
    while (status == KILN_OK)
        status = kiln_flush(kiln_default_queue(context));
    assert_fails(status, KILN_ERR_DEVICE_LOST, "did not answer for 0.5 s");
    close_isolated(&context);
}

static void a_hang_in_a_build_or_a_release_ends(void **state)
{
    (void)state;
    start_with_a_sound_fake();
    kiln_open_params params = impatient();
    params.build_seconds = 0.75;
    kn_env_set("FAKE_ENDING", "hang building");
    kiln_context *context = open_isolated(&params);
    assert_fails(ask(kiln_default_queue(context), &(int32_t){0}, answer_text, NULL), KILN_ERR_DEVICE_LOST,
                 "did not answer for 0.75 s");
    close_isolated(&context);

    kn_env_set("FAKE_ENDING", "hang releasing");
    context = open_impatient();
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, 4, NULL));
    kiln_buffer_destroy(&buffer);
    assert_fails(kiln_finish(kiln_default_queue(context)), KILN_ERR_DEVICE_LOST, "did not answer for 0.5 s");
    close_isolated(&context);

    kn_env_set("FAKE_ENDING", "hang closing");
    context = open_impatient();
    close_isolated(&context);
}

static bool count_reports(void *count, double done)
{
    (void)done;
    ++*(atomic_int *)count;
    return true;
}

static void an_opening_that_hangs_can_be_cancelled(void **state)
{
    (void)state;
    static const char *const endings[] = {"hang listing", "hang opening"};
    start_with_a_sound_fake();
    const holdings before = count_holdings();
    for (size_t i = 0; i < KN_COUNT_OF(endings); i++) {
        kn_env_set("FAKE_ENDING", endings[i]);
        atomic_int reports = 0;
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.probe_seconds = 1e6;
        params.progress = count_reports;
        params.progress_user = &reports;
        kiln_opening *opening = NULL;
        assert_ok(kiln_opening_start(&opening, &params));
        await(atomic_load(&reports) >= 3);
        assert_fails(kiln_opening_poll(opening, &(kiln_context *){NULL}), KILN_ERR_NOT_READY, "still being opened");
        kiln_opening_destroy(&opening);
    }
    assert_holdings(before);
    unsetenv("FAKE_ENDING");
    kiln_context *context = open_fake();
    close_isolated(&context);
}

/* Only the fake driver is asked for, since no sound one could be held to so short a limit. */
static void a_hang_in_listing_or_opening_ends(void **state)
{
    (void)state;
    static const char *const endings[] = {"hang listing", "hang opening"};
    for (size_t i = 0; i < KN_COUNT_OF(endings); i++) {
        start_with_a_sound_fake();
        kn_env_set("FAKE_ENDING", endings[i]);
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.probe_seconds = 0.5;
        params.device = "Fake";
        kiln_context *context = NULL;
        kiln_status status = kiln_open(&context, &params);
        /* On a busy machine, the listing before an opening may be what takes too long. */
        if (status != KILN_ERR_DEVICE_LOST || i == 0)
            assert_fails(status, KILN_ERR_NO_DEVICE, "Not used:");
        else
            assert_fails(status, KILN_ERR_DEVICE_LOST, "did not answer for 0.5 s");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(abandoning_ends_the_waits_of_other_threads),
        cmocka_unit_test(abandoning_a_transfer_leaves_nothing_behind),
        cmocka_unit_test(closing_waits_only_for_the_time_limit),
        cmocka_unit_test(polling_a_fence_finds_the_hang),
        cmocka_unit_test(a_stopped_process_counts_as_lost),
        cmocka_unit_test(a_full_ring_does_not_hide_a_hang),
        fake_test(a_hang_in_a_build_or_a_release_ends),
        fake_test(an_opening_that_hangs_can_be_cancelled),
        fake_test(a_hang_in_listing_or_opening_ends),
    };
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
