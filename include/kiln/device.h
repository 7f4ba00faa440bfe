/* The devices of this machine: those of its OpenCL drivers, and the host device. That is a CPU device of Kiln's own,
 * with the id "host". It needs no driver, and runs the kernels that were compiled for it ahead of time. */
#ifndef KILN_DEVICE_H
#define KILN_DEVICE_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds are in the order in which Kiln prefers devices of about equal speed. */
typedef enum kiln_device_kind {
    KILN_DEVICE_DISCRETE_GPU = 0,
    KILN_DEVICE_INTEGRATED_GPU = 1,
    KILN_DEVICE_CPU = 2,
    KILN_DEVICE_OTHER = 3
} kiln_device_kind;

/* What Kiln has measured with kernels of its own, and keeps in the state folder until the driver changes. All of it is
 * 0 for a device that has not been measured; see kiln_measuring. */
typedef struct kiln_device_speed {
    double bandwidth;         /* The bytes that a copy reads and writes in a second. */
    double flops;             /* Operations on floats in a second, of which a multiply-add is two. */
    double launch_seconds;    /* The cost of one launch among many. */
    uint64_t filling_items;   /* The fewest work-items with which a launch reaches that bandwidth. */
    double measuring_seconds; /* How long the measurement took, without its build. */
} kiln_device_speed;

/* Kiln owns this struct and its strings. Later versions add fields at its end. */
typedef struct kiln_device_info {
    /* Keep this in the application's settings, and open the device by it. It survives restarts, and any driver update
     * that leaves the device's name alone. If opening by it gives KILN_ERR_NO_DEVICE, open the default device. */
    const char *id;
    const char *name;
    const char *vendor;
    const char *platform;
    const char *driver_version;
    const char *opencl_version;
    const char *extensions; /* The names are separated by spaces. */
    kiln_device_kind kind;
    uint32_t compute_units;
    uint32_t vector_width; /* The number of floats in a native vector. */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    uint64_t local_memory_bytes;
    size_t max_group_size;      /* The most work-items in a work-group. */
    size_t max_group_extent[3]; /* The most work-items along each axis of a work-group. */
    /* If this is not 0, the driver silently ends a work-item's loops after so many iterations in all. Such a device is
     * opened only if it is asked for by its id, index or name. */
    uint32_t loop_cap;
    bool has_double;
    bool has_images;
    bool shares_host_memory;
    bool has_dedicated_local_memory; /* False where local memory is part of global memory, as on Mali and CPUs. */
    size_t buffer_alignment;         /* A view of a buffer starts at a multiple of this many bytes, a power of two. */
    bool has_compiler; /* Only the host device has none. A program without host code is KILN_ERR_NO_DEVICE there. */
    bool is_isolated;  /* Its driver runs in a process of its own; see kiln_isolation. */
    bool has_fma;      /* Without it, fma() on floats may be emulated, and far slower than a * b + c. */
    kiln_device_speed speed;
} kiln_device_info;

/* A driver or device that is installed but not used. When two drivers offer one card, the lesser driver's device is
 * rejected too, but can still be opened by its name or by the id in the reason. Kiln owns this struct and its
 * strings. */
typedef struct kiln_rejection {
    const char *name;
    const char *reason;
} kiln_rejection;

typedef struct kiln_device_list kiln_device_list;

struct kiln_open_params;

/* Lists the usable devices, best first: by kind and GPUs then by memory, unless one is clearly faster, and the host
 * device last. The call succeeds even if there are none. Like kiln_open, it probes and measures each device that has no
 * stored verdict. It reads only the params that govern that, host_threads, and these two: KILN_REQUIRE_COMPILER leaves
 * the host device out, and the selector "host" leaves every driver out. */
KILN_API kiln_status kiln_device_list_create(kiln_device_list **list, const struct kiln_open_params *params);
KILN_API void kiln_device_list_destroy(kiln_device_list **list);

/* The entries live as long as the list. An index past the end gives NULL. */
KILN_API size_t kiln_device_list_count(const kiln_device_list *list);
KILN_API const kiln_device_info *kiln_device_list_at(const kiln_device_list *list, size_t index);
KILN_API size_t kiln_device_list_rejection_count(const kiln_device_list *list);
KILN_API const kiln_rejection *kiln_device_list_rejection_at(const kiln_device_list *list, size_t index);

/* Gives the devices that a selector matches, best first: `nth` counts them from 0, and one past the last gives NULL. A
 * selector is what kiln_open_params takes as `device`, and "" matches whatever may be opened by default. The host
 * device does not follow a CPU driver's device, whose cores it would share. If no listed device matches, the matches
 * are those of a card's lesser drivers. If nothing matches, the call gives KILN_ERR_NO_DEVICE. The device lives as long
 * as the list. */
KILN_API kiln_status kiln_device_list_find(const kiln_device_list *list, const kiln_device_info **device,
                                           const char *selector, size_t nth);

/* If no driver has a usable device, so that the list has at most the host device, says what the user should install or
 * change. Otherwise it gives NULL. */
KILN_API const char *kiln_device_list_advice(const kiln_device_list *list);

/* Gives "discrete GPU", "integrated GPU", "CPU" or "other". The text is static. */
KILN_API const char *kiln_device_kind_name(kiln_device_kind kind);

#ifdef __cplusplus
}
#endif

#endif
