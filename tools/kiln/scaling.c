#include "scaling.h"

#include "base/arith.h"

#include <math.h>

struct cli_ranged_value {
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
    kiln_status status = cli_sort_indices(&sorted, data->indices, count, data->columns);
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
    cli_directory directory;
    KN_TRY(cli_directory_init(&directory, range));
    for (uint64_t at = 0; at < data->row_starts[data->rows]; at++) {
        kn_feature_range *feature = cli_directory_find(&directory, data->indices[at]);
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

kiln_status cli_measure_features(kn_libsvm_range *range, const kn_sparse *rows)
{
    kiln_svm_data data = kn_sparse_view(rows);
    KN_TRY(list_features(range, &data));
    KN_TRY(widen_features(range, &data));
    drop_constant_features(range);
    return KILN_OK;
}

void cli_measure_labels(kn_libsvm_range *range, const kn_libsvm_data *data)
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

double cli_scale_label(const kn_libsvm_range *range, double label)
{
    return range->scales_labels ? map_value(label, range->labels_seen, range->label_target) : label;
}

kiln_status cli_scaler_init(cli_scaler *scaler, const kn_libsvm_range *range)
{
    *scaler = (cli_scaler){.range = range};
    KN_TRY(cli_directory_init(&scaler->directory, range));
    KN_TRY(KN_NEW(scaler->fills, range->feature_count));
    KN_TRY(KN_NEW(scaler->gathered, range->feature_count));
    KN_TRY(KN_NEW(scaler->row, range->feature_count));
    for (size_t i = 0; i < range->feature_count; i++) {
        const kn_feature_range *feature = &range->features[i];
        double absent = map_value(0, feature->seen, range->target);
        if (absent != 0)
            scaler->fills[scaler->fill_count++] = (cli_feature){feature->index, absent};
    }
    return KILN_OK;
}

void cli_scaler_release(cli_scaler *scaler)
{
    free(scaler->directory.starts);
    free(scaler->fills);
    free(scaler->gathered);
    free(scaler->row);
}

/* A pass of its own, so that with many features the waits for memory overlap. Gives the count. */
static size_t gather_ranges(cli_scaler *scaler, const kiln_svm_data *data, uint64_t row)
{
    const double *values = data->values;
    size_t count = 0;
    for (uint64_t at = data->row_starts[row]; at < data->row_starts[row + 1]; at++) {
        const kn_feature_range *feature = cli_directory_find(&scaler->directory, data->indices[at]);
        if (feature)
            scaler->gathered[count++] = (struct cli_ranged_value){*feature, values[at]};
        else if (values[at] != 0 && scaler->dropped++ == 0)
            scaler->first_dropped_index = data->indices[at];
    }
    return count;
}

void cli_scale_row(cli_scaler *scaler, const kn_sparse *rows, uint64_t row)
{
    kiln_svm_data data = kn_sparse_view(rows);
    size_t count = gather_ranges(scaler, &data, row);
    const cli_feature *fill = scaler->fills;
    const cli_feature *fills_end = fill + scaler->fill_count;
    cli_feature *to = scaler->row;
    for (size_t i = 0; i < count; i++) {
        const kn_feature_range *feature = &scaler->gathered[i].feature;
        for (; fill < fills_end && fill->index <= feature->index; fill++)
            if (fill->index < feature->index)
                *to++ = *fill;
        double scaled = map_value(scaler->gathered[i].value, feature->seen, scaler->range->target);
        if (scaled != 0)
            *to++ = (cli_feature){feature->index, scaled};
    }
    while (fill < fills_end)
        *to++ = *fill++;
    scaler->row_count = (size_t)(to - scaler->row);
}
