/* Imitates a driver that allocates a buffer at its first use; see imitation.h. */
#include "imitation.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    MAX_BUFFERS = 1024,
    MAX_BINDINGS = 4096
};

typedef struct allocation {
    cl_mem buffer; /* This is NULL in a free slot. */
    size_t size;
    unsigned references;
    bool committed;
} allocation;

/* A buffer that is an argument of a kernel. */
typedef struct binding {
    cl_kernel kernel; /* This is NULL in a free slot. */
    cl_uint index;
    cl_mem buffer;
} binding;

static cl_icd_dispatch real;
static bool refuses_in_event;

static atomic_flag busy = ATOMIC_FLAG_INIT; /* Guards the variables below. */
static size_t free_bytes;
static allocation allocations[MAX_BUFFERS];
static binding bindings[MAX_BINDINGS];

static void lock(void)
{
    while (atomic_flag_test_and_set(&busy))
        continue;
}

static void unlock(void)
{
    atomic_flag_clear(&busy);
}

static allocation *allocation_of(cl_mem buffer)
{
    for (allocation *each = allocations; each < allocations + MAX_BUFFERS; each++)
        if (each->buffer == buffer)
            return each;
    return NULL;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    cl_mem buffer = real.clCreateBuffer(context, flags, size, host, error);
    lock();
    allocation *slot = allocation_of(NULL);
    if (!slot)
        abort();
    *slot = (allocation){buffer, size, 1, false};
    unlock();
    return buffer;
}

static cl_int CL_API_CALL retain_buffer(cl_mem buffer)
{
    lock();
    allocation *own = allocation_of(buffer);
    if (own)
        own->references++;
    unlock();
    return real.clRetainMemObject(buffer);
}

static cl_int CL_API_CALL release_buffer(cl_mem buffer)
{
    lock();
    allocation *own = allocation_of(buffer);
    if (own && --own->references == 0) {
        free_bytes += own->committed ? own->size : 0;
        *own = (allocation){0};
        for (binding *each = bindings; each < bindings + MAX_BINDINGS; each++)
            if (each->buffer == buffer)
                *each = (binding){0};
    }
    unlock();
    return real.clReleaseMemObject(buffer);
}

static binding *binding_of(cl_kernel kernel, cl_uint index)
{
    for (binding *each = bindings; each < bindings + MAX_BINDINGS; each++)
        if (each->kernel == kernel && each->index == index)
            return each;
    return NULL;
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_mem buffer = NULL;
    if (value && size == sizeof(cl_mem))
        memcpy(&buffer, value, size);
    lock();
    binding *slot = binding_of(kernel, index);
    if (slot)
        *slot = (binding){0};
    if (buffer && allocation_of(buffer)) {
        slot = binding_of(NULL, 0);
        if (!slot)
            abort();
        *slot = (binding){kernel, index, buffer};
    }
    unlock();
    return real.clSetKernelArg(kernel, index, size, value);
}

/* The caller holds the lock. */
static bool take_memory(cl_mem buffer)
{
    allocation *own = allocation_of(buffer);
    if (!own || own->committed)
        return true;
    own->committed = own->size <= free_bytes;
    free_bytes -= own->committed ? own->size : 0;
    return own->committed;
}

static bool commit(cl_mem buffer)
{
    lock();
    bool fits = take_memory(buffer);
    unlock();
    return fits;
}

static bool commit_arguments(cl_kernel kernel)
{
    bool fits = true;
    lock();
    for (const binding *each = bindings; each < bindings + MAX_BINDINGS; each++)
        fits = fits && (each->kernel != kernel || take_memory(each->buffer));
    unlock();
    return fits;
}

/* The command does not run, either way. */
static cl_int refuse(cl_command_queue queue, cl_event *event)
{
    if (!refuses_in_event)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (!event)
        return CL_SUCCESS;
    cl_context context = NULL;
    real.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    *event = real.clCreateUserEvent(context, NULL);
    return real.clSetUserEventStatus(*event, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

#define LIST(...) __VA_ARGS__

#define GUARD(name, parameters, arguments, fits)                                                      \
    static cl_int CL_API_CALL late_##name(cl_command_queue queue, LIST parameters, cl_uint count,     \
                                          const cl_event *waits, cl_event *event)                     \
    {                                                                                                 \
        return (fits) ? real.name(queue, LIST arguments, count, waits, event) : refuse(queue, event); \
    }

/* clang-format off */
GUARD(clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t x, size_t y, size_t s), (a, b, x, y, s), commit(a) && commit(b))
GUARD(clEnqueueFillBuffer, (cl_mem m, const void *p, size_t n, size_t o, size_t s), (m, p, n, o, s), commit(m))
GUARD(clEnqueueNDRangeKernel, (cl_kernel k, cl_uint n, const size_t *o, const size_t *i, const size_t *g),
      (k, n, o, i, g), commit_arguments(k))
GUARD(clEnqueueReadBuffer, (cl_mem m, cl_bool b, size_t o, size_t s, void *p), (m, b, o, s, p), commit(m))
GUARD(clEnqueueWriteBuffer, (cl_mem m, cl_bool b, size_t o, size_t s, const void *p), (m, b, o, s, p), commit(m))
/* clang-format on */

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                    size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                                    cl_int *error)
{
    if (commit(buffer))
        return real.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits, event, error);
    *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

void late_memory(cl_icd_dispatch *table)
{
    const char *bytes = getenv("FAKE_FREE_BYTES");
    if (!bytes)
        return;
    free_bytes = (size_t)strtoull(bytes, NULL, 10);
    refuses_in_event = getenv("FAKE_REFUSE_IN_EVENT") != NULL;
    real = *table;
    table->clCreateBuffer = create_buffer;
    table->clRetainMemObject = retain_buffer;
    table->clReleaseMemObject = release_buffer;
    table->clSetKernelArg = set_argument;
    table->clEnqueueCopyBuffer = late_clEnqueueCopyBuffer;
    table->clEnqueueFillBuffer = late_clEnqueueFillBuffer;
    table->clEnqueueNDRangeKernel = late_clEnqueueNDRangeKernel;
    table->clEnqueueReadBuffer = late_clEnqueueReadBuffer;
    table->clEnqueueWriteBuffer = late_clEnqueueWriteBuffer;
    table->clEnqueueMapBuffer = map_buffer;
}
