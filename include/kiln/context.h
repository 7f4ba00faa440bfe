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

#define KILN_BYTES_AUTO UINT64_MAX /* as a limit on memory: Kiln picks it, as the field's comment says */
#define KILN_FOREVER (-1.0)        /* as a limit on time, in any field called `seconds` */

/* An application's own store for compiled programs. A key is 32 hexadecimal digits. Kiln checks whatever it is given
 * back. Both may be called on any thread that uses the context, or on one of Kiln's, and on several at once. */
/* Gives the size of the key's entry, or 0 if there is none; and copies the entry if it fits. */
typedef size_t (*kiln_cache_load_fn)(void *user, const char *key, void *entry, size_t capacity);
typedef void (*kiln_cache_store_fn)(void *user, const char *key, const void *entry, size_t size);

/* The callbacks and their user pointers are kept until the context is closed. */
typedef struct kiln_open_params {
    size_t size;
    /* A device's id. Digits: an index into the device list. "cpu" or "gpu": the best of that kind. "none": no device.
     * Other text: part of the name of a device, its vendor or its platform, in any case. NULL: as KILN_DEVICE says,
     * else the best device. KILN_DEVICE=none wins over this field, so that a user can always switch OpenCL off. A
     * device with a loop_cap is opened only by id, index or name. */
    const char *device;
    unsigned require; /* KILN_REQUIRE_ flags */
    kiln_family family;
    uint64_t min_memory_bytes;
    bool allow_layered; /* also use OpenCL that is emulated on Direct3D or Vulkan */
    bool time_kernels;  /* for kiln_context_timing; it makes launches a little slower */
    /* Load CLBlast for the finder and the ops to use; failing to is only a warning. It is outside Kiln's guarantees: it
     * compiles in the caller's thread, with no helper and no disk cache, so a no-wait queue does not use it; it does
     * not slice long work; and it prints a driver's errors. */
    bool use_clblast;

    /* Each of these three may be "off". NULL means as its variable says, else the default. */
    const char *cache_dir;   /* for compiled programs: KILN_CACHE_DIR */
    const char *state_dir;   /* for verdicts on drivers and the finder's choices: KILN_STATE_DIR */
    const char *helper_path; /* of kiln-helper: KILN_HELPER. With "off", Kiln starts no process. */
    double probe_seconds;    /* that the helper has for each test of a driver */
    double build_seconds;    /* and for each build; neither counts time spent waiting for a processor */

    /* A bundle from a file, from memory, or both; see bundle.h. One that cannot be read, or has nothing for the device,
     * is passed over with a warning. */
    const char *bundle_path; /* NULL means as KILN_BUNDLE says; "off" means none */
    const void *bundle;      /* it must last until the opening has ended */
    size_t bundle_bytes;

    uint64_t cache_bytes;          /* past this, the entries that have gone unused longest are removed */
    kiln_cache_load_fn cache_load; /* with both set, the cache folder is not used */
    kiln_cache_store_fn cache_store;
    void *cache_user;

    kiln_log_fn log; /* gets the messages of every level */
    void *log_user;
    kiln_progress_fn progress; /* of opening; called often while a driver is being tested */
    void *progress_user;

    const char *clblast_path; /* of the library; NULL means as KILN_CLBLAST_PATH says, else the system's */
    uint64_t scratch_bytes;   /* that each queue may keep between ops; auto is 1/16 of the device's memory */
} kiln_open_params;

#define KILN_OPEN_PARAMS_INIT                                                                                         \
    {                                                                                                                 \
        sizeof(kiln_open_params), NULL, 0, KILN_FAMILY_AUTO, 0, false, false, false, NULL, NULL, NULL, 30, 300, NULL, \
            NULL, 0, UINT64_C(256) << 20, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, KILN_BYTES_AUTO             \
    }

/* Opens the best device that meets the params. After the drivers have changed, that includes testing them in the
 * helper, which takes seconds. KILN_ERR_NO_DEVICE comes with a message fit to show the user. */
KILN_API kiln_status kiln_open(kiln_context **context, const kiln_open_params *params);

/* kiln_open on a thread of Kiln's, where its callbacks then run. */
typedef struct kiln_opening kiln_opening;
KILN_API kiln_status kiln_opening_start(kiln_opening **opening, const kiln_open_params *params);

/* Never waits. KILN_ERR_NOT_READY until the opening has ended; then its status, and once only the context. */
KILN_API kiln_status kiln_opening_poll(kiln_opening *opening, kiln_context **context);

/* Cancels it if it is still going, and closes a context that was not taken. It waits for the thread, which may be in a
 * call to the driver. */
KILN_API void kiln_opening_destroy(kiln_opening **opening);

/* Ends background builds and waits for queued work, then ends the context and all that it still owns. It is safe after
 * KILN_ERR_DEVICE_LOST, and opening again then works. In a forked child every call gives KILN_ERR_FORKED, and this only
 * clears the handle. */
KILN_API void kiln_close(kiln_context **context);

/* Lives as long as the context. */
KILN_API const kiln_device_info *kiln_context_device(const kiln_context *context);

/* Sends a message where the context's own go. It works on any thread, and after the device is lost. */
KILN_API void kiln_context_log(const kiln_context *context, kiln_log_level level, const char *message);

/* The sub-group functions that a device has. Each kind can do all that those before it can. The two of Khronos need
 * -cl-std=CL2.0, or on an OpenCL 3 device -cl-std=CL3.0. */
typedef enum kiln_sub_groups {
    KILN_SUB_GROUPS_NONE = 0,
    KILN_SUB_GROUPS_KHR = 1,         /* cl_khr_subgroups: reductions, scans and broadcasts */
    KILN_SUB_GROUPS_KHR_SHUFFLE = 2, /* those, and cl_khr_subgroup_shuffle */
    KILN_SUB_GROUPS_INTEL = 3        /* cl_intel_subgroups: both, in OpenCL C 1.2, with its own names for shuffles */
} kiln_sub_groups;

/* How the ready-made ops shape their launches on this device; an application's kernels can do the same. Kiln owns this
 * struct, and later versions add fields at its end. */
typedef struct kiln_launch_hints {
    kiln_family family;      /* never KILN_FAMILY_AUTO */
    uint32_t vector_width;   /* for cpu-family kernels: 4, 8 or 16 floats */
    uint32_t group_size;     /* for gpu-family kernels: 256, 64, 16 or 1 work-items */
    uint32_t slice_elements; /* a larger tensor takes several launches, so that none lasts much over 50 ms on a GPU */
    uint64_t slice_products; /* the same, for the multiply-adds of a matrix product */
    kiln_sub_groups sub_groups; /* for gpu-family kernels; none if KILN_SUB_GROUPS is "off" */
} kiln_launch_hints;

/* Lives as long as the context. */
KILN_API const kiln_launch_hints *kiln_context_hints(const kiln_context *context);

/* Totals since the context was opened. */
typedef struct kiln_counters {
    size_t size;
    uint64_t programs_compiled; /* from source */
    uint64_t programs_loaded;   /* from a binary, in a bundle or the cache */
    uint64_t programs_from_spirv;
    uint64_t launches;
    uint64_t reads; /* each is a wait for the device */
    double build_seconds;
    uint64_t background_builds;      /* asked for */
    uint64_t background_builds_done; /* with or without success */
    uint64_t buffer_bytes;           /* now, scratch included */
    uint64_t peak_buffer_bytes;
    uint64_t scratch_bytes; /* now kept by the queues */
    uint64_t searches;      /* by the finder */
    uint64_t scratch_trims; /* buffers that the queues freed for lack of room to keep them */
    double trim_seconds;
} kiln_counters;

#define KILN_COUNTERS_INIT                                              \
    {                                                                   \
        sizeof(kiln_counters), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 \
    }

KILN_API kiln_status kiln_context_counters(kiln_context *context, kiln_counters *counters);

/* The time that the device has spent in one kernel, over the launches that a wait has seen finish. */
typedef struct kiln_timing {
    size_t size;
    const char *kernel; /* lives as long as the context */
    uint64_t launches;
    double seconds;
} kiln_timing;

#define KILN_TIMING_INIT                \
    {                                   \
        sizeof(kiln_timing), NULL, 0, 0 \
    }

/* Of the kernels that have been timed, which only rises. There are none without time_kernels or KILN_TRACE. */
KILN_API size_t kiln_context_timing_count(kiln_context *context);
KILN_API kiln_status kiln_context_timing(kiln_context *context, kiln_timing *timing, size_t index);

/* The queue that every context has. It ends with the context. */
KILN_API kiln_queue *kiln_default_queue(kiln_context *context);

/* Makes another queue, whose work does not wait behind that of the others. */
KILN_API kiln_status kiln_queue_create(kiln_context *context, kiln_queue **queue);

/* Waits for the queue's work, then ends it. If that work failed and no call has said so, the context's next wait or
 * read does. The default queue is left as it is. */
KILN_API void kiln_queue_destroy(kiln_queue **queue);

KILN_API kiln_context *kiln_queue_context(const kiln_queue *queue);

/* On a no-wait queue, an op or a call of the SVM whose program is not built yet has it built in the background, changes
 * no output, and gives KILN_ERR_NOT_READY; kiln_context_wait_builds tells when to call again. An application's own
 * programs belong to no queue, and have `no_wait` in kiln_program_params. */
KILN_API void kiln_queue_set_no_wait(kiln_queue *queue, bool no_wait);
KILN_API bool kiln_queue_no_wait(kiln_queue *queue);

/* Sends queued work on its way, which a driver may otherwise put off until a wait. Kiln does so now and then by itself,
 * and makes a caller wait who is more than about a hundred commands ahead of the device. */
KILN_API kiln_status kiln_flush(kiln_queue *queue);

/* Waits for all work queued so far. If any of it has failed, whatever the driver's own wait says, this and every later
 * call on the queue gives that failure; so does a read, a write, a map or a fence. */
KILN_API kiln_status kiln_finish(kiln_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
