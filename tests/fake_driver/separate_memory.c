/* Imitates a device whose memory is not the host's; see imitation.h. */
#include "imitation.h"

#include <stdbool.h>
#include <stdlib.h>

enum {
    POISON = 0xfe,
    HEADER_BYTES = 128
};

/* This header comes before the bytes of a copy. */
typedef struct mapping {
    void *original;
    size_t size;
    cl_map_flags flags;
} mapping;

static cl_icd_dispatch real;

/* Images are left alone, and so is a buffer that the specification has mapped in the host's own memory. */
static bool is_mapped_in_place(cl_mem buffer)
{
    cl_mem_flags flags = 0;
    cl_mem_object_type type = 0;
    real.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    real.clGetMemObjectInfo(buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    return (flags & CL_MEM_USE_HOST_PTR) || type != CL_MEM_OBJECT_BUFFER;
}

static void *CL_API_CALL map_copy(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                  size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                                  cl_int *error)
{
    (void)blocking;
    void *original = real.clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, count, waits, event, error);
    if (!original || is_mapped_in_place(buffer))
        return original;
    mapping *copy = malloc(HEADER_BYTES + size);
    if (!copy)
        abort();
    *copy = (mapping){original, size, flags};
    char *bytes = (char *)copy + HEADER_BYTES;
    if (flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return memset(bytes, POISON, size);
    return memcpy(bytes, original, size);
}

static cl_int CL_API_CALL unmap_copy(cl_command_queue queue, cl_mem buffer, void *bytes, cl_uint count,
                                     const cl_event *waits, cl_event *event)
{
    if (is_mapped_in_place(buffer))
        return real.clEnqueueUnmapMemObject(queue, buffer, bytes, count, waits, event);
    mapping *copy = (void *)((char *)bytes - HEADER_BYTES);
    if (copy->flags != CL_MAP_READ)
        memcpy(copy->original, bytes, copy->size);
    cl_int error = real.clEnqueueUnmapMemObject(queue, buffer, copy->original, count, waits, event);
    free(copy);
    return error;
}

void separate_memory(cl_icd_dispatch *table)
{
    real = *table;
    table->clEnqueueMapBuffer = map_copy;
    table->clEnqueueUnmapMemObject = unmap_copy;
}
