/* Seeded data sets for the SVM. All their values are floats, held as doubles. */
#ifndef KILN_TEST_SAMPLES_H
#define KILN_TEST_SAMPLES_H

#include "support/variants.h"

typedef struct samples {
    size_t rows;
    size_t features;
    double *values;
    double *labels;
    uint64_t *row_starts; /* both NULL if dense */
    int32_t *indices;
    kiln_svm_data data;
} samples;

/* Dense classes that overlap widely, of unequal sizes, and with about a quarter of the values zero. */
samples samples_create(uint64_t seed, size_t rows, size_t features, int classes);

/* The same with three classes that are far enough apart for a nu of 0.5; or for an SVR, with a noisy curve. */
samples samples_for(kiln_svm_type type, uint64_t seed, size_t rows, size_t features);

/* Like samples_for, but sparse, with up to `per_row` values in a row. Some rows have none, a few columns are in most
 * rows, and most columns are in one row or none. With `ones`, every value is 1. */
samples samples_scattered(kiln_svm_type type, uint64_t seed, size_t rows, size_t features, size_t per_row, bool ones);

/* These three are made from dense sets. */
samples samples_sparse(const samples *set);

/* Each row as often as `counts` says: first one copy of each, then the second copies, and so on. */
samples samples_repeated(const samples *set, const double *counts);

/* RBF values against `basis`, as a precomputed kernel takes them. With `serials`, the rows come last to first, and each
 * opens with its own number. */
samples samples_precomputed(const samples *set, const samples *basis, bool serials);

void samples_destroy(samples *set);

#endif
