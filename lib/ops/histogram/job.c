#include "ops/histogram/job.h"

enum {
    RANGE_ENDS = 2,
    MOST_PLANS = 256 /* Each group that counts reads all the plans. */
};

/* A gpu-family group has a work-item for each of its edges, and two for the ends of the range. */
static uint32_t count_plans(const kn_kernels *kernels, uint64_t edges)
{
    uint32_t per_group = KN_MAX(kernels->group, 2 * RANGE_ENDS) - RANGE_ENDS;
    return kernels->gpu ? (uint32_t)KN_MIN(kn_divide_up(edges, per_group), MOST_PLANS) : 1;
}

kiln_status kn_histogram_begin(kn_histogram_job *job, const kn_keyed_input *input, const kiln_tensor *counts,
                               const kiln_histogram_params *params)
{
    kiln_queue *queue = input->kernels.queue;
    uint64_t edges = (uint64_t)counts->shape[counts->rank - 1] + 1;
    bool given = params->range == KILN_HISTOGRAM_RANGE_GIVEN;
    *job = (kn_histogram_job){.input = input,
                              .counts = counts,
                              .params = params,
                              .bins = (uint32_t)edges - 1,
                              .channels = counts->rank > 1 ? (uint32_t)counts->shape[0] : 1,
                              .range = {given ? params->low : 0, given ? params->high : 1},
                              .plan_count = count_plans(&input->kernels, edges)};
    KILN_TRY(kiln_scratch_borrow(queue, &job->plans, job->plan_count * sizeof(histogram_plan)));
    KILN_TRY(kiln_scratch_borrow(queue, &job->thresholds, edges * input->key_bytes));
    if (params->range != KILN_HISTOGRAM_RANGE_EDGES)
        return KILN_OK;
    job->range[0] = params->given_edges[0];
    job->range[1] = params->given_edges[job->bins];
    /* A write to scratch would wait for the queue. */
    kiln_buffer_params upload = KILN_BUFFER_PARAMS_INIT;
    upload.contents = params->given_edges;
    return kiln_buffer_create(kiln_queue_context(queue), &job->given_edges, edges * sizeof(double), &upload);
}

void kn_histogram_end(kn_histogram_job *job)
{
    kiln_queue *queue = job->input->kernels.queue;
    kiln_buffer_destroy(&job->given_edges);
    kiln_scratch_return(queue, &job->bounds);
    kiln_scratch_return(queue, &job->plans);
    kiln_scratch_return(queue, &job->thresholds);
}

static kiln_status launch_bounds(void *user, const kn_iterator *iterator)
{
    kn_histogram_job *job = user;
    const kn_keyed_input *input = job->input;
    bool fresh = !job->has_bounds;
    job->has_bounds = true;
    return KN_LAUNCH(&input->kernels, "histogram_bounds", job->bound_count, kiln_arg_buffer(job->bounds),
                     kiln_arg_buffer(input->tensor->buffer), KN_ARG_STRUCT(*iterator), KN_ARG_STRUCT(input->type),
                     kiln_arg_u32(fresh), kiln_arg_u32(kn_keyed_read_mode(input, iterator)));
}

kiln_status kn_histogram_find_bounds(kn_histogram_job *job)
{
    const kn_keyed_input *input = job->input;
    uint64_t values = kn_element_count(input->tensor);
    if (job->params->range != KILN_HISTOGRAM_RANGE_OF_DATA || values == 0)
        return KILN_OK;
    job->bound_count = kn_keyed_groups(input, values);
    KILN_TRY(
        kiln_scratch_borrow(input->kernels.queue, &job->bounds, UINT64_C(2) * job->bound_count * input->key_bytes));
    return kn_keyed_cut(input, 1, kn_keyed_slice_limit(input, 1), launch_bounds, job);
}
