/* One call of the histogram, held against its reference. */
#ifndef KILN_TEST_HISTOGRAM_CASE_H
#define KILN_TEST_HISTOGRAM_CASE_H

#include "support/numbers.h"
#include "support/views.h"

/* The defaults, but for a given range, or given edges. */
kiln_histogram_params over_range(double low, double high);
kiln_histogram_params over_edges(const double *edges, size_t bins);

typedef struct histogram_case {
    kiln_type type;
    const void *values;
    shape of;
    layout kind;
    size_t bins;
    kiln_histogram_params params; /* These params name no outputs. */
} histogram_case;

/* Checks the edges, the counts and the outliers. Gives the counts and after them the outliers, for the caller to free.
 */
int64_t *check_histogram(rng *random, histogram_case tried);

#endif
