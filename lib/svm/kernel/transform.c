#include "svm/kernel/transform.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_SPARSE_FEATURES = 33,
    CENTRE_SAMPLES = 31,
    /* A feature has an offset if its median is this many kernel widths, and this many of its own deviations, from 0. */
    OFFSET_RATIO = 4,
    MAX_NARROW_FEATURES = 1024,
    CHEAP_DENSE_BYTES = 128 << 20,
    DENSE_MEMORY_SHARE = 4, /* On a GPU, data that is quicker dense may take this fraction of the memory. */
    /* Distances from norms and a dot product have an error of about gamma * norm * 1e-7 in the exponent. */
    GREATEST_SAFE_NORM = 16,
    /* Sums of squared differences are safe up to here, since their error grows only with the root of the norm. */
    FARTHEST_SAFE_NORM = 1 << 12
};

/* Up to these shares of values that are not zero, the sparse product is the quicker. */
static const double cpu_sparse_density = 0.3;
static const double gpu_sparse_density = 1.0 / KN_GPU_ENTRY_COST;

/* A few values of this size can be added without overflowing a float. */
static const double greatest_value = 1e36;
static const double farthest = (double)SVM_FARTHEST;
static const double log2_e = 1.4426950408889634;

/* Sparse points can be centred in only a few features, so this tells whether their distances keep enough digits without
 * centring. */
static bool is_safe_uncentred(const kiln_svm_data *data, double gamma, bool for_prediction)
{
    double greatest = 0;
    bool whole = !for_prediction; /* Nothing is known of the samples to come. */
    for (uint64_t row = 0; row < data->rows; row++) {
        kn_svm_row span = kn_svm_row_of(data, row);
        double norm = 0;
        for (uint64_t at = span.first; at < span.end; at++) {
            double value = kn_svm_value(data, at);
            norm += value * value;
            whole = whole && norm <= KN_GREATEST_EXACT_NORM && value == (int32_t)value;
        }
        greatest = KN_MAX(greatest, norm);
    }
    return whole || gamma * greatest <= GREATEST_SAFE_NORM;
}

/* Gives the bytes that data may take if it is quicker dense, however few it would take sparse. */
static uint64_t roomy_dense_bytes(const kn_kernels *kernels)
{
    const kiln_device_info *info = kiln_context_device(kiln_queue_context(kernels->queue));
    uint64_t share = KN_MIN(info->memory_bytes / DENSE_MEMORY_SHARE, info->max_buffer_bytes * (SVM_SHARDS / 2));
    return kernels->gpu ? share : 0;
}

static uint32_t choose_layout(const kn_data_stats *stats, const kiln_svm_data *data, kn_svm_kernel kernel, bool gpu,
                              uint64_t roomy_bytes, bool for_prediction)
{
    if (kernel.kind == KILN_SVM_PRECOMPUTED)
        return SVM_PRECOMPUTED;
    double cells = (double)data->rows * (double)stats->features;
    double nonzeros = (double)stats->nonzeros;
    bool quicker = nonzeros <= cells * (gpu ? gpu_sparse_density : cpu_sparse_density);
    uint64_t bytes = KN_MAX(quicker ? 0 : roomy_bytes, CHEAP_DENSE_BYTES);
    bool affordable = cells * sizeof(float) <= KN_MAX((double)bytes, 2 * nonzeros * sizeof(svm_entry));
    if (stats->features < LEAST_SPARSE_FEATURES ||
        (affordable &&
         !(quicker && (kernel.kind != KILN_SVM_RBF || is_safe_uncentred(data, kernel.gamma, for_prediction)))))
        return SVM_DENSE;
    return stats->features <= MAX_NARROW_FEATURES ? SVM_SPARSE_NARROW : SVM_SPARSE_WIDE;
}

static void describe_function(kn_transform *transform, kn_svm_kernel kernel)
{
    svm_function *function = &transform->function;
    function->kind = kernel.kind == KILN_SVM_PRECOMPUTED ? SVM_LINEAR : (uint32_t)kernel.kind;
    int exponent = 0;
    double gamma = function->kind == SVM_LINEAR ? 1 : kernel.gamma;
    (void)frexp(gamma, &exponent);
    transform->scale = gamma > 0 ? ldexp(1, exponent / 2) : 0;
    gamma = gamma > 0 ? ldexp(gamma, -exponent / 2 * 2) : 1;
    function->gamma = (float)(function->kind == SVM_RBF ? gamma * log2_e : gamma);
    function->zero_distance = SVM_MAX_EXPONENT / function->gamma;
    function->coef0 = (float)KN_MIN(KN_MAX(kernel.coef0, -2 * greatest_value), 2 * greatest_value);
    function->degree = (uint32_t)kernel.degree;
}

/* A feature is common if it has a value in most of the sample rows. The median of any other feature is zero. */
typedef struct sampling {
    const kiln_svm_data *data;
    kn_svm_row rows[CENTRE_SAMPLES];
    size_t count;
    unsigned char *counts; /* For each feature, the number of sample rows that have it. */
    uint32_t *positions;   /* Each common feature's index among the common ones. */
    double *values;        /* Each common feature's value in each sample row. */
} sampling;

static bool is_common(const sampling *job, uint32_t feature)
{
    return 2 * (size_t)job->counts[feature] >= job->count;
}

static void visit_values(sampling *job, const kn_data_stats *stats)
{
    for (size_t i = 0; i < job->count; i++) {
        for (uint64_t at = job->rows[i].first; at < job->rows[i].end; at++) {
            double value = kn_svm_value(job->data, at);
            uint32_t number = value != 0 ? kn_feature_number(stats, kn_svm_index(job->data, job->rows[i], at)) : 0;
            if (number && !job->values)
                job->counts[number - 1]++;
            else if (number && is_common(job, number - 1))
                job->values[job->positions[number - 1] * job->count + i] = value;
        }
    }
}

static kiln_status take_medians(kn_transform *transform, sampling *job, bool every_feature)
{
    size_t features = transform->stats->features;
    KILN_TRY(KN_NEW(job->counts, features));
    KILN_TRY(KN_NEW(job->positions, features));
    visit_values(job, transform->stats);
    uint32_t common = 0;
    for (uint32_t feature = 0; feature < features; feature++)
        job->positions[feature] = is_common(job, feature) ? common++ : 0;
    KILN_TRY(KN_NEW(job->values, (uint64_t)common * job->count));
    KILN_TRY(KN_NEW(transform->centred, common));
    visit_values(job, transform->stats);
    for (uint32_t feature = 0; feature < features; feature++) {
        if (!is_common(job, feature))
            continue;
        double median = 0;
        double deviation = kn_median_deviation(job->values + job->positions[feature] * job->count, job->count, &median);
        if (!every_feature &&
            !(fabs(median) * transform->scale > OFFSET_RATIO && fabs(median) > OFFSET_RATIO * deviation))
            continue;
        if (!transform->centre)
            KILN_TRY(KN_NEW(transform->centre, features));
        transform->centre[feature] = median;
        transform->centred[transform->centred_count++] = feature;
    }
    return KILN_OK;
}

/* The centre is a median and not a mean, so that one wild value does not cost all the others their precision. */
kiln_status kn_transform_find_centre(kn_transform *transform, const kiln_svm_data *data, const uint32_t *rows,
                                     uint64_t count, bool every_feature)
{
    sampling job = {.data = data, .count = (size_t)KN_MIN(count, CENTRE_SAMPLES)};
    for (size_t i = 0; i < job.count; i++) {
        uint64_t at = i * count / job.count;
        job.rows[i] = kn_svm_row_of(data, rows ? rows[at] : at);
    }
    kiln_status status = count > 0 ? take_medians(transform, &job, every_feature) : KILN_OK;
    free(job.values);
    free(job.positions);
    free(job.counts);
    return status;
}

static kiln_status fit(kn_transform *transform, const kn_data_stats *stats, const kiln_svm_data *data,
                       kn_svm_kernel kernel, const kn_kernels *kernels, const uint32_t *rows, uint32_t count,
                       uint64_t roomy_bytes)
{
    bool for_prediction = !rows;
    *transform = (kn_transform){
        .stats = stats,
        .function = {.layout = choose_layout(stats, data, kernel, kernels->gpu, roomy_bytes, for_prediction)},
        .has_outside = for_prediction && kernel.kind == KILN_SVM_RBF,
        .greatest_norm = kernel.kind == KILN_SVM_RBF ? farthest * farthest : greatest_value};
    describe_function(transform, kernel);
    if (transform->function.layout == SVM_PRECOMPUTED)
        transform->greatest_norm *= greatest_value;
    transform->function.depth =
        (uint32_t)kn_gemm_padded_depth(kernels, (uint64_t)stats->features + transform->has_outside);
    bool dense = !kn_transform_is_sparse(transform);
    transform->is_whole = !dense && !for_prediction;
    if (dense)
        KILN_TRY(KN_NEW(transform->centre, KN_QUAD_FLOATS * kn_transform_quads(transform, 0)));
    return kernel.kind == KILN_SVM_RBF ? kn_transform_find_centre(transform, data, rows, count, dense) : KILN_OK;
}

kiln_status kn_transform_fit(kn_transform *transform, const kn_data_stats *stats, const kiln_svm_data *data,
                             kn_svm_kernel kernel, const kn_kernels *kernels, const uint32_t *rows, uint32_t count)
{
    return fit(transform, stats, data, kernel, kernels, rows, count, roomy_dense_bytes(kernels));
}

kiln_status kn_transform_fit_compact(kn_transform *transform, const kn_data_stats *stats, const kiln_svm_data *data,
                                     kn_svm_kernel kernel, const kn_kernels *kernels, const uint32_t *rows,
                                     uint32_t count)
{
    return fit(transform, stats, data, kernel, kernels, rows, count, 0);
}

void kn_transform_release(kn_transform *transform)
{
    free(transform->centre);
    free(transform->centred);
    *transform = (kn_transform){0};
}

/* Gives the greatest dot product that does not overflow. It is negative if even a product of zero would. */
static double greatest_product(const svm_function *function, double weight)
{
    double value = greatest_value / KN_MAX(weight, 1);
    if (function->kind == SVM_POLYNOMIAL && function->degree > 0)
        return (pow(value, 1.0 / function->degree) - fabs((double)function->coef0)) / (double)function->gamma;
    return function->kind == SVM_LINEAR ? value : greatest_value;
}

void kn_transform_complete(kn_transform *transform, double norm, double weight)
{
    svm_function *function = &transform->function;
    function->differences =
        function->kind == SVM_RBF && function->layout == SVM_DENSE &&
        (function->depth < LEAST_SPARSE_FEATURES || (double)function->gamma / log2_e * norm > GREATEST_SAFE_NORM);
    double product = greatest_product(function, weight);
    norm = function->layout == SVM_PRECOMPUTED ? 1 : norm;
    if (product < 0)
        transform->greatest_norm = -1;
    else if (!function->differences && product * product < transform->greatest_norm * norm)
        transform->greatest_norm = product * product / norm;
}

uint64_t kn_transform_quads(const kn_transform *transform, uint64_t values)
{
    if (kn_transform_is_sparse(transform))
        return kn_divide_up(
            KN_MIN(values + transform->centred_count, transform->stats->features) + transform->has_outside, 2);
    return kn_divide_up(transform->function.depth, 4);
}

kiln_status kn_refuse_overflow(bool is_polynomial, const kiln_svm_data *data, uint64_t row)
{
    kn_largest largest = {0};
    kn_svm_note_largest(&largest, data, row);
    return KN_FAIL(KILN_ERR_UNSUPPORTED,
                   "svm: the kernel would overflow at row %" PRIu64
                   " (counting from 0), which has %s as feature %" PRId32 "; scale the data%s",
                   row, kn_number(largest.value).text, largest.index,
                   is_polynomial ? ", or lower the degree, gamma or coef0" : "");
}

kiln_status kn_transform_refuse(const kn_transform *transform, const kiln_svm_data *data, uint64_t row)
{
    if (transform->function.kind != SVM_RBF)
        return kn_refuse_overflow(transform->function.kind == SVM_POLYNOMIAL, data, row);
    kn_largest largest = {0};
    kn_svm_note_largest(&largest, data, row);
    return KN_FAIL(KILN_ERR_UNSUPPORTED,
                   "svm: row %" PRIu64
                   " (counting from 0) lies too many kernel widths from the others, and has %s as feature %" PRId32
                   "; scale the data",
                   row, kn_number(largest.value).text, largest.index);
}

/* docs/svm-method.md derives these bounds. They count roundings, each of which is 2^-24 of its result. */
kn_float_error kn_transform_error(const kn_transform *transform, double norm, double other_norm, uint64_t terms)
{
    const svm_function *function = &transform->function;
    double summing = 2 + sqrt((double)KN_MIN(terms, kn_transform_is_sparse(transform) ? terms : SVM_RUN)) / 2;
    double product = (double)function->gamma * sqrt(norm * other_norm);
    double inner = product + fabs((double)function->coef0);
    double roundings = function->layout == SVM_PRECOMPUTED ? sqrt(norm) : summing * product;
    bool is_bounded = function->kind == SVM_RBF || function->kind == SVM_SIGMOID;
    bool is_far = is_bounded && product > log2_e * GREATEST_SAFE_NORM;
    if (function->kind == SVM_POLYNOMIAL) {
        roundings = (summing + 1) * function->degree * pow(inner, function->degree);
    } else if (function->kind == SVM_SIGMOID) {
        roundings += 4 + fabs((double)function->coef0);
    } else if (function->kind == SVM_RBF) {
        /* A value is not zero only for two points that are close, and so about equally long. */
        double widths =
            (double)function->gamma / log2_e * KN_MIN(KN_MAX(norm, other_norm), 2 * KN_MIN(norm, other_norm) + 8);
        bool is_exact = transform->is_whole && norm <= KN_GREATEST_EXACT_NORM * transform->scale * transform->scale;
        roundings = is_exact ? 3 : function->differences ? 1 + summing / 2 + 2 * sqrt(widths) : 2 + summing * widths;
        is_far = !is_exact && widths > (function->differences ? FARTHEST_SAFE_NORM : GREATEST_SAFE_NORM);
    }
    /* The second term is for a value that underflows. */
    double bound = 0x1p-24 * roundings + 0x1p-120;
    return (kn_float_error){
        .bound = bound, .typical = is_bounded && !is_far ? 0x1p-25 : bound / 8, .is_uneven = is_far};
}
