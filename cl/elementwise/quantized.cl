/* The program for max and min of quantized tensors, each of which is u8, i8 or i16. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "elementwise/start.h"

#define INPUTS 2
#define number float

INLINE float load_one(const global void *in, long at, const elementwise_job *job, int operand)
{
    uint type = job->type[operand];
    return type == IS_U8 ? read_one(uchar, in, at) : type == IS_I8 ? read_one(char, in, at) : read_one(short, in, at);
}

INLINE numbers load_many(const global void *in, long at, const elementwise_job *job, int operand)
{
    if (job->type[operand] == IS_I16)
        return many(convert_float)(read_many(short, in, at));
    if (job->type[operand] == IS_I8)
        return many(convert_float)(read_many(char, in, at));
    return many(convert_float)(read_many(uchar, in, at));
}

/* Gives whole numbers within the output's range. */
INLINE numbers requantize(numbers a, numbers b, const elementwise_job *job)
{
    a = (a - job->zero_point[A]) * job->scale[A];
    b = (b - job->zero_point[B]) * job->scale[B];
    numbers chosen = job->op == OP_MAX ? (a > b ? a : b) : (a < b ? a : b);
    numbers steps = chosen / job->scale[OUT] + job->zero_point[OUT];
    const numbers least = job->type[OUT] == IS_U8 ? 0 : job->type[OUT] == IS_I8 ? CHAR_MIN : SHRT_MIN;
    const numbers most = job->type[OUT] == IS_U8 ? UCHAR_MAX : job->type[OUT] == IS_I8 ? CHAR_MAX : SHRT_MAX;
    steps = steps > least ? steps : least;
    return rint(steps < most ? steps : most);
}

#define combine(out, a, b, count, job) EACH_VECTOR(count, (out)[j] = requantize((a)[j], (b)[j], job))

INLINE void store_one(global void *out, long at, float value, const elementwise_job *job)
{
    if (job->type[OUT] == IS_I16)
        write_one(ushort, (ushort)(int)value, out, at);
    else
        write_one(uchar, (uchar)(int)value, out, at);
}

INLINE void store_many(global void *out, long at, numbers values, const elementwise_job *job, bool streaming)
{
    many(int) steps = many(convert_int)(values);
    if (job->type[OUT] == IS_I16)
        write_many(ushort, many(convert_ushort)(steps), out, at, streaming);
    else
        write_many(uchar, many(convert_uchar)(steps), out, at, streaming);
}

#include "elementwise/kernels.cl"
