/* Softmax. ops.h has the rules that hold for every op. */
#ifndef KILN_SOFTMAX_H
#define KILN_SOFTMAX_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KILN_SOFTMAX_MASKED_ROWS_ZERO = 1 << 0 /* a row of only -inf gives zeros, not NaN */
};

/* Softmax along an axis, which counts from the end if negative. The result is within 1e-5 relative, plus 1e-37, of the
 * exact one. A row that holds NaN or +inf, or only -inf, gives NaN. `out` may be `in`. */
KILN_API kiln_status kiln_softmax(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis,
                                  unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
