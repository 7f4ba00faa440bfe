#include "support/samples.h"

#include "reference/svm.h"

enum {
    CLASSES = 3,
    SEPARATION = 3
};

static samples empty_dense(size_t rows, size_t features)
{
    samples set = {.rows = rows, .features = features};
    set.values = test_alloc(rows * features, sizeof *set.values);
    set.labels = test_alloc(rows, sizeof *set.labels);
    set.data = kiln_svm_dense(KILN_F64, set.values, rows, features);
    return set;
}

static samples empty_sparse(size_t rows, size_t features, size_t per_row)
{
    samples set = empty_dense(rows, per_row);
    set.features = features;
    set.row_starts = test_alloc(rows + 1, sizeof *set.row_starts);
    set.indices = test_alloc(rows * per_row, sizeof *set.indices);
    set.data = kiln_svm_sparse(KILN_F64, set.values, set.indices, set.row_starts, rows, features);
    return set;
}

/* The first rows have one class each, and the first class is twice the size of the others. */
static int64_t pick_class(rng *random, size_t row, int classes)
{
    return row < (size_t)classes ? (int64_t)row : rng_between(random, 0, classes) % classes;
}

static double class_label(int64_t own)
{
    return (double)(7 - 3 * own);
}

static samples clouds(uint64_t seed, size_t rows, size_t features, int classes, double separation)
{
    rng random = {seed};
    samples set = empty_dense(rows, features);
    for (size_t row = 0; row < rows; row++) {
        int64_t own = pick_class(&random, row, classes);
        rng centre = {(uint64_t)own};
        set.labels[row] = class_label(own);
        for (size_t i = 0; i < features; i++) {
            double value =
                separation * rng_uniform(&centre, -1, 1) / sqrt((double)features) + rng_uniform(&random, -1, 1);
            set.values[row * features + i] = rng_between(&random, 0, 3) ? (double)(float)value : 0;
        }
    }
    return set;
}

samples samples_create(uint64_t seed, size_t rows, size_t features, int classes)
{
    return clouds(seed, rows, features, classes, 1);
}

static void label_with_a_curve(samples *set, uint64_t seed)
{
    rng noise = {~seed};
    for (size_t row = 0; row < set->rows; row++)
        set->labels[row] =
            set->labels[row] / 4 + sin(2 * feature_at(row_of(&set->data, row), 1)) + rng_uniform(&noise, -0.3, 0.3);
}

samples samples_for(kiln_svm_type type, uint64_t seed, size_t rows, size_t features)
{
    samples set = clouds(seed, rows, features, CLASSES, SEPARATION);
    if (kiln_svm_is_regression(type))
        label_with_a_curve(&set, seed);
    return set;
}

static void append(samples *set, size_t row, size_t column, double value)
{
    uint64_t at = set->row_starts[row + 1]++;
    set->indices[at] = (int32_t)column;
    set->values[at] = value;
}

/* A row starts at the column of its class, and each stride may be longer than the last. */
samples samples_scattered(kiln_svm_type type, uint64_t seed, size_t rows, size_t features, size_t per_row, bool ones)
{
    rng random = {seed};
    samples set = empty_sparse(rows, features, per_row);
    for (size_t row = 0; row < rows; row++) {
        int64_t own = pick_class(&random, row, CLASSES);
        size_t count = row % 29 == 5 ? 0 : (size_t)rng_between(&random, (int64_t)per_row / 2, (int64_t)per_row);
        set.labels[row] = class_label(own);
        set.row_starts[row + 1] = set.row_starts[row];
        for (size_t i = 0, column = (size_t)own; i < count && column < features; i++) {
            append(&set, row, column, ones ? 1 : (double)(float)rng_uniform(&random, -0.2, 1));
            column += 1 + (size_t)rng_uniform(&random, 0, pow((double)features, (double)(i + 2) / (double)per_row));
        }
    }
    if (kiln_svm_is_regression(type))
        label_with_a_curve(&set, seed);
    return set;
}

samples samples_sparse(const samples *set)
{
    samples sparse = empty_sparse(set->rows, set->features, set->features);
    for (size_t row = 0; row < set->rows; row++) {
        sparse.labels[row] = set->labels[row];
        sparse.row_starts[row + 1] = sparse.row_starts[row];
        for (size_t i = 0; i < set->features; i++)
            if (set->values[row * set->features + i] != 0)
                append(&sparse, row, i, set->values[row * set->features + i]);
    }
    sparse.data.first_index = set->data.first_index;
    return sparse;
}

samples samples_repeated(const samples *set, const double *counts)
{
    size_t total = 0;
    for (size_t row = 0; row < set->rows; row++)
        total += (size_t)counts[row];
    samples copies = empty_dense(total, set->features);
    for (size_t copy = 0, made = 0; made < total; copy++) {
        for (size_t row = 0; row < set->rows; row++) {
            if (counts[row] > (double)copy) {
                memcpy(copies.values + made * set->features, set->values + row * set->features,
                       set->features * sizeof *set->values);
                copies.labels[made++] = set->labels[row];
            }
        }
    }
    return copies;
}

samples samples_precomputed(const samples *set, const samples *basis, bool serials)
{
    const kn_libsvm_model rbf = {.kernel = KILN_SVM_RBF, .gamma = 1 / (double)basis->features};
    samples table = empty_dense(set->rows, basis->rows + serials);
    table.data.first_index = !serials;
    double *value = table.values;
    for (size_t place = 0; place < set->rows; place++) {
        size_t row = serials ? set->rows - 1 - place : place;
        table.labels[place] = set->labels[row];
        if (serials)
            *value++ = (double)row + 1;
        for (size_t i = 0; i < basis->rows; i++)
            *value++ = (double)(float)reference_kernel(&rbf, row_of(&set->data, row), row_of(&basis->data, i));
    }
    return table;
}

void samples_destroy(samples *set)
{
    free(set->values);
    free(set->labels);
    free(set->row_starts);
    free(set->indices);
}
