/* Every type is judged as a C-SVC, an epsilon-SVR or one-class. A nu type is its twin, at the C or the epsilon that its
 * fit reports, with one more constraint. */
#include "reference/optimality.h"

#define BOUND_ROUNDING 1e-12

typedef struct problem {
    const kiln_svm_model *trained;
    const kn_libsvm_model *model;
    const kiln_svm_data *data;
    const double *labels;
    const kiln_svm_params *params;
} problem;

/* The greatest gradient in I_up, and the least in I_low. */
typedef struct extremes {
    double highest;
    double lowest;
} extremes;

typedef struct pair_totals {
    double quadratic;
    double linear;
    double balance;
    double magnitude;
    double weight;
    double factors[2]; /* The factors of C for the two classes. */
    extremes by_sign[2];
    uint64_t support_vectors;
    uint64_t bounded;
} pair_totals;

static bool has_two_constraints(kiln_svm_type type)
{
    return type == KILN_SVM_NU_SVC || type == KILN_SVM_NU_SVR;
}

static double class_factor(const kiln_svm_params *params, double label)
{
    double factor = 1;
    for (size_t i = 0; params->type == KILN_SVM_C_SVC && i < params->class_weight_count; i++)
        if (params->class_weights[i].label == label)
            factor *= params->class_weights[i].weight;
    return factor;
}

static double cost_of(const kiln_svm_params *params, const kiln_svm_fit *fit)
{
    if (params->type == KILN_SVM_ONE_CLASS)
        return 1;
    return params->type == KILN_SVM_NU_SVC ? fit->equivalent : params->c;
}

static double weight_of(const problem *given, size_t row)
{
    return given->params->sample_weights ? given->params->sample_weights[row] : 1;
}

static void add_variable(pair_totals *totals, int sign, double alpha, double bound, double gradient)
{
    require(alpha >= 0 && alpha <= bound * (1 + BOUND_ROUNDING), "%.17g is not from 0 to %.17g", alpha, bound);
    bool can_grow = alpha < bound * (1 - BOUND_ROUNDING);
    extremes *seen = &totals->by_sign[sign < 0];
    if (sign > 0 ? can_grow : alpha > 0)
        seen->highest = fmax(seen->highest, gradient);
    if (sign > 0 ? alpha > 0 : can_grow)
        seen->lowest = fmin(seen->lowest, gradient);
    totals->support_vectors += alpha > 0;
    totals->bounded += alpha > 0 && !can_grow;
}

static void add_row(pair_totals *totals, const problem *given, const kiln_svm_fit *fit, size_t row, int sign,
                    double beta, double sum)
{
    const kiln_svm_params *params = given->params;
    double label = params->type == KILN_SVM_ONE_CLASS ? 0 : given->labels[row];
    totals->factors[sign < 0] = class_factor(params, label);
    double bound = cost_of(params, fit) * totals->factors[sign < 0] * weight_of(given, row);
    if (kiln_svm_is_regression(params->type)) {
        double epsilon = params->type == KILN_SVM_NU_SVR ? fit->equivalent : params->epsilon;
        add_variable(totals, 1, fmax(beta, 0), bound, label - epsilon - sum);
        add_variable(totals, -1, fmax(-beta, 0), bound, label + epsilon - sum);
        totals->linear += (params->type == KILN_SVM_NU_SVR ? 0 : epsilon * fabs(beta)) - label * beta;
    } else {
        add_variable(totals, sign, sign * beta, bound, (params->type == KILN_SVM_ONE_CLASS ? 0 : sign) - sum);
        totals->linear -= params->type == KILN_SVM_C_SVC ? fabs(beta) : 0;
    }
    totals->quadratic += beta * sum / 2;
    totals->balance += beta;
    totals->magnitude += fabs(beta);
    totals->weight += weight_of(given, row);
}

static bool is_vector(const problem *given, size_t row, feature_row vector)
{
    feature_row own = row_of(given->data, row);
    if (given->model->kernel != KILN_SVM_PRECOMPUTED)
        return squared_distance(own, vector) == 0;
    return feature_at(vector, 0) == (given->data->first_index == 0 ? feature_at(own, 0) : (double)row + 1);
}

/* The class's support vectors are those from `vector` up to `end`. */
static void add_class(pair_totals *totals, const problem *given, size_t own, size_t vector, size_t end)
{
    const kn_libsvm_model *model = given->model;
    const kiln_svm_data vectors = kn_sparse_view(&model->vectors);
    for (size_t row = 0; row < given->data->rows; row++) {
        if (weight_of(given, row) == 0 || (model->labels && given->labels[row] != model->labels[own]))
            continue;
        double decisions[REFERENCE_PAIRS];
        reference_decisions(decisions, model, row_of(given->data, row));
        bool supports = vector < end && is_vector(given, row, row_of(&vectors, vector));
        for (size_t column = 0; column + 1 < model->classes; column++) {
            size_t other = column + (column >= own);
            size_t pair = pair_of(model->classes, own, other);
            add_row(&totals[pair], given, kiln_svm_model_fit(given->trained, pair), row, own < other ? 1 : -1,
                    supports ? model->coefficients[vector * (model->classes - 1) + column] : 0,
                    decisions[pair] + model->rho[pair]);
        }
        vector += supports;
    }
    require(vector == end, "support vector %zu is not a later row of class %zu", vector, own);
}

static void require_stationary(const pair_totals *totals, const kiln_svm_params *params, const kiln_svm_fit *fit)
{
    double tolerance = 2 * params->tolerance * (params->type == KILN_SVM_NU_SVC ? fit->equivalent : 1);
    const extremes *sides = totals->by_sign;
    double highest = fmax(sides[0].highest, sides[1].highest);
    double lowest = fmin(sides[0].lowest, sides[1].lowest);
    double gap = has_two_constraints(params->type)
                     ? fmax(sides[0].highest - sides[0].lowest, sides[1].highest - sides[1].lowest)
                     : highest - lowest;
    require(fit->converged && gap < tolerance, "the true gap is %g, and the fit's %g", gap, fit->gap);
    require(-fit->rho > highest - tolerance && -fit->rho < lowest + tolerance, "rho is %g, not from %g to %g", fit->rho,
            -lowest, -highest);
}

static void require_constraints(const pair_totals *totals, const kiln_svm_params *params, const kiln_svm_fit *fit)
{
    double cost = cost_of(params, fit) * totals->factors[0];
    double nu = totals->magnitude / (cost * totals->weight);
    if (params->type != KILN_SVM_ONE_CLASS)
        assert_near(totals->balance, 0, 1e-10 * cost);
    if (params->type == KILN_SVM_ONE_CLASS || has_two_constraints(params->type))
        assert_near(nu, params->nu, 1e-9);
    else if (params->type == KILN_SVM_EPSILON_SVR || totals->factors[0] == totals->factors[1])
        assert_near(fit->equivalent, nu, 1e-9);
    else
        assert_true(isnan(fit->equivalent));
}

void require_optimal(const kiln_svm_model *model, const kiln_svm_data *data, const double *labels,
                     const kiln_svm_params *params)
{
    const kn_libsvm_model *contents = &model->contents;
    const problem given = {model, contents, data, labels, params};
    size_t pairs = kn_pair_count(contents->classes);
    pair_totals *totals = test_alloc(pairs, sizeof *totals);
    for (size_t pair = 0; pair < pairs; pair++)
        totals[pair].by_sign[0] = totals[pair].by_sign[1] = (extremes){-HUGE_VAL, HUGE_VAL};
    if (!contents->labels)
        add_class(totals, &given, 0, 0, contents->vectors.rows);
    for (size_t own = 0, first = 0; contents->labels && own < contents->classes; first += contents->class_sizes[own++])
        add_class(totals, &given, own, first, first + contents->class_sizes[own]);

    for (size_t pair = 0; pair < pairs; pair++) {
        const kiln_svm_fit *fit = kiln_svm_model_fit(model, pair);
        double objective = totals[pair].quadratic + totals[pair].linear;
        require_stationary(&totals[pair], params, fit);
        require_constraints(&totals[pair], params, fit);
        assert_near(fit->objective, objective, 1e-5 * fabs(objective));
        assert_near(fit->rho, contents->rho[pair], 0);
        assert_int_equal(fit->support_vectors, totals[pair].support_vectors);
        assert_int_equal(fit->bounded_support_vectors, totals[pair].bounded);
    }
    free(totals);
}
