/* Selecting and ranking devices. */
#include "runtime/open/device_list.h"

#include "base/number.h"
#include "base/utf8.h"
#include "os/os.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A short measurement is rough, and a GPU also leaves the cores free, so only a clear lead changes the order. */
static const double clear_lead = 1.5;

/* These only spare a machine with a fast card the tests of its other devices. */
static const double integrated_flops = 4e12;
static const double flops_per_lane = 8e9;

bool kn_opencl_is_off(const char *selector)
{
    const char *variable = kn_env("KILN_DEVICE");
    return (selector && kn_match_in_any_case(selector, "none")) || (variable && kn_match_in_any_case(variable, "none"));
}

bool kn_is_gpu(const kiln_device_info *device)
{
    return device->kind == KILN_DEVICE_DISCRETE_GPU || device->kind == KILN_DEVICE_INTEGRATED_GPU;
}

static bool matches(const kiln_device_info *device, size_t index, const char *selector)
{
    if (!selector || !*selector)
        return true;
    size_t length = strlen(selector);
    int64_t number = 0;
    if (strspn(selector, "0123456789") == length)
        return kn_parse_integer(&number, selector, selector + length) && (uint64_t)number == index;
    if (strncmp(selector, KN_DEVICE_ID_PREFIX, strlen(KN_DEVICE_ID_PREFIX)) == 0)
        return strcmp(selector, device->id) == 0;
    if (kn_host_is_named(selector))
        return !device->has_compiler;
    if (kn_match_in_any_case(selector, "cpu"))
        return device->kind == KILN_DEVICE_CPU;
    if (kn_match_in_any_case(selector, "gpu"))
        return kn_is_gpu(device);
    /* The host device's name has the processor's, and whoever asks for "intel" or "amd" wants that maker's driver. */
    if (!device->has_compiler && !kn_name_contains(selector, KN_HOST_PLATFORM))
        return false;
    return kn_name_contains(device->name, selector) || kn_name_contains(device->vendor, selector) ||
           kn_name_contains(device->platform, selector);
}

bool kn_selector_is_name(const char *selector)
{
    return selector && *selector && !kn_match_in_any_case(selector, "cpu") && !kn_match_in_any_case(selector, "gpu");
}

/* A device with a loop cap is selected only by name. */
static bool is_selected(const kiln_device_info *device, size_t index, const char *selector)
{
    return matches(device, index, selector) && (!device->loop_cap || kn_selector_is_name(selector));
}

const char *kn_device_selector(const kiln_open_params *params)
{
    return params->device ? params->device : kn_env("KILN_DEVICE");
}

static kiln_status check_requirements(const kiln_device_info *device, const kiln_open_params *params)
{
    const char *lack = NULL;
    if ((params->require & KILN_REQUIRE_GPU) && !kn_is_gpu(device))
        lack = "is not a GPU";
    else if ((params->require & KILN_REQUIRE_IMAGES) && !device->has_images)
        lack = "has no images";
    else if ((params->require & KILN_REQUIRE_DOUBLE) && !device->has_double)
        lack = "has no double precision";
    else if ((params->require & KILN_REQUIRE_COMPILER) && !device->has_compiler)
        lack = "has no compiler";
    if (lack)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "no device meets the requirements: %s %s", device->name, lack);
    if (device->memory_bytes < params->min_memory_bytes)
        return KN_FAIL(KILN_ERR_NO_DEVICE,
                       "no device meets the requirements: %s has %" PRIu64 " bytes of memory, not %" PRIu64,
                       device->name, device->memory_bytes, params->min_memory_bytes);
    return KILN_OK;
}

bool kn_device_suits(const kiln_device_info *device, size_t index, const kiln_open_params *params)
{
    return is_selected(device, index, kn_device_selector(params)) && check_requirements(device, params) == KILN_OK;
}

static kiln_status explain_no_choice(const kn_device *devices, size_t count, const kiln_open_params *params)
{
    const char *selector = kn_device_selector(params);
    for (size_t i = 0; i < count; i++) {
        const kiln_device_info *device = &devices[i].info;
        if (!matches(device, i, selector))
            continue;
        KILN_TRY(check_requirements(device, params));
        return KN_FAIL(KILN_ERR_NO_DEVICE,
                       "%s is used only if it is named, since its driver silently ends loops after %" PRIu32
                       " iterations: name it as %s, for example in KILN_DEVICE, or install or update %s",
                       device->name, device->loop_cap, device->id, kn_opencl_driver_advice);
    }
    kn_set_error("no device matches %s\"%s\"; there is",
                 params->device ? "" : "KILN_DEVICE=", selector ? selector : "");
    for (size_t i = 0; i < count; i++)
        kn_set_error("%s%s %zu: %s (%s)", kiln_last_error(), i ? "," : "", i, devices[i].info.name,
                     kiln_device_kind_name(devices[i].info.kind));
    return KILN_ERR_NO_DEVICE;
}

kiln_status kn_device_choose(size_t *index, const kn_device *devices, size_t count, const kiln_open_params *params)
{
    for (*index = 0; *index < count; ++*index)
        if (kn_device_suits(&devices[*index].info, *index, params))
            return KILN_OK;
    return explain_no_choice(devices, count, params);
}

kiln_status kn_device_list_choose(size_t *index, const kiln_device_list *list, const kiln_open_params *params)
{
    kiln_status status = kn_device_choose(index, list->devices, list->device_count, params);
    if (status == KILN_OK || !list->advice)
        return status;
    return list->device_count > 0 ? KN_FAIL(status, "%s; %s", kiln_last_error(), list->advice)
                                  : kiln_fail(status, list->advice);
}

int kn_device_compare(const kiln_device_info *a, const kiln_device_info *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    /* rusticl's CPU device is an emulated GPU, and far slower than a real CPU driver. */
    bool a_is_emulated = strncmp(a->name, "llvmpipe", strlen("llvmpipe")) == 0;
    if (a_is_emulated != (strncmp(b->name, "llvmpipe", strlen("llvmpipe")) == 0))
        return a_is_emulated ? 1 : -1;
    /* CPU drivers all run on the same cores, and report shares of the same memory. */
    if (a->kind != KILN_DEVICE_CPU && a->memory_bytes != b->memory_bytes)
        return a->memory_bytes > b->memory_bytes ? -1 : 1;
    int by_platform = strcmp(a->platform, b->platform);
    return by_platform ? by_platform : strcmp(a->name, b->name);
}

bool kn_device_may_outrun(const kiln_device_info *later, const kiln_device_info *leader)
{
    if (!kn_is_gpu(leader) || !kn_is_measured(leader))
        return false;
    if (later->kind == KILN_DEVICE_CPU)
        return flops_per_lane * later->compute_units * later->vector_width > leader->speed.flops;
    return later->kind == KILN_DEVICE_DISCRETE_GPU ||
           (later->kind == KILN_DEVICE_INTEGRATED_GPU && integrated_flops > leader->speed.flops);
}

/* Some work is bound by arithmetic and some by memory, so this takes the geometric mean of the two. */
bool kn_device_outruns(const kiln_device_info *device, const kiln_device_info *other)
{
    return kn_is_measured(other) && sqrt(device->speed.flops * device->speed.bandwidth) >
                                        clear_lead * sqrt(other->speed.flops * other->speed.bandwidth);
}

/* Gives the number of matches, and sets `found` if the nth is among them. Only a listed device has an index. */
static size_t count_matches(const kiln_device_info **found, const kn_device *devices, size_t count, bool are_listed,
                            const char *selector, size_t nth)
{
    size_t seen = 0;
    bool cores_are_taken = false;
    for (size_t i = 0; i < count; i++) {
        const kiln_device_info *device = &devices[i].info;
        if (!is_selected(device, are_listed ? i : SIZE_MAX, selector) || (devices[i].is_host && cores_are_taken))
            continue;
        cores_are_taken |= device->kind == KILN_DEVICE_CPU;
        if (seen++ == nth)
            *found = device;
    }
    return seen;
}

kiln_status kiln_device_list_find(const kiln_device_list *list, const kiln_device_info **device, const char *selector,
                                  size_t nth)
{
    KN_REQUIRE("find device", device);
    *device = NULL;
    KN_REQUIRE("find device", list);
    KN_REQUIRE("find device", selector);
    if (count_matches(device, list->devices, list->device_count, true, selector, nth) > 0 ||
        count_matches(device, list->fallbacks, list->fallback_count, false, selector, nth) > 0)
        return KILN_OK;
    /* This choice fails too, with the reason that kiln_open would give. */
    return kn_device_list_choose(&(size_t){0}, list, &(kiln_open_params){.device = selector});
}
