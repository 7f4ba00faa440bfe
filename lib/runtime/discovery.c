/* Finding devices without being brought down by a driver.
 *
 * The loader is used if the helper survives listing through it, since it finds drivers that Kiln would not. If not,
 * each driver is tried alone, and those that survive are loaded directly. A device must then pass a test of its own. */
#include "runtime/device_list.h"

#include "runtime/helper.h"
#include "runtime/probe.h"

#include <string.h>

typedef struct search {
    kiln_device_list *list;
    const kn_guard *guard;
    const kiln_open_params *params;
    bool distrust; /* an earlier start died inside a driver, so no good verdict counts */
    size_t tested; /* devices at the front of the list */
    double done;
    kn_marker marker;
} search;

kn_hash kn_start_subject(const kn_guard *guard)
{
    return kn_guard_subject(guard, "start", NULL, 0);
}

static bool proceed(void *user)
{
    const search *state = user;
    return !state->params->progress || state->params->progress(state->params->progress_user, state->done);
}

static bool recall(const search *state, const kn_hash *subject, kn_verdict *verdict)
{
    if (!kn_verdict_recall(state->guard, subject, verdict))
        return false;
    return verdict->finding != KN_GOOD || !state->distrust || !state->guard->helper;
}

/* `device` is NULL for the listing of a driver. */
static kiln_status ask_helper(search *state, const char *driver, const kn_device *device, const kn_item *bundled,
                              kn_verdict *verdict)
{
    kn_errand errand = {.doing = device ? "running a test" : "listing its devices",
                        .seconds = state->guard->probe_seconds,
                        .proceed = proceed,
                        .user = state};
    errand.fields[KN_ERRAND_TASK] = kn_text_span(device ? "probe" : "list");
    errand.fields[KN_ERRAND_DRIVER] = kn_text_span(driver);
    kn_hash fingerprint = device ? kn_device_fingerprint(device) : (kn_hash){0};
    errand.fields[KN_ERRAND_DEVICE] = (kn_span){fingerprint.bytes, KN_HASH_BYTES};
    errand.fields[KN_ERRAND_ITEM] = bundled ? bundled->record : (kn_span){NULL, 0};
    if (state->guard->helper)
        kn_log(&state->guard->logger, KILN_LOG_INFO, "testing %s in the helper",
               device    ? device->info.name
               : *driver ? driver
                         : "the installed drivers");
    kn_bytes product;
    kiln_status status = kn_helper_run(state->guard, &errand, verdict, &product);
    free(product.data);
    state->done += (1 - state->done) / 3; /* how many tests there will be is not known */
    return status;
}

static kiln_status judge_driver(search *state, const char *driver, kn_verdict *verdict)
{
    kn_hash subject = kn_guard_subject(state->guard, "driver", driver, strlen(driver));
    if (recall(state, &subject, verdict))
        return KILN_OK;
    kiln_status status = ask_helper(state, driver, NULL, NULL, verdict);
    if (status == KILN_OK)
        kn_verdict_remember(state->guard, &subject, verdict);
    return status == KILN_ERR_UNSUPPORTED ? KILN_OK : status;
}

static kiln_status probe(search *state, const kn_device *device, const kn_item *bundled, kn_verdict *verdict)
{
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    kiln_status status = ask_helper(state, device->driver, device, bundled, verdict);
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    kn_probe(device, bundled, verdict);
    return KILN_OK;
}

static kiln_status judge_device(search *state, const kn_device *device, kn_verdict *verdict)
{
    kn_hash fingerprint = kn_device_fingerprint(device);
    kn_hash subject = kn_guard_subject(state->guard, "device", fingerprint.bytes, KN_HASH_BYTES);
    if (recall(state, &subject, verdict))
        return KILN_OK;
    const kn_item *bundled = kn_probe_find(state->guard->bundle, device);
    KILN_TRY(probe(state, device, bundled, verdict));
    /* The fault may be the bundle's. */
    if (bundled && verdict->finding != KN_GOOD)
        KILN_TRY(probe(state, device, NULL, verdict));
    kn_verdict_remember(state->guard, &subject, verdict);
    return KILN_OK;
}

kiln_status kn_device_vet(kn_device *device, const kn_guard *guard, const kiln_open_params *params)
{
    kn_verdict verdict;
    KILN_TRY(judge_device(&(search){.guard = guard, .params = params}, device, &verdict));
    if (verdict.finding != KN_GOOD)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s cannot be used: %s", device->info.name, verdict.reason);
    device->info.loop_cap = verdict.loop_cap;
    return KILN_OK;
}

static kiln_status add_drivers_singly(search *state, const kn_verdict *loader)
{
    const kn_bytes *libraries = &state->guard->libraries;
    bool found_culprit = false;
    for (size_t at = 0; at < libraries->size; at += strlen(libraries->data + at) + 1) {
        const char *driver = libraries->data + at;
        kn_verdict verdict;
        KILN_TRY(judge_driver(state, driver, &verdict));
        found_culprit = found_culprit || verdict.finding != KN_GOOD;
        kiln_status status = verdict.finding == KN_GOOD
                                 ? kn_list_add_driver(state->list, driver, state->params->allow_layered)
                                 : KN_FAIL(KILN_ERR_NO_DEVICE, "%s", verdict.reason);
        KILN_TRY(status == KILN_ERR_NO_DEVICE ? kn_list_reject(state->list, driver, kiln_last_error()) : status);
    }
    return found_culprit ? KILN_OK : kn_list_reject(state->list, "the OpenCL loader", loader->reason);
}

static kiln_status add_drivers(search *state)
{
    if (kn_opencl_is_off(state->params->device))
        return KN_FAIL(KILN_ERR_NO_DEVICE, "OpenCL is switched off: %s is \"none\"",
                       kn_opencl_is_off(NULL) ? "KILN_DEVICE" : "the device asked for");
    kn_hash start = kn_start_subject(state->guard);
    state->distrust = kn_markers_reap(state->guard, &start);
    kn_marker_set(&state->marker, state->guard, &start);
    kn_verdict loader;
    KILN_TRY(judge_driver(state, "", &loader));
    if (loader.finding != KN_GOOD)
        return add_drivers_singly(state, &loader);
    return kn_list_add_driver(state->list, "", state->params->allow_layered);
}

/* Tests the next device, and drops it if it fails. */
static kiln_status test_next(search *state)
{
    kn_device *device = &state->list->devices[state->tested];
    kn_verdict verdict;
    KILN_TRY(judge_device(state, device, &verdict));
    if (verdict.finding != KN_GOOD)
        return kn_list_drop(state->list, state->tested, verdict.reason);
    device->info.loop_cap = verdict.loop_cap;
    state->tested++;
    return KILN_OK;
}

static kiln_status require_a_device(const kiln_device_list *list)
{
    if (list->device_count > 0)
        return KILN_OK;
    kn_set_error("no usable OpenCL device was found: install or update %s", kn_opencl_driver_advice);
    for (size_t i = 0; i < list->rejection_count; i++)
        kn_set_error("%s%s %s: %s", kiln_last_error(), i ? ";" : ". Not used:", list->rejections[i].name,
                     list->rejections[i].reason);
    return list->ran_out_of_memory ? KILN_ERR_OUT_OF_MEMORY : KILN_ERR_NO_DEVICE;
}

static kiln_status list_all(search *state)
{
    KILN_TRY(add_drivers(state));
    while (state->tested < state->list->device_count)
        KILN_TRY(test_next(state));
    return require_a_device(state->list);
}

/* Devices after the chosen one are left untested: they cannot change the choice, or its index. */
static kiln_status find_best(search *state, kn_device *device)
{
    kiln_device_list *list = state->list;
    KILN_TRY(add_drivers(state));
    for (;;) {
        KILN_TRY(require_a_device(list));
        const kiln_device_info *infos[KN_MAX_DEVICES];
        for (size_t i = 0; i < list->device_count; i++)
            infos[i] = &list->devices[i].info;
        size_t index = 0;
        KILN_TRY(kn_device_choose(&index, infos, list->device_count, state->params));
        if (index < state->tested) {
            *device = list->devices[index];
            list->devices[index] = (kn_device){0};
            return KILN_OK;
        }
        KILN_TRY(test_next(state));
    }
}

/* Finds the best device, or without `device` lists them all. */
static kiln_status run_search(kiln_device_list **list, kn_device *device, const kn_guard *guard,
                              const kiln_open_params *params)
{
    KILN_TRY(kn_cl_check_process());
    KILN_TRY(KN_NEW(*list, 1));
    search state = {.list = *list, .guard = guard, .params = params};
    kn_signals_keep();
    kiln_status status = device ? find_best(&state, device) : list_all(&state);
    kn_signals_restore();
    if (state.distrust && status == KILN_ERR_CANCELLED)
        kn_marker_abandon(&state.marker);
    kn_marker_clear(&state.marker);
    return status;
}

kiln_status kn_device_find(kn_device *device, const kn_guard *guard, const kiln_open_params *params)
{
    kiln_device_list *list = NULL;
    kiln_status status = run_search(&list, device, guard, params);
    kiln_device_list_destroy(&list);
    return status;
}

kiln_status kiln_device_list_create(kiln_device_list **list, const kiln_open_params *params)
{
    KN_REQUIRE("list devices", list);
    *list = NULL;
    kiln_open_params resolved = KILN_OPEN_PARAMS_INIT;
    KILN_TRY(kn_take_params("list devices", &resolved, params));
    kn_guard guard;
    kiln_status status = kn_guard_init(&guard, &resolved);
    if (status == KILN_OK)
        status = run_search(list, NULL, &guard, &resolved);
    kn_guard_release(&guard);
    if (status == KILN_ERR_NO_DEVICE && *list) {
        (*list)->advice = kn_format("%s", kiln_last_error());
        status = (*list)->advice ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
    }
    if (status != KILN_OK)
        kiln_device_list_destroy(list);
    return status;
}
