/* The lines in which kiln svm auto gives its score. */
#ifndef KILN_CLI_AUTO_SCORE_H
#define KILN_CLI_AUTO_SCORE_H

#include "results.h"
#include "subset.h"

/* Prints the score of the results on the held-out rows, with its interval, and what a guess from the training rows
 * would score. If the held-out rows have weights, it adds the balanced accuracy. */
kiln_status cli_print_held_out_score(const cli_results *results, const cli_subset *held_out, const cli_subset *trained);

#endif
