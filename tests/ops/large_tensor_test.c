/* More than 2^31 elements, and offsets past 2^31. */
#include "support/numbers.h"

enum {
    COLUMNS = 1 << 16,
    ROWS = (1 << 15) + 2
};

static uint8_t byte_at(const kiln_tensor *tensor, uint64_t index)
{
    uint8_t value = 0;
    assert_ok(kiln_read(queue, &value, tensor->buffer, index, 1));
    return value;
}

static uint64_t reduced_to(const kiln_tensor *in, kiln_reduction op, const kiln_reduce_params *params, uint64_t index)
{
    kiln_tensor out;
    assert_ok(kiln_reduce_check(NULL, &out, in, op, params));
    assert_ok(kiln_tensor_create(context, &out, out.type, out.rank, out.shape, NULL));
    assert_ok(kiln_reduce(queue, &out, in, op, params));
    uint64_t value = 0;
    assert_ok(kiln_read(queue, &value, out.buffer, index * sizeof value, sizeof value));
    kiln_buffer_destroy(&out.buffer);
    return value;
}

static void expect_summary(const kiln_tensor *in, double count, double mean, double greatest)
{
    kiln_tensor summary;
    double got[KILN_SUMMARY_LENGTH];
    assert_ok(kiln_tensor_create(context, &summary, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH}, NULL));
    assert_ok(kiln_stats(queue, &summary, in, NULL));
    assert_ok(kiln_read(queue, got, summary.buffer, 0, sizeof got));
    assert_near(got[KILN_STAT_COUNT], count, 0);
    assert_near(got[KILN_STAT_MEAN], mean, 1e-5 * mean);
    assert_near(got[KILN_STAT_MAX], greatest, 0);
    kiln_buffer_destroy(&summary.buffer);
}

static void the_last_rows_are_right(void **state)
{
    (void)state;
    skip_if_small();
    const uint64_t count = (uint64_t)ROWS * COLUMNS;
    if (kiln_context_device(context)->max_buffer_bytes < count)
        skip_because("the device has no buffer of over 2 GiB");
    static uint8_t row_values[COLUMNS];
    static uint8_t column_values[ROWS];
    memset(row_values, 1, sizeof row_values);
    row_values[COLUMNS - 3] = 50;
    column_values[ROWS - 1] = 100;
    kiln_tensor row;
    kiln_tensor column;
    kiln_tensor all;
    assert_ok(kiln_tensor_create(context, &row, KILN_U8, 1, (int64_t[]){COLUMNS}, row_values));
    assert_ok(kiln_tensor_create(context, &column, KILN_U8, 2, (int64_t[]){ROWS, 1}, column_values));
    assert_ok(kiln_tensor_create(context, &all, KILN_U8, 2, (int64_t[]){ROWS, COLUMNS}, NULL));
    assert_ok(kiln_elementwise(queue, &all, &row, &column, KILN_OP_ADD));
    assert_int_equal(byte_at(&all, count - 3), 150);
    assert_int_equal(byte_at(&all, count - COLUMNS - 1), 1);

    assert_int_equal(reduced_to(&all, KILN_REDUCE_SUM, NULL, 0), count + 49 * (uint64_t)ROWS + 100 * (uint64_t)COLUMNS);
    assert_int_equal(reduced_to(&all, KILN_REDUCE_ARGMAX, NULL, 0), count - 3);
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axes = (int[]){1};
    params.axis_count = 1;
    assert_int_equal(reduced_to(&all, KILN_REDUCE_SUM, &params, ROWS - 1), 101 * COLUMNS + 49);
    /* The gpu family's statistics are slow on a CPU. */
    if (kiln_context_hints(context)->family == KILN_FAMILY_CPU || kiln_context_device(context)->kind != KILN_DEVICE_CPU)
        expect_summary(&all, (double)count, 1 + 49.0 / COLUMNS + 100.0 / ROWS, 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_last_rows_are_right)};
    return RUN_FOR_EACH_VARIANT(tests);
}
