/* Failures as each vendor's driver reports them; tests/fake_driver/vendors.h has the ways. */
#include "support/fake.h"
#include "support/programs.h"
#include "support/variants.h"

#include "runtime/driver/opencl.h"

#include <kiln/interop.h>

static const char *const vendors[] = {"amd", "apple", "intel", "mesa", "nvidia"};
static char logged_error[KN_MESSAGE_BYTES];

static void keep_error(void *user, kiln_log_level level, const char *message)
{
    (void)user;
    if (level == KILN_LOG_ERROR)
        snprintf(logged_error, sizeof logged_error, "%s", message);
}

static void open_with(const char *vendor, kiln_isolation isolation)
{
    skip_without_pocl();
    describe_case("%s", vendor);
    fake->lost = fake->hang_found = false;
    fake->failing_command = 0;
    kn_env_set("FAKE_VENDOR", vendor);
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = isolation;
    params.log = keep_error;
    params.time_kernels = true;
    params.cache_dir = "off";
    assert_ok(kiln_open(&context, &params));
    queue = kiln_default_queue(context);
}

static void open_as(const char *vendor)
{
    open_with(vendor, KILN_ISOLATION_AUTO);
}

static void close_and_count(void)
{
    kiln_close(&context);
    assert_int_equal(fake->references, 0);
}

static kiln_buffer *new_buffer(uint64_t bytes)
{
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, bytes, NULL));
    return buffer;
}

static kiln_status fill(kiln_queue *on, kiln_buffer *buffer)
{
    return kiln_fill(on, buffer, 0, kiln_buffer_size(buffer), "x", 1);
}

static void queue_a_failure(kiln_queue *on, kiln_buffer *buffer, cl_int state)
{
    /* An isolated driver has got the earlier commands by the time that it has answered a call. */
    kiln_buffer_destroy(&(kiln_buffer *){new_buffer(1)});
    fake->failure = state;
    fake->failing_command = fake->commands + 1;
    assert_ok(fill(on, buffer));
}

typedef enum way_to_wait {
    BY_FINISH,
    BY_READ,
    BY_MAP,
    BY_FENCE,
    BY_SLEEPING,
    BY_POLLING,
    BY_CALLBACK,
    BY_RUNNING_AHEAD,
    BY_ANOTHER_QUEUE,
    WAYS_TO_WAIT
} way_to_wait;

static void keep_status(void *kept, kiln_status status)
{
    *(_Atomic kiln_status *)kept = status;
}

static kiln_status wait_by_fence(way_to_wait way, kiln_queue *on)
{
    static _Atomic kiln_status status;
    kiln_fence *fence = NULL;
    KILN_TRY(kiln_fence_create(on, &fence));
    if (way == BY_ANOTHER_QUEUE) {
        KILN_TRY(kiln_queue_await(queue, fence));
        return kiln_finish(queue);
    }
    if (way == BY_FENCE || way == BY_SLEEPING)
        return kiln_fence_wait(fence,
                               &(kiln_wait_params){sizeof(kiln_wait_params), KILN_FOREVER, way == BY_SLEEPING, {0}});
    status = KILN_ERR_NOT_READY;
    if (way == BY_CALLBACK)
        KILN_TRY(kiln_fence_notify(fence, keep_status, &status));
    for (; status == KILN_ERR_NOT_READY; kn_sleep(1e-3))
        if (way == BY_POLLING)
            status = kiln_fence_poll(fence);
    return status;
}

static kiln_status wait_by(way_to_wait way, kiln_queue *on, kiln_buffer *buffer)
{
    void *mapped = NULL;
    char byte = 0;
    kiln_status status = KILN_OK;
    switch (way) {
    case BY_FINISH:
        return kiln_finish(on);
    case BY_READ:
        return kiln_read(on, &byte, buffer, 0, 1);
    case BY_MAP:
        status = kiln_map(on, &mapped, buffer, 0, 1, KILN_ACCESS_READ);
        assert_true(status == KILN_OK || !mapped);
        return status;
    case BY_RUNNING_AHEAD:
        for (int i = 0; i < 200; i++)
            KILN_TRY(fill(on, buffer));
        return KILN_OK;
    default:
        return wait_by_fence(way, on);
    }
}

static void a_command_that_fails_only_in_its_event_fails_every_way_to_wait_and_only_its_queue(void **state)
{
    (void)state;
    static const struct {
        cl_int state;
        kiln_status status;
    } failures[] = {{CL_MEM_OBJECT_ALLOCATION_FAILURE, KILN_ERR_OUT_OF_MEMORY},
                    {CL_INVALID_OPERATION, KILN_ERR_UNSUPPORTED},
                    {-1, KILN_ERR_UNSUPPORTED}};
    for (size_t i = 0; i < KN_COUNT_OF(failures); i++) {
        open_as("amd");
        kiln_buffer *buffer = new_buffer(4);
        for (way_to_wait way = 0; way < WAYS_TO_WAIT; way++) {
            describe_case("state %d, way %d", failures[i].state, (int)way);
            kiln_queue *own = NULL;
            kiln_fence *before = NULL;
            assert_ok(kiln_finish(queue));
            assert_ok(kiln_queue_create(context, &own));
            assert_ok(kiln_fence_create(own, &before));
            queue_a_failure(own, buffer, failures[i].state);
            assert_ok(fill(own, buffer));
            require(wait_by(way, own, buffer) == failures[i].status, "the wait gave: %s", kiln_last_error());
            assert_fails(kiln_finish(own), failures[i].status, "queued work failed: fill");
            assert_ok(kiln_fence_poll(before));
            kiln_queue_destroy(&own);
        }
        close_and_count();
    }
}

static void a_failure_that_ends_with_its_queue_is_told_by_the_next_wait_or_the_log(void **state)
{
    (void)state;
    open_as("amd");
    kiln_buffer *buffer = new_buffer(4);
    kiln_queue *own = NULL;
    assert_ok(kiln_queue_create(context, &own));
    queue_a_failure(own, buffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    kiln_queue_destroy(&own);
    assert_fails(wait_by(BY_READ, queue, buffer), KILN_ERR_OUT_OF_MEMORY, "a queue that has been destroyed: fill");
    assert_ok(kiln_finish(queue));
    queue_a_failure(queue, buffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    close_and_count();
    assert_non_null(strstr(logged_error, "CL_MEM_OBJECT_ALLOCATION_FAILURE"));
}

static void a_loss_is_a_loss_to_every_way_to_wait_on_every_vendor(void **state)
{
    (void)state;
    for (size_t i = 0; i < KN_COUNT_OF(vendors); i++) {
        for (way_to_wait way = 0; way < WAYS_TO_WAIT; way++) {
            open_as(vendors[i]);
            kiln_queue *own = NULL;
            assert_ok(kiln_queue_create(context, &own));
            kiln_buffer *buffer = new_buffer(4);
            fake->lost = true;
            assert_ok(fill(own, buffer));
            require(wait_by(way, own, buffer) == KILN_ERR_DEVICE_LOST, "way %d gave: %s", (int)way, kiln_last_error());
            assert_fails(kiln_buffer_create(context, &buffer, 4, NULL), KILN_ERR_DEVICE_LOST, "was lost");
            close_and_count();
        }
    }
}

static void closing_ends_while_a_callback_waits_behind_a_hang(void **state)
{
    (void)state;
    open_as("intel");
    _Atomic kiln_status status = KILN_OK;
    kiln_fence *fence = NULL;
    fake->lost = true;
    assert_ok(kiln_fence_create(queue, &fence));
    assert_ok(kiln_fence_notify(fence, keep_status, &status));
    close_and_count();
    assert_int_equal(status, KILN_ERR_DEVICE_LOST);
}

static void out_of_resources_is_a_loss_only_if_the_queue_no_longer_works(void **state)
{
    (void)state;
    for (int by_launch = 0; by_launch < 2; by_launch++) {
        open_as(by_launch ? "intel" : "mesa");
        kiln_buffer *buffer = new_buffer(4);
        int32_t answer = 0;
        assert_ok(ask(queue, &answer, answer_text, NULL));
        fake->failure = CL_OUT_OF_RESOURCES;
        fake->failing_call = fake->calls + 1;
        assert_fails(fill(queue, buffer), KILN_ERR_OUT_OF_MEMORY, "CL_OUT_OF_RESOURCES");
        assert_ok(kiln_finish(queue));
        /* Another program has had the device reset, while this one had no work on it. */
        fake->lost = fake->hang_found = true;
        assert_fails(by_launch ? ask(queue, &answer, answer_text, NULL) : wait_by(BY_READ, queue, buffer),
                     KILN_ERR_DEVICE_LOST, "is lost");
        close_and_count();
    }
}

static void a_refused_build_has_the_log_and_leaves_the_context_alive(void **state)
{
    (void)state;
    kn_env_set("FAKE_FAULTS", "refuse-compiling");
    for (size_t i = 0; i < KN_COUNT_OF(vendors); i++) {
        open_as(vendors[i]);
        int32_t answer = 0;
        assert_fails(ask(queue, &answer, answer_text, "-DBREAKS_THE_COMPILER"), KILN_ERR_BUILD_FAILED,
                     "more registers");
        assert_ok(ask(queue, &answer, answer_text, NULL));
        close_and_count();
    }
    kn_env_set("FAKE_FAULTS", "");
}

static void an_op_whose_build_is_refused_runs_with_a_smaller_group(void **state)
{
    (void)state;
    kn_env_set("FAKE_FAULTS", "refuse-compiling");
    kn_env_set("FAKE_BREAKER", "#define GROUP 256\n");
    open_as("nvidia");
    float values[] = {5, 5, 5, 5};
    kiln_tensor scores;
    assert_ok(kiln_tensor_create(context, &scores, KILN_F32, 1, (int64_t[]){4}, values));
    assert_ok(kiln_softmax(queue, &scores, &scores, 0, 0));
    assert_ok(kiln_tensor_read(queue, values, &scores, sizeof values));
    assert_true(values[0] == 0.25f && values[3] == 0.25f);
    assert_non_null(strstr(logged_error, "more registers"));
    close_and_count();

    kn_env_set("FAKE_BREAKER", "#define GROUP");
    open_as("nvidia");
    assert_ok(kiln_tensor_create(context, &scores, KILN_F32, 1, (int64_t[]){4}, values));
    assert_fails(kiln_elementwise(queue, &scores, &scores, &scores, KILN_OP_ADD), KILN_ERR_BUILD_FAILED,
                 "more registers");
    close_and_count();
    kn_env_set("FAKE_FAULTS", "");
}

static void transfers_that_do_not_wait_use_page_locked_memory_on_nvidia(void **state)
{
    (void)state;
    enum {
        BYTES = 100003
    };
    static char sent[BYTES], received[BYTES], passed_on[BYTES];
    open_as("nvidia");
    kiln_buffer *first = new_buffer(BYTES);
    kiln_buffer *second = new_buffer(BYTES);
    fake->blocked_transfers = 0;
    for (int round = 0; round < 300; round++) {
        memset(sent, round, BYTES);
        kiln_fence *fence = NULL;
        assert_ok(kiln_write_async(queue, first, 0, sent, BYTES));
        assert_ok(kiln_read_async(queue, received, first, 0, BYTES));
        /* As in OpenCL, a later command sees what an earlier one put into the host's memory. */
        assert_ok(kiln_write_async(queue, second, 0, received, BYTES));
        assert_ok(kiln_read_async(queue, passed_on, second, 0, BYTES));
        assert_ok(kiln_fence_create(queue, &fence));
        assert_ok(kiln_fence_wait(fence, NULL));
        kiln_fence_destroy(&fence);
        assert_memory_equal(passed_on, sent, BYTES);
    }
    assert_int_equal(fake->blocked_transfers, 0);
    close_and_count();
}

static void an_application_that_has_the_queue_may_wait_for_a_transfer_without_kiln(void **state)
{
    (void)state;
    open_with("nvidia", KILN_ISOLATION_OFF);
    kiln_buffer *buffer = new_buffer(4);
    char received[] = "....";
    const kn_cl *cl = NULL;
    assert_ok(kn_cl_load(&cl));
    assert_ok(kiln_write_async(queue, buffer, 0, "kiln", 4));
    assert_ok(kiln_read_async(queue, received, buffer, 0, 4));
    assert_int_equal(cl->clFinish(kiln_cl_queue(queue)), CL_SUCCESS);
    assert_string_equal(received, "kiln");
    close_and_count();
}

/* Two tiles lie side by side in a picture, so the rows of one are the padding of the other. */
static void tiles_that_do_not_wait_use_page_locked_memory_on_nvidia(void **state)
{
    (void)state;
    open_as("nvidia");
    char picture[] = "aaaabbbb"
                     "ccccdddd";
    char copy[] = "--------";
    kiln_image *image = NULL;
    kiln_buffer *buffer = new_buffer(8);
    kiln_box to_right_tile = kiln_box_packed(4, 2, 1);
    to_right_tile.to = (kiln_box_layout){.offset = 4, .row_pitch = 8};
    kiln_box from_right_tile = kiln_box_packed(4, 2, 1);
    from_right_tile.from = to_right_tile.to;
    const kiln_image_format rgba8 = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
    assert_ok(kiln_image_create_2d(context, &image, rgba8, 1, 2, NULL));
    assert_ok(kiln_write(queue, buffer, 0, "01234567", 8));
    fake->blocked_transfers = 0;

    /* The read reaches the picture only when it is waited for, and the other tile's write has no reason to. */
    assert_ok(kiln_read_box_async(queue, picture, buffer, to_right_tile));
    assert_ok(kiln_image_write_async(queue, image, NULL, picture, 8, 0));
    assert_string_equal(picture, "aaaabbbbccccdddd");
    assert_ok(kiln_image_read_async(queue, copy, image, NULL, 4, 0));
    assert_ok(kiln_finish(queue));
    assert_string_equal(picture, "aaaa0123cccc4567");
    assert_string_equal(copy, "aaaacccc");

    /* A later command sees what an earlier one put into the host's memory, whether or not it waits. */
    assert_ok(kiln_image_read_async(queue, picture + 4, image, NULL, 8, 0));
    assert_ok(kiln_write_box_async(queue, buffer, picture, from_right_tile));
    assert_ok(kiln_read_async(queue, picture + 8, buffer, 2, 4));
    assert_int_equal(fake->blocked_transfers, 0);
    assert_ok(kiln_image_write(queue, image, NULL, picture, 8, 0));
    assert_ok(kiln_image_read(queue, copy, image, NULL, 4, 0));
    assert_string_equal(copy, "aaaaaacc");
    close_and_count();
}

static void times_are_in_seconds_where_the_driver_counts_ticks(void **state)
{
    (void)state;
    open_as("apple");
    int32_t answer = 0;
    assert_ok(ask(queue, &answer, answer_text, NULL));
    kiln_timing timing = KILN_TIMING_INIT;
    assert_ok(kiln_context_timing(context, &timing, 0));
    double nanoseconds = (double)fake->last_launch_nanoseconds;
    assert_true(nanoseconds > 100);
    assert_near(1e9 * timing.seconds, nanoseconds, 125.0 / 3 + 1);
    close_and_count();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_that_fails_only_in_its_event_fails_every_way_to_wait_and_only_its_queue),
        cmocka_unit_test(a_failure_that_ends_with_its_queue_is_told_by_the_next_wait_or_the_log),
        cmocka_unit_test(a_loss_is_a_loss_to_every_way_to_wait_on_every_vendor),
        cmocka_unit_test(closing_ends_while_a_callback_waits_behind_a_hang),
        cmocka_unit_test(out_of_resources_is_a_loss_only_if_the_queue_no_longer_works),
        cmocka_unit_test(a_refused_build_has_the_log_and_leaves_the_context_alive),
        cmocka_unit_test(an_op_whose_build_is_refused_runs_with_a_smaller_group),
        cmocka_unit_test(transfers_that_do_not_wait_use_page_locked_memory_on_nvidia),
        cmocka_unit_test(an_application_that_has_the_queue_may_wait_for_a_transfer_without_kiln),
        cmocka_unit_test(tiles_that_do_not_wait_use_page_locked_memory_on_nvidia),
        cmocka_unit_test(times_are_in_seconds_where_the_driver_counts_ticks),
    };
    return cmocka_run_group_tests(tests, load_fake_driver, NULL);
}
