/* Seeded data sets for the SVM, and checks of a model against them in double. */
#ifndef KILN_TEST_SAMPLES_H
#define KILN_TEST_SAMPLES_H

#include "reference/reference.h"

typedef struct samples {
    size_t rows;
    size_t features;
    double *values;
    double *labels;
    kiln_svm_data data;
} samples;

/* Classes that overlap, of unequal sizes, and with about a quarter of the values zero. */
samples samples_create(uint64_t seed, size_t rows, size_t features, int classes);
void samples_destroy(samples *set);

/* The precisions that this device has, ending with KILN_SVM_PRECISION_AUTO. */
const kiln_svm_precision *precisions(void);

/* The decision value of each pair of classes for a dense row, from the model's contents alone. */
void reference_decisions(double *decisions, const kiln_svm_model *model, const double *row, size_t features);

/* Recomputes each pair's objective, balance and gap, and fails the test unless the model is optimal to twice eps. */
void require_optimal(const kiln_svm_model *model, const samples *set, double c, double eps);

#endif
