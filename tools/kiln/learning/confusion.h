/* How predictions went: for classes, a confusion matrix with each one's precision, recall and F1, and the AUC. */
#ifndef KILN_CLI_CONFUSION_H
#define KILN_CLI_CONFUSION_H

#include "results.h"

/* For a regression it prints the sizes of the errors. */
kiln_status cli_print_report(const cli_results *results, const double *labels);

/* Sorts the values, and moves one of each to the front. Gives their number. */
size_t cli_sort_distinct(double *values, size_t count);

/* The place of a value that is among such. */
size_t cli_place_among(const double *distinct, size_t count, double value);

#endif
