/* Finding the machine's devices, and choosing one. */
#ifndef KN_RUNTIME_DEVICE_LIST_H
#define KN_RUNTIME_DEVICE_LIST_H

#include "runtime/device.h"

#include <kiln/context.h>

/* Whether the user or the selector says "none". */
bool kn_opencl_is_off(const char *selector);

/* The index of the first device that meets the params. */
kiln_status kn_device_choose(size_t *index, const kiln_device_info *const *devices, size_t count,
                             const kiln_open_params *params);

/* Orders devices for qsort, best first. */
int kn_device_compare(const kiln_device_info *a, const kiln_device_info *b);

/* Lists the devices and takes the chosen one. The caller releases it. */
kiln_status kn_device_find(kn_device *device, const kiln_open_params *params);

#endif
