/* A support vector classifier: C-SVC with the RBF kernel, one against one, with LIBSVM's results and model files. */
#ifndef KILN_SVM_H
#define KILN_SVM_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_SVM_MAX_CLASSES 4096

/* Samples in host memory, one a row, dense or sparse. Make it with one of the two functions below. */
typedef struct kiln_svm_data {
    size_t size;
    uint64_t rows;
    uint64_t columns;
    kiln_type type;      /* of the values: KILN_F32 or KILN_F64 */
    int32_t first_index; /* the index that column 0 has in a model file: 1, or 0 */
    const void *values;  /* all finite */
    /* Both NULL for dense rows. Else row r holds values row_starts[r] up to row_starts[r + 1], and each value has a
     * column in `indices`, ascending within its row. */
    const uint64_t *row_starts;
    const int32_t *indices;
} kiln_svm_data;

static inline kiln_svm_data kiln_svm_sparse(kiln_type type, const void *values, const int32_t *indices,
                                            const uint64_t *row_starts, uint64_t rows, uint64_t columns)
{
    kiln_svm_data data = {sizeof(kiln_svm_data), rows, columns, type, 1, values, row_starts, indices};
    return data;
}

static inline kiln_svm_data kiln_svm_dense(kiln_type type, const void *values, uint64_t rows, uint64_t columns)
{
    return kiln_svm_sparse(type, values, NULL, NULL, rows, columns);
}

/* Kernel values are floats; this is the arithmetic in which they are weighted and summed. */
typedef enum kiln_svm_precision {
    KILN_SVM_PRECISION_AUTO = 0, /* double on a CPU that has it, else float pairs */
    KILN_SVM_PRECISION_DOUBLE = 1,
    KILN_SVM_PRECISION_FLOAT_PAIRS = 2
} kiln_svm_precision;

#define KILN_SVM_GAMMA_AUTO (-1.0)     /* 1 / the highest feature index */
#define KILN_SVM_CACHE_AUTO UINT64_MAX /* a quarter of the device's memory */

typedef struct kiln_svm_params {
    size_t size;
    double c;             /* the cost of a margin error */
    double gamma;         /* the kernel is exp(-gamma * |u - v|^2) */
    double eps;           /* training ends when no pair of samples violates optimality by this much */
    uint64_t cache_bytes; /* for kernel values; raised to what 16 rows of them need */
    kiln_svm_precision precision;
    bool keep_unconverged; /* if the solver stalls, give its model and not KILN_ERR_NOT_CONVERGED */
    kiln_progress_fn progress;
    void *progress_user;
} kiln_svm_params;

#define KILN_SVM_PARAMS_INIT                                                                                         \
    {                                                                                                                \
        sizeof(kiln_svm_params), 1, KILN_SVM_GAMMA_AUTO, 0.001, KILN_SVM_CACHE_AUTO, KILN_SVM_PRECISION_AUTO, false, \
            NULL, NULL                                                                                               \
    }

/* A model lives in host memory, belongs to no context, and never changes. */
typedef struct kiln_svm_model kiln_svm_model;

/* Trains on the queue's device, and waits for the result. `labels` has a whole number for each row. */
KILN_API kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data,
                                    const double *labels, const kiln_svm_params *params);

/* Both use LIBSVM's model format, in any locale. A failed save leaves an earlier file whole. */
KILN_API kiln_status kiln_svm_model_load(kiln_svm_model **model, const char *path);
KILN_API kiln_status kiln_svm_model_save(const kiln_svm_model *model, const char *path);

KILN_API void kiln_svm_model_destroy(kiln_svm_model **model);

/* The model owns this struct and its array. Later versions add fields at its end. */
typedef struct kiln_svm_model_info {
    size_t classes;
    size_t pairs; /* of classes, in the order (0,1), (0,2) ... (1,2) ... */
    uint64_t support_vectors;
    const int32_t *labels; /* of each class, in LIBSVM's order */
    double gamma;
} kiln_svm_model_info;

KILN_API const kiln_svm_model_info *kiln_svm_model_describe(const kiln_svm_model *model);

/* How the training of one pair of classes ended. The model owns this struct. Later versions add fields at its end. */
typedef struct kiln_svm_fit {
    double objective;
    double rho;
    double gap; /* the largest violation left */
    uint64_t iterations;
    uint64_t support_vectors;
    uint64_t bounded_support_vectors;
    bool converged;
} kiln_svm_fit;

/* NULL for a pair past the last, and for a model that was loaded from a file. */
KILN_API const kiln_svm_fit *kiln_svm_model_fit(const kiln_svm_model *model, size_t pair);

/* A model made resident on a device. It keeps no pointer to the model. One thread may use it at a time, and it must be
 * destroyed before its queue. */
typedef struct kiln_svm_predictor kiln_svm_predictor;

typedef struct kiln_svm_predictor_params {
    size_t size;
    kiln_svm_precision precision;
    kiln_progress_fn progress; /* for each kiln_svm_predict; both pointers are kept */
    void *progress_user;
} kiln_svm_predictor_params;

#define KILN_SVM_PREDICTOR_PARAMS_INIT                                         \
    {                                                                          \
        sizeof(kiln_svm_predictor_params), KILN_SVM_PRECISION_AUTO, NULL, NULL \
    }

KILN_API kiln_status kiln_svm_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor,
                                               const kiln_svm_model *model, const kiln_svm_predictor_params *params);
KILN_API void kiln_svm_predictor_destroy(kiln_svm_predictor **predictor);

/* Classifies each row, and waits for the result. `labels` gets one value a row. `decisions` gets one a row for each
 * pair of classes, positive for the pair's earlier class. Either may be NULL. As in LIBSVM, a feature that the data
 * lacks is zero, and one that the model lacks counts in the distance. */
KILN_API kiln_status kiln_svm_predict(kiln_svm_predictor *predictor, double *labels, double *decisions,
                                      const kiln_svm_data *data);

#ifdef __cplusplus
}
#endif

#endif
