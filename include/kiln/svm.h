/* Training and applying support vector machines, with LIBSVM's types, kernels and results. This header includes those
 * for the samples, the scaling, the model and its columns. */
#ifndef KILN_SVM_H
#define KILN_SVM_H

#include <kiln/finder.h>
#include <kiln/recorder.h>
#include <kiln/svm_columns.h>
#include <kiln/svm_data.h>
#include <kiln/svm_model.h>
#include <kiln/svm_scaling.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The arithmetic in which the device weights and sums its kernel values, which are floats. Where those are not enough
 * for the data, the host goes on in double or wider, whichever this is. */
typedef enum kiln_svm_precision {
    KILN_SVM_PRECISION_AUTO = 0, /* double on a CPU that has it, else float pairs */
    KILN_SVM_PRECISION_DOUBLE = 1,
    KILN_SVM_PRECISION_FLOAT_PAIRS = 2
} kiln_svm_precision;

typedef struct kiln_svm_class_weight {
    double label;
    double weight;
} kiln_svm_class_weight;

#define KILN_SVM_GAMMA_AUTO (-1.0) /* 1 / the highest feature index */

/* What it points to is read during the call alone. A field that the type or the kernel has no use for is ignored. */
typedef struct kiln_svm_params {
    size_t size;
    kiln_svm_type type;
    kiln_svm_kernel kernel;
    double c;       /* the cost of an error, for C-SVC and both SVRs */
    double nu;      /* in (0, 1], for nu-SVC, one-class and nu-SVR */
    double epsilon; /* the error that costs nothing, for epsilon-SVR */
    double gamma;
    double coef0;
    int32_t degree;
    kiln_svm_precision precision;
    double tolerance; /* LIBSVM's eps: training ends when no pair of samples violates optimality by this much */

    /* For C-SVC, factors of C. Two for one label multiply, and one for a label that no row has does nothing. */
    const kiln_svm_class_weight *class_weights;
    size_t class_weight_count;
    const double *sample_weights; /* NULL, or one for each row: a row of weight 2 counts as two, and of 0 as none */

    bool probability;      /* also fit what kiln_svm_predict_probabilities needs, or for an SVR the Laplace scale */
    bool keep_unconverged; /* if it stalls near the optimum, give its result and not KILN_ERR_NOT_CONVERGED */
    /* Maps each feature onto a width of 1, from 0 unless that would fill sparse data. The model keeps the ranges, and
     * applies them itself. In a cross-validation or a search, each fold's come from its training rows alone. */
    bool scale;
    bool reserved[5];
    uint64_t seed; /* of the folds, those of `probability` included; they are the same on every platform */

    /* More queues, as a rule of other devices, that share the pairs of classes, the folds and the gammas with the
     * call's own. Each gets a thread, and no other thread may use it meanwhile. A slow one takes less. One that fails
     * is left out, with a warning to the log of the call's own context, and the call fails only with the last. Like
     * devices give the bits that one gives; unlike ones agree within `tolerance`. A recorded training is not shared. */
    kiln_queue *const *other_queues;
    size_t other_queue_count;

    kiln_progress_fn progress; /* runs on the calling thread */
    void *progress_user;

    /* For kiln_svm_train. Each round of the solver is an iteration, with two scalars: "objective", the sum over the
     * pairs of classes that have begun, which is also the score; and "gap", their largest. The model is the same. */
    kiln_recorder *recorder;

    /* The most for kernel values, on each device, and raised to what 16 rows of them need. Auto is a quarter of its
     * memory. If the device has less free, the cache is made smaller. */
    uint64_t cache_bytes;

    /* NULL, or any number for each row. Rows with the same one, such as a patient's, stay together in every fold, those
     * of `probability` included. There must be at least two groups, and there are never more folds than groups. */
    const uint64_t *groups;
    size_t reserved_size; /* keeps the struct from ending in padding on 32-bit systems */

    /* The most iterations for each pair of classes, as kiln_svm_fit counts them; 0 for no limit. A pair that reaches it
     * has not converged, so the training fails with KILN_ERR_NOT_CONVERGED unless `keep_unconverged` is set. */
    uint64_t max_iterations;
} kiln_svm_params;

#define KILN_SVM_PARAMS_INIT                                                                                           \
    {                                                                                                                  \
        sizeof(kiln_svm_params), KILN_SVM_C_SVC, KILN_SVM_RBF, 1, 0.5, 0.1, KILN_SVM_GAMMA_AUTO, 0, 3,                 \
            KILN_SVM_PRECISION_AUTO, 0.001, NULL, 0, NULL, false, false, false, {false}, 0, NULL, 0, NULL, NULL, NULL, \
            KILN_BYTES_AUTO, NULL, 0, 0                                                                                \
    }

/* Trains, and waits for the result. `labels` has one for each row: a whole number of 32 bits for a classifier, and any
 * finite number for an SVR. For one-class it may be NULL. */
KILN_API kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data,
                                    const double *labels, const kiln_svm_params *params);

/* Predicts each row with a model that was trained without that row's fold. A classifier's folds are stratified. There
 * must be at least 2, and more than there are rows means one a row. Either output may be NULL. */
KILN_API kiln_status kiln_svm_cross_validate(kiln_queue *queue, kiln_svm_score *score, double *predictions,
                                             const kiln_svm_data *data, const double *labels, uint64_t folds,
                                             const kiln_svm_params *params);

/* An axis with a count of 0 has the one value that the params have. */
typedef struct kiln_svm_grid {
    size_t size;
    const double *c;
    size_t c_count;
    const double *gamma;
    size_t gamma_count;
    uint64_t folds;
} kiln_svm_grid;

#define KILN_SVM_GRID_INIT                         \
    {                                              \
        sizeof(kiln_svm_grid), NULL, 0, NULL, 0, 5 \
    }

/* Cross-validates at every point of the grid, on the same folds. The scores run through the gammas for the first C,
 * then for the second, and so on. It is quicker than a call for each, since each C starts from the solution before. */
KILN_API kiln_status kiln_svm_search(kiln_queue *queue, kiln_svm_score *scores, const kiln_svm_data *data,
                                     const double *labels, const kiln_svm_grid *grid, const kiln_svm_params *params);

/* A model made resident on a device. The model may be destroyed before it. One thread may use it at a time. Once its
 * queue has ended it can only be destroyed. */
typedef struct kiln_svm_predictor kiln_svm_predictor;

typedef struct kiln_svm_predictor_params {
    size_t size;
    kiln_svm_precision precision;
    kiln_progress_fn progress; /* for each prediction from host memory; both pointers are kept */
    void *progress_user;
} kiln_svm_predictor_params;

#define KILN_SVM_PREDICTOR_PARAMS_INIT                                         \
    {                                                                          \
        sizeof(kiln_svm_predictor_params), KILN_SVM_PRECISION_AUTO, NULL, NULL \
    }

KILN_API kiln_status kiln_svm_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor,
                                               const kiln_svm_model *model, const kiln_svm_predictor_params *params);
KILN_API void kiln_svm_predictor_destroy(kiln_svm_predictor **predictor);

/* Predicts each row, and waits for the result. `labels` gets a class, or an SVR's value. `decisions` gets a value for
 * each pair, positive for the pair's earlier class. Either may be NULL. As in LIBSVM, a feature that the data lacks is
 * zero, and one that the model lacks counts in the RBF's distance. */
KILN_API kiln_status kiln_svm_predict(kiln_svm_predictor *predictor, double *labels, double *decisions,
                                      const kiln_svm_data *data);

/* The same with a probability for each class, in the model's order. A classifier's label is then its most probable
 * class, which need not be the one with the most votes. */
KILN_API kiln_status kiln_svm_predict_probabilities(kiln_svm_predictor *predictor, double *labels,
                                                    double *probabilities, const kiln_svm_data *data);

/* The same two for samples that are on the device, as f32 [rows, features], where column 0 is feature 1. They queue the
 * work and return. `labels` is [rows], f32 or for classes i32; `decisions` is f32 [rows, pairs], and `probabilities`
 * f32 [rows, classes]. A row that is not finite, or whose kernel values would overflow floats, gets NaN, or INT32_MIN.
 * The samples must have every feature that the model scales. A model whose decisions floats cannot hold to a thousandth
 * of its margin, as is usual with unscaled data, is evaluated on the host instead, and the call then waits. */
KILN_API kiln_status kiln_svm_predict_tensor(kiln_svm_predictor *predictor, const kiln_tensor *labels,
                                             const kiln_tensor *decisions, const kiln_tensor *samples);
KILN_API kiln_status kiln_svm_predict_tensor_probabilities(kiln_svm_predictor *predictor, const kiln_tensor *labels,
                                                           const kiln_tensor *probabilities,
                                                           const kiln_tensor *samples);

/* Tries each form of the product from which dense kernel values come, on made-up points, as kiln_find does. Trainings
 * and predictors that start later use the choice. Every form gives the same bits, and so the same model. */
KILN_API kiln_status kiln_svm_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_params *params);

#ifdef __cplusplus
}
#endif

#endif
