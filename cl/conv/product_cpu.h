/* TILE_ROWS patches times one panel of filters. */
#include "common/task_queue.h"
#include "matmul/tile_cpu.h"

/* How the values of a patch lie, from its first: as a grid of contiguous runs. */
typedef struct patch {
    uint rows;
    uint columns;
    uint length;
    long row_step;
    long column_step;
} patch;

typedef struct patches {
    const global float *from[TILE_ROWS];
    global float *to[TILE_ROWS];
    /* With FETCH_AHEAD, what is needed next comes in meanwhile: this many floats, up to a line, for each product. */
    const global float *ahead;
    long ahead_step;
} patches;

/* The bias may be null. */
OUT_OF_LINE void multiply_patches(const patches *each, const patch *layout, const global float *panel,
                                  const global float *bias, bool relu)
{
    const global float *rows[TILE_ROWS];
    const global float *ahead = each->ahead;
    const long ahead_step = each->ahead_step;
    tile result;
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
        rows[r] = each->from[r];
        result.sums[r][0] = bias ? loadv(bias) : 0.0f;
        result.sums[r][1] = bias ? loadv(bias + VEC) : 0.0f;
    }
    for (uint row = 0; row < layout->rows; row++)
        for (uint column = 0; column < layout->columns; column++) {
            long first = row * layout->row_step + column * layout->column_step;
            long end = first + layout->length;
            PLAIN_LOOP
            for (long k = first; k < end; k++, panel += PANEL, ahead += ahead_step) {
#ifdef FETCH_AHEAD
                fetch_for_later(ahead);
#endif
                const floatv weights[] = {loadv(panel), loadv(panel + VEC)};
#pragma unroll
                for (int r = 0; r < TILE_ROWS; r++) {
                    floatv value = rows[r][k];
                    result.sums[r][0] = multiply_add(value, weights[0], result.sums[r][0]);
                    result.sums[r][1] = multiply_add(value, weights[1], result.sums[r][1]);
                }
            }
        }
    if (relu) {
#pragma unroll
        for (int r = 0; r < TILE_ROWS; r++) {
            result.sums[r][0] = rectified(result.sums[r][0]);
            result.sums[r][1] = rectified(result.sums[r][1]);
        }
    }
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
        storev(result.sums[r][0], each->to[r]);
        storev(result.sums[r][1], each->to[r] + VEC);
    }
}

INLINE global float *own_bench(global float *workspace, const conv_tasks *tasks)
{
    return workspace + CONV_LINE + get_global_id(0) * tasks->scratch_floats;
}
