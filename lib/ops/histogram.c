/* Histogram with evenly spaced bins: find the range, space the edges, count, merge. */
#include "base/number.h"
#include "ops/family.h"
#include "ops/tensor.h"
#include "ops/walk.h"

#include <kiln/ops.h>

#include "histogram/layout.h"

#include <float.h>
#include <math.h>

extern const kiln_source kn_histogram_cpu;
extern const kiln_source kn_histogram_gpu;
const kn_builtin kn_histogram_program = {&kn_histogram_cpu, &kn_histogram_gpu, &kn_plain_flavor, 1};

enum {
    LINE_SLOTS = 32,         /* copies start on cache lines of their own */
    VALUES_PER_COUNTER = 16, /* copies beyond the first must be paid for by this many values each */
    MAX_COUNTERS = 1 << 24,  /* in those copies together */
    TURNS_PER_VALUE = 40,    /* of loops, at the most: one for each axis, and a search of the edges */
    FIXED_TURNS = 3 * HISTOGRAM_LOCAL_SLOTS,
    CPU_ITEMS_PER_UNIT = 4,
    CPU_SLOT_CHUNK = 4096,
    CPU_CACHED_SLOTS = 8192, /* the first-level cache */
    GPU_GROUPS_PER_UNIT = 8,
    GPU_GLOBAL_COPIES = 8,
    GPU_MAX_WAYS_LOG2 = 5 /* one for each bank of local memory */
};

typedef struct job {
    kn_kernels kernels;
    const kiln_tensor *in;
    const kiln_tensor *counts;
    kiln_histogram_params params;
    histogram_counters counters;
    uint32_t ways; /* cpu family: the copies of one item */
    bool accumulate;
    kiln_buffer *bounds;
    kiln_buffer *edges;
    kiln_buffer *tallies;
} job;

static kiln_status check_vector(const char *role, const kiln_queue *queue, const kiln_tensor *out, kiln_type type,
                                int64_t length, const kiln_tensor *in)
{
    const kiln_tensor expected = kiln_tensor_dense(NULL, type, 1, &length);
    KN_TRY(kn_check_output("histogram", role, queue, out, &expected));
    return kn_check_apart("histogram", role, out, "in", in);
}

static kiln_status check_range(const kiln_histogram_params *params)
{
    if (params->range == KILN_RANGE_OF_DATA)
        return KILN_OK;
    if (params->range != KILN_RANGE_GIVEN)
        return KN_INVALID("histogram: range %d is not a kiln_histogram_range", (int)params->range);
    const char *fault = NULL;
    if (!(fabs(params->low) <= (double)FLT_MAX && fabs(params->high) <= (double)FLT_MAX))
        fault = "is not finite in f32";
    else if (params->low > params->high)
        fault = "is reversed";
    if (fault)
        return KN_INVALID("histogram: the range from %s to %s %s", kn_number(params->low).text,
                          kn_number(params->high).text, fault);
    return KILN_OK;
}

static kiln_status check_histogram(const kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                   const kiln_histogram_params *params)
{
    KN_TRY(kn_check_input("histogram", "in", queue, in));
    if (in->type != KILN_F32)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "histogram: in is %s; it must be f32", kiln_type_name(in->type));
    KN_TRY(kn_check_shape("histogram", "counts", counts));
    if (counts->rank != 1 || counts->shape[0] < 1 || counts->shape[0] > KILN_HISTOGRAM_MAX_BINS)
        return KN_INVALID("histogram: counts has shape %s; it must be [bins], with 1 to %d bins",
                          kn_shape_of(counts).text, KILN_HISTOGRAM_MAX_BINS);
    KN_TRY(check_vector("counts", queue, counts, KILN_I64, counts->shape[0], in));
    if (params->edges) {
        KN_TRY(check_vector("edges", queue, params->edges, KILN_F32, counts->shape[0] + 1, in));
        KN_TRY(kn_check_apart("histogram", "edges", params->edges, "counts", counts));
    }
    if (params->outliers) {
        KN_TRY(check_vector("outliers", queue, params->outliers, KILN_I64, HISTOGRAM_EXTRA_SLOTS, in));
        KN_TRY(kn_check_apart("histogram", "outliers", params->outliers, "counts", counts));
    }
    if (params->edges && params->outliers)
        KN_TRY(kn_check_apart("histogram", "outliers", params->outliers, "edges", params->edges));
    return check_range(params);
}

static void plan_counters(job *work)
{
    uint32_t bins = (uint32_t)work->counts->shape[0];
    uint32_t pitch = (uint32_t)kn_round_up(bins + HISTOGRAM_EXTRA_SLOTS, LINE_SLOTS);
    uint64_t affordable = KN_MIN(kn_element_count(work->in) / VALUES_PER_COUNTER, MAX_COUNTERS) / pitch;
    bool several_ways =
        !work->kernels.gpu && affordable >= HISTOGRAM_WAYS && HISTOGRAM_WAYS * pitch <= CPU_CACHED_SLOTS;
    work->ways = several_ways ? HISTOGRAM_WAYS : 1;
    uint64_t wanted =
        work->kernels.gpu ? GPU_GLOBAL_COPIES : (uint64_t)CPU_ITEMS_PER_UNIT * work->kernels.compute_units;
    uint32_t owners = (uint32_t)KN_MAX(KN_MIN(wanted, affordable / work->ways), 1);
    work->counters = (histogram_counters){.bins = bins, .copies = owners * work->ways, .pitch = pitch};
}

static uint64_t gpu_groups(const kn_kernels *kernels, const kn_walk *walk)
{
    uint64_t tiles = kn_divide_up(walk->count, (uint64_t)kernels->group * HISTOGRAM_PER_ITEM);
    return KN_MIN(tiles, (uint64_t)GPU_GROUPS_PER_UNIT * kernels->compute_units);
}

static kiln_arg quads_arg(const kn_walk *walk)
{
    return kiln_arg_u32(walk->rank == 1 && walk->stride[0].of[0] == 1 && kn_walk_is_quad_aligned(walk, 0, 1));
}

static kiln_status launch_bounds(void *user, const kn_walk *walk)
{
    const job *work = user;
    const kn_kernels *kernels = &work->kernels;
    return KN_LAUNCH(kernels, "histogram_bounds",
                     kernels->gpu ? gpu_groups(kernels, walk) : kn_divide_up(walk->count, KN_CPU_CHUNK),
                     kiln_arg_buffer(work->bounds), kiln_arg_buffer(work->in->buffer), KN_ARG_STRUCT(*walk),
                     kernels->gpu ? quads_arg(walk) : kiln_arg_u32(KN_CPU_CHUNK));
}

static histogram_output place_of(const kiln_tensor *out)
{
    return out ? (histogram_output){out->offset, out->strides[0]} : (histogram_output){0, 0};
}

static uint32_t slot_chunk(const job *work)
{
    return work->kernels.gpu ? 1 : CPU_SLOT_CHUNK;
}

static uint64_t slot_groups(const job *work)
{
    return kn_divide_up(work->counters.bins + HISTOGRAM_EXTRA_SLOTS, (uint64_t)slot_chunk(work) * work->kernels.group);
}

static kiln_status launch_prepare(const job *work)
{
    const kiln_tensor *edges = work->params.edges;
    histogram_output edges_at = place_of(edges);
    return KN_LAUNCH(&work->kernels, "histogram_prepare", slot_groups(work), kiln_arg_buffer(work->edges),
                     kiln_arg_buffer(work->tallies), KN_ARG_STRUCT(work->counters), kiln_arg_buffer(work->bounds),
                     KN_ARG_STRUCT(work->params.low), KN_ARG_STRUCT(work->params.high),
                     kiln_arg_buffer(edges ? edges->buffer : NULL), KN_ARG_STRUCT(edges_at),
                     kiln_arg_u32(slot_chunk(work)));
}

static kiln_status launch_merge(job *work)
{
    const kiln_tensor *outliers = work->params.outliers;
    histogram_output counts_at = place_of(work->counts);
    histogram_output outliers_at = place_of(outliers);
    bool accumulate = work->accumulate;
    work->accumulate = true;
    return KN_LAUNCH(&work->kernels, "histogram_merge", slot_groups(work), kiln_arg_buffer(work->counts->buffer),
                     KN_ARG_STRUCT(counts_at), kiln_arg_buffer(outliers ? outliers->buffer : NULL),
                     KN_ARG_STRUCT(outliers_at), kiln_arg_buffer(work->tallies), KN_ARG_STRUCT(work->counters),
                     kiln_arg_u32(accumulate), kiln_arg_u32(slot_chunk(work)));
}

static kiln_status launch_count(const job *work, const kn_walk *walk)
{
    const kn_kernels *kernels = &work->kernels;
    kiln_arg tallies = kiln_arg_buffer(work->tallies);
    kiln_arg counters = KN_ARG_STRUCT(work->counters);
    kiln_arg edges = kiln_arg_buffer(work->edges);
    kiln_arg in = kiln_arg_buffer(work->in->buffer);
    if (!kernels->gpu) {
        uint64_t chunk = kn_round_up(kn_divide_up(walk->count, work->counters.copies / work->ways), HISTOGRAM_BLOCK);
        return KN_LAUNCH(kernels, "histogram_count", kn_divide_up(walk->count, chunk), tallies, counters, edges, in,
                         KN_ARG_STRUCT(*walk), kiln_arg_u32((uint32_t)chunk), kiln_arg_u32(work->ways));
    }
    uint32_t local_copies = HISTOGRAM_LOCAL_SLOTS / (work->counters.bins + HISTOGRAM_EXTRA_SLOTS);
    if (local_copies == 0)
        return KN_LAUNCH(kernels, "histogram_count_global", gpu_groups(kernels, walk), tallies, counters, edges, in,
                         KN_ARG_STRUCT(*walk), quads_arg(walk));
    unsigned ways_log2 = kn_log2_up(local_copies + 1) - 1;
    return KN_LAUNCH(kernels, "histogram_count_local", gpu_groups(kernels, walk), tallies, counters, edges, in,
                     KN_ARG_STRUCT(*walk), quads_arg(walk), kiln_arg_u32(KN_MIN(ways_log2, GPU_MAX_WAYS_LOG2)));
}

/* Merging after each slice keeps the 32-bit counters from overflowing. */
static kiln_status count_slice(void *user, const kn_walk *walk)
{
    KN_TRY(launch_count(user, walk));
    return launch_merge(user);
}

static kiln_status for_each_slice(job *work, kn_slice_fn run)
{
    if (kn_element_count(work->in) == 0)
        return KILN_OK;
    kn_space space = kn_space_of(&work->in, 1);
    const kn_kernels *kernels = &work->kernels;
    uint64_t limit = kernels->slice_elements;
    if (kernels->loop_cap)
        limit = KN_MIN(limit, (uint64_t)(kernels->loop_cap - FIXED_TURNS) / TURNS_PER_VALUE * kernels->group);
    return kn_space_slice(&space, (uint32_t)limit, run, work);
}

static kiln_status run_histogram(job *work)
{
    kiln_queue *queue = work->kernels.queue;
    const histogram_counters *counters = &work->counters;
    KN_TRY(kiln_scratch_borrow(queue, &work->edges, ((uint64_t)counters->bins + 1) * sizeof(float)));
    KN_TRY(kiln_scratch_borrow(queue, &work->tallies, (uint64_t)counters->copies * counters->pitch * sizeof(uint32_t)));
    if (work->params.range == KILN_RANGE_OF_DATA) {
        const int32_t no_bound = INT32_MIN;
        KN_TRY(kiln_scratch_borrow(queue, &work->bounds, 2 * sizeof no_bound));
        KN_TRY(kiln_fill(queue, work->bounds, 0, 2 * sizeof no_bound, &no_bound, sizeof no_bound));
        KN_TRY(for_each_slice(work, launch_bounds));
    }
    KN_TRY(launch_prepare(work));
    return kn_element_count(work->in) == 0 ? launch_merge(work) : for_each_slice(work, count_slice);
}

kiln_status kiln_histogram(kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                           const kiln_histogram_params *params)
{
    job work = {.in = in, .counts = counts, .params = KILN_HISTOGRAM_PARAMS_INIT};
    KN_TRY(kn_take_params("histogram", &work.params, params));
    KN_TRY(check_histogram(queue, counts, in, &work.params));
    KN_TRY(kn_kernels_get(&work.kernels, queue, &kn_histogram_program, 0));
    KN_TRY(kn_check_turns(&work.kernels, "histogram", FIXED_TURNS + TURNS_PER_VALUE));
    plan_counters(&work);
    kiln_status status = run_histogram(&work);
    kiln_scratch_return(queue, &work.bounds);
    kiln_scratch_return(queue, &work.edges);
    kiln_scratch_return(queue, &work.tallies);
    return status;
}
