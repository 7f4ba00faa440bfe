/* The accumulator for sums. A sum of floats is compensated, so its error does not grow with the count. */
#pragma once

#include "reduce/vectors.h"

#ifdef IS_FLOAT
#define term number
#define total number
#define result element
#define to_results(values) to_element(WIDTH, values)
#define terms_of(elements, job) to_number(WIDTH, elements)

/* Kahan's step. Once the sum is not finite it needs no compensation, and the formula would give NaN. */
#define ADD_TO(type, sum, compensation, addend)            \
    {                                                      \
        type corrected = (addend) - (compensation);        \
        type next = (sum) + corrected;                     \
        type error = (next - (sum)) - corrected;           \
        compensation = fabs(error) < INFINITY ? error : 0; \
        sum = next;                                        \
    }
#else
/* Four terms are added before they are widened. */
#if ELEMENT_BYTES == 1
#define term short
#elif ELEMENT_BYTES == 2
#define term int
#else
#define term ulong
#endif
#define total ulong
#define result ulong
#define to_results(values) (values)
#define terms_of(elements, job) (PASTE(convert_, terms)((elements) ^ (bits)(job)->sign) - (term)(job)->sign)
#define ADD_TO(type, sum, compensation, addend) sum += (addend)
#endif

#define PADDING(last) 0
#define unless_repeated(elements, is_repeated) \
    (PASTE(convert_, many(signed_bits))(is_repeated) ? (many(element))0 : (elements))
#define IDENTITY 0

DEFINE_FOLD(plus)

typedef struct partial {
    total value;
#ifdef IS_FLOAT
    total extra; /* the error that rounding has added to the value */
#endif
} partial;

typedef struct accumulator {
    totals value;
    totals extra;
} accumulator;

INLINE void accumulate(accumulator *state, terms next_terms, many(int) positions, const reduce_job *job)
{
    ADD_TO(totals, state->value, state->extra, PASTE(convert_, totals)(next_terms));
}

#define accumulate_four(state, a, b, c, d, positions, step, job) \
    accumulate(state, ((a) + (b)) + ((c) + (d)), positions, job)

INLINE partial merge(partial a, partial b)
{
    ADD_TO(total, a.value, a.extra, b.value);
    return a;
}

INLINE partial fold_lanes(const accumulator *state, long first_index, const reduce_job *job)
{
    partial all = {fold_vector(state->value)};
    return all;
}

#define partial_of(value, extra, first_index, job) \
    {                                              \
        value                                      \
    }
#define results_of(values, extras, job) to_results(values)
