/* Creating and destroying buffers and their views. */
#include "runtime/core/buffer.h"

#include "base/arith.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum {
    CACHE_LINE_BYTES = 64,
    /* A guard is as large as its buffer within these bounds, since a kernel that overruns a picture does so by rows. */
    MIN_GUARD_BYTES = 16 << 10,
    MAX_GUARD_BYTES = 1 << 20
};

static void release_memory(const kn_buffer *buffer)
{
    if (buffer->cover)
        buffer->context->cl->clReleaseMemObject(buffer->cover);
    buffer->context->cl->clReleaseMemObject(buffer->handle);
    if (buffer->guard_bytes)
        buffer->context->cl->clReleaseMemObject(buffer->root);
}

kiln_status kn_buffer_register(kiln_buffer **buffer, const kn_buffer *fields)
{
    kiln_context *context = fields->context;
    kn_buffer *made = kn_handle_object(*buffer = kn_handle_create(sizeof *made));
    if (!made) {
        release_memory(fields);
        return KILN_ERR_OUT_OF_MEMORY;
    }
    *made = *fields;
    made->self = *buffer;
    kn_lock(&context->lock);
    kn_list_append(&context->buffers, &made->link);
    if (made->whole)
        made->whole->views++;
    else
        context->counters.buffer_bytes += made->bytes;
    context->counters.peak_buffer_bytes = KN_MAX(context->counters.peak_buffer_bytes, context->counters.buffer_bytes);
    kn_unlock(&context->lock);
    return KILN_OK;
}

/* OpenCL has no empty buffers, so an empty one has a byte behind it. */
static cl_mem allocate(const kiln_context *context, uint64_t bytes, cl_mem_flags flags, void *host, cl_int *error)
{
    if (bytes == 0)
        return context->cl->clCreateBuffer(context->handle, CL_MEM_READ_WRITE, 1, NULL, error);
    return context->cl->clCreateBuffer(context->handle, CL_MEM_READ_WRITE | flags, (size_t)bytes, host, error);
}

static cl_mem create_sub_buffer(const kiln_context *context, cl_mem parent, uint64_t offset, uint64_t bytes,
                                cl_int *error)
{
    const cl_buffer_region region = {(size_t)offset, (size_t)KN_MAX(bytes, 1)};
    return context->cl->clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, error);
}

static uint64_t guard_bytes_for(const kiln_device_info *device, uint64_t bytes)
{
    uint64_t wanted = kn_round_up(KN_MIN(KN_MAX(bytes, MIN_GUARD_BYTES), MAX_GUARD_BYTES), device->buffer_alignment);
    uint64_t room = (device->max_buffer_bytes - bytes) / 2;
    return KN_MIN(wanted, room - room % device->buffer_alignment);
}

/* The guard bytes are left undefined, since each launch sets those of its arguments. */
static cl_int allocate_with_guards(kn_buffer *buffer, cl_mem_flags flags, const void *contents)
{
    const kiln_context *context = buffer->context;
    uint64_t total = buffer->bytes + 2 * buffer->guard_bytes;
    char *padded = contents ? kn_allocate(total, 1) : NULL;
    if (contents && !padded)
        return CL_OUT_OF_HOST_MEMORY;
    if (contents)
        memcpy(padded + buffer->guard_bytes, contents, (size_t)buffer->bytes);
    cl_int error = CL_SUCCESS;
    buffer->root =
        allocate(context, total, padded ? flags : flags & ~(cl_mem_flags)CL_MEM_COPY_HOST_PTR, padded, &error);
    free(padded);
    if (error != CL_SUCCESS)
        return error;
    buffer->start = buffer->guard_bytes;
    buffer->handle = create_sub_buffer(context, buffer->root, buffer->start, buffer->bytes, &error);
    if (error != CL_SUCCESS)
        context->cl->clReleaseMemObject(buffer->root);
    return error;
}

static kiln_status create(kiln_context *context, kiln_buffer **buffer, uint64_t bytes, cl_mem_flags flags, void *host)
{
    /* Some drivers accept an oversize buffer, and then compute wrongly with it. */
    const kiln_device_info *device = &context->device.info;
    if (bytes > device->max_buffer_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "a buffer of %" PRIu64 " bytes is over the limit of %" PRIu64 " on %s",
                       bytes, device->max_buffer_bytes, device->name);
    kn_buffer fields = {.context = context,
                        .bytes = bytes,
                        .in_place = bytes && (flags & CL_MEM_USE_HOST_PTR),
                        .guard_bytes = context->debug ? guard_bytes_for(device, bytes) : 0};
    cl_int error = CL_SUCCESS;
    if (fields.guard_bytes) {
        error = allocate_with_guards(&fields, flags, host);
    } else {
        fields.handle = allocate(context, bytes, flags, host, &error);
        fields.root = fields.in_place ? NULL : fields.handle;
        fields.start = fields.in_place ? (uintptr_t)host : 0;
    }
    kiln_status status = kn_context_status(context, error, "create buffer");
    if (status != KILN_OK)
        return KN_FAIL(status, "%s for %" PRIu64 " bytes on %s", kiln_last_error(), bytes, device->name);
    return kn_buffer_register(buffer, &fields);
}

kiln_status kiln_buffer_create(kiln_context *context, kiln_buffer **buffer, uint64_t bytes,
                               const kiln_buffer_params *params)
{
    KN_REQUIRE("create buffer", buffer);
    *buffer = NULL;
    KILN_TRY(kn_context_check(context, "create buffer"));
    kiln_buffer_params resolved = KILN_BUFFER_PARAMS_INIT;
    KILN_TRY(kn_take_params("create buffer", &resolved, params));
    if ((unsigned)resolved.placement > KILN_PLACE_KERNELS)
        return KN_INVALID("create buffer: placement %d is not a kiln_placement", (int)resolved.placement);
    cl_mem_flags flags = resolved.placement == KILN_PLACE_HOST ? CL_MEM_ALLOC_HOST_PTR : 0;
    if (resolved.placement == KILN_PLACE_KERNELS && context->device.proxy)
        flags |= KN_MEM_UNSHARED;
    if (resolved.contents)
        flags |= CL_MEM_COPY_HOST_PTR;
    return create(context, buffer, bytes, flags, kn_drop_const(resolved.contents));
}

static bool can_use_in_place(const kn_device *device, const void *memory, uint64_t bytes)
{
    if (device->is_host)
        return true;
    if (!device->info.shares_host_memory || device->proxy)
        return false;
    if (device->info.kind == KILN_DEVICE_CPU)
        return (uintptr_t)memory % device->info.buffer_alignment == 0;
    return (uintptr_t)memory % KILN_HOST_ALIGNMENT == 0 && bytes % CACHE_LINE_BYTES == 0;
}

kiln_status kiln_buffer_wrap(kiln_context *context, kiln_buffer **buffer, void *memory, uint64_t bytes)
{
    KN_REQUIRE("wrap memory", buffer);
    *buffer = NULL;
    KILN_TRY(kn_context_check(context, "wrap memory"));
    if (bytes > 0)
        KN_REQUIRE("wrap memory", memory);
    /* The application's memory has no room for guard bytes. */
    bool in_place = !context->debug && can_use_in_place(&context->device, memory, bytes);
    return create(context, buffer, bytes, in_place ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, memory);
}

/* OpenCL has no sub-buffers of sub-buffers, so a part of one is cut from its parent. */
static cl_mem create_part(const kn_buffer *buffer, uint64_t offset, uint64_t bytes, cl_int *error)
{
    const kn_cl *cl = buffer->context->cl;
    cl_mem parent = NULL;
    size_t origin = 0;
    *error = cl->clGetMemObjectInfo(buffer->handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    if (*error == CL_SUCCESS)
        *error = cl->clGetMemObjectInfo(buffer->handle, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
    if (*error != CL_SUCCESS)
        return NULL;
    return create_sub_buffer(buffer->context, parent ? parent : buffer->handle, origin + offset, bytes, error);
}

/* A first sub-buffer over all the bytes leaves no gaps between views. Without it, views still work. */
static void cover(kn_buffer *buffer)
{
    kiln_context *context = buffer->context;
    if (!context->quirks.keeps_gaps_between_sub_buffers || buffer->whole || buffer->is_adopted || buffer->guard_bytes)
        return;
    kn_lock(&context->ended_views.lock);
    if (!buffer->cover)
        buffer->cover = create_sub_buffer(context, buffer->handle, 0, buffer->bytes, &(cl_int){CL_SUCCESS});
    kn_unlock(&context->ended_views.lock);
}

kiln_status kiln_buffer_create_view(kiln_buffer *buffer, kiln_buffer **view, uint64_t offset, uint64_t bytes)
{
    KN_REQUIRE("create view", view);
    *view = NULL;
    kn_buffer *state = NULL;
    KN_RESOLVE("create view", state, buffer);
    kiln_context *context = state->context;
    const kiln_device_info *device = &context->device.info;
    KILN_TRY(kn_context_check(context, "create view"));
    KILN_TRY(kn_buffer_check_fit("create view", state, offset, bytes));
    if (offset % device->buffer_alignment != 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "create view: the offset is %" PRIu64 "; on %s it must be a multiple of %zu", offset,
                       device->name, device->buffer_alignment);
    if (bytes == 0)
        return create(context, view, 0, 0, NULL);
    cover(state);
    cl_int error = CL_SUCCESS;
    const kn_buffer fields = {.context = context,
                              .handle = create_part(state, offset, bytes, &error),
                              .bytes = bytes,
                              .in_place = state->in_place,
                              .root = state->root,
                              .start = state->start + offset,
                              .whole = state->whole ? state->whole : state};
    KILN_TRY(kn_context_status(context, error, "create view"));
    return kn_buffer_register(view, &fields);
}

kiln_status kn_buffer_check_fit(const char *op, const kn_buffer *buffer, uint64_t offset, uint64_t bytes)
{
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return KN_INVALID("%s: %" PRIu64 " bytes at offset %" PRIu64 " do not fit a buffer of %" PRIu64, op, bytes,
                          offset, buffer->bytes);
    return KILN_OK;
}

static void free_buffer(kn_buffer *buffer)
{
    kn_ended_views_drop(buffer);
    release_memory(buffer);
    free(buffer);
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
    kn_context_disown(context, &ended->link);
    bool is_view = ended->whole != NULL;
    kn_buffer *whole = is_view ? ended->whole : ended;
    if (is_view)
        kn_ended_views_add(ended);

    kn_lock(&context->lock);
    if (is_view)
        whole->views--;
    else
        whole->has_ended = true;
    bool is_unused = whole->has_ended && whole->views == 0;
    if (is_unused)
        context->counters.buffer_bytes -= whole->bytes;
    kn_unlock(&context->lock);
    if (is_unused)
        free_buffer(whole);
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

cl_mem kn_buffer_memory(const kiln_buffer *buffer)
{
    return state_of(buffer)->handle;
}
