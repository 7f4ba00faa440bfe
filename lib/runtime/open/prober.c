/* Getting the verdict on a driver or a device: from the state folder, from another process's probe, or by probing. */
#include "runtime/open/lifecycle.h"

#include "runtime/isolation/helper.h"
#include "runtime/isolation/shortage.h"
#include "runtime/proxy/proxy.h"

#include <string.h>

static const double wait_seconds = 0.02;

/* What a verdict is about: the listing of a driver's devices, or with `device` a test of that. */
typedef struct question {
    kn_hash subject;
    const char *driver;
    const kn_device *device;
    const kn_device_test *test;
} question;

bool kn_prober_proceeds(void *user)
{
    kn_prober *prober = user;
    kn_probe_lock_heartbeat(&prober->lock);
    return !prober->params->progress || prober->params->progress(prober->params->progress_user, prober->done);
}

static const char *name_of(const question *asked)
{
    return asked->device ? asked->device->info.name : *asked->driver ? asked->driver : "the installed drivers";
}

static kiln_status ask_helper(kn_prober *prober, const question *asked, const kn_item *bundled, kn_verdict *verdict)
{
    const kn_device *device = asked->device;
    kn_helper_request request = {.doing = device ? asked->test->doing : "listing its devices",
                                 .seconds = prober->isolation->probe_seconds,
                                 .proceed = kn_prober_proceeds,
                                 .user = prober};
    request.fields[KN_REQUEST_TASK] = kn_text_span(device ? asked->test->task : "list");
    request.fields[KN_REQUEST_DRIVER] = kn_text_span(asked->driver);
    kn_hash fingerprint = device ? kn_device_fingerprint(device) : (kn_hash){0};
    request.fields[KN_REQUEST_DEVICE] = (kn_span){fingerprint.bytes, KN_HASH_BYTES};
    request.fields[KN_REQUEST_ITEM] = bundled ? bundled->record : (kn_span){NULL, 0};
    if (!device)
        request.fields[KN_REQUEST_LIBRARIES] = kn_isolation_libraries(prober->isolation);
    if (prober->isolation->helper)
        kn_log(&prober->isolation->logger, KILN_LOG_INFO, "%s %s in the helper",
               asked->test == &kn_measurement ? "measuring" : "testing", name_of(asked));
    kn_bytes result;
    kiln_status status = kn_helper_run(prober->isolation, &request, verdict, &result);
    free(result.data);
    prober->done += (1 - prober->done) / 3; /* The number of probes to come is not known. */
    return status;
}

kiln_status kn_test_in_process(const kn_device_test *test, const kn_device *device, cl_context adopted,
                               const kn_item *bundled, kn_verdict *verdict)
{
    kiln_context *context = NULL;
    kiln_status status = kn_context_open_bare(&context, device, adopted);
    if (status == KILN_OK)
        status = kn_test_run(test, context, bundled, verdict);
    kiln_close(&context);
    return status;
}

static kiln_status test_device(kn_prober *prober, const question *asked, const kn_item *bundled, kn_verdict *verdict)
{
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    kiln_status status = ask_helper(prober, asked, bundled, verdict);
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    status = kn_test_in_process(asked->test, asked->device, prober->adopted, bundled, verdict);
    const kn_proxy_loss *loss = kn_proxy_loss_of(asked->device->proxy);
    if (loss && loss->cause == KN_END_ASKED)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while %s", asked->test->doing);
    if (status != KILN_OK)
        kn_verdict_set_failure(verdict, status, asked->test->doing);
    kn_verdict_blame_shortage(verdict);
    return KILN_OK;
}

/* KILN_ERR_UNSUPPORTED means that a listing could not be tried. */
static kiln_status test(kn_prober *prober, const question *asked, kn_verdict *verdict)
{
    if (!asked->device)
        return ask_helper(prober, asked, NULL, verdict);
    const kn_item *bundled = kn_test_find(asked->test, prober->bundle, asked->device);
    KILN_TRY(test_device(prober, asked, bundled, verdict));
    /* The fault may be the bundle's. */
    return bundled && verdict->health != KN_GOOD ? test_device(prober, asked, NULL, verdict) : KILN_OK;
}

static bool load_verdict(const kn_prober *prober, const question *asked, kn_verdict *verdict)
{
    if (!kn_verdict_load(prober->isolation, &asked->subject, verdict))
        return false;
    if (asked->test == &kn_measurement)
        return prober->params->measuring != KILN_MEASURE_AGAIN &&
               (verdict->health != KN_GOOD || verdict->speed.flops > 0);
    if (verdict->health != KN_GOOD || !prober->isolation->helper)
        return true;
    bool needs_offer = !asked->device && prober->wants_only_gpus;
    return !prober->follows_crash && !(needs_offer && verdict->offer == KN_OFFER_UNKNOWN);
}

/* Waits until there is a verdict, or returns KILN_ERR_NOT_READY once this thread holds the lock and is to probe. */
static kiln_status await_verdict(kn_prober *prober, const question *asked, kn_verdict *verdict)
{
    for (bool is_first = true; !load_verdict(prober, asked, verdict); is_first = false) {
        /* The last owner may have stored its verdict just now. */
        if (kn_probe_lock_try(&prober->lock, prober->isolation, &asked->subject))
            return load_verdict(prober, asked, verdict) ? KILN_OK : KILN_ERR_NOT_READY;
        if (is_first)
            kn_log(&prober->isolation->logger, KILN_LOG_INFO, "waiting for another start's test of %s", name_of(asked));
        if (!kn_prober_proceeds(prober))
            return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while waiting for a test of %s", name_of(asked));
        kn_sleep(wait_seconds);
    }
    return KILN_OK;
}

static kiln_status obtain_verdict(kn_prober *prober, const question *asked, kn_verdict *verdict)
{
    kiln_status status = await_verdict(prober, asked, verdict);
    if (status == KILN_ERR_NOT_READY) {
        status = test(prober, asked, verdict);
        /* Under a limit the loader may skip a driver that would have crashed, so a good listing holds only there. */
        kn_hash limited = kn_isolation_under_limits(prober->isolation, &asked->subject);
        bool is_good_listing = !asked->device && verdict->health == KN_GOOD;
        if (status == KILN_OK)
            kn_verdict_store(prober->isolation, is_good_listing ? &limited : &asked->subject, verdict);
    }
    kn_probe_lock_release(&prober->lock);
    return status == KILN_ERR_UNSUPPORTED ? KILN_OK : status;
}

kiln_status kn_probe_driver(kn_prober *prober, const char *driver, kn_verdict *verdict)
{
    const question asked = {kn_isolation_subject(prober->isolation, "driver", driver, strlen(driver)), driver, NULL,
                            NULL};
    return obtain_verdict(prober, &asked, verdict);
}

static kiln_status obtain_speed(kn_prober *prober, kn_device *device, const void *key, size_t key_size)
{
    const question asked = {kn_isolation_subject(prober->isolation, "speed", key, key_size), device->driver, device,
                            &kn_measurement};
    kn_verdict verdict;
    KILN_TRY(obtain_verdict(prober, &asked, &verdict));
    device->info.speed = verdict.speed;
    device->has_had_measurement = true;
    if (verdict.health != KN_GOOD)
        kn_log(&prober->isolation->logger, KILN_LOG_INFO, "the speed of %s is not known: %s", device->info.name,
               verdict.reason);
    return KILN_OK;
}

/* A loop that is cut short would seem fast. */
kiln_status kn_measure_device(kn_prober *prober, kn_device *device)
{
    if (device->has_had_measurement || device->info.loop_cap)
        return KILN_OK;
    kn_hash fingerprint = kn_device_fingerprint(device);
    if (!device->is_host)
        return obtain_speed(prober, device, fingerprint.bytes, KN_HASH_BYTES);
    /* The host device needs no helper, and its speed depends on its threads and vectors, not on the drivers. */
    const uint32_t shape[] = {device->info.compute_units, device->info.vector_width};
    kn_hash_add(&fingerprint, shape, sizeof shape);
    kn_isolation alone = {.logger = prober->isolation->logger,
                          .state_dir = prober->isolation->state_dir,
                          .probe_seconds = prober->isolation->probe_seconds};
    kn_prober own = {.isolation = &alone, .params = prober->params, .done = prober->done};
    KILN_TRY(obtain_speed(&own, device, fingerprint.bytes, KN_HASH_BYTES));
    prober->done = own.done;
    return KILN_OK;
}

kiln_status kn_probe_device(kn_prober *prober, kn_device *device, kn_verdict *verdict)
{
    const question asked = {kn_device_subject(prober->isolation, device), device->driver, device, &kn_known_answers};
    KILN_TRY(obtain_verdict(prober, &asked, verdict));
    device->info.loop_cap = verdict->loop_cap;
    device->has_passed = verdict->health == KN_GOOD;
    bool needs_speed = device->info.kind != KILN_DEVICE_CPU || prober->params->measuring != KILN_MEASURE_AUTO;
    return device->has_passed && needs_speed ? kn_measure_device(prober, device) : KILN_OK;
}
