/* Computes the moments of a batch of words in private memory, in three loops over it: for the bounds, the sums and the
 * squares. Values are measured from their pivot. A `plain` batch is whole steps of finite values, and needs no masks.
 * Expects:
 *
 *   #define STEP 16 // the words in one iteration of a loop
 *   #define EACH_STEP(i, count) for (uint i = 0; i < (count); i += STEP)
 *   #define prefetch_quarter(ahead, nth, i, count) // prefetches step i of the nth quarter of the next batch
 */
#pragma once

#include "stats/moments.h"

#ifdef VEC
#define WIDTH VEC
#define vector_at(words, i) loadv((words) + (i))
#define lane_numbers to_vector(key, LANES)
#define fold_lanes(op, value) fold(op, value)
#else
#define WIDTH 1
#define vector_at(words, i) (words)[i]
#define lane_numbers 0
#define fold_lanes(op, value) (value)
#endif

/* Each vector of a step has sums of its own, which keeps each sum short and lets their additions overlap. */
#define WAYS (STEP / WIDTH)
#define EACH_WAY(way) _Pragma("unroll") for (uint way = 0; way < WAYS; way++)

#ifdef FLOAT_KEYS

#define is_finite_key(of) ((of) > -INFINITY_KEY && (of) < INFINITY_KEY)
#ifdef VEC
#define masked(value, mask) ((mask) ? (value) : (numberv)0)
#else
/* A GPU would keep a register for each mask. So its batches are padded with infinities, and the value decides. */
#define masked(value, mask) (isfinite(value) ? (value) : 0)
#endif

/* Gives the exponent of the unit. It is never the very largest or smallest, whose reciprocal would not be a normal
 * number. */
INLINE int unit_of(key2 bounds)
{
    int bias = EXPONENT_BIAS(KEY_BYTES);
    key largest = max(bounds.y, (key)(bounds.x + 1));
    return clamp((int)(largest >> FRACTION_BITS(KEY_BYTES)) - bias, 1 - bias, bias - 1);
}

INLINE pair pivot_value(key pivot, number scale, histogram_type type)
{
    return (pair)(PASTE(as_, number)(word_of(pivot, type)) * scale, 0);
}

INLINE numberv distance_from(key pivot, wordv words, number scale, histogram_type type)
{
    return as_vector(number, words) * scale - pivot_value(pivot, scale, type).x;
}

#else

#define is_finite_key(of) true
#define masked(value, mask) (to_intv(mask) ? (value) : (numberv)0)
#define unit_of(bounds) INTEGER_UNIT
#define pivot_value(pivot, scale, type) integer_gap(key_of(0, type), pivot)

INLINE numberv distance_from(key pivot, wordv words, number scale, histogram_type type)
{
    keyv keys = key_of(words, type);
    numberv size = to_floatv(abs_diff(keys, (keyv)pivot)) * scale;
    return to_intv(keys < pivot) ? -size : size;
}

#endif

#define is_present(i, count) (lane_numbers + (key)(i) < (key)(count))
#define counts_in(words, i, count) if_finite(words, (keyv)is_present(i, count), (keyv)0)

/* Finds the bounds, and gives whether the batch is plain. If it is not, the bounds are invalid. */
INLINE bool bound_without_masks(moments *found, const word *words, const global uchar *ahead, uint count,
                                histogram_type type)
{
    keyv least = KEY_MAX;
    keyv greatest = KEY_MIN;
    EACH_STEP(i, count)
    {
        prefetch_quarter(ahead, 1, i, count);
        EACH_WAY(way)
        {
            keyv keys = key_of(vector_at(words, i + way * WIDTH), type);
            least = min(least, keys);
            greatest = max(greatest, keys);
        }
    }
    found->bounds = (key2)(inverted(fold_lanes(min, least), type), fold_lanes(max, greatest));
    found->finite = count;
    return is_finite_key(inverted(found->bounds.x, type)) && is_finite_key(found->bounds.y);
}

INLINE void bound_with_masks(moments *found, const word *words, uint count, histogram_type type)
{
    keyv inverted_least = KEY_MIN;
    keyv greatest = KEY_MIN;
    keyv finite = 0;
    intv nan = 0;
    EACH_STEP(i, count)
    {
        SHORT_LOOP
        for (uint way = 0; way < WAYS; way++) {
            uint at = i + way * WIDTH;
            wordv these = vector_at(words, at);
            widen_bounds(&inverted_least, &greatest, these, type);
            finite += counts_in(these, at, count) & 1;
            nan += is_nan(these) & to_intv(is_present(at, count)) & 1;
        }
    }
    found->bounds = (key2)(fold_lanes(max, inverted_least), fold_lanes(max, greatest));
    found->finite = fold_lanes(plus, finite);
    found->nan = fold_lanes(plus, nan);
}

INLINE number total_of(const numberv *sums)
{
    numberv total = 0;
    EACH_WAY(way)
    total += sums[way];
    return fold_lanes(plus, total);
}

INLINE void sum_up(moments *found, bool plain, const word *words, const global uchar *ahead, uint count, uint wanted,
                   histogram_type type)
{
    found->unit = unit_of(found->bounds);
    const number scale = power_of_two(-found->unit);
    const key pivot = pivot_of(found->bounds, type);
    numberv sums[WAYS];
    numberv sizes[WAYS];
    numberv squares[WAYS];
    EACH_WAY(way)
    sums[way] = sizes[way] = squares[way] = 0;
    EACH_STEP(i, count)
    {
        prefetch_quarter(ahead, 2, i, count);
        EACH_WAY(way)
        {
            wordv these = vector_at(words, i + way * WIDTH);
            numberv distance = distance_from(pivot, these, scale, type);
            distance = plain ? distance : masked(distance, counts_in(these, i + way * WIDTH, count));
            sums[way] += distance;
            sizes[way] += fabs(distance);
        }
    }
    const number values = (uint)found->finite;
    const number mean = total_of(sums) / values;
    const pair origin = pivot_value(pivot, scale, type);
#ifdef MEAN_LESS_PIVOT
    found->mean = (pair)(mean, 0);
#else
    found->mean = pair_add(origin, mean);
#endif
    found->magnitude = pair_add(origin.x < 0 ? -origin : origin, total_of(sizes) / values);
    if (!(wanted & STATS_STDEV))
        return;
    EACH_STEP(i, count)
    {
        prefetch_quarter(ahead, 3, i, count);
        EACH_WAY(way)
        {
            wordv these = vector_at(words, i + way * WIDTH);
            numberv deviation = distance_from(pivot, these, scale, type) - mean;
            deviation = plain ? deviation : masked(deviation, counts_in(these, i + way * WIDTH, count));
            squares[way] += deviation * deviation;
        }
    }
    found->variance = (pair)(total_of(squares) / values, 0);
}

/* Copies of one of the `count` words must fill the batch up to the end of its loops. `whole` says that none is
 * needed. */
OUT_OF_LINE moments moments_of(const word *words, const global uchar *ahead, uint count, bool whole, uint wanted,
                               histogram_type type)
{
    moments found = no_moments();
    if (whole && bound_without_masks(&found, words, ahead, count, type)) {
        if (wanted)
            sum_up(&found, true, words, ahead, count, wanted, type);
    } else {
        bound_with_masks(&found, words, count, type);
        if (wanted && found.finite > 0)
            sum_up(&found, false, words, ahead, count, wanted, type);
    }
    return found;
}
