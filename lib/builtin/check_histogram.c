/* The self-test of histograms and statistics. */
#include "builtin/checks.h"

typedef struct binning {
    int64_t shape[2]; /* with more than one column, those are channels */
    int64_t bins;
    kiln_histogram_range range;
} binning;

/* The last has more bins than a group's local memory holds. */
static const binning binnings[] = {{{1031, 1}, 20, KILN_HISTOGRAM_RANGE_OF_DATA},
                                   {{70001, 1}, 256, KILN_HISTOGRAM_RANGE_GIVEN},
                                   {{4099, 1}, 37, KILN_HISTOGRAM_RANGE_EDGES},
                                   {{2063, 3}, 64, KILN_HISTOGRAM_RANGE_GIVEN},
                                   {{9001, 1}, 10007, KILN_HISTOGRAM_RANGE_OF_DATA}};

enum {
    BELOW,
    ABOVE,
    NOT_A_NUMBER,
    OUTLIER_KINDS,
    STATS_BINS = 20,
    F16_WHOLE_NUMBERS = 2048
};

typedef struct range {
    double low;
    double high;
} range;

static range finite_range(const kn_array *in)
{
    range found = {HUGE_VAL, -HUGE_VAL};
    for (size_t i = 0; i < in->count; i++)
        if (isfinite(in->numbers[i]))
            found = (range){fmin(found.low, in->numbers[i]), fmax(found.high, in->numbers[i])};
    return found;
}

static kiln_type edge_type(kiln_type type)
{
    return kn_is_float(type) ? type : KILN_F64;
}

/* Evenly, as NumPy 2 does; or for given edges, ever wider. No case has a range that overflows or underflows, or a
 * number of bins near the last whole number of f16. */
static kiln_status make_edges(kn_exam *exam, double **edges, size_t bins, range span, kiln_histogram_range kind)
{
    KILN_TRY(KN_EXAM_NEW(exam, *edges, bins + 1));
    bool even = kind != KILN_HISTOGRAM_RANGE_EDGES;
    bool in_own_type = kind == KILN_HISTOGRAM_RANGE_OF_DATA && (exam->type != KILN_F16 || bins <= F16_WHOLE_NUMBERS);
    kiln_type arithmetic = in_own_type ? edge_type(exam->type) : KILN_F64;
    double step = kn_round_to(arithmetic, kn_round_to(arithmetic, span.high - span.low) / (double)bins);
    for (size_t i = 0; i <= bins; i++) {
        double rise = kn_round_to(arithmetic, (even ? (double)i : (double)(i * i) / (double)bins) * step);
        double edge = i < bins ? span.low + rise : span.high;
        (*edges)[i] = even ? kn_round_to(edge_type(exam->type), edge) : edge;
    }
    return KILN_OK;
}

/* The value's bin; or past the bins, its kind of outlier. */
static size_t slot_of(double value, const double *edges, size_t bins)
{
    if (!(value >= edges[0] && value <= edges[bins]))
        return bins + (isnan(value) ? NOT_A_NUMBER : value < edges[0] ? BELOW : ABOVE);
    size_t bin = 0;
    for (size_t leap = (size_t)1 << kn_log2_up(bins); leap > 0; leap /= 2)
        if (bin + leap < bins && edges[bin + leap] <= value)
            bin += leap;
    return bin;
}

/* `outliers` may be NULL. */
static kiln_status expect_counts(kn_exam *exam, const kn_array *counts, const kn_array *outliers, const kn_array *in,
                                 const double *edges, size_t bins)
{
    size_t channels = counts->count / bins;
    size_t slots = bins + OUTLIER_KINDS;
    uint64_t *tallies = NULL;
    KILN_TRY(KN_EXAM_NEW(exam, tallies, channels * slots));
    for (size_t i = 0; i < in->count; i++)
        tallies[i % channels * slots + slot_of(in->numbers[i], edges, bins)]++;
    for (size_t i = 0; i < counts->count; i++)
        kn_expect_integer(exam, "bin", counts, i, tallies[i / bins * slots + i % bins]);
    for (size_t i = 0; outliers && i < outliers->count; i++)
        kn_expect_integer(exam, "outlier count", outliers, i,
                          tallies[i / OUTLIER_KINDS * slots + bins + i % OUTLIER_KINDS]);
    return KILN_OK;
}

/* A given range leaves values out at both ends. */
static kiln_status plan_histogram(kn_exam *exam, kiln_histogram_params *params, double **edges, const kn_array *in)
{
    const binning *wanted = &binnings[exam->number];
    range span = finite_range(in);
    double margin = wanted->range == KILN_HISTOGRAM_RANGE_OF_DATA ? 0 : (span.high - span.low) / 9;
    span = (range){span.low + margin / 1000, span.high - margin};
    KILN_TRY(make_edges(exam, edges, (size_t)wanted->bins, span, wanted->range));
    params->range = wanted->range;
    params->flags = wanted->shape[1] > 1 ? KILN_HISTOGRAM_CHANNELS : 0;
    params->low = span.low;
    params->high = span.high;
    if (wanted->range == KILN_HISTOGRAM_RANGE_EDGES) {
        params->given_edges = *edges;
        params->given_edge_count = (size_t)wanted->bins + 1;
    }
    return KILN_OK;
}

static kiln_status check_histogram(kn_exam *exam)
{
    const binning *wanted = &binnings[exam->number];
    int rank = wanted->shape[1] > 1 ? 2 : 1;
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    double *expected_edges = NULL;
    kn_array in;
    kn_array counts;
    kn_array outliers;
    kn_array edges;
    KILN_TRY(kn_array_random(exam, &in, exam->type, 2, wanted->shape, -4, 4));
    kn_exam_describe(exam, "%s into %d bins", kn_shape_of(&in.tensor).text, (int)wanted->bins);
    kn_array_add_specials(exam, &in);
    KILN_TRY(kn_array_upload(exam, &in));
    KILN_TRY(plan_histogram(exam, &params, &expected_edges, &in));
    KILN_TRY(kn_array_output(exam, &counts, KILN_I64, rank, (int64_t[]){wanted->shape[1], wanted->bins} + 2 - rank));
    KILN_TRY(kn_array_output(exam, &outliers, KILN_I64, rank, (int64_t[]){wanted->shape[1], OUTLIER_KINDS} + 2 - rank));
    KILN_TRY(kn_array_output(exam, &edges, edge_type(exam->type), 1, (int64_t[]){wanted->bins + 1}));
    params.outliers = &outliers.tensor;
    params.edges = wanted->range == KILN_HISTOGRAM_RANGE_EDGES ? NULL : &edges.tensor;
    KILN_TRY(kiln_histogram(exam->queue, &counts.tensor, &in.tensor, &params));
    KILN_TRY(kn_array_download(exam, &counts));
    KILN_TRY(kn_array_download(exam, &outliers));
    KILN_TRY(kn_array_download(exam, &edges));
    KILN_TRY(expect_counts(exam, &counts, &outliers, &in, expected_edges, (size_t)wanted->bins));
    for (size_t i = 0; params.edges && i < edges.count; i++)
        kn_expect_number(exam, "edge", &edges, i, expected_edges[i], 0);
    return KILN_OK;
}

const kn_cases kn_histogram_cases = {check_histogram, KN_COUNT_OF(binnings)};

/* Statistics */

/* The last lies far from zero, where a sum of squares would cancel. */
static const struct {
    int64_t count;
    range of_floats;
} samples[] = {{37, {-4, 4}}, {4099, {-1, 3}}, {70001, {1000, 1008}}};

static void summarise(double summary[KILN_SUMMARY_LENGTH], const kn_array *in)
{
    kn_exact_sum sum = {0};
    kn_exact_sum magnitudes = {0};
    kn_exact_sum squares = {0};
    for (size_t i = 0; i < in->count; i++) {
        double value = in->numbers[i];
        summary[isfinite(value) ? KILN_STAT_COUNT : isnan(value) ? KILN_STAT_NAN : KILN_STAT_INF]++;
        kn_exact_add(&sum, isfinite(value) ? value : 0);
        kn_exact_add(&magnitudes, isfinite(value) ? fabs(value) : 0);
    }
    double count = summary[KILN_STAT_COUNT];
    double mean = kn_exact_total(sum) / count;
    for (size_t i = 0; i < in->count; i++)
        kn_exact_add(&squares, isfinite(in->numbers[i]) ? (in->numbers[i] - mean) * (in->numbers[i] - mean) : 0);
    summary[KILN_STAT_MIN] = finite_range(in).low;
    summary[KILN_STAT_MAX] = finite_range(in).high;
    summary[KILN_STAT_MEAN] = mean;
    summary[KILN_STAT_STDEV] = sqrt(kn_exact_total(squares) / (count - 1));
    summary[KILN_STAT_MEAN_MAGNITUDE] = kn_exact_total(magnitudes) / count;
}

static kiln_status check_stats(kn_exam *exam)
{
    range values = samples[exam->number].of_floats;
    kn_array in;
    kn_array summary;
    kn_array counts;
    KILN_TRY(kn_array_random(exam, &in, exam->type, 1, &samples[exam->number].count, values.low, values.high));
    kn_exam_describe(exam, "%s", kn_shape_of(&in.tensor).text);
    kn_array_add_specials(exam, &in);
    KILN_TRY(kn_array_upload(exam, &in));
    KILN_TRY(kn_array_output(exam, &summary, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH}));
    KILN_TRY(kn_array_output(exam, &counts, KILN_I64, 1, (int64_t[]){STATS_BINS}));
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    params.counts = &counts.tensor;
    KILN_TRY(kiln_stats(exam->queue, &summary.tensor, &in.tensor, &params));
    KILN_TRY(kn_array_download(exam, &summary));
    KILN_TRY(kn_array_download(exam, &counts));

    double expected[KILN_SUMMARY_LENGTH] = {0};
    summarise(expected, &in);
    const double sizes[KILN_SUMMARY_LENGTH] = {[KILN_STAT_MEAN] = expected[KILN_STAT_MEAN_MAGNITUDE],
                                               [KILN_STAT_STDEV] = expected[KILN_STAT_STDEV],
                                               [KILN_STAT_MEAN_MAGNITUDE] = expected[KILN_STAT_MEAN_MAGNITUDE]};
    for (size_t i = 0; i < KILN_SUMMARY_LENGTH; i++)
        kn_expect_number(exam, "statistic", &summary, i, expected[i],
                         (exam->type == KILN_F64 ? 1e-13 : 1e-5) * sizes[i]);
    double *edges = NULL;
    KILN_TRY(make_edges(exam, &edges, STATS_BINS, finite_range(&in), KILN_HISTOGRAM_RANGE_OF_DATA));
    return expect_counts(exam, &counts, NULL, &in, edges, STATS_BINS);
}

const kn_cases kn_stats_cases = {check_stats, KN_COUNT_OF(samples)};
