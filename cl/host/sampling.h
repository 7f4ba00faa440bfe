/* Addressing and filtering, by section 8.2 of OpenCL 1.2. No coordinate leads outside an image, whose extents are at
 * least 1. `axes` counts the coordinates that the sampler applies to. The next one is an array's layer, or else 0. */
#pragma once

#include "host/pixel.h"

/* In every format, the border's colour is that of a pixel of zeros. */
static constant uint4 border_pixel = 0;

INLINE bool is_inside(const host_image *image, int x, int y, int z, int axes)
{
    return ((uint)x < (uint)image->extent[0]) & (axes < 2 || (uint)y < (uint)image->extent[1]) &
           (axes < 3 || (uint)z < (uint)image->extent[2]);
}

INLINE uchar *pixel_at(const host_image *image, uint x, uint y, uint z)
{
    return image->pixels + z * image->slice_pitch + y * image->row_pitch + (ulong)x * image->pixel_bytes;
}

INLINE int to_edge(const host_image *image, int at, int axis)
{
    return MAX(MIN(at, (int)image->extent[axis] - 1), 0);
}

INLINE uint4 read_pixel(const host_image *image, uint sampler, int4 at, int axes, bool is_real)
{
    uint mode = sampler & HOST_ADDRESS_MASK;
    bool has_border = mode == HOST_ADDRESS_CLAMP || mode == HOST_ADDRESS_NONE;
    const uchar *pixel = (const uchar *)(size_t)&border_pixel;
    if (!has_border || is_inside(image, at.x, at.y, at.z, axes))
        pixel = pixel_at(image, has_border ? at.x : to_edge(image, at.x, 0),
                         has_border && axes > 1 ? at.y : to_edge(image, at.y, 1),
                         has_border && axes > 2 ? at.z : to_edge(image, at.z, 2));
    return load_pixel(image, pixel, is_real);
}

INLINE void write_pixel(const host_image *image, int4 at, int axes, uint4 colour, bool is_real)
{
    if (!is_inside(image, at.x, at.y, at.z, axes))
        return;
    int y = axes > 1 ? at.y : to_edge(image, at.y, 1), z = axes > 2 ? at.z : to_edge(image, at.z, 2);
    store_pixel(image, pixel_at(image, at.x, y, z), colour, is_real);
}

/* Turns coordinates into pixels from the image's corner. */
INLINE float4 unnormalise(float4 at, float4 extent, uint sampler)
{
    NAME_TYPES(float, int, 4);
    if ((sampler & HOST_ADDRESS_MASK) == HOST_ADDRESS_REPEAT)
        at -= FLOOR(at);
    if ((sampler & HOST_ADDRESS_MASK) == HOST_ADDRESS_MIRRORED_REPEAT)
        at = ABS(at - 2 * RINT(at / 2));
    return sampler & HOST_NORMALIZED_COORDS ? at * extent : at;
}

/* Blends the pixels at the corners of a box. `weight` is that of the high side on each axis. */
INLINE float4 blend(const host_image *image, uint sampler, int4 low, int4 high, float4 weight, int axes)
{
    float4 sum = -0.0f;
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        if (corner >> axes)
            break;
        int4 is_high = (corner & (int4)(1, 2, 4, 8)) != 0;
        float4 shares = is_high ? weight : 1 - weight;
        float share = shares.x * (axes > 1 ? shares.y : 1) * (axes > 2 ? shares.z : 1);
        sum += share * as_float4(read_pixel(image, sampler, is_high ? high : low, axes, true));
    }
    return sum;
}

INLINE uint4 sample(const host_image *image, uint sampler, float4 at, int axes, bool is_real, bool is_array)
{
    NAME_TYPES(float, int, 4);
    int4 extent = (int4)(image->extent[0], image->extent[1], image->extent[2], 1), is_axis = (int4)(0, 1, 2, 3) < axes;
    bool is_linear = is_real && sampler & HOST_FILTER_LINEAR;
    float4 position = unnormalise(at, CONVERT(4, float4, extent), sampler) - (is_linear ? 0.5f : 0);
    if (is_array)
        position = is_axis ? position : RINT(at);
    /* These bounds lie outside every image, fit an int, and replace a NaN. */
    position = FMIN(FMAX(position, (float4)-2), (float4)0x1p30f);
    float4 corner = FLOOR(position);
    int4 low = CONVERT(4, int4, corner), high = low + 1;
    if ((sampler & HOST_ADDRESS_MASK) == HOST_ADDRESS_REPEAT) {
        low += is_axis & (low < 0 ? extent : low >= extent ? -extent : 0);
        high = high >= extent ? high - extent : high;
    }
    if (!is_array)
        low &= is_axis;
    if (is_linear)
        return as_uint4(blend(image, sampler, low, high, position - corner, axes));
    return read_pixel(image, sampler, low, axes, is_real);
}
