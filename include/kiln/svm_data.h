/* The samples that an SVM works on: in memory, in LIBSVM's data files, and dealt into folds. No call here needs a
 * device. */
#ifndef KILN_SVM_DATA_H
#define KILN_SVM_DATA_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_SVM_MAX_CLASSES 4096

/* A view of samples in host memory, one in each row, either dense or sparse (CSR). It owns nothing. Make one with
 * kiln_svm_dense or kiln_svm_sparse. Bindings get it from those by value, so this struct never grows. */
typedef struct kiln_svm_data {
    size_t size;
    kiln_type type;      /* of the values: KILN_F32 or KILN_F64 */
    int32_t first_index; /* the feature index that column 0 has in LIBSVM's files: 1, or 0 */
    const void *values;  /* Each must be finite. */
    /* Both are NULL for dense rows. Otherwise row r holds the values from row_starts[r] up to row_starts[r + 1], and
     * `indices` has the column of each value, ascending within a row. */
    const uint64_t *row_starts;
    const int32_t *indices;
    uint64_t rows;
    uint64_t columns;
} kiln_svm_data;

KILN_INLINE kiln_svm_data kiln_svm_sparse(kiln_type type, const void *values, const int32_t *indices,
                                          const uint64_t *row_starts, uint64_t rows, uint64_t columns)
{
    kiln_svm_data data = {sizeof(kiln_svm_data), type, 1, values, row_starts, indices, rows, columns};
    return data;
}

KILN_INLINE kiln_svm_data kiln_svm_dense(kiln_type type, const void *values, uint64_t rows, uint64_t columns)
{
    return kiln_svm_sparse(type, values, NULL, NULL, rows, columns);
}

/* A dataset owns sparse samples and their labels. It belongs to no context, and never changes. */
typedef struct kiln_svm_dataset kiln_svm_dataset;

typedef struct kiln_svm_dataset_params {
    size_t size;
    /* The data is for a classifier, so a label that is not a whole number of 32 bits is refused, and so are more than
     * KILN_SVM_MAX_CLASSES different ones. */
    bool classes;
    /* For kiln_svm_dataset_parse: the byte after the text may be read. If it is a NUL, as at the end of a C string,
     * text in UTF-8 is not copied. */
    bool is_terminated;
    const char *name; /* what messages call the text; by default its path, or "data" */
} kiln_svm_dataset_params;

#define KILN_SVM_DATASET_PARAMS_INIT                                                     \
    {                                                                                    \
        KILN_FIELD_(size, sizeof(kiln_svm_dataset_params)), KILN_FIELD_(classes, false), \
            KILN_FIELD_(is_terminated, false), KILN_FIELD_(name, NULL)                   \
    }
KILN_API size_t kiln_svm_dataset_params_init(kiln_svm_dataset_params *params, size_t size);

/* These read LIBSVM's data format, in any locale. A broken file is KILN_ERR_BAD_FORMAT, and the message has the line,
 * the column and the cause. */
KILN_API kiln_status kiln_svm_dataset_load(kiln_svm_dataset **dataset, const char *path,
                                           const kiln_svm_dataset_params *params);
KILN_API kiln_status kiln_svm_dataset_parse(kiln_svm_dataset **dataset, const void *bytes, size_t size,
                                            const kiln_svm_dataset_params *params);
KILN_API void kiln_svm_dataset_destroy(kiln_svm_dataset **dataset);

/* The dataset owns this struct and what it points to. Later versions add fields at its end. */
typedef struct kiln_svm_dataset_info {
    const kiln_svm_data *data; /* sparse f64 with a first_index of 0, so that a column is a feature index */
    const double *labels;      /* one for each row, or NULL if there are none */
    /* From kiln_svm_scaling_apply: how many non-zero values were dropped because their feature has no range, and the
     * feature index of the first. */
    uint64_t dropped_values;
    int32_t first_dropped_index;
} kiln_svm_dataset_info;

KILN_API const kiln_svm_dataset_info *kiln_svm_dataset_describe(const kiln_svm_dataset *dataset);

/* How well predictions match labels. */
typedef struct kiln_svm_score {
    double accuracy;          /* the share of the predictions that equal their label, from 0 to 1 */
    double weighted_accuracy; /* the same by the samples' weights; in the other figures every row counts once */
    double mean_squared_error;
    double squared_correlation; /* NaN if the predictions or the labels are constant */
    uint64_t stalls;            /* how many problems did not converge, which only keep_unconverged allows */
    double reserved[7];
} kiln_svm_score;

/* Scores `count` predictions as kiln_svm_cross_validate does. `weights` may be NULL, for a weight of 1 each, and a
 * weight that is negative or not finite is refused. With a count of 0, each figure is NaN. */
KILN_API kiln_status kiln_svm_score_predictions(kiln_svm_score *score, const double *predictions, const double *labels,
                                                const double *weights, uint64_t count);

typedef struct kiln_svm_fold_params {
    size_t size;
    /* NULL, or the class of each row as a number below the count of rows. The folds are then stratified. */
    const uint32_t *classes;
    /* NULL, or any number for each row. Rows with the same number get the same fold. */
    const uint64_t *groups;
    uint64_t folds; /* at least 1; it is lowered to the number of rows, or of groups */
    uint64_t seed;
} kiln_svm_fold_params;

#define KILN_SVM_FOLD_PARAMS_INIT                                                                               \
    {                                                                                                           \
        KILN_FIELD_(size, sizeof(kiln_svm_fold_params)), KILN_FIELD_(classes, NULL), KILN_FIELD_(groups, NULL), \
            KILN_FIELD_(folds, 5), KILN_FIELD_(seed, 0)                                                         \
    }
KILN_API size_t kiln_svm_fold_params_init(kiln_svm_fold_params *params, size_t size);

/* Gives each of up to 2^31 - 1 rows a fold, from 0, at random but in the same way on every platform. The sizes of the
 * folds differ by at most one row, in all and within each class. With groups they differ by at most one group within
 * each class, where a group counts as its rarest class, and a single group of several rows is refused. `fold_count`
 * may be NULL, or gets the number of folds, none of which is empty. */
KILN_API kiln_status kiln_svm_deal_folds(uint32_t *fold_of, uint32_t *fold_count, uint64_t rows,
                                         const kiln_svm_fold_params *params);

#ifdef __cplusplus
}
#endif

#endif
