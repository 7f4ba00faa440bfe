/* Abandoning work that nothing can stop: on the host device, or in a driver that is in process. */
#include "rig.h"

static void abandon_and_close(void)
{
    static char warning[KN_MESSAGE_BYTES];
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = KILN_ISOLATION_OFF;
    params.cache_dir = "off";
    params.log = keep_warning;
    params.log_user = warning;
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, &params));
    assert_false(kiln_context_device(context)->is_isolated);
    /* Another kind of device would stay busy, and it may have a display. */
    if (kiln_context_device(context)->kind != KILN_DEVICE_CPU)
        return;
    kiln_queue *queue = kiln_default_queue(context);
    kiln_buffer *numbers = NULL;
    kiln_fence *fence = NULL;
    assert_ok(launch_bad(context, &numbers, "endless", 1, 0));
    assert_ok(kiln_fence_create(queue, &fence));
    kiln_context_abandon(context);
    assert_fails(kiln_finish(queue), KILN_ERR_DEVICE_LOST, "was abandoned");
    assert_fails(kiln_fence_wait(fence, NULL), KILN_ERR_DEVICE_LOST, "was abandoned");
    assert_fails(kiln_read(queue, &(int32_t){0}, numbers, 0, 4), KILN_ERR_DEVICE_LOST, "was abandoned");
    kiln_fence_destroy(&fence);
    kiln_buffer_destroy(&numbers);
    kiln_close(&context);
    assert_non_null(strstr(warning, "goes on with the abandoned work"));

    assert_ok(kiln_open(&context, &params));
    *warning = '\0';
    kiln_context_abandon(context);
    kiln_close(&context);
    assert_string_equal(warning, "");
}

static void closing_does_not_wait_for_abandoned_work(void **state)
{
    (void)state;
    in_a_copy(abandon_and_close);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(closing_does_not_wait_for_abandoned_work)};
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
