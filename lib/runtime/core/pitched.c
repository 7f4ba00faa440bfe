/* Moving rows with padding to and from buffers. */

#include "base/arith.h"
#include "runtime/core/buffer.h"

#include <kiln/pitched.h>

#include <inttypes.h>

/* The rows in the form that OpenCL takes. */
typedef struct rectangle {
    size_t buffer_origin[3];
    size_t host_origin[3];
    size_t extent[3];
    size_t buffer_pitch;
    size_t host_pitch;
} rectangle;

kiln_status kn_resolve_pitch(const char *op, const char *name, uint64_t *pitch, uint64_t run_bytes, uint64_t count)
{
    if (*pitch == KILN_PITCH_TIGHT)
        *pitch = run_bytes;
    if (*pitch < run_bytes)
        return KN_INVALID("%s: %s is %" PRIu64 "; it must be at least %" PRIu64, op, name, *pitch, run_bytes);
    if (kn_saturating_mul(*pitch, count) > PTRDIFF_MAX)
        return KN_INVALID("%s: %" PRIu64 " times a %s of %" PRIu64 " is more than memory can hold", op, count, name,
                          *pitch);
    return KILN_OK;
}

static kiln_status resolve_rows(const char *op, rectangle *shape, const kiln_buffer *buffer, kiln_rows rows)
{
    KILN_TRY(kn_resolve_pitch(op, "buffer_pitch", &rows.buffer_pitch, rows.row_bytes, rows.count));
    KILN_TRY(kn_resolve_pitch(op, "host_pitch", &rows.host_pitch, rows.row_bytes, rows.count));
    uint64_t span = (rows.count - 1) * rows.buffer_pitch + rows.row_bytes;
    if (rows.buffer_offset > kiln_buffer_size(buffer) || span > kiln_buffer_size(buffer) - rows.buffer_offset)
        return KN_INVALID("%s: rows that span %" PRIu64 " bytes at offset %" PRIu64 " do not fit a buffer of %" PRIu64,
                          op, span, rows.buffer_offset, kiln_buffer_size(buffer));
    *shape = (rectangle){.buffer_origin = {(size_t)(rows.buffer_offset % rows.buffer_pitch),
                                           (size_t)(rows.buffer_offset / rows.buffer_pitch), 0},
                         .extent = {(size_t)rows.row_bytes, (size_t)rows.count, 1},
                         .buffer_pitch = (size_t)rows.buffer_pitch,
                         .host_pitch = (size_t)rows.host_pitch};
    return KILN_OK;
}

kiln_status kiln_write_2d(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_rows rows)
{
    kn_queue *state = NULL;
    cl_mem memory = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "write rows"));
    KILN_TRY(kn_check_range("write rows", &memory, state, to, 0, 0));
    if (rows.row_bytes == 0 || rows.count == 0)
        return KILN_OK;
    KN_REQUIRE("write rows", from);
    rectangle shape;
    KILN_TRY(resolve_rows("write rows", &shape, to, rows));
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_TRANSFER, "write rows");
    cl_int error = state->context->cl->clEnqueueWriteBufferRect(state->handle, memory, CL_TRUE, shape.buffer_origin,
                                                                shape.host_origin, shape.extent, shape.buffer_pitch, 0,
                                                                shape.host_pitch, 0, from, 0, NULL, event);
    return kn_command_end(&command, state, error, true);
}

kiln_status kiln_read_2d(kiln_queue *queue, void *to, kiln_buffer *from, kiln_rows rows)
{
    kn_queue *state = NULL;
    cl_mem memory = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "read rows"));
    KILN_TRY(kn_check_range("read rows", &memory, state, from, 0, 0));
    if (rows.row_bytes == 0 || rows.count == 0)
        return KILN_OK;
    KN_REQUIRE("read rows", to);
    rectangle shape;
    KILN_TRY(resolve_rows("read rows", &shape, from, rows));
    kiln_context *context = state->context;
    kn_count(context, &context->counters.reads);
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_TRANSFER, "read rows");
    cl_int error = context->cl->clEnqueueReadBufferRect(state->handle, memory, CL_TRUE, shape.buffer_origin,
                                                        shape.host_origin, shape.extent, shape.buffer_pitch, 0,
                                                        shape.host_pitch, 0, to, 0, NULL, event);
    return kn_command_end(&command, state, error, true);
}
