/* Shared with the host: how the gpu family cuts a convolution into tasks. */
#ifndef KN_CL_CONV_LAYOUT_GPU_H
#define KN_CL_CONV_LAYOUT_GPU_H

#include "conv/layout.h"

/* Says whether a view's channels lie closer together than its columns. */
#define conv_has_channels_last(view) (conv_distance((view).channel) <= conv_distance((view).column))
#define conv_distance(stride) ((stride) < 0 ? -(stride) : (stride))

/* A launch has a task for each pair of a block of pixels and a part of the output channels. Its tasks go through `run`
 * blocks, then through the parts, and then on to the next blocks. So with a run of 1 neighbouring tasks have
 * neighbouring channels, and with a long run they have neighbouring pixels. */
typedef struct conv_grid {
    uint32_t first_block;
    uint32_t blocks;
    uint32_t first_part;
    uint32_t parts;
    uint32_t run;
    uint32_t reserved;
} conv_grid;

/* In the direct method a task is a work-item, and a block is a few pixels of one column. If the image is too low for
 * that, they are of one row, and as far apart as can be, so that neighbouring blocks still hold neighbouring pixels. */
#define CONV_DIRECT_PIXELS 4
#define CONV_DIRECT_CHANNELS 4
#define CONV_DEPTHWISE_PIXELS 8

typedef struct conv_blocks {
    int64_t in_step; /* The host works these out, since a kernel's arguments take none of its registers. */
    int64_t out_step;
    uint32_t in_step_down;
    uint32_t in_step_across;
    uint32_t down; /* the number of blocks that an image has in each direction */
    uint32_t across;
    uint32_t height;
    uint32_t step_down; /* the step between a block's pixels */
    uint32_t step_across;
    uint32_t reserved;
} conv_blocks;

/* In the implicit GEMM a task is a work-group, with this tile configuration. The tile is 64 channels wide in a
 * work-group of 256. */
#define CONV_ITEM_PIXELS 8
#define CONV_ITEM_CHANNELS 4

/* The pixels that im2col has in its workspace. Each group has a matrix of `pitch` patches by `depth`. From `sums` on,
 * each part of the depth has a dense matrix of the pixels by all the output channels. Such a matrix is stored pixel by
 * pixel if its tensor has its channels last, and otherwise the other way round. */
typedef struct conv_patches {
    uint64_t sums;
    uint32_t first;
    uint32_t pixels;
    uint32_t pitch; /* The pitch and the depth are both padded to whole strips. */
    uint32_t depth;
    uint32_t parts;
    uint32_t reserved;
} conv_patches;

#define CONV_PATCH_STRIP GEMM_GPU_DEPTH_STEP

/* The tiles that Winograd has in its workspace. For each group and each point, there is a row of `depth` inputs for
 * each tile. From `sums` on, there is likewise a row of `pitch` sums. */
typedef struct conv_tiles {
    uint64_t sums;
    uint32_t first;
    uint32_t count;
    uint32_t depth;
    uint32_t pitch;
    uint32_t run; /* the channels that neighbouring items take before they go on to the next tile */
    uint32_t reserved;
} conv_tiles;

#endif
