/* A context is one open device. It owns its programs, buffers and queues. A queue runs its work in order. */
#ifndef KILN_CONTEXT_H
#define KILN_CONTEXT_H

#include <kiln/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_context kiln_context;
typedef struct kiln_queue kiln_queue;

/* Each built-in op has two families of kernels. Both run on any driver's device, but the matching one is faster.
 * The host device has only the cpu family, and uses that whichever is asked for. */
typedef enum kiln_family {
    KILN_FAMILY_AUTO = 0, /* KILN_KERNELS decides if it is set, and otherwise the kind of device does. */
    KILN_FAMILY_CPU = 1,  /* One work-item takes a whole chunk, with explicit vectors. */
    KILN_FAMILY_GPU = 2   /* The work-items of a work-group cooperate. */
} kiln_family;

enum {
    KILN_REQUIRE_GPU = 1 << 0,
    KILN_REQUIRE_IMAGES = 1 << 1,
    KILN_REQUIRE_DOUBLE = 1 << 2,
    KILN_REQUIRE_COMPILER = 1 << 3 /* The device compiles source at run time, as all do except the host device. */
};

/* An isolated driver runs in a kiln-helper of the context's own. If it crashes, exits or hangs, the context's calls
 * give KILN_ERR_DEVICE_LOST, and the application goes on. It sees the environment as it was at opening. Such a context
 * has no OpenCL objects to share, and wraps no memory in place. */
typedef enum kiln_isolation {
    KILN_ISOLATION_AUTO =
        0, /* KILN_ISOLATION decides if set. Otherwise it is on, unless the application has loaded OpenCL. */
    KILN_ISOLATION_ON = 1,
    KILN_ISOLATION_OFF = 2 /* The driver is loaded into the application's process. */
} kiln_isolation;

/* Kiln measures a device once, in under half a second. A device that cannot be measured is still used. */
typedef enum kiln_measuring {
    KILN_MEASURE_AUTO = 0, /* A GPU is measured before its first use, and a CPU only if it might be faster. */
    KILN_MEASURE_ALL = 1,  /* Every device that is listed or opened gets its speed, unless it has a loop_cap. */
    KILN_MEASURE_AGAIN = 2 /* Likewise, and what was stored is replaced. */
} kiln_measuring;

#define KILN_BYTES_AUTO UINT64_MAX /* Lets Kiln pick a limit on memory, as the field's comment describes. */
#define KILN_FOREVER (-1.0)        /* Means no time limit, in any field called `seconds`. */
#define KILN_VERIFY_AUTO (-1.0)    /* Lets Kiln pick a tolerance for verification. */

/* These two callbacks let an application store compiled programs itself. A key is 32 hexadecimal digits, and Kiln
 * verifies every entry that it gets back. The callbacks may run on any thread that uses the context, or on one of
 * Kiln's, and on several at once.
 *
 * The load callback returns the size of the key's entry, or 0 if there is none. It copies the entry if that fits. */
typedef size_t (*kiln_cache_load_fn)(void *user, const char *key, void *entry, size_t capacity);
typedef void (*kiln_cache_store_fn)(void *user, const char *key, const void *entry, size_t size);

/* Kiln keeps the callbacks and their user pointers until the context is closed. */
typedef struct kiln_open_params {
    size_t size;
    /* Selects the device. It may be a device's id, an index into the device list, "cpu" or "gpu" for the best device of
     * that kind, or "none". Any other text matches part of the name of a device, its vendor or its platform, ignoring
     * case. With NULL, KILN_DEVICE decides, or else Kiln takes the best device. KILN_DEVICE=none overrides this field,
     * so that a user can always switch OpenCL off. A device with a loop_cap is opened only by id, index or name.
     * "host" selects the host device, and Kiln then loads no driver and starts no process. */
    const char *device;
    unsigned require; /* The KILN_REQUIRE_ flags that the device must meet. */
    kiln_family family;
    uint64_t min_memory_bytes;
    bool allow_layered; /* Also accepts OpenCL that is emulated on Direct3D or Vulkan. */
    bool time_kernels;  /* Enables kiln_context_timing, and makes launches a little slower. */
    /* Loads CLBlast for the finder and the ops. If that fails, Kiln only warns. CLBlast is outside Kiln's guarantees:
     * it does not slice long work, it prints a driver's errors, and it compiles on the caller's thread with no helper
     * and no disk cache. A no-wait queue therefore does not use it. */
    bool use_clblast;

    /* Each of these three paths may be "off". With NULL, the named variable decides, or else Kiln uses its default. */
    const char *cache_dir;   /* Holds compiled programs (KILN_CACHE_DIR). */
    const char *state_dir;   /* Holds the verdicts on drivers and the finder's choices (KILN_STATE_DIR). */
    const char *helper_path; /* The path of kiln-helper (KILN_HELPER). With "off", Kiln starts no process. */
    double probe_seconds;    /* Time limit for one test of a driver in the helper. The default is 30. */
    double build_seconds;    /* Time limit for one build in it, 300 by default. Neither counts waiting for a CPU. */

    /* A bundle of precompiled programs may come from a file, from memory, or from both; see bundle.h. Kiln warns of one
     * that cannot be read or has nothing for the device, and ignores it. */
    const char *bundle_path; /* With NULL, KILN_BUNDLE decides. "off" loads no file. */
    const void *bundle;      /* These bytes must stay valid until the context is open. */
    size_t bundle_bytes;

    uint64_t cache_bytes; /* Above this size, 256 MiB by default, the least recently used entries are removed. */
    kiln_cache_load_fn cache_load; /* Set both callbacks or neither. They replace the cache folder. */
    kiln_cache_store_fn cache_store;
    void *cache_user;

    kiln_log_fn log; /* Receives the messages of every level. */
    void *log_user;
    kiln_progress_fn progress; /* Reports on the opening, and is called often while a driver is being tested. */
    void *progress_user;

    const char *clblast_path; /* With NULL, KILN_CLBLAST_PATH decides, or else the system's library is used. */
    uint64_t scratch_bytes;   /* Scratch that each queue may keep between ops. Auto is 1/16 of the device's memory. */

    /* Helps to find a kernel's bugs, and is slow. With false, KILN_DEBUG=1 also turns it on. Every launch then waits
     * for its kernel, and returns that kernel's failure. A write just outside a buffer that is an argument does no
     * harm, and gives KILN_ERR_INVALID_ARGUMENT with the kernel, the argument and the offset. No memory is wrapped in
     * place, and no scratch is kept. */
    bool debug;
    /* Says that the application runs only Kiln's ops, its SVM and kernels that have host code. Unless a device is named
     * or the gpu family is asked for, Kiln then takes the host device before any but a GPU, and before a GPU
     * that is clearly slower. It loads no driver unless one offers a GPU, and most machines that have none need no
     * helper to tell. */
    bool prefer_host;
    bool reserved[2];
    /* The most threads that the host device works with, which its compute_units then gives. With 0, KILN_HOST_THREADS
     * decides, or else it has one for each processor that the process may use. */
    uint32_t host_threads;

    /* Checks the first launch of each kernel against the host, and then one in this many, and likewise each op; see
     * verify.h. With 0, KILN_VERIFY decides, or else nothing is checked. A mismatch makes its queue fail. A kernel
     * that has no host code, or whose copies do not fit in memory, runs unchecked, with one warning for its program. */
    uint64_t verify_every;
    /* A value that a kernel has written may differ from the host's by the absolute tolerance, plus the relative one
     * times its magnitude or, if that is more, the magnitude of the argument's larger values. The first is 0 by
     * default. The second is 2^-10, or 2^-6 with native_ functions, relaxed maths or a linear filter. If both are 0,
     * nothing is allowed for rounding. The ops keep to their own error bounds. */
    double verify_absolute;
    double verify_relative;

    /* An adopted context is never isolated, and nor is any on macOS. With no helper, Kiln warns and loads the driver
     * into this process. `is_isolated` in the device's info tells how it turned out. */
    kiln_isolation isolation;
    kiln_measuring measuring;
    /* An isolated device counts as lost if it has work, and for this long ends none of it. Waiting for a CPU does not
     * count, and a build has build_seconds. With 0, KILN_ANSWER_SECONDS decides, or else the limit is 60 s, which does
     * not run while a CPU's driver is computing, until the context is closed. KILN_FOREVER sets no limit. */
    double answer_seconds;
} kiln_open_params;

#define KILN_OPEN_PARAMS_INIT                                                                                        \
    {                                                                                                                \
        KILN_FIELD_(size, sizeof(kiln_open_params)), KILN_FIELD_(device, NULL), KILN_FIELD_(require, 0),             \
            KILN_FIELD_(family, KILN_FAMILY_AUTO), KILN_FIELD_(min_memory_bytes, 0),                                 \
            KILN_FIELD_(allow_layered, false), KILN_FIELD_(time_kernels, false), KILN_FIELD_(use_clblast, false),    \
            KILN_FIELD_(cache_dir, NULL), KILN_FIELD_(state_dir, NULL), KILN_FIELD_(helper_path, NULL),              \
            KILN_FIELD_(probe_seconds, 30), KILN_FIELD_(build_seconds, 300), KILN_FIELD_(bundle_path, NULL),         \
            KILN_FIELD_(bundle, NULL), KILN_FIELD_(bundle_bytes, 0), KILN_FIELD_(cache_bytes, UINT64_C(256) << 20),  \
            KILN_FIELD_(cache_load, NULL), KILN_FIELD_(cache_store, NULL), KILN_FIELD_(cache_user, NULL),            \
            KILN_FIELD_(log, NULL), KILN_FIELD_(log_user, NULL), KILN_FIELD_(progress, NULL),                        \
            KILN_FIELD_(progress_user, NULL), KILN_FIELD_(clblast_path, NULL),                                       \
            KILN_FIELD_(scratch_bytes, KILN_BYTES_AUTO), KILN_FIELD_(debug, false), KILN_FIELD_(prefer_host, false), \
            KILN_FIELD_(reserved, {false}), KILN_FIELD_(host_threads, 0), KILN_FIELD_(verify_every, 0),              \
            KILN_FIELD_(verify_absolute, KILN_VERIFY_AUTO), KILN_FIELD_(verify_relative, KILN_VERIFY_AUTO),          \
            KILN_FIELD_(isolation, KILN_ISOLATION_AUTO), KILN_FIELD_(measuring, KILN_MEASURE_AUTO),                  \
            KILN_FIELD_(answer_seconds, 0)                                                                           \
    }
KILN_API size_t kiln_open_params_init(kiln_open_params *params, size_t size);

/* Opens the best device that meets the params. After the drivers have changed, that includes testing them in the
 * helper, which takes seconds. KILN_ERR_NO_DEVICE comes with a message fit to show the user. The host device is the
 * last resort, so a library that has it always finds a device for the defaults, unless the user forbids that.
 *
 * A forked child can open a context of its own. Only if its parent had a driver in process, and it cannot isolate one,
 * does it get the host device instead, or KILN_ERR_FORKED if the params rule that out. */
KILN_API kiln_status kiln_open(kiln_context **context, const kiln_open_params *params);

/* An opening is a kiln_open that runs on a thread of Kiln's. The params' callbacks run on that thread too. */
typedef struct kiln_opening kiln_opening;
KILN_API kiln_status kiln_opening_start(kiln_opening **opening, const kiln_open_params *params);

/* Returns KILN_ERR_NOT_READY at once while the opening runs, and afterwards its status. It hands the context to the
 * first such caller, who then owns it. */
KILN_API kiln_status kiln_opening_poll(kiln_opening *opening, kiln_context **context);

/* Cancels an opening that is still running, and closes a context that nobody has taken. It waits for the thread, which
 * may be inside a call to the driver. */
KILN_API void kiln_opening_destroy(kiln_opening **opening);

/* Stops background builds and waits for queued work, then destroys the context and everything that it still owns. It is
 * safe after KILN_ERR_DEVICE_LOST, and the device can then be opened again. For a context that a forked child has
 * inherited it only clears the handle, and every other call on that context or its handles returns KILN_ERR_FORKED. */
KILN_API void kiln_close(kiln_context **context);

/* Gives up the context's work, so that kiln_close waits for none of it, not even for an endless kernel. From now on its
 * calls give KILN_ERR_DEVICE_LOST. Any thread may call this, also while others are in calls on the context, but not
 * once kiln_close has begun.
 *
 * An isolated driver is ended at once, and so is every wait. Nothing can stop a kernel on the host device or in a
 * driver that is in process. There, a wait that has begun goes on, and so does destroying a buffer that is wrapped in
 * place. If work is still running at kiln_close, the context's memory is never freed, and host memory that the work
 * uses must stay valid. */
KILN_API void kiln_context_abandon(kiln_context *context);

/* The result lives as long as the context. */
KILN_API const kiln_device_info *kiln_context_device(const kiln_context *context);

/* Gives the host device beside a GPU, for work that is too small to pay for the GPU's launches, as the SVM's training
 * may be. The first call opens and measures it. It belongs to `context`, so do not close it. The result is NULL if the
 * host device or the state folder is off, if kernels are timed or traced, or if the device was not left to Kiln: if it
 * was selected, adopted or required to be a GPU, or a family was asked for. */
KILN_API kiln_status kiln_context_host(kiln_context *context, kiln_context **host);

/* Sends a message to the context's log. It works on any thread, even after the device is lost. */
KILN_API void kiln_context_log(const kiln_context *context, kiln_log_level level, const char *message);

/* Kiln fills its cache in the background. This waits until that holds every kernel that has been launched, of the
 * programs that the context still has, so that a start right after this one compiles nothing. On PoCL it takes
 * seconds. A failure to store is only logged. */
KILN_API kiln_status kiln_context_flush_cache(kiln_context *context);

/* The sub-group functions that a device has. Each kind can do everything that the earlier ones can. The two Khronos
 * kinds need -cl-std=CL2.0, or -cl-std=CL3.0 on an OpenCL 3 device. */
typedef enum kiln_sub_groups {
    KILN_SUB_GROUPS_NONE = 0,
    KILN_SUB_GROUPS_KHR = 1,         /* cl_khr_subgroups has reductions, scans and broadcasts. */
    KILN_SUB_GROUPS_KHR_SHUFFLE = 2, /* cl_khr_subgroup_shuffle adds shuffles. */
    KILN_SUB_GROUPS_INTEL = 3        /* cl_intel_subgroups has both in OpenCL C 1.2, and renames the shuffles. */
} kiln_sub_groups;

#define KILN_SLICE_ELEMENT_BYTES 12 /* A slice's size allows for this many bytes read and written for each element. */

/* The built-in ops shape their launches by these hints, and an application's kernels can do the same. On a GPU the
 * slices and the filling groups follow from its measured speed, so no result should depend on them. Kiln owns this
 * struct, and later versions add fields at its end. */
typedef struct kiln_launch_hints {
    kiln_family family;         /* The family in use, which is never KILN_FAMILY_AUTO. */
    uint32_t vector_width;      /* The floats in a vector of the cpu family: 4, 8 or 16. */
    uint32_t group_size;        /* The work-items in a group of the gpu family: 256, 64, 16 or 1. */
    uint32_t slice_elements;    /* The most elements in one launch, so that none lasts much over 50 ms on a GPU. */
    uint64_t slice_products;    /* The most multiply-adds in one launch of a matrix product. */
    kiln_sub_groups sub_groups; /* What the gpu family may use. It is none if KILN_SUB_GROUPS is "off". */
    uint32_t filling_groups;    /* The groups of `group_size` that reach the full bandwidth; 2 or more a unit. */
} kiln_launch_hints;

/* The result lives as long as the context. */
KILN_API const kiln_launch_hints *kiln_context_hints(const kiln_context *context);

/* The counters are totals since the context was opened, unless a comment says otherwise. */
typedef struct kiln_counters {
    size_t size;
    uint64_t programs_compiled; /* Programs compiled from source. */
    uint64_t programs_loaded;   /* Programs loaded as a binary, from a bundle or the cache. */
    uint64_t programs_from_spirv;
    uint64_t launches;
    uint64_t reads; /* Blocking reads and maps, each of which waits for the device. */
    double build_seconds;
    uint64_t background_builds;      /* Background builds that were requested. */
    uint64_t background_builds_done; /* Background builds that have ended, with or without success. */
    uint64_t buffer_bytes;           /* The bytes in buffers at present, scratch included. */
    uint64_t peak_buffer_bytes;
    uint64_t scratch_bytes; /* The scratch that the queues keep at present. */
    uint64_t searches;      /* Searches by the finder. */
    uint64_t scratch_trims; /* Scratch buffers that the queues freed for lack of room to keep them. */
    double trim_seconds;
    uint64_t verified;              /* Launches and ops that were checked against the host, whatever the verdict. */
    uint64_t verifications_skipped; /* Those whose turn it was, but that could not be checked. */
} kiln_counters;

#define KILN_COUNTERS_INIT                                                                                            \
    {                                                                                                                 \
        KILN_FIELD_(size, sizeof(kiln_counters)), KILN_FIELD_(programs_compiled, 0), KILN_FIELD_(programs_loaded, 0), \
            KILN_FIELD_(programs_from_spirv, 0), KILN_FIELD_(launches, 0), KILN_FIELD_(reads, 0),                     \
            KILN_FIELD_(build_seconds, 0), KILN_FIELD_(background_builds, 0), KILN_FIELD_(background_builds_done, 0), \
            KILN_FIELD_(buffer_bytes, 0), KILN_FIELD_(peak_buffer_bytes, 0), KILN_FIELD_(scratch_bytes, 0),           \
            KILN_FIELD_(searches, 0), KILN_FIELD_(scratch_trims, 0), KILN_FIELD_(trim_seconds, 0),                    \
            KILN_FIELD_(verified, 0), KILN_FIELD_(verifications_skipped, 0)                                           \
    }
KILN_API size_t kiln_counters_init(kiln_counters *counters, size_t size);

KILN_API kiln_status kiln_context_counters(kiln_context *context, kiln_counters *counters);

/* The time that the device has spent in one kernel, over the launches that a wait has seen finish. */
typedef struct kiln_timing {
    size_t size;
    const char *kernel; /* The kernel's name, which lives as long as the context. */
    uint64_t launches;
    double seconds;
} kiln_timing;

#define KILN_TIMING_INIT                                                                             \
    {                                                                                                \
        KILN_FIELD_(size, sizeof(kiln_timing)), KILN_FIELD_(kernel, NULL), KILN_FIELD_(launches, 0), \
            KILN_FIELD_(seconds, 0)                                                                  \
    }
KILN_API size_t kiln_timing_init(kiln_timing *timing, size_t size);

/* Returns the number of kernels timed so far, which never falls. It is 0 without time_kernels or KILN_TRACE. */
KILN_API size_t kiln_context_timing_count(kiln_context *context);
KILN_API kiln_status kiln_context_timing(kiln_context *context, kiln_timing *timing, size_t index);

/* Returns the queue that every context has. It is destroyed with the context. */
KILN_API kiln_queue *kiln_default_queue(kiln_context *context);

/* Creates another queue, whose work does not wait behind that of the others. */
KILN_API kiln_status kiln_queue_create(kiln_context *context, kiln_queue **queue);

/* Creates a queue whose work the device times, for kiln_fence_elapsed. That makes its launches slower on some GPUs, and
 * costs the other queues nothing. With time_kernels or KILN_TRACE every queue is timed, and so is an adopted queue that
 * has CL_QUEUE_PROFILING_ENABLE. */
KILN_API kiln_status kiln_queue_create_timed(kiln_context *context, kiln_queue **queue);

/* Waits for the queue's work, then destroys the queue. If that work failed and no call has reported it, the context's
 * next wait or read does. For the default queue this only clears the handle. */
KILN_API void kiln_queue_destroy(kiln_queue **queue);

KILN_API kiln_context *kiln_queue_context(const kiln_queue *queue);

/* A no-wait queue never waits for a compiler. If an op or a call of the SVM needs a program that is not built yet, it
 * starts a background build, changes no output, and returns KILN_ERR_NOT_READY. Call it again after
 * kiln_context_wait_builds. For an application's own programs, see `no_wait` in kiln_program_params. */
KILN_API void kiln_queue_set_no_wait(kiln_queue *queue, bool no_wait);
KILN_API bool kiln_queue_no_wait(kiln_queue *queue);

/* Submits queued work to the device, which a driver may otherwise put off until a wait. Kiln also flushes now and then
 * by itself, and makes a caller wait who is more than about a hundred commands ahead of the device. */
KILN_API kiln_status kiln_flush(kiln_queue *queue);

/* Waits for all work queued so far. If any of it has failed, this call and every later one on the queue return that
 * failure, even where the driver's own wait succeeds. Reads, writes, maps and fences detect failures in the same
 * way. */
KILN_API kiln_status kiln_finish(kiln_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
