/* A tensor's statistics. The pass that finds them also finds the range for the histogram. */
#include "ops/histogram/check.h"
#include "ops/histogram/keyed_input.h"
#include "ops/histogram/launch.h"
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

typedef struct job {
    kn_keyed_input input;
    uint32_t wanted;
    uint32_t groups;
    bool has_partials; /* An earlier slice has written partial results. */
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

static kiln_status gather_slice(void *user, const kn_iterator *iterator)
{
    job *work = user;
    bool fresh = !work->has_partials;
    work->has_partials = true;
    return KN_LAUNCH(&work->input.kernels, "stats_gather", work->groups, kiln_arg_buffer(work->partials),
                     kiln_arg_buffer(work->input.tensor->buffer), KN_ARG_STRUCT(*iterator),
                     KN_ARG_STRUCT(work->input.type), kiln_arg_u32(work->wanted), kiln_arg_u32(fresh),
                     kiln_arg_u32(kn_keyed_read_mode(&work->input, iterator)));
}

static kiln_status summarise(job *work, const kiln_tensor *summary)
{
    kiln_queue *queue = work->input.kernels.queue;
    uint64_t values = kn_element_count(work->input.tensor);
    KILN_TRY(kiln_scratch_borrow(queue, &work->bounds, UINT64_C(2) * work->input.key_bytes));
    if (values > 0) {
        work->groups = kn_keyed_groups(&work->input, values);
        KILN_TRY(kiln_scratch_borrow(queue, &work->partials, (uint64_t)work->groups * STATS_PARTIAL_BYTES));
        KILN_TRY(kn_keyed_slice(&work->input, 1, gather_slice, work));
    }
    histogram_output at = {summary->offset, summary->strides[0], 0};
    return KN_LAUNCH(&work->input.kernels, "stats_finish", 1, kiln_arg_buffer(summary->buffer), KN_ARG_STRUCT(at),
                     kiln_arg_buffer(work->bounds), kiln_arg_buffer(work->partials), kiln_arg_u32(work->groups),
                     kiln_arg_u64(values), kiln_arg_u32(work->wanted), KN_ARG_STRUCT(work->input.type));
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
    kn_keyed_input binned;
    KILN_TRY(kn_keyed_input_open(&work.input, queue, "stats", &kn_stats_program, in));
    if (taken.counts)
        KILN_TRY(kn_keyed_input_open(&binned, queue, "stats", &kn_histogram_program, in));
    kn_op_check check;
    kn_op_check_begin(&check, queue, "stats", &in, 1);
    kiln_status status = summarise(&work, summary);
    kiln_scratch_return(queue, &work.partials);
    if (status == KILN_OK && taken.counts)
        status = kn_histogram_launch(&binned, taken.counts, &binning, work.bounds);
    kiln_scratch_return(queue, &work.bounds);
    if (kn_op_check_fetch(&check, status, "summary", summary))
        kn_stats_compare(&check, taken.flags);
    kn_histogram_compare(&check, status, taken.counts, &binning);
    return kn_op_check_end(&check, status);
}
