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

/* The arithmetic in which the device multiplies its kernel values, which are floats, by coefficients and sums them.
 * Whichever is chosen, the host continues in double or wider where floats are not enough for the data. */
typedef enum kiln_svm_precision {
    KILN_SVM_PRECISION_AUTO = 0, /* double on a CPU that has it, else float pairs */
    KILN_SVM_PRECISION_DOUBLE = 1,
    KILN_SVM_PRECISION_FLOAT_PAIRS = 2
} kiln_svm_precision;

typedef struct kiln_svm_class_weight {
    double label;
    double weight;
} kiln_svm_class_weight;

/* 1 / the highest feature index, which is the data's `columns` - 1 + `first_index`. */
#define KILN_SVM_GAMMA_AUTO (-1.0)

/* What the fields point to is read only during the call. A field that the type or kernel has no use for is ignored. */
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

    /* Factors of C for the classes of a C-SVC. Two weights for one label multiply, and a weight for a label that no row
     * has does nothing. */
    const kiln_svm_class_weight *class_weights;
    size_t class_weight_count;
    /* NULL, or a weight for each row. A row of weight 2 counts as two rows, and a row of weight 0 is left out. */
    const double *sample_weights;

    bool probability; /* Also fits what kiln_svm_predict_probabilities needs, or an SVR's Laplace scale. */
    /* If the solver stalls near the optimum, the call gives that result in place of KILN_ERR_NOT_CONVERGED. */
    bool keep_unconverged;
    /* Scales each feature to a range of width 1, which starts at 0 unless that would make sparse data dense. The model
     * keeps the scaling and applies it itself. In a cross-validation or a search, each fold is scaled by its own
     * training rows. */
    bool scale;
    bool reserved[5];
    /* The seed of the folds, including those of `probability`. It gives the same folds on every platform. */
    uint64_t seed;

    /* More queues, usually of other devices, that share the pairs of classes, the folds and the gammas with the call's
     * own queue. Each gets a thread, and no other thread may use it during the call. A slow device takes less work. A
     * device that fails is left out, with a warning to the log of the call's own context, and the call fails only if
     * all of them do. Identical devices give the same bits as one alone, and different devices agree within
     * `tolerance`. A training with a recorder uses only the call's own queue. */
    kiln_queue *const *other_queues;
    size_t other_queue_count;

    kiln_progress_fn progress; /* It runs on the calling thread. */
    void *progress_user;

    /* NULL, or a recorder for kiln_svm_train, which does not change the model. Each round of the solver is recorded as
     * an iteration with two scalars. "objective", which is also the score, is the sum over the pairs of classes that
     * have begun, and "gap" is the largest gap among them. */
    kiln_recorder *recorder;

    /* The limit on the kernel cache on each device, which is raised to what 16 kernel rows need. KILN_BYTES_AUTO is a
     * quarter of the device's memory. The cache is made smaller if the device has less free. */
    uint64_t cache_bytes;

    /* NULL, or any number for each row. Rows with the same number, such as one patient's, stay together in all folds,
     * including those of `probability`. There must be at least two groups, and there are never more folds than
     * groups. */
    const uint64_t *groups;
    size_t reserved_size; /* It avoids padding on 32-bit systems. */

    /* The most iterations for each pair of classes, as kiln_svm_fit counts them; 0 for no limit. A pair that reaches it
     * has not converged, so the training fails with KILN_ERR_NOT_CONVERGED unless `keep_unconverged` is set. */
    uint64_t max_iterations;
} kiln_svm_params;

#define KILN_SVM_PARAMS_INIT                                                                                         \
    {                                                                                                                \
        KILN_FIELD_(size, sizeof(kiln_svm_params)), KILN_FIELD_(type, KILN_SVM_C_SVC),                               \
            KILN_FIELD_(kernel, KILN_SVM_RBF), KILN_FIELD_(c, 1), KILN_FIELD_(nu, 0.5), KILN_FIELD_(epsilon, 0.1),   \
            KILN_FIELD_(gamma, KILN_SVM_GAMMA_AUTO), KILN_FIELD_(coef0, 0), KILN_FIELD_(degree, 3),                  \
            KILN_FIELD_(precision, KILN_SVM_PRECISION_AUTO), KILN_FIELD_(tolerance, 0.001),                          \
            KILN_FIELD_(class_weights, NULL), KILN_FIELD_(class_weight_count, 0), KILN_FIELD_(sample_weights, NULL), \
            KILN_FIELD_(probability, false), KILN_FIELD_(keep_unconverged, false), KILN_FIELD_(scale, false),        \
            KILN_FIELD_(reserved, {false}), KILN_FIELD_(seed, 0), KILN_FIELD_(other_queues, NULL),                   \
            KILN_FIELD_(other_queue_count, 0), KILN_FIELD_(progress, NULL), KILN_FIELD_(progress_user, NULL),        \
            KILN_FIELD_(recorder, NULL), KILN_FIELD_(cache_bytes, KILN_BYTES_AUTO), KILN_FIELD_(groups, NULL),       \
            KILN_FIELD_(reserved_size, 0), KILN_FIELD_(max_iterations, 0)                                            \
    }
KILN_API size_t kiln_svm_params_init(kiln_svm_params *params, size_t size);

/* Trains a model, and waits for the result. There is a label for each row: a whole number of 32 bits for a classifier,
 * and any finite number for an SVR. For one-class, `labels` may be NULL. */
KILN_API kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data,
                                    const double *labels, const kiln_svm_params *params);

/* Predicts each row with a model that was trained without that row's fold. A classifier's folds are stratified. There
 * must be at least 2 folds, and more folds than rows means leave-one-out. Either output may be NULL. */
KILN_API kiln_status kiln_svm_cross_validate(kiln_queue *queue, kiln_svm_score *score, double *predictions,
                                             const kiln_svm_data *data, const double *labels, uint64_t folds,
                                             const kiln_svm_params *params);

/* The values of C and gamma to search. An axis with a count of 0 takes its one value from the params. */
typedef struct kiln_svm_grid {
    size_t size;
    const double *c;
    size_t c_count;
    const double *gamma;
    size_t gamma_count;
    uint64_t folds;
} kiln_svm_grid;

#define KILN_SVM_GRID_INIT                                                                       \
    {                                                                                            \
        KILN_FIELD_(size, sizeof(kiln_svm_grid)), KILN_FIELD_(c, NULL), KILN_FIELD_(c_count, 0), \
            KILN_FIELD_(gamma, NULL), KILN_FIELD_(gamma_count, 0), KILN_FIELD_(folds, 5)         \
    }
KILN_API size_t kiln_svm_grid_init(kiln_svm_grid *grid, size_t size);

/* Cross-validates at every point of the grid, on the same folds. `scores` is row-major [C, gamma]. This is quicker than
 * a call for each point, because each C is warm-started from the solution for the one before. The scores of a
 * gamma are written together as soon as it is finished, so after a failure only the others need to be searched again.
 */
KILN_API kiln_status kiln_svm_search(kiln_queue *queue, kiln_svm_score *scores, const kiln_svm_data *data,
                                     const double *labels, const kiln_svm_grid *grid, const kiln_svm_params *params);

/* A predictor is a model that has been uploaded to a device. The model may be destroyed before it. Only one thread may
 * use it at a time. Once its queue has ended, it can only be destroyed. */
typedef struct kiln_svm_predictor kiln_svm_predictor;

typedef struct kiln_svm_predictor_params {
    size_t size;
    kiln_svm_precision precision;
    kiln_progress_fn progress; /* It reports on each prediction from host memory. Both pointers are kept. */
    void *progress_user;
} kiln_svm_predictor_params;

#define KILN_SVM_PREDICTOR_PARAMS_INIT                                                                         \
    {                                                                                                          \
        KILN_FIELD_(size, sizeof(kiln_svm_predictor_params)), KILN_FIELD_(precision, KILN_SVM_PRECISION_AUTO), \
            KILN_FIELD_(progress, NULL), KILN_FIELD_(progress_user, NULL)                                      \
    }
KILN_API size_t kiln_svm_predictor_params_init(kiln_svm_predictor_params *params, size_t size);

KILN_API kiln_status kiln_svm_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor,
                                               const kiln_svm_model *model, const kiln_svm_predictor_params *params);
KILN_API void kiln_svm_predictor_destroy(kiln_svm_predictor **predictor);

/* Predicts each row, and waits for the result. `labels` gets a class, or an SVR's value. `decisions` gets a value for
 * each pair, positive for the pair's earlier class. Either may be NULL. As in LIBSVM, a feature that the data lacks is
 * zero, and one that the model lacks counts in the RBF's distance. But with a precomputed kernel, dense data must have
 * the column of every support vector. */
KILN_API kiln_status kiln_svm_predict(kiln_svm_predictor *predictor, double *labels, double *decisions,
                                      const kiln_svm_data *data);

/* Predicts as kiln_svm_predict does, and gives the probability of each class, in the model's order. A classifier's
 * label is then its most probable class, which need not be the one with the most votes. */
KILN_API kiln_status kiln_svm_predict_probabilities(kiln_svm_predictor *predictor, double *labels,
                                                    double *probabilities, const kiln_svm_data *data);

/* These two predict samples that are on the device, as f32 [rows, features], where column 0 is feature 1. They queue
 * the work and return. `labels` is [rows], in f32 or for a classifier in i32. `decisions` is f32 [rows, pairs], and
 * `probabilities` is f32 [rows, classes]. A row that is not finite, or whose kernel values would overflow floats, gets
 * NaN or INT32_MIN. The samples must have every feature that the model scales. If floats cannot hold the model's
 * decision values to a thousandth of its margin, as is usual with unscaled data, the model is evaluated on the host
 * instead, and the call then waits. On a GPU the same holds for the labels of a large RBF model that has a rho of
 * zero. */
KILN_API kiln_status kiln_svm_predict_tensor(kiln_svm_predictor *predictor, const kiln_tensor *labels,
                                             const kiln_tensor *decisions, const kiln_tensor *samples);
KILN_API kiln_status kiln_svm_predict_tensor_probabilities(kiln_svm_predictor *predictor, const kiln_tensor *labels,
                                                           const kiln_tensor *probabilities,
                                                           const kiln_tensor *samples);

/* Times each tile configuration (form) of the matrix product that computes dense kernel values, on synthetic points, as
 * kiln_find does. Trainings and predictors that start later use the fastest. Every form gives the same bits, and so the
 * same model. */
KILN_API kiln_status kiln_svm_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_params *params);

#ifdef __cplusplus
}
#endif

#endif
