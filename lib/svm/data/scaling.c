/* The memory that scaling takes goes by the count of the features, and not by the highest index. */
#include "svm/data/scaling.h"

#include "base/arith.h"
#include "base/number.h"
#include "svm/data/data.h"
#include "svm/data/libsvm_data.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    DIGIT_BITS = 11, /* The ends of this many runs of the radix sort stay in the cache. */
    DIGITS = 1 << DIGIT_BITS,
    BUCKETS_PER_FEATURE = 4 /* With up to this many, no bucket has two features unless the indices are far apart. */
};

static const kiln_svm_interval nothing_seen = {HUGE_VAL, -HUGE_VAL};

/* Finds a feature's range by its index. Indices that agree but for their low `shift` bits share a bucket. */
typedef struct lookup {
    const kiln_svm_range *features;
    uint32_t *starts; /* where each bucket starts among the features, and then their end */
    uint32_t buckets;
    unsigned shift;
} lookup;

static kiln_status lookup_init(lookup *table, const kiln_svm_scaling_info *info)
{
    *table = (lookup){.features = info->features};
    if (info->feature_count == 0)
        return KILN_OK;
    uint32_t highest = (uint32_t)info->features[info->feature_count - 1].index;
    while (highest >> table->shift >= (uint64_t)info->feature_count * BUCKETS_PER_FEATURE)
        table->shift++;
    table->buckets = (highest >> table->shift) + 1;
    KILN_TRY(KN_NEW(table->starts, (uint64_t)table->buckets + 1));
    for (size_t i = 0; i < info->feature_count; i++)
        table->starts[((uint32_t)info->features[i].index >> table->shift) + 1]++;
    for (uint32_t bucket = 0; bucket < table->buckets; bucket++)
        table->starts[bucket + 1] += table->starts[bucket];
    return KILN_OK;
}

/* Gives NULL if the feature has no range. */
static inline const kiln_svm_range *find_range(const lookup *table, int32_t index)
{
    uint32_t bucket = (uint32_t)index >> table->shift;
    if (bucket >= table->buckets)
        return NULL;
    uint32_t first = table->starts[bucket];
    uint32_t end = table->starts[bucket + 1];
    while (end - first > 1) {
        uint32_t middle = first + (end - first) / 2;
        *(table->features[middle].index <= index ? &first : &end) = middle;
    }
    return first < end && table->features[first].index == index ? &table->features[first] : NULL;
}

static void sort_by_digit(int32_t *to, const int32_t *from, size_t count, unsigned shift)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[((uint32_t)from[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[((uint32_t)from[i] >> shift) % DIGITS]++] = from[i];
}

/* Gives a radix-sorted copy of indices that are all below `limit`. The caller frees it in any case. */
static kiln_status sort_indices(int32_t **sorted, const int32_t *indices, size_t count, uint64_t limit)
{
    KILN_TRY(KN_NEW(*sorted, count));
    sort_by_digit(*sorted, indices, count, 0);
    for (unsigned shift = DIGIT_BITS; UINT64_C(1) << shift < limit; shift += DIGIT_BITS) {
        int32_t *further = NULL;
        KILN_TRY(KN_NEW(further, count));
        sort_by_digit(further, *sorted, count, shift);
        free(*sorted);
        *sorted = further;
    }
    return KILN_OK;
}

/* A feature that some row lacks has been seen as 0. */
static kiln_status list_sparse_features(kn_bytes *features, const kiln_svm_data *data)
{
    size_t count = (size_t)(data->row_starts[data->rows] - data->row_starts[0]);
    if (count == 0)
        return KILN_OK;
    int32_t *sorted = NULL;
    kiln_status status = sort_indices(&sorted, data->indices + data->row_starts[0], count, data->columns);
    for (size_t first = 0, end = 0; status == KILN_OK && first < count; first = end) {
        while (end < count && sorted[end] == sorted[first])
            end++;
        kiln_svm_range feature = {data->first_index + sorted[first],
                                  end - first < data->rows ? (kiln_svm_interval){0, 0} : nothing_seen};
        kn_bytes_append(features, &feature, sizeof feature);
    }
    free(sorted);
    return status;
}

static kiln_status list_features(kiln_svm_scaling_info *info, const kiln_svm_data *data)
{
    kn_bytes features = {0};
    kiln_status status = data->row_starts ? list_sparse_features(&features, data) : KILN_OK;
    for (uint64_t column = 0; !data->row_starts && data->rows > 0 && column < data->columns; column++)
        kn_bytes_append(&features, &(kiln_svm_range){data->first_index + (int32_t)column, nothing_seen},
                        sizeof(kiln_svm_range));
    info->features = (const void *)features.data;
    info->feature_count = features.size / sizeof *info->features;
    return status == KILN_OK ? kn_bytes_status(&features) : status;
}

static void widen(kiln_svm_interval *interval, double value)
{
    interval->lower = KN_MIN(interval->lower, value);
    interval->upper = KN_MAX(interval->upper, value);
}

static kiln_status widen_ranges(kiln_svm_scaling_info *info, const kiln_svm_data *data)
{
    lookup table;
    KILN_TRY(lookup_init(&table, info));
    for (uint64_t row = 0; row < data->rows; row++) {
        kn_svm_row span = kn_svm_row_of(data, row);
        for (uint64_t at = span.first; at < span.end; at++) {
            kiln_svm_range *feature = kn_drop_const(find_range(&table, kn_svm_index(data, span, at)));
            if (feature)
                widen(&feature->seen, kn_svm_value(data, at));
        }
    }
    free(table.starts);
    return KILN_OK;
}

static kiln_status measure_features(kiln_svm_scaling_info *info, const kiln_svm_data *data, bool keep_sparse)
{
    KILN_TRY(list_features(info, data));
    KILN_TRY(widen_ranges(info, data));
    kiln_svm_range *features = kn_drop_const(info->features);
    size_t kept = 0;
    for (size_t i = 0; i < info->feature_count; i++) {
        kiln_svm_interval seen = features[i].seen;
        if (keep_sparse && seen.lower < 0 && seen.upper >= 0)
            seen = (kiln_svm_interval){0, fmin(seen.upper - seen.lower, DBL_MAX)};
        if (seen.lower < seen.upper)
            features[kept++] = (kiln_svm_range){features[i].index, seen};
    }
    info->feature_count = kept;
    return KILN_OK;
}

kiln_status kn_measure_for_training(kiln_svm_scaling *scaling, const kn_sparse *rows)
{
    const kiln_svm_data data = kn_sparse_view(rows);
    scaling->info = (kiln_svm_scaling_info){.target = {0, 1}};
    return measure_features(&scaling->info, &data, true);
}

/* The bounds map exactly, and the order of the arithmetic decides the last digit that LIBSVM's users compare. */
static double map_value(double value, kiln_svm_interval from, kiln_svm_interval to)
{
    if (value == from.lower)
        return to.lower;
    if (value == from.upper)
        return to.upper;
    double product = (to.upper - to.lower) * (value - from.lower);
    if (isfinite(product) && isfinite(from.upper - from.lower))
        return to.lower + product / (from.upper - from.lower);
    /* Near the largest doubles only halves can be subtracted. */
    double share = (value / 2 - from.lower / 2) / (from.upper / 2 - from.lower / 2);
    return to.lower * (1 - share) + to.upper * share;
}

typedef struct ranged_value {
    kiln_svm_range feature;
    double value;
} ranged_value;

typedef struct scaler {
    const kiln_svm_scaling_info *info;
    lookup table;
    ranged_value *fills; /* the features for which 0 does not map to 0, with what it maps to */
    size_t fill_count;
    ranged_value *gathered;        /* scratch for one row */
    kiln_svm_dataset_info *report; /* It counts the values that are dropped. */
} scaler;

/* This is a pass of its own so that, with many features, the waits for memory overlap. Gives the count. */
static size_t gather_ranges(const scaler *job, const kiln_svm_data *data, uint64_t row)
{
    size_t count = 0;
    kn_svm_row span = kn_svm_row_of(data, row);
    for (uint64_t at = span.first; at < span.end; at++) {
        int32_t index = kn_svm_index(data, span, at);
        double value = kn_svm_value(data, at);
        const kiln_svm_range *feature = find_range(&job->table, index);
        if (feature)
            job->gathered[count++] = (ranged_value){*feature, value};
        else if (value != 0 && job->report->dropped_values++ == 0)
            job->report->first_dropped_index = index;
    }
    return count;
}

/* Merges the row's own values with the fills of the features that it lacks. */
static kiln_status scale_row(kn_sparse *scaled, const scaler *job, const kiln_svm_data *data, uint64_t row)
{
    size_t own_count = gather_ranges(job, data, row);
    kn_sparse_room room;
    KILN_TRY(kn_sparse_reserve(scaled, &room, (uint64_t)own_count + job->fill_count));
    const ranged_value *fill = job->fills;
    const ranged_value *fills_end = fill + job->fill_count;
    size_t count = 0;
    for (size_t i = 0;; i++) {
        int64_t index = i < own_count ? job->gathered[i].feature.index : INT64_MAX;
        for (; fill < fills_end && fill->feature.index < index; fill++, count++) {
            room.indices[count] = fill->feature.index;
            room.values[count] = fill->value;
        }
        if (i == own_count)
            return kn_sparse_commit_row(scaled, count);
        fill += fill < fills_end && fill->feature.index == index;
        room.indices[count] = (int32_t)index;
        room.values[count] = map_value(job->gathered[i].value, job->gathered[i].feature.seen, job->info->target);
        count += room.values[count] != 0;
    }
}

static kiln_status scale_rows(kn_sparse *scaled, scaler *job, const kiln_svm_data *data)
{
    const kiln_svm_scaling_info *info = job->info;
    KILN_TRY(lookup_init(&job->table, info));
    KILN_TRY(KN_NEW(job->fills, 2 * (uint64_t)info->feature_count));
    job->gathered = job->fills + info->feature_count;
    for (size_t i = 0; i < info->feature_count; i++) {
        double absent = map_value(0, info->features[i].seen, info->target);
        if (absent != 0)
            job->fills[job->fill_count++] = (ranged_value){info->features[i], absent};
    }
    for (uint64_t row = 0; row < data->rows; row++) {
        KILN_TRY(kn_svm_check_row(data, row));
        KILN_TRY(scale_row(scaled, job, data, row));
    }
    return KILN_OK;
}

static kiln_status scale_features(kn_sparse *scaled, kiln_svm_dataset_info *report, const kiln_svm_data *data,
                                  const kiln_svm_scaling *scaling)
{
    *scaled = (kn_sparse){0};
    scaler job = {.info = &scaling->info, .report = report};
    kiln_status status = scale_rows(scaled, &job, data);
    free(job.table.starts);
    free(job.fills);
    return status;
}

kiln_status kn_scale_all(kn_sparse *scaled, const kiln_svm_data *data, const kiln_svm_scaling *scaling)
{
    return scale_features(scaled, &(kiln_svm_dataset_info){0}, data, scaling);
}

void kn_scaling_release(kiln_svm_scaling *scaling)
{
    free(kn_drop_const(scaling->info.features));
    *scaling = (kiln_svm_scaling){0};
}

static kiln_status check_target(const char *op, const char *field, kiln_svm_interval target)
{
    if (!isfinite(target.lower) || !isfinite(target.upper) || target.lower >= target.upper)
        return KN_INVALID("%s: %s is from %s to %s; it must be finite, with lower below upper", op, field,
                          kn_number(target.lower).text, kn_number(target.upper).text);
    return KILN_OK;
}

static kiln_status check_labels(const char *op, const double *labels, uint64_t rows)
{
    for (uint64_t row = 0; labels && row < rows; row++)
        if (!isfinite(labels[row]))
            return KN_INVALID("%s: row %" PRIu64 " (counting from 0) has label %s; labels must be finite", op, row,
                              kn_number(labels[row]).text);
    return KILN_OK;
}

static kiln_status measure(const char *op, kiln_svm_scaling_info *info, const kiln_svm_data *data, const double *labels,
                           const kiln_svm_scaling_params *params)
{
    KILN_TRY(check_target(op, "target", params->target));
    info->target = params->target;
    if (labels && data->rows > 0) {
        KILN_TRY(check_target(op, "label_target", params->label_target));
        KILN_TRY(check_labels(op, labels, data->rows));
        info->scales_labels = true;
        info->label_target = params->label_target;
        info->labels_seen = nothing_seen;
        for (uint64_t row = 0; row < data->rows; row++)
            widen(&info->labels_seen, labels[row]);
    }
    for (uint64_t row = 0; row < data->rows; row++)
        KILN_TRY(kn_svm_check_row(data, row));
    return measure_features(info, data, params->keep_sparse);
}

kiln_status kiln_svm_scaling_create(kiln_svm_scaling **scaling, const kiln_svm_data *data, const double *labels,
                                    const kiln_svm_scaling_params *params)
{
    static const char op[] = "create scaling";
    KN_REQUIRE(op, scaling);
    *scaling = NULL;
    kiln_svm_data samples;
    kiln_svm_scaling_params taken = KILN_SVM_SCALING_PARAMS_INIT;
    KILN_TRY(kn_svm_take_data(op, &samples, data));
    KILN_TRY(kn_take_params(op, &taken, params));
    KILN_TRY(KN_NEW(*scaling, 1));
    kiln_status status = measure(op, &(*scaling)->info, &samples, labels, &taken);
    if (status != KILN_OK)
        kiln_svm_scaling_destroy(scaling);
    return status;
}

void kiln_svm_scaling_destroy(kiln_svm_scaling **scaling)
{
    if (!scaling || !*scaling)
        return;
    kn_scaling_release(*scaling);
    free(*scaling);
    *scaling = NULL;
}

const kiln_svm_scaling_info *kiln_svm_scaling_describe(const kiln_svm_scaling *scaling)
{
    return scaling ? &scaling->info : NULL;
}

static kiln_status scale_dataset(kiln_svm_dataset *scaled, const kiln_svm_data *data, const double *labels,
                                 const kiln_svm_scaling *scaling)
{
    const kiln_svm_scaling_info *info = &scaling->info;
    for (uint64_t row = 0; labels && row < data->rows; row++) {
        double label =
            info->scales_labels ? map_value(labels[row], info->labels_seen, info->label_target) : labels[row];
        kn_bytes_append(&scaled->contents.labels, &label, sizeof label);
    }
    KILN_TRY(kn_bytes_status(&scaled->contents.labels));
    return scale_features(&scaled->contents.features, &scaled->info, data, scaling);
}

kiln_status kiln_svm_scaling_apply(const kiln_svm_scaling *scaling, kiln_svm_dataset **scaled,
                                   const kiln_svm_data *data, const double *labels)
{
    static const char op[] = "apply scaling";
    KN_REQUIRE(op, scaled);
    *scaled = NULL;
    KN_REQUIRE(op, scaling);
    kiln_svm_data samples;
    KILN_TRY(kn_svm_take_data(op, &samples, data));
    KILN_TRY(check_labels(op, labels, samples.rows));
    KILN_TRY(KN_NEW(*scaled, 1));
    return kn_dataset_finish(scaled, scale_dataset(*scaled, &samples, labels, scaling));
}
