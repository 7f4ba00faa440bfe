/* LIBSVM's model files. */
#ifndef KN_SVM_MODEL_LIBSVM_MODEL_H
#define KN_SVM_MODEL_LIBSVM_MODEL_H

#include "svm/data/sparse.h"

/* It owns its arrays, which are laid out as kiln_svm_arrays describes. */
typedef struct kn_libsvm_model {
    kiln_svm_type type;
    kiln_svm_kernel kernel;
    int32_t degree;
    double gamma;
    double coef0;
    size_t classes;
    int32_t *labels;
    uint64_t *class_sizes;
    double *rho;
    double *sigmoid_a; /* probability_a and probability_b there */
    double *sigmoid_b;
    double *density_marks;
    double *coefficients;
    kn_sparse vectors;
} kn_libsvm_model;

static inline size_t kn_pair_count(size_t classes)
{
    return classes * (classes - 1) / 2;
}

/* Gives the number of the pair of two different classes, which may come in either order. */
static inline size_t kn_pair_number(size_t classes, size_t one, size_t other)
{
    size_t earlier = one < other ? one : other;
    return earlier * (2 * classes - earlier - 1) / 2 + (one + other - 2 * earlier - 1);
}

/* Gives the column of `coefficients` that a vector of class `own` has for its pair with class `other`. */
static inline size_t kn_coefficient_column(size_t own, size_t other)
{
    return other > own ? other - 1 : other;
}

static inline bool kn_kernel_has_degree(kiln_svm_kernel kernel)
{
    return kernel == KILN_SVM_POLYNOMIAL;
}

static inline bool kn_kernel_has_coef0(kiln_svm_kernel kernel)
{
    return kernel == KILN_SVM_POLYNOMIAL || kernel == KILN_SVM_SIGMOID;
}

static inline bool kn_kernel_has_gamma(kiln_svm_kernel kernel)
{
    return kernel == KILN_SVM_RBF || kn_kernel_has_coef0(kernel);
}

bool kn_density_marks_ascend(const double *marks);

/* Whether a support vector of a precomputed kernel may have this serial number. */
bool kn_is_serial(double serial);

/* A field that the type or the kernel has no use for is left 0 by the parser, and is not printed. Release the model
 * whether or not parsing succeeds. */
kiln_status kn_libsvm_model_scan(kn_libsvm_model *model, kn_scanner *scanner);
kiln_status kn_libsvm_model_print(kn_bytes *text, const kn_libsvm_model *model);
void kn_libsvm_model_release(kn_libsvm_model *model);

#endif
