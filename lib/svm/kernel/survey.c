#include "svm/kernel/survey.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>

enum {
    LANES = 4, /* independent sums, which a compiler can keep in vectors */
    /* There is a table of indices if it is small, or no larger than the data. */
    SMALL_TABLE = 1 << 16
};

/* A fingerprint is the row's dot product with these, which lie from 1 to 2. */
static double key_of(int32_t index)
{
    uint64_t mixed = (uint64_t)index * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return 1 + (double)(int64_t)(mixed >> 12) * 0x1p-52;
}

/* Without a table, `indices` first has every index that is met. */
static void meet(kn_survey *survey, int32_t index)
{
    if (survey->numbers)
        survey->numbers[index] = 1;
    else
        survey->indices[survey->features++] = index;
}

static void survey_sparse_row(kn_survey *survey, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    double fingerprint = 0;
    uint32_t count = 0;
    for (uint64_t at = span.first; at < span.end; at++) {
        double value = kn_svm_value(data, at);
        int32_t index = kn_svm_index(data, span, at);
        if (value == 0)
            continue;
        meet(survey, index);
        fingerprint += value * key_of(index);
        count++;
    }
    survey->fingerprints[row] = fingerprint;
    survey->counts[row] = count;
}

/* The three arrays are padded with zeros. */
static void survey_dense_row(kn_survey *survey, uint64_t row, double *restrict column_counts,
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
    survey->fingerprints[row] = (fingerprints[0] + fingerprints[1]) + (fingerprints[2] + fingerprints[3]);
    survey->counts[row] = (uint32_t)(counts[0] + counts[1] + counts[2] + counts[3]);
}

static kiln_status survey_dense_rows(kn_survey *survey, const kiln_svm_data *data)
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
        survey_dense_row(survey, row, column_counts, values, keys, width);
    }
    for (size_t i = 0; i < data->columns; i++)
        if (column_counts[i] > 0)
            meet(survey, data->first_index + (int32_t)i);
    free(values);
    return KILN_OK;
}

static kiln_status survey_rows(kn_survey *survey, const kiln_svm_data *data)
{
    KILN_TRY(KN_NEW(survey->counts, data->rows));
    KILN_TRY(KN_NEW(survey->fingerprints, data->rows));
    if (!data->row_starts)
        KILN_TRY(survey_dense_rows(survey, data));
    for (uint64_t row = 0; row < data->rows; row++) {
        if (data->row_starts)
            survey_sparse_row(survey, data, row);
        if (!isfinite(survey->fingerprints[row]))
            KILN_TRY(kn_svm_check_row(data, row));
        survey->nonzeros += survey->counts[row];
    }
    return KILN_OK;
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

static void number_features(kn_survey *survey)
{
    size_t met = survey->features;
    survey->features = 0;
    qsort(survey->indices, met, sizeof *survey->indices, compare_indices);
    for (size_t i = 0; i < met; i++)
        if (i == 0 || survey->indices[i] != survey->indices[survey->features - 1])
            survey->indices[survey->features++] = survey->indices[i];
    for (uint64_t index = 0; survey->numbers && index < survey->index_end; index++) {
        if (survey->numbers[index]) {
            survey->indices[survey->features++] = (int32_t)index;
            survey->numbers[index] = (uint32_t)survey->features;
        }
    }
}

kiln_status kn_survey_take(kn_survey *survey, const kiln_svm_data *data, kiln_svm_kernel kernel)
{
    bool serials = kernel == KILN_SVM_PRECOMPUTED;
    *survey = (kn_survey){.index_end = serials ? 0 : data->columns + (uint64_t)data->first_index};
    uint64_t stored = data->rows ? kn_svm_row_of(data, data->rows - 1).end - kn_svm_row_of(data, 0).first : 0;
    for (uint64_t row = 0; serials && row < data->rows; row++)
        survey->index_end = KN_MAX(survey->index_end, (uint64_t)kn_svm_serial(data, row) + 1);
    bool has_table = survey->index_end <= KN_MAX(stored, SMALL_TABLE);
    if (has_table)
        KILN_TRY(KN_NEW(survey->numbers, survey->index_end));
    KILN_TRY(KN_NEW(survey->indices, serials ? data->rows : has_table ? survey->index_end : stored));
    for (uint64_t row = 0; serials && row < data->rows; row++)
        meet(survey, (int32_t)kn_svm_serial(data, row));
    if (!serials)
        KILN_TRY(survey_rows(survey, data));
    number_features(survey);
    return KILN_OK;
}

void kn_survey_release(kn_survey *survey)
{
    free(survey->indices);
    free(survey->numbers);
    free(survey->counts);
    free(survey->fingerprints);
    *survey = (kn_survey){0};
}

uint32_t kn_search_feature(const kn_survey *survey, int32_t index)
{
    const int32_t *found = bsearch(&index, survey->indices, survey->features, sizeof index, compare_indices);
    return found ? (uint32_t)(found - survey->indices) + 1 : 0;
}
