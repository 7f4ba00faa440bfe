#include "svm/kernel/stats.h"

#include "base/arith.h"
#include "base/memory.h"
#include "svm/kernel/exact.h"

#include <math.h>
#include <stdatomic.h>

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

/* The pass over the rows, which threads share if there is a table of feature numbers. */
typedef struct counting {
    kn_data_stats *stats;
    const kiln_svm_data *data;
    atomic_bool *occurs; /* It has a flag for each entry of the table, or is NULL. */
    double *keys;        /* Dense data has the key of each column here. */
} counting;

/* Without a table, `indices` collects every occurrence of an index, and number_features removes the repeats. A flag is
 * set only once, so that the cores can all keep it in their caches. */
static void note_index(const counting *job, int32_t index)
{
    if (!job->occurs)
        job->stats->indices[job->stats->features++] = index;
    else if (!atomic_load_explicit(&job->occurs[index], memory_order_relaxed))
        atomic_store_explicit(&job->occurs[index], true, memory_order_relaxed);
}

static kiln_status count_sparse_rows(void *user, uint64_t first, uint64_t end)
{
    const counting job = *(const counting *)user;
    const kiln_svm_data data = *job.data;
    for (uint64_t row = first; row < end; row++) {
        kn_svm_row span = kn_svm_row_of(&data, row);
        double fingerprint = 0;
        uint32_t count = 0;
        for (uint64_t at = span.first; at < span.end; at++) {
            double value = kn_svm_value(&data, at);
            int32_t index = kn_svm_index(&data, span, at);
            if (value == 0)
                continue;
            note_index(&job, index);
            fingerprint += value * key_of(index);
            count++;
        }
        job.stats->fingerprints[row] = fingerprint;
        job.stats->counts[row] = count;
    }
    return KILN_OK;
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

static kiln_status count_dense_rows(void *user, uint64_t first, uint64_t end)
{
    const counting *job = user;
    const kiln_svm_data *data = job->data;
    size_t width = (size_t)kn_round_up(data->columns, LANES);
    double *values = NULL;
    KILN_TRY(KN_NEW(values, 2 * (uint64_t)width));
    double *column_counts = values + width;
    for (uint64_t row = first; row < end; row++) {
        kn_svm_widen(values, data, row * data->columns, (size_t)data->columns);
        count_dense_row(job->stats, row, column_counts, values, job->keys, width);
    }
    for (size_t i = 0; i < data->columns; i++)
        if (column_counts[i] > 0)
            note_index(job, data->first_index + (int32_t)i);
    free(values);
    return KILN_OK;
}

static kiln_status count_rows(counting *job, size_t threads)
{
    kn_data_stats *stats = job->stats;
    const kiln_svm_data *data = job->data;
    KILN_TRY(KN_NEW(stats->counts, data->rows));
    KILN_TRY(KN_NEW(stats->fingerprints, data->rows));
    uint64_t columns = data->row_starts ? 0 : data->columns;
    KILN_TRY(KN_NEW(job->keys, kn_round_up(columns, LANES)));
    for (size_t i = 0; i < columns; i++)
        job->keys[i] = key_of((int32_t)i);
    KILN_TRY(kn_run_pass(data->row_starts ? count_sparse_rows : count_dense_rows, job, data->rows, kn_svm_stored(data),
                         job->occurs ? threads : 1));
    for (uint64_t row = 0; row < data->rows; row++) {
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

static void number_features(kn_data_stats *stats, atomic_bool *occurs)
{
    size_t noted = stats->features;
    stats->features = 0;
    qsort(stats->indices, noted, sizeof *stats->indices, compare_indices);
    for (size_t i = 0; i < noted; i++)
        if (i == 0 || stats->indices[i] != stats->indices[stats->features - 1])
            stats->indices[stats->features++] = stats->indices[i];
    for (uint64_t index = 0; occurs && index < stats->index_end; index++) {
        if (atomic_load_explicit(&occurs[index], memory_order_relaxed)) {
            stats->indices[stats->features++] = (int32_t)index;
            stats->numbers[index] = (uint32_t)stats->features;
        }
    }
}

kiln_status kn_data_stats_init(kn_data_stats *stats, const kiln_svm_data *data, kiln_svm_kernel kernel, size_t threads)
{
    bool serials = kernel == KILN_SVM_PRECOMPUTED;
    *stats = (kn_data_stats){.index_end = serials ? 0 : data->columns + (uint64_t)data->first_index};
    uint64_t stored = kn_svm_stored(data);
    for (uint64_t row = 0; serials && row < data->rows; row++)
        stats->index_end = KN_MAX(stats->index_end, (uint64_t)kn_svm_serial(data, row) + 1);
    bool has_table = stats->index_end <= KN_MAX(stored, SMALL_TABLE);
    KILN_TRY(KN_NEW(stats->indices, serials ? data->rows : has_table ? stats->index_end : stored));
    counting job = {.stats = stats, .data = data};
    if (has_table) {
        KILN_TRY(KN_NEW(stats->numbers, stats->index_end));
        KILN_TRY(KN_NEW(job.occurs, stats->index_end));
    }
    for (uint64_t row = 0; serials && row < data->rows; row++)
        note_index(&job, (int32_t)kn_svm_serial(data, row));
    kiln_status status = serials ? KILN_OK : count_rows(&job, threads);
    if (status == KILN_OK)
        number_features(stats, job.occurs);
    free(job.keys);
    free(job.occurs);
    return status;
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
