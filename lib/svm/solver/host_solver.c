/* SMO with second-order selection and shrinking, as in LIBSVM, between Newton steps on the free variables. Each *pass*
 * starts from exact sums, so the rounding of one pass is mended by the next, and only exact sums can end the problem.
 */
#include "svm/solver/host_dual.h"

#include "base/arith.h"
#include "base/memory.h"

#include "svm/solver/solution.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PASSES = 12,
    LEAST_STEPS_PER_ROUND = 16
};

/* Limits on updates of a slope: for each two variables of a small problem, for a middling one, and for each two of a
 * large one. A pass takes only a share, since its rounding may be what keeps it from converging. */
static const double small_work_per_pair = 5e4;
static const double middling_work = 2e9;
static const double large_work_per_pair = 400;
static const double share_of_a_pass = 0.25;

/* A gap that the last bit of a beta accounts for counts as converged, up to this share of the margin. */
static const double finest_share = 1.0 / 32;

/* For each group, the variable with the greatest slope that can rise, and the least slope that can fall. */
typedef struct extremes {
    kn_dual_variable *rising[2];
    double top[2];
    double bottom[2];
} extremes;

static extremes find_extremes(const kn_dual *dual)
{
    extremes found = {{NULL, NULL}, {-HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL}};
    for (uint32_t i = 0; i < dual->active_count; i++) {
        kn_dual_variable *variable = &dual->variables[dual->active[i]];
        uint32_t group = variable->group;
        if (variable->beta < variable->most && variable->slope > found.top[group]) {
            found.top[group] = variable->slope;
            found.rising[group] = variable;
        }
        if (variable->beta > variable->least && variable->slope < found.bottom[group])
            found.bottom[group] = variable->slope;
    }
    return found;
}

static uint32_t worse_group(const extremes *found)
{
    return found->top[1] - found->bottom[1] > found->top[0] - found->bottom[0];
}

static double gap_of(const extremes *found)
{
    uint32_t group = worse_group(found);
    return fmax(found->top[group] - found->bottom[group], 0);
}

static double curvature_of(const kn_dual_variable *rising, const kn_dual_variable *falling, const double *row)
{
    double curvature = rising->diagonal + falling->diagonal - 2 * row[falling->point];
    return fmax(curvature, 1e-16 * (fabs(rising->diagonal) + fabs(falling->diagonal)) + 1e-100);
}

static kn_dual_variable *best_partner(const kn_dual *dual, const kn_dual_variable *rising, const double *row)
{
    kn_dual_variable *best = NULL;
    double best_gain = -1;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        kn_dual_variable *falling = &dual->variables[dual->active[i]];
        double difference = rising->slope - falling->slope;
        if (difference <= 0 || falling->beta <= falling->least || falling->group != rising->group)
            continue;
        double gain = difference * difference / curvature_of(rising, falling, row);
        if (gain > best_gain) {
            best_gain = gain;
            best = falling;
        }
    }
    return best;
}

/* `moved` is false if the step is too small for the betas to take it. */
static kiln_status take_step(kn_dual *dual, kn_dual_variable *rising, bool *moved)
{
    const double *row = kn_dual_row(dual, rising);
    if (!row)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_dual_variable *falling = best_partner(dual, rising, row);
    *moved = false;
    if (!falling)
        return KILN_OK;
    double up = rising->most - rising->beta;
    double down = falling->beta - falling->least;
    double step = fmin((rising->slope - falling->slope) / curvature_of(rising, falling, row), fmin(up, down));
    double risen = step == up ? rising->most : rising->beta + step;
    double fallen = step == down ? falling->least : falling->beta - step;
    *moved = risen != rising->beta || fallen != falling->beta;
    dual->host->problem->iterations++;
    KILN_TRY(kn_dual_move(dual, rising, risen));
    return kn_dual_move(dual, falling, fallen);
}

/* Sets aside the variables that are at a bound, and that no other could now move. */
static void shrink(kn_dual *dual, const extremes *found)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        const kn_dual_variable *variable = &dual->variables[dual->active[i]];
        bool may_rise = variable->beta < variable->most && variable->slope >= found->bottom[variable->group];
        bool may_fall = variable->beta > variable->least && variable->slope <= found->top[variable->group];
        if (may_rise || may_fall)
            dual->active[kept++] = dual->active[i];
    }
    dual->active_count = kept;
}

/* A slope changes by this much when a free beta changes in its last bit. */
static double granularity(const kn_dual *dual)
{
    double greatest = 0;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        const kn_dual_variable *variable = &dual->variables[dual->active[i]];
        if (kn_is_free(variable))
            greatest = fmax(greatest, fabs(variable->beta * variable->diagonal));
    }
    return 0x1p-54 * greatest;
}

static double work_limit(const kn_dual *dual)
{
    double pairs = (double)dual->count * dual->count;
    return fmax(fmin(small_work_per_pair * pairs, middling_work), large_work_per_pair * pairs);
}

/* Solves for the active variables, and shrinks their set as it goes. */
static kiln_status solve_active(kn_dual *dual, double goal, double end_of_work, bool may_shrink)
{
    const kn_host_problem *host = dual->host;
    double since_newton = dual->work;
    for (bool moved = true; moved && dual->work < end_of_work;) {
        double reachable = fmax(goal, granularity(dual));
        extremes found = find_extremes(dual);
        for (uint32_t step = KN_MAX(dual->active_count / 2, LEAST_STEPS_PER_ROUND); step > 0 && moved; step--) {
            if (!(gap_of(&found) >= reachable) || kn_is_out_of_iterations(host->problem))
                return KILN_OK;
            KILN_TRY(take_step(dual, found.rising[worse_group(&found)], &moved));
            found = find_extremes(dual);
        }
        if (may_shrink)
            shrink(dual, &found);
        double before = dual->work;
        KILN_TRY(kn_newton_steps(dual, 4 * (dual->work - since_newton)));
        since_newton = dual->work > before ? dual->work : since_newton;
        KILN_TRY(kn_report_progress(host->op, host->proceed, host->proceed_user, 0));
    }
    return KILN_OK;
}

static void activate_all(kn_dual *dual)
{
    for (dual->active_count = 0; dual->active_count < dual->count; dual->active_count++)
        dual->active[dual->active_count] = dual->active_count;
}

/* Brings back the variables that were set aside, by replaying every change since `start` on all the slopes. */
static kiln_status unshrink(kn_dual *dual, kn_dual_variable *start)
{
    activate_all(dual);
    for (uint32_t i = 0; i < dual->count; i++) {
        double reached = dual->variables[i].beta;
        dual->variables[i] = start[i];
        start[i].beta = reached;
    }
    for (uint32_t i = 0; i < dual->count; i++)
        if (start[i].beta != dual->variables[i].beta)
            KILN_TRY(kn_dual_move(dual, &dual->variables[i], start[i].beta));
    return KILN_OK;
}

static kiln_status run_pass(kn_dual *dual, kn_dual_variable *start, double goal)
{
    double end_of_work = dual->work + share_of_a_pass * work_limit(dual);
    /* Shrinking can go round in circles where rounding is as large as the gap, so the last round does without. */
    for (int rounds_left = 16; rounds_left >= 0; rounds_left--) {
        memcpy(start, dual->variables, dual->count * sizeof *start);
        KILN_TRY(solve_active(dual, goal, end_of_work, rounds_left > 0));
        if (dual->active_count == dual->count)
            break;
        KILN_TRY(unshrink(dual, start));
    }
    return KILN_OK;
}

/* Takes the problem's alphas and sums, and gives its gap. The slopes are kept near zero, where a double is finest. */
static double load(kn_dual *dual)
{
    const kn_problem *problem = dual->host->problem;
    double common[2];
    kn_problem_slopes(common, problem, kn_has_separate_sides(dual->host->params->type));
    kn_dual_variable *variable = dual->variables;
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++, variable++) {
            variable->beta = kn_sign_of(side) * own->alphas[i];
            variable->slope = (-own->sums[i] - common[side]) + own->level;
        }
    }
    activate_all(dual);
    extremes found = find_extremes(dual);
    return gap_of(&found);
}

static void store(const kn_dual *dual)
{
    const kn_side *sides = dual->host->problem->sides;
    for (uint32_t i = 0; i < dual->count; i++)
        *(i < sides[0].count ? &sides[0].alphas[i] : &sides[1].alphas[i - sides[0].count]) =
            fabs(dual->variables[i].beta);
}

/* The tolerance is absolute, and huge sums cannot be resolved to it. Then it may count relative to the scale. */
static double goal_for(const kn_host_problem *host)
{
    double common[2];
    kn_problem_slopes(common, host->problem, kn_has_separate_sides(host->params->type));
    double scale = host->problem->scale;
    double resolution = 0x1p-49 * fmax(fabs(common[0]), fabs(common[1])) + 0x1p-36 * scale;
    return fmax(host->params->tolerance, fmin(resolution, host->params->tolerance * scale));
}

/* Where floats were useless, their solution may be worse than none. */
static kiln_status start_again_if_better(const kn_host_problem *host)
{
    kiln_svm_type type = host->params->type;
    const kn_side *sides = host->problem->sides;
    double magnitude = 0;
    if ((type != KILN_SVM_C_SVC && type != KILN_SVM_EPSILON_SVR) ||
        kn_objective_of(host->set, host->problem, &magnitude) <= 0)
        return KILN_OK;
    for (unsigned side = 0; side < 2; side++)
        memset(sides[side].alphas, 0, sides[side].count * sizeof(double));
    return kn_refresh_sums(host);
}

static kiln_status run_passes(kn_dual *dual, kn_dual_variable *start)
{
    const kn_host_problem *host = dual->host;
    kn_problem *problem = host->problem;
    KILN_TRY(kn_refresh_sums(host));
    KILN_TRY(start_again_if_better(host));
    for (int pass = 0;; pass++) {
        problem->scale = kn_decision_scale(host);
        problem->gap = load(dual);
        double goal = goal_for(host);
        goal = pass > 0 ? fmax(goal, fmin(granularity(dual), problem->scale * finest_share)) : goal;
        problem->converged = problem->gap < goal;
        if (problem->converged || pass == MOST_PASSES || dual->work >= work_limit(dual) ||
            kn_is_out_of_iterations(problem))
            return KILN_OK;
        KILN_TRY(run_pass(dual, start, goal / 2));
        store(dual);
        KILN_TRY(kn_refresh_sums(host));
    }
}

kiln_status kn_solve_on_host(const kn_host_problem *host)
{
    kn_dual dual;
    kn_dual_variable *start = NULL;
    kiln_status status = kn_dual_init(&dual, host);
    if (status == KILN_OK)
        status = KN_NEW(start, dual.count);
    if (status == KILN_OK)
        status = run_passes(&dual, start);
    free(start);
    kn_dual_release(&dual);
    return status;
}
