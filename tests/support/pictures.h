/* A blur and a histogram of a float4 picture, whole and in tiles. */
#ifndef KILN_TEST_PICTURES_H
#define KILN_TEST_PICTURES_H

#include "support/variants.h"

enum {
    PIXEL_BYTES = 4 * sizeof(float),
    BLUR_RADIUS = 2,
    PICTURE_BINS = 1024
};

typedef struct picture {
    uint64_t width;
    uint64_t height;
    uint64_t pitch; /* in bytes; the rows have padding */
    char *rows;     /* the caller frees it */
} picture;

/* Values from 0 to 1. */
picture picture_of_noise(uint64_t width, uint64_t height, uint64_t seed);

/* Blurs the picture and counts the blurred values, once in one piece and once in the plan's tiles, and requires the
 * same bits. The tiles run on `tiling`, whose context may have lower limits than the test's own. */
void require_tiles_equal_the_whole(const picture *source, kiln_queue *tiling, const kiln_tile_plan *plan,
                                   kiln_tile_storage storage);

/* Reports the test as skipped if the device has no images. */
void skip_without_images(void);

#endif
