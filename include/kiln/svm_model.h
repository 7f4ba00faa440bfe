/* An SVM's model: its files, its facts and its arrays. No call here needs a device. */
#ifndef KILN_SVM_MODEL_H
#define KILN_SVM_MODEL_H

#include <kiln/svm_scaling.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The types and the kernels have the numbers that LIBSVM gives them. */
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

KILN_INLINE bool kiln_svm_is_classifier(kiln_svm_type type)
{
    return type == KILN_SVM_C_SVC || type == KILN_SVM_NU_SVC;
}

KILN_INLINE bool kiln_svm_is_regression(kiln_svm_type type)
{
    return type == KILN_SVM_EPSILON_SVR || type == KILN_SVM_NU_SVR;
}

/* A model lives in host memory and belongs to no context. Only kiln_svm_model_add_column changes one. */
typedef struct kiln_svm_model kiln_svm_model;

/* These four use LIBSVM's model format, in any locale. A model that has a scaling or columns has a self-contained
 * format of Kiln's instead, which LIBSVM refuses. A broken model is KILN_ERR_BAD_FORMAT, and the message has the line,
 * the column and the cause. The bytes need no closing NUL, and are read only during the call. */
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
    bool has_probabilities; /* whether kiln_svm_predict_probabilities works; never for an SVR */
    double laplace_scale;   /* of an SVR's errors, if it was trained with `probability`; otherwise NaN */
    size_t columns;         /* how many it has from a sheet; see <kiln/svm_columns.h> */
    uint64_t features;      /* how many those columns make */
    bool scales;            /* whether it has a scaling */
} kiln_svm_model_info;

KILN_API const kiln_svm_model_info *kiln_svm_model_describe(const kiln_svm_model *model);

/* The scaling that a predictor applies to each sample, or NULL. The model owns it. */
KILN_API const kiln_svm_scaling *kiln_svm_model_scaling(const kiln_svm_model *model);

/* How the training of one pair of classes ended. The model owns this struct. Later versions add fields at its end. */
typedef struct kiln_svm_fit {
    double objective;
    double rho;
    double gap; /* the largest violation of optimality that is left */
    /* The parameter with which the related type would give the same result: nu for an epsilon-SVR, and for a C-SVC
     * whose two classes have the same weight; C for a nu-SVC; epsilon for a nu-SVR. Otherwise it is NaN. */
    double equivalent;
    uint64_t iterations;
    uint64_t support_vectors;
    uint64_t bounded_support_vectors;
    bool converged; /* With `probability`, this covers the pair's folds too. */
} kiln_svm_fit;

/* Gives NULL for a pair past the last, and for a model that did not come from kiln_svm_train. */
KILN_API const kiln_svm_fit *kiln_svm_model_fit(const kiln_svm_model *model, size_t pair);

#define KILN_SVM_DENSITY_MARKS 10

/* The numbers of a model, in the order of LIBSVM's model files. The decision value of a pair is the sum, over the
 * support vectors of its two classes, of the coefficient times the kernel value, minus the pair's rho. A field that the
 * type or the kernel has no use for is ignored by kiln_svm_model_create, and is 0 or NULL in a model's own arrays. */
typedef struct kiln_svm_arrays {
    size_t size;
    kiln_svm_type type;
    kiln_svm_kernel kernel;
    int32_t degree;
    double gamma;
    double coef0;
    size_t classes;              /* 2 unless it is a classifier */
    const int32_t *labels;       /* a classifier's label for each class */
    const uint64_t *class_sizes; /* a classifier's count of support vectors for each class */
    /* The support vectors, grouped by class, and already scaled if the model scales. With a precomputed kernel, each
     * has just its serial number, at feature index 0. A model's own are sparse f64 with a first_index of 0. */
    const kiln_svm_data *vectors;
    /* Row-major [support vectors, classes - 1]. For the pair (i, j), a vector of class i has its coefficient in column
     * j - 1, and a vector of class j in column i. This is the transpose of sv_coef in LIBSVM's svm_model. */
    const double *coefficients;
    const double *rho; /* one for each pair */
    /* NULL, or the A and B of Platt's sigmoid for each pair. An SVR has only the first, which is its Laplace scale. */
    const double *probability_a;
    const double *probability_b;
    const double *density_marks; /* NULL, or a one-class model's KILN_SVM_DENSITY_MARKS values, ascending */
    const uint64_t *rows; /* NULL, or each support vector's row in the training data, from 0; no file keeps these */
} kiln_svm_arrays;

#define KILN_SVM_ARRAYS_INIT                                                                                         \
    {                                                                                                                \
        KILN_FIELD_(size, sizeof(kiln_svm_arrays)), KILN_FIELD_(type, KILN_SVM_C_SVC),                               \
            KILN_FIELD_(kernel, KILN_SVM_RBF), KILN_FIELD_(degree, 3), KILN_FIELD_(gamma, 0), KILN_FIELD_(coef0, 0), \
            KILN_FIELD_(classes, 2), KILN_FIELD_(labels, NULL), KILN_FIELD_(class_sizes, NULL),                      \
            KILN_FIELD_(vectors, NULL), KILN_FIELD_(coefficients, NULL), KILN_FIELD_(rho, NULL),                     \
            KILN_FIELD_(probability_a, NULL), KILN_FIELD_(probability_b, NULL), KILN_FIELD_(density_marks, NULL),    \
            KILN_FIELD_(rows, NULL)                                                                                  \
    }
KILN_API size_t kiln_svm_arrays_init(kiln_svm_arrays *arrays, size_t size);

/* The model owns the struct and all that it points to. The `columns` of its vectors is their highest feature index plus
 * one, since a model does not keep the width of its training data. */
KILN_API const kiln_svm_arrays *kiln_svm_model_arrays(const kiln_svm_model *model);

/* Makes a model from copies of the arrays and of the scaling. The scaling must not cover labels, may be NULL, and must
 * be NULL with a precomputed kernel. Whatever a model file could not hold is KILN_ERR_INVALID_ARGUMENT. */
KILN_API kiln_status kiln_svm_model_create(kiln_svm_model **model, const kiln_svm_arrays *arrays,
                                           const kiln_svm_scaling *scaling);

/* Gives the weights w of one pair of a model with the linear kernel, whose decision value for a sample x is w.x - rho.
 * If the model scales, x is the scaled sample. weights[i] is for feature index i, so `count` must be at least the
 * `columns` of the model's support vectors; the weights past those are 0. */
KILN_API kiln_status kiln_svm_model_weights(const kiln_svm_model *model, double *weights, size_t count, size_t pair);

#ifdef __cplusplus
}
#endif

#endif
