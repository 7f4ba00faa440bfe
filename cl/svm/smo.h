/* The rules of the solver, for both families. Variables are numbered within their problem. */

#define least_curvature(own) (1e-12f * clamp(fabs(own), 1e-25f, 1.0f))
#define ROUND_SHARE 0.1f /* of the gap that a round leaves within its set: the rest of the problem moves the goal */
#define FINAL_SHARE 0.5f /* of eps: stopping just under it would take many more rounds */
#define NO_KEY INT_MIN

#ifdef VEC
#define MAX_SET SVM_CPU_MAX_SET
#else
#define MAX_SET SVM_GPU_MAX_SET
#endif

/* What the kernels of the solver take, after their own arguments. */
#define SOLVER_PARAMETERS                                                                                       \
    global svm_problem *problems, global svm_variable *variables, global uchar *flags, const global wide *sums, \
        global uint *sets, svm_rules rules

/* A key orders as its value does, to 12 bits, and carries a place in the set. So one integer maximum finds both. */
#define KEY_OF(bits, place) ((((bits) ^ ((bits) >> 31 & INT_MAX)) & -MAX_SET) | (place))
#define PLACE_OF(key) ((key) & (MAX_SET - 1))

#define variable_count(problem) ((problem)->sides[0].count + (problem)->sides[1].count)
#define is_whole(problem, rules) (variable_count(problem) <= (rules).set_size)
#define is_negative(problem, variable) ((variable) >= (problem)->sides[0].count)

/* A variable's place in a range that each side has. */
#define place_in(first, problem, variable)                                                                \
    ((variable) + (is_negative(problem, variable) ? (problem)->sides[1].first - (problem)->sides[0].count \
                                                  : (problem)->sides[0].first))
#define point_of(problem, variable) place_in(first_point, problem, variable)

INLINE float slope_of(const svm_problem *problem, uint variable, const global wide *sums)
{
    const wide levels[] = {problem->sides[0].level, problem->sides[1].level};
    return wide_to_float(wide_subtract(is_negative(problem, variable) ? levels[1] : levels[0],
                                       sums[place_in(first_sum, problem, variable)]));
}

/* `extremes` are the greatest slope of those that can rise, and the negated least of those that can fall. This centres
 * the side between them, and gives the gap and how far it has moved. */
INLINE float2 centre_side(svm_side *side, float2 extremes)
{
    if (extremes.x == -INFINITY || extremes.y == -INFINITY)
        return 0.0f;
    float shift = 0.5f * (extremes.x - extremes.y);
    side->level = wide_subtract(side->level, wide_from(shift));
    return (float2)(fmax(extremes.x + extremes.y, 0.0f), fabs(shift));
}

/* Takes the extremes of each side, which are the same unless the sides are separate. */
INLINE void judge(svm_problem *problem, float2 positive, float2 negative, float eps)
{
    float2 change = fmax(centre_side(&problem->sides[0], positive), centre_side(&problem->sides[1], negative));
    problem->gap = change.x;
    problem->first_gap = fmax(problem->first_gap, problem->gap);
    float resolution = (1 + fabs(wide_to_float(problem->sides[0].level))) * 0x1p-42f;
    /* Far from the centre, the floats are too coarse to vouch for a small gap. */
    if (problem->gap + change.y * 0x1p-22f < eps)
        problem->status = SVM_CONVERGED;
    else if (problem->idle_rounds >= 2 || problem->iterations >= problem->stall_iterations ||
             problem->gap + change.y < resolution)
        problem->status = SVM_STALLED;
}

INLINE float round_tolerance(const svm_problem *problem, svm_rules rules)
{
    return fmax(is_whole(problem, rules) ? 0.0f : ROUND_SHARE * problem->gap, FINAL_SHARE * rules.eps);
}

INLINE uint steps_left(const svm_problem *problem)
{
    return (uint)min(problem->max_iterations - problem->iterations, (ulong)UINT_MAX);
}

/* How far a variable's beta can move each way. It is at a bound exactly when that room is zero. */
typedef struct room {
    wide up;
    wide down;
} room;

INLINE room room_of(svm_variable variable, bool negative)
{
    wide rest = wide_subtract(variable.bound, variable.alpha);
    room space = {negative ? variable.alpha : rest, negative ? rest : variable.alpha};
    return space;
}

INLINE uint flags_of(room space)
{
    return (wide_is_zero(space.up) ? 0 : SVM_CAN_RISE) | (wide_is_zero(space.down) ? 0 : SVM_CAN_FALL);
}

INLINE float curvature_of(float own, float other, float between)
{
    return fmax(own + other - 2 * between, least_curvature(own));
}

/* Raises one variable and lowers another by the same step, as far as gains and as their rooms allow. Gives the step. */
INLINE float take_step(room *rising, room *falling, float slope_difference, float curvature)
{
    wide step = wide_from(fmin(slope_difference / curvature, FLT_MAX));
    step = wide_less(step, rising->up) ? step : rising->up;
    step = wide_less(step, falling->down) ? step : falling->down;
    rising->up = wide_subtract(rising->up, step);
    rising->down = wide_add(rising->down, step);
    falling->up = wide_add(falling->up, step);
    falling->down = wide_subtract(falling->down, step);
    return wide_to_float(step);
}

INLINE bool has_moved(svm_variable variable, bool negative, room space)
{
    room before = room_of(variable, negative);
    return !wide_is_zero(wide_subtract(before.up, space.up)) || !wide_is_zero(wide_subtract(before.down, space.down));
}

/* Stores a variable's new value, and gives the term that brings the sums up to date. */
INLINE svm_term commit(const svm_problem *problem, uint index, global svm_variable *variables, global uchar *flags,
                       room space)
{
    bool negative = is_negative(problem, index);
    svm_variable variable = variables[index];
    wide to_zero = negative ? space.up : space.down;
    wide to_bound = negative ? space.down : space.up;
    /* Measured from the nearer end, so that either is met exactly. */
    wide alpha = wide_less(to_bound, to_zero) ? wide_subtract(variable.bound, to_bound) : to_zero;
    wide change = wide_subtract(alpha, variable.alpha);
    svm_term term = {negative ? -change : change, point_of(problem, index), index};
    variables[index].alpha = variable.alpha = alpha;
    flags[index] = flags_of(room_of(variable, negative)) | SVM_IN_SET | SVM_MOVED;
    return term;
}

INLINE void end_round(global svm_problem *problem, uint steps, uint term_count)
{
    problem->iterations += steps;
    problem->idle_rounds = term_count ? 0 : problem->idle_rounds + 1;
    problem->moved = term_count;
}
