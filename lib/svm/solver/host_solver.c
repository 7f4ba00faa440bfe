/* The host's solver alternates SMO, with LIBSVM's second-order selection and shrinking, and Newton steps on the free
 * variables. Each pass starts from exact sums, so it corrects the rounding of the pass before. Only exact sums can show
 * that the problem has converged. */
#include "svm/solver/host_dual.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PASSES = 12,
    LEAST_STEPS_PER_ROUND = 16
};

/* These limit the work, in updates of one gradient: for each two variables of a small problem, in all for a middling
 * one, and for each two variables of a large one. A pass takes only a share, since its rounding may be what keeps it
 * from converging. */
static const double small_work_per_pair = 5e4;
static const double middling_work = 2e9;
static const double large_work_per_pair = 400;
static const double share_of_a_pass = 0.25;

/* A gap that the last bit of a beta accounts for counts as converged, up to this share of the margin. */
static const double finest_share = 1.0 / 32;

/* For each constraint, this has the greatest gradient in I_up with its variable, and the least gradient in I_low. */
typedef struct extremes {
    kn_dual_variable *up[2];
    double max_up[2];
    double min_low[2];
} extremes;

static extremes find_extremes(const kn_dual *dual)
{
    extremes found = {{NULL, NULL}, {-HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL}};
    for (uint32_t i = 0; i < dual->active_count; i++) {
        kn_dual_variable *variable = &dual->variables[dual->active[i]];
        uint32_t constraint = variable->constraint;
        if (variable->beta < variable->upper && variable->gradient > found.max_up[constraint]) {
            found.max_up[constraint] = variable->gradient;
            found.up[constraint] = variable;
        }
        if (variable->beta > variable->lower && variable->gradient < found.min_low[constraint])
            found.min_low[constraint] = variable->gradient;
    }
    return found;
}

static uint32_t worse_constraint(const extremes *found)
{
    return found->max_up[1] - found->min_low[1] > found->max_up[0] - found->min_low[0];
}

static double gap_of(const extremes *found)
{
    uint32_t constraint = worse_constraint(found);
    return fmax(found->max_up[constraint] - found->min_low[constraint], 0);
}

static double curvature_of(const kn_dual_variable *up, const kn_dual_variable *low, const double *row)
{
    double curvature = up->diagonal + low->diagonal - 2 * row[low->point];
    return fmax(curvature, 1e-16 * (fabs(up->diagonal) + fabs(low->diagonal)) + 1e-100);
}

static kn_dual_variable *best_partner(const kn_dual *dual, const kn_dual_variable *up, const double *row)
{
    kn_dual_variable *best = NULL;
    double best_gain = -1;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        kn_dual_variable *low = &dual->variables[dual->active[i]];
        double difference = up->gradient - low->gradient;
        if (difference <= 0 || low->beta <= low->lower || low->constraint != up->constraint)
            continue;
        double gain = difference * difference / curvature_of(up, low, row);
        if (gain > best_gain) {
            best_gain = gain;
            best = low;
        }
    }
    return best;
}

/* `moved` is false if the step is too small for the betas to take it. */
static kiln_status take_step(kn_dual *dual, kn_dual_variable *up, bool *moved)
{
    const double *row = kn_dual_row(dual, up);
    if (!row)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_dual_variable *low = best_partner(dual, up, row);
    *moved = false;
    if (!low)
        return KILN_OK;
    double up_room = up->upper - up->beta;
    double low_room = low->beta - low->lower;
    double step = fmin((up->gradient - low->gradient) / curvature_of(up, low, row), fmin(up_room, low_room));
    double risen = step == up_room ? up->upper : up->beta + step;
    double fallen = step == low_room ? low->lower : low->beta - step;
    *moved = risen != up->beta || fallen != low->beta;
    dual->host->problem->iterations++;
    KILN_TRY(kn_dual_move(dual, up, risen));
    return kn_dual_move(dual, low, fallen);
}

/* Sets aside the variables that are at a bound, and that no other could now move. */
static void shrink(kn_dual *dual, const extremes *found)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        const kn_dual_variable *variable = &dual->variables[dual->active[i]];
        bool violates_up =
            variable->beta < variable->upper && variable->gradient >= found->min_low[variable->constraint];
        bool violates_low =
            variable->beta > variable->lower && variable->gradient <= found->max_up[variable->constraint];
        if (violates_up || violates_low)
            dual->active[kept++] = dual->active[i];
    }
    dual->active_count = kept;
}

/* Gives how much a gradient changes when a free beta changes in its last bit. */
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
            KILN_TRY(take_step(dual, found.up[worse_constraint(&found)], &moved));
            found = find_extremes(dual);
        }
        if (may_shrink)
            shrink(dual, &found);
        double before = dual->work;
        KILN_TRY(kn_newton_steps(dual, 4 * (dual->work - since_newton)));
        since_newton = dual->work > before ? dual->work : since_newton;
        KILN_TRY(kn_progress_report(host->progress, 0));
    }
    return KILN_OK;
}

static void activate_all(kn_dual *dual)
{
    for (dual->active_count = 0; dual->active_count < dual->count; dual->active_count++)
        dual->active[dual->active_count] = dual->active_count;
}

/* Brings back the variables that shrinking set aside, by replaying every change since `start` on all the gradients. */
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

/* Takes the problem's alphas and sums, and gives its gap. The gradients are shifted to lie near zero, where a double is
 * finest. */
static double load(kn_dual *dual)
{
    const kn_problem *problem = dual->host->problem;
    double common[2];
    kn_common_gradients(common, problem, kn_has_separate_sides(dual->host->params->type));
    kn_dual_variable *variable = dual->variables;
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++, variable++) {
            variable->beta = kn_sign_of(side) * own->alphas[i];
            variable->gradient = (-own->sums[i] - common[side]) + own->linear_term;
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

/* Gives the gap to reach. The tolerance is absolute, but where huge sums cannot be resolved to it, it may count
 * relative to the scale of the decisions. */
static double goal_for(const kn_host_problem *host)
{
    double common[2];
    kn_common_gradients(common, host->problem, kn_has_separate_sides(host->params->type));
    double scale = host->problem->scale;
    double resolution = 0x1p-49 * fmax(fabs(common[0]), fabs(common[1])) + 0x1p-36 * scale;
    return fmax(host->params->tolerance, fmin(resolution, host->params->tolerance * scale));
}

/* Where floats were useless, the device's solution may be worse than all zeros. */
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
