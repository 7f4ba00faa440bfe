/* The moments of some values, and how two sets of them are merged.
 *
 * The moments are means rather than sums, so a merge only moves each a little. Each is kept as the unevaluated sum of a
 * pair of numbers, so those small moves are not rounded away. They count in a unit near the largest magnitude, so no
 * square leaves the range.
 *
 * A pair of floats cannot tell neighbouring 64-bit integers apart, so the mean of those is kept less their pivot. */
#pragma once

#include "histogram/keys.h"
#include "stats/layout.h"

#if defined(FLOAT_KEYS) && KEY_BYTES == 8
#define number double
#else
#define number float
#endif
#if !defined(FLOAT_KEYS) && KEY_BYTES == 8
#define MEAN_LESS_PIVOT
#endif
#define INTEGER_UNIT 32
typedef vector_of(number) numberv;
typedef PASTE(number, 2) pair;

typedef struct moments {
    key2 bounds; /* the inverted least key, and the greatest */
    pair mean;
    pair variance; /* the population's variance, in square units */
    pair magnitude;
    ulong finite;
    ulong nan;
    int unit;   /* the exponent of the unit, which is a power of two */
    int unused; /* AMD's compiler would keep twelve bytes of padding in scratch memory. */
} moments;

typedef char moments_fit[sizeof(moments) <= STATS_PARTIAL_BYTES ? 1 : -1];

INLINE moments no_moments(void)
{
    moments none; /* This has no initialiser, because rusticl reads an initialiser's vectors as zeros. */
    none.bounds = KEY_MIN;
    none.mean = none.variance = none.magnitude = 0;
    none.finite = none.nan = 0;
    none.unit = -2000;
    none.unused = 0;
    return none;
}

/* Gives the rounded sum and its exact error. */
INLINE pair two_sum(number a, number b)
{
#pragma OPENCL FP_CONTRACT OFF
    number sum = a + b;
    number b_part = sum - a;
    return (pair)(sum, (a - (sum - b_part)) + (b - b_part));
}

INLINE pair pair_add(pair from, number by)
{
    pair sum = two_sum(from.x, by);
    return two_sum(sum.x, sum.y + from.y);
}

#define pair_difference(from, to) (((to).x - (from).x) + ((to).y - (from).y))

/* Gives zero if the power is too small for a normal number. */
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

/* The pivot is the point within the bounds that is nearest to zero. Measuring from it loses no digit of a small value,
 * and takes off what large values have in common. */
INLINE key pivot_of(key2 bounds, histogram_type type)
{
    return min(max((key)key_of((key)0, type), inverted(bounds.x, type)), bounds.y);
}

#ifndef FLOAT_KEYS
/* Gives to - from, in the integers' unit. The high part has the top 24 bits, so that it converts exactly. */
INLINE pair integer_gap(key from, key to)
{
    ulong size = abs_diff(to, from);
    int dropped = max(40 - (int)clz(size), 0);
    ulong high = size >> dropped << dropped;
    number scale = power_of_two(-INTEGER_UNIT);
    return two_sum((float)high, (float)(size - high)) * (to < from ? -scale : scale);
}
#endif

/* Gives the same moments within wider bounds, which may have another pivot. */
INLINE moments within(moments of, key2 bounds, histogram_type type)
{
#ifdef MEAN_LESS_PIVOT
    pair shift = integer_gap(pivot_of(bounds, type), pivot_of(of.bounds, type));
    of.mean = pair_add(pair_add(of.mean, shift.x), shift.y);
#endif
    of.bounds = bounds;
    return of;
}

/* This chooses field by field. A choice between whole structs becomes one between their addresses, which puts both in
 * scratch memory. */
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

/* The merge starts from the side with more values, since a move is rounded in proportion to its length. */
OUT_OF_LINE moments merged(moments first, moments second, histogram_type type)
{
    int unit = max(first.unit, second.unit);
    key2 bounds = max(first.bounds, second.bounds);
    moments most = within(in_unit(one_of(first.finite >= second.finite, first, second), unit), bounds, type);
    moments rest = within(in_unit(one_of(first.finite >= second.finite, second, first), unit), bounds, type);
    most.finite += rest.finite;
    most.nan += rest.nan;
    number share = (number)rest.finite / (number)(most.finite + (most.finite == 0));
    number apart = pair_difference(most.mean, rest.mean);
    most.mean = pair_add(most.mean, share * apart);
    most.variance =
        pair_add(most.variance, share * (pair_difference(most.variance, rest.variance) + (1 - share) * apart * apart));
    most.magnitude = pair_add(most.magnitude, share * pair_difference(most.magnitude, rest.magnitude));
    return most;
}
