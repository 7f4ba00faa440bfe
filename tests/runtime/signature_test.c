/* Launch arguments against the kernel's real signature, after a compile and after a cache hit. */
#include "support/programs.h"

static const char text[] =
    "typedef short level;\n"
    "struct padded { char tag; long value; };\n"
    "kernel void take(global long *out, local float *shared, float3 colour, float4 tint, level depth,\n"
    "                 struct padded pair, float gain)\n"
    "{ *out = colour.z + tint.w + depth + pair.value + gain; }\n";

typedef struct padded {
    char tag;
    int64_t value;
} padded;

static void check_launches(kiln_context *opened)
{
    const float four[] = {0, 0, 1, 20};
    const int16_t depth = 300;
    const padded pair = {'p', 4000};
    kiln_source source = source_of(text);
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    kiln_queue *own = kiln_default_queue(opened);
    assert_ok(kiln_kernel_get(opened, &kernel, &source, "take"));
    assert_ok(kiln_buffer_create(opened, &out, 8, NULL));
    const kiln_arg good[] = {kiln_arg_buffer(out),     kiln_arg_local(4),         kiln_arg_value(four, 16),
                             kiln_arg_value(four, 16), kiln_arg_value(&depth, 2), kiln_arg_value(&pair, sizeof pair),
                             kiln_arg_f32(50000)};
    int64_t sum = 0;
    assert_ok(kiln_launch(own, kernel, kiln_range_1d(1), good, KN_COUNT_OF(good)));
    assert_ok(kiln_read(own, &sum, out, 0, sizeof sum));
    assert_int_equal(sum, 54321);

    const struct {
        size_t index;
        kiln_arg arg;
        const char *words;
    } bad[] = {
        {0, kiln_arg_i64(1), "launch take: argument 0 (long* out) takes a buffer, but was given a value"},
        {1, kiln_arg_buffer(out), "(float* shared) takes local memory, but was given a buffer"},
        {1, kiln_arg_local(0), "(float* shared) is empty"},
        {1, kiln_arg_local(SIZE_MAX), "bytes of local memory are over the limit"},
        {2, kiln_arg_value(four, 12), "(float3 colour) takes 16 bytes, but was given 12"},
        {3, kiln_arg_f32(1), "(float4 tint) takes 16 bytes, but was given 4"},
        {4, kiln_arg_i32(1), "(level depth) takes 2 bytes, but was given 4"},
        {5, kiln_arg_value(&pair, 9), "(struct padded pair) takes 16 bytes, but was given 9"},
        {6, kiln_arg_f64(1), "(float gain) takes 4 bytes, but was given 8"},
        {6, kiln_arg_buffer(out), "(float gain) takes a value, but was given a buffer"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(bad); i++) {
        kiln_arg args[KN_COUNT_OF(good)];
        memcpy(args, good, sizeof good);
        args[bad[i].index] = bad[i].arg;
        assert_fails(kiln_launch(own, kernel, kiln_range_1d(1), args, KN_COUNT_OF(args)),
                     bad[i].arg.bytes == SIZE_MAX ? KILN_ERR_UNSUPPORTED : KILN_ERR_INVALID_ARGUMENT, bad[i].words);
    }
}

static void wrong_kinds_and_sizes_are_named_whether_compiled_or_cached(void **state)
{
    (void)state;
    for (uint64_t start = 0; start < 2; start++) {
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.cache_dir = "cache";
        kiln_context *opened = NULL;
        assert_ok(kiln_open(&opened, &params));
        check_launches(opened);
        assert_int_equal(counters_of(opened).programs_loaded, start);
        kiln_close(&opened);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(wrong_kinds_and_sizes_are_named_whether_compiled_or_cached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
