/* Finding devices without being brought down by a driver.
 *
 * Kiln uses the loader if the helper survives listing through it, since the loader finds drivers that Kiln would not.
 * Otherwise each driver is tried alone, and those that survive are loaded directly. Each device must then pass a
 * probe. */
#include "runtime/open/device_list.h"

#include "runtime/isolation/shortage.h"
#include "runtime/open/lifecycle.h"

#include <string.h>

typedef struct search {
    kiln_device_list *list;
    kn_prober *prober;
    size_t tested;  /* This many devices at the front of the list have passed their probe. */
    bool ran_short; /* Some probe failed because of a shortage. */
    kn_crash_marker marker;
} search;

static bool passes(search *state, const kn_verdict *verdict)
{
    state->ran_short |= verdict->shortage != KILN_OK;
    return verdict->health == KN_GOOD;
}

static kiln_status add_driver(search *state, const char *driver)
{
    return kn_device_list_add_driver(state->list, driver, kn_isolation_libraries(state->prober->isolation),
                                     state->prober->params);
}

static kiln_status add_drivers_singly(search *state, const kn_verdict *loader)
{
    const kn_bytes *libraries = &state->prober->isolation->libraries;
    bool found_culprit = false;
    for (size_t at = 0; at < libraries->size; at += strlen(libraries->data + at) + 1) {
        const char *driver = libraries->data + at;
        kn_verdict verdict;
        KILN_TRY(kn_probe_driver(state->prober, driver, &verdict));
        found_culprit = found_culprit || verdict.health != KN_GOOD;
        KILN_TRY(passes(state, &verdict) ? add_driver(state, driver)
                                         : kn_device_list_reject(state->list, driver, verdict.reason));
    }
    return found_culprit ? KILN_OK : kn_device_list_reject(state->list, "the OpenCL loader", loader->reason);
}

static kiln_status add_drivers(search *state)
{
    const kn_isolation *isolation = state->prober->isolation;
    if (kn_opencl_is_off(state->prober->params->device))
        return KN_FAIL(KILN_ERR_NO_DEVICE, "OpenCL is switched off: %s is \"none\"",
                       kn_opencl_is_off(NULL) ? "KILN_DEVICE" : "the device asked for");
    kn_hash start = kn_start_subject(isolation);
    state->prober->follows_crash = kn_crash_markers_reap(isolation, &start);
    kn_crash_marker_set(&state->marker, isolation, &start);
    kn_verdict loader;
    KILN_TRY(kn_probe_driver(state->prober, "", &loader));
    KILN_TRY(passes(state, &loader) ? add_driver(state, "") : add_drivers_singly(state, &loader));
    kn_fallbacks_set_aside(state->list);
    return KILN_OK;
}

/* Probes the next device, and drops it if it fails. */
static kiln_status test_next(search *state)
{
    kn_device *device = &state->list->devices[state->tested];
    kn_verdict verdict;
    KILN_TRY(kn_probe_device(state->prober, device, &verdict));
    if (!passes(state, &verdict))
        return kn_device_list_drop(state->list, state->tested, verdict.reason);
    device->info.loop_cap = verdict.loop_cap;
    state->tested++;
    return KILN_OK;
}

static void append_rejections(const kiln_device_list *list)
{
    for (size_t i = 0; i < list->rejection_count; i++)
        kn_set_error("%s%s %s: %s", kiln_last_error(), i ? ";" : ". Not used:", list->rejections[i].name,
                     list->rejections[i].reason);
}

static bool needs_newer_cpp_library(const kiln_device_list *list)
{
    for (size_t i = 0; i < list->rejection_count; i++)
        if (strstr(list->rejections[i].reason, "GLIBCXX_") || strstr(list->rejections[i].reason, "CXXABI_"))
            return true;
    return false;
}

static kiln_status require_a_device(const search *state)
{
    static const char none[] = "no usable OpenCL device was found";
    const kiln_device_list *list = state->list;
    if (list->device_count > 0)
        return KILN_OK;
    /* A driver that runs short may just offer no device, or fail to load. */
    kn_shortage shortage = kn_shortage_find("");
    if (needs_newer_cpp_library(list))
        kn_set_error("%s: a driver needs a newer C++ library than this program has loaded, so name the driver's own "
                     "libstdc++ in LD_PRELOAD",
                     none);
    else if (state->ran_short)
        kn_set_error("%s this time, and the next start tries again", none);
    else if (shortage.status != KILN_OK && list->rejection_count > 0)
        kn_set_error("%s, perhaps because %s", none, shortage.cause);
    else if (list->failed_to_load)
        kn_set_error("%s: a driver is installed but does not load, so repair or update it", none);
    else
        kn_set_error("%s: install or update %s", none, kn_opencl_driver_advice);
    append_rejections(list);
    return list->ran_out_of_memory ? KILN_ERR_OUT_OF_MEMORY : KILN_ERR_NO_DEVICE;
}

static kiln_status list_all(search *state)
{
    KILN_TRY(add_drivers(state));
    while (state->tested < state->list->device_count)
        KILN_TRY(test_next(state));
    KILN_TRY(kn_fallbacks_reject(state->list));
    return require_a_device(state);
}

/* Takes the first fallback of a device before `end` that suits and passes. `device` stays empty if there is none. */
static kiln_status take_fallback(search *state, size_t end, kn_device *device)
{
    kiln_device_list *list = state->list;
    for (size_t i = 0; i < end; i++) {
        for (size_t at = 0; (at = kn_fallback_find(list, &list->devices[i], at)) < list->fallback_count; at++) {
            kn_device *fallback = &list->fallbacks[at];
            if (!kn_device_suits(&fallback->info, SIZE_MAX, state->prober->params))
                continue;
            kn_verdict verdict;
            KILN_TRY(kn_probe_device(state->prober, fallback, &verdict));
            fallback->info.loop_cap = verdict.loop_cap;
            if (!passes(state, &verdict)) {
                KILN_TRY(kn_device_list_reject(list, fallback->info.name, verdict.reason));
            } else if (kn_device_suits(&fallback->info, SIZE_MAX, state->prober->params)) {
                *device = kn_device_take(list->fallbacks, &list->fallback_count, at);
                return KILN_OK;
            }
        }
    }
    return KILN_OK;
}

/* Devices after the chosen one are not probed, since they cannot change the choice or its index. */
static kiln_status find_best(search *state, kn_device *device)
{
    kiln_device_list *list = state->list;
    size_t index = 0;
    KILN_TRY(add_drivers(state));
    while (kn_device_choose(&index, list->devices, list->device_count, state->prober->params) == KILN_OK &&
           index >= state->tested)
        KILN_TRY(test_next(state));
    KILN_TRY(require_a_device(state));
    KILN_TRY(take_fallback(state, index, device));
    if (device->id)
        return KILN_OK;
    kiln_status status = kn_device_choose(&index, list->devices, list->device_count, state->prober->params);
    if (status != KILN_OK) {
        append_rejections(list);
        return status;
    }
    *device = list->devices[index];
    list->devices[index] = (kn_device){0};
    return KILN_OK;
}

/* Finds the best device, or without `device` lists them all. */
static kiln_status run_search(kiln_device_list **list, kn_device *device, kn_prober *prober)
{
    KILN_TRY(kn_cl_check_process());
    KILN_TRY(KN_NEW(*list, 1));
    search state = {.list = *list, .prober = prober};
    kn_signals_keep();
    kiln_status status = device ? find_best(&state, device) : list_all(&state);
    kn_signals_restore();
    if (prober->follows_crash && (status == KILN_ERR_CANCELLED || state.ran_short))
        kn_crash_marker_abandon(&state.marker);
    kn_crash_marker_clear(&state.marker);
    for (const kiln_rejection *left = (*list)->rejections; left < (*list)->rejections + (*list)->rejection_count;
         left++)
        kn_log(&prober->isolation->logger, KILN_LOG_INFO, "not using %s: %s", left->name, left->reason);
    return status;
}

kiln_status kn_device_find(kn_device *device, kn_prober *prober)
{
    kiln_device_list *list = NULL;
    kiln_status status = run_search(&list, device, prober);
    kiln_device_list_destroy(&list);
    return status;
}

kiln_status kiln_device_list_create(kiln_device_list **list, const kiln_open_params *params)
{
    KN_REQUIRE("list devices", list);
    *list = NULL;
    kiln_open_params resolved = KILN_OPEN_PARAMS_INIT;
    KILN_TRY(kn_take_params("list devices", &resolved, params));
    kn_isolation isolation;
    kiln_status status = kn_isolation_init(&isolation, &resolved);
    if (status == KILN_OK) {
        kiln_bundle *bundle = NULL;
        kn_bundles_read(&bundle, &resolved, &isolation.logger);
        status = run_search(list, NULL, &(kn_prober){.isolation = &isolation, .params = &resolved, .bundle = bundle});
        kiln_bundle_destroy(&bundle);
    }
    kn_isolation_release(&isolation);
    if (status == KILN_ERR_NO_DEVICE && *list)
        status = kn_copy_text(&(*list)->advice, kiln_last_error());
    if (status != KILN_OK)
        kiln_device_list_destroy(list);
    return status;
}
