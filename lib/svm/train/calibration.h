/* Fitting the few numbers with which a model turns decision values into probabilities, as LIBSVM fits them. */
#ifndef KN_SVM_TRAIN_CALIBRATION_H
#define KN_SVM_TRAIN_CALIBRATION_H

#include "svm/model/libsvm_model.h"

/* A value that stands for `weight` samples. The weight is positive. */
typedef struct kn_weighted {
    double value;
    double weight;
} kn_weighted;

/* Fits Platt's sigmoid, by which the first class has the probability 1 / (1 + exp(a * decision + b)). The decisions of
 * that class come first. */
void kn_fit_sigmoid(double *a, double *b, const kn_weighted *decisions, size_t first_class_count, size_t count);

/* Gives the scale of a Laplace distribution of an SVR's errors, with outliers left out. */
double kn_fit_laplace(const kn_weighted *errors, size_t count);

/* Sorts a one-class model's decisions on its training data, and fits the marks to them. Gives false if too few lie on
 * either side of zero. */
bool kn_fit_density_marks(double marks[KILN_SVM_DENSITY_MARKS], kn_weighted *decisions, size_t count);

#endif
