#include "svm/solver/problem.h"

#include "base/arith.h"

#include <math.h>
#include <string.h>

/* A change below this share of a bound is ignored. Float pairs resolve a little more. */
static const double negligible = 1e-13;

size_t kn_problem_values(const kn_problem *problem)
{
    size_t points = kn_block_count(problem) == 2 ? kn_variable_count(problem) : problem->sides[0].count;
    return kn_variable_count(problem) + 2 * points;
}

void kn_problem_copy(kn_problem *copy, double *room, const kn_problem *problem)
{
    *copy = *problem;
    for (unsigned side = 0; side < 2; side++) {
        kn_side *own = &copy->sides[side];
        bool shares = side >= kn_block_count(problem);
        own->alphas = room;
        own->sums = shares ? copy->sides[0].sums : own->alphas + own->count;
        own->pending = shares ? copy->sides[0].pending : own->sums + own->count;
        room += (shares ? 1 : 3) * (size_t)own->count;
    }
    kn_problem_assign(copy, problem);
}

void kn_problem_assign(kn_problem *to, const kn_problem *from)
{
    const kn_side kept[] = {to->sides[0], to->sides[1]};
    *to = *from;
    for (unsigned side = 0; side < 2; side++) {
        size_t bytes = kept[side].count * sizeof(double);
        to->sides[side] = kept[side];
        memcpy(kept[side].alphas, from->sides[side].alphas, bytes);
        memcpy(kept[side].sums, from->sides[side].sums, bytes);
        memcpy(kept[side].pending, from->sides[side].pending, bytes);
    }
}

static void set_alpha(kn_problem *problem, unsigned side, uint32_t i, double alpha)
{
    kn_side *own = &problem->sides[side];
    own->pending[i] += kn_sign_of(side) * (alpha - own->alphas[i]);
    own->alphas[i] = alpha;
    problem->has_pending = true;
}

double kn_problem_clip(kn_problem *problem, unsigned side)
{
    const kn_side *own = &problem->sides[side];
    double total = 0;
    for (uint32_t i = 0; i < own->count; i++) {
        if (own->alphas[i] > kn_bound_of(own, i))
            set_alpha(problem, side, i, kn_bound_of(own, i));
        total += own->alphas[i];
    }
    return total;
}

void kn_problem_shift(kn_problem *problem, unsigned side, double change)
{
    const kn_side *own = &problem->sides[side];
    bool raising = change > 0;
    double left = fabs(change);
    for (int any = 0; any < 2; any++) {
        for (uint32_t i = 0; i < own->count && left > 0; i++) {
            double alpha = own->alphas[i];
            double bound = kn_bound_of(own, i);
            double room = raising ? bound - alpha : alpha;
            if (room == 0 || (!any && room == bound))
                continue;
            if (left >= room - negligible * bound)
                set_alpha(problem, side, i, raising ? bound : 0);
            else if (left > negligible * KN_MIN(bound, fabs(change)))
                set_alpha(problem, side, i, raising ? alpha + left : alpha - left);
            left -= room;
        }
    }
}

typedef struct gradient_range {
    double free_sum;
    uint64_t free_count;
    double least; /* The common gradient lies between these two. */
    double most;
} gradient_range;

static void narrow_range(gradient_range *range, const kn_side *own, unsigned side)
{
    for (uint32_t i = 0; i < own->count; i++) {
        double gradient = own->linear_term - own->sums[i];
        bool can_grow = own->alphas[i] < kn_bound_of(own, i);
        bool can_shrink = own->alphas[i] > 0;
        if (can_grow && can_shrink) {
            range->free_sum += gradient;
            range->free_count++;
        }
        if (side ? can_shrink : can_grow)
            range->least = KN_MAX(range->least, gradient);
        if (side ? can_grow : can_shrink)
            range->most = KN_MIN(range->most, gradient);
    }
}

/* Gives the mean over the free variables. With none it gives the midpoint of the range, or the one end that it has. */
static double common_gradient(const gradient_range *range)
{
    if (range->free_count > 0)
        return range->free_sum / (double)range->free_count;
    if (isinf(range->least))
        return isinf(range->most) ? 0 : range->most;
    return isinf(range->most) ? range->least : (range->least + range->most) / 2;
}

void kn_common_gradients(double gradients[2], const kn_problem *problem, bool separate_sides)
{
    gradient_range ranges[] = {{0, 0, -HUGE_VAL, HUGE_VAL}, {0, 0, -HUGE_VAL, HUGE_VAL}};
    narrow_range(&ranges[0], &problem->sides[0], 0);
    narrow_range(&ranges[separate_sides], &problem->sides[1], 1);
    gradients[0] = common_gradient(&ranges[0]);
    gradients[1] = common_gradient(&ranges[separate_sides]);
}
