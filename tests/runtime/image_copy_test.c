/* Copies between images and buffers, fills, and transfers of images that do not wait. */
#include "support/pictures.h"
#include "support/programs.h"

#include <float.h>

#define TIGHT KILN_PITCH_TIGHT
#define assert_invalid(call, words) assert_fails(call, KILN_ERR_INVALID_ARGUMENT, words)

enum {
    TRIALS = 300,
    WIDTH = 7,
    HEIGHT = 5,
    DEPTH = 3,
    MAX_PIXEL_BYTES = 16,
    MAX_FORMATS = KILN_CHANNELS_LUMINANCE * KILN_CHANNEL_F32,
    MAX_BYTES = 4096
};

static const kiln_image_format rgba8 = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
static const kiln_image_format rgba32f = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};

/* An image, a region of it, and what it should hold. */
typedef struct model {
    kiln_image *image;
    kiln_region region;
    size_t pixel_bytes;
    size_t row_bytes; /* Those of the region. */
    uint64_t rows;    /* Those of the region, in all its slices. */
    unsigned char pixels[MAX_BYTES];
} model;

/* No float or half of these bytes is a NaN or a denormal, which a driver may change. */
static void fill_randomly(unsigned char *bytes, rng *random)
{
    for (size_t i = 0; i < MAX_BYTES; i++)
        bytes[i] = (unsigned char)rng_between(random, 0x04, 0x7b);
}

static kiln_image *new_image(kiln_image_format format, unsigned axes)
{
    kiln_image *image = NULL;
    assert_ok(axes == 1   ? kiln_image_create_1d(context, &image, format, WIDTH, NULL)
              : axes == 2 ? kiln_image_create_2d(context, &image, format, WIDTH, HEIGHT, NULL)
                          : kiln_image_create_3d(context, &image, format, WIDTH, HEIGHT, DEPTH, NULL));
    return image;
}

static void model_init(model *made, kiln_image_format format, unsigned axes, rng *random)
{
    *made = (model){.image = new_image(format, axes), .pixel_bytes = kiln_pixel_size(format)};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t whole = kiln_image_describe(made->image)->extent[axis];
        made->region.extent[axis] = 1 + rng_next(random) % whole;
        made->region.origin[axis] = rng_next(random) % (whole - made->region.extent[axis] + 1);
    }
    made->row_bytes = (size_t)made->region.extent[0] * made->pixel_bytes;
    made->rows = made->region.extent[1] * made->region.extent[2];
    fill_randomly(made->pixels, random);
    assert_ok(kiln_image_write(queue, made->image, NULL, made->pixels, TIGHT, TIGHT));
}

static size_t list_formats(kiln_image_format *formats, unsigned axes)
{
    size_t count = 0;
    assert_ok(kiln_image_formats(context, formats, MAX_FORMATS, &count, axes, KILN_ACCESS_READ_WRITE));
    require(count > 0, "the device has no formats for %u axes", axes);
    return count;
}

static void model_init_randomly(model *made, int trial, rng *random)
{
    unsigned axes = 1 + (unsigned)trial % 3;
    kiln_image_format formats[MAX_FORMATS];
    size_t count = list_formats(formats, axes);
    kiln_image_format format = formats[rng_next(random) % count];
    describe_case("trial %d: %u axes, channels %d of type %d", trial, axes, (int)format.channels, (int)format.type);
    model_init(made, format, axes, random);
}

static unsigned char *model_row(model *of, uint64_t row)
{
    uint64_t y = of->region.origin[1] + row % of->region.extent[1];
    uint64_t z = of->region.origin[2] + row / of->region.extent[1];
    return of->pixels + ((z * HEIGHT + y) * WIDTH + of->region.origin[0]) * of->pixel_bytes;
}

static void model_check_and_destroy(model *ending)
{
    unsigned char got[MAX_BYTES];
    memcpy(got, ending->pixels, sizeof got);
    assert_ok(kiln_image_read(queue, got, ending->image, NULL, TIGHT, TIGHT));
    for (size_t i = 0; i < MAX_BYTES; i++)
        require(got[i] == ending->pixels[i], "byte %zu of pixel %zu is 0x%x, not 0x%x", i % ending->pixel_bytes,
                i / ending->pixel_bytes, got[i], ending->pixels[i]);
    kiln_image_destroy(&ending->image);
}

static kiln_box_layout random_layout(const model *of, rng *random)
{
    kiln_box_layout layout;
    layout.offset = rng_next(random) % 20;
    layout.offset *= rng_next(random) % 2 ? of->pixel_bytes : 1;
    layout.row_pitch = of->row_bytes + (rng_next(random) % 2 ? 0 : rng_next(random) % 10);
    layout.slice_pitch = layout.row_pitch * (of->region.extent[1] + rng_next(random) % 2);
    return layout;
}

static size_t row_offset(const model *of, const kiln_box_layout *layout, uint64_t row)
{
    uint64_t height = of->region.extent[1];
    return (size_t)(layout->offset + row / height * layout->slice_pitch + row % height * layout->row_pitch);
}

static kiln_buffer *new_buffer(uint64_t bytes, const void *contents)
{
    const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, contents};
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, bytes, &params));
    return buffer;
}

/* The view does not start where its memory does. */
static kiln_buffer *new_view(uint64_t bytes)
{
    uint64_t offset = kiln_context_device(context)->buffer_alignment;
    kiln_buffer *whole = new_buffer(offset + bytes, NULL);
    kiln_buffer *view = NULL;
    assert_ok(kiln_buffer_create_view(whole, &view, offset, bytes));
    kiln_buffer_destroy(&whole);
    return view;
}

static void copies_to_and_from_buffers_touch_just_their_regions_and_no_padding(void **state)
{
    (void)state;
    skip_without_images();
    for (int trial = 0; trial < TRIALS; trial++) {
        rng random = {(uint64_t)trial};
        model target;
        model_init_randomly(&target, trial, &random);
        const kiln_box_layout layout = random_layout(&target, &random);
        unsigned char expected[MAX_BYTES];
        unsigned char got[MAX_BYTES];
        fill_randomly(expected, &random);
        /* The buffer ends with the last row, which has no padding. */
        size_t bytes = row_offset(&target, &layout, target.rows - 1) + target.row_bytes;
        kiln_buffer *buffer = trial % 4 < 2 ? new_buffer(bytes, NULL) : new_view(bytes);
        assert_ok(kiln_write(queue, buffer, 0, expected, bytes));
        bool to_buffer = trial % 2;
        assert_ok(to_buffer ? kiln_image_copy_to_buffer(queue, buffer, &layout, target.image, &target.region)
                            : kiln_image_copy_from_buffer(queue, target.image, &target.region, buffer, &layout));
        for (uint64_t row = 0; row < target.rows; row++) {
            unsigned char *in_buffer = expected + row_offset(&target, &layout, row);
            unsigned char *in_image = model_row(&target, row);
            memcpy(to_buffer ? in_buffer : in_image, to_buffer ? in_image : in_buffer, target.row_bytes);
        }
        assert_ok(kiln_read(queue, got, buffer, 0, bytes));
        require(memcmp(got, expected, bytes) == 0, "the buffer's bytes differ");
        model_check_and_destroy(&target);
        kiln_buffer_destroy(&buffer);
    }
}

static void a_whole_image_goes_through_a_buffer_with_no_scratch(void **state)
{
    (void)state;
    skip_without_images();
    kiln_context *fresh = NULL;
    kiln_image *square = NULL;
    kiln_image *line = NULL;
    kiln_buffer *buffer = NULL;
    char text[] = "four pixels here";
    assert_ok(kiln_open(&fresh, NULL));
    kiln_queue *own = kiln_default_queue(fresh);
    assert_ok(kiln_image_create_2d(fresh, &square, rgba8, 2, 2, NULL));
    assert_ok(kiln_image_create_1d(fresh, &line, rgba8, 4, NULL));
    assert_ok(kiln_buffer_create(fresh, &buffer, 16, NULL));
    assert_ok(kiln_image_write(own, square, NULL, "0123456789abcdef", TIGHT, TIGHT));
    assert_ok(kiln_image_copy_to_buffer(own, buffer, NULL, square, NULL));
    assert_ok(kiln_image_copy_from_buffer(own, line, NULL, buffer, NULL));
    assert_ok(kiln_image_read(own, text, line, NULL, TIGHT, TIGHT));
    assert_string_equal(text, "0123456789abcdef");
    assert_int_equal(counters_of(fresh).scratch_bytes, 0);
    kiln_close(&fresh);
}

static void transfers_that_do_not_wait_are_complete_after_a_wait(void **state)
{
    (void)state;
    skip_without_images();
    for (int trial = 0; trial < TRIALS; trial++) {
        rng random = {(uint64_t)trial};
        model target;
        model_init_randomly(&target, trial, &random);
        const kiln_box_layout in = random_layout(&target, &random);
        const kiln_box_layout out = random_layout(&target, &random);
        unsigned char sent[MAX_BYTES];
        unsigned char expected[MAX_BYTES] = {0};
        unsigned char got[MAX_BYTES] = {0};
        fill_randomly(sent, &random);
        uint64_t reads = counters_of(context).reads;
        assert_ok(kiln_image_write_async(queue, target.image, &target.region, sent + in.offset, in.row_pitch,
                                         in.slice_pitch));
        assert_ok(kiln_image_read_async(queue, got + out.offset, target.image, &target.region, out.row_pitch,
                                        out.slice_pitch));
        /* Even an empty read waits. */
        assert_ok(trial % 2 ? kiln_finish(queue) : kiln_image_read(queue, NULL, target.image, &(kiln_region){0}, 0, 0));
        assert_int_equal(counters_of(context).reads, reads);
        for (uint64_t row = 0; row < target.rows; row++) {
            memcpy(model_row(&target, row), sent + row_offset(&target, &in, row), target.row_bytes);
            memcpy(expected + row_offset(&target, &out, row), model_row(&target, row), target.row_bytes);
        }
        require(memcmp(got, expected, sizeof got) == 0, "the host's bytes differ");
        model_check_and_destroy(&target);
    }
}

/* Four values of each type, and the bits that each is stored as. */
static const struct {
    double values[4];
    uint32_t bits[4];
} samples[] = {
    [KILN_CHANNEL_UNORM8] = {{0.2, 1e300, -3, 0.8}, {51, 255, 0, 204}},
    [KILN_CHANNEL_UNORM16] = {{0.2, 2, (double)NAN, 0.8}, {13107, 65535, 0, 52428}},
    [KILN_CHANNEL_SNORM8] = {{-100.0 / 127, 5, -2, 3.0 / 127}, {0x9c, 127, 0x81, 3}},
    [KILN_CHANNEL_SNORM16] = {{-100.0 / 32767, 5, -2, 3.0 / 32767}, {0xff9c, 32767, 0x8001, 3}},
    [KILN_CHANNEL_U8] = {{1, 255, 0, 128}, {1, 255, 0, 128}},
    [KILN_CHANNEL_U16] = {{1, 65535, 0, 32768}, {1, 65535, 0, 32768}},
    [KILN_CHANNEL_U32] = {{16777217, UINT32_MAX, 0, 0x80000001}, {16777217, UINT32_MAX, 0, 0x80000001}},
    [KILN_CHANNEL_I8] = {{-1, 127, -128, 5}, {0xff, 127, 0x80, 5}},
    [KILN_CHANNEL_I16] = {{-1, 32767, -32768, 5}, {0xffff, 32767, 0x8000, 5}},
    [KILN_CHANNEL_I32] = {{-1, INT32_MAX, INT32_MIN, 16777217}, {UINT32_MAX, INT32_MAX, 0x80000000, 16777217}},
    [KILN_CHANNEL_F16] = {{-1.5, 65504, 0, HUGE_VAL}, {0xbe00, 0x7bff, 0, 0x7c00}},
    [KILN_CHANNEL_F32] = {{0.1, (double)FLT_MAX, -0.0, -HUGE_VAL}, {0x3dcccccd, 0x7f7fffff, 0x80000000, 0xff800000}},
};

/* Fills a region with the type's samples, from sample `first` on. The components that the format lacks are NaN. */
static void check_fill(kiln_image_format format, unsigned axes, unsigned first, rng *random)
{
    static const char *const components[] = {
        [KILN_CHANNELS_R] = "0",         [KILN_CHANNELS_RG] = "01",      [KILN_CHANNELS_RGBA] = "0123",
        [KILN_CHANNELS_BGRA] = "2103",   [KILN_CHANNELS_ARGB] = "3012",  [KILN_CHANNELS_A] = "3",
        [KILN_CHANNELS_INTENSITY] = "0", [KILN_CHANNELS_LUMINANCE] = "0"};
    describe_case("%u axes, channels %d of type %d", axes, (int)format.channels, (int)format.type);
    model target;
    model_init(&target, format, axes, random);
    const char *order = components[format.channels];
    size_t channel_bytes = target.pixel_bytes / strlen(order);
    double color[4] = {(double)NAN, (double)NAN, (double)NAN, (double)NAN};
    unsigned char pixel[MAX_PIXEL_BYTES];
    for (size_t i = 0; order[i]; i++) {
        color[order[i] - '0'] = samples[format.type].values[(first + i) % 4];
        kn_store_little(pixel + i * channel_bytes, (unsigned)channel_bytes, samples[format.type].bits[(first + i) % 4]);
    }
    assert_ok(kiln_image_fill(queue, target.image, &target.region, color));
    for (uint64_t row = 0; row < target.rows; row++)
        for (size_t at = 0; at < target.row_bytes; at += target.pixel_bytes)
            memcpy(model_row(&target, row) + at, pixel, target.pixel_bytes);
    model_check_and_destroy(&target);
}

static void a_fill_stores_the_right_bits_in_every_format_of_the_device(void **state)
{
    (void)state;
    skip_without_images();
    rng random = {1};
    for (unsigned axes = 1; axes <= 3; axes++) {
        kiln_image_format formats[MAX_FORMATS];
        size_t count = list_formats(formats, axes);
        for (size_t i = 0; i < count; i++)
            for (unsigned first = 0; first < 4; first++)
                check_fill(formats[i], axes, first, &random);
    }
}

static void a_color_that_an_integer_channel_cannot_hold_is_refused(void **state)
{
    (void)state;
    skip_without_images();
    kiln_image *image = new_image(rgba8, 2);
    assert_invalid(kiln_image_fill(queue, image, NULL, (double[]){0, 256, 0, 0}),
                   "fill image: color[1] is 256; an image of RGBA u8 takes whole numbers from 0 to 255");
    assert_invalid(kiln_image_fill(queue, image, NULL, (double[]){-1, 0, 0, 0}), "color[0] is -1");
    assert_invalid(kiln_image_fill(queue, image, NULL, (double[]){0, 0, 0.5, 0}), "color[2] is 0.5");
    assert_invalid(kiln_image_fill(queue, image, NULL, (double[]){0, 0, 0, (double)NAN}), "color[3] is");
    assert_invalid(kiln_image_fill(queue, image, NULL, NULL), "color is NULL");
    const kiln_region past = kiln_region_2d(6, 0, 2, 1);
    assert_invalid(kiln_image_fill(queue, image, &past, (double[4]){0}), "2 pixels from 6 on axis 0 do not fit");
    kiln_image_destroy(&image);
}

static void empty_copies_and_fills_succeed(void **state)
{
    (void)state;
    skip_without_images();
    kiln_image *image = NULL;
    kiln_buffer *buffer = new_buffer(0, NULL);
    assert_ok(kiln_image_create_1d(context, &image, rgba8, 0, NULL));
    assert_ok(kiln_image_copy_to_buffer(queue, buffer, NULL, image, NULL));
    assert_ok(kiln_image_copy_from_buffer(queue, image, NULL, buffer, NULL));
    assert_ok(kiln_image_fill(queue, image, NULL, (double[4]){0}));
    assert_ok(kiln_image_write_async(queue, image, NULL, NULL, 0, 0));
    assert_ok(kiln_image_read_async(queue, NULL, image, NULL, 0, 0));
}

static void copies_that_do_not_match_are_refused_with_the_values(void **state)
{
    (void)state;
    skip_without_images();
    kiln_image *image = new_image(rgba8, 3);
    kiln_buffer *buffer = new_buffer(420, NULL);
    assert_invalid(kiln_image_copy(queue, new_image(rgba32f, 3), NULL, image, NULL), "RGBA u8 is to go to RGBA f32");
    assert_invalid(kiln_image_copy(queue, new_image(rgba8, 1), NULL, image, NULL), "5 pixels on axis 1 are to go to 1");
    static const struct {
        kiln_box_layout layout;
        const char *words;
    } cases[] = {
        {{1, TIGHT, TIGHT}, "rows that span 420 bytes at offset 1 do not fit a buffer of 420"},
        {{0, 29, TIGHT}, "rows that span 434 bytes at offset 0 do not fit"},
        {{UINT64_MAX, TIGHT, TIGHT}, "do not fit"},
        {{0, 27, TIGHT}, "row_pitch is 27; it must be at least 28"},
        {{0, TIGHT, 112}, "slice_pitch is 112; it must be at least 140"},
        {{0, TIGHT, 141}, "slice_pitch is 141; it must be a multiple of the row pitch, 28"},
        {{0, UINT64_MAX / 2, TIGHT}, "more than memory can hold"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        assert_invalid(kiln_image_copy_to_buffer(queue, buffer, &cases[i].layout, image, NULL), cases[i].words);
        assert_invalid(kiln_image_copy_from_buffer(queue, image, NULL, buffer, &cases[i].layout), cases[i].words);
    }
    assert_invalid(kiln_image_copy_to_buffer(queue, NULL, NULL, image, NULL), "copy image to buffer: buffer is NULL");
    assert_invalid(kiln_image_copy_from_buffer(queue, NULL, NULL, buffer, NULL), "copy buffer to image: image is NULL");
    kiln_context *other = NULL;
    kiln_buffer *theirs = NULL;
    assert_ok(kiln_open(&other, NULL));
    assert_ok(kiln_buffer_create(other, &theirs, 420, NULL));
    assert_invalid(kiln_image_copy_to_buffer(queue, theirs, NULL, image, NULL), "different contexts");
    kiln_close(&other);
    assert_ok(kiln_image_fill(queue, image, NULL, (double[4]){0}));
    assert_ok(kiln_image_copy_to_buffer(queue, buffer, NULL, image, NULL));
    assert_ok(kiln_finish(queue));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_to_and_from_buffers_touch_just_their_regions_and_no_padding),
        cmocka_unit_test(a_whole_image_goes_through_a_buffer_with_no_scratch),
        cmocka_unit_test(transfers_that_do_not_wait_are_complete_after_a_wait),
        cmocka_unit_test(a_fill_stores_the_right_bits_in_every_format_of_the_device),
        cmocka_unit_test(a_color_that_an_integer_channel_cannot_hold_is_refused),
        cmocka_unit_test(empty_copies_and_fills_succeed),
        cmocka_unit_test(copies_that_do_not_match_are_refused_with_the_values),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
