/* The proxy's launches, and CLBlast's. Kiln sets all of a kernel's arguments before each launch, from the first on, so
 * they are gathered here and travel with it. */
#include "runtime/proxy/objects.h"

#include "base/arith.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 29 ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

static cl_int CL_API_CALL set_argument(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    kn_proxy_kernel *kernel = (void *)handle;
    if (index == 0) {
        kernel->arguments.size = kernel->memories.size = 0;
        kernel->arguments.failed = kernel->memories.failed = false;
        kernel->shape = 0;
    }
    const kn_argument argument = {index, value != NULL, bytes};
    size_t padded = value ? (size_t)kn_round_up(bytes, 8) : 0;
    char *at = kn_bytes_reserve(&kernel->arguments, sizeof argument + (uint64_t)padded);
    if (!at)
        return CL_OUT_OF_HOST_MEMORY;
    memcpy(at, &argument, sizeof argument);
    if (value)
        memcpy(at + sizeof argument, value, bytes);
    kn_bytes_commit(&kernel->arguments, at + sizeof argument + padded);
    kernel->shape = mix(kernel->shape, bytes);
    return CL_SUCCESS;
}

cl_int kn_proxy_set_object(cl_kernel handle, cl_uint index, void *object)
{
    kn_proxy_kernel *kernel = (void *)handle;
    cl_int error = set_argument(handle, index, sizeof(kn_remote), &(kn_remote){kn_remote_of(object)});
    if (error == CL_SUCCESS && object && kn_object_of(object)->is_memory)
        kn_bytes_append(&kernel->memories, &object, sizeof object);
    return kernel->memories.failed ? CL_OUT_OF_HOST_MEMORY : error;
}

void kn_proxy_label(cl_kernel handle, const char *name, bool is_trusted)
{
    kn_proxy_kernel *kernel = (void *)handle;
    if (*kernel->name && kernel->is_trusted == is_trusted)
        return;
    kn_lock(&kernel->object.proxy->lock);
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    kernel->is_trusted = is_trusted;
    kn_unlock(&kernel->object.proxy->lock);
}

/* Hashes what a driver may refuse a launch for: the sizes of its arguments and its group, and the magnitude of a range
 * that is vast. */
static uint64_t shape_of(const kn_proxy_kernel *kernel, const kn_launch_body *launch)
{
    uint64_t shape = mix(kernel->shape, launch->axes);
    for (size_t axis = 0; axis < launch->axes; axis++) {
        size_t end = launch->offset[axis] + launch->items[axis];
        shape = mix(mix(shape, launch->group[axis]), kn_log2_up(end >> (axis == 0 ? 30 : 15)));
    }
    return shape;
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel handle, cl_uint axes, const size_t *offset,
                                 const size_t *items, const size_t *group, cl_uint count, const cl_event *waits,
                                 cl_event *event)
{
    KN_IGNORE(count, waits);
    kn_proxy_kernel *kernel = (void *)handle;
    kn_launch_body body = {.kernel = kernel->object.remote, .argument_bytes = kernel->arguments.size, .axes = axes};
    for (cl_uint axis = 0; axis < axes; axis++) {
        body.offset[axis] = offset ? offset[axis] : 0;
        body.items[axis] = items[axis];
        body.group[axis] = group ? group[axis] : 0;
    }
    uint64_t shape = shape_of(kernel, &body);
    uint64_t *accepted = &kernel->accepted[(shape >> 32) % KN_KNOWN_SHAPES];
    kn_order order = {.kind = KN_LAUNCH,
                      .body = {&body, sizeof body},
                      .rest = {kernel->arguments.data, kernel->arguments.size},
                      .memories = (void *)kernel->memories.data,
                      .memory_count = kernel->memories.size / sizeof(void *),
                      .kernel = kernel,
                      .is_novel = *accepted != shape};
    if (sizeof(kn_request) + sizeof body + order.rest.size > KN_MAX_REQUEST_BYTES) {
        order.block = kn_shared_take(&kernel->object.proxy->heap, order.rest.size);
        if (!order.block)
            return kn_proxy_shortage(kernel->object.proxy);
        memcpy(order.block->memory, order.rest.bytes, order.rest.size);
        body.arguments = order.block->remote;
        order.rest = (kn_span){0};
    }
    cl_int error = kn_proxy_enqueue(queue, &order, event);
    *accepted = error == CL_SUCCESS ? shape : 0;
    return error;
}

cl_int kn_proxy_run_clblast(cl_command_queue queue, kn_span call, const cl_mem buffers[KN_CLBLAST_BUFFERS],
                            cl_event *event, uint64_t *bytes)
{
    kn_proxy_memory *used[KN_CLBLAST_BUFFERS];
    kn_order order = {.kind = KN_TAKE_EVENT, .memories = used};
    kn_bytes input = {0};
    for (int i = 0; i < KN_CLBLAST_BUFFERS; i++) {
        kn_bytes_append(&input, &(kn_remote){kn_remote_of(buffers[i])}, sizeof(kn_remote));
        if (buffers[i])
            used[order.memory_count++] = (void *)buffers[i];
    }
    kn_bytes_append(&input, call.bytes, call.size);
    uint64_t answer = 0;
    cl_int error = input.failed
                       ? CL_OUT_OF_HOST_MEMORY
                       : kn_proxy_call(kn_object_of(queue), KN_RUN_CLBLAST, (kn_call){.subject = kn_remote_of(queue)},
                                       (kn_span){input.data, input.size}, &answer);
    free(input.data);
    *bytes = event ? 0 : answer;
    order.body = (kn_span){&(kn_remote){(kn_remote)answer}, sizeof(kn_remote)};
    return error == CL_SUCCESS && event ? kn_proxy_enqueue(queue, &order, event) : error;
}

void kn_proxy_add_launch_calls(kn_cl *table)
{
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = launch;
}
