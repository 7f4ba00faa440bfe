/* Buffers, their transfers, and the scratch pool. */
#include "support/programs.h"
#include "support/variants.h"

#include "runtime/core/context.h"

static void require_contents(kiln_buffer *buffer, const char *expected)
{
    char got[64] = "";
    assert_ok(kiln_read(queue, got, buffer, 0, strlen(expected)));
    assert_string_equal(got, expected);
}

static void write_fill_copy_and_map_touch_just_their_ranges(void **state)
{
    (void)state;
    for (kiln_placement placement = KILN_PLACE_DEVICE; placement <= KILN_PLACE_KERNELS; placement++) {
        const kiln_buffer_params params = {sizeof params, placement, "abcdefghijklmnop"};
        kiln_buffer *buffer = NULL;
        assert_ok(kiln_buffer_create(context, &buffer, 16, &params));
        assert_ok(kiln_write(queue, buffer, 1, "12", 2));
        assert_ok(kiln_fill(queue, buffer, 4, 4, "xy", 2));
        assert_ok(kiln_copy(queue, buffer, 9, buffer, 2, 3));
        require_contents(buffer, "a12dxyxyi2dxmnop");

        void *mapped = NULL;
        assert_ok(kiln_map(queue, &mapped, buffer, 12, 3, KILN_ACCESS_READ_WRITE));
        assert_memory_equal(mapped, "mno", 3);
        *(char *)mapped = 'M';
        assert_ok(kiln_unmap(queue, &mapped, buffer));
        assert_null(mapped);
        require_contents(buffer, "a12dxyxyi2dxMnop");
        kiln_buffer_destroy(&buffer);
        assert_null(buffer);
    }
}

static void aligned_host_memory_is_used_in_place_and_other_memory_is_copied(void **state)
{
    (void)state;
    static _Alignas(KILN_HOST_ALIGNMENT) char memory[128];
    for (size_t shift = 0; shift <= 4; shift += 4) {
        memset(memory, 'a', sizeof memory);
        kiln_buffer *buffer = NULL;
        assert_ok(kiln_buffer_wrap(context, &buffer, memory + shift, 64));
        bool in_place = kiln_buffer_in_place(buffer);
        const kiln_device_info *device = kiln_context_device(context);
        bool reaches_it = device->shares_host_memory && !device->is_isolated;
        assert_true(in_place == (!device->has_compiler || (shift == 0 && reaches_it)));
        assert_ok(kiln_fill(queue, buffer, 1, 2, "b", 1));
        require_contents(buffer, "abba");
        kiln_buffer_destroy(&buffer);
        assert_int_equal(memory[shift + 1], in_place ? 'b' : 'a');
    }
}

static void empty_buffers_and_ranges_succeed(void **state)
{
    (void)state;
    kiln_buffer *buffer = NULL;
    void *mapped = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, 0, NULL));
    assert_ok(kiln_write(queue, buffer, 0, NULL, 0));
    assert_ok(kiln_read(queue, NULL, buffer, 0, 0));
    assert_ok(kiln_copy(queue, buffer, 0, buffer, 0, 0));
    assert_ok(kiln_fill(queue, buffer, 0, 0, "a", 1));
    assert_ok(kiln_map(queue, &mapped, buffer, 0, 0, KILN_ACCESS_READ));
    assert_ok(kiln_unmap(queue, &mapped, buffer));
}

static void bad_sizes_and_ranges_are_refused(void **state)
{
    (void)state;
    kiln_buffer *buffer = NULL;
    char bytes[8];
    assert_fails(kiln_buffer_create(context, &buffer, kiln_context_device(context)->max_buffer_bytes + 1, NULL),
                 KILN_ERR_UNSUPPORTED, "over the limit");
    assert_null(buffer);
    assert_ok(kiln_buffer_create(context, &buffer, 8, NULL));
    assert_fails(kiln_read(queue, bytes, buffer, 1, 8), KILN_ERR_INVALID_ARGUMENT,
                 "read: 8 bytes at offset 1 do not fit a buffer of 8");
    assert_fails(kiln_write(queue, buffer, UINT64_MAX, bytes, 2), KILN_ERR_INVALID_ARGUMENT, "do not fit");
    assert_fails(kiln_copy(queue, buffer, 0, buffer, 3, 4), KILN_ERR_INVALID_ARGUMENT, "overlap");
    assert_fails(kiln_fill(queue, buffer, 0, 6, "abc", 3), KILN_ERR_INVALID_ARGUMENT, "power of two");
    assert_fails(kiln_fill(queue, buffer, 1, 2, "ab", 2), KILN_ERR_INVALID_ARGUMENT, "multiples");
}

static void scratch_is_reused_but_never_lent_twice(void **state)
{
    (void)state;
    kiln_buffer *first = NULL;
    kiln_buffer *second = NULL;
    assert_ok(kiln_scratch_borrow(queue, &first, 100));
    assert_ok(kiln_scratch_borrow(queue, &second, 10));
    assert_ptr_not_equal(first, second);
    kiln_scratch_return(queue, &first);
    kiln_scratch_return(queue, &second);
    assert_ok(kiln_scratch_borrow(queue, &first, 11));
    assert_int_equal(kiln_buffer_size(first), 100);
    kiln_scratch_return(queue, &first);
}

static void the_scratch_pool_keeps_to_its_cap_and_memory_is_counted(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.scratch_bytes = 1000;
    kiln_context *opened = NULL;
    assert_ok(kiln_open(&opened, &params));
    /* Each pair is the size borrowed, and the size then kept. */
    static const uint64_t sizes[][2] = {{300, 300}, {600, 900}, {700, 700}, {1001, 700}};
    for (size_t i = 0; i < KN_COUNT_OF(sizes); i++) {
        kiln_buffer *scratch = NULL;
        assert_ok(kiln_scratch_borrow(kiln_default_queue(opened), &scratch, sizes[i][0]));
        kiln_scratch_return(kiln_default_queue(opened), &scratch);
        assert_int_equal(counters_of(opened).scratch_bytes, sizes[i][1]);
        assert_int_equal(counters_of(opened).buffer_bytes, sizes[i][1]);
    }
    assert_int_equal(counters_of(opened).peak_buffer_bytes, 1701);
    kiln_close(&opened);
}

static cl_int CL_API_CALL fail_to_finish(cl_command_queue handle)
{
    (void)handle;
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static void a_late_failure_sticks_to_its_own_queue(void **state)
{
    (void)state;
    kiln_queue *failing = NULL;
    assert_ok(kiln_queue_create(context, &failing));
    const kn_cl *driver = context->cl;
    kn_cl broken = *driver;
    broken.clFinish = fail_to_finish;
    context->cl = &broken;
    assert_fails(kiln_finish(failing), KILN_ERR_OUT_OF_MEMORY, "ALLOCATION_FAILURE");
    context->cl = driver;
    assert_fails(kiln_finish(failing), KILN_ERR_OUT_OF_MEMORY, "queued work failed");
    assert_ok(kiln_finish(queue));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(write_fill_copy_and_map_touch_just_their_ranges),
        cmocka_unit_test(aligned_host_memory_is_used_in_place_and_other_memory_is_copied),
        cmocka_unit_test(empty_buffers_and_ranges_succeed),
        cmocka_unit_test(bad_sizes_and_ranges_are_refused),
        cmocka_unit_test(scratch_is_reused_but_never_lent_twice),
        cmocka_unit_test(the_scratch_pool_keeps_to_its_cap_and_memory_is_counted),
        cmocka_unit_test(a_late_failure_sticks_to_its_own_queue),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
