/* What an SVM model gives, from its contents alone, in plain C and in double. */
#ifndef KILN_TEST_REFERENCE_SVM_H
#define KILN_TEST_REFERENCE_SVM_H

#include "support/check.h"

#include "svm/model/model.h"

enum {
    REFERENCE_CLASSES = 64,
    REFERENCE_PAIRS = REFERENCE_CLASSES * (REFERENCE_CLASSES - 1) / 2
};

/* One row of doubles, dense or sparse. */
typedef struct feature_row {
    const double *values;
    const int32_t *columns; /* This is NULL for a dense row. */
    size_t count;
    int32_t first_index;
} feature_row;

feature_row row_of(const kiln_svm_data *data, size_t row);

/* Gives the feature that has this index in a model file. */
double feature_at(feature_row row, int64_t index);

double squared_distance(feature_row u, feature_row v);

/* With a precomputed kernel, `vector` is just 0:serial. */
double reference_kernel(const kn_libsvm_model *model, feature_row row, feature_row vector);

size_t pair_of(size_t classes, size_t one, size_t other);

/* Gives the largest term of any sum, by which rounding errors scale. */
double reference_decisions(double *decisions, const kn_libsvm_model *model, feature_row row);

double reference_label(const kn_libsvm_model *model, const double *decisions);
void reference_probabilities(double *probabilities, const kn_libsvm_model *model, const double *decisions);

#endif
