#include "svm/kernel/stats.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>

enum {
    LANES = 4, /* This many sums are independent, so that a compiler can keep them in a vector. */
    /* The table of feature numbers is made if it is this small, or no larger than the data. */
    SMALL_TABLE = 1 << 16
};

/* A row's fingerprint is its dot product with these keys, which lie from 1 to 2. */
static double key_of(int32_t index)
{
    uint64_t mixed = (uint64_t)index * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return 1 + (double)(int64_t)(mixed >> 12) * 0x1p-52;
}

/* Without a table, `indices` collects every occurrence of an index, and number_features removes the repeats. */
static void note_index(kn_data_stats *stats, int32_t index)
{
    if (stats->numbers)
        stats->numbers[index] = 1;
    else
        stats->indices[stats->features++] = index;
}

static void count_sparse_row(kn_data_stats *stats, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    double fingerprint = 0;
    uint32_t count = 0;
    for (uint64_t at = span.first; at < span.end; at++) {
        double value = kn_svm_value(data, at);
        int32_t index = kn_svm_index(data, span, at);
        if (value == 0)
            continue;
        note_index(stats, index);
        fingerprint += value * key_of(index);
        count++;
    }
    stats->fingerprints[row] = fingerprint;
    stats->counts[row] = count;
}

/* The three arrays are padded with zeros. */
static void count_dense_row(kn_data_stats *stats, uint64_t row, double *restrict column_counts,
                            const double *restrict values, const double *restrict keys, size_t width)
{
    double fingerprints[LANES] = {0};
    double counts[LANES] = {0};
    for (size_t i = 0; i < width; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double one = values[i + lane] != 0 ? 1 : 0;
            column_counts[i + lane] += one;
            counts[lane] += one;
            fingerprints[lane] += values[i + lane] * keys[i + lane];
        }
    }
    stats->fingerprints[row] = (fingerprints[0] + fingerprints[1]) + (fingerprints[2] + fingerprints[3]);
    stats->counts[row] = (uint32_t)(counts[0] + counts[1] + counts[2] + counts[3]);
}

static kiln_status count_dense_rows(kn_data_stats *stats, const kiln_svm_data *data)
{
    size_t width = (size_t)kn_round_up(data->columns, LANES);
    double *values = NULL;
    KILN_TRY(KN_NEW(values, 3 * (uint64_t)width));
    double *keys = values + width;
    double *column_counts = keys + width;
    for (size_t i = 0; i < data->columns; i++)
        keys[i] = key_of((int32_t)i);
    for (uint64_t row = 0; row < data->rows; row++) {
        kn_svm_widen_row(values, data, row);
        count_dense_row(stats, row, column_counts, values, keys, width);
    }
    for (size_t i = 0; i < data->columns; i++)
        if (column_counts[i] > 0)
            note_index(stats, data->first_index + (int32_t)i);
    free(values);
    return KILN_OK;
}

static kiln_status count_rows(kn_data_stats *stats, const kiln_svm_data *data)
{
    KILN_TRY(KN_NEW(stats->counts, data->rows));
    KILN_TRY(KN_NEW(stats->fingerprints, data->rows));
    if (!data->row_starts)
        KILN_TRY(count_dense_rows(stats, data));
    for (uint64_t row = 0; row < data->rows; row++) {
        if (data->row_starts)
            count_sparse_row(stats, data, row);
        if (!isfinite(stats->fingerprints[row]))
            KILN_TRY(kn_svm_check_row(data, row));
        stats->nonzeros += stats->counts[row];
    }
    return KILN_OK;
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

static void number_features(kn_data_stats *stats)
{
    size_t noted = stats->features;
    stats->features = 0;
    qsort(stats->indices, noted, sizeof *stats->indices, compare_indices);
    for (size_t i = 0; i < noted; i++)
        if (i == 0 || stats->indices[i] != stats->indices[stats->features - 1])
            stats->indices[stats->features++] = stats->indices[i];
    for (uint64_t index = 0; stats->numbers && index < stats->index_end; index++) {
        if (stats->numbers[index]) {
            stats->indices[stats->features++] = (int32_t)index;
            stats->numbers[index] = (uint32_t)stats->features;
        }
    }
}

kiln_status kn_data_stats_init(kn_data_stats *stats, const kiln_svm_data *data, kiln_svm_kernel kernel)
{
    bool serials = kernel == KILN_SVM_PRECOMPUTED;
    *stats = (kn_data_stats){.index_end = serials ? 0 : data->columns + (uint64_t)data->first_index};
    uint64_t stored = data->rows ? kn_svm_row_of(data, data->rows - 1).end - kn_svm_row_of(data, 0).first : 0;
    for (uint64_t row = 0; serials && row < data->rows; row++)
        stats->index_end = KN_MAX(stats->index_end, (uint64_t)kn_svm_serial(data, row) + 1);
    bool has_table = stats->index_end <= KN_MAX(stored, SMALL_TABLE);
    if (has_table)
        KILN_TRY(KN_NEW(stats->numbers, stats->index_end));
    KILN_TRY(KN_NEW(stats->indices, serials ? data->rows : has_table ? stats->index_end : stored));
    for (uint64_t row = 0; serials && row < data->rows; row++)
        note_index(stats, (int32_t)kn_svm_serial(data, row));
    if (!serials)
        KILN_TRY(count_rows(stats, data));
    number_features(stats);
    return KILN_OK;
}

void kn_data_stats_release(kn_data_stats *stats)
{
    free(stats->indices);
    free(stats->numbers);
    free(stats->counts);
    free(stats->fingerprints);
    *stats = (kn_data_stats){0};
}

uint32_t kn_search_feature(const kn_data_stats *stats, int32_t index)
{
    const int32_t *found = bsearch(&index, stats->indices, stats->features, sizeof index, compare_indices);
    return found ? (uint32_t)(found - stats->indices) + 1 : 0;
}
