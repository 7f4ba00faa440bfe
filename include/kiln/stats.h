/* A tensor's statistics, in one pass, and its histogram in a second. ops.h has the rules that hold for every op. */
#ifndef KILN_STATS_H
#define KILN_STATS_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The indices of a summary. KILN_STAT_NAN and KILN_STAT_INF count the values that are not finite. The other statistics
 * cover only the finite values, and are NaN if there are too few of those. */
typedef enum kiln_stat {
    KILN_STAT_COUNT = 0,
    KILN_STAT_MIN = 1,
    KILN_STAT_MAX = 2,
    KILN_STAT_MEAN = 3,
    KILN_STAT_STDEV = 4, /* This is the sample standard deviation, which divides by the count less one. */
    KILN_STAT_MEAN_MAGNITUDE = 5,
    KILN_STAT_NAN = 6,
    KILN_STAT_INF = 7
} kiln_stat;

#define KILN_SUMMARY_LENGTH 8

/* These flags leave a statistic out, which is then NaN. The counts, the minimum and the maximum are always found. */
enum {
    KILN_STATS_NO_MEAN = 1 << 0,
    KILN_STATS_NO_STDEV = 1 << 1,
    KILN_STATS_NO_MEAN_MAGNITUDE = 1 << 2
};

typedef struct kiln_stats_params {
    size_t size;
    /* Optional outputs, as kiln_histogram gives them for KILN_HISTOGRAM_RANGE_OF_DATA. The edges need the counts. */
    const kiln_tensor *counts;
    const kiln_tensor *edges;
    unsigned flags;
    unsigned reserved;
} kiln_stats_params;

#define KILN_STATS_PARAMS_INIT                                                                             \
    {                                                                                                      \
        KILN_FIELD_(size, sizeof(kiln_stats_params)), KILN_FIELD_(counts, NULL), KILN_FIELD_(edges, NULL), \
            KILN_FIELD_(flags, 0), KILN_FIELD_(reserved, 0)                                                \
    }
KILN_API size_t kiln_stats_params_init(kiln_stats_params *params, size_t size);

/* Summarises `in`, which may have any type. `summary` is f64 of shape [KILN_SUMMARY_LENGTH], even on a device without
 * double.
 *
 * No sum overflows or underflows, whatever the size of the values. The standard deviation and the mean magnitude have a
 * relative error of at most 1e-5, and the mean's error is at most 1e-5 times the mean magnitude. For f64 data the
 * factor is 1e-13. These bounds hold however far from zero the values lie. */
KILN_API kiln_status kiln_stats(kiln_queue *queue, const kiln_tensor *summary, const kiln_tensor *in,
                                const kiln_stats_params *params);

/* Describes the summary. kiln_histogram_check describes the other two outputs. */
KILN_API kiln_status kiln_stats_check(const kiln_device_info *device, kiln_tensor *summary, const kiln_tensor *in,
                                      const kiln_stats_params *params);

#ifdef __cplusplus
}
#endif

#endif
