/* A context is one open device, and owns its programs, buffers and queues. A queue runs work in order. */
#ifndef KILN_CONTEXT_H
#define KILN_CONTEXT_H

#include <kiln/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_context kiln_context;
typedef struct kiln_queue kiln_queue;

/* Each ready-made op has two sets of kernels. Both run on any device; the matching one is faster. */
typedef enum kiln_family {
    KILN_FAMILY_AUTO = 0, /* as KILN_KERNELS says, else by the kind of device */
    KILN_FAMILY_CPU = 1,  /* one work-item takes a whole chunk, with explicit vectors */
    KILN_FAMILY_GPU = 2   /* a work-group cooperates */
} kiln_family;

enum {
    KILN_REQUIRE_GPU = 1 << 0,
    KILN_REQUIRE_IMAGES = 1 << 1,
    KILN_REQUIRE_DOUBLE = 1 << 2
};

typedef struct kiln_open_params {
    size_t size;
    /* Digits: an index into the device list. "cpu" or "gpu": the best of that kind. "none": no device. Other text:
     * part of the name of a device, its vendor or its platform, in any case. NULL: as KILN_DEVICE says, else the best
     * device. KILN_DEVICE=none wins over this field, so that a user can always switch OpenCL off. */
    const char *device;
    unsigned require; /* KILN_REQUIRE_ flags */
    kiln_family family;
    uint64_t min_memory_bytes;
    /* The folder for compiled programs, or "off". NULL: as KILN_CACHE_DIR says, else in the user's cache folder. */
    const char *cache_dir;
    /* Gets the messages of every level. Both pointers are kept until the context is closed. */
    kiln_log_fn log;
    void *log_user;
} kiln_open_params;

#define KILN_OPEN_PARAMS_INIT                                                    \
    {                                                                            \
        sizeof(kiln_open_params), NULL, 0, KILN_FAMILY_AUTO, 0, NULL, NULL, NULL \
    }

/* Opens the best device that meets the params. KILN_ERR_NO_DEVICE comes with a message fit to show the user. */
KILN_API kiln_status kiln_open(kiln_context **context, const kiln_open_params *params);

/* Waits for queued work, then ends the context with every queue, buffer, program and kernel that it still has. */
KILN_API void kiln_close(kiln_context **context);

/* Lives as long as the context. */
KILN_API const kiln_device_info *kiln_context_device(const kiln_context *context);

/* How the ready-made ops shape their launches on this device; an application's kernels can do the same. Kiln owns this
 * struct, and later versions add fields at its end. */
typedef struct kiln_launch_hints {
    kiln_family family;      /* never KILN_FAMILY_AUTO */
    uint32_t vector_width;   /* for cpu-family kernels: 4, 8 or 16 floats */
    uint32_t group_size;     /* for gpu-family kernels: 256, 64, 16 or 1 work-items */
    uint32_t slice_elements; /* a larger tensor takes several launches */
} kiln_launch_hints;

/* Lives as long as the context. */
KILN_API const kiln_launch_hints *kiln_context_hints(const kiln_context *context);

/* Totals since the context was opened. */
typedef struct kiln_counters {
    size_t size;
    uint64_t programs_compiled; /* from source */
    uint64_t programs_loaded;   /* from the cache */
    uint64_t launches;
    uint64_t reads; /* each is a wait for the device */
    double build_seconds;
} kiln_counters;

#define KILN_COUNTERS_INIT                   \
    {                                        \
        sizeof(kiln_counters), 0, 0, 0, 0, 0 \
    }

KILN_API kiln_status kiln_context_counters(kiln_context *context, kiln_counters *counters);

/* The queue that every context has. It ends with the context. */
KILN_API kiln_queue *kiln_default_queue(kiln_context *context);

/* Makes another queue, whose work does not wait behind that of the others. */
KILN_API kiln_status kiln_queue_create(kiln_context *context, kiln_queue **queue);

/* Waits for the queue's work, then ends it. The default queue is left as it is. */
KILN_API void kiln_queue_destroy(kiln_queue **queue);

KILN_API kiln_context *kiln_queue_context(const kiln_queue *queue);

/* Waits for all work queued so far. If queued work has failed, this and every later call on the queue says so. */
KILN_API kiln_status kiln_finish(kiln_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
