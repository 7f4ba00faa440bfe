/* The state behind images and samplers. */
#ifndef KN_RUNTIME_IMAGE_IMAGE_H
#define KN_RUNTIME_IMAGE_IMAGE_H

#include "runtime/core/context.h"

#include <kiln/image.h>

typedef struct kn_image {
    kn_link link;
    kiln_image *self;
    kiln_context *context;
    cl_mem handle;
    kiln_image_info info;
    bool in_place; /* The memory belongs to the application. */
} kn_image;

typedef struct kn_sampler {
    kn_link link;
    kiln_sampler *self;
    kiln_context *context;
    cl_sampler handle;
    kiln_sampler_params params;
} kn_sampler;

/* Fails if the context is NULL, or its device has no images. */
kiln_status kn_images_check(kiln_context *context, const char *op);

/* Fills all of `limits`. */
kiln_status kn_image_limits_query(kiln_context *context, kiln_image_limits *limits, const char *op);

/* Fails unless the device has the image's format, for its axes and its access. */
kiln_status kn_image_format_check(kiln_context *context, const kiln_image_info *info, const char *op);

/* The format must be valid. */
cl_image_format kn_image_format_to_cl(kiln_image_format format);

/* A format for which Kiln has no name gives one whose pixel size is 0. */
kiln_image_format kn_image_format_from_cl(cl_image_format format);

typedef struct kn_format_name {
    char text[24];
} kn_format_name;

/* Returns a name such as "RGBA f32", for messages. The format must be valid. */
kn_format_name kn_image_format_name(kiln_image_format format);

cl_mem_object_type kn_image_type(unsigned axes);
cl_mem_flags kn_image_flags(kiln_access access);

/* Creates an image from `fields`, and adds it to its context. It takes over one reference to the cl_mem, which it
 * releases if it fails. */
kiln_status kn_image_register(kiln_image **image, const kn_image *fields);

/* Returns NULL for a handle that is NULL or has ended. */
cl_mem kn_image_memory(const kiln_image *image);

#endif
