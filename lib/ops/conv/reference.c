#include "ops/conv/reference.h"

/* With every sign alike, the three transforms of F(4, 3) at the points 0, 1, -1, 2 and -2 make a weight times an input
 * up to 88/3 times as large, along each axis. Other usual points, and smaller tiles, give less. */
#define WINOGRAD_GROWTH (88.0 / 3 * 88.0 / 3)

enum {
    TILE = 4,
    TILE_INPUTS = TILE + 2
};

static int channel_axis(const kn_conv_operands *conv)
{
    return conv->params.layout == KILN_CONV_NHWC ? 3 : 1;
}

/* The columns are the next axis. */
static int row_axis(const kn_conv_operands *conv)
{
    return conv->params.layout == KILN_CONV_NHWC ? 1 : 2;
}

int64_t kn_conv_pixel_count(const kn_conv_operands *conv)
{
    int64_t channels = conv->out.shape[channel_axis(conv)];
    return channels ? (int64_t)kn_element_count(&conv->out) / channels : 0;
}

size_t kn_conv_output_offset(const kn_conv_operands *conv, int64_t pixel, int64_t channel)
{
    int axis = channel_axis(conv);
    return kn_offset_along(&conv->out, ~(1u << axis), (size_t)pixel) + (size_t)(channel * conv->out.strides[axis]);
}

/* An output's coordinates, and the offset of the first input of its image and group. */
typedef struct position {
    int64_t y;
    int64_t x;
    int64_t first_input;
} position;

static position position_of(const kn_conv_operands *conv, int64_t pixel, int64_t channel)
{
    const int64_t *extents = &conv->out.shape[row_axis(conv)];
    int64_t group = channel / (conv->filters.shape[0] / conv->params.groups);
    return (position){pixel / extents[1] % extents[0], pixel % extents[1],
                      pixel / extents[1] / extents[0] * conv->in.strides[0] +
                          group * conv->filters.shape[1] * conv->in.strides[channel_axis(conv)]};
}

/* Gives the offset of the group's first channel at these coordinates of the padded image, or -1 in the padding. */
static int64_t input_offset(const kn_conv_operands *conv, position of, int64_t y, int64_t x)
{
    int axis = row_axis(conv);
    y -= conv->params.pad[0];
    x -= conv->params.pad[1];
    bool inside = y >= 0 && y < conv->in.shape[axis] && x >= 0 && x < conv->in.shape[axis + 1];
    return inside ? of.first_input + y * conv->in.strides[axis] + x * conv->in.strides[axis + 1] : -1;
}

/* Gives the largest magnitude of the inputs that an output's Winograd tile is made from. */
static double tile_peak(const kn_conv_operands *conv, position of)
{
    int64_t step = conv->in.strides[channel_axis(conv)];
    double peak = 0;
    for (int i = 0; i < TILE_INPUTS * TILE_INPUTS; i++) {
        int64_t at = input_offset(conv, of, of.y / TILE * TILE + i / TILE_INPUTS, of.x / TILE * TILE + i % TILE_INPUTS);
        for (int64_t channel = 0; at >= 0 && channel < conv->filters.shape[1]; channel++) {
            double size = fabs(kn_number_at(conv->in.type, conv->in_values, (size_t)(at + channel * step)));
            peak = isnan(size) ? HUGE_VAL : KN_MAX(peak, size);
        }
    }
    return peak;
}

/* `peak` is the tile's for Winograd, and NULL for the other algorithms. */
static kn_expected convolve(const kn_conv_operands *conv, position of, int64_t filter, const double *peak)
{
    const kiln_conv_params *params = &conv->params;
    const int64_t *shape = conv->filters.shape;
    int64_t taps = shape[2] * shape[3];
    int64_t step = conv->in.strides[channel_axis(conv)];
    double bias = conv->bias_values ? kn_number_at(conv->filters.type, conv->bias_values, (size_t)filter) : 0;
    double sum = bias;
    double magnitudes = fabs(bias);
    double weights = 0;
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t at = input_offset(conv, of, of.y * params->stride[0] + tap / shape[3] * params->dilation[0],
                                  of.x * params->stride[1] + tap % shape[3] * params->dilation[1]);
        for (int64_t i = 0; i < shape[1]; i++) {
            double weight =
                kn_number_at(conv->filters.type, conv->filter_values, (size_t)((filter * shape[1] + i) * taps + tap));
            double term = at < 0 ? 0 : weight * kn_number_at(conv->in.type, conv->in_values, (size_t)(at + i * step));
            sum += term;
            magnitudes += fabs(term);
            weights += fabs(weight);
        }
    }
    /* A term is rounded once as a product, and at most once for each other term. Winograd is allowed one rounding of
     * each product at its greatest growth: it rounds more often than that, but far from all in one direction. */
    double roundings = !peak          ? (double)(shape[1] * taps + 2) * magnitudes
                       : isinf(*peak) ? HUGE_VAL
                                      : WINOGRAD_GROWTH * weights * *peak + 4 * fabs(bias);
    return (kn_expected){.value = params->relu && sum < 0 ? 0 : sum, .bound = roundings * kn_roundoff(KILN_F32)};
}

kn_expected kn_conv_reference_at(const kn_conv_operands *conv, int64_t pixel, int64_t channel)
{
    return convolve(conv, position_of(conv, pixel, channel), channel, NULL);
}

kn_expected kn_conv_reference_of(const kn_conv_operands *conv, size_t offset)
{
    int axis = channel_axis(conv);
    int64_t inner = conv->out.strides[axis];
    int64_t channel = (int64_t)offset / inner % conv->out.shape[axis];
    int64_t pixel = (int64_t)offset / inner / conv->out.shape[axis] * inner + (int64_t)offset % inner;
    const position of = position_of(conv, pixel, channel);
    bool winograd = conv->params.algo == KILN_CONV_WINOGRAD;
    double peak = winograd ? tile_peak(conv, of) : 0;
    return convolve(conv, of, channel, winograd ? &peak : NULL);
}

void kn_conv_reference(kn_expected *out, const kn_conv_operands *conv)
{
    bool winograd = conv->params.algo == KILN_CONV_WINOGRAD;
    int64_t group_outputs = conv->filters.shape[0] / conv->params.groups;
    for (int64_t pixel = 0, pixels = kn_conv_pixel_count(conv); pixel < pixels; pixel++) {
        for (int64_t first = 0; first < conv->filters.shape[0]; first += group_outputs) {
            const position of = position_of(conv, pixel, first);
            double peak = winograd ? tile_peak(conv, of) : 0;
            for (int64_t channel = first; channel < first + group_outputs; channel++)
                out[kn_conv_output_offset(conv, pixel, channel)] = convolve(conv, of, channel, winograd ? &peak : NULL);
        }
    }
}
