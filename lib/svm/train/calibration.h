/* From decision values to probabilities: the few numbers that a model keeps for that, fitted as LIBSVM fits them. */
#ifndef KN_SVM_TRAIN_CALIBRATION_H
#define KN_SVM_TRAIN_CALIBRATION_H

#include "svm/model/libsvm_model.h"

/* A value that stands for `weight` samples; that is positive. */
typedef struct kn_weighted {
    double value;
    double weight;
} kn_weighted;

/* Platt's sigmoid: the first class has the probability 1 / (1 + exp(a * decision + b)). Its decisions come first. */
void kn_fit_sigmoid(double *a, double *b, const kn_weighted *decisions, size_t first_class_count, size_t count);

/* The scale of a Laplace distribution of an SVR's errors, with outliers left out. */
double kn_fit_laplace(const kn_weighted *errors, size_t count);

/* Sorts a one-class model's decisions on its training data. False if too few lie on either side of zero. */
bool kn_fit_density_marks(double marks[KN_DENSITY_MARKS], kn_weighted *decisions, size_t count);

#endif
