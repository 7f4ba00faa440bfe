/* Planning tiles. Only the room on the device comes from the driver; the rest is arithmetic. */
#include "base/arith.h"
#include "runtime/image/image.h"

#include <kiln/tiles.h>

#include <inttypes.h>

enum {
    TILE_COST_PIXELS = 1 << 16, /* A tile's launches and waits take about as long as moving this many pixels. */
    WIDTH_STEPS = 32            /* Successive widths differ by 1/32, so that any picture takes few tries. */
};

/* The most that one tile may have, with its halo. */
typedef struct room {
    uint64_t extent[2];
    uint64_t pixels;
} room;

static kiln_status check_job(uint64_t width, uint64_t height, size_t pixel_bytes, const kiln_tile_params *params)
{
    uint64_t pixels;
    if (!kn_checked_mul(&pixels, width, height))
        return KN_INVALID("plan tiles: %" PRIu64 " x %" PRIu64 " pixels are too many to count", width, height);
    if (pixel_bytes == 0)
        return KN_INVALID("plan tiles: pixel_bytes is 0; it must be at least 1");
    if (params->copies == 0)
        return KN_INVALID("plan tiles: copies is 0; it must be at least 1");
    if ((unsigned)params->storage > KILN_TILES_IN_IMAGES)
        return KN_INVALID("plan tiles: storage %d is not a kiln_tile_storage", (int)params->storage);
    return KILN_OK;
}

static kiln_status find_room(room *most, kiln_context *context, size_t pixel_bytes, const kiln_tile_params *params)
{
    const kiln_device_info *device = &context->device.info;
    uint64_t memory = params->memory_bytes == KILN_BYTES_AUTO ? device->memory_bytes / 2
                                                              : KN_MIN(params->memory_bytes, device->memory_bytes);
    *most = (room){{UINT64_MAX, UINT64_MAX}, KN_MIN(memory / params->copies, device->max_buffer_bytes) / pixel_bytes};
    if (params->storage == KILN_TILES_IN_IMAGES) {
        kiln_image_limits limits;
        KILN_TRY(kn_image_limits_query(context, &limits, "plan tiles"));
        memcpy(most->extent, limits.max_extent_2d, sizeof most->extent);
    }
    return KILN_OK;
}

static uint64_t with_halo(uint64_t whole, uint64_t inner, uint64_t halo)
{
    return halo >= kn_divide_up(whole - inner, 2) ? whole : inner + 2 * halo;
}

/* Completes a plan that has its inner width with the tallest tiles that fit, or returns false if none does. */
static bool fit_height(kiln_tile_plan *plan, const room *most)
{
    const uint64_t *whole = plan->picture_extent;
    plan->outer_extent[0] = with_halo(whole[0], plan->inner_extent[0], plan->halo);
    uint64_t tallest = KN_MIN(most->pixels / plan->outer_extent[0], most->extent[1]);
    if (plan->outer_extent[0] > most->extent[0] || tallest < with_halo(whole[1], 1, plan->halo))
        return false;
    plan->inner_extent[1] = tallest >= whole[1] ? whole[1] : kn_even_share(whole[1], tallest - 2 * plan->halo);
    plan->outer_extent[1] = with_halo(whole[1], plan->inner_extent[1], plan->halo);
    plan->count = kn_divide_up(whole[0], plan->inner_extent[0]) * kn_divide_up(whole[1], plan->inner_extent[1]);
    return true;
}

static double cost_of(const kiln_tile_plan *plan)
{
    return (double)plan->count * ((double)(plan->outer_extent[0] * plan->outer_extent[1]) + TILE_COST_PIXELS);
}

/* Tries widths from the whole picture's down to 1, so of two equal plans the one with longer rows wins. */
static void pick_cheapest(kiln_tile_plan *best, const room *most)
{
    kiln_tile_plan tried = *best;
    uint64_t width = best->picture_extent[0];
    while (width > 0) {
        width = kn_even_share(best->picture_extent[0], width);
        tried.inner_extent[0] = width;
        if (fit_height(&tried, most) && (best->count == 0 || cost_of(&tried) < cost_of(best)))
            *best = tried;
        width -= kn_divide_up(width, WIDTH_STEPS);
    }
}

kiln_status kiln_tile_plan_init(kiln_context *context, kiln_tile_plan *plan, uint64_t width, uint64_t height,
                                size_t pixel_bytes, const kiln_tile_params *params)
{
    KN_REQUIRE("plan tiles", plan);
    *plan = (kiln_tile_plan){0};
    KN_REQUIRE("plan tiles", context);
    kiln_tile_params resolved = KILN_TILE_PARAMS_INIT;
    KILN_TRY(kn_take_params("plan tiles", &resolved, params));
    KILN_TRY(check_job(width, height, pixel_bytes, &resolved));
    room most;
    KILN_TRY(find_room(&most, context, pixel_bytes, &resolved));
    *plan = (kiln_tile_plan){.picture_extent = {width, height}, .halo = resolved.halo};
    if (width == 0 || height == 0)
        return KILN_OK;
    pick_cheapest(plan, &most);
    if (plan->count == 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "plan tiles: with a halo of %" PRIu64 " the least tile is %" PRIu64 " x %" PRIu64
                       " pixels, and %" PRIu32 " of those do not fit on %s",
                       plan->halo, with_halo(width, 1, plan->halo), with_halo(height, 1, plan->halo), resolved.copies,
                       context->device.info.name);
    return KILN_OK;
}

static kiln_rect add_halo(kiln_rect inner, const kiln_tile_plan *plan)
{
    uint64_t left = KN_MIN(plan->halo, inner.x);
    uint64_t above = KN_MIN(plan->halo, inner.y);
    uint64_t right = KN_MIN(plan->halo, plan->picture_extent[0] - inner.x - inner.width);
    uint64_t below = KN_MIN(plan->halo, plan->picture_extent[1] - inner.y - inner.height);
    return (kiln_rect){inner.x - left, inner.y - above, left + inner.width + right, above + inner.height + below};
}

kiln_tile kiln_tile_plan_at(const kiln_tile_plan *plan, uint64_t index)
{
    if (!plan || index >= plan->count)
        return (kiln_tile){0};
    const uint64_t *whole = plan->picture_extent;
    const uint64_t *step = plan->inner_extent;
    uint64_t columns = kn_divide_up(whole[0], step[0]);
    uint64_t x = index % columns * step[0];
    uint64_t y = index / columns * step[1];
    kiln_rect inner = {x, y, KN_MIN(step[0], whole[0] - x), KN_MIN(step[1], whole[1] - y)};
    return (kiln_tile){.outer = add_halo(inner, plan), .inner = inner};
}
