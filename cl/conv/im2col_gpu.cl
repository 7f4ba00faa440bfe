/* The gpu family's two im2col passes, before and after the matrix product. A work-group goes through its part of the
 * workspace in squares of pixels by depths or channels, and so uses whole cache lines whichever way the tensor runs. */
#pragma once

#include "conv/access.h"

#define SQUARE CONV_CHUNK_PIXELS

typedef struct chunk_pixel {
    uint group;
    uint index; /* the index within the chunk, which may be past its end */
    uint image;
    uint y;
    uint x;
} chunk_pixel;

INLINE void find_chunk_pixel(chunk_pixel *found, const conv_shape *shape, const conv_chunk *chunk, uint within)
{
    found->group = (uint)get_group_id(0) % shape->groups;
    found->index = (uint)get_group_id(0) / shape->groups * SQUARE + within;
    uint row = (chunk->first + found->index) / shape->x.out;
    found->x = chunk->first + found->index - row * shape->x.out;
    found->image = row / shape->y.out;
    found->y = row - found->image * shape->y.out;
}

/* Copies patches from an input of any strides into the rows of conv_chunk. A work-group owns CONV_CHUNK_PIXELS of one
 * group of channels. A work-item owns every GROUPth element of each square. */
GROUP_KERNEL void conv_spread(global float *workspace, const global float *in, conv_shape shape, conv_chunk chunk)
{
    for (uint i = get_local_id(0); i < SQUARE * SQUARE; i += GROUP) {
        chunk_pixel pixel;
        find_chunk_pixel(&pixel, &shape, &chunk, i / SQUARE);
        global float *to = workspace + ((size_t)pixel.group * chunk.pixels + pixel.index) * chunk.depth;
        /* The item's index in the depth, and the step of SQUARE, are both split into a channel and a tap, so that the
         * loop needs no division. */
        uint channel = i % SQUARE % shape.in_channels;
        uint across = i % SQUARE / shape.in_channels % shape.x.taps;
        uint down = i % SQUARE / shape.in_channels / shape.x.taps;
        uint more_channels = SQUARE % shape.in_channels;
        uint more_across = SQUARE / shape.in_channels % shape.x.taps;
        uint more_down = SQUARE / shape.in_channels / shape.x.taps;
        for (uint k = i % SQUARE; pixel.index < chunk.pixels && k < chunk.depth; k += SQUARE) {
            uint row = pixel.y * shape.y.stride + down * shape.y.dilation - shape.y.pad;
            uint column = pixel.x * shape.x.stride + across * shape.x.dilation - shape.x.pad;
            long at = element_at(&shape.in, pixel.image, pixel.group * shape.in_channels + channel, row, column);
            bool inside = down < shape.y.taps && row < shape.y.in && column < shape.x.in;
            to[k] = inside ? load_element(in, at, shape.is_half) : 0.0f;
            channel += more_channels;
            across += more_across + (channel >= shape.in_channels);
            down += more_down + (across >= shape.x.taps);
            channel -= channel >= shape.in_channels ? shape.in_channels : 0;
            across -= across >= shape.x.taps ? shape.x.taps : 0;
        }
    }
}

/* Adds the bias to the sums of conv_chunk, and stores them with any strides. The work is shared out as in
 * conv_spread. */
GROUP_KERNEL void conv_finish(global float *out, const global float *workspace, const global float *bias,
                              conv_shape shape, conv_chunk chunk)
{
    bool channels_last = shape.out.channel == 1;
    for (uint i = get_local_id(0); i < SQUARE * SQUARE; i += GROUP) {
        chunk_pixel pixel;
        find_chunk_pixel(&pixel, &shape, &chunk, channels_last ? i / SQUARE : i % SQUARE);
        const global float *sums =
            workspace + chunk.sums + ((size_t)pixel.index * shape.groups + pixel.group) * shape.out_channels;
        long at = element_at(&shape.out, pixel.image, pixel.group * shape.out_channels, pixel.y, pixel.x);
        for (uint c = channels_last ? i % SQUARE : i / SQUARE; pixel.index < chunk.pixels && c < shape.out_channels;
             c += SQUARE) {
            float value = sums[c] + bias[(size_t)pixel.group * round_up(shape.out_channels, PANEL) + c];
            store_element(shape.relu ? apply_relu(value) : value, out, at + c * shape.out.channel, shape.is_half);
        }
    }
}
