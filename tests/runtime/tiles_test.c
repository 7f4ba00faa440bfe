/* Planning tiles. */
#include "support/pictures.h"

#include "runtime/core/context.h"

#include <inttypes.h>

enum {
    TRIALS = 3000,
    MAX_EXTENT = 90
};

/* The test's context, with limits of the test's choosing. Planning only reads it. */
static kiln_context small;
static kn_cl small_driver;
static size_t image_extent[2];

static cl_int CL_API_CALL describe_small_device(cl_device_id id, cl_device_info name, size_t size, void *value,
                                                size_t *size_needed)
{
    if (name != CL_DEVICE_IMAGE2D_MAX_WIDTH && name != CL_DEVICE_IMAGE2D_MAX_HEIGHT)
        return context->cl->clGetDeviceInfo(id, name, size, value, size_needed);
    *(size_t *)value = image_extent[name == CL_DEVICE_IMAGE2D_MAX_HEIGHT];
    return CL_SUCCESS;
}

static void limit_device(uint64_t max_buffer_bytes, uint64_t memory_bytes, size_t image_width, size_t image_height)
{
    small_driver = *context->cl;
    small_driver.clGetDeviceInfo = describe_small_device;
    small = (kiln_context){.device = context->device, .cl = &small_driver};
    small.device.info.max_buffer_bytes = max_buffer_bytes;
    small.device.info.memory_bytes = memory_bytes;
    small.device.info.has_images = true;
    image_extent[0] = image_width;
    image_extent[1] = image_height;
}

typedef struct job {
    int trial;
    uint64_t width;
    uint64_t height;
    size_t pixel_bytes;
    kiln_tile_params params;
} job;

static uint64_t pick(rng *random, int64_t least, int64_t most)
{
    return (uint64_t)rng_between(random, least, most);
}

static job random_job(int trial)
{
    rng random = {(uint64_t)trial};
    job made = {.trial = trial, .params = KILN_TILE_PARAMS_INIT};
    made.width = pick(&random, 1, trial % 5 ? MAX_EXTENT : 4);
    made.height = pick(&random, 1, trial % 7 ? MAX_EXTENT : 4);
    made.pixel_bytes = (size_t)pick(&random, 1, 16);
    made.params.halo = pick(&random, 0, trial % 3 ? 4 : MAX_EXTENT);
    made.params.copies = (uint32_t)pick(&random, 1, 4);
    made.params.storage = (kiln_tile_storage)pick(&random, 0, 1);
    if (trial % 2)
        made.params.memory_bytes = pick(&random, 0, 40000);
    uint64_t max_buffer_bytes = pick(&random, 1, INT64_C(1) << rng_between(&random, 6, 17));
    uint64_t memory_bytes = pick(&random, 1, 200000);
    size_t image_width = (size_t)pick(&random, 1, 100);
    limit_device(max_buffer_bytes, memory_bytes, image_width, (size_t)pick(&random, 1, 100));
    return made;
}

static bool fits(const job *work, uint64_t width, uint64_t height)
{
    const kiln_device_info *device = &small.device.info;
    uint64_t bytes = width * height * work->pixel_bytes;
    uint64_t memory =
        work->params.memory_bytes == KILN_BYTES_AUTO ? device->memory_bytes / 2 : work->params.memory_bytes;
    if (work->params.storage == KILN_TILES_IN_IMAGES && (width > image_extent[0] || height > image_extent[1]))
        return false;
    return bytes <= device->max_buffer_bytes && bytes * work->params.copies <= KN_MIN(memory, device->memory_bytes);
}

static void require_halo(const job *work, kiln_tile tile)
{
    uint64_t halo = work->params.halo;
    kiln_rect in = tile.inner;
    kiln_rect out = tile.outer;
    require(out.x == (in.x > halo ? in.x - halo : 0) && out.y == (in.y > halo ? in.y - halo : 0) &&
                out.x + out.width == KN_MIN(in.x + in.width + halo, work->width) &&
                out.y + out.height == KN_MIN(in.y + in.height + halo, work->height),
            "trial %d: the tile at (%" PRIu64 ", %" PRIu64 ") has the wrong halo", work->trial, in.x, in.y);
}

static void require_sound_plan(const job *work, const kiln_tile_plan *plan)
{
    unsigned char covered[MAX_EXTENT][MAX_EXTENT] = {{0}};
    uint64_t pixels = 0;
    require(fits(work, plan->outer_extent[0], plan->outer_extent[1]), "trial %d: the storage is too large",
            work->trial);
    for (uint64_t i = 0; i < plan->count; i++) {
        kiln_tile tile = kiln_tile_plan_at(plan, i);
        kiln_rect in = tile.inner;
        require(in.width > 0 && in.height > 0 && in.x + in.width <= work->width && in.y + in.height <= work->height,
                "trial %d: tile %" PRIu64 " is empty or outside", work->trial, i);
        require(tile.outer.width <= plan->outer_extent[0] && tile.outer.height <= plan->outer_extent[1],
                "trial %d: tile %" PRIu64 " is larger than its storage", work->trial, i);
        require_halo(work, tile);
        for (uint64_t y = in.y; y < in.y + in.height; y++)
            for (uint64_t x = in.x; x < in.x + in.width; x++)
                require(covered[y][x]++ == 0, "trial %d: tile %" PRIu64 " overlaps another", work->trial, i);
        pixels += in.width * in.height;
    }
    require(pixels == work->width * work->height, "trial %d: some pixels are in no tile", work->trial);
    require((plan->count == 1) == fits(work, work->width, work->height), "trial %d: needless tiles", work->trial);
    assert_int_equal(kiln_tile_plan_at(plan, plan->count).outer.width, 0);
}

static void tiles_cover_each_pixel_once_and_fit_whenever_any_can(void **state)
{
    (void)state;
    int tiled = 0;
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        job work = random_job(trial);
        kiln_tile_plan plan;
        kiln_status status =
            kiln_tile_plan_init(&small, &plan, work.width, work.height, work.pixel_bytes, &work.params);
        uint64_t least = 1 + 2 * work.params.halo;
        bool possible = fits(&work, KN_MIN(least, work.width), KN_MIN(least, work.height));
        require(status == (possible ? KILN_OK : KILN_ERR_UNSUPPORTED), "trial %d: %s", trial, kiln_status_name(status));
        if (possible)
            require_sound_plan(&work, &plan);
        tiled += plan.count > 1;
        refused += !possible;
    }
    assert_true(tiled > TRIALS / 4 && refused > TRIALS / 20);
}

static void a_wide_halo_gives_tiles_that_are_nearly_square(void **state)
{
    (void)state;
    limit_device(UINT64_C(1000) * 1000, UINT64_MAX, 0, 0);
    kiln_tile_params params = KILN_TILE_PARAMS_INIT;
    params.halo = 100;
    kiln_tile_plan plan;
    assert_ok(kiln_tile_plan_init(&small, &plan, 40000, 30000, 1, &params));
    assert_in_range(plan.outer_extent[0], 800, 1250);
    assert_in_range(plan.outer_extent[1], 800, 1250);
}

static void huge_pictures_and_halos_do_not_overflow(void **state)
{
    (void)state;
    limit_device(1 << 20, UINT64_MAX, 0, 0);
    kiln_tile_params params = KILN_TILE_PARAMS_INIT;
    params.halo = 3;
    kiln_tile_plan plan;
    assert_ok(kiln_tile_plan_init(&small, &plan, UINT64_MAX, 1, 4, &params));
    kiln_tile last = kiln_tile_plan_at(&plan, plan.count - 1);
    assert_int_equal(last.inner.x + last.inner.width, UINT64_MAX);
    assert_int_equal(last.outer.width, last.inner.width + 3);

    params.halo = UINT64_MAX;
    assert_ok(kiln_tile_plan_init(&small, &plan, 100, 50, 4, &params));
    assert_memory_equal(
        &(kiln_tile[]) { kiln_tile_plan_at(&plan, 0) } -> outer, (&(kiln_rect){0, 0, 100, 50}), sizeof(kiln_rect));
    assert_fails(kiln_tile_plan_init(&small, &plan, 1000, 500, 4, &params), KILN_ERR_UNSUPPORTED,
                 "the least tile is 1000 x 500 pixels");
}

static void an_empty_picture_has_no_tiles_and_a_bad_job_is_refused(void **state)
{
    (void)state;
    kiln_tile_plan plan;
    assert_ok(kiln_tile_plan_init(context, &plan, 0, 7, 4, NULL));
    assert_int_equal(plan.count, 0);
    assert_int_equal(kiln_tile_plan_at(&plan, 0).inner.height, 0);
    assert_fails(kiln_tile_plan_init(NULL, &plan, 1, 1, 4, NULL), KILN_ERR_INVALID_ARGUMENT, "context is NULL");
    assert_fails(kiln_tile_plan_init(context, &plan, 1, 1, 0, NULL), KILN_ERR_INVALID_ARGUMENT, "pixel_bytes is 0");
    assert_fails(kiln_tile_plan_init(context, &plan, UINT64_MAX, 2, 1, NULL), KILN_ERR_INVALID_ARGUMENT, "too many");
    kiln_tile_params params = KILN_TILE_PARAMS_INIT;
    params.copies = 0;
    assert_fails(kiln_tile_plan_init(context, &plan, 1, 1, 4, &params), KILN_ERR_INVALID_ARGUMENT, "copies is 0");
    params.copies = 1;
    params.storage = (kiln_tile_storage)2;
    assert_fails(kiln_tile_plan_init(context, &plan, 1, 1, 4, &params), KILN_ERR_INVALID_ARGUMENT, "storage 2");
    params.storage = KILN_TILES_IN_IMAGES;
    limit_device(1024, 1024, 8, 8);
    small.device.info.has_images = false;
    assert_fails(kiln_tile_plan_init(&small, &plan, 1, 1, 4, &params), KILN_ERR_UNSUPPORTED, "has no images");
}

static void require_tiled_work_equals_untiled(kiln_tile_storage storage)
{
    const kiln_tile_params params = {sizeof params, BLUR_RADIUS, 2, storage, UINT64_C(2) * 20 * 20 * PIXEL_BYTES};
    picture source = picture_of_noise(61, 47, 5);
    kiln_tile_plan plan;
    assert_ok(kiln_tile_plan_init(context, &plan, source.width, source.height, PIXEL_BYTES, &params));
    assert_true(plan.outer_extent[0] < source.width && plan.outer_extent[1] < source.height);
    require_tiles_equal_the_whole(&source, queue, &plan, storage);
    free(source.rows);
}

static void work_tiled_in_buffers_equals_the_untiled(void **state)
{
    (void)state;
    skip_without_compiler();
    require_tiled_work_equals_untiled(KILN_TILES_IN_BUFFERS);
}

static void work_tiled_in_images_equals_the_untiled(void **state)
{
    (void)state;
    skip_without_compiler();
    skip_without_images();
    require_tiled_work_equals_untiled(KILN_TILES_IN_IMAGES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_cover_each_pixel_once_and_fit_whenever_any_can),
        cmocka_unit_test(a_wide_halo_gives_tiles_that_are_nearly_square),
        cmocka_unit_test(huge_pictures_and_halos_do_not_overflow),
        cmocka_unit_test(an_empty_picture_has_no_tiles_and_a_bad_job_is_refused),
        cmocka_unit_test(work_tiled_in_buffers_equals_the_untiled),
        cmocka_unit_test(work_tiled_in_images_equals_the_untiled),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
