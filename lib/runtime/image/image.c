/* Creating and destroying images. */
#include "runtime/image/image.h"

#include "base/arith.h"
#include "base/memory.h"
#include "runtime/core/queue.h"

#include <inttypes.h>

/* Some drivers accept an oversize image, and then compute wrongly with it. */
static kiln_status check_size(kiln_context *context, const kiln_image_info *info)
{
    static const char *const names[] = {"width", "height", "depth"};
    const char *device = context->device.info.name;
    kiln_image_limits limits;
    KILN_TRY(kn_image_limits_query(context, &limits, "create image"));
    const uint64_t *most = info->axes == 3 ? limits.max_extent_3d : limits.max_extent_2d;
    uint64_t bytes = kiln_pixel_size(info->format);
    for (unsigned axis = 0; axis < KN_MIN(info->axes, KN_COUNT_OF(names)); axis++) {
        if (info->extent[axis] > most[axis])
            return KN_FAIL(KILN_ERR_UNSUPPORTED,
                           "create image: a %s of %" PRIu64 " is over the limit of %" PRIu64 " on %s", names[axis],
                           info->extent[axis], most[axis], device);
        bytes = kn_saturating_mul(bytes, info->extent[axis]);
    }
    if (bytes > limits.max_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "create image: %" PRIu64 " bytes are over the limit of %" PRIu64 " on %s",
                       bytes, limits.max_bytes, device);
    return KILN_OK;
}

static kiln_status create_handle(cl_mem *handle, kiln_context *context, const kiln_image_info *info,
                                 kiln_placement placement)
{
    const uint64_t *extent = info->extent;
    bool empty = extent[0] == 0 || extent[1] == 0 || extent[2] == 0; /* OpenCL has no empty images. */
    const cl_image_desc shape = {.image_type = kn_image_type(info->axes),
                                 .image_width = empty ? 1 : (size_t)extent[0],
                                 .image_height = empty ? 1 : (size_t)extent[1],
                                 .image_depth = empty ? 1 : (size_t)extent[2]};
    const cl_image_format format = kn_image_format_to_cl(info->format);
    cl_mem_flags flags = kn_image_flags(info->access) | (placement == KILN_PLACE_HOST ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_int error = CL_SUCCESS;
    *handle = context->cl->clCreateImage(context->handle, flags, &format, &shape, NULL, &error);
    kiln_status status = kn_context_status(context, error, "create image");
    if (status != KILN_OK)
        return KN_FAIL(status, "%s for %" PRIu64 " x %" PRIu64 " x %" PRIu64 " pixels on %s", kiln_last_error(),
                       extent[0], extent[1], extent[2], context->device.info.name);
    if (context->device.proxy)
        kn_proxy_set_pixel_size(*handle, kiln_pixel_size(info->format));
    return KILN_OK;
}

kiln_status kn_image_register(kiln_image **image, const kn_image *fields)
{
    kiln_context *context = fields->context;
    kn_image *made = kn_handle_object(*image = kn_handle_create(sizeof *made));
    if (!made) {
        context->cl->clReleaseMemObject(fields->handle);
        return KILN_ERR_OUT_OF_MEMORY;
    }
    *made = *fields;
    made->self = *image;
    kn_context_own(context, &context->images, &made->link);
    return KILN_OK;
}

static kiln_status create(kiln_context *context, kiln_image **image, kiln_image_info info,
                          const kiln_image_params *params)
{
    KN_REQUIRE("create image", image);
    *image = NULL;
    KILN_TRY(kn_images_check(context, "create image"));
    kiln_image_params resolved = KILN_IMAGE_PARAMS_INIT;
    KILN_TRY(kn_take_params("create image", &resolved, params));
    if ((unsigned)resolved.placement > KILN_PLACE_HOST)
        return KN_INVALID("create image: placement %d is not one that an image can have", (int)resolved.placement);
    info.access = resolved.access;
    KILN_TRY(kn_image_format_check(context, &info, "create image"));
    KILN_TRY(check_size(context, &info));
    kn_image fields = {.context = context, .info = info};
    KILN_TRY(create_handle(&fields.handle, context, &info, resolved.placement));
    return kn_image_register(image, &fields);
}

kiln_status kiln_image_create_1d(kiln_context *context, kiln_image **image, kiln_image_format format, uint64_t width,
                                 const kiln_image_params *params)
{
    return create(context, image, (kiln_image_info){.format = format, .axes = 1, .extent = {width, 1, 1}}, params);
}

kiln_status kiln_image_create_2d(kiln_context *context, kiln_image **image, kiln_image_format format, uint64_t width,
                                 uint64_t height, const kiln_image_params *params)
{
    return create(context, image, (kiln_image_info){.format = format, .axes = 2, .extent = {width, height, 1}}, params);
}

kiln_status kiln_image_create_3d(kiln_context *context, kiln_image **image, kiln_image_format format, uint64_t width,
                                 uint64_t height, uint64_t depth, const kiln_image_params *params)
{
    return create(context, image, (kiln_image_info){.format = format, .axes = 3, .extent = {width, height, depth}},
                  params);
}

void kiln_image_destroy(kiln_image **image)
{
    kn_image *ended = NULL;
    KN_END_HANDLE(ended, image);
    if (!ended)
        return;
    if (ended->in_place)
        kn_queues_finish(ended->context);
    kn_context_disown(ended->context, &ended->link);
    ended->context->cl->clReleaseMemObject(ended->handle);
    free(ended);
}

const kiln_image_info *kiln_image_describe(const kiln_image *image)
{
    const kn_image *state = kn_handle_object(image);
    return state ? &state->info : NULL;
}

kiln_context *kiln_image_context(const kiln_image *image)
{
    const kn_image *state = kn_handle_object(image);
    return state ? state->context : NULL;
}

cl_mem kn_image_memory(const kiln_image *image)
{
    const kn_image *state = kn_handle_object(image);
    return state ? state->handle : NULL;
}
