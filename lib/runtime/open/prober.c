/* Getting the verdict on a driver or a device: from the state folder, from another process's probe, or by probing. */
#include "runtime/open/lifecycle.h"

#include "runtime/isolation/helper.h"
#include "runtime/isolation/shortage.h"
#include "runtime/proxy/proxy.h"

#include <string.h>

static const char running_a_test[] = "running a test";
static const double wait_seconds = 0.02;

bool kn_prober_proceeds(void *user)
{
    kn_prober *prober = user;
    kn_probe_lock_heartbeat(&prober->lock);
    return !prober->params->progress || prober->params->progress(prober->params->progress_user, prober->done);
}

static const char *name_of(const char *driver, const kn_device *device)
{
    return device ? device->info.name : *driver ? driver : "the installed drivers";
}

/* With `device` NULL, the helper only lists the driver's devices. */
static kiln_status ask_helper(kn_prober *prober, const char *driver, const kn_device *device, const kn_item *bundled,
                              kn_verdict *verdict)
{
    kn_helper_request request = {.doing = device ? running_a_test : "listing its devices",
                                 .seconds = prober->isolation->probe_seconds,
                                 .proceed = kn_prober_proceeds,
                                 .user = prober};
    request.fields[KN_REQUEST_TASK] = kn_text_span(device ? "probe" : "list");
    request.fields[KN_REQUEST_DRIVER] = kn_text_span(driver);
    kn_hash fingerprint = device ? kn_device_fingerprint(device) : (kn_hash){0};
    request.fields[KN_REQUEST_DEVICE] = (kn_span){fingerprint.bytes, KN_HASH_BYTES};
    request.fields[KN_REQUEST_ITEM] = bundled ? bundled->record : (kn_span){NULL, 0};
    if (!device)
        request.fields[KN_REQUEST_LIBRARIES] = kn_isolation_libraries(prober->isolation);
    if (prober->isolation->helper)
        kn_log(&prober->isolation->logger, KILN_LOG_INFO, "testing %s in the helper", name_of(driver, device));
    kn_bytes result;
    kiln_status status = kn_helper_run(prober->isolation, &request, verdict, &result);
    free(result.data);
    prober->done += (1 - prober->done) / 3; /* The number of probes to come is not known. */
    return status;
}

kiln_status kn_probe_in_process(const kn_device *device, cl_context adopted, const kn_item *bundled,
                                kn_verdict *verdict)
{
    kiln_context *context = NULL;
    kiln_status status = kn_context_open_bare(&context, device, adopted);
    if (status == KILN_OK)
        status = kn_probe_run(context, bundled, verdict);
    kiln_close(&context);
    return status;
}

static kiln_status probe(kn_prober *prober, const kn_device *device, const kn_item *bundled, kn_verdict *verdict)
{
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    kiln_status status = ask_helper(prober, device->driver, device, bundled, verdict);
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    status = kn_probe_in_process(device, prober->adopted, bundled, verdict);
    const kn_proxy_loss *loss = kn_proxy_loss_of(device->proxy);
    if (loss && loss->cause == KN_END_ASKED)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while %s", running_a_test);
    if (status != KILN_OK)
        kn_verdict_set_failure(verdict, status, running_a_test);
    kn_verdict_blame_shortage(verdict);
    return KILN_OK;
}

/* KILN_ERR_UNSUPPORTED means that a listing could not be tried. */
static kiln_status test(kn_prober *prober, const char *driver, const kn_device *device, kn_verdict *verdict)
{
    if (!device)
        return ask_helper(prober, driver, NULL, NULL, verdict);
    const kn_item *bundled = kn_probe_find(prober->bundle, device);
    KILN_TRY(probe(prober, device, bundled, verdict));
    /* The fault may be the bundle's. */
    return bundled && verdict->health != KN_GOOD ? probe(prober, device, NULL, verdict) : KILN_OK;
}

static bool load_verdict(const kn_prober *prober, const kn_hash *subject, bool needs_offer, kn_verdict *verdict)
{
    if (!kn_verdict_load(prober->isolation, subject, verdict))
        return false;
    if (verdict->health != KN_GOOD || !prober->isolation->helper)
        return true;
    return !prober->follows_crash && !(needs_offer && verdict->offer == KN_OFFER_UNKNOWN);
}

/* Waits until there is a verdict, or returns KILN_ERR_NOT_READY once this thread holds the lock and is to probe. */
static kiln_status await_verdict(kn_prober *prober, const kn_hash *subject, const char *driver, const kn_device *device,
                                 kn_verdict *verdict)
{
    const char *name = name_of(driver, device);
    bool needs_offer = !device && prober->wants_only_gpus;
    for (bool is_first = true; !load_verdict(prober, subject, needs_offer, verdict); is_first = false) {
        /* The last owner may have stored its verdict just now. */
        if (kn_probe_lock_try(&prober->lock, prober->isolation, subject))
            return load_verdict(prober, subject, needs_offer, verdict) ? KILN_OK : KILN_ERR_NOT_READY;
        if (is_first)
            kn_log(&prober->isolation->logger, KILN_LOG_INFO, "waiting for another start's test of %s", name);
        if (!kn_prober_proceeds(prober))
            return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while waiting for a test of %s", name);
        kn_sleep(wait_seconds);
    }
    return KILN_OK;
}

static kiln_status obtain_verdict(kn_prober *prober, const kn_hash *subject, const char *driver,
                                  const kn_device *device, kn_verdict *verdict)
{
    kiln_status status = await_verdict(prober, subject, driver, device, verdict);
    if (status == KILN_ERR_NOT_READY) {
        status = test(prober, driver, device, verdict);
        /* Under a limit the loader may skip a driver that would have crashed, so a good listing holds only there. */
        kn_hash limited = kn_isolation_under_limits(prober->isolation, subject);
        if (status == KILN_OK)
            kn_verdict_store(prober->isolation, !device && verdict->health == KN_GOOD ? &limited : subject, verdict);
    }
    kn_probe_lock_release(&prober->lock);
    return status == KILN_ERR_UNSUPPORTED ? KILN_OK : status;
}

kiln_status kn_probe_driver(kn_prober *prober, const char *driver, kn_verdict *verdict)
{
    kn_hash subject = kn_isolation_subject(prober->isolation, "driver", driver, strlen(driver));
    return obtain_verdict(prober, &subject, driver, NULL, verdict);
}

kiln_status kn_probe_device(kn_prober *prober, const kn_device *device, kn_verdict *verdict)
{
    kn_hash subject = kn_device_subject(prober->isolation, device);
    return obtain_verdict(prober, &subject, device->driver, device, verdict);
}
