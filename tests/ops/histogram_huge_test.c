/* The histogram past what 32 bits can count or reach, and with the most bins. */
#include "ops/histogram_case.h"

static void expect_three_bins(const kiln_tensor *in, const kiln_histogram_params *params, const int64_t expected[3])
{
    kiln_tensor counts;
    int64_t got[3];
    assert_ok(kiln_tensor_create(context, &counts, KILN_I64, 1, (int64_t[]){3}, NULL));
    assert_ok(kiln_histogram(queue, &counts, in, params));
    assert_ok(kiln_read(queue, got, counts.buffer, 0, sizeof got));
    assert_memory_equal(got, expected, sizeof got);
    kiln_buffer_destroy(&counts.buffer);
}

/* Rows of 2^20 bytes, each `step` after the one before. All are zero but the very last, which is 9. */
static kiln_tensor rows_of_zeros(int64_t rows, int64_t step)
{
    kiln_tensor in = kiln_tensor_dense(NULL, KILN_U8, 2, (int64_t[]){rows, 1 << 20});
    in.strides[0] = step;
    uint64_t bytes = (uint64_t)((rows - 1) * step + in.shape[1]);
    if (bytes > kiln_context_device(context)->max_buffer_bytes)
        skip_because("the device cannot hold a buffer of over 2 GiB");
    assert_ok(kiln_buffer_create(context, &in.buffer, bytes, NULL));
    for (int64_t row = 0; row < rows; row++)
        assert_ok(kiln_fill(queue, in.buffer, (uint64_t)(row * step), 1 << 20, &(uint64_t){0}, 2));
    assert_ok(kiln_write(queue, in.buffer, bytes - 1, &(uint8_t){9}, 1));
    return in;
}

static void one_bin_counts_past_32_bits_and_the_last_element_counts(void **state)
{
    (void)state;
    skip_if_small();
    /* The gpu family's atomics are slow on a CPU, and tests/ops/histogram_case.c makes its counts carry. */
    bool slow =
        kiln_context_hints(context)->family == KILN_FAMILY_GPU && kiln_context_device(context)->kind == KILN_DEVICE_CPU;
    int64_t rows = slow ? 257 : 4097;
    kiln_tensor in = rows_of_zeros(rows, 2);
    kiln_histogram_params params = over_range(0, 9);
    expect_three_bins(&in, &params, (int64_t[]){(rows << 20) - 1, 0, 1});
    kiln_buffer_destroy(&in.buffer);
}

static void elements_more_than_2_to_the_31_apart_are_reached(void **state)
{
    (void)state;
    skip_if_small();
    kiln_tensor in = rows_of_zeros(3, 1 << 30);
    expect_three_bins(&in, NULL, (int64_t[]){(3 << 20) - 1, 0, 1});
    kiln_buffer_destroy(&in.buffer);
}

static void the_most_bins(void **state)
{
    (void)state;
    skip_if_small();
    static const kiln_type types[] = {KILN_F32, KILN_I32};
    const size_t count = 300000;
    rng random = {1};
    for (size_t i = 0; i < KN_COUNT_OF(types); i++) {
        void *values = random_values(&random, types[i], count, 3e7, true);
        free(check_histogram(
            &random,
            (histogram_case){
                types[i], values, {1, {(int64_t)count}}, DENSE, KILN_HISTOGRAM_MAX_BINS, over_range(-2.9e7, 2.8e7)}));
        free(values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_bin_counts_past_32_bits_and_the_last_element_counts),
        cmocka_unit_test(elements_more_than_2_to_the_31_apart_are_reached),
        cmocka_unit_test(the_most_bins),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
