/* The histogram's launches: find the range, prepare the edges, count, merge. */
#ifndef KN_OPS_HISTOGRAM_LAUNCH_H
#define KN_OPS_HISTOGRAM_LAUNCH_H

#include "ops/tensor.h"

#include <kiln/histogram.h>

static inline kiln_type kn_histogram_edge_type(kiln_type data)
{
    return kn_is_float(data) ? data : KILN_F64;
}

/* The arguments have passed kiln_histogram's checks. */
kiln_status kn_histogram_launch(kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                const kiln_histogram_params *params);

#endif
