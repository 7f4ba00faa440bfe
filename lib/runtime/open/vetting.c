#include "runtime/open/vetting.h"

#include "runtime/isolation/helper.h"
#include "runtime/isolation/shortage.h"
#include "runtime/open/device_list.h"
#include "runtime/open/probe.h"

#include <string.h>

static const char running_a_test[] = "running a test";
static const double wait_seconds = 0.02;

static bool proceed(void *user)
{
    kn_vetting *vetting = user;
    kn_probe_lock_beat(&vetting->lock);
    return !vetting->params->progress || vetting->params->progress(vetting->params->progress_user, vetting->done);
}

static const char *name_of(const char *driver, const kn_device *device)
{
    return device ? device->info.name : *driver ? driver : "the installed drivers";
}

/* `device` is NULL for the listing of a driver. */
static kiln_status ask_helper(kn_vetting *vetting, const char *driver, const kn_device *device, const kn_item *bundled,
                              kn_verdict *verdict)
{
    kn_errand errand = {.doing = device ? running_a_test : "listing its devices",
                        .seconds = vetting->guard->probe_seconds,
                        .proceed = proceed,
                        .user = vetting};
    errand.fields[KN_ERRAND_TASK] = kn_text_span(device ? "probe" : "list");
    errand.fields[KN_ERRAND_DRIVER] = kn_text_span(driver);
    kn_hash fingerprint = device ? kn_device_fingerprint(device) : (kn_hash){0};
    errand.fields[KN_ERRAND_DEVICE] = (kn_span){fingerprint.bytes, KN_HASH_BYTES};
    errand.fields[KN_ERRAND_ITEM] = bundled ? bundled->record : (kn_span){NULL, 0};
    if (!device)
        errand.fields[KN_ERRAND_LIBRARIES] = kn_guard_libraries(vetting->guard);
    if (vetting->guard->helper)
        kn_log(&vetting->guard->logger, KILN_LOG_INFO, "testing %s in the helper", name_of(driver, device));
    kn_bytes product;
    kiln_status status = kn_helper_run(vetting->guard, &errand, verdict, &product);
    free(product.data);
    vetting->done += (1 - vetting->done) / 3; /* how many tests there will be is not known */
    return status;
}

static kiln_status probe(kn_vetting *vetting, const kn_device *device, const kn_item *bundled, kn_verdict *verdict)
{
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    kiln_status status = ask_helper(vetting, device->driver, device, bundled, verdict);
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    status = kn_probe(device, vetting->adopted, bundled, verdict);
    if (status != KILN_OK)
        kn_verdict_set_failure(verdict, status, running_a_test);
    kn_verdict_excuse(verdict);
    return KILN_OK;
}

/* KILN_ERR_UNSUPPORTED means that a listing could not be tried. */
static kiln_status test(kn_vetting *vetting, const char *driver, const kn_device *device, kn_verdict *verdict)
{
    if (!device)
        return ask_helper(vetting, driver, NULL, NULL, verdict);
    const kn_item *bundled = kn_probe_find(vetting->guard->bundle, device);
    KILN_TRY(probe(vetting, device, bundled, verdict));
    /* The fault may be the bundle's. */
    return bundled && verdict->finding != KN_GOOD ? probe(vetting, device, NULL, verdict) : KILN_OK;
}

static bool recall(const kn_vetting *vetting, const kn_hash *subject, kn_verdict *verdict)
{
    if (!kn_verdict_recall(vetting->guard, subject, verdict))
        return false;
    return verdict->finding != KN_GOOD || !vetting->distrust || !vetting->guard->helper;
}

/* Waits until there is a verdict, or else until it is this start's turn to test, which is KILN_ERR_NOT_READY. */
static kiln_status await_verdict(kn_vetting *vetting, const kn_hash *subject, const char *name, kn_verdict *verdict)
{
    for (bool is_first = true; !recall(vetting, subject, verdict); is_first = false) {
        /* The last owner may have stored its verdict just now. */
        if (kn_probe_lock_try(&vetting->lock, vetting->guard, subject))
            return recall(vetting, subject, verdict) ? KILN_OK : KILN_ERR_NOT_READY;
        if (is_first)
            kn_log(&vetting->guard->logger, KILN_LOG_INFO, "waiting for another start's test of %s", name);
        if (!proceed(vetting))
            return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while waiting for a test of %s", name);
        kn_sleep(wait_seconds);
    }
    return KILN_OK;
}

static kiln_status vet(kn_vetting *vetting, const kn_hash *subject, const char *driver, const kn_device *device,
                       kn_verdict *verdict)
{
    kiln_status status = await_verdict(vetting, subject, name_of(driver, device), verdict);
    if (status == KILN_ERR_NOT_READY) {
        status = test(vetting, driver, device, verdict);
        /* Under a limit the loader may skip a driver that would have crashed, so a good listing holds only there. */
        kn_hash limited = kn_guard_under_limits(vetting->guard, subject);
        if (status == KILN_OK)
            kn_verdict_remember(vetting->guard, !device && verdict->finding == KN_GOOD ? &limited : subject, verdict);
    }
    kn_probe_lock_release(&vetting->lock);
    return status == KILN_ERR_UNSUPPORTED ? KILN_OK : status;
}

kiln_status kn_vet_driver(kn_vetting *vetting, const char *driver, kn_verdict *verdict)
{
    kn_hash subject = kn_guard_subject(vetting->guard, "driver", driver, strlen(driver));
    return vet(vetting, &subject, driver, NULL, verdict);
}

kiln_status kn_vet_device(kn_vetting *vetting, const kn_device *device, kn_verdict *verdict)
{
    kn_hash fingerprint = kn_device_fingerprint(device);
    kn_hash subject = kn_guard_subject(vetting->guard, "device", fingerprint.bytes, KN_HASH_BYTES);
    return vet(vetting, &subject, device->driver, device, verdict);
}

kiln_status kn_device_vet(kn_device *device, cl_context adopted, const kn_guard *guard, const kiln_open_params *params)
{
    kn_verdict verdict;
    KILN_TRY(kn_vet_device(&(kn_vetting){.guard = guard, .params = params, .adopted = adopted}, device, &verdict));
    if (verdict.finding != KN_GOOD)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s cannot be used: %s", device->info.name, verdict.reason);
    device->info.loop_cap = verdict.loop_cap;
    return KILN_OK;
}
