#include "ops/histogram/launch.h"

_Static_assert(HISTOGRAM_MAX_CHANNELS == KILN_HISTOGRAM_MAX_CHANNELS, "the kernels have room for every channel");

extern const kiln_source kn_histogram_cpu;
extern const kiln_source kn_histogram_gpu;
const kn_builtin kn_histogram_program = {
    &kn_histogram_cpu,   &kn_histogram_gpu, kn_key_specializations, KN_KEY_SPECIALIZATION_COUNT, true,
    KILN_SUB_GROUPS_NONE};

enum {
    LINE_SLOTS = 32,        /* Each copy of the counters starts on a cache line of its own. */
    BYTES_PER_COUNTER = 48, /* Each further counter needs this much input, to keep scratch under a tenth. */
    MAX_COUNTERS = 1 << 24, /* The further copies have at most this many counters together. */
    CPU_ITEMS_PER_OWNER = 4,
    CPU_SLOTS_PER_ITEM = 8192,
    CPU_SPREAD_SLOTS = 8192, /* The ways of a larger copy would not stay in the second-level cache. */
    GPU_SLOTS_PER_ITEM = 4,
    GPU_GLOBAL_COPIES = 8,
    GPU_MAX_WAYS = 32 /* There is a way for each bank of local memory. */
};

typedef struct job {
    kn_keyed_input input;
    const kiln_tensor *counts;
    const kiln_histogram_params *params;
    histogram_counters counters;
    uint32_t ways;        /* The ways are one work-item's copies (cpu), or those in local memory (gpu). */
    uint32_t bound_count; /* This is 0 unless the range is the data's. */
    bool has_bounds;      /* An earlier slice has written the bounds. */
    bool accumulate;
    kiln_buffer *bounds;
    kiln_buffer *given_edges;
    kiln_buffer *thresholds;
    kiln_buffer *plan;
    kiln_buffer *tallies;
} job;

static void plan_counters(job *work)
{
    const kiln_tensor *counts = work->counts;
    uint32_t bins = (uint32_t)counts->shape[counts->rank - 1];
    uint32_t channels = counts->rank > 1 ? (uint32_t)counts->shape[0] : 1;
    uint32_t slots = channels * (bins + HISTOGRAM_EXTRA_SLOTS);
    uint32_t pitch = (uint32_t)kn_round_up(slots + HISTOGRAM_SPARE_SLOTS, LINE_SLOTS);
    uint64_t bytes = kn_saturating_mul(kn_element_count(work->input.tensor), work->input.type.bytes);
    uint32_t affordable = 1 + (uint32_t)KN_MIN(bytes / BYTES_PER_COUNTER, MAX_COUNTERS) / pitch;
    work->counters = (histogram_counters){.bins = bins, .channels = channels, .pitch = pitch};
    if (work->input.kernels.gpu) {
        uint32_t fitting = KN_MIN(HISTOGRAM_LOCAL_SLOTS / slots, GPU_MAX_WAYS);
        work->ways = (1u << kn_log2_up(fitting + 1)) / 2;
        work->counters.copies = KN_MIN(affordable, GPU_GLOBAL_COPIES);
    } else {
        uint32_t owners = KN_MAX(KN_MIN(affordable, work->input.kernels.compute_units), 1);
        work->ways = pitch <= CPU_SPREAD_SLOTS && affordable / owners >= HISTOGRAM_WAYS ? HISTOGRAM_WAYS : 1;
        work->counters.copies = owners * work->ways;
    }
}

static kiln_status launch_bounds(void *user, const kn_iterator *iterator)
{
    job *work = user;
    bool fresh = !work->has_bounds;
    work->has_bounds = true;
    return KN_LAUNCH(&work->input.kernels, "histogram_bounds", work->bound_count, kiln_arg_buffer(work->bounds),
                     kiln_arg_buffer(work->input.tensor->buffer), KN_ARG_STRUCT(*iterator),
                     KN_ARG_STRUCT(work->input.type), kiln_arg_u32(fresh),
                     kiln_arg_u32(kn_keyed_read_mode(&work->input, iterator)));
}

static histogram_output output_layout(const kiln_tensor *out)
{
    return out ? (histogram_output){out->offset, out->strides[out->rank - 1], out->strides[0]} : (histogram_output){0};
}

static kiln_arg buffer_arg(const kiln_tensor *optional)
{
    return kiln_arg_buffer(optional ? optional->buffer : NULL);
}

static uint32_t slots_per_item(const job *work)
{
    return work->input.kernels.gpu ? GPU_SLOTS_PER_ITEM : CPU_SLOTS_PER_ITEM;
}

static uint64_t slot_groups(const job *work, uint32_t slots)
{
    return kn_divide_up(slots, (uint64_t)slots_per_item(work) * work->input.kernels.group);
}

static kiln_status launch_prepare(const job *work)
{
    const kiln_histogram_params *params = work->params;
    double range[] = {0, 1};
    if (params->range != KILN_HISTOGRAM_RANGE_OF_DATA) {
        range[0] = work->given_edges ? params->given_edges[0] : params->low;
        range[1] = work->given_edges ? params->given_edges[work->counters.bins] : params->high;
    }
    histogram_output edges_at = output_layout(params->edges);
    const int32_t least = INT32_MIN;
    KILN_TRY(kiln_fill(work->input.kernels.queue, work->plan, 0, sizeof(histogram_plan), &least, sizeof least));
    return KN_LAUNCH(&work->input.kernels, "histogram_prepare", slot_groups(work, work->counters.pitch),
                     kiln_arg_buffer(work->thresholds), kiln_arg_buffer(work->plan), kiln_arg_buffer(work->tallies),
                     KN_ARG_STRUCT(work->counters), KN_ARG_STRUCT(work->input.type), kiln_arg_buffer(work->bounds),
                     kiln_arg_u32(work->bound_count), KN_ARG_STRUCT(range), kiln_arg_buffer(work->given_edges),
                     buffer_arg(params->edges), KN_ARG_STRUCT(edges_at), kiln_arg_u32(slots_per_item(work)));
}

static kiln_status launch_merge(job *work)
{
    histogram_output counts_at = output_layout(work->counts);
    histogram_output outliers_at = output_layout(work->params->outliers);
    bool accumulate = work->accumulate;
    work->accumulate = true;
    return KN_LAUNCH(&work->input.kernels, "histogram_merge", slot_groups(work, work->counters.bins),
                     kiln_arg_buffer(work->counts->buffer), KN_ARG_STRUCT(counts_at),
                     buffer_arg(work->params->outliers), KN_ARG_STRUCT(outliers_at), kiln_arg_buffer(work->tallies),
                     KN_ARG_STRUCT(work->counters), kiln_arg_buffer(work->plan), kiln_arg_u32(accumulate),
                     kiln_arg_u32(work->params->flags & KILN_HISTOGRAM_CLAMP), kiln_arg_u32(slots_per_item(work)));
}

/* Merging after each slice keeps the 32-bit counters from overflowing. */
static kiln_status count_slice(void *user, const kn_iterator *slice)
{
    job *work = user;
    kn_iterator iterator = *slice;
    /* The kernels find a channel in 32 bits. Only an interleaved run counts past the last one. */
    iterator.offset[1] %= work->counters.channels;
    uint32_t groups = kn_keyed_groups(&work->input, iterator.count);
    if (!work->input.kernels.gpu)
        groups = KN_MIN(groups, CPU_ITEMS_PER_OWNER * work->input.kernels.compute_units);
    KILN_TRY(KN_LAUNCH(&work->input.kernels, "histogram_count", groups, kiln_arg_buffer(work->tallies),
                       KN_ARG_STRUCT(work->counters), kiln_arg_buffer(work->plan), kiln_arg_buffer(work->thresholds),
                       kiln_arg_buffer(work->input.tensor->buffer), KN_ARG_STRUCT(iterator),
                       KN_ARG_STRUCT(work->input.type), kiln_arg_u32(work->ways),
                       kiln_arg_u32(kn_keyed_read_mode(&work->input, &iterator))));
    return launch_merge(work);
}

static kiln_status run_histogram(job *work)
{
    kiln_queue *queue = work->input.kernels.queue;
    const histogram_counters *counters = &work->counters;
    uint64_t values = kn_element_count(work->input.tensor);
    uint64_t edges = (uint64_t)counters->bins + 1;
    KILN_TRY(kiln_scratch_borrow(queue, &work->plan, sizeof(histogram_plan)));
    KILN_TRY(kiln_scratch_borrow(queue, &work->thresholds, edges * work->input.key_bytes));
    KILN_TRY(
        kiln_scratch_borrow(queue, &work->tallies, (uint64_t)counters->copies * counters->pitch * sizeof(uint32_t)));
    if (work->params->range == KILN_HISTOGRAM_RANGE_EDGES) {
        /* A write to scratch would wait for the queue. */
        kiln_buffer_params upload = KILN_BUFFER_PARAMS_INIT;
        upload.contents = work->params->given_edges;
        KILN_TRY(kiln_buffer_create(kiln_queue_context(queue), &work->given_edges, edges * sizeof(double), &upload));
    } else if (work->params->range == KILN_HISTOGRAM_RANGE_OF_DATA && values > 0 && !work->bounds) {
        work->bound_count = kn_keyed_groups(&work->input, values);
        KILN_TRY(kiln_scratch_borrow(queue, &work->bounds, UINT64_C(2) * work->bound_count * work->input.key_bytes));
        KILN_TRY(kn_keyed_slice(&work->input, 1, launch_bounds, work));
    }
    KILN_TRY(launch_prepare(work));
    return values == 0 ? launch_merge(work) : kn_keyed_slice(&work->input, counters->channels, count_slice, work);
}

kiln_status kn_histogram_launch(const kn_keyed_input *input, const kiln_tensor *counts,
                                const kiln_histogram_params *params, kiln_buffer *known_bounds)
{
    kiln_queue *queue = input->kernels.queue;
    job work = {.input = *input,
                .counts = counts,
                .params = params,
                .bound_count = known_bounds ? 1 : 0,
                .accumulate = params->flags & KILN_HISTOGRAM_ACCUMULATE,
                .bounds = known_bounds};
    plan_counters(&work);
    kiln_status status = run_histogram(&work);
    kiln_buffer_destroy(&work.given_edges);
    if (!known_bounds)
        kiln_scratch_return(queue, &work.bounds);
    kiln_scratch_return(queue, &work.plan);
    kiln_scratch_return(queue, &work.thresholds);
    kiln_scratch_return(queue, &work.tallies);
    return status;
}
