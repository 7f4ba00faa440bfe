/* The steps of kiln svm auto, in their order. */
#ifndef CLI_SEARCH_AUTO_H
#define CLI_SEARCH_AUTO_H

#include "learning/results.h"
#include "subset.h"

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
kiln_status cli_auto_search(kiln_queue *queue, kiln_svm_params *params, kiln_svm_score *best, const cli_subset *rows);

/* auto_score.c prints the score on the held-out rows with its interval, and what a guess from the training rows would
 * score. If the held-out rows have weights, it adds the balanced accuracy. */
kiln_status cli_print_held_out_score(const cli_results *results, const cli_subset *held_out, const cli_subset *trained);

#endif
