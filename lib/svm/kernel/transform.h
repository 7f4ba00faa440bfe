/* The feature transform turns samples into points. It keeps only the features that occur, scales them to the kernel's
 * width, and centres them where that changes no result. It works in double, so that 10000 and 10001 keep their
 * difference. */
#ifndef KN_SVM_KERNEL_TRANSFORM_H
#define KN_SVM_KERNEL_TRANSFORM_H

#include "svm/kernel/device.h"
#include "svm/kernel/exact.h"
#include "svm/kernel/stats.h"

#define KN_QUAD_FLOATS 4
#define KN_GREATEST_EXACT_NORM (1 << 22) /* Up to this norm, distances between whole numbers have no error. */

/* In the gpu family, an entry of a sparse point costs about as much as this many features of a dense one. */
#define KN_GPU_ENTRY_COST 12

typedef struct kn_transform {
    const kn_data_stats *stats;
    svm_function function;
    /* An extra last feature holds the norm of all the features that the statistics do not have, so that those count in
     * a distance. */
    bool has_outside;
    double *centre;    /* A value for each feature; NULL for sparse points with no centred feature. */
    uint32_t *centred; /* The centred features, in ascending order. */
    uint32_t centred_count;
    bool is_whole;        /* All of the sparse points' values are small whole numbers, whose distances have no error. */
    double scale;         /* This is a power of two, so that scaling is exact. */
    double greatest_norm; /* The greatest squared norm that a point may have. */
} kn_transform;

/* Chooses the layout for the data, and centres an RBF on the `count` rows that will be points. Training lists those in
 * `rows`; prediction passes NULL for the first `count`. The statistics must outlive the transform. Release the
 * transform whether or not this succeeds. */
kiln_status kn_transform_fit(kn_transform *transform, const kn_data_stats *stats, const kiln_svm_data *data,
                             kn_svm_kernel kernel, const kn_kernels *kernels, const uint32_t *rows, uint32_t count);
/* This does the same for a device that is short of memory, where large data is sparse if that takes much less. */
kiln_status kn_transform_fit_compact(kn_transform *transform, const kn_data_stats *stats, const kiln_svm_data *data,
                                     kn_svm_kernel kernel, const kn_kernels *kernels, const uint32_t *rows,
                                     uint32_t count);
void kn_transform_release(kn_transform *transform);

/* Sets the centre to the median of a few of these rows: in every feature, or else only in those whose values lie far
 * from zero and close together, such as a year or a latitude. kn_transform_fit has already done this for an RBF. */
kiln_status kn_transform_find_centre(kn_transform *transform, const kiln_svm_data *data, const uint32_t *rows,
                                     uint64_t count, bool every_feature);

/* Completes the transform, given the greatest squared norm among its points. This decides how distances are computed,
 * and how long another point may be before a kernel value, times `weight`, overflows. */
void kn_transform_complete(kn_transform *transform, double norm, double weight);

static inline bool kn_transform_is_sparse(const kn_transform *transform)
{
    return transform->function.layout == SVM_SPARSE_NARROW || transform->function.layout == SVM_SPARSE_WIDE;
}

/* Gives the most quads of floats that a row with this many values takes. */
uint64_t kn_transform_quads(const kn_transform *transform, uint64_t values);

/* What kn_transform_write has found out about a point. */
typedef struct kn_written_point {
    double norm;    /* The squared norm. */
    uint32_t count; /* The number of entries of a sparse point. */
    bool is_whole;  /* Those were all small whole numbers before they were scaled. */
} kn_written_point;

/* This is in write_point.c. It writes a row as a point, and several threads may call it at once. */
kiln_status kn_transform_write(const kn_transform *transform, void *to, kn_written_point *written,
                               const kiln_svm_data *data, uint64_t row);

/* These two fail with a message that says why the row's values are too large. */
kiln_status kn_transform_refuse(const kn_transform *transform, const kiln_svm_data *data, uint64_t row);
kiln_status kn_refuse_overflow(bool is_polynomial, const kiln_svm_data *data, uint64_t row);

/* Gives the error of the kernel value between two points of these squared norms, which have up to `terms` features in
 * common. */
kn_float_error kn_transform_error(const kn_transform *transform, double norm, double other_norm, uint64_t terms);

#endif
