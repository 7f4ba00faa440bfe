/* Extended precision. `wide` is a double if the host defines WIDE_DOUBLE, and otherwise a float-float: the unevaluated
 * sum of two floats, with about 46 bits. The cpu family also gets `widev`, which has VEC lanes. */
#pragma once

#include "common/base.h"
#ifdef VEC
#include "common/vector.h"
#endif

#ifdef WIDE_DOUBLE

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double wide;
#define wide_from(value) ((double)(value))
#define wide_to_float(a) ((float)(a))
#define wide_add(a, b) ((a) + (b))
#define wide_less(a, b) ((a) < (b))
#define wide_is_zero(a) ((a) == 0)
#define wide_add_product(sum, weight, value) multiply_add(weight, (double)(value), sum)

#ifdef VEC
typedef PASTE(double, VEC) widev;
#define widev_zero() ((widev)0.0)
#define widev_load(from) loadv(from)
#define widev_store(value, to) storev(value, to)
#define widev_add_product(sum, weight, values) multiply_add((widev)(weight), PASTE(convert_double, VEC)(values), sum)
#define widev_float_difference(a, all) to_floatv((a) - (all))
#endif

#else

typedef float2 wide;
#define wide_from(value) ((float2)(value, 0.0f))
#define wide_to_float(a) ((a).x)
#define wide_is_zero(a) ((a).x == 0)

/* Gives the exact rounding error of sum = a + b. */
#define SUM_ERROR(sum, a, b) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

INLINE wide renormalise(float high, float low)
{
    float sum = high + low;
    return (wide)(sum, low - (sum - high));
}

INLINE wide wide_add(wide a, wide b)
{
    wide sum = a + b;
    wide error = SUM_ERROR(sum, a, b);
    wide partial = renormalise(sum.x, error.x + sum.y);
    return renormalise(partial.x, partial.y + error.y);
}

INLINE bool wide_less(wide a, wide b)
{
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

/* rounded_product gives a product that no compiler can contract into the sum that follows it, and product_error gives
 * exactly what its rounding lost. */
#if defined(SLOW_FMA) && !defined(VEC)

INLINE float uncontracted_product(float a, float b)
{
#pragma OPENCL FP_CONTRACT OFF
    return a * b;
}
#define rounded_product(floats, a, b) uncontracted_product(a, b)

/* This is Dekker's method. Each half has at most twelve bits, so every step is exact, whether or not it is fused. */
INLINE float product_error(float a, float b, float product)
{
    float a_high = as_float(as_uint(a) & 0xfffff000u);
    float b_high = as_float(as_uint(b) & 0xfffff000u);
    float a_low = a - a_high;
    float b_low = b - b_high;
    return (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low;
}
#define add_low_product(a, b, error) ((a) * (b) + (error))

#else
#define rounded_product(floats, a, b) fma(a, b, (floats)0.0f)
#define product_error(a, b, product) fma(a, b, -(product))
#define add_low_product(a, b, error) fma(a, b, error)
#endif

#define DEFINE_ADD_PRODUCT(name, pair, floats)                                                                  \
    INLINE pair name(pair sum, wide weight, floats value)                                                       \
    {                                                                                                           \
        floats product = rounded_product(floats, (floats)weight.x, value);                                      \
        floats low = add_low_product((floats)weight.y, value, product_error((floats)weight.x, value, product)); \
        floats high = sum.x + product;                                                                          \
        low += SUM_ERROR(high, sum.x, product) + sum.y;                                                         \
        sum.x = high + low;                                                                                     \
        sum.y = low - (sum.x - high);                                                                           \
        return sum;                                                                                             \
    }

DEFINE_ADD_PRODUCT(wide_add_product, wide, float)

#ifdef VEC
typedef struct widev {
    floatv x;
    floatv y;
} widev;

DEFINE_ADD_PRODUCT(widev_add_product, widev, floatv)

/* Gives a - all, rounded to float. Where the high parts cancel, their difference is exact. */
INLINE floatv widev_float_difference(wide a, widev all)
{
    return (a.x - all.x) + (a.y - all.y);
}

INLINE widev widev_zero(void)
{
    widev zero = {(floatv)0.0f, (floatv)0.0f};
    return zero;
}

INLINE widev widev_load(const global wide *from)
{
    const global float *parts = (const global float *)from;
    widev value = {load_partial(parts, 2, VEC, 0), load_partial(parts + 1, 2, VEC, 0)};
    return value;
}

INLINE void widev_store(widev value, global wide *to)
{
    store_partial(value.x, (global float *)to, 2, VEC);
    store_partial(value.y, (global float *)to + 1, 2, VEC);
}
#endif

#endif

#define wide_subtract(a, b) wide_add(a, -(b))
