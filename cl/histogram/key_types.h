/* The types of the keys that values are binned by. A program serves the element types that share a kind of key. The
 * host defines KEY_BYTES as 4 or 8, and for floats FLOAT_KEYS.
 *
 * A value's `word` is its bits, widened to a key's size: an integer's with zeros, and f16's to those of f32. Its `key`
 * is a signed integer that orders as the value does, whether or not the device has double or flushes denormals. An edge
 * becomes its threshold, which is the least key that passes it.
 *
 * Types that end in v have VEC lanes in the cpu family, and are scalars in the gpu family. */
#pragma once

#include "common/base.h"
#include "histogram/layout.h"

#ifdef VEC
#include "common/vector.h"
#define vector_of(name) PASTE(name, VEC)
#define first_lane(value) (value).s0
#define at_least larger
#define at_most smaller
#else
#define vector_of(name) name
#define first_lane(value) (value)
typedef float floatv;
typedef int intv;
#define as_intv as_int
#define to_floatv convert_float
#define to_intv convert_int
#define at_least fmax
#define at_most fmin
#endif

/* These types are macros because vector types and conversions are pasted from them. */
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
typedef PASTE(key, 2) key2;
typedef vector_of(key) keyv;
typedef vector_of(word) wordv;
#define as_vector(type, value) vector_of(PASTE(as_, type))(value)
#define to_vector(type, value) vector_of(PASTE(convert_, type))(value)

/* Turns the bits of a float into its key, or a key back into the bits. `sign` is the sign bit. */
#define MIRROR(bits, sign) ((bits) < 0 ? (sign) - (bits) : (bits))

typedef struct threshold {
    key least;    /* KEY_MAX if no key passes the edge */
    key passable; /* 1 if any key passes it, and otherwise 0 */
} threshold;
