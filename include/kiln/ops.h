/* Ready-made ops on f32 tensors.
 *
 * Each checks its arguments, queues its work and returns; a refused call leaves the output untouched. Tensors may have
 * any strides, and may be empty. An output may be exactly one of its inputs where the op says so. Otherwise, in a
 * shared buffer, the span from its first to its last element must lie clear of the inputs' spans. Results repeat bit
 * for bit on one device and kernel family.
 */
#ifndef KILN_OPS_H
#define KILN_OPS_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts building the programs of every op, and of the SVM, in the background, and returns at once. kiln_counters shows
 * the progress. */
KILN_API kiln_status kiln_warm_up(kiln_context *context);

/* Sets result's rank and shape to those that a and b broadcast to, by NumPy's rule. It needs no buffers. */
KILN_API kiln_status kiln_broadcast_shape(kiln_tensor *result, const kiln_tensor *a, const kiln_tensor *b);

/* The larger of each pair of elements, with broadcasting; NaN if either is NaN. `out` may be `a` or `b`. */
KILN_API kiln_status kiln_max(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b);

enum {
    KILN_SOFTMAX_MASKED_ROWS_ZERO = 1 << 0 /* a row of only -inf gives zeros, not NaN */
};

/* Softmax along an axis, which counts from the end if negative. The result is within 1e-5 relative, plus 1e-37, of the
 * exact one. A row that holds NaN or +inf, or only -inf, gives NaN. `out` may be `in`. */
KILN_API kiln_status kiln_softmax(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis,
                                  unsigned flags);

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

typedef struct kiln_matmul_params {
    size_t size;
    float alpha;
    float beta; /* with 0, the old contents of `out` are not read */
} kiln_matmul_params;

#define KILN_MATMUL_PARAMS_INIT          \
    {                                    \
        sizeof(kiln_matmul_params), 1, 0 \
    }

/* out[m, n] = alpha * a[m, k] x b[k, n] + beta * out. To transpose a matrix, swap its extents and its strides. */
KILN_API kiln_status kiln_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                                 const kiln_matmul_params *params);

#ifdef __cplusplus
}
#endif

#endif
