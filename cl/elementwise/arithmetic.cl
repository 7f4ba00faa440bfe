/* max, min and arithmetic on three tensors of one type. */
#include "elementwise/start.h"

#include "elementwise/typed_output.h"

#define INPUTS 2

INLINE number load_one(const global void *in, long at, const elementwise_job *job, int operand)
{
    return to_number(, read_one(element, in, at));
}

INLINE numbers load_many(const global void *in, long at, const elementwise_job *job, int operand)
{
    return to_number(WIDTH, read_many(element, in, at));
}

#ifdef IS_FLOAT

/* OpenCL's max() and min() are undefined for NaN, and some drivers' fmax() is slow. */
INLINE numbers combine(numbers a, numbers b, const elementwise_job *job)
{
    switch (job->op) {
    case OP_MAX:
        return (a > b) | (a != a) ? a : b;
    case OP_MIN:
        return (a < b) | (a != a) ? a : b;
    case OP_FMAX:
        return (a > b) | (b != b) ? a : b;
    case OP_FMIN:
        return (a < b) | (b != b) ? a : b;
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    default:
        return a / b;
    }
}

#else

/* Signed overflow is undefined, and unsigned overflow wraps. */
#define wrapping(a, operator, b) PASTE(as_, numbers)(PASTE(as_, many(bits))(a) operator PASTE(as_, many(bits))(b))

/* A CPU traps on a divisor of zero, and on the least value over -1. */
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

INLINE numbers combine(numbers a, numbers b, const elementwise_job *job)
{
    switch (job->op) {
    case OP_MAX:
    case OP_FMAX:
        return a > b ? a : b;
    case OP_MIN:
    case OP_FMIN:
        return a < b ? a : b;
    case OP_ADD:
        return wrapping(a, +, b);
    case OP_SUB:
        return wrapping(a, -, b);
    case OP_MUL:
        return wrapping(a, *, b);
    default:
        return divide(a, b);
    }
}

#endif

#include "elementwise/kernels.h"
