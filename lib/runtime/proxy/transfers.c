/* Moving bytes between the application's memory and the child's device. There are three ways. Memory that is shared
 * already goes to the driver as it is. A buffer that lies in shared memory is mapped, and copied here. Anything else
 * goes through shared blocks in pieces, so that this process copies one while the driver copies another. */
#include "runtime/proxy/objects.h"

#include "base/arith.h"

enum {
    PIECES_AT_ONCE = 4
};

static bool is_read(const kn_proxy_transfer *transfer)
{
    return transfer->kind == KN_READ_BUFFER || transfer->kind == KN_READ_BOX || transfer->kind == KN_READ_IMAGE;
}

static kn_box box_of(const kn_proxy_transfer *transfer, const size_t origin[3], size_t row_pitch, size_t slice_pitch)
{
    size_t element = transfer->memory->element_bytes;
    const size_t *extent = transfer->extent;
    kn_box box = kn_box_pitched(extent[0] * element, extent[1], extent[2], row_pitch, slice_pitch);
    box.offset = origin[0] * element + origin[1] * box.row_pitch + origin[2] * box.slice_pitch;
    return box;
}

static kn_box host_box(const kn_proxy_transfer *transfer)
{
    return box_of(transfer, (const size_t[3]){0}, transfer->row_pitch, transfer->slice_pitch);
}

/* Copies between the application's memory and the bytes that stand for the device's, in the transfer's direction. */
static void copy(const kn_proxy_transfer *transfer, char *shared, const kn_box *in_shared)
{
    const kn_box on_host = host_box(transfer);
    if (is_read(transfer))
        kn_box_copy(transfer->host, &on_host, shared, in_shared);
    else
        kn_box_copy(shared, in_shared, transfer->host, &on_host);
}

cl_int kn_proxy_enqueue_transfer(cl_command_queue queue, const kn_proxy_transfer *transfer, kn_remote host,
                                 kn_order order, cl_event *event)
{
    kn_move move = {{transfer->place, {host, {0}, transfer->row_pitch, transfer->slice_pitch}},
                    {transfer->extent[0], transfer->extent[1], transfer->extent[2]},
                    transfer->memory->element_bytes,
                    0};
    move.sides[0].memory = transfer->memory->object.remote;
    order.kind = transfer->kind;
    order.body = (kn_span){&move, sizeof move};
    order.memories = &transfer->memory;
    order.memory_count = 1;
    return kn_proxy_enqueue(queue, &order, event);
}

/* Makes `*total`, which may be NULL, stand for a later command too, and releases that. Both have ended. */
static void merge_events(cl_event *total, cl_event later)
{
    if (!*total) {
        *total = later;
        return;
    }
    kn_proxy_event *whole = kn_event_of(*total);
    const kn_proxy_event *part = kn_event_of(later);
    if (whole->state == CL_COMPLETE)
        whole->state = part->state;
    whole->ticks[0] = part->ticks[0] == KN_NO_TICKS ? KN_NO_TICKS : whole->ticks[0];
    whole->ticks[2] += part->ticks[2] > part->ticks[1] ? part->ticks[2] - part->ticks[1] : 0;
    kn_proxy_event_release(later);
}

static cl_int copy_directly(cl_command_queue queue, const kn_proxy_transfer *transfer, cl_event *event)
{
    kn_proxy_memory *buffer = transfer->memory;
    const kn_box bytes =
        box_of(transfer, transfer->place.origin, transfer->place.row_pitch, transfer->place.slice_pitch);
    cl_map_flags flags = is_read(transfer)                                    ? CL_MAP_READ
                         : kn_box_span(&bytes) == kn_transfer_bytes(transfer) ? CL_MAP_WRITE_INVALIDATE_REGION
                                                                              : CL_MAP_WRITE;
    cl_int error = kn_proxy_enqueue_map(queue, KN_MAP, buffer, &bytes, flags, true, event);
    if (error == CL_SUCCESS)
        error = kn_proxy_await_own(queue, event);
    if (error != CL_SUCCESS || kn_event_of(*event)->state != CL_COMPLETE)
        return error;
    double start = kn_now();
    copy(transfer, buffer->block->memory + buffer->offset, &bytes);
    kn_event_of(*event)->ticks[2] += (uint64_t)((kn_now() - start) / buffer->object.proxy->tick_seconds);
    cl_event unmapped = NULL;
    error = kn_proxy_enqueue_map(queue, KN_UNMAP, buffer, &bytes, flags, true, &unmapped);
    if (error == CL_SUCCESS)
        error = kn_proxy_await_own(queue, &unmapped);
    if (error == CL_SUCCESS)
        merge_events(event, unmapped);
    return error;
}

/* Tries to take the right to a direct transfer on the buffer, or gives it back. */
static bool set_direct(kn_proxy_memory *buffer, bool is_wanted)
{
    kn_proxy_memory *root = kn_root_of(buffer);
    kn_lock(&root->object.proxy->lock);
    bool can = !is_wanted || (!root->has_direct_transfer && root->maps_in_place == 0);
    if (can)
        root->has_direct_transfer = is_wanted;
    kn_unlock(&root->object.proxy->lock);
    return can;
}

typedef struct piece {
    kn_proxy_transfer part;
    kn_shared_block *block;
    cl_event event;
} piece;

/* A piece is whole slices, or else whole rows of a slice, or else a part of a row. */
static void size_pieces(size_t step[3], const kn_proxy_transfer *transfer)
{
    size_t room = KN_PIECE_BYTES / transfer->memory->element_bytes;
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = KN_MAX(KN_MIN(transfer->extent[axis], room), 1);
        room /= transfer->extent[axis];
    }
}

static kn_proxy_transfer cut_piece(const kn_proxy_transfer *transfer, const size_t step[3], uint64_t number)
{
    const kn_box whole = host_box(transfer);
    kn_proxy_transfer part = *transfer;
    size_t start[3];
    for (int axis = 0; axis < 3; axis++) {
        uint64_t count = kn_divide_up(transfer->extent[axis], step[axis]);
        start[axis] = (size_t)(number % count) * step[axis];
        number /= count;
        part.place.origin[axis] += start[axis];
        part.extent[axis] = KN_MIN(step[axis], transfer->extent[axis] - start[axis]);
    }
    part.row_pitch = (size_t)whole.row_pitch;
    part.slice_pitch = (size_t)whole.slice_pitch;
    part.host += box_of(transfer, start, part.row_pitch, part.slice_pitch).offset;
    /* The device's pitches may have been left to follow from the extent, which has changed. */
    if (transfer->kind == KN_READ_BOX || transfer->kind == KN_WRITE_BOX) {
        const kn_box on_device = box_of(transfer, start, transfer->place.row_pitch, transfer->place.slice_pitch);
        part.place.row_pitch = (size_t)on_device.row_pitch;
        part.place.slice_pitch = (size_t)on_device.slice_pitch;
    }
    return part;
}

static cl_int start_piece(cl_command_queue queue, piece *next)
{
    kn_proxy *proxy = kn_object_of(queue)->proxy;
    const kn_box on_host = host_box(&next->part);
    const kn_box packed = kn_box_packed(&on_host);
    next->block = kn_shared_take(&proxy->heap, (size_t)kn_box_span(&packed));
    if (!next->block)
        return kn_proxy_shortage(proxy);
    if (!is_read(&next->part))
        copy(&next->part, next->block->memory, &packed);
    kn_proxy_transfer unpadded = next->part;
    unpadded.row_pitch = unpadded.slice_pitch = 0;
    return kn_proxy_enqueue_transfer(queue, &unpadded, next->block->remote, (kn_order){.is_awaited = true},
                                     &next->event);
}

static cl_int finish_piece(cl_command_queue queue, piece *oldest, cl_event *total)
{
    cl_int error = oldest->event ? kn_proxy_await_own(queue, &oldest->event) : CL_SUCCESS;
    if (oldest->event && kn_event_of(oldest->event)->state == CL_COMPLETE && is_read(&oldest->part)) {
        const kn_box on_host = host_box(&oldest->part);
        const kn_box packed = kn_box_packed(&on_host);
        copy(&oldest->part, oldest->block->memory, &packed);
    }
    if (oldest->event)
        merge_events(total, oldest->event);
    kn_shared_give(&kn_object_of(queue)->proxy->heap, oldest->block);
    *oldest = (piece){0};
    return error;
}

static cl_int copy_in_pieces(cl_command_queue queue, const kn_proxy_transfer *transfer, cl_event *event)
{
    size_t step[3];
    size_pieces(step, transfer);
    uint64_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= kn_divide_up(transfer->extent[axis], step[axis]);
    piece pieces[PIECES_AT_ONCE] = {0};
    cl_int error = CL_SUCCESS;
    for (uint64_t number = 0; number < count + PIECES_AT_ONCE; number++) {
        piece *slot = &pieces[number % PIECES_AT_ONCE];
        cl_int finished = slot->block ? finish_piece(queue, slot, event) : CL_SUCCESS;
        error = error == CL_SUCCESS ? finished : error;
        if (error != CL_SUCCESS || (*event && kn_event_of(*event)->state != CL_COMPLETE))
            count = KN_MIN(count, number);
        if (number < count) {
            slot->part = cut_piece(transfer, step, number);
            error = start_piece(queue, slot);
        }
    }
    return error;
}

static kn_remote locate_host(const kn_proxy_transfer *transfer)
{
    const kn_box on_host = host_box(transfer);
    return kn_shared_locate(&transfer->memory->object.proxy->heap, transfer->host, (size_t)kn_box_span(&on_host));
}

cl_int kn_proxy_transfer_now(cl_command_queue queue, const kn_proxy_transfer *transfer, cl_event *event)
{
    kn_remote host = locate_host(transfer);
    cl_event made = NULL;
    cl_int error = CL_SUCCESS;
    if (host) {
        error = kn_proxy_enqueue_transfer(queue, transfer, host, (kn_order){.is_awaited = true}, &made);
        error = error == CL_SUCCESS ? kn_proxy_await_own(queue, &made) : error;
    } else if (transfer->memory->block && kn_transfer_bytes(transfer) >= KN_DIRECT_BYTES &&
               set_direct(transfer->memory, true)) {
        error = copy_directly(queue, transfer, &made);
        set_direct(transfer->memory, false);
    } else {
        error = copy_in_pieces(queue, transfer, &made);
    }
    if (error == CL_SUCCESS && event)
        *event = made;
    else
        kn_proxy_event_release(made);
    return error;
}

static cl_int transfer(cl_command_queue queue, cl_bool blocking, const kn_proxy_transfer *asked, cl_event *event)
{
    kn_remote host = blocking ? 0 : locate_host(asked);
    if (host)
        return kn_proxy_enqueue_transfer(queue, asked, host, (kn_order){0}, event);
    return (!blocking && kn_transfer_bytes(asked) >= KN_BACKGROUND_BYTES ? kn_proxy_transfer_later
                                                                         : kn_proxy_transfer_now)(queue, asked, event);
}

static kn_proxy_transfer of_range(kn_request_kind kind, cl_mem buffer, size_t offset, size_t bytes, const void *host)
{
    return (kn_proxy_transfer){kind, (void *)buffer, {.origin = {offset}}, {bytes, 1, 1}, kn_drop_const(host), 0, 0};
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem from, cl_bool blocking, size_t offset,
                                      size_t bytes, void *to, cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_proxy_transfer asked = of_range(KN_READ_BUFFER, from, offset, bytes, to);
    return transfer(queue, blocking, &asked, event);
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem to, cl_bool blocking, size_t offset, size_t bytes,
                                       const void *from, cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_proxy_transfer asked = of_range(KN_WRITE_BUFFER, to, offset, bytes, from);
    return transfer(queue, blocking, &asked, event);
}

static kn_proxy_transfer of_box(kn_request_kind kind, cl_mem memory, kn_side place, const size_t extent[3],
                                const void *host, kn_side on_host)
{
    kn_proxy_transfer asked = {kind,
                               (void *)memory,
                               place,
                               {extent[0], extent[1], extent[2]},
                               kn_drop_const(host),
                               on_host.row_pitch,
                               on_host.slice_pitch};
    asked.host += box_of(&asked, on_host.origin, on_host.row_pitch, on_host.slice_pitch).offset;
    return asked;
}

static cl_int CL_API_CALL read_box(cl_command_queue queue, cl_mem from, cl_bool blocking, const size_t *origin,
                                   const size_t *host_origin, const size_t *extent, size_t row_pitch,
                                   size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, void *to,
                                   cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_proxy_transfer asked = of_box(KN_READ_BOX, from, kn_side_at(NULL, origin, row_pitch, slice_pitch), extent,
                                           to, kn_side_at(NULL, host_origin, host_row_pitch, host_slice_pitch));
    return transfer(queue, blocking, &asked, event);
}

static cl_int CL_API_CALL write_box(cl_command_queue queue, cl_mem to, cl_bool blocking, const size_t *origin,
                                    const size_t *host_origin, const size_t *extent, size_t row_pitch,
                                    size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                    const void *from, cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_proxy_transfer asked = of_box(KN_WRITE_BOX, to, kn_side_at(NULL, origin, row_pitch, slice_pitch), extent,
                                           from, kn_side_at(NULL, host_origin, host_row_pitch, host_slice_pitch));
    return transfer(queue, blocking, &asked, event);
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem from, cl_bool blocking, const size_t *origin,
                                     const size_t *extent, size_t row_pitch, size_t slice_pitch, void *to,
                                     cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_proxy_transfer asked = of_box(KN_READ_IMAGE, from, kn_side_at(NULL, origin, 0, 0), extent, to,
                                           (kn_side){0, {0}, row_pitch, slice_pitch});
    return transfer(queue, blocking, &asked, event);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem to, cl_bool blocking, const size_t *origin,
                                      const size_t *extent, size_t row_pitch, size_t slice_pitch, const void *from,
                                      cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_proxy_transfer asked = of_box(KN_WRITE_IMAGE, to, kn_side_at(NULL, origin, 0, 0), extent, from,
                                           (kn_side){0, {0}, row_pitch, slice_pitch});
    return transfer(queue, blocking, &asked, event);
}

void kn_proxy_add_transfer_calls(kn_cl *table)
{
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueReadBufferRect = read_box;
    table->clEnqueueWriteBufferRect = write_box;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
}
