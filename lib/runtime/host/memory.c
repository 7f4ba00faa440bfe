/* Buffers on the host device. Wrapped memory is used in place, and a map copies nothing. */
#include "runtime/host/objects.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* From this size on, huge pages save more in faults and address translation than they cost in unused memory. */
    LARGE_BYTES = 4 << 20
};

bool kn_host_block_reserve(kn_host_block *block, uint64_t bytes)
{
    if (block->allocation && bytes <= block->bytes)
        return true;
    free(block->allocation);
    *block = (kn_host_block){0};
    unsigned char *allocation =
        bytes <= PTRDIFF_MAX - HOST_ALIGNMENT ? malloc((size_t)bytes + HOST_ALIGNMENT - 1) : NULL;
    if (!allocation)
        return false;
    *block = (kn_host_block){allocation, allocation + (0 - (uintptr_t)allocation) % HOST_ALIGNMENT, (size_t)bytes};
    if (bytes >= LARGE_BYTES)
        kn_memory_prefer_huge_pages(block->start, block->bytes);
    return true;
}

cl_mem kn_host_memory_create(cl_mem_flags flags, size_t bytes, void *wrapped)
{
    kn_host_block own = {0};
    cl_mem memory = wrapped || kn_host_block_reserve(&own, bytes) ? malloc(sizeof *memory) : NULL;
    if (!memory) {
        free(own.allocation);
        return NULL;
    }
    *memory = (struct _cl_mem){
        .references = 1, .flags = flags, .start = wrapped ? wrapped : own.start, .bytes = bytes, .own = own};
    return memory;
}

void kn_host_memory_retain(cl_mem memory)
{
    if (memory)
        memory->references++;
}

void kn_host_memory_release(cl_mem memory)
{
    while (memory && --memory->references == 0) {
        cl_mem parent = memory->parent;
        free(memory->own.allocation);
        free(memory);
        memory = parent;
    }
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *error)
{
    KN_IGNORE(context);
    cl_mem buffer = kn_host_memory_create(flags, bytes, flags & CL_MEM_USE_HOST_PTR ? host : NULL);
    if (buffer && host && (flags & CL_MEM_COPY_HOST_PTR))
        memcpy(buffer->start, host, bytes);
    return kn_host_created(buffer, error);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                            const void *place, cl_int *error)
{
    KN_IGNORE(type);
    const cl_buffer_region *region = place;
    cl_mem buffer = kn_host_memory_create(flags ? flags : parent->flags, region->size, parent->start + region->origin);
    if (buffer)
        kn_host_memory_retain(buffer->parent = parent);
    return kn_host_created(buffer, error);
}

static cl_int CL_API_CALL retain(cl_mem memory)
{
    kn_host_memory_retain(memory);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL release(cl_mem memory)
{
    kn_host_memory_release(memory);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_info(cl_mem memory, cl_mem_info name, size_t capacity, void *value, size_t *size)
{
    const kn_query query = kn_query_for(capacity, value, size);
    switch (name) {
    case CL_MEM_FLAGS:
        return KN_ANSWER(query, cl_mem_flags, memory->flags);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return KN_ANSWER(query, cl_mem, memory->parent);
    case CL_MEM_OFFSET:
        return KN_ANSWER(query, size_t, memory->parent ? (size_t)(memory->start - memory->parent->start) : 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static void *CL_API_CALL map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                             size_t bytes, cl_uint count, const cl_event *awaited, cl_event *event, cl_int *error)
{
    KN_IGNORE(flags, bytes);
    *error = kn_host_enqueue_marker(&(kn_host_request){queue, count, awaited, event, blocking});
    return *error == CL_SUCCESS ? buffer->start + offset : NULL;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *mapped, cl_uint count,
                                const cl_event *awaited, cl_event *event)
{
    KN_IGNORE(memory, mapped);
    return kn_host_enqueue_marker(&(kn_host_request){queue, count, awaited, event, CL_FALSE});
}

void kn_host_add_memory_calls(kn_cl *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clRetainMemObject = retain;
    table->clReleaseMemObject = release;
    table->clGetMemObjectInfo = get_info;
    table->clEnqueueMapBuffer = map;
    table->clEnqueueUnmapMemObject = unmap;
}
