#include "runtime/image/region.h"

#include <inttypes.h>

bool kn_region_is_empty(const kn_region *pixels)
{
    return pixels->extent[0] == 0 || pixels->extent[1] == 0 || pixels->extent[2] == 0;
}

kiln_status kn_region_resolve(const char *op, kn_region *pixels, kiln_queue *queue, const kiln_image *image,
                              const kiln_region *region)
{
    KILN_TRY(kn_queue_check(&pixels->queue, queue, op));
    KN_RESOLVE(op, pixels->image, image);
    if (pixels->image->context != pixels->queue->context)
        return KN_INVALID("%s: the image and the queue belong to different contexts", op);
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t whole = pixels->image->info.extent[axis];
        uint64_t origin = region ? region->origin[axis] : 0;
        uint64_t extent = region ? region->extent[axis] : whole;
        if (origin > whole || extent > whole - origin)
            return KN_INVALID("%s: %" PRIu64 " pixels from %" PRIu64 " on axis %u do not fit the image's %" PRIu64, op,
                              extent, origin, axis, whole);
        pixels->origin[axis] = (size_t)origin;
        pixels->extent[axis] = (size_t)extent;
    }
    return KILN_OK;
}

kn_box kn_region_box(const kn_region *pixels, kiln_box_layout layout)
{
    return (kn_box){.row_bytes = (uint64_t)pixels->extent[0] * kiln_pixel_size(pixels->image->info.format),
                    .rows = pixels->extent[1],
                    .slices = pixels->extent[2],
                    .offset = layout.offset,
                    .row_pitch = layout.row_pitch,
                    .slice_pitch = layout.slice_pitch};
}
