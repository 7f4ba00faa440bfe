/* The accumulator for max and min, and with INDEXED for argmax and argmin. Each element becomes a signed integer key
 * that is greatest for the wanted element, and for NaN. So one program serves every type of a size, and a device's
 * handling of denormals plays no part. */
#pragma once

#include "reduce/vectors.h"

#define keys many(signed_bits)
#define GREATEST_KEY ((signed_bits)((bits)-1 >> 1))

#define wrapping_sum(a, b) PASTE(as_, keys)(PASTE(as_, many(bits))(a) + (bits)(b))

/* A float's NaNs lie beyond both its infinities. The shift takes the worse infinity to the least key, so that the NaNs
 * on that side wrap round to the greatest keys. */
INLINE keys keys_of(keys raw, const reduce_job *job)
{
#if ELEMENT_BYTES == 1
    return raw ^ (signed_bits)job->flip;
#else
    keys negative = raw < (keys)0;
    keys ordered = raw ^ (negative & (signed_bits)job->magnitude);
#ifdef INDEXED
    /* -0 ties with 0, and each NaN with every other. */
    ordered -= negative & (signed_bits)(job->magnitude ? -1 : 0);
    return smaller(wrapping_sum(ordered ^ (signed_bits)job->flip, job->shift), (keys)(signed_bits)job->nan_key);
#else
    return wrapping_sum(ordered ^ (signed_bits)job->flip, job->shift);
#endif
#endif
}

#if defined(INDEXED) && ELEMENT_BYTES < 4
#define total int
#define IDENTITY INT_MIN
#else
#define total signed_bits
#define IDENTITY ((signed_bits)~GREATEST_KEY)
#endif
#define term total
#define PADDING(last) (last)
#define unless_repeated(elements, is_repeated) (elements)
#define terms_of(elements, job) PASTE(convert_, totals)(keys_of(elements, job))

DEFINE_FOLD(max)

typedef struct partial {
    total value;
#ifdef INDEXED
#if ELEMENT_BYTES < 8
    int unused; /* Mesa copies a struct that has padding through scratch memory. */
#endif
    /* This is the index, or its complement if the first of equal values is wanted. Of equal values, the one with the
     * greater `extra` wins. */
    long extra;
#endif
} partial;

typedef struct accumulator {
    totals value;
    totals extra; /* the position within the iterator `folded` */
} accumulator;

#ifdef INDEXED

#define result long

/* Positions only rise. A lane that has accumulated nothing has the first position of its part, which is right if no key
 * there is greater than IDENTITY. */
INLINE void accumulate(accumulator *state, terms next, many(int) positions, const reduce_job *job)
{
    totals better = (next > state->value) | ((next == state->value) & (total)job->ties_win);
    state->extra = better ? PASTE(convert_, totals)(positions) : state->extra;
    state->value = larger(next, state->value);
}

/* Of the four vectors, the earliest with the best key wins. If the last of equal elements is wanted, the caller passes
 * them in reverse. */
INLINE void accumulate_four(accumulator *state, totals a, totals b, totals c, totals d, many(int) positions, int step,
                            const reduce_job *job)
{
    totals greatest = max(max(a, b), max(c, d));
    totals later = c == greatest ? (totals)(2 * step) : (totals)(3 * step);
    later = b == greatest ? (totals)step : later;
    later = a == greatest ? (totals)0 : later;
    accumulate(state, greatest, positions + many(convert_int)(later), job);
}

#define tie_flip(job) (~(job)->ties_win)
#define partial_of(best, position, first_index, job)                         \
    {                                                                        \
        .value = best, .extra = ((first_index) + (position)) ^ tie_flip(job) \
    }
#define results_of(values, extras, job) ((extras) ^ (long)tie_flip(job))

INLINE partial fold_lanes(const accumulator *state, long first_index, const reduce_job *job)
{
    total best = fold_vector(state->value);
    totals ranks = state->value == best ? state->extra ^ (total)tie_flip(job) : (totals)IDENTITY;
    partial all = partial_of(best, fold_vector(ranks) ^ tie_flip(job), first_index, job);
    return all;
}

INLINE partial merge(partial a, partial b)
{
    bool second = b.value > a.value || (b.value == a.value && b.extra > a.extra);
    partial best = {.value = second ? b.value : a.value, .extra = second ? b.extra : a.extra};
    return best;
}

#else

#define result signed_bits

INLINE void accumulate(accumulator *state, terms next, many(int) positions, const reduce_job *job)
{
    state->value = larger(next, state->value);
}

#define accumulate_four(state, a, b, c, d, positions, step, job) \
    accumulate(state, max(max(a, b), max(c, d)), positions, job)
#define partial_of(value, extra, first_index, job) \
    {                                              \
        value                                      \
    }

INLINE keys elements_of(keys best, const reduce_job *job)
{
    keys ordered = wrapping_sum(best, 0 - (ulong)job->shift) ^ (signed_bits)job->flip;
    return ordered ^ ((ordered < (keys)0) & (signed_bits)job->magnitude);
}

#define results_of(values, extras, job) elements_of(values, job)

INLINE partial fold_lanes(const accumulator *state, long first_index, const reduce_job *job)
{
    partial all = {fold_vector(state->value)};
    return all;
}

INLINE partial merge(partial a, partial b)
{
    partial best = {larger(a.value, b.value)};
    return best;
}

#endif
