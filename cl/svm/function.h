/* The kernel functions, which turn dot products or squared distances into kernel values, for both families. */
#pragma once

#include "common/exp.h"
#include "common/fold.h"
#include "svm/base.h"

#ifdef VEC
typedef floatv floats;
#define as_floats as_floatv
#define as_ints as_intv
#else
typedef float4 floats;
#define as_floats as_float4
#define as_ints as_int4
#endif

/* Far from every support vector a kernel value underflows a float, but not LIBSVM's double. Where rho is zero, those
 * values decide the class. So with keep_underflow such a value is replaced by its exponent, scaled so far down that a
 * sum does not notice it, and the vote goes back to the exponents when it has to. */
#define UNDERFLOW_EXPONENT -104.0f
#define DOUBLE_UNDERFLOW -1075.0f
#define encode_underflow(exponent) (((exponent) + 1080.0f) * 0x1p-126f)
#define decode_underflow(value) ((value)*0x1p126f - 1080.0f)

/* Gives 2^(-rate * x) for a product from 0 to 127, where it is zero. With a large C the solver is as sensitive as
 * LIBSVM is to the last bit of a value near 1, so this has a term more than exp_negative, and never rounds the
 * product. */
INLINE floats exp2_negative(floats x, float rate)
{
    floats rounded = multiply_add(x, (floats)-rate, (floats)EXP_ROUNDER);
    floats r = multiply_add(x, (floats)-rate, EXP_ROUNDER - rounded);
    floats p = multiply_add(r, (floats)0.00015353362f, (floats)0.0013398875f);
    p = multiply_add(r, p, (floats)0.00961843692f);
    p = multiply_add(r, p, (floats)0.0555033237f);
    p = multiply_add(r, p, (floats)0.240226477f);
    p = multiply_add(r, p, (floats)0.693147182f);
    return multiply_add(r, p, (floats)1.0f) * as_floats(as_ints(rounded) << 23);
}

INLINE floats distance_of(floats product, float row_norm, floats column_norms)
{
    floats distance = multiply_add(product, (floats)-2.0f, row_norm + column_norms);
    return larger((floats)0.0f, distance);
}

INLINE floats rbf_of(floats distance, svm_function function)
{
    return exp2_negative(smaller(distance, (floats)function.zero_distance), function.gamma);
}

INLINE floats rbf_keeping_underflow(floats distance, svm_function function)
{
    floats exponent = -function.gamma * distance;
    return exponent < UNDERFLOW_EXPONENT && exponent > DOUBLE_UNDERFLOW ? encode_underflow(exponent)
                                                                        : rbf_of(distance, function);
}

INLINE floats power_of(floats base, uint degree)
{
    floats power = 1.0f;
    for (; degree > 1; degree /= 2) {
        power = degree % 2 ? power * base : power;
        base *= base;
    }
    return degree ? power * base : power;
}

/* The built-in tanh is slow on CPUs, and differs between drivers. Near zero, the series avoids a cancellation. */
INLINE floats tanh_of(floats x)
{
    floats square = x * x;
    floats series = multiply_add(square, (floats)(62.0f / 2835), (floats)(-17.0f / 315));
    series = multiply_add(square, multiply_add(square, series, (floats)(2.0f / 15)), (floats)(-1.0f / 3));
    floats e = exp2_negative(smaller(fabs(x), (floats)32.0f), 2 * M_LOG2E_F);
    floats magnitude = (1.0f - e) / (1.0f + e);
    return square < 0.0625f ? multiply_add(x * square, series, x) : x < 0.0f ? -magnitude : magnitude;
}

/* Gives the values of any kernel from the dot products or squared distances that a tile has summed. */
INLINE floats kernel_of(floats sum, float row_norm, floats column_norms, svm_function function)
{
    if (function.kind == SVM_RBF) {
        floats distance = function.differences ? sum : distance_of(sum, row_norm, column_norms);
        return function.keep_underflow ? rbf_keeping_underflow(distance, function) : rbf_of(distance, function);
    }
    floats inner = multiply_add(sum, (floats)function.gamma, (floats)function.coef0);
    if (function.kind == SVM_POLYNOMIAL)
        return power_of(inner, function.degree);
    return function.kind == SVM_SIGMOID ? tanh_of(inner) : sum;
}
