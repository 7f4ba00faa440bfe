/* Small problems of every type and kernel, on features of any offset and scale, against a plain solver in quadruple
 * precision. KILN_TEST_SWEEP=COUNT[,FIRST] runs more of them, or others. */
#include "reference/plain_svm.h"
#include "support/variants.h"

#include "svm/model/model.h"

enum {
    USUAL_COUNT = 150,
    PLAIN_STEPS = 3000,
    FLOAT_STEPS = 30000,
    FRESH_ROWS = 8,
    WORDS = 48 /* the further features of a sparse problem */
};

static const double objective_tolerance = 1e-4;
static const double value_limit = 1e36; /* on kernel values, as docs/formats.md states it */

typedef struct trial {
    plain_problem problem;
    bool sparse;
    double fresh[FRESH_ROWS][PLAIN_FEATURES];
    plain_solution reference;
} trial;

static double magnitude_of(quadruple value)
{
    return fabs((double)value);
}

static double noise(rng *random)
{
    return rng_uniform(random, -1, 1) + rng_uniform(random, -1, 1);
}

static double some_power_of_ten(rng *random, int64_t least, int64_t most)
{
    return pow(10, (double)rng_between(random, least, most));
}

static double *row_at(trial *own, size_t row)
{
    return row < own->problem.rows ? own->problem.values[row] : own->fresh[row - own->problem.rows];
}

/* Gives the greatest scale. */
static double fill_columns(trial *own, rng *random, size_t columns, const double *signals)
{
    size_t rows = own->problem.rows + FRESH_ROWS;
    double greatest = 0;
    for (size_t column = 0; column < columns; column++) {
        double scale = rng_between(random, 0, 2) ? 1 : some_power_of_ten(random, -6, 9);
        double offset = rng_between(random, 0, 1) ? 0 : some_power_of_ten(random, -6, 9) * rng_uniform(random, -2, 2);
        double far = rng_between(random, 0, 7) ? 0 : some_power_of_ten(random, 3, 9);
        double sentinel = rng_between(random, 0, 7) ? 0 : some_power_of_ten(random, 3, 9) - 1;
        double share = rng_between(random, 0, 2) ? rng_uniform(random, 0.3, 1.5) : 0;
        for (size_t row = 0; row < rows; row++) {
            double value =
                offset + scale * (share * signals[row] + noise(random)) + (rng_between(random, 0, 1) ? far : 0);
            row_at(own, row)[column] = sentinel != 0 && rng_between(random, 0, 6) == 0 ? sentinel : value;
        }
        greatest = fmax(greatest, scale);
    }
    return greatest;
}

static void make_trial(trial *own, uint64_t seed)
{
    rng random = {seed};
    plain_problem *problem = &own->problem;
    kiln_svm_params *params = &problem->params;
    *own = (trial){.problem = {.params = KILN_SVM_PARAMS_INIT, .rows = (size_t)rng_between(&random, 6, PLAIN_ROWS)}};
    params->type = (kiln_svm_type)(seed % 5);
    params->kernel = (kiln_svm_kernel)(seed / 5 % 5);
    params->precision = seed / 25 % 2 ? KILN_SVM_PRECISION_FLOAT_PAIRS : KILN_SVM_PRECISION_AUTO;
    own->sparse = seed / 50 % 3 == 2;
    size_t columns = (size_t)rng_between(&random, 1, 4);
    problem->features = columns + (own->sparse ? WORDS : 0);
    double signals[PLAIN_ROWS + FRESH_ROWS];
    for (size_t row = 0; row < problem->rows + FRESH_ROWS; row++) {
        signals[row] = kiln_svm_is_regression(params->type) ? noise(&random) : row % 2 ? -1 : 1;
        if (row < problem->rows)
            problem->labels[row] = signals[row];
        for (int word = 0; own->sparse && word < 4; word++)
            row_at(own, row)[columns + (size_t)rng_between(&random, 0, WORDS - 1)] = 1;
    }
    double scale = fill_columns(own, &random, columns, signals);
    params->gamma = (rng_between(&random, 0, 1) ? 1 : 1 / (scale * scale)) / (double)problem->features;
    params->c = some_power_of_ten(&random, -1, 2);
    params->nu = rng_uniform(&random, 0.3, 0.8);
    params->degree = (int32_t)rng_between(&random, 2, 3);
    params->coef0 = (double)rng_between(&random, 0, 1);
    plain_fill_kernel(problem, false);
}

/* LIBSVM's rule is absolute, so on tiny kernel values it stops anywhere. The tolerance follows the objective down, for
 * each unit of the coefficients. Gives whether it fell by more than half. */
static bool lower_tolerance(trial *own, double objective, double total)
{
    double *tolerance = &own->problem.params.tolerance;
    double before = *tolerance;
    *tolerance = fmin(before, fmax(1e-3 * fabs(objective) / total, 1e-14));
    return *tolerance < before / 2;
}

static void solve_reference(trial *own)
{
    plain_solve(&own->reference, &own->problem, true, 0, PLAIN_STEPS);
    double total = 0;
    for (size_t row = 0; row < own->problem.rows; row++)
        total += magnitude_of(own->reference.coefficients[row]);
    lower_tolerance(own, (double)own->reference.objective, total);
}

/* Gives the samples as Kiln takes them. The arrays last until the next call. */
static kiln_svm_data data_of(trial *own, size_t rows)
{
    static double values[(PLAIN_ROWS + FRESH_ROWS) * PLAIN_FEATURES];
    static int32_t indices[KN_COUNT_OF(values)];
    static uint64_t starts[PLAIN_ROWS + FRESH_ROWS + 1];
    const plain_problem *problem = &own->problem;
    bool precomputed = problem->params.kernel == KILN_SVM_PRECOMPUTED;
    size_t columns = precomputed ? problem->rows : problem->features;
    size_t count = 0;
    for (size_t row = 0; row < rows; starts[++row] = count) {
        for (size_t i = 0; i < columns; i++) {
            values[count] =
                precomputed ? (double)plain_kernel(problem, row_at(own, row), problem->values[i]) : row_at(own, row)[i];
            indices[count] = (int32_t)i;
            count += !own->sparse || values[count] != 0;
        }
    }
    return own->sparse ? kiln_svm_sparse(KILN_F64, values, indices, starts, rows, columns)
                       : kiln_svm_dense(KILN_F64, values, rows, columns);
}

/* Gives each support vector's coefficient to the first row that equals it and has none yet. */
static void take_coefficients(quadruple *coefficients, const trial *own, const kn_libsvm_model *model)
{
    const plain_problem *problem = &own->problem;
    kiln_svm_data vectors = kn_sparse_view(&model->vectors);
    for (uint64_t vector = 0; vector < vectors.rows; vector++) {
        double dense[PLAIN_FEATURES + 1] = {0};
        for (uint64_t at = vectors.row_starts[vector]; at < vectors.row_starts[vector + 1]; at++)
            dense[vectors.indices[at]] = ((const double *)vectors.values)[at];
        size_t row = model->kernel == KILN_SVM_PRECOMPUTED ? (size_t)dense[0] - 1 : 0;
        for (bool found = model->kernel == KILN_SVM_PRECOMPUTED; !found; row += !found) {
            require(row < problem->rows, "support vector %d is no row", (int)vector);
            found = coefficients[row] == 0 &&
                    (!model->labels || (problem->labels[row] > 0) == (vector < model->class_sizes[0]));
            for (size_t i = 0; i < problem->features; i++)
                found = found && dense[i + 1] == problem->values[row][i];
        }
        coefficients[row] = (quadruple)model->coefficients[vector];
    }
}

static double scale_of(const plain_solution *solution, const plain_problem *problem)
{
    if (problem->params.type == KILN_SVM_NU_SVC)
        return magnitude_of(solution->margin);
    return problem->params.type == KILN_SVM_ONE_CLASS ? magnitude_of(solution->rho) : 1;
}

static double greatest_value(const trial *own)
{
    double greatest = 0;
    for (size_t row = 0; row < own->problem.rows; row++)
        greatest = fmax(greatest, magnitude_of(own->problem.kernel[row][row]));
    return greatest;
}

/* The optimum is the better of a cold start's and of going on from the solution. A kernel that is not positive has
 * several optima, so there it is the second. Rounding to double makes a large precomputed kernel one of those. */
static plain_solution optimum_near(const plain_solution *solution, const trial *own)
{
    plain_solution best = *solution;
    plain_solve(&best, &own->problem, false, own->problem.params.tolerance / 1000, PLAIN_STEPS);
    kiln_svm_kernel kernel = own->problem.params.kernel;
    bool is_convex = kernel != KILN_SVM_SIGMOID && (kernel != KILN_SVM_PRECOMPUTED || greatest_value(own) < 1e10);
    return is_convex && own->reference.objective < best.objective ? own->reference : best;
}

/* A nu-SVC with no margin, or a one-class model around the origin, has no boundary that is better than another. */
static bool is_degenerate(const plain_solution *best, const trial *own)
{
    return magnitude_of(best->objective) < 1e-10 || scale_of(best, &own->problem) < 1e-10;
}

static bool is_near(quadruple objective, const plain_solution *best)
{
    return magnitude_of(objective - best->objective) <= objective_tolerance * magnitude_of(best->objective);
}

/* A decision within this of zero may go either way. */
static double boundary_width(const plain_solution *best, const trial *own)
{
    return fmax(0.05 * scale_of(best, &own->problem), 2 * own->problem.params.tolerance);
}

/* Tells whether some decision is off by more than the whole margin, so its sign is luck. */
static bool is_unsettled(const plain_solution *solution, const trial *own)
{
    return magnitude_of(solution->gap) > 2 * scale_of(solution, &own->problem);
}

/* Counts the rows whose decision has the wrong sign, of those that lie clearly on one side. */
static int wrong_signs(const plain_solution *solution, const plain_solution *best, const trial *own)
{
    int wrong = 0;
    for (size_t row = 0; row < own->problem.rows; row++) {
        quadruple right = best->sums[row] - best->rho;
        wrong +=
            magnitude_of(right) > boundary_width(best, own) && (solution->sums[row] > solution->rho) != (right > 0);
    }
    return wrong;
}

static void check_predictions(trial *own, const kiln_svm_model *model, const quadruple *coefficients)
{
    const plain_problem *problem = &own->problem;
    double labels[PLAIN_ROWS + FRESH_ROWS];
    double decisions[PLAIN_ROWS + FRESH_ROWS];
    kiln_svm_data data = data_of(own, problem->rows + FRESH_ROWS);
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = problem->params.precision;
    kiln_svm_predictor *predictor = NULL;
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, &params));
    kiln_status status = kiln_svm_predict(predictor, labels, decisions, &data);
    kiln_svm_predictor_destroy(&predictor);
    assert_ok(status);
    for (size_t row = 0; row < data.rows; row++) {
        quadruple decision = -(quadruple)model->contents.rho[0];
        double terms = fabs(model->contents.rho[0]);
        for (size_t i = 0; i < problem->rows; i++) {
            quadruple term = coefficients[i] * plain_kernel(problem, row_at(own, row), problem->values[i]);
            decision += term;
            terms += magnitude_of(term);
        }
        bool is_tie = magnitude_of(decision) <= 0x1p-48 * terms;
        require(kiln_svm_is_regression(problem->params.type) || is_tie || labels[row] == (decision > 0 ? 1 : -1),
                "row %zu has the label %g, and the decision %g", row, labels[row], (double)decision);
        double scale = problem->params.type == KILN_SVM_ONE_CLASS ? terms : 1;
        require(magnitude_of(decision - (quadruple)decisions[row]) <=
                    5e-3 * scale + 1e-5 * magnitude_of(decision) + 0x1p-48 * terms,
                "row %zu has the decision %.9g, not %.9g", row, decisions[row], (double)decision);
    }
}

/* Gives false if the problem has no solution to compare with. */
static bool check_model(trial *own, const kiln_svm_model *model)
{
    const plain_problem *problem = &own->problem;
    const kiln_svm_fit *fit = kiln_svm_model_fit(model, 0);
    quadruple coefficients[PLAIN_ROWS] = {0};
    take_coefficients(coefficients, own, &model->contents);
    check_predictions(own, model, coefficients);
    quadruple margin = problem->params.type == KILN_SVM_NU_SVC ? 1 / (quadruple)fit->equivalent : 1;
    plain_solution solution = {0};
    for (size_t row = 0; row < problem->rows; row++)
        solution.coefficients[row] = coefficients[row] * margin;
    plain_solve(&solution, problem, false, 0, 0);
    plain_solution best = optimum_near(&solution, own);
    if (is_degenerate(&best, own))
        return false;
    quadruple reported = (quadruple)fit->objective * margin * margin;
    require(is_near(solution.objective, &best) && is_near(reported, &best),
            "the objective is %.9g, is reported as %.9g, and should be %.9g; the gap is %g for a tolerance of %g",
            (double)solution.objective, (double)reported, (double)best.objective, (double)solution.gap,
            problem->params.tolerance);
    /* The plain solver's steps may run out far from the optimum's sums. Then the conditions of optimality decide. */
    if (best.gap > solution.gap)
        best = solution;
    require(magnitude_of(best.gap) <= boundary_width(&best, own), "the gap is %g", (double)best.gap);
    for (size_t row = 0; row < problem->rows; row++) {
        solution.sums[row] = 0;
        for (size_t i = 0; i < problem->rows; i++)
            solution.sums[row] += margin * coefficients[i] * problem->kernel[row][i];
    }
    solution.rho = margin * (quadruple)fit->rho;
    require(wrong_signs(&solution, &best, own) == 0, "%d decisions have the wrong sign",
            wrong_signs(&solution, &best, own));
    return true;
}

/* A refusal names a feature, and the problem must be one that kernel values in floats, as LIBSVM has them, get wrong.
 */
static void check_refusal(trial *own, kiln_status status)
{
    static plain_problem rounded;
    require(status == KILN_ERR_UNSUPPORTED || status == KILN_ERR_NOT_CONVERGED, "%s", kiln_last_error());
    require(strstr(kiln_last_error(), "feature ") || strstr(kiln_last_error(), "no margin"), "%s", kiln_last_error());
    rounded = own->problem;
    plain_fill_kernel(&rounded, true);
    plain_solution floats = {0};
    plain_solve(&floats, &rounded, true, rounded.params.tolerance, FLOAT_STEPS);
    plain_solution evaluated = floats;
    plain_solve(&evaluated, &own->problem, false, 0, 0);
    evaluated.rho = floats.rho;
    plain_solution best = optimum_near(&evaluated, own);
    require(is_degenerate(&best, own) || greatest_value(own) > value_limit || is_unsettled(&evaluated, own) ||
                !is_near(floats.objective, &best) || !is_near(evaluated.objective, &best) ||
                wrong_signs(&evaluated, &best, own) > 0,
            "floats reach %.9g, but: %s", (double)best.objective, kiln_last_error());
}

/* Where the plain solver's steps ran out, only the first model shows how small the objective is. */
static kiln_status train(trial *own, kiln_svm_model **model)
{
    kiln_svm_data data = data_of(own, own->problem.rows);
    KILN_TRY(kiln_svm_train(queue, model, &data, own->problem.labels, &own->problem.params));
    const kiln_svm_fit *fit = kiln_svm_model_fit(*model, 0);
    double total = 0;
    for (uint64_t i = 0; i < (*model)->contents.vectors.rows; i++)
        total += fabs((*model)->contents.coefficients[i]);
    total *= own->problem.params.type == KILN_SVM_NU_SVC ? fabs(fit->equivalent) : 1;
    if (!lower_tolerance(own, fit->objective, total))
        return KILN_OK;
    kiln_svm_model_destroy(model);
    return kiln_svm_train(queue, model, &data, own->problem.labels, &own->problem.params);
}

static void check_problems(uint64_t first, uint64_t count)
{
    static trial own;
    int refused = 0;
    int degenerate = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        make_trial(&own, seed);
        solve_reference(&own);
        describe_case("problem %d, -s %d -t %d", (int)seed, own.problem.params.type, own.problem.params.kernel);
        kiln_svm_model *model = NULL;
        kiln_status status = train(&own, &model);
        if (status == KILN_OK)
            degenerate += !check_model(&own, model);
        else
            check_refusal(&own, status);
        refused += status != KILN_OK;
        kiln_svm_model_destroy(&model);
    }
    print_message("of %d problems, %d were refused and %d had no one boundary\n", (int)count, refused, degenerate);
}

static void each_result_is_right_or_a_clear_refusal(void **state)
{
    (void)state;
    char *rest = NULL;
    const char *wanted = kn_env("KILN_TEST_SWEEP");
    uint64_t count = wanted ? strtoull(wanted, &rest, 10) : small_cases_only() ? 25 : USUAL_COUNT;
    check_problems(rest && *rest == ',' ? strtoull(rest + 1, NULL, 10) : 0, count);
}

/* In the gpu family, this problem ends with an alpha 5e-14 below its bound, and its kernel values reach 1e16. */
static void an_alpha_next_to_its_bound_is_not_rounded(void **state)
{
    (void)state;
    check_problems(1600, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_result_is_right_or_a_clear_refusal),
                                       cmocka_unit_test(an_alpha_next_to_its_bound_is_not_rounded)};
    return RUN_FOR_EACH_GROUP_SIZE(tests);
}
