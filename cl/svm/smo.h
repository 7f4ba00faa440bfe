/* The steps of SMO that both families share. Variables are numbered within their problem. */
#pragma once

#include "svm/base.h"

#define least_curvature(own) (1e-12f * clamp(fabs(own), 1e-25f, 1.0f))
/* A round solves its working set to this share of the gap, since the rest of the problem moves the goal. */
#define ROUND_SHARE 0.1f
/* The last rounds go to this share of eps, since stopping just under eps would take many more. */
#define FINAL_SHARE 0.5f
#define NO_KEY INT_MIN

#ifdef VEC
#define MAX_WORKING_SET SVM_CPU_MAX_WORKING_SET
#else
#define MAX_WORKING_SET SVM_GPU_MAX_WORKING_SET(GROUP)
#endif

/* The solver's kernels take these after their own arguments. */
#define SOLVER_PARAMETERS                                                                                       \
    global svm_problem *problems, global svm_variable *variables, global uchar *flags, const global wide *sums, \
        global uint *working_sets, svm_solver_config config

/* A key orders as its value does, to 12 bits, and carries a position in the working set. So one integer maximum finds
 * both. */
#define KEY_OF(bits, position) ((((bits) ^ ((bits) >> 31 & INT_MAX)) & -MAX_WORKING_SET) | (position))
#define POSITION_OF(key) ((key) & (MAX_WORKING_SET - 1))

#define variable_count(problem) ((problem)->sides[0].count + (problem)->sides[1].count)
#define is_whole(problem, config) (variable_count(problem) <= (config).working_set_size)
#define is_negative(problem, variable) ((variable) >= (problem)->sides[0].count)

/* Gives a variable's index in an array of which each side has a range, from its field `first` on. */
#define index_in(first, problem, variable)                                                                \
    ((variable) + (is_negative(problem, variable) ? (problem)->sides[1].first - (problem)->sides[0].count \
                                                  : (problem)->sides[0].first))
#define point_of(problem, variable) index_in(first_point, problem, variable)

INLINE float gradient_of(const svm_problem *problem, uint variable, const global wide *sums)
{
    wide first = problem->sides[0].linear_term;
    wide second = problem->sides[1].linear_term;
    return wide_to_float(
        wide_subtract(is_negative(problem, variable) ? second : first, sums[index_in(first_sum, problem, variable)]));
}

/* `extremes` are the greatest gradient in I_up, and the negated least in I_low. This shifts the side's linear term to
 * centre them on zero, and gives the gap and the size of the shift. */
INLINE float2 centre_side(svm_side *side, float2 extremes)
{
    if (extremes.x == -INFINITY || extremes.y == -INFINITY)
        return 0.0f;
    float shift = 0.5f * (extremes.x - extremes.y);
    side->linear_term = wide_subtract(side->linear_term, wide_from(shift));
    return (float2)(fmax(extremes.x + extremes.y, 0.0f), fabs(shift));
}

/* Sets the problem's gap and status from the extremes of each side, which are the same unless the sides are
 * separate. */
INLINE void check_convergence(svm_problem *problem, float2 positive, float2 negative, float eps)
{
    float2 change = fmax(centre_side(&problem->sides[0], positive), centre_side(&problem->sides[1], negative));
    problem->gap = change.x;
    problem->first_gap = fmax(problem->first_gap, problem->gap);
    float resolution = (1 + fabs(wide_to_float(problem->sides[0].linear_term))) * 0x1p-42f;
    /* Far from the centre, the floats are too coarse to vouch for a small gap. */
    if (problem->gap + change.y * 0x1p-22f < eps)
        problem->status = SVM_CONVERGED;
    else if (problem->idle_rounds >= 2 || problem->iterations >= problem->stall_iterations ||
             problem->gap + change.y < resolution)
        problem->status = SVM_STALLED;
}

INLINE float round_tolerance(const svm_problem *problem, svm_solver_config config)
{
    return fmax(is_whole(problem, config) ? 0.0f : ROUND_SHARE * problem->gap, FINAL_SHARE * config.eps);
}

INLINE uint steps_left(const svm_problem *problem)
{
    return (uint)min(problem->max_iterations - problem->iterations, (ulong)UINT_MAX);
}

/* The distance that a variable's beta can move each way. It is at a bound exactly when that distance is zero. */
typedef struct headroom {
    wide up;
    wide down;
} headroom;

INLINE headroom room_of(svm_variable variable, bool negative)
{
    wide rest = wide_subtract(variable.bound, variable.alpha);
    headroom room = {negative ? variable.alpha : rest, negative ? rest : variable.alpha};
    return room;
}

INLINE uint flags_of(headroom room)
{
    return (wide_is_zero(room.up) ? 0 : SVM_I_UP) | (wide_is_zero(room.down) ? 0 : SVM_I_LOW);
}

INLINE float curvature_of(float own, float other, float between)
{
    return fmax(own + other - 2 * between, least_curvature(own));
}

/* Raises one variable and lowers another by the same step, to the optimum or to a bound. Gives the step. */
INLINE float take_step(headroom *up, headroom *low, float violation, float curvature)
{
    wide step = wide_from(fmin(violation / curvature, FLT_MAX));
    step = wide_less(step, up->up) ? step : up->up;
    step = wide_less(step, low->down) ? step : low->down;
    up->up = wide_subtract(up->up, step);
    up->down = wide_add(up->down, step);
    low->up = wide_add(low->up, step);
    low->down = wide_subtract(low->down, step);
    return wide_to_float(step);
}

INLINE bool has_moved(svm_variable variable, bool negative, headroom room)
{
    headroom before = room_of(variable, negative);
    return !wide_is_zero(wide_subtract(before.up, room.up)) || !wide_is_zero(wide_subtract(before.down, room.down));
}

/* Stores a variable's new value, and gives the term that brings the sums up to date. */
INLINE svm_term commit(const svm_problem *problem, uint index, global svm_variable *variables, global uchar *flags,
                       headroom room)
{
    bool negative = is_negative(problem, index);
    svm_variable variable = variables[index];
    wide to_zero = negative ? room.up : room.down;
    wide to_bound = negative ? room.down : room.up;
    /* The alpha is measured from the nearer bound, so that either bound is met exactly. */
    wide alpha = wide_less(to_bound, to_zero) ? wide_subtract(variable.bound, to_bound) : to_zero;
    wide change = wide_subtract(alpha, variable.alpha);
    svm_term term = {negative ? -change : change, point_of(problem, index), index};
    variables[index].alpha = variable.alpha = alpha;
    flags[index] = flags_of(room_of(variable, negative)) | SVM_IN_WORKING_SET | SVM_MOVED;
    return term;
}

INLINE void end_round(global svm_problem *problem, uint steps, uint term_count)
{
    problem->iterations += steps;
    problem->idle_rounds = term_count ? 0 : problem->idle_rounds + 1;
    problem->moved = term_count;
}
