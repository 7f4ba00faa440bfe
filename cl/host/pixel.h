/* Pixels in memory, and the colours that kernels see. A colour is the bits of four floats or of four integers,
 * whichever the channel type calls for. */
#pragma once

#include "host/half.h"
#include "host/layout.h"

/* Each size is a constant, so that no copy becomes a call. */
INLINE void copy_pixel(void *to, const void *from, uint bytes)
{
    if (bytes == 4)
        __builtin_memcpy(to, from, 4);
    else if (bytes == 1)
        __builtin_memcpy(to, from, 1);
    else if (bytes == 2)
        __builtin_memcpy(to, from, 2);
    else if (bytes == 8)
        __builtin_memcpy(to, from, 8);
    else
        __builtin_memcpy(to, from, 16);
}

#define CHANNELS(T, stored) \
    ((union {               \
        uint4 all;          \
        T##4 first;         \
    }){stored})             \
        .first
#define NORMALISED(T, stored) as_uint4(FMAX(CONVERT(4, float4, CHANNELS(T, stored)) / HIGHEST_##T, (float4)-1))

INLINE uint4 decode_channels(uint4 stored, uint channel_type)
{
    switch (channel_type) {
    case CLK_UNORM_INT8:
        return NORMALISED(uchar, stored);
    case CLK_UNORM_INT16:
        return NORMALISED(ushort, stored);
    case CLK_SNORM_INT8:
        return NORMALISED(char, stored);
    case CLK_SNORM_INT16:
        return NORMALISED(short, stored);
    case CLK_UNSIGNED_INT8:
        return CONVERT(4, uint4, CHANNELS(uchar, stored));
    case CLK_UNSIGNED_INT16:
        return CONVERT(4, uint4, CHANNELS(ushort, stored));
    case CLK_SIGNED_INT8:
        return CONVERT(4, uint4, CHANNELS(char, stored));
    case CLK_SIGNED_INT16:
        return CONVERT(4, uint4, CHANNELS(short, stored));
    case CLK_HALF_FLOAT:
        return as_uint4(from_half(CHANNELS(ushort, stored)));
    default:
        return stored;
    }
}

/* This takes the format by value, so that a kernel can keep its images' fields in registers. */
__attribute__((pure)) OUT_OF_LINE uint4 decode_pixel(const uchar *pixel, uint order, uint channel_type, uint bytes)
{
    uint4 stored = 0;
    copy_pixel(&stored, pixel, bytes);
    uint4 channels = decode_channels(stored, channel_type);
    uint one = channel_type >= CLK_SIGNED_INT8 && channel_type <= CLK_UNSIGNED_INT32 ? 1 : as_uint(1.0f);
    switch (order) {
    case CLK_RGBA:
        return channels;
    case CLK_BGRA:
        return channels.zyxw;
    case CLK_ARGB:
    case CLK_A:
        return channels.yzwx;
    case CLK_INTENSITY:
        return channels.xxxx;
    case CLK_LUMINANCE:
        return (uint4)(channels.xxx, one);
    default:
        return (uint4)(channels.xyz, one);
    }
}

#define STORED(T, x)         \
    ((union {                \
        T##4 first;          \
        uint4 all;           \
    }){CONVERT(4, T##4, x)}) \
        .all
#define SATURATED_TO(T, x) STORED(T, MIN(MAX(x, (__typeof__(x))LOWEST_##T), (__typeof__(x))HIGHEST_##T))
#define QUANTISED(T, x) STORED(T, quantise(as_float4(x), LOWEST_##T, HIGHEST_##T))

/* Scales 1 to `highest`, rounds to the nearest integer, and takes a NaN as 0. */
INLINE float4 quantise(float4 x, float4 lowest, float4 highest)
{
    NAME_TYPES(float, int, 4);
    x *= highest;
    return x == x ? FMIN(FMAX(RINT(x), lowest), highest) : 0;
}

INLINE uint4 encode_channels(uint4 channels, uint channel_type)
{
    switch (channel_type) {
    case CLK_UNORM_INT8:
        return QUANTISED(uchar, channels);
    case CLK_UNORM_INT16:
        return QUANTISED(ushort, channels);
    case CLK_SNORM_INT8:
        return QUANTISED(char, channels);
    case CLK_SNORM_INT16:
        return QUANTISED(short, channels);
    case CLK_UNSIGNED_INT8:
        return SATURATED_TO(uchar, channels);
    case CLK_UNSIGNED_INT16:
        return SATURATED_TO(ushort, channels);
    case CLK_SIGNED_INT8:
        return SATURATED_TO(char, as_int4(channels));
    case CLK_SIGNED_INT16:
        return SATURATED_TO(short, as_int4(channels));
    case CLK_HALF_FLOAT:
        return STORED(ushort, nearest_half(as_float4(channels)));
    default:
        return channels;
    }
}

OUT_OF_LINE void encode_pixel(uchar *pixel, uint order, uint channel_type, uint bytes, uint4 colour)
{
    uint4 channels = order == CLK_BGRA ? colour.zyxw : order == CLK_ARGB || order == CLK_A ? colour.wxyz : colour;
    uint4 stored = encode_channels(channels, channel_type);
    copy_pixel(pixel, &stored, bytes);
}

/* The formats that photo editors work in are handled inline. `is_real` says whether the kernel sees floats. */
#define HAS_FORMAT(image, channels, channel_type) \
    __builtin_expect(((ulong)image->type << 32 | image->order) == ((ulong)channel_type << 32 | channels), 1)

INLINE uint4 load_pixel(const host_image *image, const uchar *pixel, bool is_real)
{
    uint4 colour = (uint4)(0, 0, 0, is_real ? as_uint(1.0f) : 1);
    if (is_real && HAS_FORMAT(image, CLK_RGBA, CLK_FLOAT))
        copy_pixel(&colour, pixel, 16);
    else if (is_real && HAS_FORMAT(image, CLK_R, CLK_FLOAT))
        copy_pixel(&colour, pixel, 4);
    else if (!is_real && HAS_FORMAT(image, CLK_R, CLK_UNSIGNED_INT16))
        colour.x = pixel[0] | pixel[1] << 8;
    else
        colour = decode_pixel(pixel, image->order, image->type, image->pixel_bytes);
    return colour;
}

INLINE void store_pixel(const host_image *image, uchar *pixel, uint4 colour, bool is_real)
{
    ushort saturated = MIN(colour.x, (uint)USHRT_MAX);
    if (is_real && HAS_FORMAT(image, CLK_RGBA, CLK_FLOAT))
        copy_pixel(pixel, &colour, 16);
    else if (is_real && HAS_FORMAT(image, CLK_R, CLK_FLOAT))
        copy_pixel(pixel, &colour, 4);
    else if (!is_real && HAS_FORMAT(image, CLK_R, CLK_UNSIGNED_INT16))
        copy_pixel(pixel, &saturated, 2);
    else
        encode_pixel(pixel, image->order, image->type, image->pixel_bytes, colour);
}
