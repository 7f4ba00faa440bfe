/* Histograms. ops.h has the rules that hold for every op. */
#ifndef KILN_HISTOGRAM_H
#define KILN_HISTOGRAM_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_HISTOGRAM_MAX_BINS (1 << 24)
#define KILN_HISTOGRAM_MAX_CHANNELS 16

/* Where the edges come from. The first two kinds space them evenly, with the bits that NumPy 2 gives: the range of f16
 * or f32 data is divided in that type's own arithmetic, and any other range in double, rounded to the type of f16 or
 * f32 data. A range of no width is widened by 0.5 each way. With more bins than the range has values, edges repeat, and
 * the bins between those are empty. */
typedef enum kiln_histogram_range {
    KILN_HISTOGRAM_RANGE_OF_DATA = 0, /* The range is that of the finite values, or 0 to 1 if there are none. */
    KILN_HISTOGRAM_RANGE_GIVEN = 1,   /* The range is `low` to `high`, which must be finite in the edges' type. */
    KILN_HISTOGRAM_RANGE_EDGES = 2    /* The edges are `given_edges`. */
} kiln_histogram_range;

enum {
    /* Values below and above the range also count in the first and the last bin. NaN never counts in a bin. */
    KILN_HISTOGRAM_CLAMP = 1,
    /* The call adds to the counts and the outliers. The range cannot be the data's, which differs between calls. */
    KILN_HISTOGRAM_ACCUMULATE = 2,
    /* Each index of the input's last axis gets a histogram, and all have the same edges. The counts and the outliers
     * gain that axis as their first. */
    KILN_HISTOGRAM_CHANNELS = 4
};

typedef struct kiln_histogram_params {
    size_t size;
    kiln_histogram_range range;
    unsigned flags;
    double low;
    double high;
    /* The given edges are in host memory, and are copied before the call returns. They may repeat or be infinite, but
     * must not decrease or be NaN. */
    const double *given_edges;
    size_t given_edge_count; /* This must be the number of bins plus 1. */
    /* An optional output of shape [bins + 1], for evenly spaced edges. It has the type of float data. For integer data
     * it is f64, even on a device without double. */
    const kiln_tensor *edges;
    /* An optional i64 output of shape [3], which counts the values below the range, those above it, and the NaNs. */
    const kiln_tensor *outliers;
} kiln_histogram_params;

#define KILN_HISTOGRAM_PARAMS_INIT                                                                            \
    {                                                                                                         \
        KILN_FIELD_(size, sizeof(kiln_histogram_params)), KILN_FIELD_(range, KILN_HISTOGRAM_RANGE_OF_DATA),   \
            KILN_FIELD_(flags, 0), KILN_FIELD_(low, 0), KILN_FIELD_(high, 0), KILN_FIELD_(given_edges, NULL), \
            KILN_FIELD_(given_edge_count, 0), KILN_FIELD_(edges, NULL), KILN_FIELD_(outliers, NULL)           \
    }
KILN_API size_t kiln_histogram_params_init(kiln_histogram_params *params, size_t size);

/* Counts the elements of `in`, which may have any type. `counts` is i64 of shape [bins]. Bin i holds
 * edge[i] <= x < edge[i + 1], and the last bin its upper edge too, exactly as in numpy.histogram(x, edges). As there, a
 * 64-bit integer is compared as the nearest double. */
KILN_API kiln_status kiln_histogram(kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                    const kiln_histogram_params *params);

/* Describes `counts`, and also `edges` and `outliers` unless they are NULL. It ignores the outputs in `params`. */
KILN_API kiln_status kiln_histogram_check(const kiln_device_info *device, kiln_tensor *counts, kiln_tensor *edges,
                                          kiln_tensor *outliers, const kiln_tensor *in, int64_t bins,
                                          const kiln_histogram_params *params);

#ifdef __cplusplus
}
#endif

#endif
