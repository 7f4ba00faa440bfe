/* The dry device's buffers and transfers. Buffers follow each other in one reserved range of addresses, which takes
 * memory only where it is written. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define RANGE_BYTES (UINT64_C(1) << 41)
#define UNIT_BYTES (UINT64_C(1) << 20)

/* The commands that they wait for have been carried out already. */
#define WAITS cl_uint count __attribute__((unused)), const cl_event *waits __attribute__((unused)), cl_event *event

static unsigned char *range;
static uint64_t used_bytes;
static cl_mem *owners; /* There is one for each unit of the range. */

static void *reserve(void *at, uint64_t bytes, int access)
{
    void *memory = mmap(at, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
    if (memory == MAP_FAILED)
        dry_fail("there is no room for a buffer");
    return memory;
}

cl_mem dry_buffer_at(const void *address, uint64_t *place)
{
    *place = (uintptr_t)address - (uintptr_t)range;
    cl_mem owner = *place < used_bytes ? owners[*place / UNIT_BYTES] : NULL;
    if (!owner)
        dry_fail("a kernel has gone outside its buffers");
    return owner;
}

static bool is_on_host(cl_mem buffer)
{
    return buffer->root->flags & CL_MEM_ALLOC_HOST_PTR;
}

/* Logs bytes that cross the bus, or that the device moves by itself, and gives the time that they take on it. */
static double log_transfer(const char *kind, cl_mem buffer, size_t bytes, bool crosses_bus)
{
    double seconds = imitation_figures()->launch_seconds + (double)bytes / imitation_figures()->bandwidth;
    printf("{\"transfer\": \"%s\", \"buffer\": %u, \"bytes\": %zu, \"bus\": %zu, \"seconds\": %.6g}\n", kind,
           buffer->root->number, bytes, crosses_bus ? bytes : 0, seconds);
    return seconds;
}

/* Kernels would write a copy of the application's memory, so that is refused. */
static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    static unsigned buffers;
    (void)context;
    uint64_t units = size / UNIT_BYTES + 1;
    if (flags & CL_MEM_USE_HOST_PTR || used_bytes + units * UNIT_BYTES > RANGE_BYTES)
        dry_fail("it cannot make that buffer");
    if (!range) {
        range = reserve(NULL, RANGE_BYTES, PROT_NONE);
        owners = reserve(NULL, RANGE_BYTES / UNIT_BYTES * sizeof(cl_mem), PROT_READ | PROT_WRITE);
    }
    cl_mem buffer = dry_object(sizeof *buffer, error);
    buffer->root = buffer;
    buffer->bytes = reserve(range + used_bytes, size, PROT_READ | PROT_WRITE);
    buffer->size = size;
    buffer->flags = flags;
    buffer->number = ++buffers;
    for (; units > 0; units--, used_bytes += UNIT_BYTES)
        owners[used_bytes / UNIT_BYTES] = buffer;
    printf("{\"allocation\": %u, \"bytes\": %zu, \"on_host\": %s}\n", buffer->number, size,
           is_on_host(buffer) ? "true" : "false");
    if (host) {
        memcpy(buffer->bytes, host, size);
        log_transfer("contents", buffer, size, !is_on_host(buffer));
    }
    return buffer;
}

static cl_int CL_API_CALL retain_buffer(cl_mem buffer)
{
    buffer->head.references++;
    buffer->root->head.references += buffer->root != buffer;
    return CL_SUCCESS;
}

/* The handle stays, since a kernel may still have it as an argument. */
static cl_int CL_API_CALL release_buffer(cl_mem buffer)
{
    buffer->head.references -= buffer->root != buffer;
    if (--buffer->root->head.references == 0)
        reserve(buffer->root->bytes, buffer->root->size, PROT_NONE);
    return CL_SUCCESS;
}

static cl_mem CL_API_CALL create_part(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type, const void *where,
                                      cl_int *error)
{
    (void)flags;
    (void)type;
    const cl_buffer_region *region = where;
    cl_mem part = dry_object(sizeof *part, error);
    part->root = whole;
    part->bytes = whole->bytes + region->origin;
    part->size = region->size;
    whole->head.references++;
    return part;
}

static cl_int CL_API_CALL get_buffer_info(cl_mem buffer, INFO)
{
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return ANSWER(cl_mem_flags, buffer->root->flags);
    case CL_MEM_SIZE:
        return ANSWER(size_t, buffer->size);
    case CL_MEM_OFFSET:
        return ANSWER(size_t, (size_t)(buffer->bytes - buffer->root->bytes));
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(cl_uint, (cl_uint)buffer->head.references);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(const void *, buffer->root == buffer ? NULL : buffer->root);
    default:
        return CL_INVALID_VALUE;
    }
}

/* One end of a copy of a box of bytes. A pitch of 0 is that of dense rows or slices. */
typedef struct side {
    const size_t *origin;
    size_t row_pitch;
    size_t slice_pitch;
} side;

static size_t offset_of(side own, const size_t *extent, size_t row, size_t slice)
{
    size_t row_pitch = own.row_pitch ? own.row_pitch : extent[0];
    size_t slice_pitch = own.slice_pitch ? own.slice_pitch : row_pitch * extent[1];
    return own.origin[0] + (own.origin[1] + row) * row_pitch + (own.origin[2] + slice) * slice_pitch;
}

static size_t copy_box(void *to, side to_side, const void *from, side from_side, const size_t *extent)
{
    for (size_t slice = 0; slice < extent[2]; slice++)
        for (size_t row = 0; row < extent[1]; row++)
            memcpy((char *)to + offset_of(to_side, extent, row, slice),
                   (const char *)from + offset_of(from_side, extent, row, slice), extent[0]);
    return extent[0] * extent[1] * extent[2];
}

#define BOXES                                                                                                     \
    const size_t *origin, const size_t *other_origin, const size_t *extent, size_t row_pitch, size_t slice_pitch, \
        size_t other_row_pitch, size_t other_slice_pitch
#define OWN_SIDE ((side){origin, row_pitch, slice_pitch})
#define OTHER_SIDE ((side){other_origin, other_row_pitch, other_slice_pitch})
#define LINES(offset, other_offset, size) \
    (const size_t[3]){offset}, (const size_t[3]){other_offset}, (const size_t[]){size, 1, 1}, 0, 0, 0, 0

static cl_int CL_API_CALL read_box(cl_command_queue queue, cl_mem buffer, cl_bool blocks, BOXES, void *to, WAITS)
{
    size_t bytes = copy_box(to, OTHER_SIDE, buffer->bytes, OWN_SIDE, extent);
    return dry_command(queue, log_transfer("read", buffer, bytes, !is_on_host(buffer)), false, blocks, event);
}

static cl_int CL_API_CALL write_box(cl_command_queue queue, cl_mem buffer, cl_bool blocks, BOXES, const void *from,
                                    WAITS)
{
    size_t bytes = copy_box(buffer->bytes, OWN_SIDE, from, OTHER_SIDE, extent);
    return dry_command(queue, log_transfer("write", buffer, bytes, !is_on_host(buffer)), false, blocks, event);
}

static cl_int CL_API_CALL copy_between_boxes(cl_command_queue queue, cl_mem from, cl_mem to, BOXES, WAITS)
{
    size_t bytes = copy_box(to->bytes, OTHER_SIDE, from->bytes, OWN_SIDE, extent);
    return dry_command(queue, log_transfer("copy", to, bytes, is_on_host(from) != is_on_host(to)), false, false, event);
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                                      void *to, WAITS)
{
    return read_box(queue, buffer, blocks, LINES(offset, 0, size), to, 0, NULL, event);
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                                       size_t size, const void *from, WAITS)
{
    return write_box(queue, buffer, blocks, LINES(offset, 0, size), from, 0, NULL, event);
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                      size_t to_offset, size_t size, WAITS)
{
    return copy_between_boxes(queue, from, to, LINES(from_offset, to_offset, size), 0, NULL, event);
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                                      size_t offset, size_t size, WAITS)
{
    unsigned char *start = memcpy(buffer->bytes + offset, pattern, pattern_size);
    for (size_t done = pattern_size; done < size; done *= 2)
        memcpy(start + done, start, done < size - done ? done : size - done);
    return dry_command(queue, log_transfer("fill", buffer, size, false), false, false, event);
}

/* The bytes of a mapping count as it begins, once for each way that they go. */
static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                                    size_t offset, size_t size, WAITS, cl_int *error)
{
    double seconds = 0;
    if (!is_on_host(buffer) && !(flags & CL_MAP_WRITE_INVALIDATE_REGION))
        seconds += log_transfer("read", buffer, size, true);
    if (!is_on_host(buffer) && flags != CL_MAP_READ)
        seconds += log_transfer("write", buffer, size, true);
    *error = dry_command(queue, seconds, false, blocks, event);
    return buffer->bytes + offset;
}

static cl_int CL_API_CALL unmap_buffer(cl_command_queue queue, cl_mem buffer, void *bytes, WAITS)
{
    (void)buffer;
    (void)bytes;
    return dry_command(queue, 0, false, false, event);
}

void dry_add_memory(cl_icd_dispatch *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_part;
    table->clRetainMemObject = retain_buffer;
    table->clReleaseMemObject = release_buffer;
    table->clGetMemObjectInfo = get_buffer_info;
    table->clEnqueueReadBufferRect = read_box;
    table->clEnqueueWriteBufferRect = write_box;
    table->clEnqueueCopyBufferRect = copy_between_boxes;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueUnmapMemObject = unmap_buffer;
}
