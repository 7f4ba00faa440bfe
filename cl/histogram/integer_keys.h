/* The keys of integers. An edge is given as the key of a double. An integer's rank is its key less KEY_MIN. */
#pragma once

#include "histogram/key_types.h"
#include "histogram/soft_double.h"

#define key_of(words, type) ((words) ^ (key)(type).flip)
#define word_of(keys, type) key_of(keys, type)
#define if_finite(words, then, otherwise) (then)
#define is_nan(words) ((intv)0)

#define rank_of(of) ((ulong)(unsigned_key)((of) ^ KEY_MIN))

/* Gives the double that is nearest to a key's integer. */
INLINE soft_double value_of(key of, histogram_type type)
{
    ulong zero = rank_of(key_of(0, type));
    return soft_round(rank_of(of) < zero, abs_diff(rank_of(of), zero), 0);
}

/* Gives the greatest integer whose nearest double is at most the one with these bits, which is not negative. The result
 * saturates. */
INLINE ulong last_integer_within(ulong bits)
{
    int exponent = (int)(bits >> 52) - 1075;
    ulong mantissa = (bits & ((1ul << 52) - 1)) | 1ul << 52;
    if (exponent <= 0)
        return mantissa >> min(-exponent, 63);
    return exponent > 11 ? ULONG_MAX : (mantissa << exponent) + (1ul << (exponent - 1)) - (mantissa & 1);
}

INLINE threshold threshold_of(long edge, histogram_type type)
{
    ulong zero = rank_of(key_of(0, type));
    ulong reach = last_integer_within(edge > 0 ? edge - 1 : -edge);
    bool passable = edge <= 0 || reach < rank_of(KEY_MAX) - zero;
    ulong rank = edge > 0 ? zero + reach + 1 : zero - min(reach, zero);
    threshold found = {passable ? (key)rank ^ KEY_MIN : KEY_MAX, passable};
    return found;
}

/* A distance within the range must fit in an int, which is all that most devices convert quickly. */
#define unit_for(width_log2) clamp((width_log2)-29, 0, 8 * KEY_BYTES - 31)

/* Gives how many units each value is above `first`. Within the range, the result never falls as the value rises. */
INLINE floatv distance_of(wordv words, key first, int shift, histogram_type type)
{
    return to_floatv(to_intv((as_vector(unsigned_key, key_of(words, type)) - (unsigned_key)first) >> shift));
}
