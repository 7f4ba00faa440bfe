/* Loads vectors of elements into an accumulator, for the reduction that the host chose. */
#pragma once

#include "reduce/vectors.h"

#ifdef SUM
#include "reduce/sum.h"
#else
#include "reduce/extreme.h"
#endif

#ifdef INDEXED
#define EXTRA_AT(position) (position)
#else
#define EXTRA_AT(position) (totals)0
#endif

#define ITSELF(i) i
#define LANE_NUMBERS (many(int))(EACH_LANE(ITSELF))
#define PREFETCH_DISTANCE (2048 / ELEMENT_BYTES) /* This is far enough ahead to cover the latency of memory. */

/* Loads a vector of terms. The lanes past `count` change no result: they are zero, or repeat the last element. */
#ifndef VEC
INLINE terms load(const global element *in, long stride, uint count, bool vector_loads, const reduce_job *job)
{
    if (vector_loads && count >= WIDTH)
        return terms_of(load_whole(in), job);
    many(element) elements = 0;
#pragma unroll
    for (uint i = 0; i < WIDTH; i++) {
        element next = *in;
        elements = (many(element))(elements.yzw, i < count ? next : (element)PADDING(next));
        in += i + 1 < count ? stride : 0;
    }
    return terms_of(elements, job);
}
#else
INLINE terms load(const global element *in, long stride, uint count, bool vector_loads, const reduce_job *job)
{
#define STRIDED(i) in[(i)*stride]
#define GATHERED(i) some[i]
    many(element) elements;
    if (count >= WIDTH) {
        elements = vector_loads ? load_whole(in) : (many(element))(EACH_LANE(STRIDED));
    } else {
        element some[WIDTH];
        element padding = PADDING(in[(count - 1) * stride]);
        SHORT_LOOP
        for (uint i = 0; i < WIDTH; i++)
            some[i] = i < count ? in[i * stride] : padding;
        elements = (many(element))(EACH_LANE(GATHERED));
    }
    return terms_of(elements, job);
}
#endif

INLINE void start_accumulator(accumulator *state, uint first_position)
{
    state->value = IDENTITY;
    state->extra = EXTRA_AT(first_position);
}

INLINE void write_result(global result *out, partial all, const reduce_job *job)
{
    *out = results_of((totals)all.value, (many(long))all.extra, job).s0;
}

/* Accumulates four vectors of `count` lanes each, which are `spacing` elements and `step` positions apart. They are
 * added in the same order whichever way they are loaded. */
INLINE void accumulate_vectors(accumulator *state, const global element *in, long stride, long spacing, uint count,
                               bool vector_loads, bool across, many(int) positions, int step, const reduce_job *job)
{
#ifdef INDEXED
    int first = job->ties_win ? 3 : 0;
    in += first * spacing;
    positions += first * step;
    spacing = first ? -spacing : spacing;
    step = first ? -step : step;
#endif
    terms whole[4];
    if (vector_loads && count >= WIDTH) {
#pragma unroll
        for (uint j = 0; j < 4; j++)
            whole[j] = terms_of(load_whole(in + j * spacing), job);
        accumulate_four(state, whole[0], whole[1], whole[2], whole[3], positions, step, job);
#ifndef VEC
    } else if (across) {
        /* If this loop is unrolled, sixteen addresses stay in registers, which halves the occupancy of the vector loads
         * too. */
        terms a = 0, b = 0, c = 0, d = 0;
#pragma nounroll
        for (uint j = 0; j < 4; j++, in += spacing) {
            a = b;
            b = c;
            c = d;
            d = load(in, stride, count, false, job);
        }
        accumulate_four(state, a, b, c, d, positions, step, job);
#endif
    } else {
        terms gathered[4];
        SHORT_LOOP
        for (uint j = 0; j < 4; j++)
            gathered[j] = load(in + j * spacing, stride, count, false, job);
        accumulate_four(state, gathered[0], gathered[1], gathered[2], gathered[3], positions, step, job);
    }
}
