/* Moving bytes to, from and between buffers. */
#include "base/arith.h"
#include "base/memory.h"
#include "runtime/core/buffer.h"
#include "runtime/core/pitched.h"

#include <inttypes.h>

enum {
    MAX_PATTERN_BYTES = 128
};

kiln_status kn_check_range(const char *op, cl_mem *memory, const kn_queue *queue, const kiln_buffer *buffer,
                           uint64_t offset, uint64_t bytes)
{
    const kn_buffer *state = NULL;
    KN_RESOLVE(op, state, buffer);
    if (state->context != queue->context)
        return KN_INVALID("%s: the buffer and the queue belong to different contexts", op);
    KILN_TRY(kn_buffer_check_fit(op, state, offset, bytes));
    *memory = state->handle;
    return KILN_OK;
}

static kn_box one_row(uint64_t bytes)
{
    return kn_box_packed(&(kn_box){.row_bytes = bytes, .rows = 1, .slices = 1});
}

static kiln_status write_range(kiln_queue *queue, kiln_buffer *to, uint64_t offset, const void *from, uint64_t bytes,
                               bool blocking)
{
    kn_queue *state = NULL;
    cl_mem memory = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "write"));
    KILN_TRY(kn_check_range("write", &memory, state, to, offset, bytes));
    if (bytes == 0)
        return blocking ? kiln_finish(queue) : KILN_OK;
    KN_REQUIRE("write", from);
    kn_command command;
    kn_box row = one_row(bytes);
    from = kn_transfer_begin(&command, state, &(kn_transfer){"write", false, blocking}, kn_drop_const(from), &row);
    cl_int error = state->context->cl->clEnqueueWriteBuffer(state->handle, memory, blocking, (size_t)offset,
                                                            (size_t)bytes, from, 0, NULL, &command.event);
    return kn_command_end(&command, state, error, blocking);
}

static kiln_status read_range(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes,
                              bool blocking)
{
    kn_queue *state = NULL;
    cl_mem memory = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "read"));
    KILN_TRY(kn_check_range("read", &memory, state, from, offset, bytes));
    if (bytes == 0)
        return blocking ? kiln_finish(queue) : KILN_OK;
    KN_REQUIRE("read", to);
    kn_command command;
    kn_box row = one_row(bytes);
    to = kn_transfer_begin(&command, state, &(kn_transfer){"read", true, blocking}, to, &row);
    cl_int error = state->context->cl->clEnqueueReadBuffer(state->handle, memory, blocking, (size_t)offset,
                                                           (size_t)bytes, to, 0, NULL, &command.event);
    return kn_command_end(&command, state, error, blocking);
}

kiln_status kiln_write(kiln_queue *queue, kiln_buffer *to, uint64_t offset, const void *from, uint64_t bytes)
{
    return write_range(queue, to, offset, from, bytes, true);
}

kiln_status kiln_read(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes)
{
    return read_range(queue, to, from, offset, bytes, true);
}

kiln_status kiln_write_async(kiln_queue *queue, kiln_buffer *to, uint64_t offset, const void *from, uint64_t bytes)
{
    return write_range(queue, to, offset, from, bytes, false);
}

kiln_status kiln_read_async(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes)
{
    return read_range(queue, to, from, offset, bytes, false);
}

kiln_status kiln_copy(kiln_queue *queue, kiln_buffer *to, uint64_t to_offset, kiln_buffer *from, uint64_t from_offset,
                      uint64_t bytes)
{
    kn_queue *state = NULL;
    cl_mem target = NULL;
    cl_mem source = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "copy"));
    KILN_TRY(kn_check_range("copy", &target, state, to, to_offset, bytes));
    KILN_TRY(kn_check_range("copy", &source, state, from, from_offset, bytes));
    if (bytes == 0)
        return KILN_OK;
    int64_t shift = 0;
    if (kiln_buffer_shares_memory(to, &shift, from) &&
        kn_magnitude((int64_t)from_offset + shift - (int64_t)to_offset) < bytes)
        return KN_INVALID("copy: the %" PRIu64 " bytes at %" PRIu64 " overlap those at %" PRIu64, bytes, from_offset,
                          to_offset);
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_TRANSFER, "copy");
    cl_int error = state->context->cl->clEnqueueCopyBuffer(state->handle, source, target, (size_t)from_offset,
                                                           (size_t)to_offset, (size_t)bytes, 0, NULL, event);
    return kn_command_end(&command, state, error, false);
}

kiln_status kiln_fill(kiln_queue *queue, kiln_buffer *to, uint64_t offset, uint64_t bytes, const void *pattern,
                      size_t pattern_bytes)
{
    kn_queue *state = NULL;
    cl_mem memory = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "fill"));
    KILN_TRY(kn_check_range("fill", &memory, state, to, offset, bytes));
    KN_REQUIRE("fill", pattern);
    if (pattern_bytes == 0 || MAX_PATTERN_BYTES % pattern_bytes != 0)
        return KN_INVALID("fill: a pattern of %zu bytes; it must be a power of two up to %d", pattern_bytes,
                          MAX_PATTERN_BYTES);
    if (offset % pattern_bytes != 0 || bytes % pattern_bytes != 0)
        return KN_INVALID("fill: offset %" PRIu64 " and length %" PRIu64
                          " must be multiples of the pattern's %zu bytes",
                          offset, bytes, pattern_bytes);
    if (bytes == 0)
        return KILN_OK;
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_TRANSFER, "fill");
    cl_int error = state->context->cl->clEnqueueFillBuffer(state->handle, memory, pattern, pattern_bytes,
                                                           (size_t)offset, (size_t)bytes, 0, NULL, event);
    return kn_command_end(&command, state, error, false);
}

kiln_status kn_map_flags(const char *op, cl_map_flags *flags, kiln_access access)
{
    static const cl_map_flags table[] = {[KILN_ACCESS_READ] = CL_MAP_READ,
                                         [KILN_ACCESS_OVERWRITE] = CL_MAP_WRITE_INVALIDATE_REGION,
                                         [KILN_ACCESS_READ_WRITE] = CL_MAP_READ | CL_MAP_WRITE};
    if (access < KILN_ACCESS_READ || access > KILN_ACCESS_READ_WRITE)
        return KN_INVALID("%s: access %d is not a kiln_access", op, (int)access);
    *flags = table[access];
    return KILN_OK;
}

kiln_status kn_map_end(kn_command *command, kn_queue *queue, cl_int error, cl_mem object, void **memory)
{
    kiln_status status = kn_command_end(command, queue, error, true);
    if (status != KILN_OK)
        KN_KEEPING_MESSAGE(kn_unmap(queue, object, memory, "unmap"));
    return status;
}

kiln_status kn_unmap(kn_queue *queue, cl_mem object, void **memory, const char *op)
{
    if (!*memory)
        return KILN_OK;
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, op);
    cl_int error = queue->context->cl->clEnqueueUnmapMemObject(queue->handle, object, *memory, 0, NULL, event);
    *memory = NULL;
    return kn_command_end(&command, queue, error, false);
}

kiln_status kiln_map(kiln_queue *queue, void **memory, kiln_buffer *buffer, uint64_t offset, uint64_t bytes,
                     kiln_access access)
{
    KN_REQUIRE("map", memory);
    *memory = NULL;
    kn_queue *state = NULL;
    cl_mem object = NULL;
    cl_map_flags flags = 0;
    KILN_TRY(kn_queue_check(&state, queue, "map"));
    KILN_TRY(kn_check_range("map", &object, state, buffer, offset, bytes));
    KILN_TRY(kn_map_flags("map", &flags, access));
    if (bytes == 0)
        return kiln_finish(queue);
    kiln_context *context = state->context;
    if (access != KILN_ACCESS_OVERWRITE)
        kn_count(context, &context->counters.reads);
    cl_int error = CL_SUCCESS;
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_TRANSFER, "map");
    *memory = context->cl->clEnqueueMapBuffer(state->handle, object, CL_TRUE, flags, (size_t)offset, (size_t)bytes, 0,
                                              NULL, event, &error);
    return kn_map_end(&command, state, error, object, memory);
}

kiln_status kiln_unmap(kiln_queue *queue, void **memory, kiln_buffer *buffer)
{
    KN_REQUIRE("unmap", memory);
    kn_queue *state = NULL;
    cl_mem object = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "unmap"));
    KILN_TRY(kn_check_range("unmap", &object, state, buffer, 0, 0));
    return kn_unmap(state, object, memory, "unmap");
}
