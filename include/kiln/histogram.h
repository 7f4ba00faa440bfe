/* Histograms. ops.h has the rules that hold for every op. */
#ifndef KILN_HISTOGRAM_H
#define KILN_HISTOGRAM_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_HISTOGRAM_MAX_BINS (1 << 24)

typedef enum kiln_histogram_range {
    KILN_RANGE_OF_DATA = 0, /* from the least to the greatest finite value; 0 to 1 if there is none */
    KILN_RANGE_GIVEN = 1    /* from `low` to `high` */
} kiln_histogram_range;

typedef struct kiln_histogram_params {
    size_t size;
    kiln_histogram_range range; /* a range of no width is widened by 0.5 each way */
    double low;
    double high;
    const kiln_tensor *edges;    /* NULL, or an f32 output of shape [bins + 1] */
    const kiln_tensor *outliers; /* NULL, or an i64 output of shape [3]: the values below, above, and NaN */
} kiln_histogram_params;

#define KILN_HISTOGRAM_PARAMS_INIT                                          \
    {                                                                       \
        sizeof(kiln_histogram_params), KILN_RANGE_OF_DATA, 0, 0, NULL, NULL \
    }

/* Counts the elements of `in` in evenly spaced bins. `counts` is i64 of shape [bins]. Bin i holds
 * edge[i] <= x < edge[i + 1], and the last bin its upper edge too, exactly as in numpy.histogram(x, edges). */
KILN_API kiln_status kiln_histogram(kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                    const kiln_histogram_params *params);

#ifdef __cplusplus
}
#endif

#endif
