/* Telling the user why no driver's device can be used. */
#include "runtime/open/device_list.h"

#include "runtime/isolation/shortage.h"

#include <string.h>

void kn_append_rejections(const kiln_device_list *list)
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

kiln_status kn_require_a_device(const kiln_device_list *list)
{
    static const char none[] = "no usable OpenCL device was found";
    if (list->device_count > 0)
        return KILN_OK;
    /* A driver that runs short may just offer no device, or fail to load. */
    kn_shortage shortage = kn_shortage_find("");
    if (needs_newer_cpp_library(list))
        kn_set_error("%s: a driver needs a newer C++ library than this program has loaded, so name the driver's own "
                     "libstdc++ in LD_PRELOAD",
                     none);
    else if (list->ran_short)
        kn_set_error("%s this time, and the next start tries again", none);
    else if (shortage.status != KILN_OK && list->rejection_count > 0)
        kn_set_error("%s, perhaps because %s", none, shortage.cause);
    else if (list->failed_to_load)
        kn_set_error("%s: a driver is installed but does not load, so repair or update it", none);
    else
        kn_set_error("%s: install or update %s", none, kn_opencl_driver_advice);
    kn_append_rejections(list);
    return list->ran_out_of_memory ? KILN_ERR_OUT_OF_MEMORY : KILN_ERR_NO_DEVICE;
}
