/* Some of the samples, copied. */
#ifndef KILN_CLI_SUBSET_H
#define KILN_CLI_SUBSET_H

#include "formats/sparse.h"

/* Start from {0}. */
typedef struct cli_subset {
    kiln_svm_data data;
    const double *labels;
    double *weights; /* or NULL */

    kn_sparse features;
    kn_bytes own_labels;
} cli_subset;

/* Deals the rows into `parts`, with each class spread evenly if they have classes. One goes to `first`, and the others
 * to `rest` unless that is NULL. */
kiln_status cli_subset_split(cli_subset *first, cli_subset *rest, const cli_subset *all, uint32_t parts,
                             bool has_classes, uint64_t seed);

/* Sets weights that give each class the same total, and average 1. */
kiln_status cli_subset_balance(cli_subset *subset);

void cli_subset_release(cli_subset *subset);

/* The different labels, and how many rows have each. Start from {0}. */
typedef struct cli_census {
    double *labels;
    size_t count;
    uint32_t *class_of; /* each row */
    size_t *sizes;
    size_t smallest;
    size_t largest;
} cli_census;

kiln_status cli_census_take(cli_census *census, const cli_subset *subset);
void cli_census_release(cli_census *census);

#endif
