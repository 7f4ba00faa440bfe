/* Making a model out of a solution. */
#include "svm/train/train.h"

#include "base/arith.h"
#include "base/number.h"
#include "svm/predict/exact_model.h"

#include <inttypes.h>
#include <math.h>

enum {
    RHO_SAMPLES = 7
};

/* Sharing a point's alpha out among its rows has rounding errors of up to this share of a bound. */
static const double rounding = 1e-12;

typedef struct assembly {
    kiln_svm_model *model;
    const kn_solution *solution;
    const kn_problem **problems; /* The problem of each of the model's pairs. */
    double *scales;
    double *weight_before; /* For each point, the weight of its rows that have been added so far. */
    kn_bytes coefficients;
    uint64_t vector_count;
    kn_sparse_room room; /* This is where the support vectors go. */
} assembly;

static double equivalent_of(const kn_solution *solution, const kn_problem *problem, kn_boundary boundary,
                            double magnitude)
{
    const kn_side *sides = problem->sides;
    if (kn_has_separate_sides(solution->type))
        return solution->type == KILN_SVM_NU_SVC ? 1 / boundary.margin : 0 - boundary.margin;
    if (solution->type == KILN_SVM_ONE_CLASS || sides[0].cost != sides[1].cost)
        return (double)NAN;
    double weight = 0;
    for (unsigned side = 0; side < kn_block_count(problem); side++)
        weight += solution->class_weights[sides[side].block];
    return magnitude / (sides[0].cost * weight);
}

/* Fills in all of a fit but its counts of support vectors. */
static kiln_svm_fit fit_of(const kn_solution *solution, const kn_problem *problem, kn_boundary boundary)
{
    double magnitude = 0;
    double objective = kn_objective_of(solution->set, problem, &magnitude);
    return (kiln_svm_fit){.objective = objective * boundary.scale * boundary.scale,
                          .rho = boundary.rho * boundary.scale,
                          .gap = problem->gap,
                          .equivalent = equivalent_of(solution, problem, boundary, magnitude),
                          .iterations = problem->iterations,
                          .converged = problem->converged};
}

static kiln_status describe_pairs(assembly *job)
{
    const kn_solution *solution = job->solution;
    kiln_svm_model *model = job->model;
    size_t pairs = kn_pair_count(model->contents.classes);
    KILN_TRY(KN_NEW(model->fits, pairs));
    KILN_TRY(KN_NEW(model->contents.rho, pairs));
    KILN_TRY(KN_NEW(job->scales, pairs));
    job->problems = kn_allocate(pairs, sizeof(kn_problem *));
    if (!job->problems)
        return KILN_ERR_OUT_OF_MEMORY;
    for (size_t i = 0, pair = 0; i < solution->count; i++) {
        const kn_problem *problem = &solution->problems[i];
        if (kiln_svm_is_classifier(solution->type) && !kn_is_in_model(solution, problem))
            continue;
        kn_boundary boundary = kn_boundary_of(solution, problem);
        model->fits[pair] = fit_of(solution, problem, boundary);
        if (!isfinite(model->fits[pair].objective + model->fits[pair].rho))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm: the sums of kernel values overflow; scale the data, or lower C");
        model->contents.rho[pair] = model->fits[pair].rho;
        job->scales[pair] = boundary.scale;
        job->problems[pair++] = problem;
    }
    return KILN_OK;
}

/* Tells whether rows whose bounds add up to `bounds` leave nothing of an alpha but a rounding error. */
static bool is_used_up(double alpha, double bounds)
{
    return alpha - bounds <= rounding * bounds;
}

/* The rows of a point take its alpha in their order, each up to its own bound. The last to take any gets the exact
 * remainder, since with huge kernel values even `rounding` would move decisions. */
static double share_of(assembly *job, size_t pair, unsigned side, uint32_t row)
{
    const kn_side *own = &job->problems[pair]->sides[side];
    uint32_t point = job->solution->set->point_of[row];
    double beta = kn_beta_at(job->problems[pair], side, point - own->first);
    if (beta == 0)
        return 0;
    double weight = job->solution->row_weights[row];
    double weight_after = job->weight_before[point] + weight;
    double taken = own->cost * job->weight_before[point];
    double through = own->cost * weight_after;
    if (is_used_up(fabs(beta), taken))
        return 0;
    double bound = own->cost * weight;
    double left = fabs(beta) - taken;
    job->model->fits[pair].support_vectors++;
    job->model->fits[pair].bounded_support_vectors += left >= bound - rounding * (bound + taken);
    bool is_last = is_used_up(fabs(beta), through) || weight_after >= own->weights[point - own->first];
    /* Where the alpha is exactly at a bound, the subtraction adds nothing but its own rounding error. */
    return copysign(is_last && fabs(beta) != through ? left : bound, beta) * job->scales[pair];
}

static kiln_status copy_some_vectors(void *user, uint64_t first, uint64_t end)
{
    const assembly *job = user;
    const kiln_svm_data data = job->solution->set->data;
    const uint64_t *starts = (const void *)job->model->contents.vectors.row_starts.data;
    const kn_sparse_room room = job->room;
    for (uint64_t vector = first; vector < end; vector++) {
        kn_svm_row span = kn_svm_row_of(&data, job->model->support_rows[vector]);
        for (uint64_t at = span.first, to = starts[vector], stop = starts[vector + 1]; to < stop; at++) {
            double value = kn_svm_value(&data, at);
            room.indices[to] = kn_svm_index(&data, span, at);
            room.values[to] = value;
            to += value != 0;
        }
    }
    return KILN_OK;
}

/* The statistics have the length of each row, so threads can copy the support vectors straight to their places. */
static kiln_status copy_vectors(assembly *job)
{
    const kn_training_set *set = job->solution->set;
    kn_sparse *vectors = &job->model->contents.vectors;
    uint64_t total = 0;
    kn_bytes_append(&vectors->row_starts, &total, sizeof total);
    for (uint64_t vector = 0; vector < job->vector_count; vector++) {
        total += set->stats.counts[job->model->support_rows[vector]];
        kn_bytes_append(&vectors->row_starts, &total, sizeof total);
    }
    KILN_TRY(kn_bytes_status(&vectors->row_starts));
    KILN_TRY(kn_sparse_reserve(vectors, &job->room, total));
    uint64_t values = KN_MAX(total, kn_svm_stored(&set->data) / set->row_count * job->vector_count);
    KILN_TRY(kn_run_pass(copy_some_vectors, job, job->vector_count, values, set->threads));
    kn_sparse_commit_rows(vectors);
    return KILN_OK;
}

static kiln_status add_vectors(assembly *job)
{
    kn_libsvm_model *model = &job->model->contents;
    if (model->kernel != KILN_SVM_PRECOMPUTED && job->vector_count > 0)
        return copy_vectors(job);
    for (uint64_t vector = 0; vector < job->vector_count; vector++) {
        kn_sparse_add(&model->vectors, 0, kn_svm_serial(&job->solution->set->data, job->model->support_rows[vector]));
        KILN_TRY(kn_sparse_end_row(&model->vectors));
    }
    return KILN_OK;
}

/* `own` is the row's class in the model. */
static kiln_status add_row(assembly *job, size_t own, uint32_t row)
{
    kn_libsvm_model *model = &job->model->contents;
    size_t columns = model->classes - 1;
    double *coefficients = (void *)kn_bytes_reserve(&job->coefficients, columns * sizeof(double));
    KILN_TRY(kn_bytes_status(&job->coefficients));
    bool supports = false;
    for (size_t column = 0; column < columns; column++) {
        size_t other = column + (column >= own);
        coefficients[column] = share_of(job, kn_pair_number(model->classes, own, other), other < own, row);
        supports = supports || coefficients[column] != 0;
    }
    job->weight_before[job->solution->set->point_of[row]] += job->solution->row_weights[row];
    if (!supports)
        return KILN_OK;
    kn_bytes_commit(&job->coefficients, coefficients + columns);
    if (model->class_sizes)
        model->class_sizes[own]++;
    job->model->support_rows[job->vector_count++] = row;
    return KILN_OK;
}

static kiln_status list_classes(kn_libsvm_model *model, const kn_solution *solution)
{
    const kn_classes *classes = &solution->set->classes;
    KILN_TRY(KN_NEW(model->labels, classes->count));
    KILN_TRY(KN_NEW(model->class_sizes, classes->count));
    model->classes = 0;
    for (uint32_t c = 0; c < classes->count; c++)
        if (solution->class_weights[c] > 0)
            model->labels[model->classes++] = classes->labels[c];
    /* A fold with no rows to learn from predicts the first class. */
    if (model->classes == 0)
        model->labels[model->classes++] = classes->labels[0];
    return KILN_OK;
}

static kiln_status assemble(assembly *job)
{
    const kn_solution *solution = job->solution;
    const kn_classes *classes = &solution->set->classes;
    if (kiln_svm_is_classifier(solution->type))
        KILN_TRY(list_classes(&job->model->contents, solution));
    KILN_TRY(describe_pairs(job));
    KILN_TRY(KN_NEW(job->model->support_rows, solution->set->row_count));
    KILN_TRY(KN_NEW(job->weight_before, solution->set->point_count));
    for (uint32_t c = 0, own = 0; c < classes->count; c++) {
        for (uint32_t i = classes->starts[c]; i < classes->starts[c + 1]; i++)
            if (solution->row_weights[classes->rows[i]] > 0)
                KILN_TRY(add_row(job, own, classes->rows[i]));
        own += solution->class_weights[c] > 0;
    }
    return add_vectors(job);
}

/* Gives the model's own decision at a point, less the solver's, which it puts in `solved`. */
static double deviation_at(double *solved, const assembly *job, const kn_exact_model *exact, const size_t classes[2],
                           uint32_t point)
{
    size_t pair = kn_pair_number(exact->model->classes, classes[0], classes[1]);
    const kn_side *side = &job->problems[pair]->sides[0];
    const kn_training_set *set = job->solution->set;
    *solved =
        (side->sums[point] + kn_target_at(set, side->first + point)) * job->scales[pair] - job->model->fits[pair].rho;
    return kn_exact_decision(exact, classes[0], classes[1], &set->data, set->rows[side->first + point], NULL) - *solved;
}

/* The coefficients are rounded as they are shared out and scaled. With huge kernel values that moves every decision,
 * which rho has to follow. */
static kiln_status refit_rho(const assembly *job, const kn_exact_model *exact, const size_t classes[2],
                             double tolerance)
{
    size_t pair = kn_pair_number(exact->model->classes, classes[0], classes[1]);
    const kn_problem *problem = job->problems[pair];
    double magnitude = 0;
    kn_objective_of(job->solution->set, problem, &magnitude);
    double limit = fmax(tolerance, 1e-5 * problem->scale);
    if (!problem->float_error.is_shifted && 0x1p-29 * problem->float_error.bound * magnitude < limit / 16)
        return KILN_OK;
    double deviations[RHO_SAMPLES];
    double solved[RHO_SAMPLES];
    double sorted[RHO_SAMPLES];
    size_t count = KN_MIN(problem->sides[0].count, RHO_SAMPLES);
    for (size_t i = 0; i < count; i++)
        sorted[i] = deviations[i] =
            deviation_at(&solved[i], job, exact, classes, (uint32_t)(i * problem->sides[0].count / count));
    double shift = 0;
    double spread = kn_median_deviation(sorted, count, &shift);
    /* The median hides a minority of points, so each must also keep at least half of its distance from the boundary. */
    for (size_t i = 0; i < count; i++)
        spread = fmax(spread, fabs(deviations[i] - shift) - fabs(solved[i]) / 2);
    double *rho = &job->model->contents.rho[pair];
    job->model->fits[pair].rho = *rho += shift;
    if (job->solution->is_fold ||
        spread + 0x1p-53 * fabs(*rho) <= fmax(limit, problem->scale / 1024) * fabs(job->scales[pair]))
        return KILN_OK;
    kn_largest largest = kn_largest_value(job->solution->set);
    return KN_FAIL(KILN_ERR_UNSUPPORTED,
                   "svm: a model's numbers have too few digits for feature %" PRId32
                   ", with values up to %s; scale the data",
                   largest.index, kn_number(largest.value).text);
}

static kiln_status refit_rhos(const assembly *job, double tolerance)
{
    const kn_libsvm_model *model = &job->model->contents;
    if (model->kernel == KILN_SVM_RBF || model->kernel == KILN_SVM_SIGMOID)
        return KILN_OK;
    kn_exact_model exact;
    kiln_status status = kn_exact_model_init(&exact, model);
    for (size_t one = 0; one < model->classes; one++)
        for (size_t other = one + 1; other < model->classes && status == KILN_OK; other++)
            status = refit_rho(job, &exact, (const size_t[]){one, other}, tolerance);
    kn_exact_model_release(&exact);
    return status;
}

kiln_status kn_model_assemble(kiln_svm_model **model, const kn_solution *solution, const kiln_svm_params *params)
{
    KILN_TRY(KN_NEW(*model, 1));
    (*model)->contents = (kn_libsvm_model){.type = params->type,
                                           .kernel = params->kernel,
                                           .degree = params->degree,
                                           .gamma = params->gamma,
                                           .coef0 = params->coef0,
                                           .classes = 2};
    assembly job = {.model = *model, .solution = solution};
    kiln_status status = assemble(&job);
    (*model)->contents.coefficients = (void *)job.coefficients.data;
    if (status == KILN_OK)
        status = refit_rhos(&job, params->tolerance);
    free(job.problems);
    free(job.scales);
    free(job.weight_before);
    return status;
}
