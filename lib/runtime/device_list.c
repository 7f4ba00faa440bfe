#include "runtime/device_list.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 128, /* in all */
    MAX_REJECTIONS = MAX_PLATFORMS + MAX_DEVICES
};

struct kiln_device_list {
    kn_device devices[MAX_DEVICES];
    size_t device_count;
    kiln_rejection rejections[MAX_REJECTIONS];
    char *rejection_texts[MAX_REJECTIONS];
    size_t rejection_count;
    char *advice;
};

static kiln_status reject(kiln_device_list *list, const char *name, const char *reason)
{
    if (list->rejection_count == MAX_REJECTIONS)
        return KILN_OK;
    kn_bytes text = {0};
    kn_bytes_print(&text, "%s%c", name, '\0');
    size_t reason_at = text.size;
    kn_bytes_print(&text, "%s", reason);
    list->rejection_texts[list->rejection_count] = text.data;
    KN_TRY(kn_bytes_status(&text));
    list->rejections[list->rejection_count++] = (kiln_rejection){text.data, text.data + reason_at};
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

static kiln_status add_device(kiln_device_list *list, const kn_cl *cl, cl_platform_id platform, cl_device_id id)
{
    kn_device device;
    kiln_status status = kn_device_query(&device, cl, platform, id);
    const char *defect = status == KILN_OK ? kn_device_defect(&device) : kiln_last_error();
    if (!defect) {
        insert_in_order(list, &device);
        return KILN_OK;
    }
    if (status != KILN_ERR_OUT_OF_MEMORY)
        status = reject(list, device.info.name ? device.info.name : "a device", defect);
    kn_device_release(&device);
    return status;
}

static kiln_status reject_platform(kiln_device_list *list, const kn_cl *cl, cl_platform_id platform, cl_int error)
{
    char *name = NULL;
    bool named = kn_query_string(&name, cl, platform, NULL, CL_PLATFORM_NAME) == KILN_OK;
    bool failed = error != CL_DEVICE_NOT_FOUND && kn_cl_status(error, "list its devices") != KILN_OK;
    kiln_status status = reject(list, named ? name : "a driver", failed ? kiln_last_error() : "it offers no device");
    free(name);
    return status;
}

static kiln_status add_platform(kiln_device_list *list, const kn_cl *cl, cl_platform_id platform)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    cl_int error = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count);
    if (error != CL_SUCCESS || count == 0)
        return reject_platform(list, cl, platform, error);
    for (cl_uint i = 0; i < KN_MIN(count, MAX_DEVICES) && list->device_count < MAX_DEVICES; i++)
        KN_TRY(add_device(list, cl, platform, ids[i]));
    return KILN_OK;
}

static kiln_status find_devices(kiln_device_list *list, const char *selector)
{
    if (kn_opencl_is_off(selector))
        return KN_FAIL(KILN_ERR_NO_DEVICE, "OpenCL is switched off: %s is \"none\"",
                       kn_opencl_is_off(NULL) ? "KILN_DEVICE" : "the device asked for");
    const kn_cl *cl = NULL;
    KN_TRY(kn_cl_load(&cl));
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (cl->clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < KN_MIN(count, MAX_PLATFORMS); i++)
        KN_TRY(add_platform(list, cl, platforms[i]));
    if (list->device_count == 0)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "no OpenCL device was found: install %s", kn_opencl_driver_advice);
    return KILN_OK;
}

static kiln_status create_list(kiln_device_list **list, const char *selector)
{
    KN_TRY(KN_NEW(*list, 1));
    kn_signals_keep();
    kiln_status status = find_devices(*list, selector);
    kn_signals_restore();
    if (status == KILN_ERR_NO_DEVICE) {
        (*list)->advice = kn_format("%s", kiln_last_error());
        status = (*list)->advice ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
    }
    if (status != KILN_OK)
        kiln_device_list_destroy(list);
    return status;
}

kiln_status kiln_device_list_create(kiln_device_list **list)
{
    KN_REQUIRE("list devices", list);
    return create_list(list, NULL);
}

void kiln_device_list_destroy(kiln_device_list **list)
{
    if (!list || !*list)
        return;
    for (size_t i = 0; i < (*list)->device_count; i++)
        kn_device_release(&(*list)->devices[i]);
    for (size_t i = 0; i < MAX_REJECTIONS; i++)
        free((*list)->rejection_texts[i]);
    free((*list)->advice);
    free(*list);
    *list = NULL;
}

size_t kiln_device_count(const kiln_device_list *list)
{
    return list ? list->device_count : 0;
}

const kiln_device_info *kiln_device_at(const kiln_device_list *list, size_t index)
{
    return index < kiln_device_count(list) ? &list->devices[index].info : NULL;
}

size_t kiln_rejection_count(const kiln_device_list *list)
{
    return list ? list->rejection_count : 0;
}

const kiln_rejection *kiln_rejection_at(const kiln_device_list *list, size_t index)
{
    return index < kiln_rejection_count(list) ? &list->rejections[index] : NULL;
}

const char *kiln_device_list_advice(const kiln_device_list *list)
{
    return list ? list->advice : NULL;
}

static kiln_status take_chosen(kn_device *device, kiln_device_list *list, const kiln_open_params *params)
{
    if (list->advice)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s", list->advice);
    const kiln_device_info *infos[MAX_DEVICES];
    for (size_t i = 0; i < list->device_count; i++)
        infos[i] = &list->devices[i].info;
    size_t index = 0;
    KN_TRY(kn_device_choose(&index, infos, list->device_count, params));
    *device = list->devices[index];
    list->devices[index] = (kn_device){0};
    return KILN_OK;
}

kiln_status kn_device_find(kn_device *device, const kiln_open_params *params)
{
    kiln_device_list *list = NULL;
    KN_TRY(create_list(&list, params->device));
    kiln_status status = take_chosen(device, list, params);
    kiln_device_list_destroy(&list);
    return status;
}
