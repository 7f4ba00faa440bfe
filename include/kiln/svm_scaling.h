/* Scaling features and labels linearly, with the results and the range files of LIBSVM's svm-scale. No call here needs
 * a device. */
#ifndef KILN_SVM_SCALING_H
#define KILN_SVM_SCALING_H

#include <kiln/svm_data.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A scaling holds the range of each feature, and the interval onto which it maps them all. It belongs to no context,
 * and never changes. */
typedef struct kiln_svm_scaling kiln_svm_scaling;

typedef struct kiln_svm_interval {
    double lower;
    double upper;
} kiln_svm_interval;

typedef struct kiln_svm_scaling_params {
    size_t size;
    /* Shifts each range that runs from below 0 to 0 or more so that it starts at 0. With a target that starts at 0,
     * sparse data then stays sparse. kiln_svm_params.scale is this with a target from 0 to 1. */
    bool keep_sparse;
    kiln_svm_interval target; /* Each target must be finite, with `lower` below `upper`. */
    kiln_svm_interval label_target;
} kiln_svm_scaling_params;

#define KILN_SVM_SCALING_PARAMS_INIT                                                         \
    {                                                                                        \
        KILN_FIELD_(size, sizeof(kiln_svm_scaling_params)), KILN_FIELD_(keep_sparse, false), \
            KILN_FIELD_(target, {-1, 1}), KILN_FIELD_(label_target, {-1, 1})                 \
    }
KILN_API size_t kiln_svm_scaling_params_init(kiln_svm_scaling_params *params, size_t size);

/* Measures the range of each feature, where an absent value counts as 0. A constant feature gets no range. `labels` is
 * NULL, or has one for each row if the labels are to be scaled too. */
KILN_API kiln_status kiln_svm_scaling_create(kiln_svm_scaling **scaling, const kiln_svm_data *data,
                                             const double *labels, const kiln_svm_scaling_params *params);

/* These three use svm-scale's range files, in any locale. A broken one is KILN_ERR_BAD_FORMAT, and the message has its
 * name, the line, the column and the cause. The bytes need no closing NUL, and a NULL name stands for "ranges". A
 * failed save leaves an earlier file whole. */
KILN_API kiln_status kiln_svm_scaling_load(kiln_svm_scaling **scaling, const char *path);
KILN_API kiln_status kiln_svm_scaling_parse(kiln_svm_scaling **scaling, const void *bytes, size_t size,
                                            const char *name);
KILN_API kiln_status kiln_svm_scaling_save(const kiln_svm_scaling *scaling, const char *path);

KILN_API void kiln_svm_scaling_destroy(kiln_svm_scaling **scaling);

typedef struct kiln_svm_range {
    int32_t index;          /* of the feature, as in LIBSVM's files */
    kiln_svm_interval seen; /* the interval that is mapped onto the target */
} kiln_svm_range;

/* The scaling owns this struct and its array. Later versions add fields at its end. */
typedef struct kiln_svm_scaling_info {
    kiln_svm_interval target;
    const kiln_svm_range *features; /* by ascending index */
    size_t feature_count;
    bool scales_labels; /* Otherwise the two intervals below mean nothing. */
    kiln_svm_interval label_target;
    kiln_svm_interval labels_seen;
} kiln_svm_scaling_info;

KILN_API const kiln_svm_scaling_info *kiln_svm_scaling_describe(const kiln_svm_scaling *scaling);

/* Makes a dataset of the scaled rows. `labels` may be NULL; otherwise the dataset has them too, scaled if the scaling
 * covers labels. A feature that has no range is dropped. A value outside its range lands outside the target, and need
 * not be finite there. Sparse rows come out dense unless 0 maps to 0, so give large data a part at a time. */
KILN_API kiln_status kiln_svm_scaling_apply(const kiln_svm_scaling *scaling, kiln_svm_dataset **scaled,
                                            const kiln_svm_data *data, const double *labels);

#ifdef __cplusplus
}
#endif

#endif
