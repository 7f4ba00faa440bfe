/* Moving bytes to, from and between buffers. */
#include "runtime/buffer.h"
#include "runtime/queue.h"

#include <inttypes.h>

enum {
    MAX_PATTERN_BYTES = 128
};

kiln_status kn_check_range(const char *op, kiln_queue *queue, const kiln_buffer *buffer, uint64_t offset,
                           uint64_t bytes)
{
    KILN_TRY(kn_queue_check(queue, op));
    KN_REQUIRE(op, buffer);
    if (buffer->context != queue->context)
        return KN_INVALID("%s: the buffer and the queue belong to different contexts", op);
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return KN_INVALID("%s: %" PRIu64 " bytes at offset %" PRIu64 " do not fit a buffer of %" PRIu64, op, bytes,
                          offset, buffer->bytes);
    return KILN_OK;
}

static kiln_status write_range(kiln_queue *queue, kiln_buffer *to, uint64_t offset, const void *from, uint64_t bytes,
                               bool blocking)
{
    KILN_TRY(kn_check_range("write", queue, to, offset, bytes));
    if (bytes == 0)
        return blocking ? kiln_finish(queue) : KILN_OK;
    KN_REQUIRE("write", from);
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, "write");
    cl_int error = queue->context->cl->clEnqueueWriteBuffer(queue->handle, to->handle, blocking, (size_t)offset,
                                                            (size_t)bytes, from, 0, NULL, event);
    return kn_command_end(&command, error, blocking);
}

static kiln_status read_range(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes,
                              bool blocking)
{
    KILN_TRY(kn_check_range("read", queue, from, offset, bytes));
    if (bytes == 0)
        return blocking ? kiln_finish(queue) : KILN_OK;
    KN_REQUIRE("read", to);
    kiln_context *context = queue->context;
    if (blocking)
        kn_count(context, &context->counters.reads);
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, "read");
    cl_int error = context->cl->clEnqueueReadBuffer(queue->handle, from->handle, blocking, (size_t)offset,
                                                    (size_t)bytes, to, 0, NULL, event);
    return kn_command_end(&command, error, blocking);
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
    KILN_TRY(kn_check_range("copy", queue, to, to_offset, bytes));
    KILN_TRY(kn_check_range("copy", queue, from, from_offset, bytes));
    if (bytes == 0)
        return KILN_OK;
    if (to == from && to_offset < from_offset + bytes && from_offset < to_offset + bytes)
        return KN_INVALID("copy: the %" PRIu64 " bytes at %" PRIu64 " overlap those at %" PRIu64, bytes, from_offset,
                          to_offset);
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, "copy");
    cl_int error = queue->context->cl->clEnqueueCopyBuffer(queue->handle, from->handle, to->handle, (size_t)from_offset,
                                                           (size_t)to_offset, (size_t)bytes, 0, NULL, event);
    return kn_command_end(&command, error, false);
}

kiln_status kiln_fill(kiln_queue *queue, kiln_buffer *to, uint64_t offset, uint64_t bytes, const void *pattern,
                      size_t pattern_bytes)
{
    KILN_TRY(kn_check_range("fill", queue, to, offset, bytes));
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
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, "fill");
    cl_int error = queue->context->cl->clEnqueueFillBuffer(queue->handle, to->handle, pattern, pattern_bytes,
                                                           (size_t)offset, (size_t)bytes, 0, NULL, event);
    return kn_command_end(&command, error, false);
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

kiln_status kiln_map(kiln_queue *queue, void **memory, kiln_buffer *buffer, uint64_t offset, uint64_t bytes,
                     kiln_access access)
{
    KN_REQUIRE("map", memory);
    *memory = NULL;
    KILN_TRY(kn_check_range("map", queue, buffer, offset, bytes));
    cl_map_flags flags = 0;
    KILN_TRY(kn_map_flags("map", &flags, access));
    if (bytes == 0)
        return kiln_finish(queue);
    kiln_context *context = queue->context;
    if (access != KILN_ACCESS_OVERWRITE)
        kn_count(context, &context->counters.reads);
    cl_int error = CL_SUCCESS;
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_TRANSFER, "map");
    *memory = context->cl->clEnqueueMapBuffer(queue->handle, buffer->handle, CL_TRUE, flags, (size_t)offset,
                                              (size_t)bytes, 0, NULL, event, &error);
    return kn_command_end(&command, error, true);
}

kiln_status kiln_unmap(kiln_queue *queue, void **memory, kiln_buffer *buffer)
{
    KN_REQUIRE("unmap", memory);
    KILN_TRY(kn_check_range("unmap", queue, buffer, 0, 0));
    if (!*memory)
        return KILN_OK;
    cl_int error = queue->context->cl->clEnqueueUnmapMemObject(queue->handle, buffer->handle, *memory, 0, NULL, NULL);
    *memory = NULL;
    return kn_context_status(queue->context, error, "unmap");
}
