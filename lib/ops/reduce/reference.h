/* The reference of the reductions. */
#ifndef KN_OPS_REDUCE_REFERENCE_H
#define KN_OPS_REDUCE_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/reduce.h>

/* Gives the output with this row-major index. `axes` has a bit for each axis that is reduced. */
kn_expected kn_reduce_reference(size_t index, const kiln_tensor *in, const void *values, unsigned axes,
                                kiln_reduction op, bool last_tie);

#endif
