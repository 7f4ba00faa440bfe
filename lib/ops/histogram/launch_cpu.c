/* The cpu family's launches of a histogram: prepare the edges, and then count and merge each slice. */
#include "ops/histogram/job.h"

enum {
    LINE_SLOTS = 32,        /* Each copy of the counters starts on a cache line of its own. */
    BYTES_PER_COUNTER = 48, /* Each further counter needs this much input, to keep scratch under a tenth. */
    MAX_COUNTERS = 1 << 24, /* The further copies have at most this many counters together. */
    ITEMS_PER_OWNER = 4,
    SLOTS_PER_ITEM = 8192,
    SPREAD_SLOTS = 8192 /* The ways of a larger copy would not stay in the second-level cache. */
};

typedef struct counting {
    const kn_histogram_job *job;
    histogram_counters counters;
    uint32_t ways; /* The ways are one work-item's copies. */
    bool accumulate;
    kiln_buffer *tallies;
} counting;

static counting plan_counters(const kn_histogram_job *job)
{
    const kn_keyed_input *input = job->input;
    uint32_t slots = job->channels * (job->bins + HISTOGRAM_EXTRA_SLOTS);
    uint32_t pitch = (uint32_t)kn_round_up(slots + HISTOGRAM_SPARE_SLOTS, LINE_SLOTS);
    uint64_t bytes = kn_saturating_mul(kn_element_count(input->tensor), input->type.bytes);
    uint32_t affordable = 1 + (uint32_t)KN_MIN(bytes / BYTES_PER_COUNTER, MAX_COUNTERS) / pitch;
    uint32_t owners = KN_MAX(KN_MIN(affordable, input->kernels.compute_units), 1);
    uint32_t ways = pitch <= SPREAD_SLOTS && affordable / owners >= HISTOGRAM_WAYS ? HISTOGRAM_WAYS : 1;
    return (counting){
        .job = job,
        .counters = {.bins = job->bins, .channels = job->channels, .copies = owners * ways, .pitch = pitch},
        .ways = ways,
        .accumulate = job->params->flags & KILN_HISTOGRAM_ACCUMULATE};
}

static kiln_status launch_prepare(const counting *work, kiln_buffer *bounds, uint32_t bound_count)
{
    const kn_histogram_job *job = work->job;
    const kn_kernels *kernels = &job->input->kernels;
    histogram_output edges_at = kn_histogram_layout_of(job->params->edges);
    const int32_t least = INT32_MIN;
    KILN_TRY(kiln_fill(kernels->queue, job->plans, 0, sizeof(histogram_plan), &least, sizeof least));
    return KN_LAUNCH(kernels, "histogram_prepare", kn_divide_up(work->counters.pitch, SLOTS_PER_ITEM),
                     kiln_arg_buffer(job->thresholds), kiln_arg_buffer(job->plans), kiln_arg_buffer(work->tallies),
                     KN_ARG_STRUCT(work->counters), KN_ARG_STRUCT(job->input->type), kiln_arg_buffer(bounds),
                     kiln_arg_u32(bound_count), KN_ARG_STRUCT(job->range), kiln_arg_buffer(job->given_edges),
                     kn_histogram_buffer_of(job->params->edges), KN_ARG_STRUCT(edges_at), kiln_arg_u32(SLOTS_PER_ITEM));
}

static kiln_status launch_merge(counting *work)
{
    const kn_histogram_job *job = work->job;
    histogram_output counts_at = kn_histogram_layout_of(job->counts);
    histogram_output outliers_at = kn_histogram_layout_of(job->params->outliers);
    bool accumulate = work->accumulate;
    work->accumulate = true;
    return KN_LAUNCH(&job->input->kernels, "histogram_merge", kn_divide_up(job->bins, SLOTS_PER_ITEM),
                     kiln_arg_buffer(job->counts->buffer), KN_ARG_STRUCT(counts_at),
                     kn_histogram_buffer_of(job->params->outliers), KN_ARG_STRUCT(outliers_at),
                     kiln_arg_buffer(work->tallies), KN_ARG_STRUCT(work->counters), kiln_arg_buffer(job->plans),
                     kiln_arg_u32(accumulate), kiln_arg_u32(job->params->flags & KILN_HISTOGRAM_CLAMP),
                     kiln_arg_u32(SLOTS_PER_ITEM));
}

/* Merging after each slice keeps the 32-bit counters from overflowing. */
static kiln_status count_slice(void *user, const kn_iterator *slice)
{
    counting *work = user;
    const kn_histogram_job *job = work->job;
    const kn_keyed_input *input = job->input;
    kn_iterator iterator = kn_histogram_iterator_for(job, slice);
    uint32_t groups = KN_MIN(kn_keyed_groups(input, iterator.count), ITEMS_PER_OWNER * input->kernels.compute_units);
    KILN_TRY(KN_LAUNCH(&input->kernels, "histogram_count", groups, kiln_arg_buffer(work->tallies),
                       KN_ARG_STRUCT(work->counters), kiln_arg_buffer(job->plans), kiln_arg_buffer(job->thresholds),
                       kiln_arg_buffer(input->tensor->buffer), KN_ARG_STRUCT(iterator), KN_ARG_STRUCT(input->type),
                       kiln_arg_u32(work->ways), kiln_arg_u32(kn_keyed_read_mode(input, &iterator))));
    return launch_merge(work);
}

static kiln_status count_all(counting *work)
{
    const kn_keyed_input *input = work->job->input;
    if (kn_element_count(input->tensor) == 0)
        return launch_merge(work);
    return kn_keyed_cut(input, work->job->channels, kn_keyed_slice_limit(input, 1), count_slice, work);
}

kiln_status kn_histogram_run_cpu(const kn_histogram_job *job, kiln_buffer *bounds, uint32_t bound_count)
{
    kiln_queue *queue = job->input->kernels.queue;
    counting work = plan_counters(job);
    uint64_t counters = (uint64_t)work.counters.copies * work.counters.pitch;
    KILN_TRY(kiln_scratch_borrow(queue, &work.tallies, counters * sizeof(uint32_t)));
    kiln_status status = launch_prepare(&work, bounds, bound_count);
    if (status == KILN_OK)
        status = count_all(&work);
    kiln_scratch_return(queue, &work.tallies);
    return status;
}
