/* Plans and launches a reduction whose tensors have passed their checks. */
#ifndef KN_OPS_REDUCE_REDUCE_H
#define KN_OPS_REDUCE_REDUCE_H

#include "ops/common/iterator.h"
#include "ops/common/kernels.h"

#include "reduce/layout.h"

extern const kn_builtin kn_reduce_program;

typedef struct kn_reduction {
    const char *op;
    kn_kernels kernels;
    reduce_job job;
    const kiln_tensor *out;
    const kiln_tensor *in;
    kn_coalesced kept;
    kn_coalesced folded;
    uint64_t outputs;
    uint64_t length; /* Each output has this many elements. With 0, `folded` is not read. */
} kn_reduction;

kiln_status kn_reduction_launch(const kn_reduction *reduction);

#endif
