/* The list of the machine's devices, and the choice among them. */
#ifndef KN_RUNTIME_OPEN_DEVICE_LIST_H
#define KN_RUNTIME_OPEN_DEVICE_LIST_H

#include "base/memory.h"
#include "os/os.h"
#include "runtime/driver/device.h"
#include "runtime/proxy/proxy.h"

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
    bool ran_short;         /* Some probe failed because of a shortage. */
    bool failed_to_load;    /* Some driver's library could not be loaded. */
    char *advice;           /* Why no driver has a usable device, or NULL. */
};

/* device_list.c: the list itself. */

/* Loads a driver, or the loader if the name is empty, and adds its devices in order without probing them. `libraries`
 * are those that the loader should load, each ending with a NUL. Any that it cannot load are rejected. They
 * are loaded into the proxy's process, or if that is NULL, into this one. */
kiln_status kn_device_list_add_driver(kiln_device_list *list, kn_proxy *proxy, const char *driver, kn_span libraries,
                                      const kiln_open_params *params);

kiln_status kn_device_list_reject(kiln_device_list *list, const char *name, const char *reason);

/* Removes the proxy's devices, and the rejections from this one on. */
void kn_device_list_take_back(kiln_device_list *list, const kn_proxy *proxy, size_t first_rejection);

/* Rejects a device that is on the list. If its card has a fallback, that takes its place. */
kiln_status kn_device_list_drop(kiln_device_list *list, size_t index, const char *reason);

/* Finds the device with this fingerprint, for the helper. */
kiln_status kn_device_find_identical(const kn_device **device, const kiln_device_list *list, kn_span fingerprint);

/* device_fallbacks.c: cards that several drivers offer. */

/* Leaves each card on the list once, with its best driver. */
void kn_fallbacks_set_aside(kiln_device_list *list);

/* Returns the index of the first fallback for the device's card from `start` on, or else the number of fallbacks. */
size_t kn_fallback_find(const kiln_device_list *list, const kn_device *device, size_t start);

/* Removes a device from the devices or the fallbacks of a list. The caller releases it. */
kn_device kn_device_take(kn_device *devices, size_t *count, size_t index);

/* Adds a rejection for each fallback, which says how to open it. */
kiln_status kn_fallbacks_reject(kiln_device_list *list);

/* advice.c */

/* Fails if the list is empty, with a message that says what to install or change. */
kiln_status kn_require_a_device(const kiln_device_list *list);

/* Adds the list's rejections to this thread's message. */
void kn_append_rejections(const kiln_device_list *list);

/* host_device.c */

/* Tells whether the library has the host device, and KILN_HOST does not switch it off. */
bool kn_host_is_offered(void);
bool kn_host_is_named(const char *selector);

/* Release the device whether or not this succeeds. */
kiln_status kn_host_describe(kn_device *device, const kiln_open_params *params);

/* Lowers a number of threads to what the params ask for, or else KILN_HOST_THREADS. */
kiln_status kn_host_cap_threads(uint32_t *threads, uint32_t asked);

/* Tells whether the params name no device, and would accept the host. `host` may be empty. */
bool kn_host_may_stand_in(const kn_device *host, const kiln_open_params *params);

/* Tells whether the device is a GPU that Kiln has chosen freely, so that small jobs may go to the host. */
bool kn_host_may_help(const kn_device *device, const kiln_open_params *resolved);

/* device_choice.c */

bool kn_is_gpu(const kiln_device_info *device);

/* Tells whether the selector is an id, an index or part of a name, and so is not NULL, empty, "cpu" or "gpu". */
bool kn_selector_is_name(const char *selector);

/* Returns the selector that the application or else the user has given, or NULL. */
const char *kn_device_selector(const kiln_open_params *params);

/* Tells whether the selector picks the device, and it meets the requirements. `index` is the device's on the list, or
 * SIZE_MAX for a fallback. */
bool kn_device_suits(const kiln_device_info *device, size_t index, const kiln_open_params *params);

/* Tells whether KILN_DEVICE or the selector is "none". */
bool kn_opencl_is_off(const char *selector);

/* Finds the first device that meets the params. After a failure, `index` is the count. */
kiln_status kn_device_choose(size_t *index, const kn_device *devices, size_t count, const kiln_open_params *params);

/* Works alike on a list, and adds the list's advice to the message of a failure. */
kiln_status kn_device_list_choose(size_t *index, const kiln_device_list *list, const kiln_open_params *params);

/* Tells whether a device that comes later by its kind and memory could be faster, and so is worth measuring. */
bool kn_device_may_outrun(const kiln_device_info *later, const kiln_device_info *leader);

/* Tells whether both have been measured, and the first is clearly faster. */
bool kn_device_outruns(const kiln_device_info *device, const kiln_device_info *other);

/* Returns a negative number if `a` is the better device by its kind and memory. */
int kn_device_compare(const kiln_device_info *a, const kiln_device_info *b);

#endif
