/* The SVM's program on one queue, and what its users share. */
#ifndef KN_SVM_DEVICE_H
#define KN_SVM_DEVICE_H

#include "base/memory.h"
#include "ops/gemm.h"

#include <kiln/svm.h>

/* The host's side of cl/common/wide.h. */
typedef union wide {
    double whole;
    float pair[2];
} wide;

#include "svm/layout.h"

extern const kn_builtin kn_svm_program;

typedef struct kn_svm_device {
    kn_kernels kernels;
    bool wide_double;
    kiln_context *context;
    kn_gemm_shape shape;
    kiln_buffer *tickets;
} kn_svm_device;

bool kn_svm_uses_double(const kiln_device_info *info, kiln_svm_precision precision);

/* Release the device whether or not this succeeds. */
kiln_status kn_svm_device_init(kn_svm_device *device, kiln_queue *queue, kiln_svm_precision precision);
void kn_svm_device_release(kn_svm_device *device);

wide kn_to_wide(const kn_svm_device *device, double value);
double kn_from_wide(const kn_svm_device *device, wide value);

/* These three replace *buffer, if there is one. */
kiln_status kn_svm_reserve(const kn_svm_device *device, kiln_buffer **buffer, uint64_t count, size_t size);
kiln_status kn_svm_upload(const kn_svm_device *device, kiln_buffer **buffer, const void *items, uint64_t count,
                          size_t size);
/* `size` is a multiple of four bytes, and each four hold `word`. */
kiln_status kn_svm_filled(const kn_svm_device *device, kiln_buffer **buffer, uint32_t word, uint64_t count,
                          size_t size);

/* Uploads an array that was built in `bytes`, and frees that. */
kiln_status kn_svm_upload_bytes(const kn_svm_device *device, kiln_buffer **buffer, kn_bytes *bytes);

/* Launches a kernel that has tasks: a group for each, or for the cpu family an item for each core, with the count and
 * the ticket counter as two more arguments. */
kiln_status kn_svm_launch_tasks(const kn_svm_device *device, const char *name, uint64_t tasks, const kiln_arg *args,
                                size_t arg_count);

#define KN_LAUNCH_TASKS(device, name, tasks, ...) kn_svm_launch_tasks(device, name, tasks, KN_ARG_LIST(__VA_ARGS__))

#endif
