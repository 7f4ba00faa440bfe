/* A buffer that Kiln allocates when debugging has guard bytes of its own. A view has none, since its neighbours are
 * data that other queues may be changing, and neither has an adopted buffer. The kernel gets those as a guarded copy.
 */
#include "runtime/launch/guard.h"

#include "base/arith.h"
#include "runtime/core/buffer.h"

#include <inttypes.h>

/* Each region of a launch has another value in its guard bytes, so that a copy from one's guard to another's shows.
 * Repeated, these values make negative floats and doubles of moderate size, which arithmetic in place changes. */
enum {
    HIGHEST_GUARD_VALUE = 0xc2,
    GUARD_VALUES = 16
};

#define NO_REGION SIZE_MAX

/* A region is the memory of one argument, or of several that overlap. */
typedef struct kn_guarded_region {
    uint64_t start; /* The bounds count as a kn_buffer's `start` does. */
    uint64_t end;
    size_t lowest_arg; /* The first arguments that begin at `start`, and that reach `end`. */
    size_t highest_arg;
    size_t arg_count;
    const kn_buffer *guarded; /* The buffer whose guard bytes lie around the region, or NULL if there is none. */
    kiln_buffer *copy;        /* That buffer, if it was made for this launch. */
    unsigned char guard_value;
    unsigned char *seen; /* The guard before the region and then the one after it, as the kernel left them. */
} kn_guarded_region;

/* Returns NULL for an argument that is no buffer. */
static const kn_buffer *buffer_at(const kiln_arg *args, size_t index)
{
    return args[index].kind == KILN_ARG_BUFFER ? kn_handle_object(args[index].as.buffer) : NULL;
}

static void add_to_region(kn_guarded_launch *launch, size_t index)
{
    kn_guarded_region *region = &launch->regions[launch->region_count];
    const kn_buffer *buffer = buffer_at(launch->given, index);
    launch->region_of[index] = launch->region_count;
    bool is_first = region->arg_count++ == 0;
    if (is_first || buffer->start < region->start) {
        region->start = buffer->start;
        region->lowest_arg = index;
    }
    if (is_first || buffer->start + buffer->bytes > region->end) {
        region->end = buffer->start + buffer->bytes;
        region->highest_arg = index;
    }
    if (buffer->guard_bytes)
        region->guarded = buffer;
}

/* Finds an argument that overlaps the region being gathered, and is not yet part of it. */
static bool find_overlap(size_t *index, const kn_guarded_launch *launch)
{
    const kn_guarded_region *region = &launch->regions[launch->region_count];
    const kn_buffer *member = buffer_at(launch->given, region->lowest_arg);
    for (*index = 0; *index < launch->kernel->arg_count; ++*index) {
        const kn_buffer *other = buffer_at(launch->given, *index);
        if (other && launch->region_of[*index] == NO_REGION && other->root == member->root &&
            (other == member || (other->start < region->end && other->start + other->bytes > region->start)))
            return true;
    }
    return false;
}

static void gather_regions(kn_guarded_launch *launch)
{
    for (size_t i = 0; i < launch->kernel->arg_count; i++) {
        launch->args[i] = launch->given[i];
        launch->region_of[i] = NO_REGION;
    }
    for (size_t i = 0; i < launch->kernel->arg_count; i++) {
        if (!buffer_at(launch->given, i) || launch->region_of[i] != NO_REGION)
            continue;
        add_to_region(launch, i);
        for (size_t other = 0; find_overlap(&other, launch);)
            add_to_region(launch, other);
        launch->regions[launch->region_count].guard_value =
            (unsigned char)(HIGHEST_GUARD_VALUE - launch->region_count % GUARD_VALUES);
        launch->region_count++;
    }
}

/* Adopted host memory can overlap at distances, and add up to sizes, that one buffer and its views cannot have. */
static bool can_copy(const kn_guarded_launch *launch, size_t region_index)
{
    const kn_guarded_region *region = &launch->regions[region_index];
    const kiln_device_info *device = &launch->queue->context->device.info;
    for (size_t i = 0; i < launch->kernel->arg_count; i++)
        if (launch->region_of[i] == region_index &&
            (buffer_at(launch->given, i)->start - region->start) % device->buffer_alignment != 0)
            return false;
    return region->end - region->start <= device->max_buffer_bytes;
}

/* Gives a region with no guard bytes a copy that has some, and points its arguments there. */
static kiln_status make_copy(kn_guarded_launch *launch, size_t region_index)
{
    kn_guarded_region *region = &launch->regions[region_index];
    if (region->guarded || !can_copy(launch, region_index))
        return KILN_OK;
    KILN_TRY(kiln_buffer_create(launch->queue->context, &region->copy, region->end - region->start, NULL));
    const kn_buffer *copy = kn_handle_object(region->copy);
    if (!copy->guard_bytes) {
        kiln_buffer_destroy(&region->copy);
        return KILN_OK;
    }
    region->guarded = copy;
    for (size_t i = 0; i < launch->kernel->arg_count; i++) {
        const kn_buffer *given = buffer_at(launch->given, i);
        if (launch->region_of[i] == region_index && given->bytes == copy->bytes)
            launch->args[i].as.buffer = region->copy;
        else if (launch->region_of[i] == region_index)
            KILN_TRY(kiln_buffer_create_view(region->copy, &launch->args[i].as.buffer, given->start - region->start,
                                             given->bytes));
    }
    return KILN_OK;
}

static bool is_copied(const kn_guarded_launch *launch, size_t index)
{
    return launch->region_of[index] != NO_REGION && launch->regions[launch->region_of[index]].copy;
}

/* Like every command of this file, the copy stays out of the timings and the trace. */
static kiln_status copy_buffer(kn_queue *queue, const kn_buffer *to, const kn_buffer *from)
{
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, "copy an argument");
    cl_int error = queue->context->cl->clEnqueueCopyBuffer(queue->handle, from->handle, to->handle, 0, 0,
                                                           (size_t)to->bytes, 0, NULL, event);
    return kn_command_end(&command, queue, error, false);
}

/* Adopted memory that kernels may only read can be memory that the host may only read. */
static kiln_status copy_back(kn_queue *queue, const kn_buffer *given, const kn_buffer *copy)
{
    cl_mem_flags flags = 0;
    cl_int error = queue->context->cl->clGetMemObjectInfo(given->handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    KILN_TRY(kn_context_status(queue->context, error, "copy an argument"));
    return flags & CL_MEM_READ_ONLY ? KILN_OK : copy_buffer(queue, given, copy);
}

/* Side 0 is the guard before the buffer, and side 1 the guard after it. */
static size_t guard_offset(const kn_buffer *guarded, size_t side)
{
    return side == 0 ? 0 : (size_t)(guarded->guard_bytes + guarded->bytes);
}

static kiln_status set_guards(kn_queue *queue, kn_guarded_region *region)
{
    const kn_buffer *guarded = region->guarded;
    KILN_TRY(KN_NEW(region->seen, 2 * guarded->guard_bytes));
    for (size_t side = 0; side < 2; side++) {
        kn_command command;
        cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, "set guard bytes");
        cl_int error = queue->context->cl->clEnqueueFillBuffer(queue->handle, guarded->root, &region->guard_value, 1,
                                                               guard_offset(guarded, side),
                                                               (size_t)guarded->guard_bytes, 0, NULL, event);
        KILN_TRY(kn_command_end(&command, queue, error, false));
    }
    return KILN_OK;
}

static kiln_status read_guards(kn_queue *queue, const kn_guarded_region *region)
{
    const kn_buffer *guarded = region->guarded;
    size_t bytes = (size_t)guarded->guard_bytes;
    for (size_t side = 0; side < 2; side++) {
        kn_command command;
        cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, "read guard bytes");
        cl_int error =
            queue->context->cl->clEnqueueReadBuffer(queue->handle, guarded->root, CL_FALSE, guard_offset(guarded, side),
                                                    bytes, region->seen + side * bytes, 0, NULL, event);
        KILN_TRY(kn_command_end(&command, queue, error, false));
    }
    return KILN_OK;
}

static kiln_status prepare(kn_guarded_launch *launch)
{
    size_t count = launch->kernel->arg_count;
    KILN_TRY(KN_NEW(launch->args, count));
    KILN_TRY(KN_NEW(launch->regions, count));
    KILN_TRY(KN_NEW(launch->region_of, count));
    gather_regions(launch);
    for (size_t i = 0; i < launch->region_count; i++) {
        KILN_TRY(make_copy(launch, i));
        if (launch->regions[i].guarded)
            KILN_TRY(set_guards(launch->queue, &launch->regions[i]));
    }
    for (size_t i = 0; i < count; i++)
        if (is_copied(launch, i))
            KILN_TRY(copy_buffer(launch->queue, buffer_at(launch->args, i), buffer_at(launch->given, i)));
    return KILN_OK;
}

static kiln_status collect(const kn_guarded_launch *launch)
{
    for (size_t i = 0; i < launch->kernel->arg_count; i++)
        if (is_copied(launch, i))
            KILN_TRY(copy_back(launch->queue, buffer_at(launch->given, i), buffer_at(launch->args, i)));
    for (size_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].guarded)
            KILN_TRY(read_guards(launch->queue, &launch->regions[i]));
    return KILN_OK;
}

/* The offsets count from the start of the argument that lies next to the guard. */
static kiln_status report_damage(const kn_guarded_launch *launch, const kn_guarded_region *region, size_t side,
                                 size_t first, size_t last)
{
    size_t index = side == 0 ? region->lowest_arg : region->highest_arg;
    const kn_parameter *parameter = &launch->kernel->parameters[index];
    uint64_t bytes = kiln_buffer_size(launch->given[index].as.buffer);
    int64_t origin = side == 0 ? -(int64_t)region->guarded->guard_bytes : (int64_t)bytes;
    char declaration[sizeof parameter->type + sizeof parameter->name + 8] = "";
    if (parameter->kind != KN_TAKES_ANYTHING)
        snprintf(declaration, sizeof declaration, " (%s %s)", parameter->type, parameter->name);
    return KN_INVALID("%s: the kernel wrote %s of argument %zu%s, which has %" PRIu64 " bytes, at offsets %" PRId64
                      " to %" PRId64 "%s",
                      launch->op, side == 0 ? "before the start" : "past the end", index, declaration, bytes,
                      origin + (int64_t)first, origin + (int64_t)last,
                      region->arg_count > 1 ? ", through it or through another argument that overlaps it" : "");
}

static kiln_status check_guards(const kn_guarded_launch *launch, const kn_guarded_region *region)
{
    size_t bytes = (size_t)region->guarded->guard_bytes;
    for (size_t side = 0; side < 2; side++) {
        const unsigned char *seen = region->seen + side * bytes;
        if (seen[0] == region->guard_value && memcmp(seen, seen + 1, bytes - 1) == 0)
            continue;
        size_t first = 0;
        size_t last = bytes - 1;
        while (seen[first] == region->guard_value)
            first++;
        while (seen[last] == region->guard_value)
            last--;
        return report_damage(launch, region, side, first, last);
    }
    return KILN_OK;
}

static kiln_status await_queue(const kn_guarded_launch *launch)
{
    kn_queue_drain(launch->queue);
    return kn_queue_status(launch->queue, UINT64_MAX, launch->op);
}

static kiln_status examine(const kn_guarded_launch *launch)
{
    KILN_TRY(await_queue(launch));
    if (launch->region_count == 0)
        return KILN_OK;
    kiln_status status = collect(launch);
    if (status != KILN_OK)
        return KN_FAIL(status, "%s: %s", launch->op, kiln_last_error());
    KILN_TRY(await_queue(launch));
    for (size_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].guarded)
            KILN_TRY(check_guards(launch, &launch->regions[i]));
    return KILN_OK;
}

/* After a failure, reads into the regions may still be under way. */
static void release(kn_guarded_launch *launch)
{
    kn_queue_drain(launch->queue);
    for (size_t i = 0; launch->region_count > 0 && i < launch->kernel->arg_count; i++)
        if (is_copied(launch, i) && launch->args[i].as.buffer != launch->given[i].as.buffer)
            kiln_buffer_destroy(&launch->args[i].as.buffer);
    for (size_t i = 0; i < launch->region_count; i++) {
        kiln_buffer_destroy(&launch->regions[i].copy);
        free(launch->regions[i].seen);
    }
    free(launch->args);
    free(launch->regions);
    free(launch->region_of);
    kn_unlock(&launch->queue->context->debug_lock);
}

kiln_status kn_guarded_launch_begin(kn_guarded_launch *launch, kn_queue *queue, const kiln_kernel *kernel,
                                    const kiln_arg *args)
{
    *launch = (kn_guarded_launch){.queue = queue, .kernel = kernel, .given = args};
    snprintf(launch->op, sizeof launch->op, "launch %s", kernel->name);
    /* Earlier work may await a launch that another thread has yet to make, so this wait comes before the lock. */
    KILN_TRY(await_queue(launch));
    kn_lock(&queue->context->debug_lock);
    kiln_status status = prepare(launch);
    if (status != KILN_OK)
        return kn_guarded_launch_end(launch, KN_FAIL(status, "%s: %s", launch->op, kiln_last_error()));
    /* If the kernel crashes the process or never ends, this is the last message. */
    kn_log(&queue->context->logger, KILN_LOG_DEBUG, "launching %s", kernel->name);
    return KILN_OK;
}

kiln_status kn_guarded_launch_end(kn_guarded_launch *launch, kiln_status status)
{
    if (status == KILN_OK)
        status = examine(launch);
    KN_KEEPING_MESSAGE(release(launch));
    /* An application may fall back on other code without showing the message. */
    if (status != KILN_OK)
        kn_log(&launch->queue->context->logger, KILN_LOG_ERROR, "%s", kiln_last_error());
    return status;
}
