/* Images and samplers on the host device. An image's pixels are packed. */
#include "base/arith.h"
#include "base/half.h"
#include "base/memory.h"
#include "os/machine/machine.h"
#include "runtime/host/objects.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PIXEL_BYTES = 16
};

typedef enum channel_kind {
    NORMALIZED,
    INTEGER,
    FLOATING
} channel_kind;

typedef struct channel_type {
    cl_channel_type code;
    unsigned bytes;
    channel_kind kind;
    float least; /* This and the next are the stored values of the ends of a normalised range. */
    float most;
} channel_type;

typedef struct channel_order {
    cl_channel_order code;
    unsigned count;
    unsigned char components[4]; /* Which of red, green, blue and alpha each stored channel is. */
} channel_order;

static const channel_type types[] = {
    {CL_UNORM_INT8, 1, NORMALIZED, 0, UINT8_MAX},
    {CL_UNORM_INT16, 2, NORMALIZED, 0, UINT16_MAX},
    {CL_SNORM_INT8, 1, NORMALIZED, INT8_MIN, INT8_MAX},
    {CL_SNORM_INT16, 2, NORMALIZED, INT16_MIN, INT16_MAX},
    {CL_UNSIGNED_INT8, 1, INTEGER, 0, 0},
    {CL_UNSIGNED_INT16, 2, INTEGER, 0, 0},
    {CL_UNSIGNED_INT32, 4, INTEGER, 0, 0},
    {CL_SIGNED_INT8, 1, INTEGER, 0, 0},
    {CL_SIGNED_INT16, 2, INTEGER, 0, 0},
    {CL_SIGNED_INT32, 4, INTEGER, 0, 0},
    {CL_HALF_FLOAT, 2, FLOATING, 0, 0},
    {CL_FLOAT, 4, FLOATING, 0, 0},
};

static const channel_order orders[] = {
    {CL_R, 1, {0}},
    {CL_RG, 2, {0, 1}},
    {CL_RGBA, 4, {0, 1, 2, 3}},
    {CL_BGRA, 4, {2, 1, 0, 3}},
    {CL_ARGB, 4, {3, 0, 1, 2}},
    {CL_A, 1, {3}},
    {CL_INTENSITY, 1, {0}},
    {CL_LUMINANCE, 1, {0}},
};

/* The code must be one of those listed. */
static const channel_type *type_of(cl_channel_type code)
{
    size_t i = 0;
    while (i + 1 < KN_COUNT_OF(types) && types[i].code != code)
        i++;
    return &types[i];
}

static const channel_order *order_of(cl_channel_order code)
{
    size_t i = 0;
    while (i + 1 < KN_COUNT_OF(orders) && orders[i].code != code)
        i++;
    return &orders[i];
}

/* These are OpenCL's rules for pairing an order with a type. */
static bool is_valid(const channel_order *order, const channel_type *type)
{
    if (order->code == CL_BGRA || order->code == CL_ARGB)
        return type->bytes == 1;
    return type->kind != INTEGER || (order->code != CL_INTENSITY && order->code != CL_LUMINANCE);
}

static cl_int CL_API_CALL get_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type shape,
                                      cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    KN_IGNORE(context, flags, shape);
    cl_uint found = 0;
    for (const channel_order *order = orders; order < orders + KN_COUNT_OF(orders); order++) {
        for (const channel_type *type = types; type < types + KN_COUNT_OF(types); type++) {
            if (is_valid(order, type) && found < capacity)
                formats[found] = (cl_image_format){order->code, type->code};
            found += is_valid(order, type);
        }
    }
    if (count)
        *count = found;
    return CL_SUCCESS;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *shape, void *host, cl_int *error)
{
    KN_IGNORE(context, host);
    host_image layout = {.extent = {shape->image_width,
                                    shape->image_type == CL_MEM_OBJECT_IMAGE1D ? 1 : shape->image_height,
                                    shape->image_type == CL_MEM_OBJECT_IMAGE3D ? shape->image_depth : 1},
                         .order = format->image_channel_order,
                         .type = format->image_channel_data_type};
    layout.pixel_bytes = order_of(layout.order)->count * type_of(layout.type)->bytes;
    layout.row_pitch = layout.extent[0] * layout.pixel_bytes;
    layout.slice_pitch = layout.extent[1] * layout.row_pitch;
    cl_mem image = kn_host_memory_create(flags, (size_t)(layout.extent[2] * layout.slice_pitch), NULL);
    if (image) {
        image->image = layout;
        image->image.pixels = image->start;
    }
    return kn_host_created(image, error);
}

static kn_host_box pixels_at(cl_mem image, const size_t origin[3])
{
    const host_image *layout = &image->image;
    uint64_t offset = origin[0] * layout->pixel_bytes + origin[1] * layout->row_pitch + origin[2] * layout->slice_pitch;
    return (kn_host_box){image, image->start + offset, (size_t)layout->row_pitch, (size_t)layout->slice_pitch};
}

static cl_int copy_pixels(const kn_host_request *request, kn_host_box to, kn_host_box from, cl_mem image,
                          const size_t extent[3])
{
    return kn_host_enqueue_copy(request, to, from,
                                (size_t[]){extent[0] * image->image.pixel_bytes, extent[1], extent[2]});
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem from, cl_bool blocking, const size_t *origin,
                                     const size_t *extent, size_t row_pitch, size_t slice_pitch, void *to,
                                     cl_uint count, const cl_event *awaited, cl_event *event)
{
    return copy_pixels(&(kn_host_request){queue, count, awaited, event, blocking},
                       (kn_host_box){NULL, to, row_pitch, slice_pitch}, pixels_at(from, origin), from, extent);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem to, cl_bool blocking, const size_t *origin,
                                      const size_t *extent, size_t row_pitch, size_t slice_pitch, const void *from,
                                      cl_uint count, const cl_event *awaited, cl_event *event)
{
    return copy_pixels(&(kn_host_request){queue, count, awaited, event, blocking}, pixels_at(to, origin),
                       (kn_host_box){NULL, kn_drop_const(from), row_pitch, slice_pitch}, to, extent);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                     const size_t *to_origin, const size_t *extent, cl_uint count,
                                     const cl_event *awaited, cl_event *event)
{
    return copy_pixels(&(kn_host_request){queue, count, awaited, event, CL_FALSE}, pixels_at(to, to_origin),
                       pixels_at(from, from_origin), to, extent);
}

static cl_int CL_API_CALL copy_to_buffer(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *origin,
                                         const size_t *extent, size_t offset, cl_uint count, const cl_event *awaited,
                                         cl_event *event)
{
    return copy_pixels(&(kn_host_request){queue, count, awaited, event, CL_FALSE},
                       (kn_host_box){.memory = to, .start = to->start + offset}, pixels_at(from, origin), from, extent);
}

static cl_int CL_API_CALL copy_from_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                                           const size_t *origin, const size_t *extent, cl_uint count,
                                           const cl_event *awaited, cl_event *event)
{
    return copy_pixels(&(kn_host_request){queue, count, awaited, event, CL_FALSE}, pixels_at(to, origin),
                       (kn_host_box){.memory = from, .start = from->start + offset}, to, extent);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                                   const size_t *origin, const size_t *extent, size_t *row_pitch, size_t *slice_pitch,
                                   cl_uint count, const cl_event *awaited, cl_event *event, cl_int *error)
{
    KN_IGNORE(flags, extent);
    kn_host_box box = pixels_at(image, origin);
    *row_pitch = box.row_pitch;
    if (slice_pitch)
        *slice_pitch = box.slice_pitch;
    *error = kn_host_enqueue_marker(&(kn_host_request){queue, count, awaited, event, blocking});
    return *error == CL_SUCCESS ? box.start : NULL;
}

/* Converts as write_imagef does. Kiln has checked that integers fit. */
static uint32_t channel_bits(const channel_type *type, const void *component)
{
    uint32_t bits = 0;
    float value = 0;
    memcpy(&bits, component, sizeof bits);
    memcpy(&value, component, sizeof value);
    if (type->kind == NORMALIZED)
        return (uint32_t)(int32_t)fminf(fmaxf(rintf(value * type->most), type->least), type->most);
    return type->code == CL_HALF_FLOAT ? kn_half_bits((double)value) : bits;
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem to, const void *color, const size_t *origin,
                                     const size_t *extent, cl_uint count, const cl_event *awaited, cl_event *event)
{
    const channel_order *order = order_of(to->image.order);
    const channel_type *type = type_of(to->image.type);
    unsigned char pixel[MAX_PIXEL_BYTES];
    kn_float_environment environment;
    kn_float_environment_reset(&environment);
    for (size_t i = 0; i < order->count; i++)
        kn_store_little(pixel + i * type->bytes, type->bytes,
                        channel_bits(type, (const uint32_t *)color + order->components[i]));
    kn_float_environment_restore(&environment);
    return kn_host_enqueue_fill(&(kn_host_request){queue, count, awaited, event, CL_FALSE}, pixels_at(to, origin),
                                (kn_span){pixel, to->image.pixel_bytes},
                                (size_t[]){extent[0] * to->image.pixel_bytes, extent[1], extent[2]});
}

static uint64_t addressing_bits(cl_addressing_mode addressing)
{
    switch (addressing) {
    case CL_ADDRESS_CLAMP_TO_EDGE:
        return HOST_ADDRESS_CLAMP_TO_EDGE;
    case CL_ADDRESS_CLAMP:
        return HOST_ADDRESS_CLAMP;
    case CL_ADDRESS_REPEAT:
        return HOST_ADDRESS_REPEAT;
    case CL_ADDRESS_MIRRORED_REPEAT:
        return HOST_ADDRESS_MIRRORED_REPEAT;
    default:
        return HOST_ADDRESS_NONE;
    }
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                                             cl_filter_mode filter, cl_int *error)
{
    KN_IGNORE(context);
    cl_sampler sampler = malloc(sizeof *sampler);
    if (sampler)
        sampler->bits = addressing_bits(addressing) | (normalized ? HOST_NORMALIZED_COORDS : 0) |
                        (filter == CL_FILTER_LINEAR ? HOST_FILTER_LINEAR : HOST_FILTER_NEAREST);
    return kn_host_created(sampler, error);
}

/* A launch has its own copy of the bits. */
static cl_int CL_API_CALL release_sampler(cl_sampler sampler)
{
    free(sampler);
    return CL_SUCCESS;
}

void kn_host_add_image_calls(kn_cl *table)
{
    table->clGetSupportedImageFormats = get_formats;
    table->clCreateImage = create_image;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueCopyImage = copy_image;
    table->clEnqueueCopyImageToBuffer = copy_to_buffer;
    table->clEnqueueCopyBufferToImage = copy_from_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueFillImage = fill_image;
    table->clCreateSampler = create_sampler;
    table->clReleaseSampler = release_sampler;
}
