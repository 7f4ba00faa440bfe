/* The gpu family's two im2col passes, before and after the matrix product. The workspace runs the same way as the
 * tensor, so neighbouring items read and write neighbouring elements of both. */
#pragma once

#include "conv/access_gpu.h"

#define STRIP CONV_PATCH_STRIP

/* A depth of the product, as an input channel and a tap. */
typedef struct term {
    uint channel;
    uint across;
    uint down;
} term;

INLINE void next_term(term *own, const conv_shape *shape)
{
    own->channel = own->channel + 1 == shape->in_channels ? 0 : own->channel + 1;
    own->across += own->channel == 0;
    own->down += own->across == shape->x.taps;
    own->across = own->across == shape->x.taps ? 0 : own->across;
}

INLINE void next_pixel(coordinate *own, const conv_shape *shape)
{
    own->x = own->x + 1 == shape->x.out ? 0 : own->x + 1;
    own->y += own->x == 0;
    own->image += own->y == shape->y.out;
    own->y = own->y == shape->y.out ? 0 : own->y;
}

/* Copies an input of any strides into the patches of conv_patches. A work-item owns a strip that runs across the
 * workspace's rows: STRIP depths of one pixel if the input is planar, and otherwise one depth of STRIP pixels. A
 * work-group owns GROUP consecutive strips. */
GROUP_KERNEL void conv_spread(global float *workspace, const global float *in, conv_shape shape, conv_patches chunk)
{
    const bool planar = !conv_has_channels_last(shape.in);
    const uint width = planar ? chunk.pitch : chunk.depth, strips = (planar ? chunk.depth : chunk.pitch) / STRIP;
    uint strip = (uint)get_global_id(0) / width, place = (uint)get_global_id(0) - strip * width;
    uint group = strip / strips, first_row = (strip - group * strips) * STRIP;
    uint index = planar ? place : first_row, k = planar ? first_row : place;
    if (group >= shape.groups || index >= chunk.pixels)
        return;
    coordinate pixel;
    find_coordinate(&pixel, chunk.first + index, shape.y.out, shape.x.out);
    term own = {k % shape.in_channels, k / shape.in_channels % shape.x.taps, k / shape.in_channels / shape.x.taps};
    long at[STRIP];
    bool inside[STRIP];
#pragma unroll
    for (uint i = 0; i < STRIP; i++) {
        uint y = first_input(&shape.y, pixel.y) + own.down * shape.y.dilation;
        uint x = first_input(&shape.x, pixel.x) + own.across * shape.x.dilation;
        at[i] = element_at(&shape.in, pixel.image, group * shape.in_channels + own.channel, y, x);
        inside[i] = pixel.image < shape.images && own.down < shape.y.taps && is_in_image(&shape, y, x);
        if (planar)
            next_term(&own, &shape);
        else
            next_pixel(&pixel, &shape);
    }
    float values[STRIP];
    load_elements(values, in, at, inside, STRIP, shape.is_half);
#pragma unroll
    for (uint i = 0; i < STRIP; i++)
        workspace[((size_t)strip * STRIP + i) * width + place] = values[i];
}

/* Adds the parts of the sums of conv_patches in order, then the bias, and stores with any strides. A work-item owns
 * one output, and a work-group GROUP that are consecutive in the workspace. */
GROUP_KERNEL void conv_finish(global float *out, const global float *workspace, const global float *bias,
                              conv_shape shape, conv_patches chunk)
{
    const bool planar = !conv_has_channels_last(shape.out);
    const uint channels = shape.groups * shape.out_channels, width = planar ? chunk.pixels : channels;
    if (get_global_id(0) >= chunk.pixels * channels)
        return;
    uint row = (uint)get_global_id(0) / width, place = (uint)get_global_id(0) - row * width;
    uint channel = planar ? row : place;
    const global float *parts = workspace + chunk.sums + get_global_id(0);
    float sum = parts[0];
    for (uint part = 1; part < chunk.parts; part++)
        sum += parts[(size_t)part * chunk.pixels * channels];
    sum += bias[channel / shape.out_channels * round_up(shape.out_channels, PANEL) + channel % shape.out_channels];
    coordinate pixel;
    find_coordinate(&pixel, chunk.first + (planar ? place : row), shape.y.out, shape.x.out);
    store_element(activated(sum, &shape), out, element_at(&shape.out, pixel.image, channel, pixel.y, pixel.x),
                  shape.is_half);
}
