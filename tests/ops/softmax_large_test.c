/* Softmax on tensors that take much memory or time. */
#include "support/numbers.h"
#include "support/views.h"

#include "ops/softmax/reference.h"

/* Along the middle axis. The last planes lie past element 2^31, and all the others are zeros. */
static void check_last_rows(int64_t planes, int64_t length, int64_t columns)
{
    enum {
        LAST = 3
    };
    skip_if_small();
    uint64_t bytes = (uint64_t)(planes * length * columns) * sizeof(uint16_t);
    const kiln_device_info *device = kiln_context_device(context);
    if (device->max_buffer_bytes < bytes || device->memory_bytes < 2 * bytes) {
        print_message("skipped: %s cannot hold 2^31 elements of f16\n", device->name);
        skip();
    }
    shape tail = {3, {LAST, length, columns}};
    kiln_tensor all;
    assert_ok(kiln_tensor_create(context, &all, KILN_F16, 3, (int64_t[]){planes, length, columns}, NULL));
    assert_ok(kiln_fill(queue, all.buffer, 0, bytes, (uint64_t[]){0}, sizeof(uint64_t)));
    size_t count = shape_count(tail);
    uint16_t *values = random_values(&(rng){1}, KILN_F16, count, 4, false);
    const kiln_tensor dense = dense_tensor(KILN_F16, tail);
    kn_expected *expected = test_alloc(count, sizeof *expected);
    kn_softmax_reference(expected, &dense, values, NULL, 1, 0);
    assert_ok(kiln_write(queue, all.buffer, bytes - count * sizeof *values, values, count * sizeof *values));

    assert_ok(kiln_softmax(queue, &all, &all, 1, 0));
    assert_ok(kiln_read(queue, values, all.buffer, bytes - count * sizeof *values, count * sizeof *values));
    for (size_t i = 0; i < count; i++)
        require(kn_is_close(KILN_F16, kn_number_at(KILN_F16, values, i), expected[i]),
                "element %zu of the last rows is %g, not %g", i, kn_number_at(KILN_F16, values, i), expected[i].value);
    /* An offset that wrapped would have landed here. */
    assert_ok(kiln_read(queue, values, all.buffer, 0, count * sizeof *values));
    for (size_t i = 0; i < count; i++)
        assert_near(kn_number_at(KILN_F16, values, i), 1 / (double)length, 0);
    kiln_buffer_destroy(&all.buffer);
    free(values);
    free(expected);
}

static void short_rows_past_2_to_the_31_elements_are_right(void **state)
{
    (void)state;
    check_last_rows((1 << 23) + 8, 256, 1);
}

static void long_columns_past_2_to_the_31_elements_are_right(void **state)
{
    (void)state;
    check_last_rows((1 << 15) + 4, 1024, 64);
}

static void scratch_stays_below_a_tenth_of_the_input(void **state)
{
    (void)state;
    static const int64_t shapes[][2] = {{257, 4000}, {600, 2000}, {5000, 200}, {300000, 3}, {1000000, 1}};
    for (size_t i = 0; i < KN_COUNT_OF(shapes); i++) {
        kiln_queue *own = NULL;
        assert_ok(kiln_queue_create(context, &own));
        kiln_tensor in;
        assert_ok(kiln_tensor_create(context, &in, KILN_F16, 2, shapes[i], NULL));
        assert_ok(kiln_softmax(own, &in, &in, 0, 0));
        kiln_counters counters = KILN_COUNTERS_INIT;
        assert_ok(kiln_context_counters(context, &counters));
        assert_in_range(counters.scratch_bytes, 0, kiln_buffer_size(in.buffer) / 10);
        kiln_queue_destroy(&own);
        kiln_buffer_destroy(&in.buffer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scratch_stays_below_a_tenth_of_the_input),
        cmocka_unit_test(short_rows_past_2_to_the_31_elements_are_right),
        cmocka_unit_test(long_columns_past_2_to_the_31_elements_are_right),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
