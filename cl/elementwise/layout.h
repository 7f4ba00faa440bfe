/* Shared with the host. */
#ifndef KN_CL_ELEMENTWISE_LAYOUT_H
#define KN_CL_ELEMENTWISE_LAYOUT_H

/* The walk's operands. */
#define ELEMENTWISE_OUT 0
#define ELEMENTWISE_A 1
#define ELEMENTWISE_B 2

/* What to compute. The op is a kiln_elementwise_op, and each type a kiln_type. */
typedef struct elementwise_job {
    uint32_t op;
    uint32_t type[3];
    uint32_t bytes[3]; /* of an element */
    float scale[3];    /* this and the next are for quantized tensors */
    float zero_point[3];
} elementwise_job;

#define ELEMENTWISE_CPU_WIDTH 16
#define ELEMENTWISE_STAGE 2048  /* elements that a cpu-family item can gather of each operand */
#define ELEMENTWISE_GPU_QUADS 2 /* for each item, so that narrow types keep enough bytes in flight */

/* How a line of a tile reaches an operand. */
#define ELEMENTWISE_DIRECT 0 /* its elements are consecutive */
#define ELEMENTWISE_SPLAT 1  /* it is one element */
#define ELEMENTWISE_STAGED 2 /* through a copy of the tile in private memory */

/* The cpu family cuts the two innermost axes of a walk into tiles. */
typedef struct elementwise_tiling {
    uint32_t columns;
    uint32_t rows;
    uint32_t across; /* tiles along each of the two axes */
    uint32_t down;
    uint32_t count;
    uint32_t per_item;
    uint32_t one_line; /* the rows are whole and short, and are computed as one line; otherwise each is a line */
    uint32_t streaming;
    uint32_t access[3];
} elementwise_tiling;

#endif
