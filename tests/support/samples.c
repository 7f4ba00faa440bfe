#include "support/samples.h"

#include "svm/model.h"

samples samples_create(uint64_t seed, size_t rows, size_t features, int classes)
{
    rng random = {seed};
    samples set = {rows, features, test_alloc(rows * features, sizeof(double)), test_alloc(rows, sizeof(double)), {0}};
    for (size_t row = 0; row < rows; row++) {
        int64_t own = row < (size_t)classes ? (int64_t)row : rng_between(&random, 0, classes) % classes;
        rng centre = {(uint64_t)own};
        set.labels[row] = (double)(7 - 3 * own);
        for (size_t i = 0; i < features; i++) {
            double value = rng_uniform(&centre, -1, 1) / sqrt((double)features) + rng_uniform(&random, -1, 1);
            set.values[row * features + i] = rng_between(&random, 0, 3) ? (double)(float)value : 0;
        }
    }
    set.data = kiln_svm_dense(KILN_F64, set.values, rows, features);
    return set;
}

void samples_destroy(samples *set)
{
    free(set->values);
    free(set->labels);
}

const kiln_svm_precision *precisions(void)
{
    static const kiln_svm_precision all[] = {KILN_SVM_PRECISION_DOUBLE, KILN_SVM_PRECISION_FLOAT_PAIRS,
                                             KILN_SVM_PRECISION_AUTO};
    return all + !kiln_context_device(context)->has_double;
}

/* The support vectors as dense rows, for the caller to free. */
static double *dense_vectors(const kn_libsvm_model *model, size_t features)
{
    kiln_svm_data sparse = kn_sparse_view(&model->vectors);
    double *dense = test_alloc((size_t)sparse.rows * features, sizeof *dense);
    for (size_t row = 0; row < sparse.rows; row++)
        for (uint64_t at = sparse.row_starts[row]; at < sparse.row_starts[row + 1]; at++)
            dense[row * features + (size_t)sparse.indices[at] - 1] = ((const double *)sparse.values)[at];
    return dense;
}

static size_t pair_index(size_t classes, size_t a, size_t b)
{
    size_t earlier = KN_MIN(a, b);
    return kn_pair_count(classes) - kn_pair_count(classes - earlier) + (KN_MAX(a, b) - earlier - 1);
}

static void decide(double *decisions, const kn_libsvm_model *model, const double *vectors, const double *row,
                   size_t features)
{
    for (size_t pair = 0; pair < kn_pair_count(model->classes); pair++)
        decisions[pair] = -model->rho[pair];
    const double *coefficient = model->coefficients;
    for (size_t own = 0; own < model->classes; own++) {
        for (size_t i = 0; i < model->class_sizes[own]; i++, vectors += features) {
            double value = reference_rbf(vectors, row, features, model->gamma);
            for (size_t other = 0; other < model->classes; other++)
                if (other != own)
                    decisions[pair_index(model->classes, own, other)] += *coefficient++ * value;
        }
    }
}

void reference_decisions(double *decisions, const kiln_svm_model *model, const double *row, size_t features)
{
    double *vectors = dense_vectors(&model->contents, features);
    decide(decisions, &model->contents, vectors, row, features);
    free(vectors);
}

typedef struct pair_totals {
    double objective;
    double balance;
    double highest; /* slope of those that can rise */
    double lowest;  /* of those that can fall */
} pair_totals;

static void add_variable(pair_totals *totals, double sign, double beta, double sum, double c)
{
    require(sign * beta >= 0 && sign * beta <= c, "a coefficient of %g is out of bounds", beta);
    totals->objective += beta * sum / 2 - sign * beta;
    totals->balance += beta;
    if (beta < (sign > 0 ? c : 0))
        totals->highest = fmax(totals->highest, sign - sum);
    if (beta > (sign > 0 ? 0 : -c))
        totals->lowest = fmin(totals->lowest, sign - sum);
}

/* Support vectors keep the order of the rows within a class, which is how they are matched up. */
static void add_rows(pair_totals *totals, const kn_libsvm_model *model, const samples *set, double c)
{
    size_t classes = model->classes;
    double *vectors = dense_vectors(model, set->features);
    double *decisions = test_alloc(kn_pair_count(classes), sizeof *decisions);
    for (size_t own = 0, vector = 0, end = 0; own < classes; own++) {
        end += model->class_sizes[own];
        for (size_t row = 0; row < set->rows; row++) {
            const double *values = set->values + row * set->features;
            if (set->labels[row] != model->labels[own])
                continue;
            bool supports =
                vector < end && reference_rbf(values, vectors + vector * set->features, set->features, 1e300) == 1;
            decide(decisions, model, vectors, values, set->features);
            for (size_t column = 0; column + 1 < classes; column++) {
                size_t other = column + (column >= own);
                size_t pair = pair_index(classes, own, other);
                add_variable(&totals[pair], own < other ? 1 : -1,
                             supports ? model->coefficients[vector * (classes - 1) + column] : 0,
                             decisions[pair] + model->rho[pair], c);
            }
            vector += supports;
        }
        assert_int_equal(vector, end);
    }
    free(vectors);
    free(decisions);
}

void require_optimal(const kiln_svm_model *model, const samples *set, double c, double eps)
{
    size_t pairs = model->info.pairs;
    pair_totals *totals = test_alloc(pairs, sizeof *totals);
    for (size_t pair = 0; pair < pairs; pair++)
        totals[pair] = (pair_totals){0, 0, -(double)INFINITY, (double)INFINITY};
    add_rows(totals, &model->contents, set, c);
    for (size_t pair = 0; pair < pairs; pair++) {
        const kiln_svm_fit *fit = kiln_svm_model_fit(model, pair);
        require(fit->converged && fit->gap < eps, "pair %zu ended at a gap of %g", pair, fit->gap);
        require(totals[pair].highest - totals[pair].lowest < 2 * eps, "pair %zu has a true gap of %g", pair,
                totals[pair].highest - totals[pair].lowest);
        require(-fit->rho > totals[pair].highest - 2 * eps && -fit->rho < totals[pair].lowest + 2 * eps,
                "pair %zu has a rho of %g, outside its bounds", pair, fit->rho);
        assert_near(totals[pair].balance, 0, 1e-10 * c);
        assert_near(fit->objective, totals[pair].objective, 1e-5 * fabs(totals[pair].objective));
    }
    free(totals);
}
