/* Moving pixels between an image and the host. */
#include "base/memory.h"
#include "runtime/core/buffer.h"
#include "runtime/core/pitched.h"
#include "runtime/image/region.h"

static kiln_status enqueue_transfer(const kn_transfer *transfer, const kn_region *pixels, void *host, kn_box on_host)
{
    kn_queue *queue = pixels->queue;
    const kn_cl *cl = queue->context->cl;
    kn_command command;
    void *memory = kn_transfer_begin(&command, queue, transfer, host, &on_host);
    size_t row_pitch = (size_t)on_host.row_pitch;
    size_t slice_pitch = on_host.slices > 1 ? (size_t)on_host.slice_pitch : 0; /* OpenCL demands 0 below 3-D. */
    cl_int error =
        transfer->is_read
            ? cl->clEnqueueReadImage(queue->handle, pixels->image->handle, transfer->blocking, pixels->origin,
                                     pixels->extent, row_pitch, slice_pitch, memory, 0, NULL, &command.event)
            : cl->clEnqueueWriteImage(queue->handle, pixels->image->handle, transfer->blocking, pixels->origin,
                                      pixels->extent, row_pitch, slice_pitch, memory, 0, NULL, &command.event);
    return kn_command_end(&command, queue, error, transfer->blocking);
}

static kiln_status transfer_region(kn_transfer transfer, kiln_queue *queue, kiln_image *image,
                                   const kiln_region *region, void *host, kiln_box_layout layout)
{
    kn_region pixels;
    KILN_TRY(kn_region_resolve(transfer.op, &pixels, queue, image, region));
    if (kn_region_is_empty(&pixels))
        return transfer.blocking ? kiln_finish(queue) : KILN_OK;
    if (!host)
        return KN_INVALID("%s: %s is NULL", transfer.op, transfer.is_read ? "to" : "from");
    kn_box on_host = kn_region_box(&pixels, layout);
    KILN_TRY(kn_box_resolve(transfer.op, "", &on_host));
    return enqueue_transfer(&transfer, &pixels, host, on_host);
}

kiln_status kiln_image_write(kiln_queue *queue, kiln_image *to, const kiln_region *region, const void *from,
                             uint64_t row_pitch, uint64_t slice_pitch)
{
    return transfer_region((kn_transfer){.op = "write image", .blocking = true}, queue, to, region, kn_drop_const(from),
                           (kiln_box_layout){0, row_pitch, slice_pitch});
}

kiln_status kiln_image_read(kiln_queue *queue, void *to, kiln_image *from, const kiln_region *region,
                            uint64_t row_pitch, uint64_t slice_pitch)
{
    return transfer_region((kn_transfer){.op = "read image", .is_read = true, .blocking = true}, queue, from, region,
                           to, (kiln_box_layout){0, row_pitch, slice_pitch});
}

kiln_status kiln_image_write_async(kiln_queue *queue, kiln_image *to, const kiln_region *region, const void *from,
                                   uint64_t row_pitch, uint64_t slice_pitch)
{
    return transfer_region((kn_transfer){.op = "write image"}, queue, to, region, kn_drop_const(from),
                           (kiln_box_layout){0, row_pitch, slice_pitch});
}

kiln_status kiln_image_read_async(kiln_queue *queue, void *to, kiln_image *from, const kiln_region *region,
                                  uint64_t row_pitch, uint64_t slice_pitch)
{
    return transfer_region((kn_transfer){.op = "read image", .is_read = true}, queue, from, region, to,
                           (kiln_box_layout){0, row_pitch, slice_pitch});
}

kiln_status kiln_image_map(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image, const kiln_region *region,
                           kiln_access access)
{
    KN_REQUIRE("map image", mapping);
    *mapping = (kiln_mapping){0};
    kn_region pixels;
    KILN_TRY(kn_region_resolve("map image", &pixels, queue, image, region));
    cl_map_flags flags = 0;
    KILN_TRY(kn_map_flags("map image", &flags, access));
    if (kn_region_is_empty(&pixels))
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
    kn_region whole;
    KILN_TRY(kn_region_resolve("unmap image", &whole, queue, image, NULL));
    void *pixels = mapping->pixels;
    *mapping = (kiln_mapping){0};
    return kn_unmap(whole.queue, whole.image->handle, &pixels, "unmap image");
}
