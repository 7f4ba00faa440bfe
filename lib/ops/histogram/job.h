/* What both families' launches of a histogram share: the range, the edges and their memory. */
#ifndef KN_OPS_HISTOGRAM_JOB_H
#define KN_OPS_HISTOGRAM_JOB_H

#include "ops/histogram/keyed_input.h"

#include <kiln/histogram.h>

typedef struct kn_histogram_job {
    const kn_keyed_input *input;
    const kiln_tensor *counts;
    const kiln_histogram_params *params;
    uint32_t bins;
    uint32_t channels;
    double range[2];      /* This counts only if there are no bounds. */
    uint32_t bound_count; /* This is 0 unless the range is the data's. */
    bool has_bounds;      /* An earlier slice has written the bounds. */
    kiln_buffer *bounds;
    kiln_buffer *given_edges;
    kiln_buffer *thresholds;
    uint32_t plan_count; /* The gpu family prepares the edges with this many groups. */
    kiln_buffer *plans;
} kn_histogram_job;

/* Gets the job's memory. The arguments have passed kiln_histogram's checks, and outlive the job. The job must be ended
 * even if this fails. */
kiln_status kn_histogram_begin(kn_histogram_job *job, const kn_keyed_input *input, const kiln_tensor *counts,
                               const kiln_histogram_params *params);
void kn_histogram_end(kn_histogram_job *job);

/* Queues the pass that finds the data's range, if that is the one wanted. */
kiln_status kn_histogram_find_bounds(kn_histogram_job *job);

/* cpu family: prepares the edges and counts, over the range of `bound_count` partial bounds if there are any. */
kiln_status kn_histogram_run_cpu(const kn_histogram_job *job, kiln_buffer *bounds, uint32_t bound_count);

/* gpu family: one launch prepares the edges and clears the outputs, and then one counts each slice. A kernel of another
 * op may stand in for the first, given the description. */
histogram_job kn_histogram_describe_gpu(const kn_histogram_job *job);
kiln_status kn_histogram_prepare_gpu(const kn_histogram_job *job);
kiln_status kn_histogram_count_gpu(const kn_histogram_job *job);

/* The tensors of these two may be NULL. */
static inline histogram_output kn_histogram_layout_of(const kiln_tensor *out)
{
    return out ? (histogram_output){out->offset, out->strides[out->rank - 1], out->strides[0]} : (histogram_output){0};
}

static inline kiln_arg kn_histogram_buffer_of(const kiln_tensor *out)
{
    return kiln_arg_buffer(out ? out->buffer : NULL);
}

/* Gives a slice as the counting kernels take it. They find a channel in 32 bits, and only an interleaved run counts
 * past the last one. */
static inline kn_iterator kn_histogram_iterator_for(const kn_histogram_job *job, const kn_iterator *slice)
{
    kn_iterator iterator = *slice;
    iterator.offset[1] %= job->channels;
    return iterator;
}

#endif
