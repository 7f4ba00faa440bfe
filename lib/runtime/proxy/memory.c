/* The proxy's buffers, images and samplers. On a device that can work in the host's pages, a large buffer lies in
 * shared memory, so that transfers copy it once, and maps not at all. */
#include "runtime/proxy/objects.h"

#include "base/arith.h"

#include <string.h>

enum {
    MAX_CONTENTS_BYTES = 4 << 20 /* Larger contents go in pieces, so that there is never a second copy of them. */
};

void kn_proxy_memory_drop(kn_proxy_memory *memory)
{
    while (memory && --memory->holds == 0) {
        kn_proxy_memory *parent = memory->parent;
        kn_proxy_mappings_free(memory);
        if (!parent)
            kn_shared_give(&memory->object.proxy->heap, memory->block);
        free(memory);
        memory = parent;
    }
}

static kn_proxy_memory *create(const kn_object *via, kn_request_kind kind, kn_call call, kn_span input, cl_int *error)
{
    kn_proxy_memory *memory = kn_proxy_create(via, sizeof *memory, kind, call, input, error);
    if (!memory)
        return NULL;
    memory->object.is_memory = true;
    memory->users = memory->holds = 1;
    memory->element_bytes = 1;
    kn_list_init(&memory->mappings);
    return memory;
}

cl_int kn_proxy_memory_release(kn_proxy_memory *memory)
{
    kn_proxy *proxy = memory->object.proxy;
    kn_lock(&proxy->lock);
    bool is_last = --memory->users == 0;
    kn_unlock(&proxy->lock);
    if (!is_last)
        return CL_SUCCESS;
    cl_int error = kn_proxy_release(&memory->object, KN_RELEASE_MEMORY);
    kn_lock(&proxy->lock);
    kn_proxy_memory_drop(memory);
    kn_unlock(&proxy->lock);
    return error;
}

static cl_int CL_API_CALL release_memory(cl_mem memory)
{
    return kn_proxy_memory_release((void *)memory);
}

static kn_proxy_memory *create_in_block(const kn_object *via, kn_shared_block *block, size_t bytes,
                                        const void *contents, cl_int *error)
{
    if (contents)
        memcpy(block->memory, contents, bytes);
    /* Intel's GPU driver keeps a copy of host memory that is not whole cache lines. */
    const kn_call call = {via->remote, 0, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, block->remote,
                          (size_t)kn_round_up(bytes, KN_LINE_BYTES)};
    kn_proxy_memory *buffer = create(via, KN_CREATE_BUFFER, call, (kn_span){0}, error);
    if (buffer)
        buffer->block = block;
    else
        kn_shared_give(&via->proxy->heap, block);
    return buffer;
}

/* The write has a queue of its own, so that it waits for no other work. */
static cl_int write_contents(cl_context context, kn_proxy_memory *buffer, size_t bytes, char *contents)
{
    const kn_cl *cl = kn_proxy_calls();
    cl_int error = CL_SUCCESS;
    cl_command_queue queue = cl->clCreateCommandQueue(context, (void *)buffer->object.proxy->device, 0, &error);
    if (!queue)
        return error;
    cl_event event = NULL;
    error = cl->clEnqueueWriteBuffer(queue, (void *)buffer, CL_TRUE, 0, bytes, contents, 0, NULL, &event);
    if (error == CL_SUCCESS)
        error = kn_event_state(cl, event);
    kn_proxy_event_release(event);
    cl->clReleaseCommandQueue(queue);
    return error;
}

static kn_proxy_memory *create_on_device(cl_context context, cl_mem_flags flags, size_t bytes, void *contents,
                                         cl_int *error)
{
    bool writes_later = contents && bytes > MAX_CONTENTS_BYTES;
    const kn_call call = {kn_remote_of(context), 0, writes_later ? flags & ~(cl_mem_flags)CL_MEM_COPY_HOST_PTR : flags,
                          0, bytes};
    kn_proxy_memory *buffer =
        create(kn_object_of(context), KN_CREATE_BUFFER, call, (kn_span){writes_later ? NULL : contents, bytes}, error);
    if (!buffer || !writes_later || (*error = write_contents(context, buffer, bytes, contents)) == CL_SUCCESS)
        return buffer;
    kn_proxy_memory_release(buffer);
    return NULL;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *contents,
                                        cl_int *error)
{
    const kn_object *via = kn_object_of(context);
    kn_proxy *proxy = via->proxy;
    *error = CL_INVALID_HOST_PTR;
    if (flags & CL_MEM_USE_HOST_PTR)
        return NULL;
    bool is_shared = proxy->shares_every_buffer || (proxy->shares_host_buffers && (flags & CL_MEM_ALLOC_HOST_PTR));
    is_shared &= !(flags & KN_MEM_UNSHARED);
    flags &= ~KN_MEM_UNSHARED;
    kn_shared_block *block = is_shared && bytes >= KN_DIRECT_BYTES ? kn_shared_take(&proxy->heap, bytes) : NULL;
    kn_proxy_memory *buffer = block ? create_in_block(via, block, bytes, contents, error)
                                    : create_on_device(context, flags, bytes, contents, error);
    if (buffer)
        buffer->flags = flags;
    return (void *)buffer;
}

static cl_mem CL_API_CALL create_view(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                                      cl_int *error)
{
    KN_IGNORE(flags, type);
    kn_proxy_memory *parent = (void *)handle;
    const cl_buffer_region *region = info;
    const kn_call call = {.subject = parent->object.remote, .name = region->origin, .bytes = region->size};
    kn_proxy_memory *view = create(&parent->object, KN_CREATE_VIEW, call, (kn_span){0}, error);
    if (!view)
        return NULL;
    view->parent = parent;
    view->offset = region->origin;
    view->flags = parent->flags;
    view->block = parent->block;
    kn_lock(&parent->object.proxy->lock);
    parent->holds++;
    kn_unlock(&parent->object.proxy->lock);
    return (void *)view;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *shape, void *host, cl_int *error)
{
    KN_IGNORE(host);
    const kn_image_plan plan = {format->image_channel_order,
                                format->image_channel_data_type,
                                shape->image_type,
                                {shape->image_width, shape->image_height, shape->image_depth}};
    kn_proxy_memory *image =
        create(kn_object_of(context), KN_CREATE_IMAGE, (kn_call){.subject = kn_remote_of(context), .name = flags},
               (kn_span){&plan, sizeof plan}, error);
    if (image)
        image->flags = flags;
    return (void *)image;
}

void kn_proxy_set_pixel_size(cl_mem image, size_t bytes)
{
    ((kn_proxy_memory *)(void *)image)->element_bytes = bytes;
}

/* The child need not be asked about memory that an unfinished command holds, and does not know of the commands that a
 * background transfer is yet to give. */
static bool is_in_use(kn_proxy_memory *memory)
{
    kn_proxy *proxy = memory->object.proxy;
    kn_lock(&proxy->lock);
    for (kn_proxy_queue *queue = kn_list_first(&proxy->queues); queue; queue = kn_list_next(&proxy->queues, queue))
        kn_proxy_collect(queue);
    bool is_held = memory->holds > 1 || kn_root_of(memory)->background_transfers > 0;
    kn_unlock(&proxy->lock);
    return is_held && !proxy->channel.has_ended;
}

static cl_int CL_API_CALL describe_memory(cl_mem handle, cl_mem_info name, size_t capacity, void *value, size_t *size)
{
    kn_proxy_memory *memory = (void *)handle;
    const kn_query query = kn_query_for(capacity, value, size);
    switch (name) {
    case CL_MEM_FLAGS:
        return KN_ANSWER(query, cl_mem_flags, memory->flags);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return KN_ANSWER(query, void *, memory->parent);
    case CL_MEM_OFFSET:
        return KN_ANSWER(query, size_t, memory->offset);
    case CL_MEM_REFERENCE_COUNT:
        if (is_in_use(memory))
            return KN_ANSWER(query, cl_uint, 2);
        return kn_proxy_ask(&memory->object, KN_ASK_MEMORY, (kn_call){.subject = memory->object.remote, .name = name},
                            query);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool is_normalized, cl_addressing_mode addressing,
                                             cl_filter_mode filter, cl_int *error)
{
    const cl_uint settings[] = {is_normalized, addressing, filter};
    return kn_proxy_create(kn_object_of(context), sizeof(kn_object), KN_CREATE_SAMPLER,
                           (kn_call){.subject = kn_remote_of(context)}, (kn_span){settings, sizeof settings}, error);
}

static cl_int CL_API_CALL release_sampler(cl_sampler sampler)
{
    cl_int error = kn_proxy_release(kn_object_of(sampler), KN_RELEASE_SAMPLER);
    free(sampler);
    return error;
}

void kn_proxy_add_memory_calls(kn_cl *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_view;
    table->clCreateImage = create_image;
    table->clGetMemObjectInfo = describe_memory;
    table->clReleaseMemObject = release_memory;
    table->clCreateSampler = create_sampler;
    table->clReleaseSampler = release_sampler;
}
