/* The checks, lists and counters of an open context. open/lifecycle.c opens and closes it. */
#include "runtime/core/context.h"

#include "runtime/isolation/verdict.h"

#include <string.h>

bool kn_context_is_inherited(const kiln_context *context)
{
    return context->generation != kn_fork_generation();
}

static void note_death(const kiln_context *context, const kn_proxy_loss *loss)
{
    const char *name = context->device.info.name;
    kn_log(&context->logger, loss->cause == KN_END_ASKED ? KILN_LOG_INFO : KILN_LOG_ERROR, "%s was lost: %s", name,
           loss->text);
    kn_hash subject = kn_device_subject(&context->isolation, &context->device);
    if (loss->cause == KN_END_FAULT && loss->ran_only_trusted &&
        kn_verdict_note_death(&context->isolation, &subject, loss->text))
        kn_log(&context->logger, KILN_LOG_WARN, "%s keeps dying, and is left out for a while", name);
}

kiln_status kn_context_check_process(kiln_context *context, const char *op)
{
    const kn_proxy_loss *loss = kn_proxy_loss_of(context->device.proxy);
    if (!loss)
        return KILN_OK;
    context->lost = true;
    if (!atomic_exchange(&context->has_noted_death, true))
        note_death(context, loss);
    return KN_FAIL(KILN_ERR_DEVICE_LOST, "%s: %s was lost: %s", op, context->device.info.name, loss->text);
}

bool kn_context_has_crashed(const kiln_context *context)
{
    const kn_proxy_loss *loss = kn_proxy_loss_of(context->device.proxy);
    return loss && loss->cause == KN_END_FAULT;
}

void kiln_context_abandon(kiln_context *context)
{
    if (!context || kn_context_is_inherited(context))
        return;
    if (context->device.proxy)
        kn_proxy_abandon(context->device.proxy);
    for (kiln_context *each = context; each; each = each->host) {
        each->is_abandoned = true;
        each->lost = true;
    }
}

cl_int kn_set_object_argument(const kiln_context *context, cl_kernel kernel, cl_uint index, void *object)
{
    return context->device.proxy ? kn_proxy_set_object(kernel, index, object)
                                 : context->cl->clSetKernelArg(kernel, index, sizeof object, &object);
}

kiln_status kn_context_check(kiln_context *context, const char *op)
{
    KN_REQUIRE(op, context);
    if (kn_context_is_inherited(context))
        return KN_INHERITED(op, "the context");
    KILN_TRY(kn_context_check_process(context, op));
    if (context->is_abandoned)
        return KN_FAIL(KILN_ERR_DEVICE_LOST, "%s: the context on %s was abandoned", op, context->device.info.name);
    if (context->lost)
        return KN_FAIL(KILN_ERR_DEVICE_LOST, "%s: %s was lost; close it and open it again", op,
                       context->device.info.name);
    return KILN_OK;
}

kiln_status kn_context_advise_driver(const kiln_context *context)
{
    if (context->device.advice)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s; the host device is in use because %s", kiln_last_error(),
                       context->device.advice);
    return KN_FAIL(KILN_ERR_NO_DEVICE, "%s; open a device with KILN_REQUIRE_COMPILER instead, which needs %s",
                   kiln_last_error(), kn_opencl_driver_advice);
}

void kn_context_own(kiln_context *context, kn_link *list, kn_link *link)
{
    kn_lock(&context->lock);
    kn_list_append(list, link);
    kn_unlock(&context->lock);
}

void kn_context_disown(kiln_context *context, kn_link *link)
{
    kn_lock(&context->lock);
    kn_list_remove(link);
    kn_unlock(&context->lock);
}

void kn_context_keep_unreported(kiln_context *context, const kn_failure *failure)
{
    kn_lock(&context->lock);
    context->unreported = *failure;
    context->has_unreported = true;
    kn_unlock(&context->lock);
}

kiln_status kn_context_take_unreported(kiln_context *context, const char *op)
{
    if (!context->has_unreported)
        return KILN_OK;
    kn_lock(&context->lock);
    kiln_status status = KN_FAIL(context->unreported.status, "%s: work failed on a queue that has been destroyed: %s",
                                 op, context->unreported.message);
    context->has_unreported = false;
    kn_unlock(&context->lock);
    return status;
}

const kiln_device_info *kiln_context_device(const kiln_context *context)
{
    return context ? &context->device.info : NULL;
}

const kiln_launch_hints *kiln_context_hints(const kiln_context *context)
{
    return context ? &context->hints : NULL;
}

void kiln_context_log(const kiln_context *context, kiln_log_level level, const char *message)
{
    if (context && message && level >= KILN_LOG_ERROR && level <= KILN_LOG_DEBUG)
        kn_log(&context->logger, level, "%s", message);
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
    if (kn_context_is_inherited(context))
        return KN_INHERITED("counters", "the context");
    kiln_counters current = KILN_COUNTERS_INIT;
    KILN_TRY(kn_take_params("counters", &current, counters));
    kn_lock(&context->lock);
    current = context->counters;
    kn_unlock(&context->lock);
    current.size = counters->size;
    memcpy(counters, &current, current.size);
    return KILN_OK;
}
