/* Programs, kernels and launches. The ready-made ops use these calls and no others. */
#ifndef KILN_KERNEL_H
#define KILN_KERNEL_H

#include <kiln/buffer.h>
#include <kiln/source.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A kernel must guard its integer divisors: on a CPU device, dividing by zero ends the process. */

/* Both belong to their context, and last until it is closed or the program is released. */
typedef struct kiln_program kiln_program;
typedef struct kiln_kernel kiln_kernel;

typedef struct kiln_program_params {
    size_t size;
    /* For the OpenCL compiler, such as "-cl-std=CL2.0 -DRADIUS=3", but never one that reads files, such as -I. Each set
     * of options and defines makes a program of its own; the order of the defines, and which of these two fields has
     * them, do not matter. */
    const char *options;
    const char *const *defines; /* each "NAME" or "NAME=VALUE", where VALUE may hold spaces; NULL, or ends with NULL */
    /* The work-group that the kernels will be launched with, or zeros. PoCL compiles a kernel again for each; given
     * this, a bundle or a background build has that done already. */
    size_t group[3];
    /* Give KILN_ERR_NOT_READY at once unless the program is in memory, and have it built in the background: in the
     * helper, within build_seconds. Where no helper can open the device, that is on a thread of Kiln's, and closing
     * waits for it. */
    bool no_wait;
    /* Only a second, small compile can tell the size of a struct or a typedef that a kernel takes by value. This saves
     * that time, and launches then do not check those sizes. */
    bool trust_value_sizes;
    bool small_ranges; /* beside `group`: launches have under 65535 items on each axis, so PoCL needs half the code */
    /* The text stays in place, unchanged, until the context closes, so a later call need not read it. That is true of
     * embedded sources, but for those of a plug-in that unloads. */
    bool static_source;
    bool reserved[4];
} kiln_program_params;

#define KILN_PROGRAM_PARAMS_INIT                                                        \
    {                                                                                   \
        sizeof(kiln_program_params), NULL, NULL, {0, 0, 0}, false, false, false, false, \
        {                                                                               \
            false                                                                       \
        }                                                                               \
    }

/* Gives the program from memory, else from a bundle or the disk cache, else by compiling it. Threads that ask for one
 * program share one build, and hold up no other program. Source that does not compile is not tried again; each call
 * gives KILN_ERR_BUILD_FAILED with the compiler's log, which names the original file and line. */
KILN_API kiln_status kiln_program_get(kiln_context *context, kiln_program **program, const kiln_source *source,
                                      const kiln_program_params *params);

/* Gives back one successful kiln_program_get. After the last, the program and its kernels end; work that is already
 * queued still completes. A program that is got with kiln_kernel_get stays until the context closes. */
KILN_API void kiln_program_release(kiln_program **program);

KILN_API kiln_status kiln_program_kernel(kiln_program *program, kiln_kernel **kernel, const char *name);

/* The largest work-group that every kernel of the program can run. It may be less than the device's limit. */
KILN_API size_t kiln_program_max_group_size(const kiln_program *program);

/* kiln_program_get with no options, so it waits for a build; then kiln_program_kernel. */
KILN_API kiln_status kiln_kernel_get(kiln_context *context, kiln_kernel **kernel, const kiln_source *source,
                                     const char *name);

typedef enum kiln_arg_kind {
    KILN_ARG_BUFFER = 1,
    KILN_ARG_LOCAL = 2,
    KILN_ARG_SCALAR = 3, /* this and the next are bytes of any type */
    KILN_ARG_VALUE = 4,
    KILN_ARG_IMAGE = 5, /* this and the next are made in image.h */
    KILN_ARG_SAMPLER = 6,
    KILN_ARG_INTEGER = 7,
    KILN_ARG_FLOAT = 8
} kiln_arg_kind;

/* One kernel argument. Make it with the functions below. */
typedef struct kiln_arg {
    kiln_arg_kind kind;
    size_t bytes;
    union {
        kiln_buffer *buffer;
        struct kiln_image *image;
        struct kiln_sampler *sampler;
        const void *value;
        unsigned char scalar[8];
    } as;
} kiln_arg;

static inline kiln_arg kiln_arg_of_kind_(kiln_arg_kind kind, size_t bytes)
{
    kiln_arg arg;
    memset(&arg, 0, sizeof arg);
    arg.kind = kind;
    arg.bytes = bytes;
    return arg;
}

static inline kiln_arg kiln_arg_scalar_(kiln_arg_kind kind, const void *value, size_t bytes)
{
    kiln_arg arg = kiln_arg_of_kind_(kind, bytes);
    memcpy(arg.as.scalar, value, bytes);
    return arg;
}

/* For a global or constant pointer. NULL gives the kernel a null pointer. */
static inline kiln_arg kiln_arg_buffer(kiln_buffer *buffer)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_BUFFER, 0);
    arg.as.buffer = buffer;
    return arg;
}

/* For a local pointer: this many bytes for each work-group. */
static inline kiln_arg kiln_arg_local(size_t bytes)
{
    return kiln_arg_of_kind_(KILN_ARG_LOCAL, bytes);
}

/* For a vector, a struct or any other bytes, of which only the size is checked. The value is read during kiln_launch,
 * and must last until then. */
static inline kiln_arg kiln_arg_value(const void *value, size_t bytes)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_VALUE, bytes);
    arg.as.value = value;
    return arg;
}

/* An integer is refused for a floating-point parameter, and the reverse. Nothing is converted. */
static inline kiln_arg kiln_arg_i32(int32_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

static inline kiln_arg kiln_arg_u32(uint32_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

static inline kiln_arg kiln_arg_i64(int64_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

static inline kiln_arg kiln_arg_u64(uint64_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

static inline kiln_arg kiln_arg_f32(float value)
{
    return kiln_arg_scalar_(KILN_ARG_FLOAT, &value, sizeof value);
}

static inline kiln_arg kiln_arg_f64(double value)
{
    return kiln_arg_scalar_(KILN_ARG_FLOAT, &value, sizeof value);
}

/* As a range's group[0]: use the kernel's required size if it has one, else a legal size that divides the range.
 * That settles every axis, so a group larger than 1 on another is refused. */
#define KILN_GROUP_AUTO ((size_t)-1)

/* The work-items of a launch. Axes past `axes` are ignored. Exactly `items` run, so each is a multiple of `group`. */
typedef struct kiln_range {
    unsigned axes;
    uint64_t items[3];
    size_t group[3];
    uint64_t offset[3]; /* of the first item's global id */
} kiln_range;

static inline kiln_range kiln_range_3d(uint64_t x, uint64_t y, uint64_t z)
{
    kiln_range range = {3, {x, y, z}, {KILN_GROUP_AUTO, 1, 1}, {0, 0, 0}};
    return range;
}

static inline kiln_range kiln_range_2d(uint64_t x, uint64_t y)
{
    kiln_range range = {2, {x, y, 1}, {KILN_GROUP_AUTO, 1, 1}, {0, 0, 0}};
    return range;
}

static inline kiln_range kiln_range_1d(uint64_t x)
{
    kiln_range range = {1, {x, 1, 1}, {KILN_GROUP_AUTO, 1, 1}, {0, 0, 0}};
    return range;
}

/* `groups` work-groups of `group_size` items each. */
static inline kiln_range kiln_range_groups(uint64_t groups, size_t group_size)
{
    kiln_range range = {1, {groups * group_size, 1, 1}, {group_size, 1, 1}, {0, 0, 0}};
    return range;
}

/* Checks the arguments against the kernel's signature, then sets them and queues the kernel as one step: threads may
 * share a kernel. An empty range does nothing. */
KILN_API kiln_status kiln_launch(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                                 size_t arg_count);

typedef struct kiln_slice_params {
    size_t size;
    double seconds; /* that a slice should take */
    kiln_progress_fn progress;
    void *progress_user;
} kiln_slice_params;

#define KILN_SLICE_PARAMS_INIT                      \
    {                                               \
        sizeof(kiln_slice_params), 0.05, NULL, NULL \
    }

/* For a launch that might trip a display watchdog: runs the range in slices, sized by timing them, and waits for each.
 * The result is that of one launch. So it cuts the last long axis on which the kernel reads no global size, group id,
 * number of groups or offset; if there is none, this is KILN_ERR_UNSUPPORTED and nothing runs. */
KILN_API kiln_status kiln_launch_sliced(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                                        size_t arg_count, const kiln_slice_params *params);

#ifdef __cplusplus
}
#endif

#endif
