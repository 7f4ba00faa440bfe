/* Programs, kernels and launches. The built-in ops use these same calls. */
#ifndef KILN_KERNEL_H
#define KILN_KERNEL_H

#include <kiln/buffer.h>
#include <kiln/source.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An integer division by zero gives an unspecified value. If a driver runs in the application's process, it may need
 * its handler of SIGFPE for that, so a handler that the application sets after opening must call the one it found. */

/* Programs and kernels belong to their context, and last until it is closed or the program is released. */
typedef struct kiln_program kiln_program;
typedef struct kiln_kernel kiln_kernel;

typedef struct kiln_program_params {
    size_t size;
    /* Options for the OpenCL compiler, such as "-cl-std=CL2.0 -DRADIUS=3". Those that read files, such as -I, are
     * refused. Each set of options and defines makes a separate program. It does not matter in which order the defines
     * come, or which of these two fields has them. */
    const char *options;
    /* NULL, or a NULL-terminated list of "NAME" or "NAME=VALUE". A VALUE may hold spaces. */
    const char *const *defines;
    /* The local size with which the kernels will be launched, or zeros. PoCL compiles a kernel again for each local
     * size, and this lets a bundle or a background build do that in advance. */
    size_t group[3];
    /* Unless the program is in memory, returns KILN_ERR_NOT_READY at once and builds it in the background. The build
     * runs in the helper, for at most build_seconds. If no helper can open the device, it runs on a thread of Kiln's,
     * and kiln_close waits for it. */
    bool no_wait;
    /* Skips the small second compile that finds the sizes of structs and typedefs that kernels take by value. Launches
     * then do not check those sizes. */
    bool trust_value_sizes;
    bool small_ranges; /* With `group`, promises global sizes under 65535 on each axis, which halves PoCL's code. */
    /* Promises that the text stays in place, unchanged, until the context closes, so that later calls need not read it.
     * That holds for embedded sources, except in a plug-in that unloads. */
    bool static_source;
    bool reserved[4];
    /* From now on, `verify_every` passes over this program's launches, as suits kernels whose results may vary. */
    bool no_verify;
    /* From now on, promises that the kernels are sound, as Kiln's own are. An isolated driver that keeps dying in such
     * kernels is left out for a while, for all of the user's applications. */
    bool trusted;
    bool reserved_[6];
} kiln_program_params;

#define KILN_PROGRAM_PARAMS_INIT                                                                                 \
    {                                                                                                            \
        KILN_FIELD_(size, sizeof(kiln_program_params)), KILN_FIELD_(options, NULL), KILN_FIELD_(defines, NULL),  \
            KILN_FIELD_(group, {0, 0, 0}), KILN_FIELD_(no_wait, false), KILN_FIELD_(trust_value_sizes, false),   \
            KILN_FIELD_(small_ranges, false), KILN_FIELD_(static_source, false), KILN_FIELD_(reserved, {false}), \
            KILN_FIELD_(no_verify, false), KILN_FIELD_(trusted, false), KILN_FIELD_(reserved_, {false})          \
    }
KILN_API size_t kiln_program_params_init(kiln_program_params *params, size_t size);

/* Gets the program from memory, a bundle or the disk cache, or else compiles it. Threads that ask for the same program
 * share one build, which holds up no other program. Source that does not compile is not tried again: each call returns
 * KILN_ERR_BUILD_FAILED with the compiler's log, which names the original file and line. */
KILN_API kiln_status kiln_program_get(kiln_context *context, kiln_program **program, const kiln_source *source,
                                      const kiln_program_params *params);

/* Drops the reference of one successful kiln_program_get. The last one destroys the program and its kernels, but queued
 * work still completes. A program from kiln_kernel_get stays until the context closes. */
KILN_API void kiln_program_release(kiln_program **program);

KILN_API kiln_status kiln_program_kernel(kiln_program *program, kiln_kernel **kernel, const char *name);

/* These go through the program's kernels, in the order of their names. An index past the end gives NULL. */
KILN_API size_t kiln_program_kernel_count(const kiln_program *program);
KILN_API kiln_kernel *kiln_program_kernel_at(kiln_program *program, size_t index);

/* Gives what the compiler said when it built the program, which may be "". Warnings name the original file and line.
 * The log is stored with the binary, so a program from the cache or a bundle has it too. The program owns the text. */
KILN_API kiln_status kiln_program_log(kiln_program *program, const char **log);

/* Returns the largest work-group that every kernel of the program can run, which may be below the device's limit. */
KILN_API size_t kiln_program_max_group_size(const kiln_program *program);

/* Calls kiln_program_get with the default params, which waits for any build, and then kiln_program_kernel. */
KILN_API kiln_status kiln_kernel_get(kiln_context *context, kiln_kernel **kernel, const kiln_source *source,
                                     const char *name);

typedef enum kiln_arg_kind {
    KILN_ARG_BUFFER = 1,
    KILN_ARG_LOCAL = 2,
    KILN_ARG_SCALAR = 3, /* KILN_ARG_SCALAR and KILN_ARG_VALUE are bytes of any type. */
    KILN_ARG_VALUE = 4,
    KILN_ARG_IMAGE = 5, /* The functions of image.h make images and samplers into arguments. */
    KILN_ARG_SAMPLER = 6,
    KILN_ARG_INTEGER = 7,
    KILN_ARG_FLOAT = 8
} kiln_arg_kind;

/* One parameter of a kernel. If the driver does not describe it, or its name or its type has over 62 bytes, `name` and
 * `type` are empty and `kind` is 0. A launch may then pass anything. */
typedef struct kiln_kernel_parameter {
    const char *kernel;
    const char *name;
    const char *type;   /* The type as the source spells it, without qualifiers, such as "float4" or "int*". */
    const char *access; /* An image has "read_only", "write_only" or "read_write". Anything else has "none". */
    /* KILN_ARG_BUFFER, KILN_ARG_LOCAL, KILN_ARG_IMAGE or KILN_ARG_SAMPLER; KILN_ARG_INTEGER or KILN_ARG_FLOAT for a
     * scalar; and KILN_ARG_VALUE for a vector or a struct. */
    kiln_arg_kind kind;
    /* The size of what is passed by value, and otherwise 0. With trust_value_sizes, a struct or a typedef may be a
     * KILN_ARG_VALUE of size 0. */
    uint32_t bytes;
} kiln_kernel_parameter;

/* The kernel owns this struct and all that it points to. Later versions add fields at its end. */
typedef struct kiln_kernel_info {
    const char *name;
    size_t max_group_size;     /* The most work-items in a work-group, which may be below the device's limit. */
    size_t preferred_multiple; /* The driver suggests work-groups whose size is a multiple of this. It is at least 1. */
    size_t required_group[3];  /* The kernel's reqd_work_group_size, or zeros. */
    uint64_t local_bytes;      /* A work-group's local memory, besides that of the arguments. */
    uint64_t private_bytes;    /* A work-item's private memory, as the driver reports it. Some give a fixed figure. */
    const kiln_kernel_parameter *parameters;
    size_t parameter_count;
} kiln_kernel_info;

/* Gives the kernel's limits on its device, and its signature, wherever the program came from. NULL gives NULL. */
KILN_API const kiln_kernel_info *kiln_kernel_describe(const kiln_kernel *kernel);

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

/* Passes a global or constant pointer. NULL gives the kernel a null pointer. */
KILN_INLINE kiln_arg kiln_arg_buffer(kiln_buffer *buffer)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_BUFFER, 0);
    arg.as.buffer = buffer;
    return arg;
}

/* Passes a local pointer to this many bytes in each work-group. */
KILN_INLINE kiln_arg kiln_arg_local(size_t bytes)
{
    return kiln_arg_of_kind_(KILN_ARG_LOCAL, bytes);
}

/* Passes a vector, a struct or any other bytes. Only the size is checked. kiln_launch reads the value, so it must last
 * until then. */
KILN_INLINE kiln_arg kiln_arg_value(const void *value, size_t bytes)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_VALUE, bytes);
    arg.as.value = value;
    return arg;
}

/* An integer is refused for a floating-point parameter, and the reverse. Nothing is converted. */
KILN_INLINE kiln_arg kiln_arg_i32(int32_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

KILN_INLINE kiln_arg kiln_arg_u32(uint32_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

KILN_INLINE kiln_arg kiln_arg_i64(int64_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

KILN_INLINE kiln_arg kiln_arg_u64(uint64_t value)
{
    return kiln_arg_scalar_(KILN_ARG_INTEGER, &value, sizeof value);
}

KILN_INLINE kiln_arg kiln_arg_f32(float value)
{
    return kiln_arg_scalar_(KILN_ARG_FLOAT, &value, sizeof value);
}

KILN_INLINE kiln_arg kiln_arg_f64(double value)
{
    return kiln_arg_scalar_(KILN_ARG_FLOAT, &value, sizeof value);
}

/* As group[0] of a range, these leave the local size to Kiln or to the driver. They cover every axis, so a group over 1
 * on another axis is refused. A kernel that requires a local size gets that one.
 *
 * Kiln's choice suits any range, and the kernel needs no bounds check. The driver's is OpenCL's NULL local size, for
 * which PoCL compiles the kernel again at each new range, and does not check that its private arrays fit the stack. */
#define KILN_GROUP_AUTO ((size_t)-1)
#define KILN_GROUP_DRIVER ((size_t)-2)

/* The NDRange of a launch: `items` is the global size, and `group` the local size. Entries past `axes` are ignored.
 * Exactly `items` work-items run, so on each axis that must be a multiple of `group`. */
typedef struct kiln_range {
    unsigned axes;
    uint64_t items[3];
    size_t group[3];
    uint64_t offset[3]; /* The global id of the first work-item. */
} kiln_range;

KILN_INLINE kiln_range kiln_range_3d(uint64_t x, uint64_t y, uint64_t z)
{
    kiln_range range = {3, {x, y, z}, {KILN_GROUP_AUTO, 1, 1}, {0, 0, 0}};
    return range;
}

KILN_INLINE kiln_range kiln_range_2d(uint64_t x, uint64_t y)
{
    kiln_range range = {2, {x, y, 1}, {KILN_GROUP_AUTO, 1, 1}, {0, 0, 0}};
    return range;
}

KILN_INLINE kiln_range kiln_range_1d(uint64_t x)
{
    kiln_range range = {1, {x, 1, 1}, {KILN_GROUP_AUTO, 1, 1}, {0, 0, 0}};
    return range;
}

/* Makes a 1-D range of `groups` work-groups, each with `group_size` work-items. */
KILN_INLINE kiln_range kiln_range_groups(uint64_t groups, size_t group_size)
{
    kiln_range range = {1, {groups * group_size, 1, 1}, {group_size, 1, 1}, {0, 0, 0}};
    return range;
}

/* Gives the range this local size, and rounds its global size up to a multiple of that. The kernel must then skip the
 * work-items that are past its data. Pass 1 for an axis that the range lacks. */
KILN_INLINE kiln_range kiln_range_round_up(kiln_range range, size_t group_x, size_t group_y, size_t group_z)
{
    const size_t group[3] = {group_x, group_y, group_z};
    for (int axis = 0; axis < 3; axis++) {
        uint64_t rest = group[axis] ? range.items[axis] % group[axis] : 0;
        uint64_t rounded = range.items[axis] + (rest ? group[axis] - rest : 0);
        range.items[axis] = rounded < range.items[axis] ? UINT64_MAX : rounded; /* A launch refuses that many. */
        range.group[axis] = group[axis];
    }
    return range;
}

/* Checks the arguments against the kernel's signature, then sets them and queues the kernel in one atomic step, so
 * threads may share a kernel. An empty range does nothing. */
KILN_API kiln_status kiln_launch(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                                 size_t arg_count);

typedef struct kiln_slice_params {
    size_t size;
    double seconds; /* The time that one slice should take. The default is 0.05. */
    kiln_progress_fn progress;
    void *progress_user;
} kiln_slice_params;

#define KILN_SLICE_PARAMS_INIT                                                                                 \
    {                                                                                                          \
        KILN_FIELD_(size, sizeof(kiln_slice_params)), KILN_FIELD_(seconds, 0.05), KILN_FIELD_(progress, NULL), \
            KILN_FIELD_(progress_user, NULL)                                                                   \
    }
KILN_API size_t kiln_slice_params_init(kiln_slice_params *params, size_t size);

/* Runs a launch that might trip a display watchdog in slices, which it sizes by timing them, and waits for each. The
 * result is that of a single launch. It cuts the last axis that has several groups, and on which the kernel reads no
 * global size, group id, number of groups or offset. If there is none, it runs nothing and returns
 * KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_launch_sliced(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                                        size_t arg_count, const kiln_slice_params *params);

/* These are for an application that cuts its own slices, as the ops do, and cannot wait for each. The first works like
 * kiln_launch, for work that should take `planned_seconds` by the device's speed. If the launch is likely to last
 * 5 ms, Kiln times it in the background. The second gives how many times longer than planned the program's latest such
 * launches have taken: from 1, as at first, to 128. */
KILN_API kiln_status kiln_launch_paced(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                                       size_t arg_count, double planned_seconds);
KILN_API double kiln_program_pace(const kiln_program *program);

#ifdef __cplusplus
}
#endif

#endif
