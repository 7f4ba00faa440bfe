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
        {0, kiln_arg_i64(1), "launch take: argument 0 (long* out) takes a buffer, but was given an integer"},
        {1, kiln_arg_buffer(out), "(float* shared) takes local memory, but was given a buffer"},
        {1, kiln_arg_local(0), "(float* shared) is empty"},
        {1, kiln_arg_local(SIZE_MAX), "bytes of local memory are over the limit"},
        {2, kiln_arg_value(four, 12), "(float3 colour) takes 16 bytes, but was given 12"},
        {3, kiln_arg_value(four, 4), "(float4 tint) takes 16 bytes, but was given 4"},
        {4, kiln_arg_i32(1), "(level depth) takes 2 bytes, but was given 4"},
        {5, kiln_arg_value(&pair, 9), "(struct padded pair) takes 16 bytes, but was given 9"},
        {6, kiln_arg_f64(1), "(float gain) takes 4 bytes, but was given 8"},
        {6, kiln_arg_buffer(out), "(float gain) takes a floating-point number, but was given a buffer"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(bad); i++) {
        kiln_arg args[KN_COUNT_OF(good)];
        memcpy(args, good, sizeof good);
        args[bad[i].index] = bad[i].arg;
        assert_fails(kiln_launch(own, kernel, kiln_range_1d(1), args, KN_COUNT_OF(args)),
                     bad[i].arg.bytes == SIZE_MAX ? KILN_ERR_UNSUPPORTED : KILN_ERR_INVALID_ARGUMENT, bad[i].words);
    }
}

static const char typed_text[] =
    "typedef float real;\n"
    "typedef enum { SLOW, FAST } mode;\n"
    "typedef float2 point;\n"
    "typedef struct { float only; } boxed;\n"
    "kernel void typed(float f, uint u, real r, mode m, float2 v, uchar4 colour, point p, boxed b) {}\n"
    "#ifdef __IMAGE_SUPPORT__\n"
    "kernel void copy(write_only image2d_t to, read_only image2d_t from) { write_imagef(to, (int2)0, "
    "get_image_width(from)); }\n"
    "#endif\n";

static void check_types(kiln_context *opened)
{
    kiln_source source = source_of(typed_text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(opened, &kernel, &source, "typed"));
    const float two[] = {1, 2};
    const kiln_arg good[] = {kiln_arg_value(two, 4), kiln_arg_i32(1),          kiln_arg_f32(1),        kiln_arg_u32(1),
                             kiln_arg_value(two, 8), kiln_arg_u32(0xff0000ff), kiln_arg_value(two, 8), kiln_arg_f32(1)};
    assert_ok(kiln_launch(kiln_default_queue(opened), kernel, kiln_range_1d(1), good, KN_COUNT_OF(good)));
    const struct {
        size_t index;
        kiln_arg arg;
        const char *words;
    } bad[] = {
        {0, kiln_arg_i32(3), "argument 0 (float f) takes a floating-point number, but was given an integer"},
        {1, kiln_arg_f32(3), "(uint u) takes an integer, but was given a floating-point number"},
        {2, kiln_arg_u32(3), "(real r) takes a floating-point number, but was given an integer"},
        {3, kiln_arg_f32(1), "(mode m) takes an integer, but was given a floating-point number"},
        {4, kiln_arg_f64(1), "(float2 v) takes a vector, but was given a floating-point number"},
        {5, kiln_arg_f32(1), "(uchar4 colour) takes an integer, but was given a floating-point number"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(bad); i++) {
        kiln_arg args[KN_COUNT_OF(good)];
        memcpy(args, good, sizeof good);
        args[bad[i].index] = bad[i].arg;
        assert_fails(kiln_launch(kiln_default_queue(opened), kernel, kiln_range_1d(1), args, KN_COUNT_OF(args)),
                     KILN_ERR_INVALID_ARGUMENT, bad[i].words);
    }
}

static kiln_arg new_image(kiln_context *opened, unsigned axes, kiln_access access)
{
    const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};
    kiln_image_params params = KILN_IMAGE_PARAMS_INIT;
    params.access = access;
    kiln_image *image = NULL;
    assert_ok(axes == 2 ? kiln_image_create_2d(opened, &image, format, 2, 2, &params)
                        : kiln_image_create_3d(opened, &image, format, 2, 2, 2, &params));
    return kiln_arg_image(image);
}

static void check_images(kiln_context *opened)
{
    kiln_source source = source_of(typed_text);
    kiln_kernel *kernel = NULL;
    kiln_queue *own = kiln_default_queue(opened);
    assert_ok(kiln_kernel_get(opened, &kernel, &source, "copy"));
    kiln_arg readable = new_image(opened, 2, KILN_ACCESS_READ);
    kiln_arg writable = new_image(opened, 2, KILN_ACCESS_OVERWRITE);
    kiln_arg either = new_image(opened, 2, KILN_ACCESS_READ_WRITE);
    kiln_arg volume = new_image(opened, 3, KILN_ACCESS_READ);
    assert_ok(kiln_launch(own, kernel, kiln_range_1d(1), (kiln_arg[]){writable, either}, 2));
    assert_ok(kiln_launch(own, kernel, kiln_range_1d(1), (kiln_arg[]){either, readable}, 2));
    assert_fails(kiln_launch(own, kernel, kiln_range_1d(1), (kiln_arg[]){writable, volume}, 2),
                 KILN_ERR_INVALID_ARGUMENT, "(image2d_t from) was given a 3-D image");
    assert_fails(kiln_launch(own, kernel, kiln_range_1d(1), (kiln_arg[]){readable, either}, 2),
                 KILN_ERR_INVALID_ARGUMENT, "(image2d_t to) is written by the kernel");
    assert_fails(kiln_launch(own, kernel, kiln_range_1d(1), (kiln_arg[]){either, writable}, 2),
                 KILN_ERR_INVALID_ARGUMENT, "(image2d_t from) is read by the kernel");
}

static void wrong_kinds_types_and_sizes_are_named_whether_compiled_or_cached(void **state)
{
    (void)state;
    for (uint64_t start = 0; start < 2; start++) {
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.cache_dir = "cache";
        kiln_context *opened = NULL;
        assert_ok(kiln_open(&opened, &params));
        check_launches(opened);
        check_types(opened);
        if (kiln_context_device(opened)->has_images)
            check_images(opened);
        assert_int_equal(counters_of(opened).programs_loaded, 2 * start);
        kiln_close(&opened);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(wrong_kinds_types_and_sizes_are_named_whether_compiled_or_cached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
