/* Shared with the host: the arguments of the softmax kernels. An iterator gives the first element of each row, and a
 * job gives the length and the strides along a row. */
#ifndef KN_CL_SOFTMAX_LAYOUT_H
#define KN_CL_SOFTMAX_LAYOUT_H

/* The operands. Only a gradient has the last, and its input is y. */
#define SOFTMAX_OUT 0
#define SOFTMAX_IN 1
#define SOFTMAX_DY 2

/* The phases. A row of one segment takes one launch, with both. Otherwise the first launch leaves a partial result for
 * each segment, which is a maximum and a sum, and the second starts by merging those. */
#define SOFTMAX_SUM 1
#define SOFTMAX_WRITE 2

/* The values of each input that a gpu-family item keeps in registers. A long row's loops need registers of their
 * own. */
#define SOFTMAX_PER_ITEM 16
#define SOFTMAX_PER_ITEM_LONG 8

/* The cpu family's sizes. */
#define SOFTMAX_VECTOR_BYTES 64 /* the size of WIDTH numbers */
#define SOFTMAX_SHORT 512       /* the longest row that is transposed */
#define SOFTMAX_BLOCK 16        /* Short rows are staged in multiples of this many, which fill vectors. */
#define SOFTMAX_PANEL 1024      /* the most columns of a panel: a page of floats */
#define SOFTMAX_HELD 16384      /* the most elements of a panel whose terms are kept for writing it */

typedef struct softmax_job {
    int64_t length;
    int64_t stride[3];
    int64_t segment_length;
    uint32_t segments;
    uint32_t phases;
    uint32_t logarithmic;
    uint32_t masked_rows_zero;
} softmax_job;

typedef struct softmax_cpu_shape {
    uint32_t rows;        /* the rows of a block or a panel */
    uint32_t interleaved; /* the number of short rows that the iterator and the job give as one */
    uint32_t repeats;     /* the elements of each row in a line of a panel */
    uint32_t depth;       /* the lines that are summed in one step; 0 for all, in a panel that is held */
    uint32_t per_item;    /* the blocks, or the segments of panels, that an item owns */
    uint32_t streaming;   /* whether the output goes past the cache */
} softmax_cpu_shape;

typedef struct softmax_gpu_shape {
    uint32_t cluster_log2; /* log2 of the number of items that share a row */
    /* log2 of the step between their item ids: 0, or so much that neighbours have different rows */
    uint32_t spacing_log2;
    uint32_t quads; /* whether the strides are 1, and the length and every row's start are multiples of 4 */
} softmax_gpu_shape;

#endif
