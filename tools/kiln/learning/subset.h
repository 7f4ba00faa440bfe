/* Some of the samples, copied. */
#ifndef KILN_CLI_SUBSET_H
#define KILN_CLI_SUBSET_H

#include "svm/data/libsvm_data.h"

/* Start from {0}. The arrays have an element for each row. */
typedef struct cli_subset {
    kiln_svm_data data;
    const double *labels;
    double *weights;  /* or NULL */
    uint64_t *copies; /* Copies of a row have the same number. */
    uint64_t *groups; /* So have the rows that stay in one fold, copies among them. */
    double *times;    /* NULL, or the earliest of the row's group */

    kn_libsvm_data own;
} cli_subset;

/* Takes the rows whose mark equals `side`. If `to` has features and labels of its own for them, it keeps those. */
kiln_status cli_subset_pick(cli_subset *to, const cli_subset *from, const bool *marks, bool side);

/* Sets weights that give each class the same total, and average 1. */
kiln_status cli_subset_balance(cli_subset *subset);

void cli_subset_release(cli_subset *subset);

/* The different labels in ascending order, and how many rows have each. Start from {0}. */
typedef struct cli_census {
    double *labels;
    size_t count;
    uint32_t *class_of; /* each row */
    size_t *sizes;
    size_t smallest;
    size_t largest;
} cli_census;

kiln_status cli_census_take(cli_census *census, const double *labels, size_t rows);
void cli_census_release(cli_census *census);

#endif
