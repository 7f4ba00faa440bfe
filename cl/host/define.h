/* The macros that define a built-in function for each type and width, and only if the program calls it. Since any
 * built-in function may be missing, none calls another: what they share is a macro or a static function. */
#pragma once

#include "common/base.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BUILTIN __attribute__((overloadable, always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

/* Names a function of the C library. kiln-embed strips the prefix after linking, so that a kernel may have functions of
 * the same names. */
#define LIBC(name) __kiln_c_##name

/* Gives `macro` if USES_<name> is 1, and otherwise a macro that drops its arguments. */
#define IF_USED(name, macro) SECOND(PASTE(COMMA_IF_, USES_##name) macro, NOTHING, )
#define COMMA_IF_1 ,
#define SECOND(...) SECOND_OF(__VA_ARGS__)
#define SECOND_OF(first, second, ...) second
#define NOTHING(...)

/* A form is a macro of (T, I, U, n, name, ...) that defines one overload. T is the type of a lane, I and U are the
 * signed and the unsigned integer of its size, and n is the width, which is empty for a scalar. */
#define DEFINE(name, ...) IF_USED(name, ALL_WIDTHS)(name, __VA_ARGS__)
#define DEFINE_FOR(widths, name, ...) IF_USED(name, widths)(name, __VA_ARGS__)
#define WIDTH(n, name, types, form, ...) types(form, n, name, __VA_ARGS__)

/* clang-format off */
#define SCALAR(...) WIDTH(, __VA_ARGS__)
#define POWERS_OF_TWO(...) WIDTH(2, __VA_ARGS__) WIDTH(4, __VA_ARGS__) WIDTH(8, __VA_ARGS__) WIDTH(16, __VA_ARGS__)
#define VECTORS(...) WIDTH(3, __VA_ARGS__) POWERS_OF_TWO(__VA_ARGS__)
#define ALL_WIDTHS(...) SCALAR(__VA_ARGS__) VECTORS(__VA_ARGS__)

#define SIGNED(form, ...) \
    form(char, char, uchar, __VA_ARGS__) form(short, short, ushort, __VA_ARGS__) \
    form(int, int, uint, __VA_ARGS__) form(long, long, ulong, __VA_ARGS__)
#define UNSIGNED(form, ...) \
    form(uchar, char, uchar, __VA_ARGS__) form(ushort, short, ushort, __VA_ARGS__) \
    form(uint, int, uint, __VA_ARGS__) form(ulong, long, ulong, __VA_ARGS__)
#define INTS(form, ...) form(int, int, uint, __VA_ARGS__) form(uint, int, uint, __VA_ARGS__)
#define LONGS(form, ...) form(long, long, ulong, __VA_ARGS__) form(ulong, long, ulong, __VA_ARGS__)
#define FLOAT(form, ...) form(float, int, uint, __VA_ARGS__)
#define DOUBLE(form, ...) form(double, long, ulong, __VA_ARGS__)
#define INTEGERS(...) SIGNED(__VA_ARGS__) UNSIGNED(__VA_ARGS__)
#define REALS(...) FLOAT(__VA_ARGS__) DOUBLE(__VA_ARGS__)
#define NUMBERS(...) INTEGERS(__VA_ARGS__) REALS(__VA_ARGS__)

/* The address spaces that can be written. */
#define EACH_SPACE(macro, ...) macro(global, __VA_ARGS__) macro(local, __VA_ARGS__) macro(private, __VA_ARGS__)
/* clang-format on */

/* Gives `scalar` if the width is empty, and otherwise `vector`. */
#define BY_SHAPE(n, scalar, vector) SECOND(COMMA_IF_SCALAR##n scalar, vector, )
#define COMMA_IF_SCALAR ,

#define LANE_COUNT(n) BY_SHAPE(n, 1, n)
#define EACH_LANE(n) for (int i = 0; i < LANE_COUNT(n); i++)
#define LANE(n, x) BY_SHAPE(n, x, x[i])
#define AS(to, x) __builtin_astype(x, to)
#define CONVERT(n, to, x) BY_SHAPE(n, (to)(x), __builtin_convertvector(x, to))

/* The names by which the body of a form knows its types. */
#define NAME_TYPES(T, I, n) \
    typedef T lane;         \
    typedef T##n type;      \
    typedef I##n ints

/* These forms return an expression of x, y and z. */
#define RETURNING(T, I, n, head, value) \
    BUILTIN head                        \
    {                                   \
        NAME_TYPES(T, I, n);            \
        return value;                   \
    }
#define UNARY(T, I, U, n, name, value) RETURNING(T, I, n, T##n name(T##n x), value)
#define BINARY(T, I, U, n, name, value) RETURNING(T, I, n, T##n name(T##n x, T##n y), value)
#define TERNARY(T, I, U, n, name, value) RETURNING(T, I, n, T##n name(T##n x, T##n y, T##n z), value)

/* Defines an overload whose parameters are partly scalars by the overload that takes only vectors. */
#define WITH_SCALARS(T, n, name, parameters, arguments) \
    BUILTIN T##n name parameters                        \
    {                                                   \
        return name arguments;                          \
    }
#define SCALAR_Y(T, I, U, n, name, ...) WITH_SCALARS(T, n, name, (T##n x, T y), (x, (T##n)y))
#define SCALAR_Y_Z(T, I, U, n, name, ...) WITH_SCALARS(T, n, name, (T##n x, T y, T z), (x, (T##n)y, (T##n)z))

#define LOWEST_char CHAR_MIN
#define LOWEST_short SHRT_MIN
#define LOWEST_int INT_MIN
#define LOWEST_long LONG_MIN
#define LOWEST_uchar 0
#define LOWEST_ushort 0
#define LOWEST_uint 0
#define LOWEST_ulong 0
#define HIGHEST_char CHAR_MAX
#define HIGHEST_short SHRT_MAX
#define HIGHEST_int INT_MAX
#define HIGHEST_long LONG_MAX
#define HIGHEST_uchar UCHAR_MAX
#define HIGHEST_ushort USHRT_MAX
#define HIGHEST_uint UINT_MAX
#define HIGHEST_ulong ULONG_MAX

#define MIN(x, y) __builtin_elementwise_min(x, y)
#define MAX(x, y) __builtin_elementwise_max(x, y)
#define ABS(x) __builtin_elementwise_abs(x)

/* These are for floats, and ignore a NaN. */
#if __has_builtin(__builtin_elementwise_minnum)
#define FMIN(x, y) __builtin_elementwise_minnum(x, y)
#define FMAX(x, y) __builtin_elementwise_maxnum(x, y)
#else
#define FMIN MIN
#define FMAX MAX
#endif
