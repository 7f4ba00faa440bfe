/* Softmax, log-softmax and their gradients. ops.h has the rules that hold for every op.
 *
 * The tensors of a call have one shape and one type: f16, f32 or f64. A row is the elements along `axis`, which counts
 * from the end if negative. For rows of any length, a result differs from the exact one by at most
 *
 *            softmax            log-softmax          gradients
 *     f32    1e-5 y + 1e-37     1e-5 max(|y|, 1)     1e-5 m + 1e-37
 *     f64    1e-13 y + 1e-307   1e-13 max(|y|, 1)    1e-13 m + 1e-307
 *
 * where y is the exact result, and m is the gradient's formula with the magnitude of every term added. A gradient's
 * products and exp(y) may count as 0 below 1e-37, or for f64 1e-307. An f16 result is an f32 one, rounded to nearest.
 */
#ifndef KILN_SOFTMAX_H
#define KILN_SOFTMAX_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* With this flag, a row of only -inf gives probabilities of zero instead of NaN; with KILN_SOFTMAX_LOG too, it
     * gives their logarithm, -inf. The gradient accepts the flag, and is the same without it. */
    KILN_SOFTMAX_MASKED_ROWS_ZERO = 1 << 0,
    /* This flag asks for log-softmax, x - max - log(sum(exp(x - max))), which stays finite where softmax underflows. */
    KILN_SOFTMAX_LOG = 1 << 1
};

/* Computes the softmax of each row. A row that holds NaN or +inf, or only -inf, gives NaN. `out` may be `in`. */
KILN_API kiln_status kiln_softmax(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis,
                                  unsigned flags);
KILN_API kiln_status kiln_softmax_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                                        int axis, unsigned flags);

/* `y` is what kiln_softmax gave with these flags, and `dy` the gradient with respect to it. The result is
 * y * (dy - sum(y * dy)), or with KILN_SOFTMAX_LOG dy - exp(y) * sum(dy). `dx` may be `y` or `dy`. */
KILN_API kiln_status kiln_softmax_gradient(kiln_queue *queue, const kiln_tensor *dx, const kiln_tensor *y,
                                           const kiln_tensor *dy, int axis, unsigned flags);
KILN_API kiln_status kiln_softmax_gradient_check(const kiln_device_info *device, kiln_tensor *dx, const kiln_tensor *y,
                                                 const kiln_tensor *dy, int axis, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
