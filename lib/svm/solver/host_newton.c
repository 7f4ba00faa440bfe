/* Newton steps, as an active-set method on the free variables. One free variable of each equality constraint is its
 * anchor, and takes up what the others change, so the reduced problem has no equality to keep. */
#include "svm/solver/host_dual.h"

#include "base/memory.h"

#include <math.h>

enum {
    MOST_FREE = 512 /* The cost of a step is the cube of the number of free variables. */
};

/* A direction whose pivot is below this share of its diagonal element counts as flat, and is followed to a bound. */
static const double least_pivot = 1e-14;

typedef struct newton {
    kn_dual *dual;
    size_t count;
    kn_dual_variable *free[MOST_FREE];
    size_t anchor_of[MOST_FREE];
    double direction[MOST_FREE];
    double *kernel; /* These two matrices have `count` rows and columns. */
    double *factor;
} newton;

static size_t count_free(const kn_dual *dual)
{
    size_t count = 0;
    for (uint32_t i = 0; i < dual->active_count; i++)
        count += kn_is_free(&dual->variables[dual->active[i]]);
    return count;
}

/* An anchor near the centre keeps the reduced matrix as well scaled as the kernel. */
static kiln_status gather(newton *step)
{
    kn_dual *dual = step->dual;
    size_t anchors[] = {SIZE_MAX, SIZE_MAX};
    step->count = 0;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        kn_dual_variable *variable = &dual->variables[dual->active[i]];
        size_t *anchor = &anchors[variable->constraint];
        if (!kn_is_free(variable))
            continue;
        if (*anchor == SIZE_MAX || variable->diagonal < step->free[*anchor]->diagonal)
            *anchor = step->count;
        step->free[step->count++] = variable;
    }
    for (size_t i = 0; i < step->count; i++) {
        const double *row = kn_dual_row(dual, step->free[i]);
        if (!row)
            return KILN_ERR_OUT_OF_MEMORY;
        step->anchor_of[i] = anchors[step->free[i]->constraint];
        for (size_t j = 0; j < step->count; j++)
            step->kernel[i * step->count + j] = row[step->free[j]->point];
    }
    return KILN_OK;
}

static double reduced(const newton *step, size_t i, size_t j)
{
    const double *own = step->kernel + i * step->count;
    const double *anchor = step->kernel + step->anchor_of[i] * step->count;
    return (own[j] - anchor[j]) - (own[step->anchor_of[j]] - anchor[step->anchor_of[j]]);
}

/* Computes the Cholesky factor. A variable that depends on the earlier ones gets a tiny pivot, and no share in the
 * later ones. */
static void factorise(newton *step)
{
    size_t count = step->count;
    for (size_t j = 0; j < count; j++) {
        double *pivot_row = step->factor + j * count;
        double diagonal = reduced(step, j, j);
        double pivot = diagonal;
        for (size_t k = 0; k < j; k++)
            pivot -= pivot_row[k] * pivot_row[k];
        double least = diagonal > 0 ? least_pivot * diagonal : 1e-100;
        pivot_row[j] = sqrt(fmax(pivot, least));
        for (size_t i = j + 1; i < count; i++) {
            double *row = step->factor + i * count;
            double value = pivot > least ? reduced(step, i, j) : 0;
            for (size_t k = 0; pivot > least && k < j; k++)
                value -= row[k] * pivot_row[k];
            row[j] = value / pivot_row[j];
        }
    }
}

/* Gives the objective's rate of gain along the direction. */
static double find_direction(newton *step)
{
    size_t count = step->count;
    double *direction = step->direction;
    double gain = 0;
    for (size_t i = 0; i < count; i++) {
        direction[i] = step->free[i]->gradient - step->free[step->anchor_of[i]]->gradient;
        for (size_t k = 0; k < i; k++)
            direction[i] -= step->factor[i * count + k] * direction[k];
        direction[i] /= step->factor[i * count + i];
        gain += direction[i] * direction[i];
    }
    for (size_t i = count; i-- > 0;) {
        for (size_t k = i + 1; k < count; k++)
            direction[i] -= step->factor[k * count + i] * direction[k];
        direction[i] /= step->factor[i * count + i];
    }
    return gain;
}

static double curvature_along(const newton *step)
{
    double curvature = 0;
    for (size_t i = 0; i < step->count; i++)
        for (size_t j = 0; j < step->count; j++)
            curvature += step->direction[i] * step->direction[j] * reduced(step, i, j);
    return curvature;
}

/* Goes to the optimum along the direction, or else to the first bound, and then sets `blocked`. */
static kiln_status take_step(newton *step, bool *blocked)
{
    factorise(step);
    double gain = find_direction(step);
    double curvature = curvature_along(step);
    double length = curvature > 0 ? gain / curvature : HUGE_VAL;
    size_t blocker = SIZE_MAX;
    for (size_t i = 0; i < step->count; i++)
        if (i != step->anchor_of[i])
            step->direction[step->anchor_of[i]] -= step->direction[i];
    for (size_t i = 0; i < step->count; i++) {
        const kn_dual_variable *variable = step->free[i];
        double room = (step->direction[i] > 0 ? variable->upper : variable->lower) - variable->beta;
        if (step->direction[i] != 0 && room / step->direction[i] <= length) {
            length = room / step->direction[i];
            blocker = i;
        }
    }
    *blocked = false;
    if (!(gain > 0) || !isfinite(gain + curvature + length))
        return KILN_OK;
    *blocked = blocker != SIZE_MAX;
    for (size_t i = 0; i < step->count; i++) {
        double change = i == blocker ? copysign(HUGE_VAL, step->direction[i]) : length * step->direction[i];
        KILN_TRY(kn_dual_move(step->dual, step->free[i], step->free[i]->beta + change));
    }
    return KILN_OK;
}

static double work_of_step(size_t count)
{
    return (double)count * (double)count * ((double)count / 12 + 4);
}

kiln_status kn_newton_steps(kn_dual *dual, double allowed_work)
{
    size_t count = count_free(dual);
    if (count < 3 || count > MOST_FREE || work_of_step(count) > allowed_work)
        return KILN_OK;
    newton *step = kn_allocate(1, sizeof *step + 2 * count * count * sizeof(double));
    if (!step)
        return KILN_ERR_OUT_OF_MEMORY;
    step->dual = dual;
    step->kernel = (double *)(step + 1);
    step->factor = step->kernel + count * count;
    kiln_status status = KILN_OK;
    double end = dual->work + allowed_work;
    for (bool blocked = true; blocked && status == KILN_OK && dual->work < end;) {
        status = gather(step);
        if (status == KILN_OK)
            status = take_step(step, &blocked);
        dual->work += work_of_step(step->count);
    }
    free(step);
    return status;
}
