/* Points are samples that have been transformed and put on the device. cl/svm/layout.h has their layout. */
#ifndef KN_SVM_KERNEL_POINTS_H
#define KN_SVM_KERNEL_POINTS_H

#include "svm/kernel/transform.h"

#define KN_QUAD_BYTES (KN_QUAD_FLOATS * sizeof(float))

typedef struct kn_points {
    kiln_buffer *table; /* It holds an svm_point for each point. */
    kiln_buffer *shards[SVM_SHARDS];
    uint32_t count;
    uint32_t longest;       /* The most entries that a point has. */
    uint64_t strip_entries; /* The most entries that a strip of wide points may have. */
    float only_value;       /* The value that all entries share, or NaN. */
    double greatest_norm;
    double median_norm;   /* The median is taken over a few points. */
    uint64_t longest_row; /* The row of the data that has the greatest norm. */
} kn_points;

/* Point i is row rows[i] of the data that the transform was fitted to, or row i if `rows` is NULL. Release the points
 * whether or not this succeeds. */
kiln_status kn_points_load(kn_points *points, const kn_svm_device *device, kn_transform *transform,
                           const kiln_svm_data *data, const uint32_t *rows, uint32_t count);
void kn_points_release(kn_points *points);

/* The rows that become points, as kn_transform_fit takes them. */
typedef struct kn_point_source {
    const kn_data_stats *stats;
    const kiln_svm_data *data;
    kn_svm_kernel kernel;
    const uint32_t *rows;
    uint32_t count;
    bool may_shift; /* The features that lie far from zero are centred, although the kernel is no RBF. */
} kn_point_source;

/* Fits the transform, with the compact layout or with the quickest. Release it whether or not this succeeds. */
kiln_status kn_points_fit(kn_transform *transform, bool is_compact, const kn_svm_device *device,
                          const kn_point_source *source);

/* Fits the transform and loads the points. If a GPU has no room for the quickest layout, this takes the compact one and
 * sets `is_compact`, with which a later call goes straight to that. Release both whether or not this succeeds. */
kiln_status kn_points_fit_and_load(kn_points *points, kn_transform *transform, bool *is_compact,
                                   const kn_svm_device *device, const kn_point_source *source);

/* Gives the error of the kernel values between the points and a sample of this squared norm. */
kn_float_error kn_points_error(const kn_points *points, const kn_transform *transform, double norm);

/* Sets `longest` and `strip_entries`. */
void kn_points_count_entries(kn_points *points, const svm_point *table);

/* Queues the work that sets the norms, if the kernel needs them. For a batch of samples, `batch` is their table, which
 * also holds their values. Otherwise it is NULL. */
kiln_status kn_points_compute_norms(const kn_points *points, const kn_svm_device *device, svm_function function,
                                    kiln_buffer *batch);

/* Adds the arguments for SHARD_PARAMETERS. */
void kn_points_add_shards(kn_args *args, const kn_points *points, kiln_buffer *batch);

#endif
