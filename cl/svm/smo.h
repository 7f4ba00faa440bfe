/* The rules of the solver, for both families. */

#define LEAST_CURVATURE 1e-12f
#define ROUND_SHARE 0.1f    /* of the gap that a round leaves within its set: the rest of the problem moves the goal */
#define FINAL_SHARE 0.5f    /* of eps: stopping just under it would take many more rounds */
#define STEPS_PER_MEMBER 16 /* bounds the length of a launch */
#define NO_KEY INT_MIN

/* What the kernels of the solver take, after their own arguments. */
#define SOLVER_PARAMETERS                                                                                          \
    global svm_problem *problems, global svm_variable *variables, const global wide *targets,                      \
        const global uint *places, global uchar *flags, const global wide *sums, global uint *sets, uint set_size, \
        float eps

/* A key orders as its value does, to 13 bits, and carries a place in the set. So one integer maximum finds both. */
#define KEY_OF(bits, place) ((((bits) ^ ((bits) >> 31 & INT_MAX)) & -SVM_MAX_SET) | (place))
#define PLACE_OF(key) ((key) & (SVM_MAX_SET - 1))

INLINE float slope_of(uint variable, const global wide *targets, const global uint *places, const global wide *sums,
                      wide centre)
{
    return wide_to_float(wide_subtract(wide_subtract(targets[variable], sums[places[variable]]), centre));
}

/* Takes the greatest slope of those that can rise, and the least of those that can fall, over all variables. */
INLINE svm_problem judge(svm_problem problem, float highest, float lowest, float eps)
{
    bool bounded = highest > -INFINITY && lowest < INFINITY;
    float shift = bounded ? 0.5f * (highest + lowest) : 0.0f;
    problem.gap = bounded ? fmax(highest - lowest, 0.0f) : 0.0f;
    problem.first_gap = fmax(problem.first_gap, problem.gap);
    problem.centre = wide_add(problem.centre, wide_from(shift));
    float resolution = (1 + fabs(wide_to_float(problem.centre))) * 0x1p-42f;
    /* Far from the centre, the floats are too coarse to vouch for a small gap. */
    if (problem.gap + fabs(shift) * 0x1p-22f < eps)
        problem.status = SVM_CONVERGED;
    else if (problem.idle_rounds >= 2 || problem.iterations >= problem.max_iterations ||
             problem.gap + fabs(shift) < resolution)
        problem.status = SVM_STALLED;
    return problem;
}

INLINE float round_tolerance(svm_problem problem, uint set_size, float eps)
{
    return fmax(problem.count > set_size ? ROUND_SHARE * problem.gap : 0.0f, FINAL_SHARE * eps);
}

/* How far a variable can move each way. It is at a bound exactly when that room is zero. */
typedef struct room {
    wide up;
    wide down;
} room;

INLINE room room_of(svm_variable variable)
{
    room space = {wide_subtract(variable.upper, variable.beta), wide_subtract(variable.beta, variable.lower)};
    return space;
}

INLINE uint flags_of(room space)
{
    return (wide_is_zero(space.up) ? 0 : SVM_CAN_RISE) | (wide_is_zero(space.down) ? 0 : SVM_CAN_FALL);
}

INLINE float curvature_of(float own, float other, float between)
{
    return fmax(own + other - 2 * between, LEAST_CURVATURE);
}

/* Raises one variable and lowers another by the same step, as far as gains and as their rooms allow. Gives the step. */
INLINE float take_step(room *rising, room *falling, float slope_difference, float curvature)
{
    wide step = wide_from(slope_difference / curvature);
    step = wide_less(step, rising->up) ? step : rising->up;
    step = wide_less(step, falling->down) ? step : falling->down;
    rising->up = wide_subtract(rising->up, step);
    rising->down = wide_add(rising->down, step);
    falling->up = wide_add(falling->up, step);
    falling->down = wide_subtract(falling->down, step);
    return wide_to_float(step);
}

/* Measured from the nearer bound, so that a bound is met exactly. */
INLINE wide beta_of(svm_variable variable, room space)
{
    return wide_less(space.up, space.down) ? wide_subtract(variable.upper, space.up)
                                           : wide_add(variable.lower, space.down);
}

INLINE bool has_moved(svm_variable variable, room space)
{
    room before = room_of(variable);
    return !wide_is_zero(wide_subtract(before.up, space.up)) || !wide_is_zero(wide_subtract(before.down, space.down));
}

/* Stores a variable's new value, and gives the term that brings the sums up to date. */
INLINE svm_term commit(global svm_variable *variable, global uchar *flags, room space)
{
    wide beta = beta_of(*variable, space);
    svm_term term = {wide_subtract(beta, variable->beta), variable->row, 0};
    variable->beta = beta;
    *flags = flags_of(room_of(*variable)) | SVM_IN_SET;
    return term;
}

INLINE void end_round(global svm_problem *problem, global svm_list *list, uint steps, uint term_count)
{
    problem->iterations += steps;
    problem->idle_rounds = term_count ? 0 : problem->idle_rounds + 1;
    list->count = term_count;
}
