/* The frame bounds the error of one kernel value, and so the alphas bound that of a sum. Where that bound does not
 * prove a problem right, some of its sums are computed again. One problem of every call is checked in any case. */
#include "svm/verify.h"

#include "base/arith.h"
#include "base/memory.h"
#include "svm/solution.h"

#include <math.h>
#include <string.h>

enum {
    ROUTINE_POINTS = 2,
    SAMPLED_POINTS = 16,
    MILD_EXCESS = 8,     /* a bound within this factor of the limit needs only the routine points */
    CHEAP_COST = 1 << 15 /* up to this, every point is checked */
};

/* Errors that are allowed. Those of sums are relative to the scale of the decisions, if that is more than the
 * tolerance. */
static const double model_sum_error = 1e-5;
static const double fold_sum_error = 1.0 / 32;
static const double objective_error = 2.5e-5;

typedef struct inspection {
    kn_host_problem host;
    double total;     /* of the betas' magnitudes */
    double length;    /* their Euclidean norm */
    uint32_t support; /* the points that have one */
    double bound;     /* on the error of a sum */
    double sum_limit;
    double objective_limit;

    uint32_t count; /* of the points that are checked */
    uint32_t *points;
    double *errors;
} inspection;

static void weigh(inspection *job)
{
    const kn_problem *problem = job->host.problem;
    double squares = 0;
    for (unsigned side = 0; side < kn_block_count(problem); side++) {
        for (uint32_t i = 0; i < problem->sides[side].count; i++) {
            double beta = kn_beta_at(problem, side, i);
            job->total += fabs(beta);
            job->support += beta != 0;
            squares += beta * beta;
        }
        job->host.point_count += problem->sides[side].count;
    }
    job->length = sqrt(squares);
}

static inspection begin(const kn_host_problem *common, kn_problem *problem, bool is_fold)
{
    inspection job = {.host = *common};
    const kiln_svm_params *params = common->params;
    job.host.problem = problem;
    weigh(&job);
    job.bound = problem->float_error.bound * kn_error_reach(job.total, job.length);
    double greatest_total = fmax(job.total, (problem->sides[0].cost + problem->sides[1].cost) * job.host.point_count);
    job.host.exact = kn_exact_kernel_for(kn_kernel_of(params), problem->float_error, greatest_total);
    problem->scale = kn_decision_scale(&job.host);
    job.sum_limit = fmax(params->tolerance, (is_fold ? fold_sum_error : model_sum_error) * problem->scale);
    double magnitude = 0;
    job.objective_limit =
        is_fold ? HUGE_VAL : objective_error * fabs(kn_objective_of(common->set, problem, &magnitude));
    return job;
}

/* Takes support vectors and other points at even steps, this many of each. */
static void pick_points(inspection *job, uint32_t vectors, uint32_t others)
{
    const uint64_t wanted[] = {others, vectors};
    const uint64_t there_are[] = {job->host.point_count - job->support, job->support};
    uint64_t seen[] = {0, 0};
    uint64_t taken[] = {0, 0};
    job->count = 0;
    for (uint32_t point = 0; point < job->host.point_count; point++) {
        bool kind = kn_host_beta(&job->host, point) != 0;
        if (seen[kind]++ * wanted[kind] >= taken[kind] * there_are[kind] && taken[kind] < wanted[kind]) {
            taken[kind]++;
            job->points[job->count++] = point;
        }
    }
}

static kiln_status measure_errors(inspection *job, uint32_t vectors, uint32_t others)
{
    pick_points(job, vectors, others);
    KILN_TRY(kn_exact_sums(job->errors, &job->host, job->points, job->count));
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

/* The sum of a point that is far from moving may be off in proportion. */
static bool sums_hold(const inspection *job)
{
    double common[2];
    kn_problem_slopes(common, job->host.problem, kn_has_separate_sides(job->host.params->type));
    const kn_side *sides = job->host.problem->sides;
    for (uint32_t i = 0; i < job->count; i++) {
        double sum = *kn_host_sum(&job->host, job->points[i]);
        double distance = fmin(fabs(sides[0].level - sum - common[0]), fabs(sides[1].level - sum - common[1]));
        /* A sum that is too large for a double to hold to the limit has not passed. */
        if (!(fabs(job->errors[i]) + 0x1p-52 * fabs(sum) <= job->sum_limit + model_sum_error * distance))
            return false;
    }
    return true;
}

/* Four standard deviations of the objective's error, from the errors of the support vectors that were checked. */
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

/* The objective needs the sums of the support vectors alone, so where a sample leaves it in doubt they are made exact.
 */
static kiln_status settle_objective(inspection *job)
{
    if (job->count <= ROUTINE_POINTS && !objective_holds(job))
        KILN_TRY(measure_errors(job, SAMPLED_POINTS, 0));
    bool is_in_doubt = !objective_holds(job);
    if (is_in_doubt)
        KILN_TRY(measure_errors(job, job->support, 0));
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
        (double)host->point_count * job->support * (1 + (double)host->set->survey.nonzeros / host->set->row_count);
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
    return is_proven ? KILN_OK : settle_objective(job);
}

kiln_status kn_verify(const kn_host_problem *common, kn_problem *const *problems, size_t count, bool are_folds)
{
    bool any_checked = false;
    for (size_t i = 0; i < count; i++) {
        inspection job = begin(common, problems[i], are_folds);
        bool is_proven = !problems[i]->float_error.is_shifted && job.bound <= job.sum_limit &&
                         job.bound * job.length <= job.objective_limit;
        kiln_status status = KILN_OK;
        if (!problems[i]->converged) {
            status = kn_solve_on_host(&job.host);
        } else if (!is_proven || (!any_checked && i + 1 == count)) {
            status = inspect(&job, is_proven);
            any_checked = true;
        }
        free(job.points);
        free(job.errors);
        KILN_TRY(status);
    }
    return KILN_OK;
}
