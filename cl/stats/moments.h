/* The moments of some values, and merging them.
 *
 * They are means rather than sums, so a merge only moves each a little, and each is kept as a pair of numbers, so those
 * small moves are not rounded away. They count in a unit near the largest magnitude, so no square leaves the range. */
#include "stats/layout.h"

#if defined(FLOAT_KEYS) && KEY_BYTES == 8
#define number double
#else
#define number float
#endif
#define numberv lanes_of(number)
#define pair PASTE(number, 2)

typedef struct moments {
    key2 bounds; /* as widen_bounds keeps them */
    pair mean;
    pair variance; /* of the population, in square units */
    pair magnitude;
    ulong finite;
    ulong nan;
    int unit;   /* its exponent */
    int unused; /* AMD's compiler keeps twelve bytes of padding in scratch memory */
} moments;

typedef char moments_fit[sizeof(moments) <= STATS_PARTIAL_BYTES ? 1 : -1];

INLINE moments no_moments(void)
{
    moments none; /* rusticl reads an initialiser's vectors as zeros */
    none.bounds = KEY_MIN;
    none.mean = none.variance = none.magnitude = 0;
    none.finite = none.nan = 0;
    none.unit = -2000;
    none.unused = 0;
    return none;
}

/* Exact. */
INLINE pair two_sum(number a, number b)
{
#pragma OPENCL FP_CONTRACT OFF
    number sum = a + b;
    number b_part = sum - a;
    return (pair)(sum, (a - (sum - b_part)) + (b - b_part));
}

INLINE pair moved(pair from, number by)
{
    pair sum = two_sum(from.x, by);
    return two_sum(sum.x, sum.y + from.y);
}

#define gap(from, to) (((to).x - (from).x) + ((to).y - (from).y))

/* Zero, if it is too small for a normal number. */
INLINE number power_of_two(int exponent)
{
    const int bytes = sizeof(number);
#if defined(FLOAT_KEYS) && KEY_BYTES == 8
    return as_double((long)max(exponent + EXPONENT_BIAS(bytes), 0) << FRACTION_BITS(bytes));
#else
    return as_float(max(exponent + EXPONENT_BIAS(bytes), 0) << FRACTION_BITS(bytes));
#endif
}

INLINE moments in_unit(moments of, int unit)
{
    number factor = power_of_two(of.unit - unit);
    of.mean *= factor;
    of.variance = of.variance * factor * factor;
    of.magnitude *= factor;
    of.unit = unit;
    return of;
}

/* A choice between whole structs becomes one between their addresses, which puts both in scratch memory. */
INLINE moments one_of(bool is_first, moments first, moments second)
{
    first.bounds = is_first ? first.bounds : second.bounds;
    first.mean = is_first ? first.mean : second.mean;
    first.variance = is_first ? first.variance : second.variance;
    first.magnitude = is_first ? first.magnitude : second.magnitude;
    first.finite = is_first ? first.finite : second.finite;
    first.nan = is_first ? first.nan : second.nan;
    first.unit = is_first ? first.unit : second.unit;
    return first;
}

/* It starts from the side with more values, since a move is rounded in proportion to its length. */
OUT_OF_LINE moments merged(moments first, moments second)
{
    int unit = max(first.unit, second.unit);
    moments most = in_unit(one_of(first.finite >= second.finite, first, second), unit);
    moments rest = in_unit(one_of(first.finite >= second.finite, second, first), unit);
    most.bounds = max(most.bounds, rest.bounds);
    most.finite += rest.finite;
    most.nan += rest.nan;
    number share = (number)rest.finite / (number)(most.finite + (most.finite == 0));
    number apart = gap(most.mean, rest.mean);
    most.mean = moved(most.mean, share * apart);
    most.variance = moved(most.variance, share * (gap(most.variance, rest.variance) + (1 - share) * apart * apart));
    most.magnitude = moved(most.magnitude, share * gap(most.magnitude, rest.magnitude));
    return most;
}
