/* A tensor's statistics. The pass that finds them also finds the range for the histogram. How the values are shared
 * out sets the rounding, so it follows from the shape and the device's limits alone, and never from the size of a
 * launch. */
#include "ops/common/partition.h"
#include "ops/histogram/check.h"
#include "ops/histogram/histogram.h"
#include "ops/histogram/job.h"
#include "ops/stats/check.h"
#include "ops/stats/many.h"

#include "stats/layout.h"

_Static_assert(STATS_MEAN == KILN_STATS_NO_MEAN && STATS_STDEV == KILN_STATS_NO_STDEV &&
                   STATS_MAGNITUDE == KILN_STATS_NO_MEAN_MAGNITUDE,
               "the kernels take the flags' complement");

extern const kiln_source kn_stats_cpu;
extern const kiln_source kn_stats_gpu;
const kn_builtin kn_stats_program = {
    &kn_stats_cpu, &kn_stats_gpu, kn_key_specializations, KN_KEY_SPECIALIZATION_COUNT, true, KILN_SUB_GROUPS_NONE};

enum {
    CPU_SECTION = 1 << 30,
    GPU_MOST_TILES = 64, /* A worker takes at most this many tiles of a section, so a launch can be short. */
    GPU_MOST_WORKERS = 4096,
    GPU_COST = 2 /* A value costs about as much as copying this many elements. */
};

/* The input is cut into sections, and the workers share each of those. A worker is a work-group. */
typedef struct job {
    kn_keyed_input input;
    uint32_t wanted;
    uint32_t workers;
    bool has_partials; /* An earlier section has written partial results. */
    kiln_buffer *partials;
    kiln_buffer *bounds;
} job;

kiln_status kiln_stats_check(const kiln_device_info *device, kiln_tensor *summary, const kiln_tensor *in,
                             const kiln_stats_params *params)
{
    KN_REQUIRE("stats", summary);
    kiln_stats_params taken = KILN_STATS_PARAMS_INIT;
    KILN_TRY(kn_take_params("stats", &taken, params));
    if (taken.flags & ~(unsigned)STATS_ALL)
        return KN_INVALID("stats: flags 0x%x has unknown bits", taken.flags);
    if (taken.edges && !taken.counts)
        return KN_INVALID("stats: the edges are asked for without the counts");
    KILN_TRY(kn_check_description("stats", "in", device, in));
    *summary = kiln_tensor_dense(NULL, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH});
    return KILN_OK;
}

static kiln_status check_call(const kiln_queue *queue, const kiln_tensor *summary, const kiln_tensor *in,
                              const kiln_stats_params *params, const kiln_histogram_params *binning)
{
    kiln_tensor expected;
    KILN_TRY(kiln_stats_check(kn_device_of(queue), &expected, in, params));
    KILN_TRY(kn_check_input("stats", "in", queue, in));
    KILN_TRY(kn_check_soft_output("stats", "summary", queue, summary, &expected));
    KILN_TRY(kn_check_apart("stats", "summary", summary, "in", in));
    if (!params->counts)
        return KILN_OK;
    KILN_TRY(kn_histogram_check_call(queue, params->counts, in, binning));
    KILN_TRY(kn_check_apart("stats", "summary", summary, "counts", params->counts));
    return params->edges ? kn_check_apart("stats", "summary", summary, "edges", params->edges) : KILN_OK;
}

static uint32_t count_workers(const kn_keyed_input *input, uint64_t values)
{
    if (!input->kernels.gpu)
        return kn_keyed_groups(input, values);
    uint64_t tiles = kn_divide_up(values, kn_keyed_tile(input));
    uint64_t wanted = KN_MAX(kn_planned_groups(&input->kernels), kn_divide_up(tiles, GPU_MOST_TILES));
    return (uint32_t)KN_MIN(KN_MIN(wanted, tiles), GPU_MOST_WORKERS);
}

static kiln_status gather_section(void *user, const kn_iterator *iterator)
{
    job *work = user;
    const kn_keyed_input *input = &work->input;
    const kn_kernels *kernels = &input->kernels;
    bool fresh = !work->has_partials;
    work->has_partials = true;
    uint64_t cost = GPU_COST * kn_divide_up(iterator->count, work->workers);
    uint32_t step = kernels->gpu ? (uint32_t)KN_MIN(kn_groups_in_launch(kernels, cost), work->workers) : work->workers;
    for (uint32_t first = 0; first < work->workers; first += step) {
        /* Only the gpu family takes the last two. */
        const kiln_arg args[] = {kiln_arg_buffer(work->partials),
                                 kiln_arg_buffer(input->tensor->buffer),
                                 KN_ARG_STRUCT(*iterator),
                                 KN_ARG_STRUCT(input->type),
                                 kiln_arg_u32(work->wanted),
                                 kiln_arg_u32(fresh),
                                 kiln_arg_u32(kn_keyed_read_mode(input, iterator)),
                                 kiln_arg_u32(first),
                                 kiln_arg_u32(work->workers)};
        uint64_t groups = KN_MIN(step, work->workers - first);
        KILN_TRY(kn_kernels_launch_slice(kernels, (kn_slice){.elements = cost * groups}, "stats_gather", groups, args,
                                         KN_COUNT_OF(args) - (kernels->gpu ? 0 : 2)));
    }
    return KILN_OK;
}

static kiln_status gather(job *work)
{
    const kn_keyed_input *input = &work->input;
    uint64_t values = kn_element_count(input->tensor);
    if (values == 0)
        return KILN_OK;
    KILN_TRY(kn_keyed_check_tiles(input, "stats", GPU_MOST_TILES + 1));
    work->workers = count_workers(input, values);
    KILN_TRY(kiln_scratch_borrow(input->kernels.queue, &work->partials, (uint64_t)work->workers * STATS_PARTIAL_BYTES));
    uint32_t section = input->kernels.gpu ? GPU_MOST_WORKERS * GPU_MOST_TILES * kn_keyed_tile(input) : CPU_SECTION;
    return kn_keyed_cut(input, 1, section, gather_section, work);
}

/* Both families' stats_finish starts with these arguments. */
#define SUMMARY_ARGS(work, summary, at)                                                       \
    kiln_arg_buffer((summary)->buffer), KN_ARG_STRUCT(at), kiln_arg_buffer((work)->partials), \
        kiln_arg_u32((work)->workers), kiln_arg_u64(kn_element_count((work)->input.tensor)),  \
        kiln_arg_u32((work)->wanted), KN_ARG_STRUCT((work)->input.type)

static kiln_status finish_cpu(job *work, const kiln_tensor *summary, const kn_histogram_job *bins)
{
    const kn_kernels *kernels = &work->input.kernels;
    histogram_output at = kn_histogram_layout_of(summary);
    KILN_TRY(kiln_scratch_borrow(kernels->queue, &work->bounds, UINT64_C(2) * work->input.key_bytes));
    KILN_TRY(KN_LAUNCH(kernels, "stats_finish", 1, SUMMARY_ARGS(work, summary, at), kiln_arg_buffer(work->bounds)));
    return bins->counts ? kn_histogram_run_cpu(bins, work->bounds, 1) : KILN_OK;
}

/* The kernel that writes the summary also prepares the histogram. */
static kiln_status finish_gpu(const job *work, const kiln_tensor *summary, const kn_histogram_job *bins)
{
    histogram_output at = kn_histogram_layout_of(summary);
    histogram_job described = bins->counts ? kn_histogram_describe_gpu(bins) : (histogram_job){0};
    KILN_TRY(KN_LAUNCH(&work->input.kernels, "stats_finish", KN_MAX(bins->plan_count, 1),
                       SUMMARY_ARGS(work, summary, at), kiln_arg_buffer(bins->thresholds), kiln_arg_buffer(bins->plans),
                       kn_histogram_buffer_of(bins->counts),
                       kn_histogram_buffer_of(bins->counts ? bins->params->edges : NULL), KN_ARG_STRUCT(described)));
    return bins->counts ? kn_histogram_count_gpu(bins) : KILN_OK;
}

/* `binned` is read only if there are counts. */
static kiln_status launch(job *work, const kiln_tensor *summary, const kn_keyed_input *binned,
                          const kiln_tensor *counts, const kiln_histogram_params *binning)
{
    kn_histogram_job bins = {0};
    kiln_status status = gather(work);
    if (status == KILN_OK && counts)
        status = kn_histogram_begin(&bins, binned, counts, binning);
    if (status == KILN_OK)
        status = work->input.kernels.gpu ? finish_gpu(work, summary, &bins) : finish_cpu(work, summary, &bins);
    if (bins.counts)
        kn_histogram_end(&bins);
    kiln_scratch_return(work->input.kernels.queue, &work->partials);
    kiln_scratch_return(work->input.kernels.queue, &work->bounds);
    return status;
}

kiln_status kiln_stats(kiln_queue *queue, const kiln_tensor *summary, const kiln_tensor *in,
                       const kiln_stats_params *params)
{
    kiln_stats_params taken = KILN_STATS_PARAMS_INIT;
    KILN_TRY(kn_take_params("stats", &taken, params));
    kiln_histogram_params binning = KILN_HISTOGRAM_PARAMS_INIT;
    binning.edges = taken.edges;
    KILN_TRY(check_call(queue, summary, in, &taken, &binning));

    /* Both programs come first, so that nothing is queued if either is not ready. */
    job work = {.wanted = ~taken.flags & STATS_ALL};
    kn_keyed_input binned = {0};
    KILN_TRY(kn_keyed_input_open(&work.input, queue, "stats", &kn_stats_program, in));
    if (taken.counts)
        KILN_TRY(kn_keyed_input_open(&binned, queue, "stats", &kn_histogram_program, in));
    kn_op_check check;
    kn_op_check_begin(&check, queue, "stats", &in, 1);
    kiln_status status = launch(&work, summary, &binned, taken.counts, &binning);
    if (kn_op_check_fetch(&check, status, "summary", summary))
        kn_stats_compare(&check, taken.flags);
    kn_histogram_compare(&check, status, taken.counts, &binning);
    return kn_op_check_end(&check, status);
}
