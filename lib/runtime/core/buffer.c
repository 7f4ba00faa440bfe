/* Creating and destroying buffers. */
#include "runtime/core/buffer.h"

#include "base/arith.h"
#include "base/memory.h"

#include <kiln/interop.h>

#include <inttypes.h>

enum {
    CACHE_LINE_BYTES = 64
};

static kiln_status create(kiln_context *context, kiln_buffer **buffer, uint64_t bytes, cl_mem_flags flags, void *host)
{
    /* Some drivers accept an oversize buffer, and then compute wrongly with it. */
    const kiln_device_info *device = &context->device.info;
    if (bytes > device->max_buffer_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "a buffer of %" PRIu64 " bytes is over the limit of %" PRIu64 " on %s",
                       bytes, device->max_buffer_bytes, device->name);
    kn_buffer fields = {.context = context, .bytes = bytes, .in_place = bytes && (flags & CL_MEM_USE_HOST_PTR)};
    cl_int error = CL_SUCCESS;
    if (bytes == 0) /* OpenCL has no empty buffers. */
        fields.handle = context->cl->clCreateBuffer(context->handle, CL_MEM_READ_WRITE, 1, NULL, &error);
    else
        fields.handle =
            context->cl->clCreateBuffer(context->handle, CL_MEM_READ_WRITE | flags, (size_t)bytes, host, &error);
    kiln_status status = kn_context_status(context, error, "create buffer");
    if (status != KILN_OK)
        return KN_FAIL(status, "%s for %" PRIu64 " bytes on %s", kiln_last_error(), bytes, device->name);
    fields.root = fields.in_place ? NULL : fields.handle;
    fields.start = fields.in_place ? (uintptr_t)host : 0;
    return kn_buffer_register(buffer, &fields);
}

kiln_status kn_buffer_register(kiln_buffer **buffer, const kn_buffer *fields)
{
    kiln_context *context = fields->context;
    kn_buffer *made = kn_handle_object(*buffer = kn_handle_create(sizeof *made));
    if (!made) {
        context->cl->clReleaseMemObject(fields->handle);
        return KILN_ERR_OUT_OF_MEMORY;
    }
    *made = *fields;
    made->self = *buffer;
    kn_lock(&context->lock);
    kn_list_append(&context->buffers, &made->link);
    context->counters.buffer_bytes += made->bytes;
    context->counters.peak_buffer_bytes = KN_MAX(context->counters.peak_buffer_bytes, context->counters.buffer_bytes);
    kn_unlock(&context->lock);
    return KILN_OK;
}

kiln_status kiln_buffer_create(kiln_context *context, kiln_buffer **buffer, uint64_t bytes,
                               const kiln_buffer_params *params)
{
    KN_REQUIRE("create buffer", buffer);
    *buffer = NULL;
    KILN_TRY(kn_context_check(context, "create buffer"));
    kiln_buffer_params resolved = KILN_BUFFER_PARAMS_INIT;
    KILN_TRY(kn_take_params("create buffer", &resolved, params));
    if ((unsigned)resolved.placement > KILN_PLACE_HOST)
        return KN_INVALID("create buffer: placement %d is not a kiln_placement", (int)resolved.placement);
    cl_mem_flags flags = resolved.placement == KILN_PLACE_HOST ? CL_MEM_ALLOC_HOST_PTR : 0;
    if (resolved.contents)
        flags |= CL_MEM_COPY_HOST_PTR;
    return create(context, buffer, bytes, flags, kn_drop_const(resolved.contents));
}

static bool can_use_in_place(const kn_device *device, const void *memory, uint64_t bytes)
{
    if (!device->info.shares_host_memory)
        return false;
    if (device->info.kind == KILN_DEVICE_CPU)
        return (uintptr_t)memory % device->buffer_alignment == 0;
    return (uintptr_t)memory % KILN_HOST_ALIGNMENT == 0 && bytes % CACHE_LINE_BYTES == 0;
}

kiln_status kiln_buffer_wrap(kiln_context *context, kiln_buffer **buffer, void *memory, uint64_t bytes)
{
    KN_REQUIRE("wrap memory", buffer);
    *buffer = NULL;
    KILN_TRY(kn_context_check(context, "wrap memory"));
    if (bytes > 0)
        KN_REQUIRE("wrap memory", memory);
    cl_mem_flags flags = can_use_in_place(&context->device, memory, bytes) ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
    return create(context, buffer, bytes, flags, memory);
}

void kiln_buffer_destroy(kiln_buffer **buffer)
{
    kn_buffer *ended = NULL;
    KN_END_HANDLE(ended, buffer);
    if (!ended)
        return;
    kiln_context *context = ended->context;
    if (ended->in_place)
        kn_queues_finish(context);
    kn_lock(&context->lock);
    kn_list_remove(&ended->link);
    context->counters.buffer_bytes -= ended->bytes;
    kn_unlock(&context->lock);
    context->cl->clReleaseMemObject(ended->handle);
    free(ended);
}

/* A handle that is NULL or has ended reads as all zeros. */
static const kn_buffer *state_of(const kiln_buffer *buffer)
{
    static const kn_buffer none;
    const kn_buffer *state = kn_handle_object(buffer);
    return state ? state : &none;
}

uint64_t kiln_buffer_size(const kiln_buffer *buffer)
{
    return state_of(buffer)->bytes;
}

bool kiln_buffer_in_place(const kiln_buffer *buffer)
{
    return state_of(buffer)->in_place;
}

kiln_context *kiln_buffer_context(const kiln_buffer *buffer)
{
    return state_of(buffer)->context;
}

bool kiln_buffer_shares_memory(const kiln_buffer *buffer, int64_t *offset, const kiln_buffer *other)
{
    const kn_buffer *a = state_of(buffer);
    const kn_buffer *b = state_of(other);
    bool shares = a->root == b->root && KN_MAX(a->start, b->start) < KN_MIN(a->start + a->bytes, b->start + b->bytes);
    if (offset)
        *offset = shares ? (int64_t)(b->start - a->start) : 0;
    return shares;
}

cl_mem kiln_cl_buffer(const kiln_buffer *buffer)
{
    return state_of(buffer)->handle;
}
