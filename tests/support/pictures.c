#include "support/pictures.h"

#include "support/programs.h"

enum {
    ROW_PADDING = 3 * PIXEL_BYTES,
    GROUP_WIDTH = 16 /* one size for every tile, so that PoCL compiles the kernel once */
};

/* The source's size is an argument, since the tiles at the edges fill only a part of their storage. */
static const char blur_text[] =
    "#ifdef IN_IMAGE\n"
    "#define SOURCE read_only image2d_t\n"
    "#define PIXEL(x, y) read_imagef(in, (int2)(x, y))\n"
    "#else\n"
    "#define SOURCE global const float4 *\n"
    "#define PIXEL(x, y) in[(size_t)(y) * width + (x)]\n"
    "#endif\n"
    "kernel void blur(global float4 *out, SOURCE in, int width, int height, int radius)\n"
    "{\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x >= width)\n"
    "        return;\n"
    "    float4 sum = 0;\n"
    "    for (int dy = -radius; dy <= radius; dy++)\n"
    "        for (int dx = -radius; dx <= radius; dx++)\n"
    "            sum += PIXEL(min(max(x + dx, 0), width - 1), min(max(y + dy, 0), height - 1));\n"
    "    out[(size_t)y * width + x] = sum / (float)((2 * radius + 1) * (2 * radius + 1));\n"
    "}\n";

static char *pixel_at(const picture *of, uint64_t x, uint64_t y)
{
    return of->rows + y * of->pitch + x * PIXEL_BYTES;
}

static picture blank_picture(uint64_t width, uint64_t height)
{
    uint64_t pitch = width * PIXEL_BYTES + ROW_PADDING;
    return (picture){width, height, pitch, test_alloc((size_t)height, (size_t)pitch)};
}

picture picture_of_noise(uint64_t width, uint64_t height, uint64_t seed)
{
    picture made = blank_picture(width, height);
    rng random = {seed};
    for (uint64_t y = 0; y < height; y++) {
        float *values = (float *)(void *)pixel_at(&made, 0, y);
        for (uint64_t x = 0; x < width; x++) {
            uint64_t bits = rng_next(&random);
            for (unsigned channel = 0; channel < 4; channel++)
                values[4 * x + channel] = (float)(uint16_t)(bits >> 16 * channel) * 0x1p-16f;
        }
    }
    return made;
}

/* Storage for one tile at a time. It has in_buffer or in_image. */
typedef struct workspace {
    kiln_queue *queue;
    kiln_kernel *blur;
    kiln_buffer *in_buffer;
    kiln_image *in_image;
    kiln_buffer *out;
    kiln_tensor counts;
    int64_t totals[PICTURE_BINS];
} workspace;

static workspace workspace_create(kiln_queue *on, uint64_t width, uint64_t height, kiln_tile_storage storage)
{
    kiln_context *owner = kiln_queue_context(on);
    workspace made = {.queue = on};
    kiln_source source = source_of(blur_text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    if (storage == KILN_TILES_IN_IMAGES) {
        params.options = "-DIN_IMAGE";
        const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};
        assert_ok(kiln_image_create_2d(owner, &made.in_image, format, width, height, NULL));
    } else {
        assert_ok(kiln_buffer_create(owner, &made.in_buffer, width * height * PIXEL_BYTES, NULL));
    }
    kiln_program *program = NULL;
    assert_ok(kiln_program_get(owner, &program, &source, &params));
    assert_ok(kiln_program_kernel(program, &made.blur, "blur"));
    assert_ok(kiln_buffer_create(owner, &made.out, width * height * PIXEL_BYTES, NULL));
    assert_ok(kiln_tensor_create(owner, &made.counts, KILN_I64, 1, (int64_t[]){PICTURE_BINS}, NULL));
    return made;
}

static void workspace_destroy(workspace *ending)
{
    kiln_buffer_destroy(&ending->in_buffer);
    kiln_image_destroy(&ending->in_image);
    kiln_buffer_destroy(&ending->out);
    kiln_buffer_destroy(&ending->counts.buffer);
}

static void blur_rect(workspace *work, const picture *source, kiln_rect outer)
{
    const char *first = pixel_at(source, outer.x, outer.y);
    kiln_region region = kiln_region_2d(0, 0, outer.width, outer.height);
    kiln_rows rows = kiln_rows_packed(outer.width * PIXEL_BYTES, outer.height, source->pitch);
    if (work->in_image)
        assert_ok(kiln_image_write(work->queue, work->in_image, &region, first, source->pitch, KILN_PITCH_TIGHT));
    else
        assert_ok(kiln_write_2d(work->queue, work->in_buffer, first, rows));
    const kiln_arg args[] = {
        kiln_arg_buffer(work->out), work->in_image ? kiln_arg_image(work->in_image) : kiln_arg_buffer(work->in_buffer),
        kiln_arg_i32((int32_t)outer.width), kiln_arg_i32((int32_t)outer.height), kiln_arg_i32(BLUR_RADIUS)};
    kiln_range range = {2, {kn_round_up(outer.width, GROUP_WIDTH), outer.height, 1}, {GROUP_WIDTH, 1, 1}, {0, 0, 0}};
    assert_ok(kiln_launch(work->queue, work->blur, range, args, KN_COUNT_OF(args)));
}

static void add_counts(workspace *work, const kiln_tensor *values)
{
    /* Counts add up only if every tile has the same edges. */
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.range = KILN_HISTOGRAM_RANGE_GIVEN;
    params.high = 1;
    int64_t counts[PICTURE_BINS];
    assert_ok(kiln_histogram(work->queue, &work->counts, values, &params));
    assert_ok(kiln_read(work->queue, counts, work->counts.buffer, 0, sizeof counts));
    for (size_t bin = 0; bin < PICTURE_BINS; bin++)
        work->totals[bin] += counts[bin];
}

static void run_tile(workspace *work, const picture *result, const picture *source, kiln_tile tile)
{
    blur_rect(work, source, tile.outer);
    uint64_t first = (tile.inner.y - tile.outer.y) * tile.outer.width + tile.inner.x - tile.outer.x;
    const kiln_tensor inner = {.buffer = work->out,
                               .type = KILN_F32,
                               .rank = 2,
                               .offset = 4 * (int64_t)first,
                               .shape = {(int64_t)tile.inner.height, 4 * (int64_t)tile.inner.width},
                               .strides = {4 * (int64_t)tile.outer.width, 1}};
    add_counts(work, &inner);
    const kiln_rows rows = {.row_bytes = tile.inner.width * PIXEL_BYTES,
                            .count = tile.inner.height,
                            .buffer_offset = first * PIXEL_BYTES,
                            .buffer_pitch = tile.outer.width * PIXEL_BYTES,
                            .host_pitch = result->pitch};
    assert_ok(kiln_read_2d(work->queue, pixel_at(result, tile.inner.x, tile.inner.y), work->out, rows));
}

static void require_same_pixels(const picture *got, kiln_buffer *expected)
{
    void *mapped = NULL;
    size_t row_bytes = (size_t)got->width * PIXEL_BYTES;
    assert_ok(kiln_map(queue, &mapped, expected, 0, kiln_buffer_size(expected), KILN_ACCESS_READ));
    for (size_t y = 0; y < got->height; y++)
        require(memcmp(pixel_at(got, 0, y), (char *)mapped + y * row_bytes, row_bytes) == 0,
                "row %zu of the tiled blur differs", y);
    assert_ok(kiln_unmap(queue, &mapped, expected));
}

void require_tiles_equal_the_whole(const picture *source, kiln_queue *tiling, const kiln_tile_plan *plan,
                                   kiln_tile_storage storage)
{
    const int64_t value_count = 4 * (int64_t)(source->width * source->height);
    workspace whole = workspace_create(queue, source->width, source->height, KILN_TILES_IN_BUFFERS);
    blur_rect(&whole, source, (kiln_rect){0, 0, source->width, source->height});
    const kiln_tensor values = kiln_tensor_dense(whole.out, KILN_F32, 1, &value_count);
    add_counts(&whole, &values);
    kiln_buffer_destroy(&whole.in_buffer); /* makes room for the second result */

    picture result = blank_picture(source->width, source->height);
    workspace tiled = workspace_create(tiling, plan->outer_extent[0], plan->outer_extent[1], storage);
    for (uint64_t i = 0; i < plan->count; i++)
        run_tile(&tiled, &result, source, kiln_tile_plan_at(plan, i));

    require_same_pixels(&result, whole.out);
    assert_memory_equal(tiled.totals, whole.totals, sizeof whole.totals);
    int64_t counted = 0;
    for (size_t bin = 0; bin < PICTURE_BINS; bin++)
        counted += tiled.totals[bin];
    assert_int_equal(counted, value_count);
    /* Blurred noise gathers about one half, so two results that were never written do not pass. */
    assert_true(tiled.totals[PICTURE_BINS / 2] > tiled.totals[0]);
    free(result.rows);
    workspace_destroy(&tiled);
    workspace_destroy(&whole);
}

void skip_without_images(void)
{
    if (kiln_context_device(context)->has_images)
        return;
    print_message("skipped: %s has no images\n", kiln_context_device(context)->name);
    skip();
}
