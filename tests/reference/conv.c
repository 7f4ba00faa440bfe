#include "reference/conv.h"

#define ROUNDOFF 0x1p-24

/* With every sign alike, the three transforms of F(4, 3) at the points 0, 1, -1, 2 and -2 make a weight times an input
 * up to 88/3 times as large, along each axis. Other usual points, and smaller tiles, give less. */
#define WINOGRAD_GROWTH (88.0 / 3 * 88.0 / 3)

enum {
    TILE = 4
};

static shape in_layout(const conv_problem *of, int64_t channels, int64_t height, int64_t width)
{
    return of->params.layout == KILN_CONV_NHWC ? (shape){4, {of->batch, height, width, channels}}
                                               : (shape){4, {of->batch, channels, height, width}};
}

static int64_t output_extent(const conv_problem *of, int axis)
{
    const kiln_conv_params *params = &of->params;
    int64_t padded = params->pad[axis] + of->image[axis] + params->pad[2 + axis];
    return (padded - (of->filter[axis] - 1) * params->dilation[axis] - 1) / params->stride[axis] + 1;
}

shape conv_input_shape(const conv_problem *of)
{
    return in_layout(of, of->params.groups * of->channels, of->image[0], of->image[1]);
}

shape conv_filter_shape(const conv_problem *of)
{
    return (shape){4, {of->params.groups * of->outputs, of->channels, of->filter[0], of->filter[1]}};
}

shape conv_output_shape(const conv_problem *of)
{
    return in_layout(of, of->params.groups * of->outputs, output_extent(of, 0), output_extent(of, 1));
}

bool conv_suits_winograd(const conv_problem *problem)
{
    bool suits = true;
    for (int axis = 0; axis < 2; axis++)
        suits = suits && problem->filter[axis] == 3 && problem->params.stride[axis] == 1 &&
                problem->params.dilation[axis] == 1;
    return suits;
}

/* Some of the channels of one image of a batch. */
typedef struct planes {
    int64_t first;
    int64_t channel_step;
    int64_t row_step;
    int64_t column_step;
} planes;

static planes planes_of(shape of, kiln_conv_layout order, int64_t image, int64_t first_channel)
{
    const int64_t *extents = of.extents;
    int64_t start = image * extents[1] * extents[2] * extents[3];
    if (order == KILN_CONV_NHWC)
        return (planes){start + first_channel, 1, extents[2] * extents[3], extents[3]};
    return (planes){start + first_channel * extents[2] * extents[3], extents[2] * extents[3], extents[3], 1};
}

/* The inputs of one group at a place in the padded image; NULL in the padding. */
static const double *pixel_at(const conv_problem *problem, const double *in, planes from, int64_t y, int64_t x)
{
    y -= problem->params.pad[0];
    x -= problem->params.pad[1];
    bool inside = y >= 0 && y < problem->image[0] && x >= 0 && x < problem->image[1] && problem->channels > 0;
    return inside ? in + from.first + y * from.row_step + x * from.column_step : NULL;
}

/* The largest of the 6 x 6 inputs that an output's tile is made from. */
static double tile_peak(const conv_problem *problem, const double *in, planes from, int64_t y, int64_t x)
{
    double peak = 0;
    for (int i = 0; i < (TILE + 2) * (TILE + 2); i++) {
        const double *pixel =
            pixel_at(problem, in, from, y / TILE * TILE + i / (TILE + 2), x / TILE * TILE + i % (TILE + 2));
        for (int64_t channel = 0; pixel && channel < problem->channels; channel++) {
            double size = fabs(pixel[channel * from.channel_step]);
            peak = isnan(size) ? (double)INFINITY : KN_MAX(peak, size);
        }
    }
    return peak;
}

static conv_answer one_output(const conv_problem *problem, const double *in, planes from, const double *filter,
                              double bias, const int64_t place[2], double peak)
{
    const kiln_conv_params *params = &problem->params;
    int64_t taps = problem->filter[0] * problem->filter[1];
    double sum = bias;
    double magnitudes = fabs(bias);
    double weights = 0;
    for (int64_t tap = 0; tap < taps; tap++) {
        const double *pixel =
            pixel_at(problem, in, from, place[0] * params->stride[0] + tap / problem->filter[1] * params->dilation[0],
                     place[1] * params->stride[1] + tap % problem->filter[1] * params->dilation[1]);
        for (int64_t channel = 0; channel < problem->channels; channel++) {
            double weight = filter[channel * taps + tap];
            double product = pixel ? pixel[channel * from.channel_step] * weight : 0;
            sum += product;
            magnitudes += fabs(product);
            weights += fabs(weight);
        }
    }
    /* A term is rounded once as a product, and at most once for each other term. Winograd is allowed one rounding of
     * each product at its greatest growth: it rounds more often than that, but far from all in one direction. */
    double sum_error = (double)(problem->channels * taps + 2) * ROUNDOFF * magnitudes;
    double winograd_error = isinf(peak) ? peak : ROUNDOFF * (WINOGRAD_GROWTH * weights * peak + 4 * fabs(bias));
    return (conv_answer){params->relu && sum < 0 ? 0 : sum, sum_error, winograd_error};
}

conv_answer *reference_conv(const conv_problem *problem, const double *in, const double *filters, const double *bias)
{
    const kiln_conv_params *params = &problem->params;
    const shape out_shape = conv_output_shape(problem);
    int64_t width = output_extent(problem, 1);
    int64_t pixels = output_extent(problem, 0) * width;
    int64_t filter_size = problem->channels * problem->filter[0] * problem->filter[1];
    conv_answer *out = test_alloc(shape_count(out_shape), sizeof *out);
    for (int64_t part = 0; part < problem->batch * params->groups; part++) {
        int64_t image = part / params->groups;
        int64_t group = part % params->groups;
        const planes from = planes_of(conv_input_shape(problem), params->layout, image, group * problem->channels);
        const planes to = planes_of(out_shape, params->layout, image, 0);
        for (int64_t pixel = 0; pixel < pixels; pixel++) {
            const int64_t place[2] = {pixel / width, pixel % width};
            double peak = conv_suits_winograd(problem) ? tile_peak(problem, in, from, place[0], place[1]) : 0;
            for (int64_t k = group * problem->outputs; k < (group + 1) * problem->outputs; k++)
                out[to.first + k * to.channel_step + place[0] * to.row_step + place[1] * to.column_step] =
                    one_output(problem, in, from, filters + k * filter_size, bias ? bias[k] : 0, place, peak);
        }
    }
    return out;
}

bool conv_is_close(kiln_type type, kiln_conv_algo algo, double got, conv_answer expected)
{
    double error = algo == KILN_CONV_WINOGRAD ? expected.winograd_error : expected.sum_error;
    if (isnan(expected.value))
        return isnan(got);
    /* Only the result is rounded to f16. */
    if (type == KILN_F16)
        error += fmax(0x1p-11 * (fabs(expected.value) + error), 0x1p-25);
    return isinf(error) || fabs(got - expected.value) <= error;
}
