/* The image formats and sizes that a device supports. */
#include "base/arith.h"
#include "base/memory.h"
#include "runtime/image/image.h"

#include <stdio.h>

static const struct {
    const char *name;
    cl_channel_order code;
    size_t count;
} orders[] = {
    [KILN_CHANNELS_R] = {"R", CL_R, 1},
    [KILN_CHANNELS_RG] = {"RG", CL_RG, 2},
    [KILN_CHANNELS_RGBA] = {"RGBA", CL_RGBA, 4},
    [KILN_CHANNELS_BGRA] = {"BGRA", CL_BGRA, 4},
    [KILN_CHANNELS_ARGB] = {"ARGB", CL_ARGB, 4},
    [KILN_CHANNELS_A] = {"A", CL_A, 1},
    [KILN_CHANNELS_INTENSITY] = {"intensity", CL_INTENSITY, 1},
    [KILN_CHANNELS_LUMINANCE] = {"luminance", CL_LUMINANCE, 1},
};

static const struct {
    const char *name;
    cl_channel_type code;
    size_t bytes;
} types[] = {
    [KILN_CHANNEL_UNORM8] = {"unorm8", CL_UNORM_INT8, 1}, [KILN_CHANNEL_UNORM16] = {"unorm16", CL_UNORM_INT16, 2},
    [KILN_CHANNEL_SNORM8] = {"snorm8", CL_SNORM_INT8, 1}, [KILN_CHANNEL_SNORM16] = {"snorm16", CL_SNORM_INT16, 2},
    [KILN_CHANNEL_U8] = {"u8", CL_UNSIGNED_INT8, 1},      [KILN_CHANNEL_U16] = {"u16", CL_UNSIGNED_INT16, 2},
    [KILN_CHANNEL_U32] = {"u32", CL_UNSIGNED_INT32, 4},   [KILN_CHANNEL_I8] = {"i8", CL_SIGNED_INT8, 1},
    [KILN_CHANNEL_I16] = {"i16", CL_SIGNED_INT16, 2},     [KILN_CHANNEL_I32] = {"i32", CL_SIGNED_INT32, 4},
    [KILN_CHANNEL_F16] = {"f16", CL_HALF_FLOAT, 2},       [KILN_CHANNEL_F32] = {"f32", CL_FLOAT, 4},
};

size_t kiln_pixel_size(kiln_image_format format)
{
    if ((size_t)format.channels >= KN_COUNT_OF(orders) || (size_t)format.type >= KN_COUNT_OF(types))
        return 0;
    return orders[format.channels].count * types[format.type].bytes;
}

cl_image_format kn_image_format_to_cl(kiln_image_format format)
{
    return (cl_image_format){orders[format.channels].code, types[format.type].code};
}

kiln_image_format kn_image_format_from_cl(cl_image_format format)
{
    kiln_image_format found = {0};
    for (size_t i = 1; i < KN_COUNT_OF(orders); i++)
        if (orders[i].code == format.image_channel_order)
            found.channels = (kiln_channels)i;
    for (size_t i = 1; i < KN_COUNT_OF(types); i++)
        if (types[i].code == format.image_channel_data_type)
            found.type = (kiln_channel_type)i;
    return found;
}

kn_format_name kn_image_format_name(kiln_image_format format)
{
    kn_format_name name;
    snprintf(name.text, sizeof name.text, "%s %s", orders[format.channels].name, types[format.type].name);
    return name;
}

cl_mem_object_type kn_image_type(unsigned axes)
{
    return axes == 1 ? CL_MEM_OBJECT_IMAGE1D : axes == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
}

cl_mem_flags kn_image_flags(kiln_access access)
{
    if (access == KILN_ACCESS_READ_WRITE)
        return CL_MEM_READ_WRITE;
    return access == KILN_ACCESS_READ ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
}

kiln_status kn_images_check(kiln_context *context, const char *op)
{
    KILN_TRY(kn_context_check(context, op));
    if (!context->device.info.has_images)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %s has no images", op, context->device.info.name);
    return KILN_OK;
}

/* Which pairs of an order and a type a device has. Drivers list some twice, and some that Kiln has no name for. */
typedef struct format_set {
    bool has[KN_COUNT_OF(orders)][KN_COUNT_OF(types)];
} format_set;

static kiln_status query_formats(kiln_context *context, format_set *set, unsigned axes, kiln_access access,
                                 const char *op)
{
    if (axes < 1 || axes > 3)
        return KN_INVALID("%s: %u axes; an image has 1, 2 or 3", op, axes);
    if (access < KILN_ACCESS_READ || access > KILN_ACCESS_READ_WRITE)
        return KN_INVALID("%s: access %d is not a kiln_access", op, (int)access);
    *set = (format_set){0};
    const kn_cl *cl = context->cl;
    cl_mem_flags flags = kn_image_flags(access);
    cl_uint count = 0;
    KILN_TRY(kn_context_status(
        context, cl->clGetSupportedImageFormats(context->handle, flags, kn_image_type(axes), 0, NULL, &count), op));
    if (count == 0)
        return KILN_OK;
    cl_image_format *listed = NULL;
    KILN_TRY(KN_NEW(listed, count));
    cl_int error = cl->clGetSupportedImageFormats(context->handle, flags, kn_image_type(axes), count, listed, NULL);
    for (cl_uint i = 0; i < count; i++) {
        kiln_image_format format = kn_image_format_from_cl(listed[i]);
        set->has[format.channels][format.type] = kiln_pixel_size(format) > 0;
    }
    free(listed);
    return kn_context_status(context, error, op);
}

kiln_status kiln_image_formats(kiln_context *context, kiln_image_format *formats, size_t capacity, size_t *count,
                               unsigned axes, kiln_access access)
{
    KN_REQUIRE("image formats", count);
    *count = 0;
    KILN_TRY(kn_images_check(context, "image formats"));
    if (capacity > 0)
        KN_REQUIRE("image formats", formats);
    format_set set;
    KILN_TRY(query_formats(context, &set, axes, access, "image formats"));
    for (size_t order = 0; order < KN_COUNT_OF(orders); order++) {
        for (size_t type = 0; type < KN_COUNT_OF(types); type++) {
            if (set.has[order][type] && *count < capacity)
                formats[*count] = (kiln_image_format){(kiln_channels)order, (kiln_channel_type)type};
            *count += set.has[order][type];
        }
    }
    return KILN_OK;
}

kiln_status kn_image_format_check(kiln_context *context, const kiln_image_info *info, const char *op)
{
    kiln_image_format format = info->format;
    if (kiln_pixel_size(format) == 0)
        return KN_INVALID("%s: channels %d of type %d are not a kiln_image_format", op, (int)format.channels,
                          (int)format.type);
    format_set set;
    KILN_TRY(query_formats(context, &set, info->axes, info->access, op));
    if (!set.has[format.channels][format.type])
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %s has no %u-D images of %s with this access", op,
                       context->device.info.name, info->axes, kn_image_format_name(format).text);
    return KILN_OK;
}

kiln_status kn_image_limits_query(kiln_context *context, kiln_image_limits *limits, const char *op)
{
    static const cl_device_info names[] = {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT,
                                           CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                           CL_DEVICE_IMAGE3D_MAX_DEPTH};
    KILN_TRY(kn_images_check(context, op));
    size_t values[KN_COUNT_OF(names)] = {0};
    for (size_t i = 0; i < KN_COUNT_OF(names); i++)
        KILN_TRY(kn_context_status(
            context, context->cl->clGetDeviceInfo(context->device.id, names[i], sizeof *values, &values[i], NULL), op));
    *limits = (kiln_image_limits){.size = sizeof *limits,
                                  .max_extent_2d = {values[0], values[1]},
                                  .max_extent_3d = {values[2], values[3], values[4]},
                                  .max_bytes = context->device.info.max_buffer_bytes};
    return KILN_OK;
}

kiln_status kiln_context_image_limits(kiln_context *context, kiln_image_limits *limits)
{
    KN_REQUIRE("image limits", limits);
    kiln_image_limits current = KILN_IMAGE_LIMITS_INIT;
    KILN_TRY(kn_take_params("image limits", &current, limits));
    KILN_TRY(kn_image_limits_query(context, &current, "image limits"));
    current.size = limits->size;
    memcpy(limits, &current, current.size);
    return KILN_OK;
}
