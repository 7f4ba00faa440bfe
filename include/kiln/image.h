/* Images and samplers. Both belong to their context, which ends any that are left when it closes. On a device without
 * images, each call here that takes a context gives KILN_ERR_UNSUPPORTED. Positions and extents count pixels, and
 * pitches bytes; an extent of zero is allowed everywhere. */
#ifndef KILN_IMAGE_H
#define KILN_IMAGE_H

#include <kiln/kernel.h>
#include <kiln/pitched.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_image kiln_image;
typedef struct kiln_sampler kiln_sampler;

/* The channels of a pixel, in the order in which memory holds them. */
typedef enum kiln_channels {
    KILN_CHANNELS_R = 1,
    KILN_CHANNELS_RG = 2,
    KILN_CHANNELS_RGBA = 3,
    KILN_CHANNELS_BGRA = 4,
    KILN_CHANNELS_ARGB = 5,
    KILN_CHANNELS_A = 6,
    KILN_CHANNELS_INTENSITY = 7, /* one value, read as all four channels */
    KILN_CHANNELS_LUMINANCE = 8  /* one value, read as red, green and blue */
} kiln_channels;

typedef enum kiln_channel_type {
    KILN_CHANNEL_UNORM8 = 1, /* integers that a kernel sees as floats from 0 to 1 */
    KILN_CHANNEL_UNORM16 = 2,
    KILN_CHANNEL_SNORM8 = 3, /* and from -1 to 1 */
    KILN_CHANNEL_SNORM16 = 4,
    KILN_CHANNEL_U8 = 5,
    KILN_CHANNEL_U16 = 6,
    KILN_CHANNEL_U32 = 7,
    KILN_CHANNEL_I8 = 8,
    KILN_CHANNEL_I16 = 9,
    KILN_CHANNEL_I32 = 10,
    KILN_CHANNEL_F16 = 11,
    KILN_CHANNEL_F32 = 12
} kiln_channel_type;

typedef struct kiln_image_format {
    kiln_channels channels;
    kiln_channel_type type;
} kiln_image_format;

/* Bytes in a pixel; 0 for a value that is no format. */
KILN_API size_t kiln_pixel_size(kiln_image_format format);

/* The formats that the device has for images of 2 or 3 axes, which kernels use with this access. *count is how many
 * there are; the first `capacity` of them go to `formats`, which may be NULL if that is zero. */
KILN_API kiln_status kiln_image_formats(kiln_context *context, kiln_image_format *formats, size_t capacity,
                                        size_t *count, unsigned axes, kiln_access access);

typedef struct kiln_image_limits {
    size_t size;
    uint64_t max_extent_2d[2]; /* width and height */
    uint64_t max_extent_3d[3]; /* and depth */
    uint64_t max_bytes;        /* of one image's pixels */
} kiln_image_limits;

#define KILN_IMAGE_LIMITS_INIT                          \
    {                                                   \
        sizeof(kiln_image_limits), {0, 0}, {0, 0, 0}, 0 \
    }

KILN_API kiln_status kiln_context_image_limits(kiln_context *context, kiln_image_limits *limits);

typedef struct kiln_image_params {
    size_t size;
    kiln_placement placement;
    /* What kernels may do with the image; the host may always do both. A device can have more formats for one alone. */
    kiln_access access;
} kiln_image_params;

#define KILN_IMAGE_PARAMS_INIT                                               \
    {                                                                        \
        sizeof(kiln_image_params), KILN_PLACE_DEVICE, KILN_ACCESS_READ_WRITE \
    }

/* The contents are undefined. A format that the device lacks, or a size over its limits, is KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_image_create_2d(kiln_context *context, kiln_image **image, kiln_image_format format,
                                          uint64_t width, uint64_t height, const kiln_image_params *params);
KILN_API kiln_status kiln_image_create_3d(kiln_context *context, kiln_image **image, kiln_image_format format,
                                          uint64_t width, uint64_t height, uint64_t depth,
                                          const kiln_image_params *params);

/* Queued work that uses the image still completes. */
KILN_API void kiln_image_destroy(kiln_image **image);

/* Kiln owns this struct, and later versions add fields at its end. */
typedef struct kiln_image_info {
    kiln_image_format format;
    unsigned axes; /* 2 or 3 */
    kiln_access access;
    uint64_t extent[3]; /* width, height and depth; a 2-D image has a depth of 1 */
} kiln_image_info;

/* Lives as long as the image. */
KILN_API const kiln_image_info *kiln_image_describe(const kiln_image *image);
KILN_API kiln_context *kiln_image_context(const kiln_image *image);

/* A box of pixels. A call that takes a pointer to one takes NULL for the whole image. */
typedef struct kiln_region {
    uint64_t origin[3];
    uint64_t extent[3];
} kiln_region;

static inline kiln_region kiln_region_2d(uint64_t x, uint64_t y, uint64_t width, uint64_t height)
{
    kiln_region region = {{x, y, 0}, {width, height, 1}};
    return region;
}

/* Both wait for the queue's earlier work, and return once the host memory is free to use. The host pointer is that of
 * the region's first pixel, and the pitches are the host's: each is KILN_PITCH_TIGHT, or at least a row of the region
 * and at least row_pitch times its height. A region of one slice ignores slice_pitch. Padding is left untouched. */
KILN_API kiln_status kiln_image_write(kiln_queue *queue, kiln_image *to, const kiln_region *region, const void *from,
                                      uint64_t row_pitch, uint64_t slice_pitch);
KILN_API kiln_status kiln_image_read(kiln_queue *queue, void *to, kiln_image *from, const kiln_region *region,
                                     uint64_t row_pitch, uint64_t slice_pitch);

/* Queues a copy between regions of equal extents, in images of one format. The two regions must not overlap. */
KILN_API kiln_status kiln_image_copy(kiln_queue *queue, kiln_image *to, const kiln_region *to_region, kiln_image *from,
                                     const kiln_region *from_region);

/* A region as host memory. The driver chooses the pitches. */
typedef struct kiln_mapping {
    void *pixels;
    size_t row_pitch;
    size_t slice_pitch; /* 0 for a 2-D image */
} kiln_mapping;

/* Waits for the queue's earlier work, and gives a region as host memory until kiln_image_unmap, which clears the
 * mapping. No kernel may use the image meanwhile. An empty region gives NULL pixels, which kiln_image_unmap accepts. */
KILN_API kiln_status kiln_image_map(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image,
                                    const kiln_region *region, kiln_access access);
KILN_API kiln_status kiln_image_unmap(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image);

/* What a read outside the image gives. */
typedef enum kiln_addressing {
    KILN_ADDRESS_EDGE = 0,   /* the nearest pixel */
    KILN_ADDRESS_BORDER = 1, /* zeros, with an alpha of 1 if the format has none */
    KILN_ADDRESS_REPEAT = 2, /* this and the next need KILN_SAMPLE_NORMALIZED */
    KILN_ADDRESS_MIRROR = 3,
    KILN_ADDRESS_NONE = 4 /* the kernel never reads outside */
} kiln_addressing;

enum {
    KILN_SAMPLE_LINEAR = 1 << 0,    /* interpolate, in place of taking the nearest pixel; not for U and I channels */
    KILN_SAMPLE_NORMALIZED = 1 << 1 /* coordinates run from 0 to 1 across the image */
};

typedef struct kiln_sampler_params {
    size_t size;
    kiln_addressing addressing;
    unsigned flags; /* KILN_SAMPLE_ flags */
} kiln_sampler_params;

#define KILN_SAMPLER_PARAMS_INIT                          \
    {                                                     \
        sizeof(kiln_sampler_params), KILN_ADDRESS_EDGE, 0 \
    }

KILN_API kiln_status kiln_sampler_create(kiln_context *context, kiln_sampler **sampler,
                                         const kiln_sampler_params *params);

/* Waits for the context's queues, since their work may use the sampler. So make samplers once, and keep them. */
KILN_API void kiln_sampler_destroy(kiln_sampler **sampler);

/* For an image2d_t or an image3d_t. NULL is refused at the launch. */
static inline kiln_arg kiln_arg_image(kiln_image *image)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_IMAGE, 0);
    arg.as.image = image;
    return arg;
}

/* For a sampler_t. NULL is refused at the launch. */
static inline kiln_arg kiln_arg_sampler(kiln_sampler *sampler)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_SAMPLER, 0);
    arg.as.sampler = sampler;
    return arg;
}

#ifdef __cplusplus
}
#endif

#endif
