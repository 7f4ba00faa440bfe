/* The arithmetic of both families, on `numbers` of WIDTH independent lanes. The host defines a type, and GRADIENT as 0
 * or 1. Either way a row's terms are summed, the sum becomes a factor, and that gives each element's result. */
#include "common/element.h"
#include "common/iterator.h"
#include "softmax/layout.h"

#ifdef VEC
/* An element must get the same bits from a loop's body as from its tail, since slicing can move it between them. */
#pragma OPENCL FP_CONTRACT OFF
#else
/* Here its place in its row decides which code it meets, so the compiler may choose. Without the instruction, fma is a
 * long routine, and rusticl takes a minute to compile its copies. */
#undef multiply_add
#define multiply_add(a, b, c) ((a) * (b) + (c))
#endif

#define numbers PASTE(number, WIDTH)
#define elements PASTE(element, WIDTH)
#ifdef TYPE_F64
#define LANE_INTEGER long
#else
#define LANE_INTEGER int
#endif
#define integers PASTE(LANE_INTEGER, WIDTH)
#define number2 PASTE(number, 2)

/* A function that a CPU keeps out of line. Within a large one, a compiler loads a loop's constants again at every turn,
 * and PoCL compiles what is inlined in a kernel several times over. */
#ifdef NATIVE_CPU
#define APART static __attribute__((noinline))
#else
#define APART INLINE
#endif

#define OUT SOFTMAX_OUT
#define IN SOFTMAX_IN
#define DY SOFTMAX_DY

#define LOWEST ((number)-INFINITY)
#define PADDING (GRADIENT ? (number)0 : LOWEST) /* an input that adds nothing to its row */

#include "softmax/functions.h"

/* Values that are all -inf then sum to 0, not NaN, so that a part of a row can be. */
INLINE numbers shift_for(numbers top)
{
    return top == LOWEST ? (numbers)0 : top;
}

INLINE numbers term_of(numbers in, numbers dy, numbers shift, bool logarithmic)
{
    if (GRADIENT)
        return logarithmic ? dy : in * dy;
    return exponential(in - shift);
}

/* A NaN in the row, or +inf, has already made the sum NaN. */
INLINE numbers factor_for(numbers sum, const softmax_job *job)
{
    if (GRADIENT)
        return sum;
    numbers masked = job->masked_rows_zero ? 0.0f : NAN;
    return sum == 0 ? masked : job->logarithmic ? logarithm(sum) : 1 / sum;
}

/* Whether a result is its term times the factor, so that a kernel with room for the terms need not make them again. */
INLINE bool scales_terms(const softmax_job *job)
{
    return !GRADIENT && !job->logarithmic;
}

INLINE numbers result_of(numbers in, numbers dy, numbers shift, numbers factor, bool logarithmic)
{
    if (!GRADIENT)
        return logarithmic ? (in - shift) - factor : exponential(in - shift) * factor;
    if (!logarithmic)
        return in * (dy - factor);
    return dy - (in > EXPONENT_LIMIT ? (numbers)INFINITY : exponential(in)) * factor;
}

/* Some of a row, summed in one pass. The terms are relative to `top`, an element at most 1 below the greatest. */
typedef struct summary {
    numbers top;
    numbers sum;
    numbers lost; /* Kahan's compensation */
} summary;

INLINE void start_summary(summary *row)
{
    row->top = LOWEST;
    row->sum = 0;
    row->lost = 0;
}

/* What makes a sum that is relative to `top` relative to `new_top`. */
INLINE numbers rescaling(numbers top, numbers new_top)
{
    return GRADIENT ? (numbers)1 : exponential(top - shift_for(new_top));
}

/* Makes room for values up to `top`. Following every small rise would round the sum once for each, and on a ramp those
 * errors add up. A rise of more than 1 shrinks the earlier ones. */
INLINE void raise_top(summary *row, numbers top)
{
    if (GRADIENT)
        return;
    numbers new_top = top > row->top + 1 ? top : row->top;
    numbers scale = rescaling(row->top, new_top);
    row->top = new_top;
    row->sum *= scale;
    row->lost *= scale;
}

INLINE void add_terms(summary *row, numbers terms)
{
    numbers part = terms - row->lost;
    numbers sum = row->sum + part;
    numbers lost = (sum - row->sum) - part;
    /* An infinite sum would otherwise turn into NaN. */
    row->lost = GRADIENT ? (fabs(lost) < (number)INFINITY ? lost : (numbers)0) : lost;
    row->sum = sum;
}

/* Adds another summary. Its values may exceed its top by 1, so this one's may then do so by 2. */
INLINE void merge(summary *row, numbers top, numbers sum)
{
    raise_top(row, top);
    add_terms(row, sum * rescaling(top, row->top));
}
