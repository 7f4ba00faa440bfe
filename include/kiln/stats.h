/* A tensor's statistics, in one pass over it, and its histogram in a second. ops.h has the rules that hold for every
 * op.
 */
#ifndef KILN_STATS_H
#define KILN_STATS_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The places in a summary. All but the two counts of other values are of the finite values alone, and are NaN if there
 * are too few of those. */
typedef enum kiln_stat {
    KILN_STAT_COUNT = 0,
    KILN_STAT_MIN = 1,
    KILN_STAT_MAX = 2,
    KILN_STAT_MEAN = 3,
    KILN_STAT_STDEV = 4, /* of a sample: the squares are divided by the count less one */
    KILN_STAT_MEAN_MAGNITUDE = 5,
    KILN_STAT_NAN = 6,
    KILN_STAT_INF = 7
} kiln_stat;

#define KILN_SUMMARY_LENGTH 8

/* What to leave out, and give as NaN. The counts, the minimum and the maximum are always found. */
enum {
    KILN_STATS_NO_MEAN = 1 << 0,
    KILN_STATS_NO_STDEV = 1 << 1,
    KILN_STATS_NO_MEAN_MAGNITUDE = 1 << 2
};

typedef struct kiln_stats_params {
    size_t size;
    /* NULL, or outputs as kiln_histogram gives them for KILN_HISTOGRAM_RANGE_OF_DATA. The edges need the counts. */
    const kiln_tensor *counts;
    const kiln_tensor *edges;
    unsigned flags;
    unsigned reserved;
} kiln_stats_params;

#define KILN_STATS_PARAMS_INIT                      \
    {                                               \
        sizeof(kiln_stats_params), NULL, NULL, 0, 0 \
    }

/* `in` may have any type. `summary` is f64 of shape [KILN_SUMMARY_LENGTH], on a device without double too.
 *
 * No sum overflows or underflows, whatever the size of the values. The standard deviation and the mean magnitude are
 * within 1e-5 relative, and the mean within 1e-5 of the mean magnitude; for f64 data, 1e-13. That holds however far
 * from zero the values lie. */
KILN_API kiln_status kiln_stats(kiln_queue *queue, const kiln_tensor *summary, const kiln_tensor *in,
                                const kiln_stats_params *params);

/* kiln_histogram_check describes the other two outputs. */
KILN_API kiln_status kiln_stats_check(const kiln_device_info *device, kiln_tensor *summary, const kiln_tensor *in,
                                      const kiln_stats_params *params);

#ifdef __cplusplus
}
#endif

#endif
