/* Shared with the host: how the cpu family cuts a convolution into tasks. */
#ifndef KN_CL_CONV_LAYOUT_CPU_H
#define KN_CL_CONV_LAYOUT_CPU_H

#include "conv/layout.h"

#define CONV_LINE 16 /* floats in a cache line */

/* Rows that lie a multiple of 2 KiB apart would share too few sets of the first-level cache. */
#define CONV_PITCH(floats) ((floats) % 512 == 0 ? (floats) + CONV_LINE : (floats))

/* A task is a part of the output's pixels, in a run of one group's panels. A workspace starts with a cache line for the
 * task counter, and then has a scratch area for each work-item. */
typedef struct conv_tasks {
    uint64_t first; /* the first task of this launch */
    uint64_t scratch_floats;
    uint32_t count;  /* the tasks in this launch */
    uint32_t panels; /* the panels of a task */
} conv_tasks;

/* Along one axis, the input that a task of the direct method copies to its scratch area. It is one piece that covers
 * all the taps or, where that would be mostly gaps, a piece for each tap. */
typedef struct conv_window {
    uint32_t outputs; /* the outputs of a task */
    uint32_t pieces;
    uint32_t length;      /* the pixels in a piece */
    uint32_t source_step; /* the step in the input from one copied pixel to the next */
    uint32_t output_step; /* the step in the copy from one output to the next */
    uint32_t tap_step;    /* the step in the copy from one tap to the next */
} conv_window;

/* The direct method's scratch area has the window, with its channels innermost, and then a panel's sums for each
 * pixel. */
typedef struct conv_direct_plan {
    conv_window y;
    conv_window x;
    uint64_t sums;
} conv_direct_plan;

/* Winograd's scratch area has the transformed inputs, and then the products. Each has a matrix for each point, with a
 * row for each tile. */
typedef struct conv_winograd_plan {
    uint64_t input_step; /* floats from one point to the next */
    uint64_t product_step;
    uint32_t input_pitch; /* floats from one tile to the next */
    uint32_t product_pitch;
    uint32_t tiles; /* the tiles of a task */
    uint32_t reserved;
} conv_winograd_plan;

/* The tasks of depthwise filters. */
typedef struct conv_bands {
    uint32_t rows;
    /* If this is over 1, the one plane is really that many interleaved planes, whose filters are packed with
     * repeats. */
    uint32_t period;
} conv_bands;

/* A depthwise filter on NCHW takes this many rows at a time, so that no sum waits for the one before. */
#define CONV_PLANE_ROWS 4

/* The panels of a task of the implicit method, whose sums are in private memory. */
#define CONV_IMPLICIT_PANELS 8

/* For NCHW the implicit method cuts the output's rows into vectors of pixels. */
typedef struct conv_pixel_vectors {
    uint32_t count;
    uint32_t per_task; /* a multiple of CONV_PLANE_VECTORS */
    uint32_t panels;   /* the panels of a task */
    uint32_t joined;   /* whether each row follows the last in both tensors, so that an image is one long row */
} conv_pixel_vectors;

#define CONV_PLANE_VECTORS 3 /* the vectors of pixels that are computed at a time */

#endif
