/* The cpu family's path for long rows, and for rows that lie side by side. It reads each segment of a panel twice: to
 * sum it, and to write it. */
#pragma once

#include "softmax/sum_cpu.h"
#include "softmax/write_cpu.h"

#define PREFETCH_BYTES 4096 /* the prefetch distance in a panel whose lines follow each other */

INLINE void find_panel(panel *found, const tensors *all, const kn_iterator *rows, uint row, uint segment,
                       const softmax_job *job, const softmax_cpu_shape *shape)
{
    location at = locate(rows, row);
    long first = segment * job->segment_length;
    found->rows = min(shape->rows, at.run);
    found->width = found->rows * shape->repeats;
    found->count = min(job->segment_length, job->length - first) * found->rows;
    found->lines = (min(job->segment_length, job->length - first) + shape->repeats - 1) / shape->repeats;
    found->held = shape->depth == 0;
    found->depth = found->held ? found->lines : shape->depth;
    found->unit = true;
    found->continuous = found->width >= WIDTH;
#pragma unroll
    for (int operand = OUT; operand <= DY; operand++) {
        at.offset[operand] += first * job->stride[operand];
        found->step[operand] = shape->rows == 1 ? job->stride[operand] : rows->stride[0].of[operand];
        found->pitch[operand] = shape->repeats * job->stride[operand];
        long to_next_panel = at.run > found->rows || rows->rank == 1
                                 ? found->rows * rows->stride[0].of[operand]
                                 : rows->stride[1].of[operand] - (rows->size[0] - at.run) * rows->stride[0].of[operand];
        found->ahead[operand] =
            found->held ? to_next_panel
                        : found->pitch[operand] * max(found->depth, PREFETCH_BYTES / ELEMENT_BYTES / found->width);
        found->unit &= found->step[operand] == 1;
        found->continuous &= found->pitch[operand] == found->width * found->step[operand];
    }
    found->start.out = all->out + at.offset[OUT];
    found->start.in = all->in + at.offset[IN];
    found->start.dy = all->dy + at.offset[DY];
}

OUT_OF_LINE void run_panels(uint item, const tensors *all, const kn_iterator *rows, const softmax_job *job,
                            const softmax_cpu_shape *shape, global number *partials)
{
    __attribute__((aligned(64))) totals found;
    __attribute__((aligned(64))) number stage[SOFTMAX_HELD + 2 * WIDTH];
    uint across = (rows->size[0] + shape->rows - 1) / shape->rows;
    uint tasks = rows->count / rows->size[0] * across * job->segments;
    uint first = item * shape->per_item;
    ROLLED
    for (uint task = first; task < min(first + shape->per_item, tasks); task++) {
        uint band = task / across;
        uint segment = band % job->segments;
        uint row = band / job->segments * rows->size[0] + task % across * shape->rows;
        panel part;
        find_panel(&part, all, rows, row, segment, job, shape);
        if (job->phases & SOFTMAX_SUM) {
            sum_columns(&found, stage, &part, job->logarithmic);
            if (shape->repeats > 1)
                merge_repeats(&found, &part);
        } else {
            merge_segments(&found, &part, partials + row, rows->count, job->segments);
        }
        if (job->phases & SOFTMAX_WRITE) {
            finish_totals(&found, &part, job);
            write_panel(&part, stage, &found, job, shape->streaming && can_stream(all->out, ELEMENT_BYTES));
            continue;
        }
        ROLLED
        for (int i = 0; i < part.rows; i++) {
            partials[2L * segment * rows->count + row + i] = found.maxima[i];
            partials[(2L * segment + 1) * rows->count + row + i] = found.sums[i];
        }
    }
}
