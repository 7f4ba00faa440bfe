/* A program serves the types that share a kind of key. The host defines KEY_BYTES as 4 or 8, and for floats FLOAT_KEYS.
 *
 * A value's `word` is its bits, widened to a key's size: an integer's with zeros, and f16's to those of f32. Its `key`
 * is a signed integer that orders as the value does, whether or not the device has double or flushes denormals. An edge
 * becomes its threshold: the least key that passes it.
 *
 * Types that end in v have VEC lanes in the cpu family, and are scalars in the gpu family. */
#include "common/compact.h"
#include "histogram/layout.h"
#include "histogram/soft_double.h"

#ifdef VEC
#define lanes_of(name) PASTE(name, VEC)
#define first_lane(value) (value).s0
#define at_least larger
#define at_most smaller
#else
#define lanes_of(name) name
#define first_lane(value) (value)
#define floatv float
#define intv int
#define as_intv as_int
#define to_floatv convert_float
#define to_intv convert_int
#define at_least fmax
#define at_most fmin
#endif

#if KEY_BYTES == 4
#define key int
#define unsigned_key uint
#define real float
#define KEY_MIN INT_MIN
#define KEY_MAX INT_MAX
#define INFINITY_KEY INFINITY_BITS
#else
#define key long
#define unsigned_key ulong
#define real double
#define KEY_MIN LONG_MIN
#define KEY_MAX LONG_MAX
#define INFINITY_KEY DOUBLE_INFINITY_BITS
#endif

#define DOUBLE_INFINITY_BITS 0x7ff0000000000000l
#define word key
#define keyv lanes_of(key)
#define wordv keyv
#define as_lanes(type, value) lanes_of(PASTE(as_, type))(value)
#define to_lanes(type, value) lanes_of(PASTE(convert_, type))(value)

/* From the bits of a float to its key, and back. `sign` is the sign bit. */
#define MIRROR(bits, sign) ((bits) < 0 ? (sign) - (bits) : (bits))

typedef struct threshold {
    key least;     /* KEY_MAX if none passes */
    bool passable; /* by any key */
} threshold;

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

/* The data's range is kept as two keys that only ever rise from KEY_MIN: the least one inverted, and the greatest. */
#define key2 PASTE(key, 2)

/* ~keys, with ones that no compiler can see. With AVX-512, Intel's CPU runtime makes a wrong instruction of ~ on a
 * single long. */
#define inverted(keys, type) ((keys) ^ -(key)((type).bytes > 0))

INLINE void widen_bounds(keyv *inverted_least, keyv *greatest, wordv words, histogram_type type)
{
    keyv keys = key_of(words, type);
    *inverted_least = max(*inverted_least, if_finite(words, inverted(keys, type), (keyv)KEY_MIN));
    *greatest = max(*greatest, if_finite(words, keys, (keyv)KEY_MIN));
}

OUT_OF_LINE location place_at(const kn_iterator *iterator, uint index)
{
    return locate(iterator, index);
}
