#include "runtime/open/device_list.h"

#include "base/arith.h"
#include "runtime/driver/drivers.h"

#include <string.h>

kiln_status kn_device_list_reject(kiln_device_list *list, const char *name, const char *reason)
{
    if (list->rejection_count == KN_MAX_REJECTIONS)
        return KILN_OK;
    char *both = kn_format("%s%c%s", name, '\0', reason);
    if (!both)
        return KILN_ERR_OUT_OF_MEMORY;
    list->rejections[list->rejection_count++] = (kiln_rejection){both, both + strlen(name) + 1};
    return KILN_OK;
}

/* Equal devices keep the driver's order, so that an index means the same device in every run. */
static void insert_in_order(kiln_device_list *list, const kn_device *device)
{
    size_t at = list->device_count++;
    for (; at > 0 && kn_device_compare(&device->info, &list->devices[at - 1].info) < 0; at--)
        list->devices[at] = list->devices[at - 1];
    list->devices[at] = *device;
}

kiln_status kn_device_list_drop(kiln_device_list *list, size_t index, const char *reason)
{
    KILN_TRY(kn_device_list_reject(list, list->devices[index].info.name, reason));
    size_t fallback = kn_fallback_find(list, &list->devices[index], 0);
    kn_device_release(&list->devices[index]);
    if (fallback < list->fallback_count)
        list->devices[index] = kn_device_take(list->fallbacks, &list->fallback_count, fallback);
    else
        kn_device_take(list->devices, &list->device_count, index);
    return KILN_OK;
}

void kn_device_list_take_back(kiln_device_list *list, const kn_proxy *proxy, size_t first_rejection)
{
    for (size_t i = list->device_count; i-- > 0;) {
        if (list->devices[i].proxy != proxy)
            continue;
        kn_device_release(&list->devices[i]);
        kn_device_take(list->devices, &list->device_count, i);
    }
    while (list->rejection_count > first_rejection)
        free(kn_drop_const(list->rejections[--list->rejection_count].name));
}

/* The ids of identical cards differ by their position in the driver's order. */
static kiln_status name_device(kn_device *device, const kiln_device_list *list)
{
    unsigned ordinal = 0;
    for (size_t i = 0; i < list->device_count; i++)
        ordinal += kn_hash_equal(&list->devices[i].model, &device->model);
    return kn_device_set_id(device, ordinal);
}

/* Naming a layered device by its id counts as allowing it. */
static const char *defect_of(const kn_device *device, const kiln_open_params *params)
{
    const char *selector = kn_device_selector(params);
    return kn_device_defect(device, params->allow_layered || (selector && strcmp(selector, device->info.id) == 0));
}

static kiln_status add_device(kiln_device_list *list, const kn_platforms *platforms, cl_uint index, cl_device_id id,
                              const kiln_open_params *params)
{
    kn_device device;
    kiln_status status = kn_device_query(&device, platforms->functions[index], platforms->ids[index], id);
    device.driver = platforms->driver;
    device.proxy = platforms->proxy;
    device.info.is_isolated = platforms->proxy != NULL;
    if (status == KILN_OK)
        status = name_device(&device, list);
    const char *defect = status == KILN_OK ? defect_of(&device, params) : kiln_last_error();
    if (!defect) {
        insert_in_order(list, &device);
        return KILN_OK;
    }
    list->ran_out_of_memory |= status == KILN_ERR_OUT_OF_MEMORY;
    status = kn_device_list_reject(list, device.info.name ? device.info.name : "a device", defect);
    kn_device_release(&device);
    return status;
}

static bool platform_says(const kn_cl *cl, cl_platform_id platform, cl_platform_info what, const char *part)
{
    char *text = NULL;
    bool says = kn_query_string(&text, cl, platform, NULL, what) == KILN_OK && strstr(text, part);
    free(text);
    return says;
}

static kiln_status reject_platform(kiln_device_list *list, const kn_cl *cl, cl_platform_id platform, const char *reason)
{
    char *name = NULL;
    char *kept = kn_format("%s", reason); /* The reason may be this thread's message. */
    bool named = kn_query_string(&name, cl, platform, NULL, CL_PLATFORM_NAME) == KILN_OK;
    kiln_status status = kept ? kn_device_list_reject(list, named ? name : "a driver", kept) : KILN_ERR_OUT_OF_MEMORY;
    free(name);
    free(kept);
    return status;
}

static const char *why_no_device(const kn_cl *cl, cl_platform_id platform, cl_int error)
{
    if (error != CL_DEVICE_NOT_FOUND && kn_cl_status(error, "list its devices") != KILN_OK)
        return kiln_last_error();
    if (!platform_says(cl, platform, CL_PLATFORM_NAME, KN_POCL_PLATFORM))
        return "it offers no device";
    return kn_pocl_is_remote() ? "it offers no device, as happens when a pocld server does not answer, or has none"
                               : "it offers no device, as happens when it cannot write its cache; set POCL_CACHE_DIR";
}

static kiln_status add_platform(kiln_device_list *list, const kn_platforms *platforms, cl_uint index,
                                const kiln_open_params *params)
{
    const kn_cl *cl = platforms->functions[index];
    cl_platform_id platform = platforms->ids[index];
    if (!platforms->proxy && kn_pocl_is_remote() && kn_stdin_is_ready() &&
        platform_says(cl, platform, CL_PLATFORM_VERSION, "PoCL 7.1"))
        return reject_platform(list, cl, platform,
                               "PoCL-Remote 7.1 would read standard input, and hang; give the program one that stays "
                               "open and silent");
    cl_device_id ids[KN_MAX_DEVICES];
    cl_uint count = 0;
    cl_int error = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, KN_MAX_DEVICES, ids, &count);
    if (error != CL_SUCCESS || count == 0)
        return reject_platform(list, cl, platform, why_no_device(cl, platform, error));
    /* The list's last place is kept for the host device. */
    for (cl_uint i = 0; i < KN_MIN(count, KN_MAX_DEVICES) && list->device_count < KN_MAX_DEVICES - 1; i++)
        KILN_TRY(add_device(list, platforms, index, ids[i], params));
    return KILN_OK;
}

static kiln_status reject_driver(kiln_device_list *list, const char *driver, kiln_status status)
{
    if (status != KILN_ERR_UNSUPPORTED && status != KILN_ERR_NO_DEVICE)
        return status;
    list->failed_to_load |= status == KILN_ERR_UNSUPPORTED;
    return kn_device_list_reject(list, driver, kiln_last_error());
}

/* The loader skips a broken driver silently, so if platforms are missing, each driver is checked by itself. */
static kiln_status reject_missing(kiln_device_list *list, kn_proxy *proxy, kn_span libraries, size_t platform_count)
{
    const char *names = libraries.bytes;
    size_t count = 0;
    for (size_t at = 0; at < libraries.size; at += strlen(names + at) + 1)
        count++;
    for (size_t at = 0; count > platform_count && at < libraries.size; at += strlen(names + at) + 1)
        KILN_TRY(reject_driver(list, names + at,
                               proxy ? kn_proxy_check_driver(proxy, names + at) : kn_driver_check(names + at)));
    return KILN_OK;
}

static kiln_status add_driver(kiln_device_list *list, kn_proxy *proxy, const char *driver, kn_span libraries,
                              const kiln_open_params *params)
{
    kn_platforms platforms;
    kiln_status status = proxy ? kn_proxy_load(proxy, &platforms, driver) : kn_platforms_get(&platforms, driver);
    if (status != KILN_OK)
        return *driver ? reject_driver(list, driver, status) : status;
    for (cl_uint i = 0; i < platforms.count; i++)
        KILN_TRY(add_platform(list, &platforms, i, params));
    return *driver ? KILN_OK : reject_missing(list, proxy, libraries, platforms.count);
}

kiln_status kn_device_list_add_driver(kiln_device_list *list, kn_proxy *proxy, const char *driver, kn_span libraries,
                                      const kiln_open_params *params)
{
    if (proxy)
        return add_driver(list, proxy, driver, libraries, params);
    /* While one thread sets up PoCL's devices, another gets none, or gets them half made. No test runs under this lock,
     * so it holds up no cancelling for long. */
    static kn_mutex listing_lock = KN_MUTEX_INIT;
    KILN_TRY(kn_cl_claim_process());
    kn_lock(&listing_lock);
    kiln_status status = add_driver(list, NULL, driver, libraries, params);
    kn_unlock(&listing_lock);
    return status;
}

kiln_status kn_device_find_identical(const kn_device **device, const kiln_device_list *list, kn_span fingerprint)
{
    for (*device = list->devices; *device < list->devices + list->device_count; ++*device) {
        kn_hash own = kn_device_fingerprint(*device);
        if (fingerprint.size == KN_HASH_BYTES && memcmp(own.bytes, fingerprint.bytes, KN_HASH_BYTES) == 0)
            return KILN_OK;
    }
    return KN_FAIL(KILN_ERR_NO_DEVICE, "it does not see the device");
}

void kiln_device_list_destroy(kiln_device_list **list)
{
    if (!list || !*list)
        return;
    for (size_t i = 0; i < (*list)->device_count; i++)
        kn_device_release(&(*list)->devices[i]);
    for (size_t i = 0; i < (*list)->fallback_count; i++)
        kn_device_release(&(*list)->fallbacks[i]);
    for (size_t i = 0; i < (*list)->rejection_count; i++)
        free(kn_drop_const((*list)->rejections[i].name));
    free((*list)->advice);
    free(*list);
    *list = NULL;
}

size_t kiln_device_list_count(const kiln_device_list *list)
{
    return list ? list->device_count : 0;
}

const kiln_device_info *kiln_device_list_at(const kiln_device_list *list, size_t index)
{
    return index < kiln_device_list_count(list) ? &list->devices[index].info : NULL;
}

size_t kiln_device_list_rejection_count(const kiln_device_list *list)
{
    return list ? list->rejection_count : 0;
}

const kiln_rejection *kiln_device_list_rejection_at(const kiln_device_list *list, size_t index)
{
    return index < kiln_device_list_rejection_count(list) ? &list->rejections[index] : NULL;
}

const char *kiln_device_list_advice(const kiln_device_list *list)
{
    return list ? list->advice : NULL;
}
