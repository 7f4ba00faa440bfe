#include "svm/data/scaling.h"

#include "base/arith.h"
#include "svm/data/data.h"

#include <float.h>
#include <math.h>

struct kn_ranged_value {
    kn_feature_range feature;
    double value;
};

static const kn_interval nothing_seen = {HUGE_VAL, -HUGE_VAL};

static void widen(kn_interval *interval, double value)
{
    interval->least = KN_MIN(interval->least, value);
    interval->most = KN_MAX(interval->most, value);
}

/* A feature that some row lacks has been seen as 0. */
static kiln_status list_features(kn_libsvm_range *range, const kiln_svm_data *data)
{
    size_t count = (size_t)data->row_starts[data->rows];
    int32_t *sorted = NULL;
    kiln_status status = kn_sort_indices(&sorted, data->indices, count, data->columns);
    kn_bytes features = {0};
    for (size_t first = 0, end = 0; status == KILN_OK && first < count; first = end) {
        while (end < count && sorted[end] == sorted[first])
            end++;
        kn_feature_range feature = {sorted[first], end - first < data->rows ? (kn_interval){0, 0} : nothing_seen};
        kn_bytes_append(&features, &feature, sizeof feature);
    }
    free(sorted);
    range->features = (void *)features.data;
    range->feature_count = features.size / sizeof *range->features;
    return status == KILN_OK ? kn_bytes_status(&features) : status;
}

static kiln_status widen_features(kn_libsvm_range *range, const kiln_svm_data *data)
{
    const double *values = data->values;
    kn_directory directory;
    KILN_TRY(kn_directory_init(&directory, range));
    for (uint64_t at = 0; at < data->row_starts[data->rows]; at++) {
        kn_feature_range *feature = kn_directory_find(&directory, data->indices[at]);
        if (feature)
            widen(&feature->seen, values[at]);
    }
    free(directory.starts);
    return KILN_OK;
}

static void drop_constant_features(kn_libsvm_range *range)
{
    size_t kept = 0;
    for (size_t i = 0; i < range->feature_count; i++)
        if (range->features[i].seen.least < range->features[i].seen.most)
            range->features[kept++] = range->features[i];
    range->feature_count = kept;
}

kiln_status kn_measure_features(kn_libsvm_range *range, const kn_sparse *rows)
{
    kiln_svm_data data = kn_sparse_view(rows);
    KILN_TRY(list_features(range, &data));
    KILN_TRY(widen_features(range, &data));
    drop_constant_features(range);
    return KILN_OK;
}

void kn_measure_labels(kn_libsvm_range *range, const kn_libsvm_data *data)
{
    const double *labels = (const void *)data->labels.data;
    range->labels_seen = nothing_seen;
    for (uint64_t row = 0; row < data->features.rows; row++)
        widen(&range->labels_seen, labels[row]);
}

/* The bounds map exactly, and the order of the arithmetic decides the last digit that LIBSVM's users compare. */
static double map_value(double value, kn_interval from, kn_interval to)
{
    if (value == from.least)
        return to.least;
    if (value == from.most)
        return to.most;
    double stretched = (to.most - to.least) * (value - from.least);
    if (isfinite(stretched) && isfinite(from.most - from.least))
        return to.least + stretched / (from.most - from.least);
    /* Near the largest doubles only halves can be subtracted. */
    double share = (value / 2 - from.least / 2) / (from.most / 2 - from.least / 2);
    return to.least * (1 - share) + to.most * share;
}

double kn_scale_label(const kn_libsvm_range *range, double label)
{
    return range->scales_labels ? map_value(label, range->labels_seen, range->label_target) : label;
}

kiln_status kn_scaler_init(kn_scaler *scaler, const kn_libsvm_range *range)
{
    *scaler = (kn_scaler){.range = range};
    KILN_TRY(kn_directory_init(&scaler->directory, range));
    KILN_TRY(KN_NEW(scaler->fills, range->feature_count));
    KILN_TRY(KN_NEW(scaler->gathered, range->feature_count));
    KILN_TRY(KN_NEW(scaler->row, range->feature_count));
    for (size_t i = 0; i < range->feature_count; i++) {
        const kn_feature_range *feature = &range->features[i];
        double absent = map_value(0, feature->seen, range->target);
        if (absent != 0)
            scaler->fills[scaler->fill_count++] = (kn_feature){feature->index, absent};
    }
    return KILN_OK;
}

void kn_scaler_release(kn_scaler *scaler)
{
    free(scaler->directory.starts);
    free(scaler->fills);
    free(scaler->gathered);
    free(scaler->row);
}

/* A pass of its own, so that with many features the waits for memory overlap. Gives the count. */
static size_t gather_ranges(kn_scaler *scaler, const kiln_svm_data *data, uint64_t row)
{
    size_t count = 0;
    kn_svm_row span = kn_svm_row_of(data, row);
    for (uint64_t at = span.first; at < span.end; at++) {
        int32_t index = kn_svm_index(data, span, at);
        double value = kn_svm_value(data, at);
        const kn_feature_range *feature = kn_directory_find(&scaler->directory, index);
        if (feature)
            scaler->gathered[count++] = (struct kn_ranged_value){*feature, value};
        else if (value != 0 && scaler->dropped++ == 0)
            scaler->first_dropped_index = index;
    }
    return count;
}

void kn_scale_row(kn_scaler *scaler, const kiln_svm_data *data, uint64_t row)
{
    size_t count = gather_ranges(scaler, data, row);
    const kn_feature *fill = scaler->fills;
    const kn_feature *fills_end = fill + scaler->fill_count;
    kn_feature *to = scaler->row;
    for (size_t i = 0; i < count; i++) {
        const kn_feature_range *feature = &scaler->gathered[i].feature;
        for (; fill < fills_end && fill->index <= feature->index; fill++)
            if (fill->index < feature->index)
                *to++ = *fill;
        double scaled = map_value(scaler->gathered[i].value, feature->seen, scaler->range->target);
        if (scaled != 0)
            *to++ = (kn_feature){feature->index, scaled};
    }
    while (fill < fills_end)
        *to++ = *fill++;
    scaler->row_count = (size_t)(to - scaler->row);
}

kiln_status kn_measure_for_training(kn_libsvm_range *range, const kn_sparse *rows)
{
    *range = (kn_libsvm_range){.target = {0, 1}};
    KILN_TRY(kn_measure_features(range, rows));
    /* Where 0 lies within what was seen, it stays 0, so that absent features stay absent. */
    for (size_t i = 0; i < range->feature_count; i++) {
        kn_interval *seen = &range->features[i].seen;
        if (seen->least < 0 && seen->most >= 0)
            *seen = (kn_interval){0, fmin(seen->most - seen->least, DBL_MAX)};
    }
    return KILN_OK;
}

static kiln_status scale_rows(kn_sparse *scaled, const kiln_svm_data *data, kn_scaler *scaler)
{
    for (uint64_t row = 0; row < data->rows; row++) {
        KILN_TRY(kn_svm_check_row(data, row));
        kn_scale_row(scaler, data, row);
        for (size_t i = 0; i < scaler->row_count; i++)
            kn_sparse_add(scaled, scaler->row[i].index, scaler->row[i].value);
        KILN_TRY(kn_sparse_end_row(scaled));
    }
    return KILN_OK;
}

kiln_status kn_scale_all(kn_sparse *scaled, const kiln_svm_data *data, const kn_libsvm_range *range)
{
    *scaled = (kn_sparse){0};
    kn_scaler scaler;
    kiln_status status = kn_scaler_init(&scaler, range);
    if (status == KILN_OK)
        status = scale_rows(scaled, data, &scaler);
    kn_scaler_release(&scaler);
    return status;
}
