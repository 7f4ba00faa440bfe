/* Loads a tensor's elements as the words of histogram/key_types.h, and finds the bounds of their keys. */
#pragma once

#include "common/compact.h"
#include "common/iterator.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"

#ifdef FLOAT_KEYS
#include "histogram/float_keys.h"
#else
#include "histogram/integer_keys.h"
#endif

/* Loads the words of `width` elements with load(their type, their address). With an empty width it loads one. */
#define load_one(stored, pointer) (*(pointer))
#define LOAD_AS(width, load, stored, in, index) \
    PASTE(PASTE(convert_, word), width)(load(stored, (const global stored *)(in) + (index)))
#if KEY_BYTES == 8
#define LOAD_WORDS(width, load, in, index, type) LOAD_AS(width, load, long, in, index)
#elif defined(FLOAT_KEYS)
#define LOAD_WORDS(width, load, in, index, type)                                                                \
    ((type).bytes == 2 ? PASTE(as_int, width)(PASTE(vload_half, width)(0, (const global half *)(in) + (index))) \
                       : LOAD_AS(width, load, int, in, index))
#else
#define LOAD_WORDS(width, load, in, index, type)                   \
    ((type).bytes == 1   ? LOAD_AS(width, load, uchar, in, index)  \
     : (type).bytes == 2 ? LOAD_AS(width, load, ushort, in, index) \
                         : LOAD_AS(width, load, int, in, index))
#endif

INLINE word load_word(const global uchar *in, long index, histogram_type type)
{
    return LOAD_WORDS(, load_one, in, index, type);
}

/* Computes ~keys, with a mask of ones that no compiler can see. With AVX-512, Intel's CPU runtime makes a wrong
 * instruction of ~ on a single long. */
#define inverted(keys, type) ((keys) ^ -(key)((type).bytes > 0))

/* The data's range is kept as two keys that only ever rise from KEY_MIN: the least one inverted, and the greatest. */
INLINE void widen_bounds(keyv *inverted_least, keyv *greatest, wordv words, histogram_type type)
{
    keyv keys = key_of(words, type);
    *inverted_least = max(*inverted_least, if_finite(words, inverted(keys, type), (keyv)KEY_MIN));
    *greatest = max(*greatest, if_finite(words, keys, (keyv)KEY_MIN));
}

OUT_OF_LINE location locate_out_of_line(const kn_iterator *iterator, uint index)
{
    return locate(iterator, index);
}
