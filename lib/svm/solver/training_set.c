#include "svm/solver/training_set.h"

#include "base/arith.h"
#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_ROWS = 1 << 30,
    /* After this many equal fingerprints a row is taken to be new, so that collisions cost little. */
    MAX_LOOKALIKES = 32
};

static const double greatest_target = 1e30;

static kiln_status check_weights(const kn_training_set *set, const char *op)
{
    bool any = !set->weights;
    for (uint32_t row = 0; set->weights && row < set->row_count; row++) {
        if (!(set->weights[row] >= 0 && isfinite(set->weights[row])))
            return KN_INVALID("%s: row %u (counting from 0) has weight %s; it must be finite, and not negative", op,
                              (unsigned)row, kn_number(set->weights[row]).text);
        any = any || set->weights[row] > 0;
    }
    return any ? KILN_OK : KN_INVALID("%s: every row has a weight of 0", op);
}

static kiln_status check_targets(const kn_training_set *set, const char *op)
{
    for (uint32_t row = 0; set->is_regression && row < set->row_count; row++)
        if (!(fabs(set->labels[row]) <= greatest_target))
            return KN_FAIL(isfinite(set->labels[row]) ? KILN_ERR_UNSUPPORTED : KILN_ERR_INVALID_ARGUMENT,
                           "%s: row %u (counting from 0) has label %s; it must be from -1e30 to 1e30", op,
                           (unsigned)row, kn_number(set->labels[row]).text);
    return KILN_OK;
}

static kiln_status check_precomputed(const kiln_svm_data *data, const char *op)
{
    double highest = (double)data->columns - 1 + data->first_index;
    if (data->first_index == 1 && data->columns < data->rows)
        return KN_INVALID("%s: a precomputed kernel needs a column for each of its %" PRIu64 " rows, but has %" PRIu64,
                          op, data->rows, data->columns);
    for (uint64_t row = 0; row < data->rows; row++) {
        KILN_TRY(kn_svm_check_row(data, row));
        double serial = kn_svm_serial(data, row);
        if (serial < 1 || serial > highest || serial != floor(serial))
            return KN_INVALID("%s: row %" PRIu64 " (counting from 0) has serial number %s as its feature 0; for this "
                              "precomputed kernel it must be a whole number from 1 to %s",
                              op, row, kn_number(serial).text, kn_number(highest).text);
    }
    return KILN_OK;
}

static uint64_t hash_of(const kn_training_set *set, uint32_t row)
{
    const double parts[] = {set->stats.fingerprints[row] + 0.0, set->is_regression ? set->labels[row] + 0.0 : 0};
    uint64_t bits[2];
    memcpy(bits, parts, sizeof bits);
    uint64_t mixed = (bits[0] ^ bits[0] >> 32) * UINT64_C(0x9e3779b97f4a7c15) + (bits[1] ^ bits[1] >> 32);
    return (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static bool looks_alike(const kn_training_set *set, uint32_t row, uint32_t earlier)
{
    return set->stats.fingerprints[row] == set->stats.fingerprints[earlier] &&
           (!set->is_regression || set->labels[row] == set->labels[earlier]);
}

/* Gives the row's point, which is new unless an equal row has one. The hash table holds point numbers plus one. Points
 * before `first` belong to other classes, so their entries count as free. */
static uint32_t point_for(kn_training_set *set, uint32_t row, uint32_t *table, unsigned bits, uint32_t first)
{
    uint64_t hash = set->stats.fingerprints ? hash_of(set, row) >> (64 - bits) : 0;
    for (uint64_t probe = 0, lookalikes = 0; set->stats.fingerprints && lookalikes < MAX_LOOKALIKES; probe++) {
        uint32_t *entry = &table[(hash + probe) & ((UINT64_C(1) << bits) - 1)];
        if (*entry <= first) {
            *entry = set->point_count + 1;
            break;
        }
        if (!looks_alike(set, row, set->rows[*entry - 1]))
            continue;
        if (kn_svm_rows_equal(&set->data, row, set->rows[*entry - 1]))
            return *entry - 1;
        lookalikes++;
    }
    set->rows[set->point_count] = row;
    return set->point_count++;
}

static kiln_status make_points(kn_training_set *set)
{
    const kn_classes *classes = &set->classes;
    KILN_TRY(KN_NEW(set->rows, set->row_count));
    KILN_TRY(KN_NEW(set->point_of, set->row_count));
    KILN_TRY(KN_NEW(set->starts, classes->count + 1));
    unsigned bits = kn_log2_up(set->row_count) + 1;
    uint32_t *table = NULL;
    KILN_TRY(KN_NEW(table, UINT64_C(1) << bits));
    for (uint32_t c = 0; c < classes->count; c++) {
        for (uint32_t i = classes->starts[c]; i < classes->starts[c + 1]; i++)
            set->point_of[classes->rows[i]] = point_for(set, classes->rows[i], table, bits, set->starts[c]);
        set->starts[c + 1] = set->point_count;
    }
    free(table);
    return KILN_OK;
}

static kiln_status measure_ranges(kn_training_set *set, kn_sparse *kept, kn_fold fold)
{
    for (uint64_t row = 0; row < set->data.rows; row++) {
        KILN_TRY(kn_svm_check_row(&set->data, row));
        if (!kn_is_held_out(fold, row) && (!set->weights || set->weights[row] != 0))
            KILN_TRY(kn_svm_copy_row(kept, &set->data, row));
    }
    return kn_measure_for_training(&set->scaling, kept);
}

static kiln_status scale(kn_training_set *set, const char *op, kn_fold fold)
{
    kn_sparse kept = {0};
    kiln_status status = measure_ranges(set, &kept, fold);
    kn_sparse_release(&kept);
    KILN_TRY(status);
    KILN_TRY(kn_scale_all(&set->scaled, &set->data, &set->scaling));
    kiln_svm_data scaled = kn_sparse_view(&set->scaled);
    scaled.columns = set->data.columns + (uint64_t)set->data.first_index; /* The default gamma goes by this. */
    return kn_svm_take_data(op, &set->data, &scaled);
}

kiln_status kn_training_set_init(kn_training_set *set, const char *op, const kiln_svm_data *data, const double *labels,
                                 const kiln_svm_params *params, kn_fold fold, size_t threads)
{
    *set = (kn_training_set){.labels = params->type == KILN_SVM_ONE_CLASS ? NULL : labels,
                             .weights = params->sample_weights,
                             .is_regression = kiln_svm_is_regression(params->type),
                             .threads = threads};
    if (params->scale && params->kernel == KILN_SVM_PRECOMPUTED)
        return KN_INVALID("%s: a precomputed kernel cannot be scaled", op);
    KILN_TRY(kn_svm_take_data(op, &set->data, data));
    if (params->scale)
        KILN_TRY(scale(set, op, fold));
    if (set->data.rows == 0)
        return KN_INVALID("%s: the data has no rows", op);
    if (set->data.rows > MAX_ROWS)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %" PRIu64 " rows; the limit is %d", op, set->data.rows, MAX_ROWS);
    set->row_count = (uint32_t)set->data.rows;
    if (params->type != KILN_SVM_ONE_CLASS)
        KN_REQUIRE(op, labels);
    KILN_TRY(check_weights(set, op));
    KILN_TRY(check_targets(set, op));
    KILN_TRY(kn_classes_find(&set->classes, op, set->is_regression ? NULL : set->labels, set->weights, set->row_count));
    if (params->kernel == KILN_SVM_PRECOMPUTED)
        KILN_TRY(check_precomputed(&set->data, op));
    KILN_TRY(kn_data_stats_init(&set->stats, &set->data, params->kernel, threads));
    return make_points(set);
}

void kn_training_set_release(kn_training_set *set)
{
    kn_sparse_release(&set->scaled);
    kn_scaling_release(&set->scaling);
    kn_classes_release(&set->classes);
    kn_data_stats_release(&set->stats);
    free(set->rows);
    free(set->point_of);
    free(set->starts);
    *set = (kn_training_set){0};
}

kn_largest kn_largest_value(const kn_training_set *set)
{
    kn_largest largest = {0};
    for (uint32_t point = 0; point < set->point_count; point++)
        kn_svm_note_largest(&largest, &set->data, set->rows[point]);
    return largest;
}
