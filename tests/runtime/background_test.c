/* Opening and building without making the caller wait. */
#include "support/programs.h"

#include "os/os.h"

#include <stdatomic.h>

typedef struct watcher {
    atomic_bool may_go_on;
    atomic_bool is_done;
} watcher;

static bool hold_up(void *user, double done)
{
    watcher *seen = user;
    while (!seen->may_go_on)
        kn_sleep(0.001);
    seen->is_done = done == 1;
    return true;
}

static void opening_reports_progress_and_gives_its_context_once(void **state)
{
    (void)state;
    watcher seen = {false, false};
    char device[] = "0";
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = device;
    params.progress = hold_up;
    params.progress_user = &seen;
    kiln_opening *opening = NULL;
    kiln_context *opened = NULL;
    assert_ok(kiln_opening_start(&opening, &params));
    device[0] = 'x';
    assert_fails(kiln_opening_poll(opening, &opened), KILN_ERR_NOT_READY, "still being opened");
    seen.may_go_on = true;
    while (kiln_opening_poll(opening, &opened) == KILN_ERR_NOT_READY)
        kn_sleep(0.001);
    assert_true(opened && seen.is_done);
    kiln_close(&opened);
    assert_fails(kiln_opening_poll(opening, &opened), KILN_ERR_INVALID_ARGUMENT, "already been taken");
    kiln_opening_destroy(&opening);
}

static void a_failed_opening_keeps_its_message_and_an_abandoned_one_just_ends(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "no such card";
    kiln_opening *opening = NULL;
    kiln_context *opened = NULL;
    assert_ok(kiln_opening_start(&opening, &params));
    while (kiln_opening_poll(opening, &opened) == KILN_ERR_NOT_READY)
        kn_sleep(0.001);
    assert_fails(kiln_opening_poll(opening, &opened), KILN_ERR_NO_DEVICE, "no such card");
    kiln_opening_destroy(&opening);
    params.device = NULL;
    params.state_dir = "off";
    assert_ok(kiln_opening_start(&opening, &params));
    kiln_opening_destroy(&opening);
    assert_null(opening);
}

static void a_no_wait_op_queues_nothing_until_its_program_is_built(void **state)
{
    (void)state;
    kiln_context *opened = NULL;
    kiln_tensor values;
    assert_ok(kiln_open(&opened, NULL));
    assert_ok(kiln_tensor_create(opened, &values, KILN_F32, 1, (int64_t[]){2}, (float[]){3, 3}));
    kiln_queue *own = kiln_default_queue(opened);
    kiln_queue_set_no_wait(own, true);
    assert_fails(kiln_softmax(own, &values, &values, 0, 0), KILN_ERR_NOT_READY, "is still being built");
    assert_int_equal(counters_of(opened).launches, 0);
    assert_ok(kiln_context_wait_builds(opened, NULL));
    assert_ok(kiln_softmax(own, &values, &values, 0, 0));
    float first = 0;
    assert_ok(kiln_read(own, &first, values.buffer, 0, sizeof first));
    assert_near((double)first, 0.5, 1e-6);
    assert_int_equal(counters_of(opened).background_builds, 1);
    kiln_close(&opened);
}

static void a_background_build_copies_its_source_and_reports_its_error(void **state)
{
    (void)state;
    static const char broken[] = "#line 7 \"mine.cl\"\nkernel void k(void) { oops; }";
    kiln_context *opened = NULL;
    kiln_program *program = NULL;
    assert_ok(kiln_open(&opened, NULL));
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_wait = true;
    kn_bytes copy = bytes_of(broken, strlen(broken));
    kiln_source source = source_of(copy.data);
    assert_fails(kiln_program_get(opened, &program, &source, &params), KILN_ERR_NOT_READY, "test.cl");
    free(copy.data);
    kiln_wait_params briefly = KILN_WAIT_PARAMS_INIT;
    briefly.seconds = 0;
    assert_fails(kiln_context_wait_builds(opened, &briefly), KILN_ERR_TIMED_OUT, "did not end in 0 s");
    assert_ok(kiln_context_wait_builds(opened, NULL));
    source = source_of(broken);
    assert_fails(kiln_program_get(opened, &program, &source, &params), KILN_ERR_BUILD_FAILED, "mine.cl:7:");
    kiln_close(&opened);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_reports_progress_and_gives_its_context_once),
        cmocka_unit_test(a_failed_opening_keeps_its_message_and_an_abandoned_one_just_ends),
        cmocka_unit_test(a_no_wait_op_queues_nothing_until_its_program_is_built),
        cmocka_unit_test(a_background_build_copies_its_source_and_reports_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
