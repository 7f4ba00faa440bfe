/* The histogram's launches: find the range, prepare the edges, count, merge. */
#ifndef KN_OPS_HISTOGRAM_LAUNCH_H
#define KN_OPS_HISTOGRAM_LAUNCH_H

#include "ops/common/tensor.h"
#include "ops/histogram/keyed_input.h"

#include <kiln/histogram.h>

extern const kn_builtin kn_histogram_program;

static inline kiln_type kn_histogram_edge_type(kiln_type data)
{
    return kn_is_float(data) ? data : KILN_F64;
}

/* Runs all of kiln_histogram's checks. */
kiln_status kn_histogram_check_call(const kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                    const kiln_histogram_params *params);

/* The arguments have passed those checks. `known_bounds` is NULL, or saves a pass with the data's range as two keys. */
kiln_status kn_histogram_launch(const kn_keyed_input *input, const kiln_tensor *counts,
                                const kiln_histogram_params *params, kiln_buffer *known_bounds);

#endif
