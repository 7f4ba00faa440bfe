/* The second pass over a panel, which computes the results from each row's maximum and sum. */
#pragma once

#include "softmax/panel_cpu.h"

INLINE void store_lanes(numbers values, global element *to, long step, long count)
{
    element lanes[WIDTH];
    *(unaligned_elements *)lanes = to_element(WIDTH, values);
    ROLLED
    for (long i = 0; i < count; i++)
        to[i * step] = lanes[i];
}

/* Gives the columns from `first` on the value that is `period` columns before. */
INLINE void repeat_columns(number *columns, int first, int end, int period)
{
    if (period == 1) {
        numbers_at(columns + WIDTH) = numbers_at(columns) = (numbers)columns[0];
        return;
    }
    int column = first;
    ROLLED
    for (; period >= WIDTH && column < end; column += WIDTH)
        numbers_at(columns + column) = numbers_at(columns + column - period);
    ROLLED
    for (; column < end; column++)
        columns[column] = columns[column - period];
}

INLINE void finish_totals(totals *found, const panel *of, const softmax_job *job)
{
    if (of->rows > WIDTH) {
        numbers_at(found->maxima + of->rows) = 0;
        numbers_at(found->sums + of->rows) = 1;
    }
    ROLLED
    for (int column = 0; column < of->rows; column += WIDTH) {
        numbers_at(found->maxima + column) = shift_for(numbers_at(found->maxima + column));
        numbers_at(found->sums + column) = factor_for(numbers_at(found->sums + column), job);
    }
    repeat_columns(found->maxima, of->rows, of->width + WIDTH, of->rows);
    repeat_columns(found->sums, of->rows, of->width + WIDTH, of->rows);
    if (!of->held || !scales_terms(job) || of->rows == of->width)
        return;
    /* Each column's terms are relative to that column's own maximum. */
    numbers_at(found->column_maxima + of->width) = LOWEST;
    ROLLED
    for (int column = 0; column < of->width; column += WIDTH)
        numbers_at(found->sums + column) *=
            rescaling(numbers_at(found->column_maxima + column), numbers_at(found->maxima + column));
    repeat_columns(found->sums, of->width, of->width + WIDTH, of->width);
}

INLINE int next_column(int column, int count, int width)
{
    return column + count - (column + count >= width ? width : 0);
}

/* Writes the whole vectors of a run, from `i` to `end`, and gives the column that follows. */
OUT_OF_LINE int write_vectors(const tensors *at, const number *terms, const panel *of, long i, long end, int column,
                              const totals *found, bool logarithmic, bool streaming)
{
    const tensors run = *at;
    const int width = of->width;
    const long ahead[] = {0, of->ahead[IN], of->ahead[DY]};
    ROLLED
    for (; terms && i < end; i += WIDTH, column = next_column(column, WIDTH, width))
        store_numbers(numbers_at(terms + i) * numbers_at(found->sums + column), run.out + i, streaming);
    ROLLED
    for (; i < end; i += WIDTH, column = next_column(column, WIDTH, width)) {
        prefetch_inputs(&run, i + ahead[IN], i + ahead[DY]);
        store_numbers(result_of(load_numbers(run.in + i), GRADIENT ? load_numbers(run.dy + i) : 0,
                                numbers_at(found->maxima + column), numbers_at(found->sums + column), logarithmic),
                      run.out + i, streaming);
    }
    return column;
}

/* Writes one line, or all of a continuous panel. `terms` is NULL unless the panel holds them. */
INLINE void write_run(const tensors *run, const number *terms, const panel *of, long count, const totals *found,
                      bool logarithmic, bool streaming)
{
    vector_range whole = whole_vectors(run->out, of->unit ? count : 0, streaming);
    int column = 0;
    ROLLED
    for (long i = 0; i < count;) {
        if (i == whole.first && i < whole.end) {
            column = write_vectors(run, terms, of, i, whole.end, column, found, logarithmic, streaming);
            i = whole.end;
            continue;
        }
        long few = min((i < whole.first ? whole.first : count) - i, (long)WIDTH);
        numbers results = numbers_at(found->sums + column);
        if (terms)
            results *= numbers_at(terms + i);
        else
            results = result_of(load_lanes(run->in + i * of->step[IN], of->step[IN], few),
                                GRADIENT ? load_lanes(run->dy + i * of->step[DY], of->step[DY], few) : 0,
                                numbers_at(found->maxima + column), results, logarithmic);
        store_lanes(results, run->out + i * of->step[OUT], of->step[OUT], few);
        i += few;
        column = next_column(column, few, of->width);
    }
}

INLINE void write_panel(const panel *of, const number *stage, const totals *found, const softmax_job *job,
                        bool streaming)
{
    long run_length = of->continuous ? of->count : of->width;
    const number *terms = of->held && scales_terms(job) ? stage : 0;
    tensors run = of->start;
    ROLLED
    for (long left = of->count; left > 0; left -= run_length) {
        write_run(&run, terms, of, min(left, run_length), found, job->logarithmic, streaming);
        run.out += of->pitch[OUT];
        run.in += of->pitch[IN];
        run.dy += of->pitch[DY];
        terms += terms ? max(of->width, WIDTH) : 0;
    }
}
