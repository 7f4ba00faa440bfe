/* A region of an image, as the commands on images take it. */
#ifndef KN_RUNTIME_IMAGE_REGION_H
#define KN_RUNTIME_IMAGE_REGION_H

#include "runtime/common/box.h"
#include "runtime/core/queue.h"
#include "runtime/image/image.h"

/* A region that lies within its image, as OpenCL takes it, and the queue to move it on. */
typedef struct kn_region {
    kn_queue *queue;
    const kn_image *image;
    size_t origin[3];
    size_t extent[3];
} kn_region;

/* Checks the queue, the image and the region, which may be NULL for the whole image. */
kiln_status kn_region_resolve(const char *op, kn_region *pixels, kiln_queue *queue, const kiln_image *image,
                              const kiln_region *region);

bool kn_region_is_empty(const kn_region *pixels);

/* Returns the region's bytes as they lie in a buffer or on the host. The pitches are yet to be resolved. */
kn_box kn_region_box(const kn_region *pixels, kiln_box_layout layout);

#endif
