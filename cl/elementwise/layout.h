/* Shared with the host: the arguments of the elementwise kernels. */
#ifndef KN_CL_ELEMENTWISE_LAYOUT_H
#define KN_CL_ELEMENTWISE_LAYOUT_H

/* The iterator's operands. */
#define ELEMENTWISE_OUT 0
#define ELEMENTWISE_A 1
#define ELEMENTWISE_B 2

/* What to compute. The op is a kiln_elementwise_op, and each type a kiln_type. */
typedef struct elementwise_job {
    uint32_t op;
    uint32_t type[3];
    uint32_t bytes[3]; /* the size of an element */
    float scale[3];    /* Only quantized tensors have a scale and a zero point. */
    float zero_point[3];
} elementwise_job;

#define ELEMENTWISE_CPU_WIDTH 16
#define ELEMENTWISE_STAGE 2048  /* the elements of each operand that a cpu-family item can gather */
#define ELEMENTWISE_GPU_QUADS 2 /* An item owns this many, so that narrow types keep enough bytes in flight. */

/* The ways in which a line, the run of a tile that is computed in vectors, reaches an operand. */
#define ELEMENTWISE_DIRECT 0 /* The operand's elements are consecutive. */
#define ELEMENTWISE_SPLAT 1  /* The operand is one element along the line. */
#define ELEMENTWISE_STAGED 2 /* The line goes through a copy of the tile in private memory. */

/* The cpu family cuts the two innermost axes of an iterator into tiles. */
typedef struct elementwise_tiling {
    uint32_t columns;
    uint32_t rows;
    uint32_t across; /* the number of tiles along each of the two axes */
    uint32_t down;
    uint32_t count;
    uint32_t per_item;
    /* If this is set, the rows are whole and short, and a tile is one line. Otherwise each row is a line. */
    uint32_t one_line;
    uint32_t streaming;
    uint32_t access[3];
} elementwise_tiling;

#endif
