#include "runtime/open/lifecycle.h"

#include "base/arith.h"
#include "runtime/core/buffer.h"
#include "runtime/host/host.h"
#include "runtime/image/image.h"
#include "runtime/open/device_list.h"
#include "runtime/program/program.h"
#include "runtime/tune/choices.h"
#include "runtime/tune/clblast.h"
#include "runtime/verify/verifier.h"

#include <kiln/interop.h>

#include <stdlib.h>
#include <string.h>

enum {
    KNOWN_REQUIREMENTS = KILN_REQUIRE_GPU | KILN_REQUIRE_IMAGES | KILN_REQUIRE_DOUBLE | KILN_REQUIRE_COMPILER,
    SCRATCH_MEMORY_SHARE = 16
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

static kiln_status resolve_debug(bool *debug)
{
    const char *asked = kn_env("KILN_DEBUG");
    if (*debug || !asked)
        return KILN_OK;
    if (strcmp(asked, "0") != 0 && strcmp(asked, "1") != 0)
        return KN_INVALID("open: KILN_DEBUG is \"%s\"; it must be 0 or 1", asked);
    *debug = strcmp(asked, "1") == 0;
    return KILN_OK;
}

static uint64_t scratch_limit_for(const kiln_device_info *device, const kiln_open_params *resolved)
{
    /* Scratch from a pool may be larger than was asked for, and its guard bytes would then be too far away. */
    if (resolved->debug)
        return 0;
    return resolved->scratch_bytes == KILN_BYTES_AUTO ? device->memory_bytes / SCRATCH_MEMORY_SHARE
                                                      : resolved->scratch_bytes;
}

static kiln_status allocate(kiln_context **context)
{
    KILN_TRY(KN_NEW(*context, 1));
    kiln_context *made = *context;
    kn_watch_for_fork();
    made->generation = kn_fork_generation();
    kn_mutex_init(&made->lock);
    kn_mutex_init(&made->debug_lock);
    kn_mutex_init(&made->queues_lock);
    kn_mutex_init(&made->host_lock);
    kn_list_init(&made->buffers);
    kn_list_init(&made->images);
    kn_list_init(&made->samplers);
    kn_list_init(&made->fences);
    kn_list_init(&made->queues);
    kn_profile_init(&made->profile);
    kn_worker_init(&made->builder);
    kn_worker_init(&made->notifier);
    kn_worker_init(&made->watcher);
    kn_staging_init(&made->staging);
    kn_ended_views_init(&made->ended_views);
    KILN_TRY(kn_programs_create(made));
    return kn_choices_create(&made->choices);
}

static kiln_status load_clblast(kiln_context *context, const char *path)
{
    const kn_device *device = &context->device;
    if (device->is_host)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "CLBlast is not loaded, since it needs an OpenCL driver and this is the host device");
    if (device->driver && *device->driver)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "CLBlast is not loaded, since it would start a driver that was rejected");
    if (device->info.loop_cap)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "CLBlast is not loaded, since this driver would cut its loops short");
    return kn_clblast_load(context, path && *path ? path : kn_env("KILN_CLBLAST_PATH"));
}

/* A context opens without CLBlast if that cannot be loaded. */
static kiln_status offer_clblast(kiln_context *context, const kiln_open_params *params)
{
    kiln_status status = params->use_clblast ? load_clblast(context, params->clblast_path) : KILN_OK;
    snprintf(context->clblast_error, sizeof context->clblast_error, "%s",
             params->use_clblast ? kiln_last_error() : "CLBlast was not asked for");
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    kn_log(&context->logger, KILN_LOG_WARN, "%s", context->clblast_error);
    return KILN_OK;
}

/* Creates the OpenCL context, unless one has been adopted, and the default queue. */
static kiln_status create_context(kiln_context *context)
{
    const kn_device *device = &context->device;
    /* A driver's list ends after the platform. */
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform,
                                                device->is_host ? KN_CONTEXT_HOST_THREADS : 0,
                                                (cl_context_properties)device->info.compute_units, 0};
    cl_int error = CL_SUCCESS;
    if (!context->handle)
        context->handle = context->cl->clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
    if (error != CL_SUCCESS)
        KILN_TRY(kn_context_check_process(context, "open the device"));
    /* This is how a card in an exclusive mode refuses, and it is no loss. */
    if ((error == CL_INVALID_DEVICE || error == CL_DEVICE_NOT_AVAILABLE) && !context->is_bare)
        return KN_FAIL(KILN_ERR_NO_DEVICE,
                       "open the device: the driver reports error %d; another program or isolated context may have %s "
                       "to itself",
                       (int)error, device->info.name);
    KILN_TRY(kn_cl_status(error, "open the device"));
    context->staging.source = (kn_staging_source){context->cl, context->handle, device->id,
                                                  device->proxy ? kn_proxy_heap(device->proxy) : NULL};
    return kiln_queue_create(context, &context->default_queue);
}

static kiln_status create_context_in_driver(kiln_context *context)
{
    kn_crash_marker marker = {0};
    kn_hash subject = kn_start_subject(&context->isolation);
    if (!context->device.proxy)
        kn_crash_marker_set(&marker, &context->isolation, &subject);
    kn_driver_enter(&context->device);
    kiln_status status = create_context(context);
    kn_driver_leave(&context->device);
    kn_crash_marker_clear(&marker);
    if (kn_context_has_crashed(context))
        kn_crash_marker_leave(&context->isolation, &subject);
    return status;
}

static kiln_status start(kiln_context *context, const kiln_open_params *resolved)
{
    const kn_device *device = &context->device;
    context->cl = device->cl;
    KILN_TRY(kn_quirks_query(&context->quirks, device));
    if (device->proxy)
        kn_proxy_serve(device->proxy, device, &context->quirks);
    context->hints = kn_hints_for(device, resolved->family);
    context->scratch_limit = scratch_limit_for(&device->info, resolved);
    context->debug = resolved->debug;
    KILN_TRY(device->is_host ? create_context(context) : create_context_in_driver(context));
    kn_log(&context->logger, KILN_LOG_INFO, "opened %s (%s, driver %s)", device->info.name, device->info.platform,
           device->info.driver_version);
    return offer_clblast(context, resolved);
}

/* The context owns its device's proxy, unless it is bare. */
static void release_device(kiln_context *context)
{
    if (context->handle)
        context->cl->clReleaseContext(context->handle);
    context->handle = NULL;
    if (!context->is_bare)
        kn_proxy_destroy(context->device.proxy);
    kn_device_release(&context->device);
}

/* An isolated driver may hang in opening the device, or in loading CLBlast. */
static kiln_status start_unless_cancelled(kiln_context *context, kn_prober *prober)
{
    kn_proxy *proxy = context->device.proxy;
    if (!proxy)
        return start(context, prober->params);
    kn_proxy_allow_cancelling(proxy, kn_prober_proceeds, prober);
    kiln_status status = start(context, prober->params);
    kn_proxy_allow_cancelling(proxy, NULL, NULL);
    const kn_proxy_loss *loss = kn_proxy_loss_of(proxy);
    if (loss && loss->cause == KN_END_ASKED)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while opening %s", context->device.info.name);
    return status;
}

/* A device that has a good verdict may still refuse to open, as when another program has it to itself. */
static kiln_status start_or_take_host(kiln_context *context, kn_prober *prober)
{
    const kiln_open_params *resolved = prober->params;
    kiln_status status = start_unless_cancelled(context, prober);
    if (status == KILN_OK || status == KILN_ERR_CANCELLED || context->default_queue || context->device.is_host ||
        !kn_host_is_offered())
        return status;
    char *advice = kn_format("%s could not be opened: %s", context->device.info.name, kiln_last_error());
    kn_device host = {0};
    bool stands_in = false;
    KN_KEEPING_MESSAGE(stands_in = advice && kn_host_describe(&host, resolved) == KILN_OK &&
                                   kn_host_may_stand_in(&host, resolved));
    host.advice = advice;
    if (!stands_in) {
        kn_device_release(&host);
        return status;
    }
    kn_log(&context->logger, KILN_LOG_WARN, "using the host device, since %s", advice);
    release_device(context);
    context->lost = false;
    context->device = host;
    return start(context, resolved);
}

static kiln_status start_bare(kiln_context **context, const kn_device *device, cl_context adopted)
{
    KILN_TRY(allocate(context));
    KILN_TRY(kn_device_query(&(*context)->device, device->cl, device->platform, device->id));
    (*context)->device.proxy = device->proxy;
    (*context)->device.is_host = device->is_host; /* A driver may give another name at each query. */
    (*context)->device.info.compute_units = device->info.compute_units; /* The host's may have been capped. */
    (*context)->is_bare = true;
    if (adopted)
        KILN_TRY(kn_cl_status(device->cl->clRetainContext(adopted), "adopt context"));
    (*context)->handle = adopted;
    return start(*context, &(kiln_open_params)KILN_OPEN_PARAMS_INIT);
}

kiln_status kn_context_open_bare(kiln_context **context, const kn_device *device, cl_context adopted)
{
    if (start_bare(context, device, adopted) == KILN_OK)
        return KILN_OK;
    return KN_FAIL(KILN_ERR_NO_DEVICE, "%s; another program may have the device to itself", kiln_last_error());
}

/* The host device's cap on threads holds for verification too. A bad KILN_HOST_THREADS concerns only that device. */
static kiln_status start_verifier(kiln_context *context, kiln_open_params resolved)
{
    uint32_t threads = kn_processor_count();
    kn_host_cap_threads(&threads, resolved.host_threads);
    resolved.host_threads = threads;
    return kn_verifier_create(context, &resolved);
}

/* The caller destroys the bundle, and after a failure closes the context. */
static kiln_status open_context(kiln_context **context, kiln_bundle **bundle, const kiln_open_params *params,
                                const kn_adoption *adoption)
{
    kiln_open_params resolved = KILN_OPEN_PARAMS_INIT;
    KILN_TRY(kn_take_params("open", &resolved, params));
    KILN_TRY(resolve_family(&resolved.family));
    KILN_TRY(resolve_debug(&resolved.debug));
    KILN_TRY(kn_verify_resolve(&resolved));
    if (resolved.require & ~(unsigned)KNOWN_REQUIREMENTS)
        return KN_INVALID("open: require is 0x%x, which has unknown flags", resolved.require);

    if (adoption && resolved.isolation == KILN_ISOLATION_ON)
        return KN_INVALID("adopt context: isolation is KILN_ISOLATION_ON, but the cl_context is in this process");
    if (adoption && resolved.isolation == KILN_ISOLATION_AUTO)
        resolved.isolation = KILN_ISOLATION_OFF;

    KILN_TRY(allocate(context));
    kiln_context *made = *context;
    KILN_TRY(kn_isolation_init(&made->isolation, &resolved));
    made->logger = made->isolation.logger;
    kn_bundles_read(bundle, &resolved, &made->logger);
    KILN_TRY(kn_cache_init(&made->programs->cache, &resolved));
    KILN_TRY(kn_profile_enable(&made->profile, resolved.time_kernels));

    kn_prober prober = {.isolation = &made->isolation, .params = &resolved, .bundle = *bundle};
    KILN_TRY(adoption ? kn_device_adopt(made, &prober, adoption) : kn_device_find(&made->device, &prober));
    KILN_TRY(adoption ? start(made, &resolved) : start_or_take_host(made, &prober));
    if (made->device.proxy)
        kn_proxy_end_opening(made->device.proxy, &made->device);
    KILN_TRY(start_verifier(made, resolved));
    /* Work on the host would be missing from a profile, and speeds that are not stored could move it from run to run.
     */
    made->offers_host =
        !adoption && !made->profile.enabled && made->isolation.state_dir && kn_host_may_help(&made->device, &resolved);
    made->host_threads = resolved.host_threads;
    KILN_TRY(kn_bundles_hand_over(made, *bundle));
    return adoption ? KILN_OK : kn_report_progress("open", resolved.progress, resolved.progress_user, 1);
}

static kiln_status open_or_close(kiln_context **context, const kiln_open_params *params, const kn_adoption *adoption)
{
    *context = NULL;
    kiln_bundle *bundle = NULL;
    kiln_status status = open_context(context, &bundle, params, adoption);
    kiln_bundle_destroy(&bundle);
    if (status != KILN_OK)
        kiln_close(context);
    return status;
}

kiln_status kiln_open(kiln_context **context, const kiln_open_params *params)
{
    KN_REQUIRE("open", context);
    return open_or_close(context, params, NULL);
}

kiln_status kiln_adopt_context(kiln_context **context, cl_context handle, cl_device_id device,
                               const kiln_open_params *params)
{
    KN_REQUIRE("adopt context", context);
    return open_or_close(context, params, &(kn_adoption){handle, device});
}

/* What the device still uses cannot be freed. The application's callbacks have all run once this returns. */
static void leave_behind(kiln_context *context)
{
    kn_worker_stop(&context->programs->storer);
    kn_log(&context->logger, KILN_LOG_WARN, "%s goes on with the abandoned work, and the context's memory stays in use",
           context->device.info.name);
    context->logger = context->isolation.logger = (kn_logger){0};
}

static void destroy(kiln_context *context)
{
    if (context->device.proxy && !context->is_bare)
        kn_proxy_begin_closing(context->device.proxy);
    kn_worker_stop(&context->builder);
    kn_worker_stop(&context->notifier);
    if (kn_queues_are_stuck(context)) {
        leave_behind(context);
        return;
    }
    kn_worker_stop(&context->watcher);
    kn_queues_destroy(context);
    if (kn_context_take_unreported(context, "close") != KILN_OK)
        kn_log(&context->logger, KILN_LOG_ERROR, "%s", kiln_last_error());
    kn_staging_release(&context->staging);
    kn_fences_destroy(context);
    for (const kn_buffer *buffer; (buffer = kn_list_first(&context->buffers));)
        kiln_buffer_destroy(&(kiln_buffer *){buffer->self});
    for (const kn_image *image; (image = kn_list_first(&context->images));)
        kiln_image_destroy(&(kiln_image *){image->self});
    for (const kn_sampler *sampler; (sampler = kn_list_first(&context->samplers));)
        kiln_sampler_destroy(&(kiln_sampler *){sampler->self});
    kn_programs_destroy(context);
    kn_verifier_destroy(context);
    kn_clblast_release(context);
    kn_choices_destroy(&context->choices);
    kn_ended_views_release(context);
    kn_profile_release(&context->profile, &context->logger);
    release_device(context);
    kn_isolation_release(&context->isolation);
    kn_worker_destroy(&context->builder);
    kn_worker_destroy(&context->notifier);
    kn_worker_destroy(&context->watcher);
    kn_mutex_destroy(&context->lock);
    kn_mutex_destroy(&context->debug_lock);
    kn_mutex_destroy(&context->queues_lock);
    kn_mutex_destroy(&context->host_lock);
    free(context);
}

void kiln_close(kiln_context **context)
{
    if (context && *context && !kn_context_is_inherited(*context)) {
        if ((*context)->host)
            KN_KEEPING_MESSAGE(destroy((*context)->host));
        KN_KEEPING_MESSAGE(destroy(*context));
    }
    if (context)
        *context = NULL;
}
