/* The arithmetic that both families share. The host defines GRADIENT as 0 or 1. Either way a row's terms are summed,
 * the sum becomes a factor, and the factor gives each element's result. */
#pragma once

#include "common/compact.h"
#include "common/iterator.h"
#include "softmax/functions.h"
#include "softmax/layout.h"

#define OUT SOFTMAX_OUT
#define IN SOFTMAX_IN
#define DY SOFTMAX_DY

#define LOWEST ((number)-INFINITY)
#define PADDING (GRADIENT ? (number)0 : LOWEST) /* an input that adds nothing to its row */

/* Gives what is subtracted before the exponential. Values that are all -inf then sum to 0, not NaN, so a part of a row
 * may be masked entirely. */
INLINE numbers shift_for(numbers maximum)
{
    return maximum == LOWEST ? (numbers)0 : maximum;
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

/* Says whether a result is its term times the factor, so that a kernel with room for the terms need not compute them
 * again. */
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

/* The state of the online softmax, which sums part of a row in one pass. The terms are relative to the running
 * `maximum`, an element that is at most 1 below the greatest. */
typedef struct online_sum {
    numbers maximum;
    numbers sum;
    numbers compensation; /* Kahan's compensation */
} online_sum;

INLINE void start_online_sum(online_sum *row)
{
    row->maximum = LOWEST;
    row->sum = 0;
    row->compensation = 0;
}

/* Gives the factor that makes a sum relative to `maximum` into one relative to `new_maximum`. */
INLINE numbers rescaling(numbers maximum, numbers new_maximum)
{
    return GRADIENT ? (numbers)1 : exponential(maximum - shift_for(new_maximum));
}

/* Raises the running maximum, to make room for values up to `maximum`. Following every small rise would round the sum
 * once for each, and on a ramp those errors add up. A rise of more than 1 shrinks the earlier errors. */
INLINE void raise_maximum(online_sum *row, numbers maximum)
{
    if (GRADIENT)
        return;
    numbers new_maximum = maximum > row->maximum + 1 ? maximum : row->maximum;
    numbers scale = rescaling(row->maximum, new_maximum);
    row->maximum = new_maximum;
    row->sum *= scale;
    row->compensation *= scale;
}

INLINE void add_terms(online_sum *row, numbers terms)
{
    numbers part = terms - row->compensation;
    numbers sum = row->sum + part;
    numbers compensation = (sum - row->sum) - part;
    /* An infinite sum would otherwise turn into NaN. */
    row->compensation = GRADIENT ? (fabs(compensation) < (number)INFINITY ? compensation : (numbers)0) : compensation;
    row->sum = sum;
}

/* Adds another online sum. Its values may exceed its maximum by 1, so this one's may then do so by 2. */
INLINE void merge(online_sum *row, numbers maximum, numbers sum)
{
    raise_maximum(row, maximum);
    add_terms(row, sum * rescaling(maximum, row->maximum));
}
