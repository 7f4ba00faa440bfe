/* Long rows, and rows that lie side by side. A work-item owns some segments of panels, and reads each twice: to sum it,
 * and to write it.
 *
 * A panel is a few neighbouring rows, read in lines that have `repeats` consecutive elements of each. Many rows side by
 * side make a wide line with no repeats. One row, or a few that interleave, repeat until the line fills its vectors.
 * Each column of the lines is summed by itself. A small panel is held: its terms stay in a stage, which spares softmax
 * a second exponential. */

#define READ_AHEAD 4096 /* bytes, in a panel whose lines follow each other */

typedef struct panel {
    tensors start;
    long step[3];  /* from one column to the next */
    long pitch[3]; /* from one line to the next */
    long ahead[3]; /* from an element to one that will be wanted soon */
    long lines;
    long count; /* of elements; the last line may be short */
    int rows;
    int width;
    int depth; /* lines that are summed in one step */
    bool held;
    bool unit;       /* every step is 1 */
    bool continuous; /* and each line starts where the one before ends */
} panel;

/* For each column, and a margin: at first its top and its sum, and in the end its row's shift and factor. */
typedef struct totals {
    number tops[SOFTMAX_PANEL + 2 * WIDTH];
    number sums[SOFTMAX_PANEL + 2 * WIDTH];
    number own_tops[SOFTMAX_PANEL + 2 * WIDTH]; /* stays as it is at first */
} totals;

/* The first `count` lanes come from memory, and the rest are padding. */
INLINE numbers load_lanes(const global element *from, long step, long count)
{
    element lanes[WIDTH];
    *(loose_elements *)lanes = to_element(WIDTH, (numbers)PADDING);
    ROLLED
    for (long i = 0; i < min(count, (long)WIDTH); i++)
        lanes[i] = from[i * step];
    return to_number(WIDTH, *(loose_elements *)lanes);
}

#include "softmax/sum_cpu.h"
#include "softmax/write_cpu.h"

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
                        : found->pitch[operand] * max(found->depth, READ_AHEAD / ELEMENT_BYTES / found->width);
        found->unit &= found->step[operand] == 1;
        found->continuous &= found->pitch[operand] == found->width * found->step[operand];
    }
    found->start.out = all->out + at.offset[OUT];
    found->start.in = all->in + at.offset[IN];
    found->start.dy = all->dy + at.offset[DY];
}

APART void run_panels(uint item, const tensors *all, const kn_iterator *rows, const softmax_job *job,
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
            settle_totals(&found, &part, job);
            write_panel(&part, stage, &found, job, shape->streaming);
            continue;
        }
        ROLLED
        for (int i = 0; i < part.rows; i++) {
            partials[2L * segment * rows->count + row + i] = found.tops[i];
            partials[(2L * segment + 1) * rows->count + row + i] = found.sums[i];
        }
    }
}
