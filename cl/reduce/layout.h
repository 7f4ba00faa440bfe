/* Shared with the host: the arguments of the reduction kernels. One iterator, `kept`, gives each output and the first
 * of its elements. Another, `folded`, gives the offsets from that element to the others. */
#ifndef KN_CL_REDUCE_LAYOUT_H
#define KN_CL_REDUCE_LAYOUT_H

/* The iterators' operands. Operand 0 only sets the order of the axes. */
#define REDUCE_IN 1
#define REDUCE_OUT 2

#define REDUCE_CPU_WIDTH 16
#define REDUCE_CPU_COLUMNS 2048 /* the outputs that one item works on at once in reduce_across */
#define REDUCE_GPU_WIDTH 4
#define REDUCE_PARTIAL_BYTES 16 /* the size of a partial index or f64 sum; any other takes at most half */

/* A program serves every type of its size, so these say how to read an element's bits. */
typedef struct reduce_job {
    int64_t sign;      /* For a sum, this is the sign bit of a signed integer, or 0. */
    int64_t flip;      /* the bits to invert so that the wanted element is the greatest signed integer */
    int64_t magnitude; /* all the bits of a float but its sign, or 0 for an integer */
    int64_t shift;     /* Only floats have a shift and a NaN key: see reduce/extreme.h. */
    int64_t nan_key;
    int64_t ties_win; /* all ones if the last of equal elements is wanted */
} reduce_job;

/* An output's elements are cut into parts. A task is one part of one output, or of a block of neighbouring outputs. */
typedef struct reduce_plan {
    int64_t first_index; /* the index at which `folded` starts, among all of an output's elements */
    uint64_t first_slot; /* where the partial results of `folded` start; they lie part by part */
    uint32_t parts;      /* the parts of an output in all; with 1 there are no partial results */
    uint32_t first_part; /* the first part of this launch, within `folded` */
    uint32_t part_length;
    uint32_t tasks;
    uint32_t tasks_per_item; /* Only the cpu family reads this. */
    uint32_t cluster_log2;   /* gpu family: log2 of the number of items that share a task */
    uint32_t columns;        /* the outputs in a block */
    uint32_t vector_loads;   /* whether a vector of elements can be loaded whole */
    /* Rows of few outputs are joined into long ones, and each of the joined rows then counts as a part. */
    uint32_t rows_joined;
    uint32_t row_length;
} reduce_plan;

#endif
