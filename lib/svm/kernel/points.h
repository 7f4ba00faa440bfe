/* Samples on the device, as cl/svm/layout.h has them. */
#ifndef KN_SVM_KERNEL_POINTS_H
#define KN_SVM_KERNEL_POINTS_H

#include "svm/kernel/frame.h"

#define KN_QUAD_BYTES (4 * sizeof(float))

typedef struct kn_points {
    kiln_buffer *table; /* of svm_point */
    kiln_buffer *shards[SVM_SHARDS];
    uint32_t count;
    uint32_t longest;       /* the most entries that a point has */
    uint64_t strip_entries; /* and that a strip of wide ones may have */
    float only_value;       /* that all entries have, or NaN */
    double greatest_norm;
    double median_norm;   /* of a few */
    uint64_t longest_row; /* of the data, which has that norm */
} kn_points;

/* Point i is row rows[i] of the data that the frame was fitted to, or with NULL row i. Release the points whether or
 * not this succeeds. */
kiln_status kn_points_load(kn_points *points, const kn_svm_device *device, kn_frame *frame, const kiln_svm_data *data,
                           const uint32_t *rows, uint32_t count);
void kn_points_release(kn_points *points);

/* Of the kernel values between the points and a sample of this squared length. */
kn_float_error kn_points_error(const kn_points *points, const kn_frame *frame, double norm);

/* Sets `longest` and `strip_entries`. */
void kn_points_count_entries(kn_points *points, const svm_point *table);

/* Queues the work that sets the norms, if the kernel needs them. `batch` is NULL, or the table too. */
kiln_status kn_points_measure(const kn_points *points, const kn_svm_device *device, svm_function function,
                              kiln_buffer *batch);

/* Adds SHARD_PARAMETERS. */
void kn_points_add_shards(kn_args *args, const kn_points *points, kiln_buffer *batch);

#endif
