/* The SVM's program on one queue, with the helpers for its buffers and launches. */
#ifndef KN_SVM_KERNEL_DEVICE_H
#define KN_SVM_KERNEL_DEVICE_H

#include "base/memory.h"
#include "ops/matmul/gemm.h"

#include <kiln/svm.h>

#include <string.h>

/* This is the host's view of the type in cl/common/wide.h. */
typedef union wide {
    double whole;
    float pair[2];
} wide;

#include "svm/layout.h"
#include "svm/layout_gpu.h"

extern const kn_builtin kn_svm_program;
extern const kn_gemm_class kn_svm_products;

typedef struct kn_svm_device {
    kn_kernels kernels;
    bool wide_double;
    kiln_context *context;
    uint32_t strip_columns;
    uint32_t strip_rows; /* The fewest of a block's requests that one task takes. */
    uint32_t pitch_unit; /* The pitch of kernel rows and of sums is a multiple of this. */
    kiln_buffer *task_counter;
} kn_svm_device;

/* This is in find.c. It does what kiln_svm_find does, on a dense kernel matrix of this size. */
kiln_status kn_svm_find(kiln_queue *queue, kiln_findings **findings, kn_gemm_size size, const kiln_find_params *params);

bool kn_svm_uses_double(const kiln_device_info *info, kiln_svm_precision precision);

/* A NULL `config` takes the tile configuration that the finder chose. Release the device whether or not this
 * succeeds. */
kiln_status kn_svm_device_init(kn_svm_device *device, kiln_queue *queue, kiln_svm_precision precision,
                               const kn_tile_config *config);
void kn_svm_device_release(kn_svm_device *device);

static inline wide kn_to_pair(double value)
{
    /* This is volatile because a vectoriser has been known to drop a narrowing that is widened again. */
    volatile float high = (float)value;
    return (wide){.pair = {high, (float)(value - (double)high)}};
}

static inline wide kn_to_wide(const kn_svm_device *device, double value)
{
    return device->wide_double ? (wide){.whole = value} : kn_to_pair(value);
}

static inline double kn_from_wide(const kn_svm_device *device, wide value)
{
    return device->wide_double ? value.whole : (double)value.pair[0] + (double)value.pair[1];
}

/* These four replace *buffer, if there is one. A lack of memory for a large buffer shows here, and leaves the queue
 * sound. */
kiln_status kn_svm_reserve(const kn_svm_device *device, kiln_buffer **buffer, uint64_t count, size_t size);
kiln_status kn_svm_reserve_for_kernels(const kn_svm_device *device, kiln_buffer **buffer, uint64_t count, size_t size);
kiln_status kn_svm_upload(const kn_svm_device *device, kiln_buffer **buffer, const void *items, uint64_t count,
                          size_t size);
/* `size` is a multiple of four bytes, and every four bytes are set to `word`. */
kiln_status kn_svm_filled(const kn_svm_device *device, kiln_buffer **buffer, uint32_t word, uint64_t count,
                          size_t size);

/* Replaces *buffer and loses its contents, unless it has this many bytes already. */
kiln_status kn_svm_grow(const kn_svm_device *device, kiln_buffer **buffer, uint64_t bytes);

/* Tells whether the status is a lack of memory that has left the queue sound, so that the work can be tried with less.
 * If so it waits for the queue, whose commands keep the memory of destroyed buffers. */
bool kn_svm_may_retry(kiln_queue *queue, kiln_status status);

/* Uploads an array that was built in `bytes`, and frees that. */
kiln_status kn_svm_upload_bytes(const kn_svm_device *device, kiln_buffer **buffer, kn_bytes *bytes);

/* A kernel's arguments, as they are put together. Start from {0}. */
typedef struct kn_args {
    kiln_arg all[32];
    size_t count;
    uint32_t most_workers; /* If this is not 0, the arguments have scratch for only this many work-items. */
} kn_args;

void kn_add_args(kn_args *args, const kiln_arg *more, size_t count);

#define KN_ADD_ARGS(args, ...) kn_add_args(args, KN_ARG_LIST(__VA_ARGS__))

/* Launches at least this many work-items. */
kiln_status kn_svm_launch_items(const kn_svm_device *device, const char *name, uint64_t items, const kn_args *args);

/* Launches a kernel that has tasks. The gpu family gets a work-group for each task. The cpu family gets a work-item for
 * each core, and the number of tasks and the task counter as two more arguments. */
kiln_status kn_svm_launch_tasks(const kn_svm_device *device, const char *name, uint64_t tasks, kn_args *args);

/* Launches a kernel of the gpu family in slices that each keep a launch short. `products` is the most that one
 * work-group costs, in multiply-adds. The kernel's last argument, which this adds, is its slice's first work-group. */
kiln_status kn_svm_launch_sliced(const kn_svm_device *device, const char *name, uint64_t groups, uint64_t products,
                                 kn_args *args);

#endif
