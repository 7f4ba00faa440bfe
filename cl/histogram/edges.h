/* Where the edges lie, and their thresholds. */

typedef struct spacing {
    soft low;
    soft step;
    long high; /* the key of a double */
} spacing;

INLINE long double_key(long bits)
{
    return MIRROR(bits, LONG_MIN);
}

/* `found` are the data's bounds if they were looked for. Otherwise the range is given, as the bits of two doubles. */
INLINE spacing space_evenly(soft *width, bool of_data, key2 found, long2 given, uint bins, histogram_type type)
{
    soft low = soft_decode(double_key(given.x), 8);
    soft high = soft_decode(double_key(given.y), 8);
    if (of_data) {
        bool any_finite = inverted(found.x, type) <= found.y;
        low = any_finite ? value_of(inverted(found.x, type), type) : soft_round(false, 0, 0);
        high = any_finite ? value_of(found.y, type) : soft_round(false, 1, 0);
    }
    if (soft_encode(low, 8) == soft_encode(high, 8)) {
        low = soft_add(low, soft_round(true, 1, -1));
        high = soft_add(high, soft_round(false, 1, -1));
    }
    *width = soft_add(high, soft_negate(low));
    spacing even = {low, soft_divide(*width, bins), soft_encode(high, 8)};
    return even;
}

/* As numpy.linspace: the key of an edge in the type of the edges. A denormal step can carry one past the end. */
INLINE long even_edge(spacing even, uint edge, uint bins, histogram_type type)
{
    long spaced =
        edge == bins ? even.high : min(soft_encode(soft_add(soft_multiply(even.step, edge), even.low), 8), even.high);
    return type.edge_bytes == 8 ? spaced : soft_encode(soft_decode(spaced, 8), type.edge_bytes);
}

/* The last bin is closed, so to pass the last edge a value must reach the double after it. */
OUT_OF_LINE threshold find_threshold(long *edge_key, const global long *given_edges, spacing even, uint edge, uint bins,
                                     histogram_type type)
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
