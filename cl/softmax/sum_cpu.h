/* The first pass over a panel, which finds each row's maximum and sum. */
#pragma once

#include "softmax/panel_cpu.h"

/* The last vector of a line overlaps the one before. */
INLINE int column_of(int vector, int width)
{
    return max(min(vector * WIDTH, width - WIDTH), 0);
}

/* Stages a vector from each of `depth` lines, and gives their maximum. For a gradient it stages the terms. */
INLINE numbers stage_lines(number *stage, long stage_pitch, tensors from, const panel *of, int column, int depth,
                           long left, bool logarithmic)
{
    int whole = of->unit && of->width >= WIDTH ? depth - (left < depth * of->width) : 0;
    numbers maximum = LOWEST;
    int i = 0;
    ROLLED
    for (; i < whole; i++, stage += stage_pitch, from.in += of->pitch[IN], from.dy += of->pitch[DY]) {
        numbers in = load_numbers(from.in);
        maximum = larger(in, maximum);
        if (GRADIENT)
            prefetch_inputs(&from, of->ahead[IN], of->ahead[DY]);
        numbers_at(stage) = GRADIENT ? term_of(in, load_numbers(from.dy), 0, logarithmic) : in;
    }
    ROLLED
    for (; i < depth; i++, stage += stage_pitch, from.in += of->pitch[IN], from.dy += of->pitch[DY]) {
        long count = min(left - i * of->width, (long)of->width) - column;
        numbers in = load_lanes(from.in, of->step[IN], count);
        maximum = larger(in, maximum);
        numbers_at(stage) = GRADIENT ? term_of(in, load_lanes(from.dy, of->step[DY], count), 0, logarithmic) : in;
    }
    return maximum;
}

/* Turns staged values into terms, and adds them to the online sum. Memory would idle meanwhile, so `next` is
 * prefetched. */
OUT_OF_LINE void sum_staged(online_sum *columns, number *stage, long stage_pitch, int depth, const global element *next,
                            long pitch)
{
    numbers shift = shift_for(columns->maximum);
    ROLLED
    for (; depth > 0; depth -= UNCOMPENSATED_TERMS) {
        numbers sum = 0;
        ROLLED
        for (int i = min(depth, UNCOMPENSATED_TERMS); i > 0; i--, stage += stage_pitch, next += pitch) {
            if (!GRADIENT) {
                prefetch_line(next);
                numbers_at(stage) = exponential(numbers_at(stage) - shift);
            }
            sum += numbers_at(stage);
        }
        add_terms(columns, sum);
    }
}

/* A panel that is held takes one step, and leaves its terms in `stage`, line after line. */
INLINE void sum_columns(totals *found, number *stage, const panel *of, bool logarithmic)
{
    online_sum column_sums[SOFTMAX_PANEL / WIDTH];
    int vectors = (of->width + WIDTH - 1) / WIDTH;
    long stage_pitch = of->held ? max(of->width, WIDTH) : WIDTH;
    ROLLED
    for (long line = 0; line < of->lines; line += of->depth) {
        int depth = min(of->lines - line, (long)of->depth);
        ROLLED
        for (int i = 0; i < vectors; i++) {
            int column = column_of(i, of->width);
            number *staged = stage + (of->held ? column : 0);
            tensors from = {0, of->start.in + line * of->pitch[IN] + column * of->step[IN],
                            of->start.dy + line * of->pitch[DY] + column * of->step[DY]};
            numbers maximum =
                stage_lines(staged, stage_pitch, from, of, column, depth, of->count - line * of->width, logarithmic);
            if (line > 0) {
                raise_maximum(&column_sums[i], maximum);
            } else {
                start_online_sum(&column_sums[i]);
                column_sums[i].maximum = maximum;
            }
            sum_staged(&column_sums[i], staged, stage_pitch, depth, from.in + of->ahead[IN], of->pitch[IN]);
        }
    }
    ROLLED
    for (int i = 0; i < vectors; i++) {
        numbers_at(found->maxima + column_of(i, of->width)) = column_sums[i].maximum;
        numbers_at(found->sums + column_of(i, of->width)) = column_sums[i].sum;
        numbers_at(found->column_maxima + column_of(i, of->width)) = column_sums[i].maximum;
    }
}

#define COMBINE(a, b) (greatest ? larger(a, b) : (a) + (b))

/* Gives the greatest of a vector's lanes, or their sum. It goes through a union in place of swizzles that change a
 * vector's width, which Oclgrind cannot follow. */
INLINE number fold_lanes(numbers lanes, bool greatest)
{
    quad_view parts = {lanes};
    number4 four = parts.quads[0];
#pragma unroll
    for (int i = 1; i < WIDTH / 4; i++)
        four = COMBINE(four, parts.quads[i]);
    return COMBINE(COMBINE(four.x, four.y), COMBINE(four.z, four.w));
}

/* Leaves each row's total in its first column. Rows that repeat are fewer than a vector's lanes. */
INLINE void merge_repeats(totals *found, const panel *of)
{
    online_sum rows;
    if (of->rows == 1 && of->width == WIDTH) {
        numbers maxima = numbers_at(found->maxima);
        rows.maximum = fold_lanes(maxima, true);
        numbers sums = numbers_at(found->sums) * rescaling(maxima, rows.maximum);
        rows.sum = fold_lanes(sums, false);
    } else {
        numbers_at(found->maxima + of->width) = (numbers)0;
        numbers_at(found->sums + of->width) = (numbers)0;
        start_online_sum(&rows);
        ROLLED
        for (int column = 0; column < of->width; column += of->rows)
            merge(&rows, numbers_at(found->maxima + column), numbers_at(found->sums + column));
    }
    numbers_at(found->maxima) = rows.maximum;
    numbers_at(found->sums) = rows.sum;
}

/* The partial results are a line of maxima and a line of sums for each segment. */
INLINE void merge_segments(totals *found, const panel *of, const global number *partials, long line, uint segments)
{
    ROLLED
    for (int column = 0; column < of->rows; column += WIDTH) {
        online_sum rows;
        start_online_sum(&rows);
        number lanes[2][WIDTH] = {{0}};
        ROLLED
        for (uint i = 0; i < segments; i++) {
            ROLLED
            for (int lane = 0; lane < min(of->rows - column, WIDTH); lane++) {
                lanes[0][lane] = partials[2 * i * line + column + lane];
                lanes[1][lane] = partials[(2 * i + 1) * line + column + lane];
            }
            merge(&rows, numbers_at(lanes[0]), numbers_at(lanes[1]));
        }
        numbers_at(found->maxima + column) = rows.maximum;
        numbers_at(found->sums + column) = rows.sum;
    }
}
