#include "svm/solver/solution.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

static const double sum_precision = 1e-10; /* The precision of float pairs over many rounds, with a margin. */
static const double rounding = 1e-13;      /* The relative error of a side's sum of alphas. */

static kiln_status weigh(kn_solution *solution, const double *weights, kn_fold fold)
{
    const kn_training_set *set = solution->set;
    KILN_TRY(KN_NEW(solution->row_weights, set->row_count));
    KILN_TRY(KN_NEW(solution->point_weights, set->point_count));
    KILN_TRY(KN_NEW(solution->class_weights, set->classes.count));
    for (uint32_t row = 0; row < set->row_count; row++) {
        double weight = weights ? weights[row] : 1;
        if (weight == 0 || kn_is_held_out(fold, row))
            continue;
        solution->row_weights[row] = weight;
        solution->point_weights[set->point_of[row]] += weight;
        solution->class_weights[set->classes.class_of[row]] += weight;
    }
    return KILN_OK;
}

/* The side's arrays start at `*stored`, which is moved past them. */
static kn_side side_for(const kn_solution *solution, uint32_t block, uint64_t *stored)
{
    const uint32_t *starts = solution->set->starts;
    kn_side side = {.block = block,
                    .first = starts[block],
                    .count = starts[block + 1] - starts[block],
                    .weights = solution->point_weights + starts[block],
                    .alphas = solution->alphas + *stored,
                    .sums = solution->sums + *stored,
                    .pending = solution->pending + *stored};
    *stored += side.count;
    return side;
}

static void lay_out_problems(const kn_solution *solution)
{
    kn_problem *problem = solution->problems;
    uint64_t stored = 0;
    if (!kiln_svm_is_classifier(solution->type)) {
        problem->sides[0] = problem->sides[1] = side_for(solution, 0, &stored);
        problem->sides[1].alphas += stored;
        problem->sides[1].count = solution->type == KILN_SVM_ONE_CLASS ? 0 : problem->sides[0].count;
    }
    for (uint32_t a = 0; a < solution->set->classes.count; a++) {
        for (uint32_t b = a + 1; b < solution->set->classes.count; b++, problem++) {
            problem->sides[0] = side_for(solution, a, &stored);
            problem->sides[1] = side_for(solution, b, &stored);
        }
    }
}

kiln_status kn_solution_init(kn_solution *solution, const kn_training_set *set, kiln_svm_type type,
                             const kn_solution *whole, kn_fold fold)
{
    uint64_t classes = set->classes.count;
    bool classifier = kiln_svm_is_classifier(type);
    *solution = (kn_solution){.set = set,
                              .type = type,
                              .is_fold = fold.fold_of != NULL,
                              .c = whole ? whole->c : 0,
                              .count = classifier ? (size_t)(classes * (classes - 1) / 2) : 1,
                              .stored = (classifier ? classes - 1 : 2) * set->point_count};
    KILN_TRY(weigh(solution, whole ? whole->row_weights : set->weights, fold));
    KILN_TRY(KN_NEW(solution->problems, solution->count));
    KILN_TRY(KN_NEW(solution->alphas, solution->stored));
    KILN_TRY(KN_NEW(solution->sums, solution->stored));
    KILN_TRY(KN_NEW(solution->pending, solution->stored));
    lay_out_problems(solution);
    if (whole) {
        memcpy(solution->alphas, whole->alphas, (size_t)solution->stored * sizeof(double));
        memcpy(solution->sums, whole->sums, (size_t)solution->stored * sizeof(double));
    }
    for (uint32_t point = 0; !whole && set->is_regression && point < set->point_count; point++)
        solution->sums[point] = -kn_target_at(set, point);
    return KILN_OK;
}

void kn_solution_release(kn_solution *solution)
{
    free(solution->row_weights);
    free(solution->point_weights);
    free(solution->class_weights);
    free(solution->problems);
    free(solution->alphas);
    free(solution->sums);
    free(solution->pending);
    *solution = (kn_solution){0};
}

double kn_class_factor(const kiln_svm_params *params, int32_t label)
{
    double factor = 1;
    for (size_t i = 0; params->type == KILN_SVM_C_SVC && i < params->class_weight_count; i++)
        if (params->class_weights[i].label == label)
            factor *= params->class_weights[i].weight;
    return factor;
}

/* Gives the multiple of a solution, from 1 to `most`, that has the best objective. */
static double best_multiple(const kn_training_set *set, const kn_problem *problem, double most)
{
    double quadratic = 0;
    double linear = 0;
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++) {
            double beta = kn_sign_of(side) * own->alphas[i];
            double target = kn_target_at(set, own->first + i);
            quadratic += beta * (own->sums[i] + target);
            linear += beta * (own->linear_term + target);
        }
    }
    return linear >= most * quadratic ? most : KN_MAX(linear / quadratic, 1);
}

/* A greater C starts from a multiple of the solution, whose sums need no kernel values. */
static void raise_costs(const kn_solution *solution, kn_problem *problem, const double costs[2], double ratio)
{
    const kn_training_set *set = solution->set;
    double multiple = solution->type == KILN_SVM_NU_SVR ? ratio : best_multiple(set, problem, ratio);
    for (unsigned side = 0; side < 2; side++) {
        kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++) {
            double bound = costs[side] * own->weights[i];
            bool stays_bounded = multiple == ratio && own->alphas[i] == kn_bound_of(own, i);
            own->alphas[i] = stays_bounded ? bound : KN_MIN(multiple * own->alphas[i], bound);
            if (side < kn_block_count(problem))
                own->sums[i] = multiple * own->sums[i] + (multiple - 1) * kn_target_at(set, own->first + i);
        }
    }
    problem->growth = KN_MAX(problem->growth, 1) * multiple;
}

/* A regression's sums are rounded to the precision of its targets, and that error is multiplied with them. Before it
 * can matter, they are added up anew. */
static void refresh_sums(const kn_training_set *set, kn_problem *problem, double eps)
{
    const kn_side *sides = problem->sides;
    double greatest = 0;
    for (uint32_t point = 0; set->is_regression && point < set->point_count; point++)
        greatest = fmax(greatest, fabs(kn_target_at(set, point)));
    if (problem->growth * greatest * sum_precision < eps)
        return;
    for (uint32_t point = 0; point < set->point_count; point++) {
        sides[0].sums[point] = -kn_target_at(set, point);
        sides[0].pending[point] = sides[0].alphas[point] - sides[1].alphas[point];
    }
    problem->has_pending = true;
    problem->growth = 1;
}

/* Gives the value that each side's alphas must add up to. */
static double total_for(const kn_solution *solution, const kn_problem *problem, double nu, const double totals[2])
{
    double positive = solution->class_weights[problem->sides[0].block];
    double negative = solution->class_weights[problem->sides[1].block];
    if (solution->type == KILN_SVM_ONE_CLASS)
        return nu * positive;
    if (solution->type == KILN_SVM_NU_SVR)
        return problem->sides[0].cost * nu * positive / 2;
    /* A fold may not have the rows for a nu that the whole set allows. */
    if (solution->type == KILN_SVM_NU_SVC)
        return fmin(nu * (positive + negative) / 2, fmin(positive, negative));
    return fmin(totals[0], totals[1]);
}

static void set_up_problem(const kn_solution *solution, kn_problem *problem, const kiln_svm_params *params, double c)
{
    const int32_t *labels = solution->set->classes.labels;
    const double costs[] = {c * kn_class_factor(params, labels[problem->sides[0].block]),
                            c * kn_class_factor(params, labels[problem->sides[1].block])};
    if (solution->c > 0 && c > solution->c) {
        raise_costs(solution, problem, costs, c / solution->c);
        refresh_sums(solution->set, problem, params->tolerance);
    }
    problem->max_iterations = params->max_iterations ? params->max_iterations : UINT64_MAX;
    double linear_term = params->type == KILN_SVM_C_SVC         ? 1
                         : params->type == KILN_SVM_EPSILON_SVR ? -params->epsilon
                                                                : 0;
    double totals[2] = {0, 0};
    for (unsigned side = 0; side < 2; side++) {
        problem->sides[side].cost = costs[side];
        problem->sides[side].linear_term = kn_sign_of(side) * linear_term;
        totals[side] = solution->c > 0 ? kn_problem_clip(problem, side) : 0;
    }
    double total = total_for(solution, problem, params->nu, totals);
    for (unsigned side = 0; side < 2; side++)
        if (fabs(total - totals[side]) > rounding * total)
            kn_problem_shift(problem, side, total - totals[side]);
}

void kn_solution_set_up(kn_solution *solution, const kiln_svm_params *params)
{
    double c = params->type == KILN_SVM_NU_SVC || params->type == KILN_SVM_ONE_CLASS ? 1 : params->c;
    for (size_t i = 0; i < solution->count; i++)
        set_up_problem(solution, &solution->problems[i], params, c);
    solution->c = c;
}

double kn_objective_of(const kn_training_set *set, const kn_problem *problem, double *magnitude)
{
    double objective = 0;
    *magnitude = 0;
    for (unsigned side = 0; side < kn_block_count(problem); side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++) {
            double beta = kn_beta_at(problem, side, i);
            if (beta == 0)
                continue;
            objective += beta * (own->sums[i] - kn_target_at(set, own->first + i)) / 2;
            *magnitude += fabs(beta);
        }
    }
    return objective - problem->sides[0].linear_term * *magnitude;
}

kn_boundary kn_boundary_of(const kn_solution *solution, const kn_problem *problem)
{
    double gradients[2];
    kn_common_gradients(gradients, problem, kn_has_separate_sides(solution->type));
    kn_boundary boundary = {
        .rho = 0 - (gradients[0] + gradients[1]) / 2, .scale = 1, .margin = (gradients[1] - gradients[0]) / 2};
    if (solution->type == KILN_SVM_NU_SVC && fabs(boundary.margin) > KN_LEAST_MARGIN)
        boundary.scale = 1 / boundary.margin;
    return boundary;
}
