/* Verifying the device's solutions. The feature transform bounds the error of one kernel value, and with the alphas
 * that bounds the error of a sum. Where this bound does not prove a problem right, some of its sums are computed again.
 * One problem of every call is checked in any case. */
#include "svm/solver/host_problem.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
    ROUTINE_POINTS = 2,
    SAMPLED_POINTS = 16,
    MILD_EXCESS = 8,     /* A bound within this factor of the limit needs only the routine points. */
    CHEAP_COST = 1 << 15 /* Up to this cost, every point is checked. */
};

/* These are the errors that are allowed. A sum may be off by this share of the scale of the decisions, or by the
 * tolerance if that is more. */
static const double model_sum_error = 1e-5;
static const double fold_sum_error = 1.0 / 32;
static const double objective_error = 2.5e-5;

typedef struct inspection {
    kn_host_problem host;
    kn_support support;
    double total;  /* The sum of the betas' magnitudes. */
    double length; /* The Euclidean norm of the betas. */
    double bound;  /* The greatest error of a sum. */
    double sum_limit;
    double objective_limit;

    uint32_t count; /* The number of points that are checked. */
    uint32_t *points;
    double *errors;
} inspection;

/* Sets the norms of the betas and the bound, and gives the objective. */
static double weigh(inspection *job)
{
    const kn_training_set *set = job->host.set;
    double squares = 0;
    double objective = 0;
    for (uint32_t i = 0; i < job->support.count; i++) {
        kn_support_vector vector = job->support.vectors[i];
        double target = set->is_regression ? set->labels[vector.row] : 0;
        job->total += fabs(vector.beta);
        squares += vector.beta * vector.beta;
        objective += vector.beta * (*kn_host_sum(&job->host, vector.point) - target) / 2;
    }
    job->length = sqrt(squares);
    job->bound = job->host.problem->float_error.bound * kn_error_gain(job->total, job->length);
    return objective - job->host.problem->sides[0].linear_term * job->total;
}

static kiln_status begin(inspection *job, bool is_fold)
{
    kn_host_problem *host = &job->host;
    kn_problem *problem = host->problem;
    const kiln_svm_params *params = host->params;
    for (unsigned side = 0; side < kn_block_count(problem); side++)
        host->point_count += problem->sides[side].count;
    KILN_TRY(kn_list_support(&job->support, host));
    double objective = weigh(job);
    double greatest_total = fmax(job->total, (problem->sides[0].cost + problem->sides[1].cost) * host->point_count);
    host->exact = kn_exact_kernel_for(kn_kernel_of(params), problem->float_error, greatest_total);
    problem->scale = kn_decision_scale(host);
    job->sum_limit = fmax(params->tolerance, (is_fold ? fold_sum_error : model_sum_error) * problem->scale);
    job->objective_limit = is_fold ? HUGE_VAL : objective_error * fabs(objective);
    return KILN_OK;
}

/* Takes support vectors and other points at even steps, up to this many of each. */
static void pick_points(inspection *job, uint32_t vectors, uint32_t others)
{
    const kn_support *support = &job->support;
    uint32_t other_count = job->host.point_count - support->count;
    vectors = KN_MIN(vectors, support->count);
    others = KN_MIN(others, other_count);
    job->count = 0;
    for (uint64_t i = 0; i < vectors; i++)
        job->points[job->count++] = support->vectors[i * support->count / vectors].point;
    for (uint32_t i = 0, passed = 0; i < others; i++) {
        uint32_t position = (uint32_t)((uint64_t)i * other_count / others);
        while (passed < support->count && support->vectors[passed].point <= position + passed)
            passed++;
        job->points[job->count++] = position + passed;
    }
}

static kiln_status measure_errors(inspection *job, uint32_t vectors, uint32_t others)
{
    pick_points(job, vectors, others);
    KILN_TRY(kn_exact_sums(job->errors, &job->host, job->support, job->points, job->count));
    for (uint32_t i = 0; i < job->count; i++)
        job->errors[i] -= *kn_host_sum(&job->host, job->points[i]);
    return KILN_OK;
}

/* Adds the constant that centring took from every sum. */
static void restore_shift(inspection *job)
{
    double sorted[SAMPLED_POINTS];
    size_t count = KN_MIN(job->count, SAMPLED_POINTS);
    double shift = 0;
    memcpy(sorted, job->errors, count * sizeof *sorted);
    kn_median_deviation(sorted, count, &shift);
    for (uint32_t point = 0; point < job->host.point_count; point++)
        *kn_host_sum(&job->host, point) += shift;
    for (uint32_t i = 0; i < job->count; i++)
        job->errors[i] -= shift;
}

/* A sum that is too large for a double to hold to the limit has not passed. */
static double error_at(const inspection *job, uint32_t i)
{
    return fabs(job->errors[i]) + 0x1p-52 * fabs(*kn_host_sum(&job->host, job->points[i]));
}

/* The sum of a point that is far from moving may be off in proportion. */
static bool sums_hold(const inspection *job)
{
    uint32_t i = 0;
    while (i < job->count && error_at(job, i) <= job->sum_limit)
        i++;
    if (i == job->count)
        return true;
    double common[2];
    kn_common_gradients(common, job->host.problem, kn_has_separate_sides(job->host.params->type));
    const kn_side *sides = job->host.problem->sides;
    for (; i < job->count; i++) {
        double sum = *kn_host_sum(&job->host, job->points[i]);
        double distance =
            fmin(fabs(sides[0].linear_term - sum - common[0]), fabs(sides[1].linear_term - sum - common[1]));
        if (!(error_at(job, i) <= job->sum_limit + model_sum_error * distance))
            return false;
    }
    return true;
}

/* Estimates the objective's error from the support vectors that were checked, and tells whether four standard
 * deviations of it are within the limit. */
static bool objective_holds(const inspection *job)
{
    double squares = 0;
    uint32_t vectors = 0;
    for (uint32_t i = 0; i < job->count; i++) {
        bool supports = kn_host_beta(&job->host, job->points[i]) != 0;
        squares += supports ? job->errors[i] * job->errors[i] : 0;
        vectors += supports;
    }
    return vectors == 0 || 2 * job->length * sqrt(squares / vectors) <= job->objective_limit;
}

/* The objective needs only the sums of the support vectors, so where a sample leaves it in doubt, those are made
 * exact. */
static kiln_status check_objective(inspection *job)
{
    if (job->count <= ROUTINE_POINTS && !objective_holds(job))
        KILN_TRY(measure_errors(job, SAMPLED_POINTS, 0));
    bool is_in_doubt = !objective_holds(job);
    if (is_in_doubt)
        KILN_TRY(measure_errors(job, job->support.count, 0));
    if (!sums_hold(job))
        return kn_solve_on_host(&job->host);
    for (uint32_t i = 0; is_in_doubt && i < job->count; i++)
        *kn_host_sum(&job->host, job->points[i]) += job->errors[i];
    return KILN_OK;
}

static uint32_t points_of_each_kind(const inspection *job, bool is_proven)
{
    const kn_host_problem *host = &job->host;
    kn_float_error error = host->problem->float_error;
    double cost =
        (double)host->point_count * job->support.count * (1 + (double)host->set->stats.nonzeros / host->set->row_count);
    if (!is_proven && (error.is_uneven || cost <= CHEAP_COST))
        return host->point_count;
    return (!error.is_shifted && job->bound <= MILD_EXCESS * job->sum_limit ? ROUTINE_POINTS : SAMPLED_POINTS) / 2;
}

static kiln_status inspect(inspection *job, bool is_proven)
{
    const kn_host_problem *host = &job->host;
    uint32_t each = points_of_each_kind(job, is_proven);
    KILN_TRY(KN_NEW(job->points, host->point_count));
    KILN_TRY(KN_NEW(job->errors, host->point_count));
    KILN_TRY(measure_errors(job, each, each));
    if (host->problem->float_error.is_shifted)
        restore_shift(job);
    if (!sums_hold(job))
        return kn_solve_on_host(host);
    return is_proven ? KILN_OK : check_objective(job);
}

static bool has_finite_sums(const inspection *job)
{
    for (uint32_t point = 0; point < job->host.point_count; point++)
        if (!isfinite(*kn_host_sum(&job->host, point)))
            return false;
    return true;
}

static kiln_status verify(inspection *job, bool *any_checked, bool is_last)
{
    const kn_problem *problem = job->host.problem;
    if ((!problem->converged && !kn_is_out_of_iterations(problem)) || !has_finite_sums(job))
        return kn_solve_on_host(&job->host);
    bool is_proven = !problem->float_error.is_shifted && job->bound <= job->sum_limit &&
                     job->bound * job->length <= job->objective_limit;
    if (is_proven && (*any_checked || !is_last))
        return KILN_OK;
    *any_checked = true;
    return inspect(job, is_proven);
}

kiln_status kn_verify(kn_problem *const *problems, size_t count, const kn_solution *like, const kiln_svm_params *params,
                      kn_progress progress, size_t threads)
{
    progress.to = progress.from;
    bool any_checked = false;
    for (size_t i = 0; i < count; i++) {
        inspection job = {
            .host = {
                .problem = problems[i], .set = like->set, .params = params, .progress = progress, .threads = threads}};
        kiln_status status = begin(&job, like->is_fold);
        if (status == KILN_OK)
            status = verify(&job, &any_checked, i + 1 == count);
        free(job.support.vectors);
        free(job.points);
        free(job.errors);
        KILN_TRY(status);
    }
    return KILN_OK;
}
