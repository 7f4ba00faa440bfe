/* The subsets of the samples that kiln svm auto works on, and then its steps in their order. */
#ifndef CLI_SEARCH_AUTO_H
#define CLI_SEARCH_AUTO_H

#include "learning/counts.h"
#include "learning/results.h"

/* subset.c makes subsets of the samples. Start one from {0}. Its arrays have an element for each row. */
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

enum {
    CLI_AUTO_FOLDS = 5
};

/* auto_task.c decides whether the labels name classes or measure something. The reason is a clause to follow
 * "since". */
kiln_status cli_choose_task(bool *has_classes, const char **reason, const cli_samples *samples,
                            const cli_value_counts *counts);

/* The rows to search on, to train on and to score. Set the first three fields, and leave the rest 0. */
typedef struct cli_split {
    bool has_classes;
    bool is_balanced;
    uint64_t seed;

    cli_grouping grouping;
    cli_subset all; /* Every sample. */
    /* These three are encoded by `schema`, which is learnt from `rest` alone. With test samples both of those are
     * empty. */
    cli_subset rest;
    cli_subset held_out;
    cli_subset searched;
    cli_schema schema;
    cli_subset seen; /* The held-out rows, encoded as they are in `all`. */
    uint32_t folds;  /* The number of folds in the search. */
} cli_split;

/* auto_split.c holds out a fifth of the samples, or with `test` those of its rows that have labels. Release the split
 * whether or not this succeeds. */
kiln_status cli_split_samples(cli_split *split, const cli_samples *samples, const cli_samples *test, const char *name);
void cli_split_release(cli_split *split);

/* auto_search.c sets the best C and gamma in the params, and for a regression epsilon and the tolerance too. It gives
 * the score of that point. */
kiln_status cli_auto_search(cli_failover *devices, kiln_svm_params *params, kiln_svm_score *best,
                            const cli_subset *rows);

/* auto_score.c prints the score on the held-out rows with its interval, and what a guess from the training rows would
 * score. If the held-out rows have weights, it adds the balanced accuracy. */
kiln_status cli_print_held_out_score(const cli_results *results, const cli_subset *held_out, const cli_subset *trained);

#endif
