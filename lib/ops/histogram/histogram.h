/* What the rest of the library knows of the histogram: its program and its checks. */
#ifndef KN_OPS_HISTOGRAM_HISTOGRAM_H
#define KN_OPS_HISTOGRAM_HISTOGRAM_H

#include "ops/common/kernels.h"
#include "ops/common/tensor.h"

#include <kiln/histogram.h>

extern const kn_builtin kn_histogram_program;

static inline kiln_type kn_histogram_edge_type(kiln_type data)
{
    return kn_is_float(data) ? data : KILN_F64;
}

/* Runs all of kiln_histogram's checks. */
kiln_status kn_histogram_check_call(const kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                    const kiln_histogram_params *params);

#endif
