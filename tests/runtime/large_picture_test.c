/* A tiled job on a picture that is too large for one buffer. */
#include "support/pictures.h"

#include "runtime/core/context.h"

enum {
    WIDTH = 12000,
    HEIGHT = 8400,
    ALLOCATION_LIMIT = 256 << 20
};

static const uint64_t picture_bytes = (uint64_t)WIDTH * HEIGHT * PIXEL_BYTES;

static void skip_unless_the_whole_fits(void)
{
    /* A device that shares the host's memory holds the host's picture too, beside the blur's input and output. */
    const kiln_device_info *device = kiln_context_device(context);
    if (device->max_buffer_bytes >= picture_bytes && device->memory_bytes >= 4 * picture_bytes)
        return;
    print_message(
        "skipped: %s cannot hold the untiled picture, which needs buffers of %d MiB, and four times that in all\n",
        device->name, (int)(picture_bytes >> 20));
    skip();
}

static void a_blur_and_a_histogram_in_tiles_of_256_mib_equal_the_untiled_ones(void **state)
{
    (void)state;
    skip_if_small();
    skip_unless_the_whole_fits();
    kiln_context *limited = NULL;
    assert_ok(kiln_open(&limited, NULL));
    limited->device.info.max_buffer_bytes = ALLOCATION_LIMIT;
    kiln_buffer *refused = NULL;
    assert_fails(kiln_buffer_create(limited, &refused, picture_bytes, NULL), KILN_ERR_UNSUPPORTED, "over the limit");

    kiln_tile_params params = KILN_TILE_PARAMS_INIT;
    params.halo = BLUR_RADIUS;
    params.copies = 2;
    kiln_tile_plan plan;
    assert_ok(kiln_tile_plan_init(limited, &plan, WIDTH, HEIGHT, PIXEL_BYTES, &params));
    assert_in_range(plan.count, 7, 12);
    picture source = picture_of_noise(WIDTH, HEIGHT, 1);
    require_tiles_equal_the_whole(&source, kiln_default_queue(limited), &plan, params.storage);
    free(source.rows);
    kiln_close(&limited);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blur_and_a_histogram_in_tiles_of_256_mib_equal_the_untiled_ones),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
