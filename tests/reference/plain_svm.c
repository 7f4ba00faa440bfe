#include "reference/plain_svm.h"

#include <math.h>

quadruple plain_kernel(const plain_problem *problem, const double *x, const double *y)
{
    const kiln_svm_params *params = &problem->params;
    quadruple product = 0;
    quadruple distance = 0;
    for (size_t i = 0; i < problem->features; i++) {
        product += (quadruple)x[i] * (quadruple)y[i];
        distance += ((quadruple)x[i] - (quadruple)y[i]) * ((quadruple)x[i] - (quadruple)y[i]);
    }
    quadruple inner = (quadruple)params->gamma * product + (quadruple)params->coef0;
    quadruple power = 1;
    for (int32_t i = 0; i < params->degree; i++)
        power *= inner;
    switch (params->kernel) {
    case KILN_SVM_POLYNOMIAL:
        return power;
    case KILN_SVM_RBF:
        return (quadruple)expl(-(long double)((quadruple)params->gamma * distance));
    case KILN_SVM_SIGMOID:
        return (quadruple)tanhl((long double)inner);
    case KILN_SVM_PRECOMPUTED:
        return (quadruple)(double)product;
    default:
        return product;
    }
}

void plain_fill_kernel(plain_problem *problem, bool as_floats)
{
    for (size_t i = 0; i < problem->rows; i++) {
        for (size_t j = 0; j < problem->rows; j++) {
            quadruple value = plain_kernel(problem, problem->values[i], problem->values[j]);
            problem->kernel[i][j] = as_floats ? (quadruple)(float)value : value;
        }
    }
}

/* A regression has two variables for each row, one of either sign. */
typedef struct variable {
    size_t row;
    int constraint;
    quadruple value;
    quadruple lower;
    quadruple upper;
    quadruple linear_term; /* The objective has the term -linear_term * value. */
} variable;

static size_t list_variables(variable *all, const plain_solution *solution, const plain_problem *problem, bool cold)
{
    const kiln_svm_params *params = &problem->params;
    bool is_regression = kiln_svm_is_regression(params->type);
    bool is_separate = params->type == KILN_SVM_NU_SVC || params->type == KILN_SVM_NU_SVR;
    quadruple bound = params->type == KILN_SVM_NU_SVC || params->type == KILN_SVM_ONE_CLASS ? 1 : (quadruple)params->c;
    quadruple total = bound * (quadruple)params->nu * (quadruple)problem->rows;
    quadruple left[] = {is_separate                          ? total / 2
                        : params->type == KILN_SVM_ONE_CLASS ? total
                                                             : 0,
                        is_separate ? total / 2 : 0};
    size_t count = is_regression ? 2 * problem->rows : problem->rows;
    for (size_t i = 0; i < count; i++) {
        size_t row = i % problem->rows;
        bool negative =
            is_regression ? i >= problem->rows : params->type != KILN_SVM_ONE_CLASS && problem->labels[row] < 0;
        quadruple sign = negative ? -1 : 1;
        quadruple size = cold ? (left[negative] < bound ? left[negative] : bound) : sign * solution->coefficients[row];
        size = size < 0 ? 0 : size > bound * (1 - (quadruple)1e-13) ? bound : size;
        left[negative] -= size;
        quadruple linear_term = params->type == KILN_SVM_C_SVC ? sign
                                : is_regression                ? (quadruple)problem->labels[row]
                                                               : 0;
        linear_term -= params->type == KILN_SVM_EPSILON_SVR ? sign * (quadruple)params->epsilon : 0;
        all[i] = (variable){
            row, is_separate && negative, sign * size, negative ? -bound : 0, negative ? 0 : bound, linear_term};
    }
    return count;
}

static quadruple gradient_of(const variable *own, const plain_solution *solution)
{
    return own->linear_term - solution->sums[own->row];
}

static void move(variable *own, quadruple to, plain_solution *solution, const plain_problem *problem)
{
    for (size_t row = 0; row < problem->rows; row++)
        solution->sums[row] += (to - own->value) * problem->kernel[row][own->row];
    solution->coefficients[own->row] += to - own->value;
    own->value = to;
}

/* Gives the variable with the greatest gradient in I_up, or with the least in I_low; NULL if there is none. */
static variable *extreme_of(variable *all, size_t count, const plain_solution *solution, int constraint, bool up)
{
    variable *best = NULL;
    for (variable *own = all; own < all + count; own++)
        if (own->constraint == constraint && (up ? own->value < own->upper : own->value > own->lower) &&
            (!best || (gradient_of(own, solution) > gradient_of(best, solution)) == up))
            best = own;
    return best;
}

/* Sets the gap, and gives the variable of I_up that has it. */
static variable *worst_violator(variable *all, size_t count, plain_solution *solution)
{
    variable *worst = NULL;
    solution->gap = 0;
    for (int constraint = 0; constraint < 2; constraint++) {
        variable *up = extreme_of(all, count, solution, constraint, true);
        const variable *low = extreme_of(all, count, solution, constraint, false);
        if (up && low && gradient_of(up, solution) - gradient_of(low, solution) > solution->gap) {
            solution->gap = gradient_of(up, solution) - gradient_of(low, solution);
            worst = up;
        }
    }
    return worst;
}

static void step(variable *all, size_t count, variable *up, plain_solution *solution, const plain_problem *problem)
{
    variable *partner = NULL;
    quadruple best_gain = 0;
    quadruple length = 0;
    for (variable *own = all; own < all + count; own++) {
        quadruple difference = gradient_of(up, solution) - gradient_of(own, solution);
        if (own->constraint != up->constraint || own->value <= own->lower || difference <= 0)
            continue;
        quadruple curvature = problem->kernel[up->row][up->row] + problem->kernel[own->row][own->row] -
                              2 * problem->kernel[up->row][own->row];
        quadruple free_length = difference / (curvature > 0 ? curvature : (quadruple)1e-100);
        if (difference * free_length > best_gain) {
            best_gain = difference * free_length;
            length = free_length;
            partner = own;
        }
    }
    if (!partner)
        return;
    quadruple up_room = up->upper - up->value;
    quadruple low_room = partner->value - partner->lower;
    length = length < up_room ? length : up_room;
    length = length < low_room ? length : low_room;
    move(up, length == up_room ? up->upper : up->value + length, solution, problem);
    move(partner, length == low_room ? partner->lower : partner->value - length, solution, problem);
}

/* Gives the mean gradient of the free variables, or else the midpoint of the range. */
static quadruple common_gradient(variable *all, size_t count, const plain_solution *solution, int constraint)
{
    quadruple sum = 0;
    int free_count = 0;
    for (const variable *own = all; own < all + count; own++) {
        if (own->constraint == constraint && own->lower < own->value && own->value < own->upper) {
            sum += gradient_of(own, solution);
            free_count++;
        }
    }
    const variable *up = extreme_of(all, count, solution, constraint, true);
    const variable *low = extreme_of(all, count, solution, constraint, false);
    if (free_count > 0 || (!up && !low))
        return free_count ? sum / free_count : 0;
    return (gradient_of(up ? up : low, solution) + gradient_of(low ? low : up, solution)) / 2;
}

void plain_solve(plain_solution *solution, const plain_problem *problem, bool cold, double tolerance, long most_steps)
{
    variable all[2 * PLAIN_ROWS];
    size_t count = list_variables(all, solution, problem, cold);
    *solution = (plain_solution){0};
    for (variable *own = all; own < all + count; own++) {
        quadruple value = own->value;
        own->value = 0;
        move(own, value, solution, problem);
    }
    for (variable *up;
         (up = worst_violator(all, count, solution)) && solution->gap >= (quadruple)tolerance && most_steps-- > 0;)
        step(all, count, up, solution, problem);
    for (const variable *own = all; own < all + count; own++)
        solution->objective += own->value * (solution->sums[own->row] / 2 - own->linear_term);
    bool is_separate = problem->params.type == KILN_SVM_NU_SVC || problem->params.type == KILN_SVM_NU_SVR;
    const quadruple gradients[] = {common_gradient(all, count, solution, 0),
                                   common_gradient(all, count, solution, is_separate)};
    solution->rho = -(gradients[0] + gradients[1]) / 2;
    solution->margin = (gradients[1] - gradients[0]) / 2;
}
