/* The program that converts a tensor of any type to the type that it is built for. It reads f64 only if the host
 * defines FROM_DOUBLE. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "elementwise/start.h"
#include "elementwise/typed_output.h"

#define INPUTS 1

/* Mesa puts a half that is widened from private memory in scratch memory. */
#ifndef VEC
#define read_halves(width, read, in, at) PASTE(read_halves_, width)((const global half *)(in) + (at))
#define read_halves_(from) vload_half(0, from)
#define read_halves_4(from) vloada_half4(0, from)
#else
#define read_halves(width, read, in, at) PASTE(widen_, width)(read(ushort, in, at))
#ifndef TYPE_F16
DEFINE_HALVES()
DEFINE_HALVES(16)
#endif
#endif

/* Each conversion takes a width, as to_number does. */
#define from_integer(width, value) PASTE(convert_, PASTE(number, width))(value)
#ifdef IS_FLOAT
#define from_float(width, value) from_integer(width, value)
#else
/* A saturating conversion makes 0 of NaN, but Intel's CPU runtime gives the greatest uint. */
#define from_float(width, value) PASTE(PASTE(convert_, PASTE(number, width)), _sat)(isnan(value) ? 0 : (value))
#endif

#ifdef TYPE_F16
/* Rounding to nearest twice can give the wrong half. So the step to float rounds to odd: it truncates, and sets the
 * last bit if that lost anything. */
#define truncated(width, value) PASTE(PASTE(convert_float, width), _rtz)(value)
#define is_inexact(width, value) \
    PASTE(convert_int, width)(PASTE(convert_double, width)(truncated(width, value)) != (value))
#define from_double(width, value) \
    PASTE(as_float, width)(PASTE(as_int, width)(truncated(width, value)) | (is_inexact(width, value) & 1))
#else
#define from_double(width, value) from_float(width, value)
#endif

#ifdef FROM_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DOUBLE_CASE(width, read) \
    case IS_F64:                 \
        return from_double(width, read(double, in, at));
#else
#define DOUBLE_CASE(width, read)
#endif

#define DEFINE_LOAD(name, width, read)                                                                        \
    INLINE PASTE(number, width) name(const global void *in, long at, const elementwise_job *job, int operand) \
    {                                                                                                         \
        switch (job->type[A]) {                                                                               \
            DOUBLE_CASE(width, read)                                                                          \
        case IS_U8:                                                                                           \
            return from_integer(width, read(uchar, in, at));                                                  \
        case IS_I8:                                                                                           \
            return from_integer(width, read(char, in, at));                                                   \
        case IS_U16:                                                                                          \
            return from_integer(width, read(ushort, in, at));                                                 \
        case IS_I16:                                                                                          \
            return from_integer(width, read(short, in, at));                                                  \
        case IS_U32:                                                                                          \
            return from_integer(width, read(uint, in, at));                                                   \
        case IS_I32:                                                                                          \
            return from_integer(width, read(int, in, at));                                                    \
        case IS_U64:                                                                                          \
            return from_integer(width, read(ulong, in, at));                                                  \
        case IS_I64:                                                                                          \
            return from_integer(width, read(long, in, at));                                                   \
        case IS_F16:                                                                                          \
            return from_float(width, read_halves(width, read, in, at));                                       \
        default:                                                                                              \
            return from_float(width, read(float, in, at));                                                    \
        }                                                                                                     \
    }

DEFINE_LOAD(load_one, , read_one)
DEFINE_LOAD(load_many, WIDTH, read_many)

#define combine(out, a, b, count, job) EACH_VECTOR(count, (out)[j] = (a)[j])

#include "elementwise/kernels.cl"
