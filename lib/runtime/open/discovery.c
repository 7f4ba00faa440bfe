/* Finding devices without being brought down by a driver.
 *
 * Kiln uses the loader if the helper survives listing through it, since the loader finds drivers that Kiln would not.
 * Otherwise each driver is tried alone, and those that survive are loaded directly. Each device must then pass a
 * probe. The host device needs none of this, and joins the list last.
 *
 * An isolated driver is loaded into a process of its own, which the chosen device's context then keeps. */
#include "runtime/open/device_list.h"

#include "base/utf8.h"
#include "runtime/isolation/shortage.h"
#include "runtime/open/lifecycle.h"

#include <ctype.h>
#include <string.h>

typedef struct search {
    kiln_device_list *list;
    kn_prober *prober;
    kn_device host;   /* This is empty if it is not offered, or once it is on the list. */
    size_t placed;    /* This many devices at the front of the list have passed their probe, and keep their places. */
    kn_bytes proxies; /* Pointers to those that have been started. */
    bool keeps_signals;
    kn_crash_marker marker;
} search;

static bool passes(search *state, const kn_verdict *verdict)
{
    state->list->ran_short |= verdict->shortage != KILN_OK;
    return verdict->health == KN_GOOD;
}

static kiln_status add_in_process(search *state, const char *driver)
{
    const kn_isolation *isolation = state->prober->isolation;
    KILN_TRY(kn_cl_claim_process());
    if (!state->keeps_signals) {
        kn_hash start = kn_start_subject(isolation);
        kn_crash_marker_set(&state->marker, isolation, &start);
        kn_signals_keep();
    }
    state->keeps_signals = true;
    return kn_device_list_add_driver(state->list, NULL, driver, kn_isolation_libraries(isolation),
                                     state->prober->params);
}

/* A driver that has died here though its verdict was good is tested again at the next start. */
static kiln_status judge_loss(search *state, const kn_proxy_loss *loss, kn_verdict *listing)
{
    if (loss->cause == KN_END_ASKED)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while listing the devices");
    if (loss->cause == KN_END_NO_GREETING)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "it did not answer as version %s does", KN_VERSION);
    kn_verdict_set(listing, KN_UNSURE, "as it listed its devices, %.500s", loss->text);
    listing->shortage = loss->cause == KN_END_FAULT ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
    kn_hash start = kn_start_subject(state->prober->isolation);
    if (loss->cause == KN_END_FAULT)
        kn_crash_marker_leave(state->prober->isolation, &start);
    return KILN_OK;
}

/* KILN_ERR_UNSUPPORTED means that the helper does not work. Where there are no means to start it, a driver in this
 * process would run short too. */
static kiln_status add_isolated(search *state, const char *driver, kn_verdict *listing)
{
    const kn_isolation *isolation = state->prober->isolation;
    kn_proxy *proxy = NULL;
    if (!kn_bytes_reserve(&state->proxies, sizeof(kn_proxy *)))
        return KILN_ERR_OUT_OF_MEMORY;
    kiln_status status = kn_proxy_start(&proxy, isolation);
    if (status != KILN_OK && status != KILN_ERR_UNSUPPORTED) {
        kn_verdict_set(listing, KN_UNSURE, "%s", kiln_last_error());
        listing->shortage = status;
        kn_verdict_blame_shortage(listing);
        return KILN_OK;
    }
    KILN_TRY(status);
    kn_bytes_append(&state->proxies, &proxy, sizeof(kn_proxy *));
    kn_proxy_allow_cancelling(proxy, kn_prober_proceeds, state->prober);
    size_t rejections = state->list->rejection_count;
    status =
        kn_device_list_add_driver(state->list, proxy, driver, kn_isolation_libraries(isolation), state->prober->params);
    const kn_proxy_loss *loss = kn_proxy_loss_of(proxy);
    if (!loss)
        return status;
    kn_device_list_take_back(state->list, proxy, rejections);
    return judge_loss(state, loss, listing);
}

/* Does nothing unless the listing's verdict is good, and may then still change that. */
static kiln_status add_driver(search *state, const char *driver, kn_verdict *listing)
{
    kn_isolation *isolation = state->prober->isolation;
    /* Another machine's server may have started since the listing. */
    if (listing->health != KN_GOOD ||
        (state->prober->wants_only_gpus && listing->offer == KN_OFFERS_NO_GPU && !kn_pocl_is_remote()))
        return KILN_OK;
    if (!isolation->isolates)
        return add_in_process(state, driver);
    kiln_status status = add_isolated(state, driver, listing);
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    kn_log(&isolation->logger, KILN_LOG_WARN, "drivers are not isolated, since %s does not work: %s", isolation->helper,
           kiln_last_error());
    isolation->isolates = false;
    return add_in_process(state, driver);
}

static kiln_status add_drivers_singly(search *state, const kn_verdict *loader)
{
    const kn_bytes *libraries = &state->prober->isolation->libraries;
    bool found_culprit = false;
    for (size_t at = 0; at < libraries->size; at += strlen(libraries->data + at) + 1) {
        const char *driver = libraries->data + at;
        kn_verdict verdict;
        KILN_TRY(kn_probe_driver(state->prober, driver, &verdict));
        KILN_TRY(add_driver(state, driver, &verdict));
        found_culprit = found_culprit || verdict.health != KN_GOOD;
        if (!passes(state, &verdict))
            KILN_TRY(kn_device_list_reject(state->list, driver, verdict.reason));
    }
    return found_culprit ? KILN_OK : kn_device_list_reject(state->list, "the OpenCL loader", loader->reason);
}

static kiln_status add_drivers(search *state)
{
    kn_isolation *isolation = state->prober->isolation;
    KILN_TRY(kn_isolation_find_drivers(isolation));
    if (state->prober->wants_only_gpus && !kn_drivers_may_offer_gpu(kn_isolation_libraries(isolation)))
        return KILN_OK;
    KILN_TRY(kn_isolation_find_helper(isolation, state->prober->params->helper_path));
    if (!isolation->isolates)
        KILN_TRY(kn_cl_check_process());
    kn_hash start = kn_start_subject(isolation);
    state->prober->follows_crash = kn_crash_markers_reap(isolation, &start);
    kn_verdict loader;
    KILN_TRY(kn_probe_driver(state->prober, "", &loader));
    KILN_TRY(add_driver(state, "", &loader));
    if (!passes(state, &loader))
        KILN_TRY(add_drivers_singly(state, &loader));
    kn_fallbacks_set_aside(state->list);
    return KILN_OK;
}

/* Probes a device unless it has passed already, and drops it if it fails. */
static kiln_status test_at(search *state, size_t index, bool *has_passed)
{
    kn_device *device = &state->list->devices[index];
    kn_verdict verdict = {0};
    if (!device->has_passed)
        KILN_TRY(kn_probe_device(state->prober, device, &verdict));
    *has_passed = passes(state, &verdict);
    return *has_passed ? KILN_OK : kn_device_list_drop(state->list, index, verdict.reason);
}

/* Drops the next device if it fails its probe. Otherwise it takes the next place, unless a later one is clearly faster.
 */
static kiln_status place_next(search *state)
{
    kn_device *devices = state->list->devices;
    size_t best = state->placed;
    bool has_passed = false;
    KILN_TRY(test_at(state, best, &has_passed));
    if (!has_passed)
        return KILN_OK;
    for (size_t i = best + 1; i < state->list->device_count; i += has_passed) {
        has_passed = true;
        if (!kn_device_may_outrun(&devices[i].info, &devices[best].info))
            continue;
        KILN_TRY(test_at(state, i, &has_passed));
        if (has_passed)
            KILN_TRY(kn_measure_device(state->prober, &devices[i]));
        best = has_passed && kn_device_outruns(&devices[i].info, &devices[best].info) ? i : best;
    }
    const kn_device winner = devices[best];
    memmove(&devices[state->placed + 1], &devices[state->placed], (best - state->placed) * sizeof *devices);
    devices[state->placed++] = winner;
    return KILN_OK;
}

/* Takes the outcome of the search among the drivers. If that found no device, its message becomes the list's advice.
 * Only the host device can make up for such a failure. */
static kiln_status keep_advice(search *state, kiln_status status)
{
    bool found_none =
        status == KILN_ERR_NO_DEVICE || status == KILN_ERR_FORKED ||
        (status == KILN_ERR_OUT_OF_MEMORY && state->list->ran_out_of_memory && state->list->device_count == 0);
    if (!found_none)
        return status;
    KILN_TRY(kn_copy_text(&state->list->advice, kiln_last_error()));
    return status == KILN_ERR_NO_DEVICE || state->host.is_host ? KILN_OK : status;
}

static void list_host(search *state)
{
    if (state->host.is_host)
        state->list->devices[state->list->device_count++] = state->host;
    state->host = (kn_device){0};
}

static kiln_status place_all(search *state)
{
    while (state->placed < state->list->device_count)
        KILN_TRY(place_next(state));
    return KILN_OK;
}

static kiln_status list_drivers(search *state)
{
    KILN_TRY(add_drivers(state));
    KILN_TRY(place_all(state));
    KILN_TRY(kn_fallbacks_reject(state->list));
    return kn_require_a_device(state->list);
}

static kiln_status list_all(search *state)
{
    if (kn_host_is_named(kn_device_selector(state->prober->params)))
        KILN_TRY(kn_device_list_reject(state->list, "the OpenCL drivers", "only the host device was asked for"));
    else
        KILN_TRY(keep_advice(state, list_drivers(state)));
    list_host(state);
    return KILN_OK;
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

/* Leaves `device` empty if no driver's device suits. Devices after the chosen one are probed only if they might be
 * faster, since the others cannot change the choice or its index. */
static kiln_status take_from_drivers(search *state, kn_device *device)
{
    kiln_device_list *list = state->list;
    size_t index = 0;
    KILN_TRY(add_drivers(state));
    while (state->prober->wants_only_gpus && list->device_count > 0 &&
           !kn_is_gpu(&list->devices[list->device_count - 1].info))
        kn_device_release(&list->devices[--list->device_count]);
    while (kn_device_choose(&index, list->devices, list->device_count, state->prober->params) == KILN_OK &&
           index >= state->placed)
        KILN_TRY(place_next(state));
    if (!state->prober->wants_only_gpus)
        KILN_TRY(kn_require_a_device(state->list));
    KILN_TRY(take_fallback(state, index, device));
    if (!device->id && index < list->device_count)
        *device = kn_device_take(list->devices, &list->device_count, index);
    return KILN_OK;
}

/* Returns KILN_ERR_NO_DEVICE, with the reason why no device of the list suits. */
static kiln_status explain_failure(const kiln_device_list *list, const kiln_open_params *params)
{
    kn_device_list_choose(&(size_t){0}, list, params);
    if (!list->advice)
        kn_append_rejections(list);
    return KILN_ERR_NO_DEVICE;
}

/* The host device comes after the drivers' devices, and remembers why none of them was taken. */
static kiln_status take_host_instead(search *state, kn_device *device)
{
    kiln_device_list *list = state->list;
    const kiln_open_params *params = state->prober->params;
    bool stands_in = kn_host_may_stand_in(&state->host, params);
    if (stands_in && !state->prober->wants_only_gpus) {
        explain_failure(list, params);
        KILN_TRY(kn_copy_text(&state->host.advice, kiln_last_error()));
        kn_log(&state->prober->isolation->logger, KILN_LOG_INFO, "using the host device, since %s", state->host.advice);
    }
    if (!state->host.is_host || !kn_device_suits(&state->host.info, list->device_count, params)) {
        list_host(state);
        return explain_failure(list, params);
    }
    *device = state->host;
    state->host = (kn_device){0};
    return KILN_OK;
}

static kiln_status take_host_if_faster(search *state, kn_device *device)
{
    if (kn_device_may_outrun(&state->host.info, &device->info))
        KILN_TRY(kn_measure_device(state->prober, &state->host));
    if (!kn_device_outruns(&state->host.info, &device->info))
        return KILN_OK;
    kn_log(&state->prober->isolation->logger, KILN_LOG_INFO, "using the host device, since it is faster than %s",
           device->info.name);
    kn_device_release(device);
    return take_host_instead(state, device);
}

static kiln_status find_best(search *state, kn_device *device)
{
    const kiln_open_params *params = state->prober->params;
    const char *selector = kn_device_selector(params);
    bool stands_in = kn_host_may_stand_in(&state->host, params);
    bool is_preferred = stands_in && params->prefer_host && params->family != KILN_FAMILY_GPU && !kn_cl_is_simulated();
    bool comes_first =
        kn_host_is_named(selector) || (is_preferred && selector && kn_match_in_any_case(selector, "cpu"));
    state->prober->wants_only_gpus = is_preferred || comes_first;
    kiln_status status = comes_first ? KILN_OK : take_from_drivers(state, device);
    if (status == KILN_ERR_FORKED && !stands_in)
        return status;
    KILN_TRY(keep_advice(state, status));
    if (device->id)
        return is_preferred ? take_host_if_faster(state, device) : KILN_OK;
    /* An index can name the host device only once it is known which devices stay on the list. */
    if (selector && isdigit((unsigned char)*selector))
        KILN_TRY(place_all(state));
    return take_host_instead(state, device);
}

static kiln_status describe_host(search *state)
{
    const kiln_open_params *params = state->prober->params;
    bool is_named = kn_host_is_named(kn_device_selector(params));
    if (kn_opencl_is_off(params->device))
        return KN_FAIL(KILN_ERR_NO_DEVICE, "OpenCL is switched off: %s is \"none\"",
                       kn_opencl_is_off(NULL) ? "KILN_DEVICE" : "the device asked for");
    if (is_named && !kn_host_is_offered())
        return KN_FAIL(KILN_ERR_NO_DEVICE, "there is no host device: %s",
                       KN_HAS_HOST ? "KILN_HOST is \"off\"" : "Kiln was built without it");
    if (params->require & KILN_REQUIRE_COMPILER)
        return is_named
                   ? KN_FAIL(KILN_ERR_NO_DEVICE, "no device meets the requirements: the host device has no compiler")
                   : KILN_OK;
    if (!kn_host_is_offered())
        return KILN_OK;
    KILN_TRY(kn_host_describe(&state->host, params));
    return params->measuring == KILN_MEASURE_AUTO ? KILN_OK : kn_measure_device(state->prober, &state->host);
}

/* Ends every driver's process but that of the chosen device, which may be NULL. */
static void end_proxies(const search *state, const kn_device *chosen)
{
    kn_proxy *const *proxies = (void *)state->proxies.data;
    for (size_t i = 0; i < state->proxies.size / sizeof(kn_proxy *); i++) {
        if (chosen && proxies[i] == chosen->proxy)
            kn_proxy_allow_cancelling(proxies[i], NULL, NULL);
        else
            kn_proxy_destroy(proxies[i]);
    }
    free(state->proxies.data);
}

/* Finds the best device, or without `device` lists them all. */
static kiln_status run_search(kiln_device_list **list, kn_device *device, kn_prober *prober)
{
    kn_watch_for_fork();
    KILN_TRY(KN_NEW(*list, 1));
    search state = {.list = *list, .prober = prober};
    kiln_status status = describe_host(&state);
    if (status == KILN_OK)
        status = device ? find_best(&state, device) : list_all(&state);
    kn_device_release(&state.host);
    if (state.keeps_signals)
        kn_signals_restore();
    end_proxies(&state, device);
    kn_crash_marker_clear(&state.marker);
    kn_hash start = kn_start_subject(prober->isolation);
    if (prober->follows_crash && (status == KILN_ERR_CANCELLED || (*list)->ran_short))
        kn_crash_marker_leave(prober->isolation, &start);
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
