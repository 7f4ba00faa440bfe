/* Planning and launching softmax and its gradient. */
#ifndef KN_OPS_SOFTMAX_LAUNCH_H
#define KN_OPS_SOFTMAX_LAUNCH_H

#include "ops/common/family.h"

#include <kiln/softmax.h>

extern const kn_builtin kn_softmax_program;

/* The tensors have passed their checks. `dy` is NULL for softmax itself. */
kiln_status kn_softmax_launch(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, const kiln_tensor *dy,
                              int axis, unsigned flags);

#endif
