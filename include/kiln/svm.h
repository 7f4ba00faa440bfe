/* Support vector machines, with LIBSVM's types, kernels, results and model files. */
#ifndef KILN_SVM_H
#define KILN_SVM_H

#include <kiln/finder.h>
#include <kiln/recorder.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_SVM_MAX_CLASSES 4096

/* Samples in host memory, one a row, dense or sparse. Make it with one of the two functions below. */
typedef struct kiln_svm_data {
    size_t size;
    kiln_type type;      /* of the values: KILN_F32 or KILN_F64 */
    int32_t first_index; /* the index that column 0 has in a model file: 1, or 0 */
    const void *values;  /* all finite */
    /* Both NULL for dense rows. Else row r holds values row_starts[r] up to row_starts[r + 1], and each value has a
     * column in `indices`, ascending within its row. */
    const uint64_t *row_starts;
    const int32_t *indices;
    uint64_t rows;
    uint64_t columns;
} kiln_svm_data;

static inline kiln_svm_data kiln_svm_sparse(kiln_type type, const void *values, const int32_t *indices,
                                            const uint64_t *row_starts, uint64_t rows, uint64_t columns)
{
    kiln_svm_data data = {sizeof(kiln_svm_data), type, 1, values, row_starts, indices, rows, columns};
    return data;
}

static inline kiln_svm_data kiln_svm_dense(kiln_type type, const void *values, uint64_t rows, uint64_t columns)
{
    return kiln_svm_sparse(type, values, NULL, NULL, rows, columns);
}

/* Both have LIBSVM's numbers. */
typedef enum kiln_svm_type {
    KILN_SVM_C_SVC = 0,
    KILN_SVM_NU_SVC = 1,
    KILN_SVM_ONE_CLASS = 2,
    KILN_SVM_EPSILON_SVR = 3,
    KILN_SVM_NU_SVR = 4
} kiln_svm_type;

typedef enum kiln_svm_kernel {
    KILN_SVM_LINEAR = 0,     /* u.v */
    KILN_SVM_POLYNOMIAL = 1, /* (gamma * u.v + coef0)^degree */
    KILN_SVM_RBF = 2,        /* exp(-gamma * |u - v|^2) */
    KILN_SVM_SIGMOID = 3,    /* tanh(gamma * u.v + coef0) */
    /* Feature i of a row is its kernel value with the training sample whose serial number is i. In training data with a
     * first_index of 0, feature 0 is the row's own serial number; otherwise the rows are numbered from 1. */
    KILN_SVM_PRECOMPUTED = 4
} kiln_svm_kernel;

static inline bool kiln_svm_is_classifier(kiln_svm_type type)
{
    return type == KILN_SVM_C_SVC || type == KILN_SVM_NU_SVC;
}

static inline bool kiln_svm_is_regression(kiln_svm_type type)
{
    return type == KILN_SVM_EPSILON_SVR || type == KILN_SVM_NU_SVR;
}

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

/* A model lives in host memory, belongs to no context, and never changes. */
typedef struct kiln_svm_model kiln_svm_model;

/* Trains, and waits for the result. `labels` has one for each row: a whole number of 32 bits for a classifier, and any
 * finite number for an SVR. For one-class it may be NULL. */
KILN_API kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data,
                                    const double *labels, const kiln_svm_params *params);

/* How well predictions match labels. */
typedef struct kiln_svm_score {
    double accuracy;          /* the share that is equal, from 0 to 1 */
    double weighted_accuracy; /* the same by the samples' weights; in the rest, every row counts once */
    double mean_squared_error;
    double squared_correlation; /* NaN if either side is constant */
    uint64_t stalls;            /* problems that did not converge; only with keep_unconverged */
    double reserved[7];
} kiln_svm_score;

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

/* These four use LIBSVM's model format, in any locale; but a model with scaling or columns has a self-contained format
 * of Kiln's, which LIBSVM refuses. A broken model is KILN_ERR_BAD_FORMAT, and the message has the line, the column and
 * the cause. The bytes need no closing NUL, and are read during the call alone. */
KILN_API kiln_status kiln_svm_model_load(kiln_svm_model **model, const char *path);
KILN_API kiln_status kiln_svm_model_parse(kiln_svm_model **model, const void *bytes, size_t size);

/* A failed save leaves an earlier file whole. */
KILN_API kiln_status kiln_svm_model_save(const kiln_svm_model *model, const char *path);

/* Writes what the file would hold, with no closing NUL, and gives its size. With NULL and a capacity of 0 it gives the
 * size alone. Too small a capacity is KILN_ERR_INVALID_ARGUMENT: the size is given, and nothing is written. */
KILN_API kiln_status kiln_svm_model_serialize(const kiln_svm_model *model, void *bytes, size_t capacity, size_t *size);

KILN_API void kiln_svm_model_destroy(kiln_svm_model **model);

/* The model owns this struct and its array. Later versions add fields at its end. */
typedef struct kiln_svm_model_info {
    kiln_svm_type type;
    kiln_svm_kernel kernel;
    size_t classes; /* 2 for one-class and the SVRs, as in a model file */
    size_t pairs;   /* of classes, in the order (0,1), (0,2) ... (1,2) ...; each has a decision value */
    uint64_t support_vectors;
    const int32_t *labels; /* of each class, in LIBSVM's order; 1 and -1 for one-class; NULL for an SVR */
    double gamma;
    double coef0;
    int32_t degree;
    bool has_probabilities; /* for kiln_svm_predict_probabilities; never for an SVR */
    double laplace_scale;   /* of an SVR's errors, if it was trained with `probability`; else NaN */
    size_t columns;         /* of the sheet that `kiln svm` trained it on; else 0 */
    uint64_t features;      /* that those columns make */
    bool scales;
} kiln_svm_model_info;

KILN_API const kiln_svm_model_info *kiln_svm_model_describe(const kiln_svm_model *model);

typedef enum kiln_svm_role {
    KILN_SVM_ROLE_NUMBER = 0, /* one feature */
    KILN_SVM_ROLE_TEXT = 1,   /* a feature for each category, which is 1 for the cell's and 0 for the others */
    KILN_SVM_ROLE_LABEL = 2,
    KILN_SVM_ROLE_ID = 3,
    KILN_SVM_ROLE_IGNORED = 4
} kiln_svm_role;

/* How a column's cells are read. Dates and times are numbers of days. */
typedef enum kiln_svm_format {
    KILN_SVM_FORMAT_PLAIN = 0,    /* a number, or a name; marks such as NA and ? are missing values */
    KILN_SVM_FORMAT_VERBATIM = 1, /* a name, which may be such a mark */
    KILN_SVM_FORMAT_TIME = 2,     /* a time of day, or a duration */
    KILN_SVM_FORMAT_DATE = 3,     /* a date with or without a time, from 1970-01-01 in UTC; 01/02/2024 is refused */
    KILN_SVM_FORMAT_DATE_DMY = 4, /* the same, where 01/02/03 is day/month/year, */
    KILN_SVM_FORMAT_DATE_MDY = 5, /* month/day/year, */
    KILN_SVM_FORMAT_DATE_YMD = 6  /* or year/month/day */
} kiln_svm_format;

/* The model owns this struct and its texts, which are UTF-8. Later versions add fields at its end. */
typedef struct kiln_svm_column {
    const char *name; /* empty if it had none */
    kiln_svm_role role;
    uint64_t first_feature; /* from 1; 0 if it makes none */
    /* The categories, or the names of the classes with the labels 1, 2 and so on, in the order of strcmp. */
    const char *const *values;
    size_t value_count;
    double usual; /* in training: the median, or the place of the most frequent category */
    kiln_svm_format format;
} kiln_svm_column;

/* NULL past the last. */
KILN_API const kiln_svm_column *kiln_svm_model_column(const kiln_svm_model *model, size_t index);

/* Of a predicted label; NULL if the classes are numbers. */
KILN_API const char *kiln_svm_model_class_name(const kiln_svm_model *model, double label);

/* Turns a row of text, with a cell for each of the model's columns, into a dense row of its `features` values, as
 * `kiln svm predict` does. Numbers have a decimal point. NULL stands for the column's usual value, a missing value is
 * refused, and a cell that makes no feature is not read. A category with no exact match takes the only one that differs
 * in case or in its Unicode form. One that the model has not seen leaves all of its column's features 0. The library
 * has no Unicode tables: beyond ASCII it knows the spellings that the model lists, which are each category composed and
 * decomposed, as it is, in lower case, in upper case and with capitals. */
KILN_API kiln_status kiln_svm_model_encode(const kiln_svm_model *model, double *features, const char *const *cells);

/* How the training of one pair ended. The model owns this struct. Later versions add fields at its end. */
typedef struct kiln_svm_fit {
    double objective;
    double rho;
    double gap; /* the largest violation left */
    /* What the type's twin would need for the same result: nu for epsilon-SVR, and for a C-SVC whose two classes have
     * one weight; C for nu-SVC; epsilon for nu-SVR. Otherwise NaN. */
    double equivalent;
    uint64_t iterations;
    uint64_t support_vectors;
    uint64_t bounded_support_vectors;
    bool converged; /* with `probability`, in its folds too */
} kiln_svm_fit;

/* NULL for a pair past the last, and for a model that was loaded. */
KILN_API const kiln_svm_fit *kiln_svm_model_fit(const kiln_svm_model *model, size_t pair);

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
