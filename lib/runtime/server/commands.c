/* Handing the application's commands to the driver. None of them waits. */
#include "runtime/server/state.h"

#include "base/arith.h"

#include <string.h>

static cl_int launch(const kn_served_queue *queue, const kn_launch_body *body, cl_event *event)
{
    const kn_cl *cl = queue->cl;
    cl_kernel kernel = kn_local(body->kernel);
    const char *at = body->arguments ? kn_local(body->arguments) : (const void *)(body + 1);
    cl_int error = CL_SUCCESS;
    for (const char *end = at + body->argument_bytes; at < end && error == CL_SUCCESS;) {
        kn_argument argument;
        memcpy(&argument, at, sizeof argument);
        at += sizeof argument;
        error = cl->clSetKernelArg(kernel, argument.index, (size_t)argument.bytes, argument.has_value ? at : NULL);
        at += argument.has_value ? kn_round_up(argument.bytes, 8) : 0;
    }
    if (error != CL_SUCCESS)
        return error;
    return cl->clEnqueueNDRangeKernel(queue->handle, kernel, (cl_uint)body->axes, body->offset, body->items,
                                      body->group[0] ? body->group : NULL, 0, NULL, event);
}

static cl_int fill(const kn_served_queue *queue, kn_request_kind kind, const kn_fill *body, cl_event *event)
{
    cl_mem memory = kn_local(body->place.memory);
    /* A driver may read the pattern as one aligned vector. */
    _Alignas(KN_MAX_PATTERN_BYTES) char pattern[KN_MAX_PATTERN_BYTES];
    memcpy(pattern, body->pattern, sizeof pattern);
    if (kind == KN_FILL_IMAGE)
        return queue->cl->clEnqueueFillImage(queue->handle, memory, pattern, body->place.origin, body->extent, 0, NULL,
                                             event);
    return queue->cl->clEnqueueFillBuffer(queue->handle, memory, pattern, body->pattern_bytes, body->place.origin[0],
                                          body->extent[0], 0, NULL, event);
}

/* Moves the host's side of a transfer to page-locked memory, if any can be had. */
static void stage(kn_served_queue *queue, bool is_read, kn_move *move, kn_staged *staged)
{
    kn_side *host = &move->sides[1];
    kn_box box = kn_box_pitched(move->extent[0] * move->element_bytes, move->extent[1], move->extent[2],
                                host->row_pitch, host->slice_pitch);
    void *memory =
        (is_read ? kn_stage_box_read : kn_stage_box_write)(&queue->staging, staged, kn_local(host->memory), &box);
    if (staged->block)
        *host = (kn_side){.memory = (kn_remote)memory};
}

static cl_int transfer(kn_served_queue *queue, kn_request_kind kind, kn_move move, kn_served_command *command)
{
    if (queue->needs_locked_pages)
        stage(queue, kind == KN_READ_BUFFER || kind == KN_READ_BOX || kind == KN_READ_IMAGE, &move, &command->staged);
    const kn_cl *cl = queue->cl;
    const kn_side *a = &move.sides[0];
    const kn_side *b = &move.sides[1];
    cl_mem memory = kn_local(a->memory);
    void *host = kn_local(b->memory);
    cl_event *event = &command->event;
    switch (kind) {
    case KN_READ_BUFFER:
        return cl->clEnqueueReadBuffer(queue->handle, memory, CL_FALSE, a->origin[0], move.extent[0], host, 0, NULL,
                                       event);
    case KN_WRITE_BUFFER:
        return cl->clEnqueueWriteBuffer(queue->handle, memory, CL_FALSE, a->origin[0], move.extent[0], host, 0, NULL,
                                        event);
    case KN_READ_BOX:
        return cl->clEnqueueReadBufferRect(queue->handle, memory, CL_FALSE, a->origin, b->origin, move.extent,
                                           a->row_pitch, a->slice_pitch, b->row_pitch, b->slice_pitch, host, 0, NULL,
                                           event);
    case KN_WRITE_BOX:
        return cl->clEnqueueWriteBufferRect(queue->handle, memory, CL_FALSE, a->origin, b->origin, move.extent,
                                            a->row_pitch, a->slice_pitch, b->row_pitch, b->slice_pitch, host, 0, NULL,
                                            event);
    case KN_READ_IMAGE:
        return cl->clEnqueueReadImage(queue->handle, memory, CL_FALSE, a->origin, move.extent, b->row_pitch,
                                      b->slice_pitch, host, 0, NULL, event);
    default:
        return cl->clEnqueueWriteImage(queue->handle, memory, CL_FALSE, a->origin, move.extent, b->row_pitch,
                                       b->slice_pitch, host, 0, NULL, event);
    }
}

static cl_int copy(const kn_served_queue *queue, kn_request_kind kind, const kn_move *move, cl_event *event)
{
    const kn_cl *cl = queue->cl;
    const kn_side *a = &move->sides[0];
    const kn_side *b = &move->sides[1];
    cl_mem from = kn_local(a->memory);
    cl_mem to = kn_local(b->memory);
    switch (kind) {
    case KN_COPY_BUFFER:
        return cl->clEnqueueCopyBuffer(queue->handle, from, to, a->origin[0], b->origin[0], move->extent[0], 0, NULL,
                                       event);
    case KN_COPY_BOX:
        return cl->clEnqueueCopyBufferRect(queue->handle, from, to, a->origin, b->origin, move->extent, a->row_pitch,
                                           a->slice_pitch, b->row_pitch, b->slice_pitch, 0, NULL, event);
    case KN_COPY_IMAGE:
        return cl->clEnqueueCopyImage(queue->handle, from, to, a->origin, b->origin, move->extent, 0, NULL, event);
    case KN_COPY_FROM_IMAGE:
        return cl->clEnqueueCopyImageToBuffer(queue->handle, from, to, a->origin, move->extent, b->origin[0], 0, NULL,
                                              event);
    default:
        return cl->clEnqueueCopyBufferToImage(queue->handle, from, to, a->origin[0], b->origin, move->extent, 0, NULL,
                                              event);
    }
}

/* OpenCL maps a buffer that uses the host's memory to that memory. With a driver that did not, the application would
 * read stale bytes. */
static cl_int map(const kn_served_queue *queue, kn_request_kind kind, const kn_move *move, cl_event *event)
{
    const kn_cl *cl = queue->cl;
    cl_mem buffer = kn_local(move->sides[0].memory);
    void *expected = kn_local(move->sides[1].memory);
    if (kind == KN_UNMAP)
        return cl->clEnqueueUnmapMemObject(queue->handle, buffer, expected, 0, NULL, event);
    cl_int error = CL_SUCCESS;
    void *mapped = cl->clEnqueueMapBuffer(queue->handle, buffer, CL_FALSE, move->map_flags, move->sides[0].origin[0],
                                          move->extent[0], 0, NULL, event, &error);
    if (error != CL_SUCCESS || mapped == expected)
        return error;
    cl->clEnqueueUnmapMemObject(queue->handle, buffer, mapped, 0, NULL, NULL);
    cl->clReleaseEvent(*event);
    return CL_MAP_FAILURE;
}

static cl_int barrier(const kn_served_queue *queue, const kn_awaited *awaited, cl_event *event)
{
    cl_event other = awaited->queue ? kn_served_queue_event(kn_local(awaited->queue), awaited->number) : NULL;
    cl_int error = queue->cl->clEnqueueBarrierWithWaitList(queue->handle, other != NULL, other ? &other : NULL, event);
    if (other)
        queue->cl->clReleaseEvent(other);
    return error;
}

static cl_int enqueue(kn_served_queue *queue, kn_request_kind kind, const void *body, kn_served_command *command)
{
    cl_event *event = &command->event;
    /* A kernel that lacks its input could index anywhere. */
    if (kind == KN_LAUNCH)
        return queue->refusal != CL_SUCCESS ? queue->refusal : launch(queue, body, event);
    if (kind <= KN_FILL_IMAGE)
        return fill(queue, kind, body, event);
    if (kind <= KN_WRITE_IMAGE)
        return transfer(queue, kind, *(const kn_move *)body, command);
    if (kind <= KN_COPY_TO_IMAGE)
        return copy(queue, kind, body, event);
    if (kind <= KN_UNMAP)
        return map(queue, kind, body, event);
    if (kind == KN_MARKER)
        return queue->cl->clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, event);
    if (kind == KN_BARRIER)
        return barrier(queue, body, event);
    cl_event given = kn_local(*(const kn_remote *)body);
    if (kind == KN_GATE)
        return queue->cl->clEnqueueBarrierWithWaitList(queue->handle, 1, &given, event);
    *event = given;
    return CL_SUCCESS;
}

cl_int kn_serve_command(const kn_request *request, const void *body)
{
    kn_served_queue *queue = kn_local(request->queue);
    kn_served_command command = {.is_marker = request->kind == KN_MARKER};
    command.error = enqueue(queue, (kn_request_kind)request->kind, body, &command);
    if (command.error != CL_SUCCESS) {
        command.event = NULL;
        command.error = command.error < 0 ? command.error : CL_INVALID_OPERATION;
        if (request->ticket == 0 && !request->is_awaited)
            queue->refusal = command.error;
    }
    kn_served_queue_add(queue, &command);
    return command.error;
}
