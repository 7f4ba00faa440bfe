/* The cpu family's path for short rows. It packs a block of rows into a staging array, whatever their strides, and
 * transposes WIDTH rows at a time, so that each has a lane. A few rows that interleave are moved as one, and share a
 * lane. */
#pragma once

#include "softmax/access_cpu.h"

/* A quad may reach past the last row. The margin also keeps the next staging array aligned. */
#define STAGE (SOFTMAX_BLOCK * SOFTMAX_SHORT + 16)

/* Sums the terms of every `step`th value from `first` on. Memory would idle meanwhile, so the inputs at `next` are
 * prefetched. */
INLINE numbers sum_terms(numbers *values, const numbers *dy_values, long first, long step, numbers shift,
                         const tensors *next, const softmax_job *job)
{
    numbers sum = 0;
    ROLLED
    for (long i = first; i < job->length;) {
        numbers part = 0;
        ROLLED
        for (long end = min(i + UNCOMPENSATED_TERMS * step, job->length); i < end; i += step) {
            prefetch_inputs(next, i * WIDTH, i * WIDTH);
            numbers term = term_of(values[i], GRADIENT ? dy_values[i] : 0, shift, job->logarithmic);
            part += term;
            if (scales_terms(job))
                values[i] = term;
        }
        sum += part;
    }
    return sum;
}

/* Computes WIDTH staged rows. A row is usually alone in its lane, and then its maximum is found as it is read, and it
 * is scaled as it is written. */
OUT_OF_LINE void compute_rows(number *out, const number *in, const number *dy, long step, const tensors *upcoming,
                              const softmax_job *given)
{
    numbers values[SOFTMAX_SHORT];
    numbers dy_values[GRADIENT ? SOFTMAX_SHORT : 1];
    /* These are copies, so that the compiler knows that no store changes them. */
    const softmax_job job = *given;
    const tensors next = *upcoming;
    long length = job.length;
    /* The last quad overlaps the one before. */
    long last = max(length - 4, 0L);
    numbers maximum = LOWEST;
    ROLLED
    for (long i = 0; i < length; i += 4) {
        long at = min(i, last);
        numbers *four = values + at;
        read_columns(four, in + at, length);
        if (GRADIENT)
            read_columns(dy_values + at, dy + at, length);
        else
            maximum = larger(larger(larger(four[0], four[1]), larger(four[2], four[3])), maximum);
    }

    numbers scale = 1;
    ROLLED
    for (long first = 0; first < step; first++) {
        if (step > 1 || length < 4) {
            maximum = LOWEST;
            ROLLED
            for (long i = first; i < length; i += step)
                maximum = larger(values[i], maximum);
        }
        numbers shift = shift_for(maximum);
        numbers factor = factor_for(sum_terms(values, dy_values, first, step, shift, &next, &job), &job);
        if (step == 1 && scales_terms(&job)) {
            scale = factor;
            break;
        }
        ROLLED
        for (long i = first; i < length; i += step)
            values[i] = scales_terms(&job)
                            ? values[i] * factor
                            : result_of(values[i], GRADIENT ? dy_values[i] : 0, shift, factor, job.logarithmic);
    }

    ROLLED
    for (long i = 0; i < length; i += 4) {
        long at = min(i, last);
        numbers four[4] = {values[at] * scale, values[at + 1] * scale, values[at + 2] * scale, values[at + 3] * scale};
        write_columns(out + at, four, length);
    }
}

/* Copies an input to its staging array, or the staging array to the output. */
INLINE void move_each(number *stage, const tensors *all, int operand, long at, long stride, long count)
{
    ROLLED
    for (long i = 0; i < count; i++, at += stride) {
        if (operand == OUT)
            all->out[at] = to_element(, stage[i]);
        else
            stage[i] = to_number(, (operand == IN ? all->in : all->dy)[at]);
    }
}

INLINE void move_run(number *stage, const tensors *all, int operand, long at, long count, bool streaming)
{
    vector_range whole = whole_vectors(all->out + at, count, streaming);
    move_each(stage, all, operand, at, 1, whole.first);
    ROLLED
    for (long i = whole.first; i < whole.end; i += WIDTH) {
        if (operand == OUT)
            store_numbers(numbers_at(stage + i), all->out + at + i, streaming);
        else
            numbers_at(stage + i) = load_numbers((operand == IN ? all->in : all->dy) + at + i);
    }
    move_each(stage + whole.end, all, operand, at + whole.end, 1, count - whole.end);
}

/* Moves rows as move_each does, and gives the offset at which the next rows are likely to be. */
INLINE long move_rows(number *stage, const tensors *all, int operand, const kn_iterator *rows, uint row, uint end,
                      const softmax_job *job, bool streaming)
{
    long length = job->length;
    long stride = job->stride[operand];
    long step = rows->stride[0].of[operand];
    bool packed = stride == 1 && step == length;
    long at = 0;
    ROLLED
    while (row < end) {
        location start = locate(rows, row);
        uint run_end = row + min(start.run, end - row);
        uint together = packed ? run_end - row : 1;
        ROLLED
        for (at = start.offset[operand]; row < run_end; row += together, at += together * step) {
            if (stride == 1)
                move_run(stage, all, operand, at, together * length, streaming && packed);
            else
                move_each(stage, all, operand, at, stride, length);
            stage += together * length;
        }
    }
    return at;
}

OUT_OF_LINE void run_blocks(uint item, const tensors *all, const kn_iterator *rows, const softmax_job *job,
                            const softmax_cpu_shape *shape)
{
    __attribute__((aligned(64))) number stages[2 + GRADIENT][STAGE];
    uint first = item * shape->per_item * shape->rows;
    uint end = min(first + shape->per_item * shape->rows, rows->count);
    ROLLED
    for (uint row = first; row < end; row += shape->rows) {
        uint count = min(shape->rows, end - row);
        long filled = count * job->length;
        long next[3] = {0, 0, 0};
        ROLLED
        for (int operand = IN; operand <= IN + GRADIENT; operand++) {
            next[operand] = move_rows(stages[operand], all, operand, rows, row, row + count, job, false);
            ROLLED
            for (long i = filled; i < ((count + WIDTH - 1) & -WIDTH) * job->length + 4; i += 4)
                quad_at(stages[operand] + i) = (number4)0;
        }
        ROLLED
        for (long at = 0; at < filled; at += WIDTH * job->length) {
            const tensors upcoming = {0, all->in + next[IN] + at, all->dy + next[DY] + at};
            compute_rows(stages[OUT] + at, stages[IN] + at, stages[IN + GRADIENT] + at, shape->interleaved, &upcoming,
                         job);
        }
        move_rows(stages[OUT], all, OUT, rows, row, row + count, job,
                  shape->streaming && can_stream(all->out, ELEMENT_BYTES));
    }
}
