/* The reference of softmax and its gradient, with the bounds that <kiln/softmax.h> states. */
#ifndef KN_OPS_SOFTMAX_REFERENCE_H
#define KN_OPS_SOFTMAX_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/softmax.h>

/* Sets `out`, which has the layout of the dense input. Given a `dy` of that layout too, it computes the gradient, and
 * the input is y. The axis counts from the start. */
void kn_softmax_reference(kn_expected *out, const kiln_tensor *in, const void *values, const void *dy, int axis,
                          unsigned flags);

#endif
