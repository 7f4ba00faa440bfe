/* Finding the devices of a list that a selector matches. */
#include "runtime/open/device_list.h"

/* Gives the number of matches, and sets `found` if the nth is among them. Only a listed device has an index. */
static size_t count_matches(const kiln_device_info **found, const kn_device *devices, size_t count, bool are_listed,
                            const char *selector, size_t nth)
{
    size_t matches = 0;
    for (size_t i = 0; i < count; i++)
        if (kn_device_is_selected(&devices[i].info, are_listed ? i : SIZE_MAX, selector) && matches++ == nth)
            *found = &devices[i].info;
    return matches;
}

kiln_status kiln_device_list_find(const kiln_device_list *list, const kiln_device_info **device, const char *selector,
                                  size_t nth)
{
    KN_REQUIRE("find device", device);
    *device = NULL;
    KN_REQUIRE("find device", list);
    KN_REQUIRE("find device", selector);
    if (list->advice)
        return kiln_fail(KILN_ERR_NO_DEVICE, list->advice);
    if (count_matches(device, list->devices, list->device_count, true, selector, nth) > 0 ||
        count_matches(device, list->fallbacks, list->fallback_count, false, selector, nth) > 0)
        return KILN_OK;
    /* This choice fails too, with the reason that kiln_open would give. */
    const kiln_device_info *listed[KN_MAX_DEVICES];
    for (size_t i = 0; i < list->device_count; i++)
        listed[i] = &list->devices[i].info;
    return kn_device_choose(&(size_t){0}, listed, list->device_count, &(kiln_open_params){.device = selector});
}
