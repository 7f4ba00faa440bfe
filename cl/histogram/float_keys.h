/* The keys of f16, f32 and f64. An edge is given as the key of a double. */
#pragma once

#include "histogram/key_types.h"
#include "histogram/soft_double.h"

#if KEY_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define key_of(words, type) MIRROR(words, (key)KEY_MIN)
#define if_finite(words, then, otherwise) (((words)&KEY_MAX) < INFINITY_KEY ? (then) : (otherwise))
#define is_nan(words) to_intv(((words)&KEY_MAX) > INFINITY_KEY)

INLINE soft_double value_of(key of, histogram_type type)
{
    return soft_decode(of, KEY_BYTES);
}

#if KEY_BYTES == 8

INLINE threshold threshold_of(long edge, histogram_type type)
{
    threshold found = {edge, true};
    return found;
}

/* The unit brings any width into the range of float, except one so small that denormals would matter. */
#define unit_for(width_log2) clamp(width_log2, -900, 1000)
#define in_units(distance, shift) to_floatv((distance)*as_double((long)(1023 - (shift)) << 52))

#else

/* Rounds the edge to f32, towards +infinity. */
INLINE threshold threshold_of(long edge, histogram_type type)
{
    ulong bits = abs(edge);
    int biased = (int)(bits >> 52) - (1023 - 127);
    ulong mantissa = (bits & ((1ul << 52) - 1)) | (ulong)(bits != 0) << 52;
    int dropped = min(29 + max(1 - biased, 0), 63);
    int truncated = biased < 255 ? (max(biased - 1, 0) << 23) + (int)(mantissa >> dropped)
                                 : INFINITY_BITS - (bits < DOUBLE_INFINITY_BITS);
    bool inexact = biased < 255 ? mantissa << (64 - dropped) != 0 : bits != DOUBLE_INFINITY_BITS;
    threshold found = {edge < 0 ? -truncated : truncated + inexact, true};
    return found;
}

#define unit_for(width_log2) 0
#define in_units(distance, shift) (distance)

#endif

#define word_of(keys, type) key_of(keys, type)

/* Gives how many units each value is above `first`. The result never falls as the value rises. */
INLINE floatv distance_of(wordv words, key first, int shift, histogram_type type)
{
    return in_units(as_vector(real, words) - PASTE(as_, real)(word_of(first, type)), shift);
}
