/* A panel is a few neighbouring rows, read in lines that have `repeats` consecutive elements of each. Many rows side by
 * side make a wide line with no repeats. One row, or a few that interleave, repeat until the line fills its vectors.
 * Each column of the lines is summed by itself. A small panel is held: its terms stay in a staging array, which spares
 * softmax a second exponential. */
#pragma once

#include "softmax/access_cpu.h"

typedef struct panel {
    tensors start;
    long step[3];  /* the stride from one column to the next */
    long pitch[3]; /* the stride from one line to the next */
    long ahead[3]; /* the distance from an element to the one that is prefetched */
    long lines;
    long count; /* the number of elements; the last line may be short */
    int rows;
    int width;
    int depth; /* the lines that are summed in one step */
    bool held;
    bool unit;       /* whether every step is 1 */
    bool continuous; /* whether each line starts where the one before ends */
} panel;

/* Two values for each column, and a margin. At first they are the column's maximum and sum, and in the end its row's
 * shift and factor. */
typedef struct totals {
    number maxima[SOFTMAX_PANEL + 2 * WIDTH];
    number sums[SOFTMAX_PANEL + 2 * WIDTH];
    number column_maxima[SOFTMAX_PANEL + 2 * WIDTH]; /* This keeps what `maxima` held at first. */
} totals;

/* Loads the first `count` lanes from memory, and fills the rest with padding. */
INLINE numbers load_lanes(const global element *from, long step, long count)
{
    element lanes[WIDTH];
    *(unaligned_elements *)lanes = to_element(WIDTH, (numbers)PADDING);
    ROLLED
    for (long i = 0; i < min(count, (long)WIDTH); i++)
        lanes[i] = from[i * step];
    return to_number(WIDTH, *(unaligned_elements *)lanes);
}
