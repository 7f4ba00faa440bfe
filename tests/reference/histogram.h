/* The histogram in plain C and in double, on row-major arrays, and a call of the op that is held against it. */
#ifndef KILN_TEST_REFERENCE_HISTOGRAM_H
#define KILN_TEST_REFERENCE_HISTOGRAM_H

#include "support/numbers.h"
#include "support/views.h"

/* As numpy.histogram spaces a given range for data of this type. The caller frees them. */
double *reference_edges(kiln_type type, size_t bins, double low, double high);

/* The defaults, but for a given range, or given edges. */
kiln_histogram_params over_range(double low, double high);
kiln_histogram_params over_edges(const double *edges, size_t bins);

typedef struct histogram_case {
    kiln_type type;
    const void *values;
    shape of;
    layout kind;
    size_t bins;
    kiln_histogram_params params; /* without outputs */
} histogram_case;

/* Checks the edges, the counts and the outliers. Gives the counts and after them the outliers, for the caller to free.
 */
int64_t *check_histogram(rng *random, histogram_case tried);

#endif
