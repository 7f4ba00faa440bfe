/* The reduction whose vectors have a lane for each of some neighbouring outputs. */
#pragma once

#include "common/iterator.h"
#include "reduce/tasks.h"

/* Accumulates `rows` elements, `down` apart, into each of `columns` outputs. */
INLINE void accumulate_rows(accumulator *states, const global element *in, long across, long down, uint position,
                            uint rows, uint columns, bool vector_loads, const reduce_job *job)
{
    uint row = 0;
    for (; row + 4 <= rows; row += 4, in += 4 * down) {
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++) {
            const global element *at = in + v * WIDTH * across;
            /* The prefetch goes a little further along these rows, and past their end to the start of the next four. */
            long ahead = PREFETCH_DISTANCE / 4 + (v * WIDTH + PREFETCH_DISTANCE / 4 < columns ? 0 : 4 * down - columns);
#pragma unroll
            for (uint j = 0; j < 4; j++)
                prefetch_line(at + j * down + ahead);
            accumulate_vectors(&states[v], at, across, down, columns - v * WIDTH, vector_loads, true,
                               (many(int))(position + row), 1, job);
        }
    }
    for (; row < rows; row++, in += down)
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++)
            accumulate(&states[v], load(in + v * WIDTH * across, across, columns - v * WIDTH, vector_loads, job),
                       (many(int))(position + row), job);
}

#define lane_partial(value, extra, column, plan, job)      \
    partial_of(value, (long)(extra) * (plan)->rows_joined, \
               (plan)->first_index + ((plan)->rows_joined > 1 ? (column) / (plan)->row_length : 0), job)

/* Writes the first `count` lanes, each of which is an output of its own. `partials` is NULL for final results. */
#ifndef VEC
INLINE void write_lanes(global result *out, long stride, global partial *partials, const accumulator *state, uint count,
                        uint column, const reduce_plan *plan, const reduce_job *job)
{
    totals values = state->value;
    totals extras = state->extra;
#ifdef INDEXED
    many(result) results = many(convert_long)(extras);
#else
    many(result) results = results_of(values, 0, job);
#endif
#pragma unroll
    for (uint i = 0; i < WIDTH; i++, values = values.yzwx, extras = extras.yzwx, results = results.yzwx) {
        if (i < count && partials) {
            partial own = lane_partial(values.x, extras.x, column + i, plan, job);
            partials[i] = own;
        } else if (i < count) {
            out[i * stride] = results.x;
        }
    }
}
#else
INLINE void write_lanes(global result *out, long stride, global partial *partials, const accumulator *state, uint count,
                        uint column, const reduce_plan *plan, const reduce_job *job)
{
    total values[WIDTH];
    total extras[WIDTH];
    result results[WIDTH];
    many(vstore)(state->value, 0, values);
    many(vstore)(state->extra, 0, extras);
#ifdef INDEXED
    many(vstore)(many(convert_long)(state->extra), 0, results);
#else
    many(vstore)(results_of(state->value, 0, job), 0, results);
#endif
    if (partials) {
        SHORT_LOOP
        for (uint i = 0; i < WIDTH; i++)
            if (i < count)
                partials[i] = (partial)lane_partial(values[i], extras[i], column + i, plan, job);
        return;
    }
    if (stride == 1 && count >= WIDTH) {
        unaligned(global, many(result), out) = unaligned(private, many(result), results);
        return;
    }
    SHORT_LOOP
    for (uint i = 0; i < WIDTH; i++)
        if (i < count)
            out[i * stride] = results[i];
}
#endif

/* A task is one part of a block of outputs, which are neighbours along the innermost axis of `kept`. A work-item owns
 * whole tasks: consecutive ones in the cpu family, and one in the gpu family, where a group owns GROUP consecutive
 * tasks. The input may have any strides, but is read fastest if that axis has stride 1. */
GROUP_KERNEL void reduce_across(global result *out, const global element *in, global partial *partials,
                                kn_iterator kept, kn_iterator folded, reduce_job job, reduce_plan plan)
{
    uint blocks_in_run = (kept.size[0] + plan.columns - 1) / plan.columns;
    uint blocks = kept.count / kept.size[0] * blocks_in_run;
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan) && FIRST_TASK(plan) < plan.tasks; nth++) {
        uint task = FIRST_TASK(plan) + nth;
        uint part = plan.first_part + task / blocks;
        uint block = task % blocks;
        uint output = block / blocks_in_run * kept.size[0] + block % blocks_in_run * plan.columns;
        location start = locate(&kept, output);
        uint columns = min(plan.columns, start.run);
        uint position = part * plan.part_length;
        uint end = min(position + plan.part_length, folded.count);
        accumulator states[BLOCK_VECTORS];
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++)
            start_accumulator(&states[v], position);
        while (position < end) {
            location at = locate(&folded, position);
            uint rows = min(at.run, end - position);
            accumulate_rows(states, in + (start.offset[REDUCE_IN] + at.offset[REDUCE_IN]), kept.stride[0].of[REDUCE_IN],
                            folded.stride[0].of[REDUCE_IN], position, rows, columns, plan.vector_loads, &job);
            position += rows;
        }
        long stride = kept.stride[0].of[REDUCE_OUT];
        ulong slot = plan.first_slot + (ulong)part * kept.count + output;
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++)
            write_lanes(out + start.offset[REDUCE_OUT] + v * WIDTH * stride, stride,
                        plan.parts == 1 ? 0 : partials + slot + v * WIDTH, &states[v], columns - v * WIDTH,
                        output + v * WIDTH, &plan, &job);
    }
}
