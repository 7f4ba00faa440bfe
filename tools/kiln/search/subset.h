/* Subsets of the samples, and the rows that must stay on one side of a split: copies of a row, and those that a column
 * puts in one group. */
#ifndef CLI_SEARCH_SUBSET_H
#define CLI_SEARCH_SUBSET_H

#include "learning/counts.h"
#include "learning/samples.h"

/* Start from {0}. The arrays have an element for each row. */
typedef struct cli_subset {
    kiln_svm_data data;
    const double *labels;
    double *weights;  /* NULL unless the classes are balanced. */
    uint64_t *copies; /* Copies of a row have the same number. */
    uint64_t *groups; /* Rows that must stay in one fold, such as copies, have the same number. */
    double *times;    /* The earliest time in the row's group, or NULL without a time column. */

    cli_rows own; /* This holds the data and the labels, unless they are borrowed. */
} cli_subset;

/* Takes the rows whose mark equals `side`. If `to` has features and labels of its own for them, it keeps those. */
kiln_status cli_subset_pick(cli_subset *to, const cli_subset *from, const bool *marks, bool side);

/* Sets weights that give each class the same total, and average 1. */
kiln_status cli_subset_balance(cli_subset *subset);

void cli_subset_release(cli_subset *subset);

typedef struct cli_grouping {
    uint32_t distinct; /* how many rows differ in their features or their times */
    uint32_t count;    /* how many groups there are */
    /* The columns allow so few different rows that they must repeat, as new rows will. Equal rows are then no
     * copies. */
    bool rows_must_repeat;
    size_t source; /* the sheet's column that made groups, or CLI_NO_COLUMN */
} cli_grouping;

/* Makes a subset of all the samples, whose data it borrows. */
kiln_status cli_group_samples(cli_subset *all, cli_grouping *found, const cli_samples *samples);

/* Counts the samples of `some` that share their features, or with `is_by_group` their group, with one of `others`. */
kiln_status cli_count_shared(size_t *count, const cli_samples *some, const cli_samples *others, bool is_by_group);

#endif
