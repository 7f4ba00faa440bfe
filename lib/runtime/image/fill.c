/* Filling a region of an image with one colour. */
#include "base/number.h"
#include "runtime/image/region.h"

#include <math.h>

/* OpenCL reads the member that suits the image's channel type. */
typedef union fill_color {
    cl_float floats[4];
    cl_int ints[4];
    cl_uint uints[4];
} fill_color;

/* The values that a kernel sees in a channel of each type. */
static const struct {
    double least;
    double most;
    bool is_integer;
} ranges[] = {
    [KILN_CHANNEL_UNORM8] = {0, 1, false},
    [KILN_CHANNEL_UNORM16] = {0, 1, false},
    [KILN_CHANNEL_SNORM8] = {-1, 1, false},
    [KILN_CHANNEL_SNORM16] = {-1, 1, false},
    [KILN_CHANNEL_U8] = {0, UINT8_MAX, true},
    [KILN_CHANNEL_U16] = {0, UINT16_MAX, true},
    [KILN_CHANNEL_U32] = {0, UINT32_MAX, true},
    [KILN_CHANNEL_I8] = {INT8_MIN, INT8_MAX, true},
    [KILN_CHANNEL_I16] = {INT16_MIN, INT16_MAX, true},
    [KILN_CHANNEL_I32] = {INT32_MIN, INT32_MAX, true},
    [KILN_CHANNEL_F16] = {-HUGE_VAL, HUGE_VAL, false},
    [KILN_CHANNEL_F32] = {-HUGE_VAL, HUGE_VAL, false},
};

/* Returns the component of the colour that goes to the driver as component `i`. One that the image lacks repeats one
 * that it has, so that only the image's own are checked. */
static unsigned component_for(kiln_channels channels, unsigned i)
{
    switch (channels) {
    case KILN_CHANNELS_R:
    case KILN_CHANNELS_INTENSITY:
    case KILN_CHANNELS_LUMINANCE:
        return 0;
    case KILN_CHANNELS_A:
        return 3;
    case KILN_CHANNELS_RG:
        return i % 2;
    default:
        return i;
    }
}

static kiln_status convert_color(fill_color *converted, kiln_image_format format, const double color[4])
{
    double least = ranges[format.type].least;
    double most = ranges[format.type].most;
    for (unsigned i = 0; i < 4; i++) {
        unsigned component = component_for(format.channels, i);
        double value = color[component];
        if (isinf(most))
            converted->floats[i] = (cl_float)value;
        else if (!ranges[format.type].is_integer)
            converted->floats[i] = isnan(value) ? 0 : (cl_float)fmin(fmax(value, least), most);
        else if (value < least || value > most || value != floor(value))
            return KN_INVALID("fill image: color[%u] is %s; an image of %s takes whole numbers from %.0f to %.0f",
                              component, kn_number(value).text, kn_image_format_name(format).text, least, most);
        else if (least < 0)
            converted->ints[i] = (cl_int)value;
        else
            converted->uints[i] = (cl_uint)value;
    }
    return KILN_OK;
}

kiln_status kiln_image_fill(kiln_queue *queue, kiln_image *to, const kiln_region *region, const double color[4])
{
    kn_region pixels;
    fill_color converted;
    KILN_TRY(kn_region_resolve("fill image", &pixels, queue, to, region));
    KN_REQUIRE("fill image", color);
    KILN_TRY(convert_color(&converted, pixels.image->info.format, color));
    if (kn_region_is_empty(&pixels))
        return KILN_OK;
    kn_command command;
    cl_event *event = kn_command_begin(&command, pixels.queue, KN_TRANSFER, "fill image");
    cl_int error = pixels.queue->context->cl->clEnqueueFillImage(pixels.queue->handle, pixels.image->handle, &converted,
                                                                 pixels.origin, pixels.extent, 0, NULL, event);
    return kn_command_end(&command, pixels.queue, error, false);
}
