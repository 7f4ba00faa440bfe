#include "runtime/context.h"

#include "base/arith.h"
#include "base/memory.h"
#include "runtime/buffer.h"
#include "runtime/cache.h"
#include "runtime/device_list.h"
#include "runtime/image.h"
#include "runtime/program.h"
#include "runtime/queue.h"

#include <string.h>

enum {
    KNOWN_REQUIREMENTS = KILN_REQUIRE_GPU | KILN_REQUIRE_IMAGES | KILN_REQUIRE_DOUBLE,
    SLICE_ELEMENTS = 1 << 30 /* keeps every index within a launch in 31 bits */
};

static kiln_status resolve_family(kiln_family *family)
{
    if ((unsigned)*family > KILN_FAMILY_GPU)
        return KN_INVALID("open: family %d is not a kiln_family", (int)*family);
    const char *forced = kn_env("KILN_KERNELS");
    if (*family != KILN_FAMILY_AUTO || !forced)
        return KILN_OK;
    if (strcmp(forced, "cpu") != 0 && strcmp(forced, "gpu") != 0)
        return KN_INVALID("open: KILN_KERNELS is \"%s\"; it must be cpu or gpu", forced);
    *family = strcmp(forced, "cpu") == 0 ? KILN_FAMILY_CPU : KILN_FAMILY_GPU;
    return KILN_OK;
}

static kiln_launch_hints hints_for(const kiln_device_info *device, kiln_family family)
{
    kiln_launch_hints hints = {
        .family = family, .vector_width = 4, .group_size = 256, .slice_elements = SLICE_ELEMENTS};
    if (family == KILN_FAMILY_AUTO)
        hints.family = device->kind == KILN_DEVICE_CPU ? KILN_FAMILY_CPU : KILN_FAMILY_GPU;
    if (device->vector_width >= 8)
        hints.vector_width = device->vector_width >= 16 ? 16 : 8;
    while (hints.group_size > 1 && hints.group_size > KN_MIN(device->max_group_size, device->max_group_extent[0]))
        hints.group_size = hints.group_size > 16 ? hints.group_size / 4 : 1;
    return hints;
}

static kiln_status attach_new(kiln_context *context, const kiln_open_params *params, const void *user)
{
    (void)user;
    KN_TRY(kn_device_find(&context->device, params));
    const kn_device *device = &context->device;
    context->cl = device->cl;

    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform, 0};
    cl_int error = CL_SUCCESS;
    context->handle = context->cl->clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
    return kn_cl_status(error, "open the device");
}

static kiln_status open_device(kiln_context *context, const kiln_open_params *params, kn_attach_fn attach,
                               const void *user)
{
    KN_TRY(kn_cache_find_dir(&context->cache_dir, params->cache_dir));
    KN_TRY(attach(context, params, user));
    const kn_device *device = &context->device;
    context->hints = hints_for(&device->info, params->family);
    KN_TRY(kiln_queue_create(context, &context->default_queue));
    kn_log(&context->logger, KILN_LOG_INFO, "opened %s (%s, driver %s)", device->info.name, device->info.platform,
           device->info.driver_version);
    return KILN_OK;
}

kiln_status kiln_open(kiln_context **context, const kiln_open_params *params)
{
    return kn_context_open(context, params, attach_new, NULL);
}

kiln_status kn_context_open(kiln_context **context, const kiln_open_params *params, kn_attach_fn attach,
                            const void *user)
{
    KN_REQUIRE("open", context);
    *context = NULL;
    kiln_open_params resolved = KILN_OPEN_PARAMS_INIT;
    KN_TRY(kn_take_params("open", &resolved, params));
    KN_TRY(resolve_family(&resolved.family));
    if (resolved.require & ~(unsigned)KNOWN_REQUIREMENTS)
        return KN_INVALID("open: require is 0x%x, which has unknown flags", resolved.require);

    kiln_context *opened = NULL;
    KN_TRY(KN_NEW(opened, 1));
    opened->logger = kn_logger_make(resolved.log, resolved.log_user);
    kn_mutex_init(&opened->lock);
    kn_mutex_init(&opened->queues_lock);
    kn_list_init(&opened->buffers);
    kn_list_init(&opened->images);
    kn_list_init(&opened->samplers);
    kn_list_init(&opened->programs);
    kn_list_init(&opened->queues);

    kn_signals_keep();
    kiln_status status = open_device(opened, &resolved, attach, user);
    kn_signals_restore();
    if (status != KILN_OK)
        kiln_close(&opened);
    *context = opened;
    return status;
}

void kiln_close(kiln_context **context)
{
    if (!context || !*context)
        return;
    kiln_context *closing = *context;
    kn_queues_destroy(closing);
    kn_buffers_destroy(closing);
    kn_images_destroy(closing);
    kn_samplers_destroy(closing);
    kn_programs_destroy(closing);
    if (closing->handle)
        closing->cl->clReleaseContext(closing->handle);
    kn_device_release(&closing->device);
    kn_mutex_destroy(&closing->lock);
    kn_mutex_destroy(&closing->queues_lock);
    free(closing->cache_dir);
    free(closing);
    *context = NULL;
}

const kiln_device_info *kiln_context_device(const kiln_context *context)
{
    return context ? &context->device.info : NULL;
}

const kiln_launch_hints *kiln_context_hints(const kiln_context *context)
{
    return context ? &context->hints : NULL;
}

kiln_queue *kiln_default_queue(kiln_context *context)
{
    return context ? context->default_queue : NULL;
}

void kn_count(kiln_context *context, uint64_t *counter)
{
    kn_lock(&context->lock);
    ++*counter;
    kn_unlock(&context->lock);
}

kiln_status kiln_context_counters(kiln_context *context, kiln_counters *counters)
{
    KN_REQUIRE("counters", context);
    KN_REQUIRE("counters", counters);
    kiln_counters current = KILN_COUNTERS_INIT;
    KN_TRY(kn_take_params("counters", &current, counters));
    kn_lock(&context->lock);
    current = context->counters;
    kn_unlock(&context->lock);
    current.size = counters->size;
    memcpy(counters, &current, current.size);
    return KILN_OK;
}
