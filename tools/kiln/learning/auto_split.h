/* Which rows kiln svm auto searches on, trains on and scores. */
#ifndef KILN_CLI_AUTO_SPLIT_H
#define KILN_CLI_AUTO_SPLIT_H

#include "groups.h"

/* Set the first three, and leave the rest 0. */
typedef struct cli_split {
    bool has_classes;
    bool is_balanced;
    uint64_t seed;

    cli_grouping grouping;
    cli_subset all; /* the samples' own rows */
    /* These three are read by `schema`, which a sheet gets from `rest` alone. With test samples, those two are empty.
     */
    cli_subset rest;
    cli_subset held_out;
    cli_subset searched;
    kn_schema schema;
    cli_subset seen; /* the held-out rows as `all` has them */
    uint32_t folds;  /* of the search */
} cli_split;

/* Holds out a fifth of the samples, or with `test` those of its rows that have labels. Release the split whether or not
 * this succeeds. */
kiln_status cli_split_samples(cli_split *split, const cli_samples *samples, const cli_samples *test, const char *name);
void cli_split_release(cli_split *split);

#endif
