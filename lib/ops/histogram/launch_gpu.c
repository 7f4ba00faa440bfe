/* The gpu family's launches of a histogram: prepare the edges, and then count each slice into the outputs. */
#include "ops/histogram/job.h"

enum {
    MOST_WAYS = 32, /* There is a way for each bank of local memory. */
    /* Counting a value is taken to cost as much as copying this many elements, so that a slice stays short where
     * atomics are slow. The second is for a value that needs a global atomic or a search. */
    USUAL_COST = 4,
    HIGH_COST = 16
};

/* Where local memory is only cached global memory, it has no banks, and further copies would crowd the cache. One copy
 * is still needed, since it keeps a group's atomics off the cache lines that other cores are adding to. */
static uint32_t count_ways(const kn_histogram_job *job)
{
    uint32_t most = kn_should_avoid_local_memory(kn_device_of(job->input->kernels.queue)) ? 1 : MOST_WAYS;
    uint32_t fitting = KN_MIN(HISTOGRAM_LOCAL_SLOTS / (job->channels * (job->bins + HISTOGRAM_EXTRA_SLOTS)), most);
    return (1u << kn_log2_up(fitting + 1)) / 2;
}

histogram_job kn_histogram_describe_gpu(const kn_histogram_job *job)
{
    bool accumulates = job->params->flags & KILN_HISTOGRAM_ACCUMULATE;
    return (histogram_job){.counts_at = kn_histogram_layout_of(job->counts),
                           .outliers_at = kn_histogram_layout_of(job->params->outliers),
                           .edges_at = kn_histogram_layout_of(job->params->edges),
                           .bins = job->bins,
                           .channels = job->channels,
                           .accumulates = accumulates,
                           .clamps = job->params->flags & KILN_HISTOGRAM_CLAMP,
                           .carries = accumulates || kn_element_count(job->input->tensor) > UINT32_MAX,
                           .ways = count_ways(job)};
}

kiln_status kn_histogram_prepare_gpu(const kn_histogram_job *job)
{
    histogram_job described = kn_histogram_describe_gpu(job);
    return KN_LAUNCH(&job->input->kernels, "histogram_prepare", job->plan_count, kiln_arg_buffer(job->thresholds),
                     kiln_arg_buffer(job->plans), kiln_arg_buffer(job->counts->buffer),
                     kn_histogram_buffer_of(job->params->outliers), kn_histogram_buffer_of(job->params->edges),
                     KN_ARG_STRUCT(described), KN_ARG_STRUCT(job->input->type), kiln_arg_buffer(job->bounds),
                     kiln_arg_u32(job->bound_count), KN_ARG_STRUCT(job->range), kiln_arg_buffer(job->given_edges));
}

typedef struct counting {
    const kn_histogram_job *job;
    histogram_job described;
    uint32_t cost; /* An element takes as long as copying this many. */
} counting;

static kiln_status count_slice(void *user, const kn_iterator *slice)
{
    const counting *work = user;
    const kn_histogram_job *job = work->job;
    const kn_keyed_input *input = job->input;
    kn_iterator iterator = kn_histogram_iterator_for(job, slice);
    const kn_slice timed = {.elements = (uint64_t)work->cost * iterator.count};
    return KN_LAUNCH_SLICE(&input->kernels, timed, "histogram_count", kn_keyed_groups(input, iterator.count),
                           kiln_arg_buffer(job->counts->buffer), kn_histogram_buffer_of(job->params->outliers),
                           KN_ARG_STRUCT(work->described), kiln_arg_buffer(job->plans), kiln_arg_u32(job->plan_count),
                           kiln_arg_buffer(job->thresholds), kiln_arg_buffer(input->tensor->buffer),
                           KN_ARG_STRUCT(iterator), KN_ARG_STRUCT(input->type),
                           kiln_arg_u32(kn_keyed_read_mode(input, &iterator)));
}

kiln_status kn_histogram_count_gpu(const kn_histogram_job *job)
{
    if (kn_element_count(job->input->tensor) == 0)
        return KILN_OK;
    counting work = {job, kn_histogram_describe_gpu(job), HIGH_COST};
    if (work.described.ways && !job->given_edges)
        work.cost = USUAL_COST;
    return kn_keyed_cut(job->input, job->channels, kn_keyed_slice_limit(job->input, work.cost), count_slice, &work);
}
