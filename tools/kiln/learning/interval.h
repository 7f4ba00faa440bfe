/* How far a score on some rows may lie from that on all the rows to come. */
#ifndef KILN_CLI_INTERVAL_H
#define KILN_CLI_INTERVAL_H

#include "subset.h"

/* The 95% interval of the accuracy, or for a regression of the root mean squared error. The rows of a group do not
 * count as independent, so both ends are NaN for a single group. `weights` may be NULL. */
kiln_status cli_find_interval(double ends[2], const cli_subset *rows, const double *weights, const double *predictions,
                              bool is_regression);

#endif
