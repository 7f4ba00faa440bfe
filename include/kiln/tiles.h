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
    KILN_TILES_IN_IMAGES = 1 /* which limit the width and the height too */
} kiln_tile_storage;

typedef struct kiln_tile_params {
    size_t size;
    uint64_t halo;   /* how far from a pixel the job reads, to each side */
    uint32_t copies; /* how many buffers or images of a tile's size the job holds at once; at least 1 */
    kiln_tile_storage storage;
    /* For all the copies together, and never more than the device has. Auto is half of that, since the display and
     * other programs use it too. */
    uint64_t memory_bytes;
} kiln_tile_params;

#define KILN_TILE_PARAMS_INIT                                                  \
    {                                                                          \
        sizeof(kiln_tile_params), 0, 1, KILN_TILES_IN_BUFFERS, KILN_BYTES_AUTO \
    }

/* In each pair, the width comes first. */
typedef struct kiln_tile_plan {
    uint64_t count;           /* of tiles; 0 for an empty picture */
    uint64_t outer_extent[2]; /* no tile is larger with its halo, so storage of this size serves them all */
    uint64_t inner_extent[2]; /* without the halo; the last column and the last row may be smaller */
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

/* Both are in the picture's coordinates. */
typedef struct kiln_tile {
    kiln_rect outer; /* what the job reads: `inner` with its halo, clipped to the picture */
    kiln_rect inner; /* what it keeps: each pixel of the picture is in exactly one */
} kiln_tile;

/* Tiles are numbered row by row. An index past the end gives empty rectangles. */
KILN_API kiln_tile kiln_tile_plan_at(const kiln_tile_plan *plan, uint64_t index);

#ifdef __cplusplus
}
#endif

#endif
