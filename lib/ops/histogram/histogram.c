/* The histogram's public calls, and the checks of their arguments. */
#include "ops/histogram/histogram.h"

#include "base/arith.h"
#include "base/number.h"
#include "ops/histogram/check.h"
#include "ops/histogram/job.h"

#include "histogram/layout.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define GREATEST_F16 65504.0

_Static_assert(HISTOGRAM_MAX_CHANNELS == KILN_HISTOGRAM_MAX_CHANNELS, "the kernels have room for every channel");

extern const kiln_source kn_histogram_cpu;
extern const kiln_source kn_histogram_gpu;
const kn_builtin kn_histogram_program = {
    &kn_histogram_cpu,   &kn_histogram_gpu, kn_key_specializations, KN_KEY_SPECIALIZATION_COUNT, true,
    KILN_SUB_GROUPS_NONE};

enum {
    ALL_FLAGS = KILN_HISTOGRAM_CLAMP | KILN_HISTOGRAM_ACCUMULATE | KILN_HISTOGRAM_CHANNELS
};

typedef struct outputs {
    kiln_tensor counts;
    kiln_tensor edges;
    kiln_tensor outliers;
} outputs;

static kiln_status check_given_range(double low, double high, kiln_type edge_type)
{
    double most = edge_type == KILN_F16 ? GREATEST_F16 : edge_type == KILN_F32 ? (double)FLT_MAX : DBL_MAX;
    if (!(fabs(low) <= most && fabs(high) <= most))
        return KN_INVALID("histogram: the range from %s to %s is not finite in %s", kn_number(low).text,
                          kn_number(high).text, kiln_type_name(edge_type));
    if (low > high)
        return KN_INVALID("histogram: the range from %s to %s is reversed", kn_number(low).text, kn_number(high).text);
    return KILN_OK;
}

static kiln_status check_given_edges(const double *given_edges, size_t count, int64_t bins)
{
    KN_REQUIRE("histogram", given_edges);
    if (count != (size_t)bins + 1)
        return KN_INVALID("histogram: %zu edges are given for %" PRId64 " bins; there must be one more than bins",
                          count, bins);
    for (size_t i = 0; i < count; i++) {
        if (isnan(given_edges[i]))
            return KN_INVALID("histogram: edge %zu is NaN", i);
        if (i > 0 && given_edges[i] < given_edges[i - 1])
            return KN_INVALID("histogram: edge %zu is %s, after %s; edges must not fall", i,
                              kn_number(given_edges[i]).text, kn_number(given_edges[i - 1]).text);
    }
    return KILN_OK;
}

static kiln_status check_params(const kiln_histogram_params *params, kiln_type edge_type, int64_t bins)
{
    if (params->flags & ~(unsigned)ALL_FLAGS)
        return KN_INVALID("histogram: flags 0x%x has unknown bits", params->flags);
    switch (params->range) {
    case KILN_HISTOGRAM_RANGE_OF_DATA:
        if (params->flags & KILN_HISTOGRAM_ACCUMULATE)
            return KN_INVALID("histogram: counts can accumulate only over a given range or given edges");
        return KILN_OK;
    case KILN_HISTOGRAM_RANGE_GIVEN:
        return check_given_range(params->low, params->high, edge_type);
    case KILN_HISTOGRAM_RANGE_EDGES:
        return check_given_edges(params->given_edges, params->given_edge_count, bins);
    }
    return KN_INVALID("histogram: range %d is not a kiln_histogram_range", (int)params->range);
}

static kiln_status describe(const kiln_device_info *device, outputs *out, const kiln_tensor *in, int64_t bins,
                            const kiln_histogram_params *params)
{
    KILN_TRY(kn_check_description("histogram", "in", device, in));
    if (bins < 1 || bins > KILN_HISTOGRAM_MAX_BINS)
        return KN_INVALID("histogram: there must be 1 to %d bins, not %" PRId64, KILN_HISTOGRAM_MAX_BINS, bins);
    kiln_type edge_type = kn_histogram_edge_type(in->type);
    KILN_TRY(check_params(params, edge_type, bins));
    int channel_axes = params->flags & KILN_HISTOGRAM_CHANNELS ? 1 : 0;
    int64_t channels = in->rank > 0 ? in->shape[in->rank - 1] : 0;
    if (channel_axes && (channels < 1 || channels > KILN_HISTOGRAM_MAX_CHANNELS))
        return KN_INVALID("histogram: in has shape %s; its last axis must be 1 to %d channels", kn_shape_of(in).text,
                          KILN_HISTOGRAM_MAX_CHANNELS);
    const int64_t counts_shape[] = {channels, bins};
    const int64_t outliers_shape[] = {channels, HISTOGRAM_EXTRA_SLOTS};
    out->outliers = kiln_tensor_dense(NULL, KILN_I64, 1 + channel_axes, outliers_shape + 1 - channel_axes);
    out->edges = kiln_tensor_dense(NULL, edge_type, 1, (int64_t[]){bins + 1});
    return kn_describe_output("histogram", device, &out->counts, KILN_I64, 1 + channel_axes,
                              counts_shape + 1 - channel_axes);
}

kiln_status kiln_histogram_check(const kiln_device_info *device, kiln_tensor *counts, kiln_tensor *edges,
                                 kiln_tensor *outliers, const kiln_tensor *in, int64_t bins,
                                 const kiln_histogram_params *params)
{
    KN_REQUIRE("histogram", counts);
    kiln_histogram_params taken = KILN_HISTOGRAM_PARAMS_INIT;
    KILN_TRY(kn_take_params("histogram", &taken, params));
    outputs expected;
    KILN_TRY(describe(device, &expected, in, bins, &taken));
    *counts = expected.counts;
    if (edges)
        *edges = expected.edges;
    if (outliers)
        *outliers = expected.outliers;
    return KILN_OK;
}

static kiln_status check_tensors(const kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                 const kiln_histogram_params *params, const outputs *expected)
{
    KILN_TRY(kn_check_input("histogram", "in", queue, in));
    KILN_TRY(kn_check_output("histogram", "counts", queue, counts, &expected->counts));
    if (params->edges && params->range == KILN_HISTOGRAM_RANGE_EDGES)
        return KN_INVALID("histogram: the edges are given, so they cannot be an output too");
    if (params->edges)
        KILN_TRY(kn_check_soft_output("histogram", "edges", queue, params->edges, &expected->edges));
    if (params->outliers)
        KILN_TRY(kn_check_output("histogram", "outliers", queue, params->outliers, &expected->outliers));

    const kiln_tensor *const tensors[] = {in, counts, params->edges, params->outliers};
    static const char *const roles[] = {"in", "counts", "edges", "outliers"};
    for (size_t i = 1; i < KN_COUNT_OF(roles); i++)
        for (size_t other = 0; tensors[i] && other < i; other++)
            if (tensors[other])
                KILN_TRY(kn_check_apart("histogram", roles[i], tensors[i], roles[other], tensors[other]));
    return KILN_OK;
}

kiln_status kn_histogram_check_call(const kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                                    const kiln_histogram_params *params)
{
    KILN_TRY(kn_check_shape("histogram", "counts", counts));
    outputs expected;
    KILN_TRY(
        describe(kn_device_of(queue), &expected, in, counts->rank > 0 ? counts->shape[counts->rank - 1] : 1, params));
    return check_tensors(queue, counts, in, params, &expected);
}

static kiln_status launch(kn_histogram_job *job)
{
    KILN_TRY(kn_histogram_find_bounds(job));
    if (!job->input->kernels.gpu)
        return kn_histogram_run_cpu(job, job->bounds, job->bound_count);
    KILN_TRY(kn_histogram_prepare_gpu(job));
    return kn_histogram_count_gpu(job);
}

kiln_status kiln_histogram(kiln_queue *queue, const kiln_tensor *counts, const kiln_tensor *in,
                           const kiln_histogram_params *params)
{
    kiln_histogram_params taken = KILN_HISTOGRAM_PARAMS_INIT;
    kn_keyed_input input;
    KILN_TRY(kn_take_params("histogram", &taken, params));
    KILN_TRY(kn_histogram_check_call(queue, counts, in, &taken));
    KILN_TRY(kn_keyed_input_open(&input, queue, "histogram", &kn_histogram_program, in));
    kn_op_check check;
    kn_op_check_begin(&check, queue, "histogram", (const kiln_tensor *[]){in, counts, taken.outliers},
                      taken.flags & KILN_HISTOGRAM_ACCUMULATE ? 3 : 1);
    kn_histogram_job job;
    kiln_status status = kn_histogram_begin(&job, &input, counts, &taken);
    if (status == KILN_OK)
        status = launch(&job);
    kn_histogram_end(&job);
    kn_histogram_compare(&check, status, counts, &taken);
    return kn_op_check_end(&check, status);
}
