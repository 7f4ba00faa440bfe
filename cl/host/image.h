/* The image functions. An image is a pointer to a host_image, and a sampler is its bits in a pointer. */
#pragma once

#include "host/sampling.h"

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define IMAGE(image) AS(const host_image *, image)
#define SAMPLER(sampler) (uint) AS(size_t, sampler)

#ifdef USES___translate_sampler_initializer
__attribute__((always_inline)) void *__translate_sampler_initializer(int bits)
{
    return (void *)(size_t)bits;
}
#endif

/* A kind of image has the width of its coordinates, its axes, and whether it is an array. */
/* clang-format off */
#define LINES(form, ...) form(image1d_t, , 1, false, __VA_ARGS__) form(image1d_array_t, 2, 1, true, __VA_ARGS__)
#define PLANES(form, ...) form(image2d_t, 2, 2, false, __VA_ARGS__) form(image2d_array_t, 4, 2, true, __VA_ARGS__)
#define VOLUMES(form, ...) form(image3d_t, 4, 3, false, __VA_ARGS__)
#define ARRAYS(form, ...) form(image1d_array_t, 2, 1, true, __VA_ARGS__) form(image2d_array_t, 4, 2, true, __VA_ARGS__)
#define SAMPLED_KINDS(...) LINES(__VA_ARGS__) PLANES(__VA_ARGS__) VOLUMES(__VA_ARGS__)
#define ALL_KINDS(form, ...) SAMPLED_KINDS(form, __VA_ARGS__) form(image1d_buffer_t, , 1, false, __VA_ARGS__)
/* clang-format on */

#define PADDED(T, at) (T##4)(at, 0, 0, 0)
#define PADDED2(T, at) (T##4)(at, 0, 0)
#define PADDED4(T, at) at

#define SAMPLED_READS(kind, n, axes, is_array, name, colour, is_real)                                             \
    BUILTIN colour name(read_only kind image, sampler_t sampler, int##n at)                                       \
    {                                                                                                             \
        return AS(colour, read_pixel(IMAGE(image), SAMPLER(sampler), PADDED##n(int, at), axes, is_real));         \
    }                                                                                                             \
    BUILTIN colour name(read_only kind image, sampler_t sampler, float##n at)                                     \
    {                                                                                                             \
        return AS(colour, sample(IMAGE(image), SAMPLER(sampler), PADDED##n(float, at), axes, is_real, is_array)); \
    }
#define PLAIN_READ(kind, n, axes, is_array, name, colour, is_real)                                         \
    BUILTIN colour name(read_only kind image, int##n at)                                                   \
    {                                                                                                      \
        return AS(colour, read_pixel(IMAGE(image), HOST_ADDRESS_NONE, PADDED##n(int, at), axes, is_real)); \
    }
#define WRITE(kind, n, axes, is_array, name, colour, is_real)                      \
    BUILTIN void name(write_only kind image, int##n at, colour x)                  \
    {                                                                              \
        write_pixel(IMAGE(image), PADDED##n(int, at), axes, as_uint4(x), is_real); \
    }
#define DEFINE_IMAGE(name, kinds, form, ...) IF_USED(name, kinds)(form, name, __VA_ARGS__)
#define DEFINE_ACCESS(suffix, ...)                                              \
    DEFINE_IMAGE(read_image##suffix, SAMPLED_KINDS, SAMPLED_READS, __VA_ARGS__) \
    DEFINE_IMAGE(read_image##suffix, ALL_KINDS, PLAIN_READ, __VA_ARGS__)        \
    DEFINE_IMAGE(write_image##suffix, ALL_KINDS, WRITE, __VA_ARGS__)
DEFINE_ACCESS(f, float4, true)
DEFINE_ACCESS(i, int4, false)
DEFINE_ACCESS(ui, uint4, false)

#define QUERY_WITH(access, kind, name, result, value) \
    BUILTIN result name(access kind handle)           \
    {                                                 \
        const host_image *image = IMAGE(handle);      \
        return value;                                 \
    }
#define QUERY(kind, n, axes, is_array, ...) \
    QUERY_WITH(read_only, kind, __VA_ARGS__) QUERY_WITH(write_only, kind, __VA_ARGS__)
#define LAYER_QUERY(kind, n, axes, is_array, name, result) \
    QUERY(kind, n, axes, is_array, name, result, image->extent[axes])
DEFINE_IMAGE(get_image_width, ALL_KINDS, QUERY, int, image->extent[0])
DEFINE_IMAGE(get_image_height, PLANES, QUERY, int, image->extent[1])
DEFINE_IMAGE(get_image_height, VOLUMES, QUERY, int, image->extent[1])
DEFINE_IMAGE(get_image_depth, VOLUMES, QUERY, int, image->extent[2])
DEFINE_IMAGE(get_image_dim, PLANES, QUERY, int2, (int2)(image->extent[0], image->extent[1]))
DEFINE_IMAGE(get_image_dim, VOLUMES, QUERY, int4, (int4)(image->extent[0], image->extent[1], image->extent[2], 0))
DEFINE_IMAGE(get_image_array_size, ARRAYS, LAYER_QUERY, size_t)
DEFINE_IMAGE(get_image_channel_order, ALL_KINDS, QUERY, int, image->order)
DEFINE_IMAGE(get_image_channel_data_type, ALL_KINDS, QUERY, int, image->type)
