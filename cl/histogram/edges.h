/* Spaces the bin edges as NumPy does, and finds their thresholds. */
#pragma once

#include "histogram/keys.h"

typedef struct linspace {
    soft_double low;
    soft_double step;
    long high;  /* the key of a double */
    long bytes; /* the size of the format that the arithmetic is done in; a narrower field would leave padding */
} linspace;

INLINE long double_key(long bits)
{
    return MIRROR(bits, LONG_MIN);
}

/* Widens a range that has no width, and then finds the start and the step as numpy.linspace does. */
INLINE linspace space_in_format(soft_double *width, soft_double low, soft_double high, uint divisor, uint bytes)
{
    if (soft_encode(low, 8) == soft_encode(high, 8)) {
        low = soft_narrow(soft_add(low, soft_round(true, 1, -1)), bytes);
        high = soft_narrow(soft_add(high, soft_round(false, 1, -1)), bytes);
    }
    *width = soft_narrow(soft_add(high, soft_negate(low)), bytes);
    linspace even = {low, soft_narrow(soft_divide(*width, divisor), bytes), soft_encode(high, 8), bytes};
    return even;
}

/* With `of_data`, the range is the data's bounds, `found`. Otherwise it is `given`, as the bits of two doubles. */
INLINE linspace space_evenly(soft_double *width, bool of_data, key2 found, long2 given, uint bins, histogram_type type)
{
    soft_double low = soft_decode(double_key(given.x), 8);
    soft_double high = soft_decode(double_key(given.y), 8);
    bool any_finite = of_data && inverted(found.x, type) <= found.y;
    if (of_data) {
        low = any_finite ? value_of(inverted(found.x, type), type) : soft_round(false, 0, 0);
        high = any_finite ? value_of(found.y, type) : soft_round(false, 1, 0);
    }
#if defined(FLOAT_KEYS) && KEY_BYTES == 4
    /* NumPy 2 spaces the data's own range in the data's type, and converts the number of bins to that type too. It
     * refuses a step of zero, and edges whose numbers the type cannot hold; those are spaced in double here. */
    uint exact_up_to = 2u << FRACTION_BITS(type.edge_bytes);
    if (any_finite && bins - 1 <= exact_up_to) {
        linspace narrow = space_in_format(width, low, high, min(bins, exact_up_to), type.edge_bytes);
        if (narrow.step.mantissa != 0)
            return narrow;
    }
#endif
    return space_in_format(width, low, high, bins, 8);
}

/* Gives the key of an edge in the type of the edges, as numpy.linspace computes it. A denormal step can carry an edge
 * past the end, so it is clamped. */
INLINE long even_edge(linspace even, uint edge, uint bins, histogram_type type)
{
    soft_double rise = soft_narrow(soft_multiply(even.step, edge), even.bytes);
    long spaced = edge == bins ? even.high : min(soft_encode(soft_add(rise, even.low), 8), even.high);
    return type.edge_bytes == 8 ? spaced : soft_encode(soft_decode(spaced, 8), type.edge_bytes);
}

/* The last bin is closed, so to pass the last edge a value must reach the double after it. */
OUT_OF_LINE threshold find_threshold(long *edge_key, const global long *given_edges, linspace even, uint edge,
                                     uint bins, histogram_type type)
{
    long widened;
    if (given_edges) {
        widened = *edge_key = double_key(given_edges[edge]);
    } else {
        widened = *edge_key = even_edge(even, edge, bins, type);
        if (type.edge_bytes != 8)
            widened = soft_encode(soft_decode(widened, type.edge_bytes), 8);
    }
    return threshold_of(widened + (edge == bins), type);
}
