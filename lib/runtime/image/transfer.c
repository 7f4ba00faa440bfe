/* Moving pixels to, from and between images. */
#include "runtime/core/buffer.h"
#include "runtime/image/image.h"

#include <inttypes.h>

/* A region that lies within its image, as OpenCL takes it, and the queue to move it on. */
typedef struct box {
    kn_queue *queue;
    const kn_image *image;
    size_t origin[3];
    size_t extent[3];
} box;

static bool is_empty(const box *pixels)
{
    return pixels->extent[0] == 0 || pixels->extent[1] == 0 || pixels->extent[2] == 0;
}

static kiln_status resolve_region(const char *op, box *pixels, kiln_queue *queue, const kiln_image *image,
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

static kiln_status resolve_pitches(const char *op, uint64_t *row_pitch, uint64_t *slice_pitch, const box *pixels)
{
    uint64_t row_bytes = (uint64_t)pixels->extent[0] * kiln_pixel_size(pixels->image->info.format);
    KILN_TRY(kn_resolve_pitch(op, "row_pitch", row_pitch, row_bytes, pixels->extent[1]));
    if (pixels->extent[2] > 1)
        return kn_resolve_pitch(op, "slice_pitch", slice_pitch, *row_pitch * pixels->extent[1], pixels->extent[2]);
    *slice_pitch = 0; /* OpenCL demands this for a 2-D image. */
    return KILN_OK;
}

kiln_status kiln_image_write(kiln_queue *queue, kiln_image *to, const kiln_region *region, const void *from,
                             uint64_t row_pitch, uint64_t slice_pitch)
{
    box pixels;
    KILN_TRY(resolve_region("write image", &pixels, queue, to, region));
    if (is_empty(&pixels))
        return KILN_OK;
    KN_REQUIRE("write image", from);
    KILN_TRY(resolve_pitches("write image", &row_pitch, &slice_pitch, &pixels));
    kn_command command;
    cl_event *event = kn_command_begin(&command, pixels.queue, KN_TRANSFER, "write image");
    cl_int error = pixels.queue->context->cl->clEnqueueWriteImage(pixels.queue->handle, pixels.image->handle, CL_TRUE,
                                                                  pixels.origin, pixels.extent, (size_t)row_pitch,
                                                                  (size_t)slice_pitch, from, 0, NULL, event);
    return kn_command_end(&command, pixels.queue, error, true);
}

kiln_status kiln_image_read(kiln_queue *queue, void *to, kiln_image *from, const kiln_region *region,
                            uint64_t row_pitch, uint64_t slice_pitch)
{
    box pixels;
    KILN_TRY(resolve_region("read image", &pixels, queue, from, region));
    if (is_empty(&pixels))
        return KILN_OK;
    KN_REQUIRE("read image", to);
    KILN_TRY(resolve_pitches("read image", &row_pitch, &slice_pitch, &pixels));
    kiln_context *context = pixels.queue->context;
    kn_count(context, &context->counters.reads);
    kn_command command;
    cl_event *event = kn_command_begin(&command, pixels.queue, KN_TRANSFER, "read image");
    cl_int error =
        context->cl->clEnqueueReadImage(pixels.queue->handle, pixels.image->handle, CL_TRUE, pixels.origin,
                                        pixels.extent, (size_t)row_pitch, (size_t)slice_pitch, to, 0, NULL, event);
    return kn_command_end(&command, pixels.queue, error, true);
}

static bool overlap(const box *a, const box *b)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (a->origin[axis] >= b->origin[axis] + b->extent[axis] ||
            b->origin[axis] >= a->origin[axis] + a->extent[axis])
            return false;
    return true;
}

static kiln_status check_copy(const box *target, const box *source)
{
    const kn_image *to = target->image;
    const kn_image *from = source->image;
    if (to->info.format.channels != from->info.format.channels || to->info.format.type != from->info.format.type)
        return KN_INVALID("copy image: the two images have different formats");
    for (unsigned axis = 0; axis < 3; axis++)
        if (target->extent[axis] != source->extent[axis])
            return KN_INVALID("copy image: %zu pixels on axis %u are to go to %zu; the extents must be equal",
                              source->extent[axis], axis, target->extent[axis]);
    if (to->handle == from->handle && overlap(target, source))
        return KN_INVALID("copy image: the region at (%zu, %zu, %zu) overlaps that at (%zu, %zu, %zu)",
                          source->origin[0], source->origin[1], source->origin[2], target->origin[0], target->origin[1],
                          target->origin[2]);
    return KILN_OK;
}

kiln_status kiln_image_copy(kiln_queue *queue, kiln_image *to, const kiln_region *to_region, kiln_image *from,
                            const kiln_region *from_region)
{
    box target;
    box source;
    KILN_TRY(resolve_region("copy image", &target, queue, to, to_region));
    KILN_TRY(resolve_region("copy image", &source, queue, from, from_region));
    KILN_TRY(check_copy(&target, &source));
    if (is_empty(&source))
        return KILN_OK;
    kn_command command;
    cl_event *event = kn_command_begin(&command, source.queue, KN_TRANSFER, "copy image");
    cl_int error =
        source.queue->context->cl->clEnqueueCopyImage(source.queue->handle, source.image->handle, target.image->handle,
                                                      source.origin, target.origin, source.extent, 0, NULL, event);
    return kn_command_end(&command, source.queue, error, false);
}

kiln_status kiln_image_map(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image, const kiln_region *region,
                           kiln_access access)
{
    KN_REQUIRE("map image", mapping);
    *mapping = (kiln_mapping){0};
    box pixels;
    KILN_TRY(resolve_region("map image", &pixels, queue, image, region));
    cl_map_flags flags = 0;
    KILN_TRY(kn_map_flags("map image", &flags, access));
    if (is_empty(&pixels))
        return KILN_OK;
    kiln_context *context = pixels.queue->context;
    if (access != KILN_ACCESS_OVERWRITE)
        kn_count(context, &context->counters.reads);
    kiln_mapping made = {0};
    cl_int error = CL_SUCCESS;
    kn_command command;
    cl_event *event = kn_command_begin(&command, pixels.queue, KN_TRANSFER, "map image");
    made.pixels = context->cl->clEnqueueMapImage(
        pixels.queue->handle, pixels.image->handle, CL_TRUE, flags, pixels.origin, pixels.extent, &made.row_pitch,
        pixels.image->info.axes == 3 ? &made.slice_pitch : NULL, 0, NULL, event, &error);
    KILN_TRY(kn_map_end(&command, pixels.queue, error, pixels.image->handle, &made.pixels));
    *mapping = made;
    return KILN_OK;
}

kiln_status kiln_image_unmap(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image)
{
    KN_REQUIRE("unmap image", mapping);
    box whole;
    KILN_TRY(resolve_region("unmap image", &whole, queue, image, NULL));
    void *pixels = mapping->pixels;
    *mapping = (kiln_mapping){0};
    return kn_unmap(whole.queue, whole.image->handle, &pixels, "unmap image");
}
