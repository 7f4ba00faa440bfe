/* Shared with the host. One walk, `kept`, gives each output and the first of its elements; another, `folded`, the way
 * from there to the others. */
#ifndef KN_CL_REDUCE_LAYOUT_H
#define KN_CL_REDUCE_LAYOUT_H

/* The walks' operands. The first only sets their order. */
#define REDUCE_IN 1
#define REDUCE_OUT 2

#define REDUCE_CPU_WIDTH 16
#define REDUCE_CPU_COLUMNS 2048 /* outputs that one item works on at once, when it goes across them */
#define REDUCE_GPU_WIDTH 4
#define REDUCE_PARTIAL_BYTES 16 /* at most */

/* A program serves every type of its size, so these say how to read an element's bits. */
typedef struct reduce_job {
    int64_t sign;      /* for a sum: the sign bit of a signed integer, or 0 */
    int64_t flip;      /* what makes the wanted element the greatest as a signed integer */
    int64_t magnitude; /* the bits of a float but its sign, or 0 */
    int64_t shift;     /* this and the next are for floats: see extreme.h */
    int64_t nan_key;
    int64_t ties_win; /* all ones if the last of equal elements is wanted */
} reduce_job;

/* An output's elements are cut into parts. A task is one part of one output, or of a block of neighbouring outputs. */
typedef struct reduce_plan {
    int64_t first_index; /* of the folded walk, among all of an output's elements */
    uint64_t first_slot; /* of its partial results, which lie part by part */
    uint32_t parts;      /* in all; with 1 there are no partial results */
    uint32_t first_part; /* of this launch, within the folded walk */
    uint32_t part_length;
    uint32_t tasks;
    uint32_t tasks_per_item; /* cpu family */
    uint32_t cluster_log2;   /* gpu family: of the items that share a task */
    uint32_t columns;        /* of a block */
    uint32_t vector_loads;   /* a vector of elements can be loaded whole */
    /* Rows of few outputs are joined into long ones, and each of the joined rows then counts as a part. */
    uint32_t rows_joined;
    uint32_t row_length;
} reduce_plan;

#endif
