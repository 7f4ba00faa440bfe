/* Cutting a picture that is too large for the device into tiles that fit. A plan is plain numbers: it owns nothing, and
 * reserves no memory. Positions and extents count pixels. */
#ifndef KILN_TILES_H
#define KILN_TILES_H

#include <kiln/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_tile_storage {
    KILN_TILES_IN_BUFFERS = 0,
    KILN_TILES_IN_IMAGES = 1 /* Images also limit a tile's width and height. */
} kiln_tile_storage;

typedef struct kiln_tile_params {
    size_t size;
    uint64_t halo;   /* How many pixels the job reads to each side of an output pixel. The default is 0. */
    uint32_t copies; /* How many tile-sized buffers or images the job holds at once. It is at least 1. */
    kiln_tile_storage storage;
    /* The memory for all the copies together, capped at what the device has. Auto is half of the device's memory, since
     * the display and other programs use it too. */
    uint64_t memory_bytes;
} kiln_tile_params;

#define KILN_TILE_PARAMS_INIT                                                                       \
    {                                                                                               \
        KILN_FIELD_(size, sizeof(kiln_tile_params)), KILN_FIELD_(halo, 0), KILN_FIELD_(copies, 1),  \
            KILN_FIELD_(storage, KILN_TILES_IN_BUFFERS), KILN_FIELD_(memory_bytes, KILN_BYTES_AUTO) \
    }
KILN_API size_t kiln_tile_params_init(kiln_tile_params *params, size_t size);

/* In each pair, the width comes first. */
typedef struct kiln_tile_plan {
    uint64_t count;           /* The number of tiles, which is 0 for an empty picture. */
    uint64_t outer_extent[2]; /* The largest tile with its halo. Storage of this size serves every tile. */
    uint64_t inner_extent[2]; /* A tile without its halo. The last column and row may be smaller. */
    uint64_t picture_extent[2];
    uint64_t halo;
    uint64_t reserved[4];
} kiln_tile_plan;

/* Plans tiles that fit the device, and that repeat few pixels in their halos. A picture that fits is one tile. If not
 * even one pixel fits with its halo, this is KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_tile_plan_init(kiln_context *context, kiln_tile_plan *plan, uint64_t width, uint64_t height,
                                         size_t pixel_bytes, const kiln_tile_params *params);

typedef struct kiln_rect {
    uint64_t x;
    uint64_t y;
    uint64_t width;
    uint64_t height;
} kiln_rect;

/* Both rectangles are in the picture's coordinates. */
typedef struct kiln_tile {
    kiln_rect outer; /* The job reads this: `inner` with its halo, clipped to the picture. */
    kiln_rect inner; /* The job keeps this. Each pixel of the picture is in exactly one inner rectangle. */
} kiln_tile;

/* Tiles are numbered row by row. An index past the end gives empty rectangles. */
KILN_API kiln_tile kiln_tile_plan_at(const kiln_tile_plan *plan, uint64_t index);

#ifdef __cplusplus
}
#endif

#endif
