/* Shared with the host. A walk gives the first element of each row, and this the way along a row. */
#ifndef KN_CL_SOFTMAX_LAYOUT_H
#define KN_CL_SOFTMAX_LAYOUT_H

#define SOFTMAX_OUT 0
#define SOFTMAX_IN 1
#define SOFTMAX_PER_ITEM 16 /* values that a gpu-family item keeps in registers */

typedef struct softmax_axis {
    int64_t length;
    int64_t in_stride;
    int64_t out_stride;
    uint32_t masked_rows_zero;
    /* cpu family: stream the output. gpu family: move four values at a time; the strides are 1, and the length and
     * every row's start are multiples of 4. */
    uint32_t wide_access;
} softmax_axis;

#endif
