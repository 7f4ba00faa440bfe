/* The program for max, min and arithmetic on three tensors of one type. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "elementwise/start.h"
#include "elementwise/typed_output.h"

#define INPUTS 2
#define BURST (sizeof(number) <= 2 ? 4 : sizeof(number) == 4 ? 2 : 1)

INLINE number load_one(const global void *in, long at, const elementwise_job *job, int operand)
{
    return read_number((const global element *)in + at);
}

INLINE numbers load_many(const global void *in, long at, const elementwise_job *job, int operand)
{
#ifdef VEC
    return to_number(WIDTH, read_many(element, in, at));
#else
    return read_numbers((const global element *)in + at);
#endif
}

#ifdef IS_FLOAT

/* OpenCL's max() and min() are undefined for NaN, and some drivers' fmax() is slow. */
#define maximum(a, b) ((a) != (a) ? (a) : (a) > (b) ? (a) : (b))
#define minimum(a, b) ((a) != (a) ? (a) : (a) < (b) ? (a) : (b))
#define maximum_number(a, b) ((b) != (b) ? (a) : (a) > (b) ? (a) : (b))
#define minimum_number(a, b) ((b) != (b) ? (a) : (a) < (b) ? (a) : (b))
#define wrapping(a, operator, b) ((a) operator(b))
#define divide(a, b) ((a) / (b))

#else

#define maximum(a, b) ((a) > (b) ? (a) : (b))
#define minimum(a, b) ((a) < (b) ? (a) : (b))
#define maximum_number maximum
#define minimum_number minimum

/* Signed overflow is undefined, and unsigned overflow wraps. */
#define wrapping(a, operator, b) PASTE(as_, numbers)(PASTE(as_, many(bits))(a) operator PASTE(as_, many(bits))(b))

/* A CPU traps on a divisor of zero, and on the least value over -1, so neither reaches the division. */
INLINE numbers divide(numbers a, numbers b)
{
    const numbers zero = 0;
    const numbers one = 1;
#ifdef IS_SIGNED_INTEGER
    a = b == -one ? wrapping(zero, -, a) : a;
    b = b == -one ? one : b;
#endif
    return (b == zero ? zero : a) / (b == zero ? one : b);
}

#endif

#define CASE(op, result)                       \
    case op:                                   \
        EACH_VECTOR(count, out[j] = (result)); \
        return

INLINE void combine(numbers *out, const numbers *a, const numbers *b, uint count, const elementwise_job *job)
{
    switch (job->op) {
        CASE(OP_MAX, maximum(a[j], b[j]));
        CASE(OP_MIN, minimum(a[j], b[j]));
        CASE(OP_FMAX, maximum_number(a[j], b[j]));
        CASE(OP_FMIN, minimum_number(a[j], b[j]));
        CASE(OP_ADD, wrapping(a[j], +, b[j]));
        CASE(OP_SUB, wrapping(a[j], -, b[j]));
        CASE(OP_MUL, wrapping(a[j], *, b[j]));
    default:
        EACH_VECTOR(count, out[j] = divide(a[j], b[j]));
    }
}

#include "elementwise/kernels.cl"
