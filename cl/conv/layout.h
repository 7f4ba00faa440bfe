/* Shared with the host: a convolution's geometry, and how its filters are prepared.
 *
 * A group's filters become the right operand of matmul/layout.h: a column for each output channel, and a depth that
 * runs over filter rows, then filter columns, then input channels. One group's panels follow another's. The bias is
 * packed the same way, with a depth of one. For Winograd a group has 36 such operands, whose depth is the input
 * channels. */
#ifndef KN_CL_CONV_LAYOUT_H
#define KN_CL_CONV_LAYOUT_H

#include "matmul/layout.h"

/* Where a tensor's elements lie. The offsets and the strides count elements. */
typedef struct conv_view {
    int64_t offset;
    int64_t image;
    int64_t channel;
    int64_t row;
    int64_t column;
    int64_t first; /* Every element lies in [first, end), and all of that range may be read. */
    int64_t end;
} conv_view;

/* Output o and tap t read input o * stride + t * dilation - pad. The padded extent is under 2^31. */
typedef struct conv_axis {
    uint32_t in;
    uint32_t out;
    uint32_t taps;
    uint32_t stride;
    uint32_t dilation;
    uint32_t pad;
} conv_axis;

/* The output's pixels are numbered through its images, rows and columns. There are fewer than 2^31 of them. */
typedef struct conv_shape {
    conv_view in;
    conv_view out;
    conv_axis y;
    conv_axis x;
    uint32_t images;
    uint32_t groups;
    uint32_t in_channels; /* Both numbers of channels are those of one group. */
    uint32_t out_channels;
    uint32_t is_half;
    uint32_t relu;
} conv_shape;

typedef struct conv_packing {
    conv_view from; /* In this view an image is an output channel. */
    uint32_t groups;
    uint32_t out_channels; /* Both numbers of channels are those of one group. */
    uint32_t in_channels;
    uint32_t height;
    uint32_t width;
    uint32_t depth; /* with its padding */
    uint32_t items;
    uint32_t is_half;
    uint32_t repeats; /* For one group with one input channel, this repeats the outputs to the end of the panel. */
    uint32_t reserved;
} conv_packing;

#define CONV_CPU_PACK_DEPTH 64 /* the depths that a work-item packs */

/* The sizes of Winograd's F(4 x 4, 3 x 3). */
#define WINOGRAD_TILE 4
#define WINOGRAD_SIDE 6
#define WINOGRAD_POINTS 36

/* The pixels that im2col has in its workspace. For each group, the workspace has a row of `depth` floats for each
 * pixel. From `sums` on, it has a row of all the output channels for each pixel. */
typedef struct conv_chunk {
    uint64_t sums;
    uint32_t first;
    uint32_t pixels;
    uint32_t depth; /* with its padding */
    uint32_t reserved;
} conv_chunk;

#define CONV_CHUNK_PIXELS 16 /* the pixels of one group that a work-group spreads or finishes */

#endif
