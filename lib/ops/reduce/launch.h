/* The launches of a reduction. */
#ifndef KN_OPS_REDUCE_LAUNCH_H
#define KN_OPS_REDUCE_LAUNCH_H

#include "ops/common/iterator.h"
#include "ops/common/kernels.h"

#include "reduce/layout.h"

/* A reduction whose tensors have passed their checks. */
typedef struct kn_reduction {
    const char *op;
    kn_kernels kernels;
    reduce_job job;
    const kiln_tensor *out;
    const kiln_tensor *in;
    kn_coalesced kept;   /* The axes that the output has. */
    kn_coalesced folded; /* The axes that are reduced. */
    uint64_t outputs;
    uint64_t length;        /* Each output has this many elements. With 0, `folded` is not read. */
    uint32_t partial_bytes; /* A partial result takes at most this much. */
    bool rounds;            /* The result depends on the order of the elements. */
} kn_reduction;

kiln_status kn_reduce_launch(const kn_reduction *reduction);

#endif
