/* The OpenCL devices of this machine. */
#ifndef KILN_DEVICE_H
#define KILN_DEVICE_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In the order in which Kiln prefers them. */
typedef enum kiln_device_kind {
    KILN_DEVICE_DISCRETE_GPU = 0,
    KILN_DEVICE_INTEGRATED_GPU = 1,
    KILN_DEVICE_CPU = 2,
    KILN_DEVICE_OTHER = 3
} kiln_device_kind;

/* Kiln owns this struct and its strings. Later versions add fields at its end. */
typedef struct kiln_device_info {
    /* To keep in settings, and open the device by. It outlasts restarts, and any driver update that leaves the device's
     * name alone. If it gives KILN_ERR_NO_DEVICE, open with NULL. */
    const char *id;
    const char *name;
    const char *vendor;
    const char *platform;
    const char *driver_version;
    const char *opencl_version;
    const char *extensions; /* separated by spaces */
    kiln_device_kind kind;
    uint32_t compute_units;
    uint32_t vector_width; /* floats in a native vector */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    uint64_t local_memory_bytes;
    size_t max_group_size;      /* work-items in a group, in all */
    size_t max_group_extent[3]; /* and along each axis */
    /* If not 0, the driver silently ends a work-item's loops after this many turns in all. Such a device is opened only
     * if it is named: by id, index or name. */
    uint32_t loop_cap;
    bool has_double;
    bool has_images;
    bool shares_host_memory;
    bool has_dedicated_local_memory; /* without it, as on Mali and on CPUs, local memory is a part of global memory */
} kiln_device_info;

/* A driver or device that is installed but is not used. That includes a listed card as a second driver offers it, which
 * can still be opened by name, or by the id in the reason. Kiln owns this struct and its strings. */
typedef struct kiln_rejection {
    const char *name;
    const char *reason;
} kiln_rejection;

typedef struct kiln_device_list kiln_device_list;

struct kiln_open_params;

/* Lists the usable devices, best first: by kind, and GPUs then by memory. Finding none is no failure. It tests those
 * that it has no verdict on, as kiln_open does, and of the params it uses the fields that govern that. */
KILN_API kiln_status kiln_device_list_create(kiln_device_list **list, const struct kiln_open_params *params);
KILN_API void kiln_device_list_destroy(kiln_device_list **list);

/* The entries live as long as the list. An index past the end gives NULL. */
KILN_API size_t kiln_device_list_count(const kiln_device_list *list);
KILN_API const kiln_device_info *kiln_device_list_at(const kiln_device_list *list, size_t index);
KILN_API size_t kiln_device_list_rejection_count(const kiln_device_list *list);
KILN_API const kiln_rejection *kiln_device_list_rejection_at(const kiln_device_list *list, size_t index);

/* For an empty list, what the user should install or change; otherwise NULL. */
KILN_API const char *kiln_device_list_advice(const kiln_device_list *list);

/* "discrete GPU", "integrated GPU", "CPU" or "other". The text is static. */
KILN_API const char *kiln_device_kind_name(kiln_device_kind kind);

#ifdef __cplusplus
}
#endif

#endif
