/* Finding the machine's devices, testing them, and choosing one. */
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
    kn_device fallbacks[KN_MAX_DEVICES]; /* cards of the list, as lesser drivers offer them; the best driver's first */
    size_t fallback_count;
    kiln_rejection rejections[KN_MAX_REJECTIONS];
    char *rejection_texts[KN_MAX_REJECTIONS];
    size_t rejection_count;
    bool ran_out_of_memory; /* in describing some device */
    bool failed_to_load;    /* some driver's library */
    char *advice;
};

/* device_list.c: the list itself. */

/* Loads a driver, or for an empty name the loader, and adds its devices in order, untested. `libraries` are those that
 * the loader should load, each ending with a NUL; any that it cannot are rejected. */
kiln_status kn_device_list_add_driver(kiln_device_list *list, const char *driver, kn_span libraries,
                                      const kiln_open_params *params);

kiln_status kn_device_list_reject(kiln_device_list *list, const char *name, const char *reason);

/* Rejects a device that is on the list. If its card has a spare, that takes its place. */
kiln_status kn_device_list_drop(kiln_device_list *list, size_t index, const char *reason);

/* For the helper: the driver's device that has this fingerprint. It lasts as long as the process. */
kiln_status kn_device_find_identical(const kn_device **device, const char *driver, kn_span libraries,
                                     kn_span fingerprint);

/* device_spares.c: cards that several drivers offer. */

/* Leaves each card on the list once, with its best driver. */
void kn_fallbacks_set_aside(kiln_device_list *list);

/* The first spare for the device's card, from `start` on; the count of spares if there is none. */
size_t kn_fallback_find(const kiln_device_list *list, const kn_device *device, size_t start);

/* The caller releases it. */
kn_device kn_fallback_take(kiln_device_list *list, size_t index);

/* Adds a rejection for each spare, which says how to open it. */
kiln_status kn_fallbacks_reject(kiln_device_list *list);

/* device_choice.c */

/* What the application or else the user asks for, or NULL. */
const char *kn_device_selector(const kiln_open_params *params);

/* `index` is the device's on the list, or SIZE_MAX for a spare. One that cuts loops short has to be named. */
bool kn_device_is_selected(const kiln_device_info *device, size_t index, const char *selector);

/* Whether it is selected, and meets the requirements too. */
bool kn_device_suits(const kiln_device_info *device, size_t index, const kiln_open_params *params);

/* Whether the user or the selector says "none". */
bool kn_opencl_is_off(const char *selector);

/* The index of the first device that meets the params; after a failure, the count. */
kiln_status kn_device_choose(size_t *index, const kiln_device_info *const *devices, size_t count,
                             const kiln_open_params *params);

/* Negative if `a` is the better. */
int kn_device_compare(const kiln_device_info *a, const kiln_device_info *b);

#endif
