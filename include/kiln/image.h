/* Images and samplers belong to their context, which destroys any that are left when it closes. On a device without
 * images, each call here that takes a context returns KILN_ERR_UNSUPPORTED. Positions and extents count pixels, and
 * pitches count bytes. Any extent may be zero. */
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
    KILN_CHANNELS_INTENSITY = 7, /* A kernel reads the one value as all four channels. */
    KILN_CHANNELS_LUMINANCE = 8  /* A kernel reads the one value as red, green and blue. */
} kiln_channels;

typedef enum kiln_channel_type {
    KILN_CHANNEL_UNORM8 = 1, /* A kernel sees UNORM integers as floats from 0 to 1. */
    KILN_CHANNEL_UNORM16 = 2,
    KILN_CHANNEL_SNORM8 = 3, /* A kernel sees SNORM integers as floats from -1 to 1. */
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

/* Returns the bytes in a pixel, or 0 if the format is not valid. */
KILN_API size_t kiln_pixel_size(kiln_image_format format);

/* Lists the device's formats for images of 1, 2 or 3 axes that kernels use with this access. `count` receives their
 * number, and `formats` the first `capacity` of them. `formats` may be NULL if `capacity` is 0. */
KILN_API kiln_status kiln_image_formats(kiln_context *context, kiln_image_format *formats, size_t capacity,
                                        size_t *count, unsigned axes, kiln_access access);

typedef struct kiln_image_limits {
    size_t size;
    uint64_t max_extent_2d[2]; /* The largest width and height. The width also limits a 1-D image. */
    uint64_t max_extent_3d[3]; /* The largest width, height and depth. */
    uint64_t max_bytes;        /* The most bytes of pixels in one image. */
} kiln_image_limits;

#define KILN_IMAGE_LIMITS_INIT                                                            \
    {                                                                                     \
        KILN_FIELD_(size, sizeof(kiln_image_limits)), KILN_FIELD_(max_extent_2d, {0, 0}), \
            KILN_FIELD_(max_extent_3d, {0, 0, 0}), KILN_FIELD_(max_bytes, 0)              \
    }
KILN_API size_t kiln_image_limits_init(kiln_image_limits *limits, size_t size);

KILN_API kiln_status kiln_context_image_limits(kiln_context *context, kiln_image_limits *limits);

typedef struct kiln_image_params {
    size_t size;
    kiln_placement placement;
    /* What kernels may do; the host may always read and write. A device may have more formats for one access alone. */
    kiln_access access;
} kiln_image_params;

#define KILN_IMAGE_PARAMS_INIT                                                                   \
    {                                                                                            \
        KILN_FIELD_(size, sizeof(kiln_image_params)), KILN_FIELD_(placement, KILN_PLACE_DEVICE), \
            KILN_FIELD_(access, KILN_ACCESS_READ_WRITE)                                          \
    }
KILN_API size_t kiln_image_params_init(kiln_image_params *params, size_t size);

/* A new image has undefined contents. A format or a size that the device cannot hold is KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_image_create_1d(kiln_context *context, kiln_image **image, kiln_image_format format,
                                          uint64_t width, const kiln_image_params *params);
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
    unsigned axes; /* An image has 1, 2 or 3 axes. */
    kiln_access access;
    uint64_t extent[3]; /* The width, height and depth. An axis that the image lacks has an extent of 1. */
} kiln_image_info;

/* The result lives as long as the image. */
KILN_API const kiln_image_info *kiln_image_describe(const kiln_image *image);
KILN_API kiln_context *kiln_image_context(const kiln_image *image);

/* A region is a box of pixels. Wherever a call takes a pointer to one, NULL means the whole image. */
typedef struct kiln_region {
    uint64_t origin[3];
    uint64_t extent[3];
} kiln_region;

KILN_INLINE kiln_region kiln_region_2d(uint64_t x, uint64_t y, uint64_t width, uint64_t height)
{
    kiln_region region = {{x, y, 0}, {width, height, 1}};
    return region;
}

/* Both wait for the queue's earlier work, and return once the host memory is free to use. The host pointer addresses
 * the region's first pixel, and the pitches describe the host memory. Unless it is KILN_PITCH_TIGHT, row_pitch must
 * cover a row of the region, and slice_pitch must cover row_pitch times its height. A region of one slice ignores
 * slice_pitch. Padding is left untouched. */
KILN_API kiln_status kiln_image_write(kiln_queue *queue, kiln_image *to, const kiln_region *region, const void *from,
                                      uint64_t row_pitch, uint64_t slice_pitch);
KILN_API kiln_status kiln_image_read(kiln_queue *queue, void *to, kiln_image *from, const kiln_region *region,
                                     uint64_t row_pitch, uint64_t slice_pitch);

/* Both take the same arguments, and return without waiting for the device. Leave the region's rows in host memory alone
 * until a later fence on the queue has passed, or a later wait has returned. */
KILN_API kiln_status kiln_image_write_async(kiln_queue *queue, kiln_image *to, const kiln_region *region,
                                            const void *from, uint64_t row_pitch, uint64_t slice_pitch);
KILN_API kiln_status kiln_image_read_async(kiln_queue *queue, void *to, kiln_image *from, const kiln_region *region,
                                           uint64_t row_pitch, uint64_t slice_pitch);

/* Queues a copy between regions of equal extents, in images of one format. The two regions must not overlap. */
KILN_API kiln_status kiln_image_copy(kiln_queue *queue, kiln_image *to, const kiln_region *to_region, kiln_image *from,
                                     const kiln_region *from_region);

/* Each queues a copy of a region's pixels, unconverted, to or from a buffer. The layout says how they lie in the
 * buffer, and NULL means from its start with no padding. Padding is left untouched. If there is any, or the offset is
 * not a multiple of the pixel's size, the copy goes through a scratch buffer of the region's size. */
KILN_API kiln_status kiln_image_copy_to_buffer(kiln_queue *queue, kiln_buffer *to, const kiln_box_layout *to_layout,
                                               kiln_image *from, const kiln_region *from_region);
KILN_API kiln_status kiln_image_copy_from_buffer(kiln_queue *queue, kiln_image *to, const kiln_region *to_region,
                                                 kiln_buffer *from, const kiln_box_layout *from_layout);

/* Queues a fill. `color` is red, green, blue and alpha as a kernel sees them, whatever their order in memory. Those
 * that the format lacks are ignored, and intensity and luminance take red. A U or I channel takes only a whole number
 * that it can hold. A UNORM or SNORM channel clamps its value, and stores NaN as 0. */
KILN_API kiln_status kiln_image_fill(kiln_queue *queue, kiln_image *to, const kiln_region *region,
                                     const double color[4]);

/* A mapping is a region in host memory, with pitches that the driver chooses. */
typedef struct kiln_mapping {
    void *pixels;
    size_t row_pitch;
    size_t slice_pitch; /* This is 0 unless the image is 3-D. */
} kiln_mapping;

/* Waits for the queue's earlier work, and maps a region into host memory until kiln_image_unmap, which clears the
 * mapping. No kernel may use the image meanwhile. An empty region maps to NULL, which kiln_image_unmap accepts. */
KILN_API kiln_status kiln_image_map(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image,
                                    const kiln_region *region, kiln_access access);
KILN_API kiln_status kiln_image_unmap(kiln_queue *queue, kiln_mapping *mapping, kiln_image *image);

/* The addressing mode decides what a read outside the image returns. */
typedef enum kiln_addressing {
    KILN_ADDRESS_EDGE = 0,   /* It returns the nearest pixel. */
    KILN_ADDRESS_BORDER = 1, /* It returns zeros, with an alpha of 1 if the format has none. */
    KILN_ADDRESS_REPEAT = 2, /* Repeating and mirroring need KILN_SAMPLE_NORMALIZED. */
    KILN_ADDRESS_MIRROR = 3,
    KILN_ADDRESS_NONE = 4 /* The kernel promises never to read outside the image. */
} kiln_addressing;

enum {
    KILN_SAMPLE_LINEAR = 1 << 0,    /* Interpolates between pixels. It does not work with the U and I channel types. */
    KILN_SAMPLE_NORMALIZED = 1 << 1 /* Coordinates run from 0 to 1 across the image. */
};

typedef struct kiln_sampler_params {
    size_t size;
    kiln_addressing addressing;
    unsigned flags; /* Any of the KILN_SAMPLE_ flags. */
} kiln_sampler_params;

#define KILN_SAMPLER_PARAMS_INIT                                                                    \
    {                                                                                               \
        KILN_FIELD_(size, sizeof(kiln_sampler_params)), KILN_FIELD_(addressing, KILN_ADDRESS_EDGE), \
            KILN_FIELD_(flags, 0)                                                                   \
    }
KILN_API size_t kiln_sampler_params_init(kiln_sampler_params *params, size_t size);

KILN_API kiln_status kiln_sampler_create(kiln_context *context, kiln_sampler **sampler,
                                         const kiln_sampler_params *params);

/* Waits for the context's queues, since their work may use the sampler. So make samplers once, and keep them. */
KILN_API void kiln_sampler_destroy(kiln_sampler **sampler);

/* Passes an image1d_t, an image2d_t or an image3d_t. The launch refuses NULL. */
KILN_INLINE kiln_arg kiln_arg_image(kiln_image *image)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_IMAGE, 0);
    arg.as.image = image;
    return arg;
}

/* Passes a sampler_t. The launch refuses NULL. */
KILN_INLINE kiln_arg kiln_arg_sampler(kiln_sampler *sampler)
{
    kiln_arg arg = kiln_arg_of_kind_(KILN_ARG_SAMPLER, 0);
    arg.as.sampler = sampler;
    return arg;
}

#ifdef __cplusplus
}
#endif

#endif
