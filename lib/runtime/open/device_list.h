/* The list of the machine's devices, and the choice among them. */
#ifndef KN_RUNTIME_OPEN_DEVICE_LIST_H
#define KN_RUNTIME_OPEN_DEVICE_LIST_H

#include "base/memory.h"
#include "os/os.h"
#include "runtime/driver/device.h"

enum {
    KN_MAX_DEVICES = 128,
    KN_MAX_REJECTIONS = 160
};

struct kiln_device_list {
    kn_device devices[KN_MAX_DEVICES];
    size_t device_count;
    kn_device fallbacks[KN_MAX_DEVICES]; /* The listed cards under their other drivers, best driver first. */
    size_t fallback_count;
    kiln_rejection rejections[KN_MAX_REJECTIONS]; /* Each name and its reason are one allocation. */
    size_t rejection_count;
    bool ran_out_of_memory; /* Memory ran out while some device was being queried. */
    bool failed_to_load;    /* Some driver's library could not be loaded. */
    char *advice;
};

/* device_list.c: the list itself. */

/* Loads a driver, or the loader if the name is empty, and adds its devices in order without probing them. `libraries`
 * are those that the loader should load, each ending with a NUL. Any that it cannot load are rejected. */
kiln_status kn_device_list_add_driver(kiln_device_list *list, const char *driver, kn_span libraries,
                                      const kiln_open_params *params);

kiln_status kn_device_list_reject(kiln_device_list *list, const char *name, const char *reason);

/* Rejects a device that is on the list. If its card has a fallback, that takes its place. */
kiln_status kn_device_list_drop(kiln_device_list *list, size_t index, const char *reason);

/* Finds the driver's device with this fingerprint, for the helper. The device lasts as long as the process. */
kiln_status kn_device_find_identical(const kn_device **device, const char *driver, kn_span libraries,
                                     kn_span fingerprint);

/* device_fallbacks.c: cards that several drivers offer. */

/* Leaves each card on the list once, with its best driver. */
void kn_fallbacks_set_aside(kiln_device_list *list);

/* Returns the index of the first fallback for the device's card from `start` on, or else the number of fallbacks. */
size_t kn_fallback_find(const kiln_device_list *list, const kn_device *device, size_t start);

/* Removes a device from the devices or the fallbacks of a list. The caller releases it. */
kn_device kn_device_take(kn_device *devices, size_t *count, size_t index);

/* Adds a rejection for each fallback, which says how to open it. */
kiln_status kn_fallbacks_reject(kiln_device_list *list);

/* device_choice.c */

/* Returns the selector that the application or else the user has given, or NULL. */
const char *kn_device_selector(const kiln_open_params *params);

/* Tells whether the selector picks the device, and it meets the requirements. `index` is the device's on the list, or
 * SIZE_MAX for a fallback. */
bool kn_device_suits(const kiln_device_info *device, size_t index, const kiln_open_params *params);

/* Tells whether KILN_DEVICE or the selector is "none". */
bool kn_opencl_is_off(const char *selector);

/* Finds the first device that meets the params. After a failure, `index` is the count. */
kiln_status kn_device_choose(size_t *index, const kn_device *devices, size_t count, const kiln_open_params *params);

/* Returns a negative number if `a` is the better device. */
int kn_device_compare(const kiln_device_info *a, const kiln_device_info *b);

#endif
