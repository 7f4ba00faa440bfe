/* Samples on the device, in the layouts of cl/gemm/layout.h. */
#ifndef KN_SVM_POINTS_H
#define KN_SVM_POINTS_H

#include "svm/device.h"
#include "svm/frame.h"

typedef struct kn_points {
    kiln_buffer *rows;
    kiln_buffer *panels; /* NULL for points that are never columns */
    kiln_buffer *norms;
    uint32_t capacity; /* a multiple of a panel */
    uint32_t depth;
    double greatest_norm;
} kn_points;

/* Release the points whether or not this succeeds. */
kiln_status kn_points_create(kn_points *points, const kn_svm_device *device, uint64_t count, uint64_t features,
                             bool with_panels);
void kn_points_release(kn_points *points);

/* Sets the first `count` points, a multiple of a panel. Point i is row order[i] of the data, or without an order row
 * first + i. Where there is no such row, it is zero. */
kiln_status kn_points_load(kn_points *points, const kn_svm_device *device, kn_frame *frame, const kiln_svm_data *data,
                           const uint32_t *order, uint64_t first, uint32_t count);

/* The kernel between these points and any others in their frame. */
svm_rbf kn_points_rbf(const kn_points *points, const kn_frame *frame);

#endif
