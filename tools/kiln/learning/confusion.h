/* How predictions went: for classes, a confusion matrix with each one's precision and recall. */
#ifndef KILN_CLI_CONFUSION_H
#define KILN_CLI_CONFUSION_H

#include <kiln/svm.h>

/* For a regression it prints the sizes of the errors. */
kiln_status cli_print_report(const kiln_svm_model *model, const double *predictions, const double *labels,
                             size_t count);

/* Sorts the values, and moves one of each to the front. Gives their number. */
size_t cli_sort_distinct(double *values, size_t count);

/* The place of a value that is among such. */
size_t cli_place_among(const double *distinct, size_t count, double value);

#endif
