/* The rows that must stay on one side of a split: copies of a row, and those that a column puts in one group. */
#ifndef KILN_CLI_GROUPS_H
#define KILN_CLI_GROUPS_H

#include "samples/samples.h"
#include "subset.h"

typedef struct cli_grouping {
    uint32_t distinct; /* rows, by their features and any times */
    uint32_t count;    /* of the groups */
    /* The columns allow so few different rows that these must repeat, as new rows will. Equal rows are then no copies.
     */
    bool rows_must_repeat;
    size_t source; /* the sheet's column that made groups, or CLI_NO_COLUMN */
} cli_grouping;

/* Makes a subset of all the samples, whose data it borrows. */
kiln_status cli_group_samples(cli_subset *all, cli_grouping *found, const cli_samples *samples);

/* Counts the samples of `some` that have the features of one of `others`, or by `is_by_group` its group's name. */
kiln_status cli_count_shared(size_t *count, const cli_samples *some, const cli_samples *others, bool is_by_group);

#endif
