/* Copies between images, and between an image and a buffer. */
#include "runtime/core/buffer.h"
#include "runtime/core/pitched.h"
#include "runtime/image/region.h"

static bool overlap(const kn_region *a, const kn_region *b)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (a->origin[axis] >= b->origin[axis] + b->extent[axis] ||
            b->origin[axis] >= a->origin[axis] + a->extent[axis])
            return false;
    return true;
}

static kiln_status check_copy(const kn_region *target, const kn_region *source)
{
    const kn_image *to = target->image;
    const kn_image *from = source->image;
    if (to->info.format.channels != from->info.format.channels || to->info.format.type != from->info.format.type)
        return KN_INVALID("copy image: the images have different formats: %s is to go to %s",
                          kn_image_format_name(from->info.format).text, kn_image_format_name(to->info.format).text);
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
    kn_region target;
    kn_region source;
    KILN_TRY(kn_region_resolve("copy image", &target, queue, to, to_region));
    KILN_TRY(kn_region_resolve("copy image", &source, queue, from, from_region));
    KILN_TRY(check_copy(&target, &source));
    if (kn_region_is_empty(&source))
        return KILN_OK;
    kn_command command;
    cl_event *event = kn_command_begin(&command, source.queue, KN_TRANSFER, "copy image");
    cl_int error =
        source.queue->context->cl->clEnqueueCopyImage(source.queue->handle, source.image->handle, target.image->handle,
                                                      source.origin, target.origin, source.extent, 0, NULL, event);
    return kn_command_end(&command, source.queue, error, false);
}

/* A copy between an image and a buffer, in either direction. */
typedef struct buffer_copy {
    const char *op;
    bool to_buffer;
    kn_region pixels;
} buffer_copy;

static kiln_status copy_packed(const buffer_copy *copy, const kn_buffer_box *packed)
{
    const kn_region *pixels = &copy->pixels;
    kn_queue *queue = pixels->queue;
    const kn_cl *cl = queue->context->cl;
    size_t offset = (size_t)packed->box.offset;
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, copy->op);
    cl_int error = copy->to_buffer
                       ? cl->clEnqueueCopyImageToBuffer(queue->handle, pixels->image->handle, packed->memory,
                                                        pixels->origin, pixels->extent, offset, 0, NULL, event)
                       : cl->clEnqueueCopyBufferToImage(queue->handle, packed->memory, pixels->image->handle, offset,
                                                        pixels->origin, pixels->extent, 0, NULL, event);
    return kn_command_end(&command, queue, error, false);
}

static kiln_status copy_by_way_of(const buffer_copy *copy, const kn_buffer_box *padded, const kn_buffer_box *packed)
{
    if (copy->to_buffer) {
        KILN_TRY(copy_packed(copy, packed));
        return kn_buffer_box_copy(copy->op, copy->pixels.queue, padded, packed);
    }
    KILN_TRY(kn_buffer_box_copy(copy->op, copy->pixels.queue, packed, padded));
    return copy_packed(copy, packed);
}

/* OpenCL's copies take no pitches. They are also given only whole pixels' offsets, since a driver may copy with a
 * kernel that loads whole pixels. */
static bool needs_scratch(const kn_box *box, size_t pixel_bytes)
{
    return kn_box_span(box) != box->row_bytes * box->rows * box->slices || box->offset % pixel_bytes != 0;
}

static kiln_status copy_with_buffer(const buffer_copy *copy, kiln_buffer *buffer, const kiln_box_layout *layout)
{
    static const kiln_box_layout tight = {0, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT};
    kn_queue *queue = copy->pixels.queue;
    kn_buffer_box bytes = {.box = kn_region_box(&copy->pixels, layout ? *layout : tight)};
    KILN_TRY(kn_check_range(copy->op, &bytes.memory, queue, buffer, 0, 0));
    if (kn_region_is_empty(&copy->pixels))
        return KILN_OK;
    KILN_TRY(kn_buffer_box_resolve(copy->op, "", &bytes.box, buffer));
    KILN_TRY(kn_buffer_box_prepare(copy->op, queue->context, &bytes));
    if (!needs_scratch(&bytes.box, kiln_pixel_size(copy->pixels.image->info.format)))
        return copy_packed(copy, &bytes);
    kiln_buffer *scratch = NULL;
    kn_buffer_box packed;
    KILN_TRY(kn_buffer_box_borrow(copy->op, queue, &scratch, &packed, &bytes.box));
    kiln_status status = copy_by_way_of(copy, &bytes, &packed);
    kiln_scratch_return(queue->self, &scratch);
    return status;
}

kiln_status kiln_image_copy_to_buffer(kiln_queue *queue, kiln_buffer *to, const kiln_box_layout *to_layout,
                                      kiln_image *from, const kiln_region *from_region)
{
    buffer_copy copy = {.op = "copy image to buffer", .to_buffer = true};
    KILN_TRY(kn_region_resolve(copy.op, &copy.pixels, queue, from, from_region));
    return copy_with_buffer(&copy, to, to_layout);
}

kiln_status kiln_image_copy_from_buffer(kiln_queue *queue, kiln_image *to, const kiln_region *to_region,
                                        kiln_buffer *from, const kiln_box_layout *from_layout)
{
    buffer_copy copy = {.op = "copy buffer to image"};
    KILN_TRY(kn_region_resolve(copy.op, &copy.pixels, queue, to, to_region));
    return copy_with_buffer(&copy, from, from_layout);
}
