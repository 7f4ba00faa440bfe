/* Images, their transfers, and samplers. */
#include "support/pictures.h"
#include "support/programs.h"

#include "runtime/core/context.h"

#define TIGHT KILN_PITCH_TIGHT

enum {
    TRIALS = 100,
    WIDTH = 7,
    HEIGHT = 5,
    DEPTH = 4,
    HOST_BYTES = 2048
};

/* Every device with images has both. */
static const kiln_image_format rgba8 = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
static const kiln_image_format rgba32f = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};

/* An image of rgba8, and what it should hold. */
typedef struct model {
    kiln_image *image;
    uint32_t pixels[DEPTH][HEIGHT][WIDTH];
} model;

static model model_create(unsigned axes, rng *random)
{
    model made = {0};
    kiln_image_params params = KILN_IMAGE_PARAMS_INIT;
    params.placement = (kiln_placement)rng_between(random, KILN_PLACE_DEVICE, KILN_PLACE_HOST);
    if (axes == 1)
        assert_ok(kiln_image_create_1d(context, &made.image, rgba8, WIDTH, &params));
    else if (axes == 2)
        assert_ok(kiln_image_create_2d(context, &made.image, rgba8, WIDTH, HEIGHT, &params));
    else
        assert_ok(kiln_image_create_3d(context, &made.image, rgba8, WIDTH, HEIGHT, DEPTH, &params));
    for (size_t z = 0; z < kiln_image_describe(made.image)->extent[2]; z++)
        for (size_t y = 0; y < kiln_image_describe(made.image)->extent[1]; y++)
            for (size_t x = 0; x < WIDTH; x++)
                made.pixels[z][y][x] = (uint32_t)rng_next(random);
    assert_ok(kiln_image_write(queue, made.image, NULL, made.pixels, TIGHT, TIGHT));
    return made;
}

static void model_check_and_destroy(model *ending, int trial)
{
    model got = {0};
    assert_ok(kiln_image_read(queue, got.pixels, ending->image, NULL, TIGHT, TIGHT));
    require(memcmp(got.pixels, ending->pixels, sizeof got.pixels) == 0, "trial %d: the image differs", trial);
    kiln_image_destroy(&ending->image);
    assert_null(ending->image);
}

/* Row `row` of a region, counting through its slices. */
static uint32_t *model_row(model *of, const kiln_region *region, uint64_t row)
{
    const uint64_t *origin = region->origin;
    return &of->pixels[origin[2] + row / region->extent[1]][origin[1] + row % region->extent[1]][origin[0]];
}

static size_t row_offset(const kiln_region *region, uint64_t row, uint64_t row_pitch, uint64_t slice_pitch)
{
    return (size_t)(row / region->extent[1] * slice_pitch + row % region->extent[1] * row_pitch);
}

static void move_randomly(kiln_region *region, const kiln_image *image, rng *random)
{
    for (unsigned axis = 0; axis < 3; axis++)
        region->origin[axis] = rng_next(random) % (kiln_image_describe(image)->extent[axis] - region->extent[axis] + 1);
}

static kiln_region random_region(const kiln_image *image, rng *random)
{
    kiln_region region;
    for (unsigned axis = 0; axis < 3; axis++)
        region.extent[axis] = 1 + rng_next(random) % kiln_image_describe(image)->extent[axis];
    move_randomly(&region, image, random);
    return region;
}

static void writes_and_reads_touch_just_their_regions_and_no_padding(void **state)
{
    (void)state;
    skip_without_images();
    for (int trial = 0; trial < TRIALS; trial++) {
        rng random = {(uint64_t)trial};
        model target = model_create(1 + (unsigned)trial % 3, &random);
        kiln_region region = random_region(target.image, &random);
        size_t row_bytes = (size_t)region.extent[0] * sizeof(uint32_t);
        uint64_t row_pitch = row_bytes + rng_next(&random) % 10;
        uint64_t slice_pitch = row_pitch * region.extent[1] + rng_next(&random) % 50;
        unsigned char sent[HOST_BYTES];
        unsigned char expected[HOST_BYTES] = {0};
        unsigned char got[HOST_BYTES] = {0};
        for (size_t i = 0; i < HOST_BYTES; i++)
            sent[i] = (unsigned char)rng_between(&random, 1, 255);
        assert_ok(kiln_image_write(queue, target.image, &region, sent, row_pitch, slice_pitch));
        assert_ok(kiln_image_read(queue, got, target.image, &region, row_pitch, slice_pitch));
        for (uint64_t row = 0; row < region.extent[1] * region.extent[2]; row++) {
            size_t at = row_offset(&region, row, row_pitch, slice_pitch);
            memcpy(model_row(&target, &region, row), sent + at, row_bytes);
            memcpy(expected + at, sent + at, row_bytes);
        }
        require(memcmp(got, expected, sizeof got) == 0, "trial %d: the host's bytes differ", trial);
        model_check_and_destroy(&target, trial);
    }
}

static void copies_move_regions_between_images_of_any_axes(void **state)
{
    (void)state;
    skip_without_images();
    for (int trial = 0; trial < TRIALS; trial++) {
        rng random = {(uint64_t)trial};
        unsigned from_axes = 1 + (unsigned)trial % 3;
        unsigned to_axes = 1 + (unsigned)trial / 3 % 3;
        model from = model_create(from_axes, &random);
        model to = model_create(to_axes, &random);
        kiln_region source = random_region(from_axes < to_axes ? from.image : to.image, &random);
        kiln_region target = source;
        move_randomly(&source, from.image, &random);
        move_randomly(&target, to.image, &random);
        assert_ok(kiln_image_copy(queue, to.image, &target, from.image, &source));
        for (uint64_t row = 0; row < source.extent[1] * source.extent[2]; row++)
            memcpy(model_row(&to, &target, row), model_row(&from, &source, row),
                   (size_t)source.extent[0] * sizeof(uint32_t));
        model_check_and_destroy(&to, trial);
        model_check_and_destroy(&from, trial);
    }
}

static void a_mapping_shows_its_region_and_takes_changes(void **state)
{
    (void)state;
    skip_without_images();
    for (int trial = 0; trial < TRIALS; trial++) {
        rng random = {(uint64_t)trial};
        model target = model_create(1 + (unsigned)trial % 3, &random);
        kiln_region region = random_region(target.image, &random);
        kiln_access access = (kiln_access)rng_between(&random, KILN_ACCESS_READ, KILN_ACCESS_READ_WRITE);
        size_t row_bytes = (size_t)region.extent[0] * sizeof(uint32_t);
        kiln_mapping mapping;
        assert_ok(kiln_image_map(queue, &mapping, target.image, &region, access));
        for (uint64_t row = 0; row < region.extent[1] * region.extent[2]; row++) {
            char *mapped = (char *)mapping.pixels + row_offset(&region, row, mapping.row_pitch, mapping.slice_pitch);
            uint32_t *expected = model_row(&target, &region, row);
            if (access != KILN_ACCESS_OVERWRITE)
                require(memcmp(mapped, expected, row_bytes) == 0, "trial %d: the mapping differs", trial);
            if (access != KILN_ACCESS_READ)
                memcpy(mapped, memset(expected, (int)row, row_bytes), row_bytes);
        }
        assert_ok(kiln_image_unmap(queue, &mapping, target.image));
        assert_null(mapping.pixels);
        model_check_and_destroy(&target, trial);
    }
}

static const char sampling_text[] =
    "kernel void sample_1d(write_only image2d_t out, read_only image1d_t in, sampler_t how, float x, float y)\n"
    "{ write_imagef(out, (int2)(0, 0), read_imagef(in, how, x)); }\n"
    "kernel void sample_2d(write_only image2d_t out, read_only image2d_t in, sampler_t how, float x, float y)\n"
    "{ write_imagef(out, (int2)(0, 0), read_imagef(in, how, (float2)(x, y))); }\n"
    "kernel void sample_3d(write_only image2d_t out, read_only image3d_t in, sampler_t how, float x, float z)\n"
    "{ write_imagef(out, (int2)(0, 0), read_imagef(in, how, (float4)(x, 0.5f, z, 0))); }\n";

/* Two rows or slices, whose red channels are 10, 20, 30, 40 and 50, 60, 70, 80. */
static const float ramp[8][4] = {{10}, {20}, {30}, {40}, {50}, {60}, {70}, {80}};

static kiln_status launch_sampling(const char *name, kiln_image *out, kiln_image *in, kiln_sampler *sampler, float x,
                                   float y)
{
    kiln_source source = source_of(sampling_text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, name));
    const kiln_arg args[] = {kiln_arg_image(out), kiln_arg_image(in), kiln_arg_sampler(sampler), kiln_arg_f32(x),
                             kiln_arg_f32(y)};
    return kiln_launch(queue, kernel, kiln_range_1d(1), args, KN_COUNT_OF(args));
}

static double sample_red(kiln_image *in, const kiln_sampler_params *how, float x, float y)
{
    const kiln_image_params params = {sizeof params, KILN_PLACE_DEVICE, KILN_ACCESS_OVERWRITE};
    kiln_image *out = NULL;
    kiln_sampler *sampler = NULL;
    assert_ok(kiln_image_create_2d(context, &out, rgba32f, 1, 1, &params));
    assert_ok(kiln_sampler_create(context, &sampler, how));
    static const char *const names[] = {"sample_1d", "sample_2d", "sample_3d"};
    assert_ok(launch_sampling(names[kiln_image_describe(in)->axes - 1], out, in, sampler, x, y));
    kiln_sampler_destroy(&sampler);
    assert_null(sampler);
    float pixel[4] = {0};
    assert_ok(kiln_image_read(queue, pixel, out, NULL, TIGHT, TIGHT));
    kiln_image_destroy(&out);
    return (double)pixel[0];
}

static void kernels_read_through_each_kind_of_sampler(void **state)
{
    (void)state;
    skip_without_compiler();
    skip_without_images();
    static const struct {
        kiln_addressing addressing;
        unsigned flags;
        float x;
        float y;
        double red;
    } cases[] = {
        {KILN_ADDRESS_NONE, 0, 2.5f, 1.5f, 70},
        {KILN_ADDRESS_EDGE, 0, 5.5f, 0.5f, 40},
        {KILN_ADDRESS_BORDER, 0, 5.5f, 0.5f, 0},
        {KILN_ADDRESS_REPEAT, KILN_SAMPLE_NORMALIZED, 1.375f, 0.25f, 20},
        {KILN_ADDRESS_MIRROR, KILN_SAMPLE_NORMALIZED, 1.375f, 0.25f, 30},
        {KILN_ADDRESS_EDGE, KILN_SAMPLE_LINEAR, 1, 1, 35},
    };
    const kiln_image_params params = {sizeof params, KILN_PLACE_DEVICE, KILN_ACCESS_READ};
    kiln_image *flat = NULL;
    kiln_image *deep = NULL;
    assert_ok(kiln_image_create_2d(context, &flat, rgba32f, 4, 2, &params));
    assert_ok(kiln_image_create_3d(context, &deep, rgba32f, 4, 1, 2, &params));
    assert_ok(kiln_image_write(queue, flat, NULL, ramp, TIGHT, TIGHT));
    assert_ok(kiln_image_write(queue, deep, NULL, ramp, TIGHT, TIGHT));
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        const kiln_sampler_params how = {sizeof how, cases[i].addressing, cases[i].flags};
        double red = sample_red(flat, &how, cases[i].x, cases[i].y);
        require(fabs(red - cases[i].red) < 0.5, "case %zu: got %g, not %g", i, red, cases[i].red);
    }
    assert_int_equal(lround(sample_red(deep, NULL, 1.5f, 9)), 60);
}

static void a_1d_image_goes_only_to_a_parameter_of_its_shape(void **state)
{
    (void)state;
    skip_without_compiler();
    skip_without_images();
    kiln_image *line = NULL;
    kiln_image *flat = NULL;
    kiln_sampler *sampler = NULL;
    assert_ok(kiln_image_create_1d(context, &line, rgba32f, 8, NULL));
    assert_ok(kiln_image_create_2d(context, &flat, rgba32f, 8, 1, NULL));
    assert_ok(kiln_sampler_create(context, &sampler, NULL));
    assert_ok(kiln_image_write(queue, line, NULL, ramp, TIGHT, TIGHT));
    assert_int_equal(lround(sample_red(line, NULL, 5.5f, 0)), 60);
    assert_fails(launch_sampling("sample_2d", flat, line, sampler, 0, 0), KILN_ERR_INVALID_ARGUMENT,
                 "was given a 1-D image");
    assert_fails(launch_sampling("sample_1d", flat, flat, sampler, 0, 0), KILN_ERR_INVALID_ARGUMENT,
                 "was given a 2-D image");
}

static bool is_listed(const kiln_image_format *formats, size_t count, kiln_image_format format)
{
    for (size_t i = 0; i < count; i++)
        if (formats[i].channels == format.channels && formats[i].type == format.type)
            return true;
    return false;
}

static void exactly_the_listed_formats_can_be_made(void **state)
{
    (void)state;
    skip_without_images();
    size_t count = 0;
    size_t again = 0;
    assert_ok(kiln_image_formats(context, NULL, 0, &count, 2, KILN_ACCESS_READ_WRITE));
    kiln_image_format *formats = test_alloc(count, sizeof *formats);
    assert_ok(kiln_image_formats(context, formats, 1, &again, 2, KILN_ACCESS_READ_WRITE));
    assert_int_equal(again, count);
    assert_int_equal(kiln_pixel_size(formats[1]), 0);
    assert_ok(kiln_image_formats(context, formats, count, &again, 2, KILN_ACCESS_READ_WRITE));
    assert_true(is_listed(formats, count, rgba8) && is_listed(formats, count, rgba32f));
    for (kiln_channels channels = KILN_CHANNELS_R; channels <= KILN_CHANNELS_LUMINANCE; channels++) {
        for (kiln_channel_type type = KILN_CHANNEL_UNORM8; type <= KILN_CHANNEL_F32; type++) {
            const kiln_image_format format = {channels, type};
            kiln_image *image = NULL;
            kiln_status status = kiln_image_create_2d(context, &image, format, 2, 2, NULL);
            if (is_listed(formats, count, format))
                assert_ok(status);
            else
                assert_fails(status, KILN_ERR_UNSUPPORTED, "has no 2-D images of");
            kiln_image_destroy(&image);
        }
    }
    free(formats);
    assert_int_equal(kiln_pixel_size(rgba32f), 16);
    assert_int_equal(kiln_pixel_size((kiln_image_format){KILN_CHANNELS_RG, KILN_CHANNEL_F16}), 4);
}

static void sizes_are_held_to_the_limits(void **state)
{
    (void)state;
    skip_without_images();
    kiln_image_limits limits = KILN_IMAGE_LIMITS_INIT;
    assert_ok(kiln_context_image_limits(context, &limits));
    kiln_image *image = NULL;
    assert_ok(kiln_image_create_2d(context, &image, rgba8, limits.max_extent_2d[0], 1, NULL));
    assert_fails(kiln_image_create_2d(context, &image, rgba8, limits.max_extent_2d[0] + 1, 1, NULL),
                 KILN_ERR_UNSUPPORTED, "a width of");
    assert_null(image);
    assert_ok(kiln_image_create_1d(context, &image, rgba8, limits.max_extent_2d[0], NULL));
    assert_fails(kiln_image_create_1d(context, &image, rgba8, limits.max_extent_2d[0] + 1, NULL), KILN_ERR_UNSUPPORTED,
                 "a width of");
    assert_fails(kiln_image_create_2d(context, &image, rgba8, 1, UINT64_MAX, NULL), KILN_ERR_UNSUPPORTED,
                 "a height of");
    assert_fails(kiln_image_create_3d(context, &image, rgba8, 1, 1, limits.max_extent_3d[2] + 1, NULL),
                 KILN_ERR_UNSUPPORTED, "a depth of");

    kiln_context *small = NULL;
    assert_ok(kiln_open(&small, NULL));
    small->device.info.max_buffer_bytes = 1024;
    assert_ok(kiln_image_create_2d(small, &image, rgba32f, 8, 8, NULL));
    assert_fails(kiln_image_create_3d(small, &image, rgba32f, 8, 8, 2, NULL), KILN_ERR_UNSUPPORTED,
                 "2048 bytes are over the limit of 1024");
    kiln_close(&small);
}

static void a_device_without_images_is_unsupported(void **state)
{
    (void)state;
    kiln_context *plain = NULL;
    assert_ok(kiln_open(&plain, NULL));
    plain->device.info.has_images = false;
    kiln_image *image = NULL;
    kiln_sampler *sampler = NULL;
    kiln_image_limits limits = KILN_IMAGE_LIMITS_INIT;
    size_t count = 0;
    assert_fails(kiln_image_create_2d(plain, &image, rgba8, 1, 1, NULL), KILN_ERR_UNSUPPORTED, "has no images");
    assert_fails(kiln_sampler_create(plain, &sampler, NULL), KILN_ERR_UNSUPPORTED, "has no images");
    assert_fails(kiln_context_image_limits(plain, &limits), KILN_ERR_UNSUPPORTED, "has no images");
    assert_fails(kiln_image_formats(plain, NULL, 0, &count, 2, KILN_ACCESS_READ), KILN_ERR_UNSUPPORTED,
                 "has no images");
    kiln_close(&plain);
}

static void empty_images_and_regions_succeed(void **state)
{
    (void)state;
    skip_without_images();
    kiln_image *image = NULL;
    kiln_mapping mapping;
    assert_ok(kiln_image_create_2d(context, &image, rgba8, 0, 3, NULL));
    assert_int_equal(kiln_image_describe(image)->extent[0], 0);
    assert_ok(kiln_image_write(queue, image, NULL, NULL, 0, 0));
    assert_ok(kiln_image_read(queue, NULL, image, NULL, 0, 0));
    assert_ok(kiln_image_copy(queue, image, NULL, image, NULL));
    assert_ok(kiln_image_map(queue, &mapping, image, NULL, KILN_ACCESS_READ));
    assert_null(mapping.pixels);
    assert_ok(kiln_image_unmap(queue, &mapping, image));
}

#define assert_invalid(call, words) assert_fails(call, KILN_ERR_INVALID_ARGUMENT, words)

static void bad_params_are_refused(void **state)
{
    (void)state;
    skip_without_images();
    kiln_image *image = NULL;
    size_t count = 0;
    assert_invalid(kiln_image_create_2d(NULL, &image, rgba8, 1, 1, NULL), "context is NULL");
    assert_invalid(kiln_image_create_2d(context, &image, (kiln_image_format){0}, 1, 1, NULL),
                   "not a kiln_image_format");
    const kiln_image_format unknown = {KILN_CHANNELS_R, (kiln_channel_type)-1};
    assert_invalid(kiln_image_create_2d(context, &image, unknown, 1, 1, NULL), "of type -1");
    kiln_image_params params = {sizeof params, (kiln_placement)2, KILN_ACCESS_READ};
    assert_invalid(kiln_image_create_2d(context, &image, rgba8, 1, 1, &params), "placement 2");
    params = (kiln_image_params){.size = sizeof params};
    assert_invalid(kiln_image_create_2d(context, &image, rgba8, 1, 1, &params), "access 0");
    assert_invalid(kiln_image_formats(context, NULL, 0, &count, 0, KILN_ACCESS_READ), "1, 2 or 3");
    assert_invalid(kiln_image_formats(context, NULL, 0, &count, 4, KILN_ACCESS_READ), "1, 2 or 3");
    assert_invalid(kiln_image_formats(context, NULL, 1, &count, 2, KILN_ACCESS_READ), "formats is NULL");

    kiln_sampler *sampler = NULL;
    kiln_sampler_params how = {sizeof how, KILN_ADDRESS_REPEAT, 0};
    assert_invalid(kiln_sampler_create(context, &sampler, &how), "needs KILN_SAMPLE_NORMALIZED");
    how.flags = 4;
    assert_invalid(kiln_sampler_create(context, &sampler, &how), "unknown flags");
    how.addressing = (kiln_addressing)5;
    assert_invalid(kiln_sampler_create(context, &sampler, &how), "addressing 5");
}

static void bad_transfers_are_refused_and_leave_the_queue_usable(void **state)
{
    (void)state;
    skip_without_images();
    rng random = {1};
    model target = model_create(3, &random);
    kiln_image *image = target.image;
    char host[HOST_BYTES] = "";
    kiln_mapping mapping;
    const kiln_region past = kiln_region_2d(0, 3, 1, 3);
    const kiln_region far = kiln_region_2d(UINT64_MAX, 0, 2, 1);
    assert_invalid(kiln_image_read(queue, host, image, &past, TIGHT, TIGHT),
                   "read image: 3 pixels from 3 on axis 1 do not fit the image's 5");
    assert_invalid(kiln_image_map(queue, &mapping, image, &far, KILN_ACCESS_READ), "on axis 0 do not fit");
    assert_invalid(kiln_image_map(queue, &mapping, image, NULL, (kiln_access)4), "access 4");
    assert_invalid(kiln_image_write(queue, image, NULL, host, 27, TIGHT), "row_pitch is 27; it must be at least 28");
    assert_invalid(kiln_image_write(queue, image, NULL, host, 32, 159), "slice_pitch is 159; it must be at least 160");
    assert_invalid(kiln_image_read(queue, host, image, NULL, UINT64_MAX / 2, TIGHT), "more than memory can hold");
    assert_invalid(kiln_image_write(queue, image, NULL, NULL, TIGHT, TIGHT), "from is NULL");
    assert_invalid(kiln_image_read(queue, host, NULL, NULL, TIGHT, TIGHT), "image is NULL");

    const kiln_region corner = kiln_region_2d(0, 0, 2, 2);
    const kiln_region shifted = kiln_region_2d(1, 1, 2, 2);
    const kiln_region beside = kiln_region_2d(2, 0, 2, 2);
    kiln_image *floats = NULL;
    assert_ok(kiln_image_create_2d(context, &floats, rgba32f, 2, 2, NULL));
    assert_invalid(kiln_image_copy(queue, floats, NULL, image, &corner), "different formats");
    assert_invalid(kiln_image_copy(queue, image, &corner, image, NULL), "the extents must be equal");
    assert_invalid(kiln_image_copy(queue, image, &shifted, image, &corner), "overlaps");
    assert_ok(kiln_image_copy(queue, image, &beside, image, &corner));
    for (uint64_t row = 0; row < 2; row++)
        memcpy(model_row(&target, &beside, row), model_row(&target, &corner, row), 2 * sizeof(uint32_t));
    model_check_and_destroy(&target, 0);
}

static void images_and_samplers_stay_within_their_context(void **state)
{
    (void)state;
    skip_without_compiler();
    skip_without_images();
    kiln_context *other = NULL;
    kiln_image *ours = NULL;
    kiln_image *theirs = NULL;
    kiln_sampler *sampler = NULL;
    assert_ok(kiln_open(&other, NULL));
    assert_ok(kiln_image_create_2d(context, &ours, rgba32f, 1, 1, NULL));
    assert_ok(kiln_image_create_2d(other, &theirs, rgba32f, 1, 1, NULL));
    assert_ok(kiln_sampler_create(other, &sampler, NULL));
    assert_invalid(kiln_image_copy(queue, ours, NULL, theirs, NULL), "different contexts");
    assert_invalid(launch_sampling("sample_2d", ours, theirs, sampler, 0, 0), "is an image of another context");
    assert_invalid(launch_sampling("sample_2d", ours, ours, sampler, 0, 0), "is a sampler of another context");
    assert_invalid(launch_sampling("sample_2d", NULL, ours, sampler, 0, 0), "is an image that is NULL");
    assert_invalid(launch_sampling("sample_2d", ours, ours, NULL, 0, 0), "is a sampler that is NULL");
    kiln_close(&other);
}

static int releases;

static cl_int CL_API_CALL release_image(cl_mem handle)
{
    releases++;
    return context->cl->clReleaseMemObject(handle);
}

static cl_int CL_API_CALL release_sampler(cl_sampler handle)
{
    releases++;
    return context->cl->clReleaseSampler(handle);
}

static void closing_releases_the_images_and_samplers_that_are_left(void **state)
{
    (void)state;
    skip_without_images();
    kiln_context *closing = NULL;
    assert_ok(kiln_open(&closing, NULL));
    kn_cl counting = *closing->cl;
    counting.clReleaseMemObject = release_image;
    counting.clReleaseSampler = release_sampler;
    closing->cl = &counting;
    for (int i = 0; i < 2; i++) {
        kiln_image *image = NULL;
        kiln_sampler *sampler = NULL;
        assert_ok(kiln_image_create_2d(closing, &image, rgba8, 2, 2, NULL));
        assert_ok(kiln_sampler_create(closing, &sampler, NULL));
    }
    kiln_close(&closing);
    assert_int_equal(releases, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_and_reads_touch_just_their_regions_and_no_padding),
        cmocka_unit_test(copies_move_regions_between_images_of_any_axes),
        cmocka_unit_test(a_mapping_shows_its_region_and_takes_changes),
        cmocka_unit_test(kernels_read_through_each_kind_of_sampler),
        cmocka_unit_test(a_1d_image_goes_only_to_a_parameter_of_its_shape),
        cmocka_unit_test(exactly_the_listed_formats_can_be_made),
        cmocka_unit_test(sizes_are_held_to_the_limits),
        cmocka_unit_test(a_device_without_images_is_unsupported),
        cmocka_unit_test(empty_images_and_regions_succeed),
        cmocka_unit_test(bad_params_are_refused),
        cmocka_unit_test(bad_transfers_are_refused_and_leave_the_queue_usable),
        cmocka_unit_test(images_and_samplers_stay_within_their_context),
        cmocka_unit_test(closing_releases_the_images_and_samplers_that_are_left),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
