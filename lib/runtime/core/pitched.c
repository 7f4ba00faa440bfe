/* Moving rows with padding to, from and between buffers. */
#include "runtime/core/pitched.h"

#include "base/arith.h"
#include "base/memory.h"
#include "runtime/core/buffer.h"

#include <kiln/pitched.h>

#include <inttypes.h>

/* A box in the form that OpenCL takes. */
typedef struct rectangle {
    size_t origin[3];
    size_t extent[3];
    size_t row_pitch;
    size_t slice_pitch;
} rectangle;

static rectangle rectangle_of(const kn_box *box)
{
    bool is_flat = box->slices == 1;
    uint64_t in_slice = is_flat ? box->offset : box->offset % box->slice_pitch;
    return (rectangle){.origin = {(size_t)(in_slice % box->row_pitch), (size_t)(in_slice / box->row_pitch),
                                  is_flat ? 0 : (size_t)(box->offset / box->slice_pitch)},
                       .extent = {(size_t)box->row_bytes, (size_t)box->rows, (size_t)box->slices},
                       .row_pitch = (size_t)box->row_pitch,
                       .slice_pitch = is_flat ? 0 : (size_t)box->slice_pitch};
}

static kiln_status resolve_pitch(const char *op, const char *prefix, const char *name, uint64_t *pitch,
                                 uint64_t run_bytes, uint64_t count)
{
    if (*pitch == KILN_PITCH_TIGHT)
        *pitch = run_bytes;
    if (*pitch < run_bytes)
        return KN_INVALID("%s: %s%s is %" PRIu64 "; it must be at least %" PRIu64, op, prefix, name, *pitch, run_bytes);
    if (kn_saturating_mul(*pitch, count) > PTRDIFF_MAX)
        return KN_INVALID("%s: %" PRIu64 " times a %s%s of %" PRIu64 " is more than memory can hold", op, count, prefix,
                          name, *pitch);
    return KILN_OK;
}

kiln_status kn_box_resolve(const char *op, const char *prefix, kn_box *box)
{
    KILN_TRY(resolve_pitch(op, prefix, "row_pitch", &box->row_pitch, box->row_bytes, box->rows));
    if (box->slices == 1)
        box->slice_pitch = KILN_PITCH_TIGHT;
    return resolve_pitch(op, prefix, "slice_pitch", &box->slice_pitch, box->row_pitch * box->rows, box->slices);
}

/* OpenCL's rectangle commands demand this of both their sides. */
static kiln_status resolve_rectangle(const char *op, const char *prefix, kn_box *box)
{
    KILN_TRY(kn_box_resolve(op, prefix, box));
    if (box->slice_pitch % box->row_pitch != 0)
        return KN_INVALID("%s: %sslice_pitch is %" PRIu64 "; it must be a multiple of the row pitch, %" PRIu64, op,
                          prefix, box->slice_pitch, box->row_pitch);
    return KILN_OK;
}

kiln_status kn_buffer_box_resolve(const char *op, const char *prefix, kn_box *box, const kiln_buffer *buffer)
{
    KILN_TRY(resolve_rectangle(op, prefix, box));
    uint64_t bytes = kiln_buffer_size(buffer);
    if (box->offset > bytes || kn_box_span(box) > bytes - box->offset)
        return KN_INVALID("%s: rows that span %" PRIu64 " bytes at offset %" PRIu64 " do not fit a buffer of %" PRIu64,
                          op, kn_box_span(box), box->offset, bytes);
    return KILN_OK;
}

static kiln_status resolve_host_box(const char *op, const char *prefix, kn_box *box)
{
    KILN_TRY(resolve_rectangle(op, prefix, box));
    if (box->offset > PTRDIFF_MAX - kn_box_span(box))
        return KN_INVALID("%s: a %soffset of %" PRIu64 " is more than memory can hold", op, prefix, box->offset);
    return KILN_OK;
}

/* The proxy keeps such a transfer in the queue's order by itself, without blocking. */
static bool needs_no_staging(kn_proxy *proxy, const void *host, const kn_box *box)
{
    return proxy && (box->row_bytes * box->rows * box->slices >= KN_BACKGROUND_BYTES ||
                     kn_shared_locate(kn_proxy_heap(proxy), host, (size_t)kn_box_span(box)));
}

void *kn_transfer_begin(kn_command *command, kn_queue *queue, const kn_transfer *transfer, void *host, kn_box *box)
{
    kiln_context *context = queue->context;
    if (transfer->is_read && transfer->blocking)
        kn_count(context, &context->counters.reads);
    kn_command_begin(command, queue, KN_TRANSFER, transfer->op);
    if (!context->quirks.blocks_on_pageable_memory && !context->device.proxy)
        return host;
    /* Staged bytes move only during calls into Kiln, so a queue that the application may drive is not staged. */
    bool is_staged = !transfer->blocking && !queue->is_shared;
    if (is_staged && needs_no_staging(context->device.proxy, host, box)) {
        kn_queue_await_reads(queue, host, box, true);
        command->staged = (kn_staged){NULL, transfer->is_read ? host : NULL, *box};
        return host;
    }
    void *memory =
        is_staged && transfer->is_read ? kn_stage_box_read(&context->staging, &command->staged, host, box) : host;
    if (!command->staged.block)
        kn_queue_await_reads(queue, host, box, false);
    return is_staged && !transfer->is_read ? kn_stage_box_write(&context->staging, &command->staged, host, box)
                                           : memory;
}

static bool is_empty(const kiln_box *box)
{
    return box->row_bytes == 0 || box->rows == 0 || box->slices == 0;
}

static kn_box side_of(const kiln_box *box, kiln_box_layout layout)
{
    return (kn_box){box->row_bytes, box->rows, box->slices, layout.offset, layout.row_pitch, layout.slice_pitch};
}

static kiln_status enqueue_transfer(const kn_transfer *transfer, kn_queue *queue, const kn_buffer_box *in_buffer,
                                    char *host, kn_box on_host)
{
    const kn_cl *cl = queue->context->cl;
    host += on_host.offset;
    on_host.offset = 0;
    kn_command command;
    void *memory = kn_transfer_begin(&command, queue, transfer, host, &on_host);
    const rectangle device = rectangle_of(&in_buffer->box);
    const rectangle local = rectangle_of(&on_host);
    cl_int error =
        transfer->is_read
            ? cl->clEnqueueReadBufferRect(queue->handle, in_buffer->memory, transfer->blocking, device.origin,
                                          local.origin, device.extent, device.row_pitch, device.slice_pitch,
                                          local.row_pitch, local.slice_pitch, memory, 0, NULL, &command.event)
            : cl->clEnqueueWriteBufferRect(queue->handle, in_buffer->memory, transfer->blocking, device.origin,
                                           local.origin, device.extent, device.row_pitch, device.slice_pitch,
                                           local.row_pitch, local.slice_pitch, memory, 0, NULL, &command.event);
    return kn_command_end(&command, queue, error, transfer->blocking);
}

static kiln_status transfer_box(kn_transfer transfer, kiln_queue *queue, kiln_buffer *buffer, void *host, kiln_box box)
{
    const char *op = transfer.op;
    bool is_read = transfer.is_read;
    kn_queue *state = NULL;
    kn_buffer_box in_buffer = {.box = side_of(&box, is_read ? box.from : box.to)};
    kn_box on_host = side_of(&box, is_read ? box.to : box.from);
    KILN_TRY(kn_queue_check(&state, queue, op));
    KILN_TRY(kn_check_range(op, &in_buffer.memory, state, buffer, 0, 0));
    if (is_empty(&box))
        return transfer.blocking ? kiln_finish(queue) : KILN_OK;
    if (!host)
        return KN_INVALID("%s: %s is NULL", op, is_read ? "to" : "from");
    KILN_TRY(kn_buffer_box_resolve(op, is_read ? "from." : "to.", &in_buffer.box, buffer));
    KILN_TRY(resolve_host_box(op, is_read ? "to." : "from.", &on_host));
    return enqueue_transfer(&transfer, state, &in_buffer, host, on_host);
}

kiln_status kiln_write_box(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_box box)
{
    return transfer_box((kn_transfer){.op = "write box", .blocking = true}, queue, to, kn_drop_const(from), box);
}

kiln_status kiln_read_box(kiln_queue *queue, void *to, kiln_buffer *from, kiln_box box)
{
    return transfer_box((kn_transfer){.op = "read box", .is_read = true, .blocking = true}, queue, from, to, box);
}

kiln_status kiln_write_box_async(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_box box)
{
    return transfer_box((kn_transfer){.op = "write box"}, queue, to, kn_drop_const(from), box);
}

kiln_status kiln_read_box_async(kiln_queue *queue, void *to, kiln_buffer *from, kiln_box box)
{
    return transfer_box((kn_transfer){.op = "read box", .is_read = true}, queue, from, to, box);
}

/* The pitches are checked here first, so that a message has the names of kiln_rows. */
static kiln_status transfer_rows(kn_transfer transfer, kiln_queue *queue, kiln_buffer *buffer, void *host,
                                 kiln_rows rows)
{
    kiln_box box = {.row_bytes = rows.row_bytes, .rows = rows.count, .slices = 1};
    if (!is_empty(&box)) {
        KILN_TRY(resolve_pitch(transfer.op, "", "buffer_pitch", &rows.buffer_pitch, rows.row_bytes, rows.count));
        KILN_TRY(resolve_pitch(transfer.op, "", "host_pitch", &rows.host_pitch, rows.row_bytes, rows.count));
    }
    const kiln_box_layout in_buffer = {.offset = rows.buffer_offset, .row_pitch = rows.buffer_pitch};
    const kiln_box_layout on_host = {.row_pitch = rows.host_pitch};
    box.to = transfer.is_read ? on_host : in_buffer;
    box.from = transfer.is_read ? in_buffer : on_host;
    return transfer_box(transfer, queue, buffer, host, box);
}

kiln_status kiln_write_2d(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_rows rows)
{
    return transfer_rows((kn_transfer){.op = "write rows", .blocking = true}, queue, to, kn_drop_const(from), rows);
}

kiln_status kiln_read_2d(kiln_queue *queue, void *to, kiln_buffer *from, kiln_rows rows)
{
    return transfer_rows((kn_transfer){.op = "read rows", .is_read = true, .blocking = true}, queue, from, to, rows);
}

kiln_status kn_buffer_box_prepare(const char *op, kiln_context *context, kn_buffer_box *bytes)
{
    if (!context->quirks.copies_need_whole_buffers)
        return KILN_OK;
    const kn_cl *cl = context->cl;
    cl_mem parent = NULL;
    size_t offset = 0;
    cl_int error = cl->clGetMemObjectInfo(bytes->memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    if (error == CL_SUCCESS && parent) {
        error = cl->clGetMemObjectInfo(bytes->memory, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
        bytes->memory = parent;
        bytes->box.offset += offset;
    }
    return kn_context_status(context, error, op);
}

kiln_status kn_buffer_box_borrow(const char *op, kn_queue *queue, kiln_buffer **scratch, kn_buffer_box *packed,
                                 const kn_box *size)
{
    packed->box = kn_box_packed(size);
    KILN_TRY(kiln_scratch_borrow(queue->self, scratch, kn_box_span(&packed->box)));
    packed->memory = kn_buffer_memory(*scratch);
    kiln_status status = kn_buffer_box_prepare(op, queue->context, packed);
    if (status != KILN_OK)
        kiln_scratch_return(queue->self, scratch);
    return status;
}

kiln_status kn_buffer_box_copy(const char *op, kn_queue *queue, const kn_buffer_box *to, const kn_buffer_box *from)
{
    const rectangle target = rectangle_of(&to->box);
    const rectangle source = rectangle_of(&from->box);
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, op);
    cl_int error = queue->context->cl->clEnqueueCopyBufferRect(
        queue->handle, from->memory, to->memory, source.origin, target.origin, source.extent, source.row_pitch,
        source.slice_pitch, target.row_pitch, target.slice_pitch, 0, NULL, event);
    return kn_command_end(&command, queue, error, false);
}

static kiln_status copy_through_scratch(kn_queue *queue, const kn_buffer_box *to, const kn_buffer_box *from)
{
    kiln_buffer *scratch = NULL;
    kn_buffer_box packed;
    KILN_TRY(kn_buffer_box_borrow("copy box", queue, &scratch, &packed, &from->box));
    kiln_status status = kn_buffer_box_copy("copy box", queue, &packed, from);
    if (status == KILN_OK)
        status = kn_buffer_box_copy("copy box", queue, to, &packed);
    kiln_scratch_return(queue->self, &scratch);
    return status;
}

/* Tells whether a row of the box crosses a multiple of the row pitch, or a slice one of the slice pitch. */
static bool wraps(const kn_box *box)
{
    const rectangle shape = rectangle_of(box);
    return shape.origin[0] + shape.extent[0] > shape.row_pitch ||
           (box->slices > 1 && shape.origin[1] + shape.extent[1] > shape.slice_pitch / shape.row_pitch);
}

/* Within one buffer, OpenCL takes only equal pitches, and its test for overlap is exact only if neither box wraps. */
static bool can_copy_in_place(const kn_buffer_box *to, const kn_buffer_box *from)
{
    return to->memory == from->memory && to->box.row_pitch == from->box.row_pitch &&
           to->box.slice_pitch == from->box.slice_pitch && !wraps(&to->box) && !wraps(&from->box);
}

/* The source's buffer starts `shift` bytes after the target's. */
static kiln_status check_overlap(kn_box target, kn_box source, int64_t shift)
{
    uint64_t to_offset = target.offset;
    uint64_t from_offset = source.offset;
    (shift < 0 ? &target : &source)->offset += kn_magnitude(shift);
    if (kn_boxes_overlap(&target, &source))
        return KN_INVALID("copy box: the %" PRIu64 " x %" PRIu64 " x %" PRIu64 " bytes at %" PRIu64
                          " overlap those at %" PRIu64,
                          source.row_bytes, source.rows, source.slices, from_offset, to_offset);
    return KILN_OK;
}

kiln_status kiln_copy_box(kiln_queue *queue, kiln_buffer *to, kiln_buffer *from, kiln_box box)
{
    kn_queue *state = NULL;
    kn_buffer_box target = {.box = side_of(&box, box.to)};
    kn_buffer_box source = {.box = side_of(&box, box.from)};
    KILN_TRY(kn_queue_check(&state, queue, "copy box"));
    KILN_TRY(kn_check_range("copy box", &target.memory, state, to, 0, 0));
    KILN_TRY(kn_check_range("copy box", &source.memory, state, from, 0, 0));
    if (is_empty(&box))
        return KILN_OK;
    KILN_TRY(kn_buffer_box_resolve("copy box", "to.", &target.box, to));
    KILN_TRY(kn_buffer_box_resolve("copy box", "from.", &source.box, from));
    int64_t shift = 0;
    bool shares = kiln_buffer_shares_memory(to, &shift, from);
    if (shares)
        KILN_TRY(check_overlap(target.box, source.box, shift));
    KILN_TRY(kn_buffer_box_prepare("copy box", state->context, &target));
    KILN_TRY(kn_buffer_box_prepare("copy box", state->context, &source));
    if ((shares || target.memory == source.memory) && !can_copy_in_place(&target, &source))
        return copy_through_scratch(state, &target, &source);
    return kn_buffer_box_copy("copy box", state, &target, &source);
}
