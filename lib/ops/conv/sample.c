#include "ops/conv/sample.h"

#include "base/memory.h"
#include "ops/common/tensor.h"

#include <kiln/elementwise.h>

#include <math.h>

/* Past this many products, which take the host a second or so, only some pixels get a reference. */
#define MOST_PRODUCTS 0x1p28

/* The operands on the host, row-major. */
typedef struct operands {
    float *in;
    float *filters;
    float *bias;
    double *summed_filter; /* [height, width, input channels] */
    double summed_bias;
    uint64_t random;
} operands;

/* A tensor's axes by their meaning. */
typedef struct images {
    int64_t channels;
    int64_t height;
    int64_t width;
    int64_t channel_step;
    int64_t pixel_step;
} images;

static images images_of(const kiln_tensor *dense, kiln_conv_layout layout)
{
    const int64_t *shape = dense->shape;
    if (layout == KILN_CONV_NHWC)
        return (images){shape[3], shape[1], shape[2], 1, shape[3]};
    return (images){shape[1], shape[2], shape[3], shape[2] * shape[3], 1};
}

/* The first channel of a pixel, where those are counted through the whole batch. */
static int64_t place_of(images of, int64_t pixel)
{
    int64_t area = of.height * of.width;
    return pixel / area * area * of.channels + pixel % area * of.pixel_step;
}

static int64_t pixel_count(const kn_conv_sample *sample)
{
    const images out = images_of(&sample->out, sample->params.layout);
    return out.channels == 0 ? 0 : sample->out.shape[0] * out.height * out.width;
}

static double terms_of(const kn_conv_sample *sample)
{
    return (double)sample->filters.shape[1] * (double)sample->filters.shape[2] * (double)sample->filters.shape[3];
}

/* From -1 to 1, with this many binary places. */
static double next_random(uint64_t *state, int places)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> (63 - places)) / (double)(UINT64_C(1) << places) - 1;
}

static kiln_status create_like(kiln_queue *queue, kiln_tensor *tensor, kiln_type type, const kiln_tensor *model,
                               const void *contents)
{
    return kiln_tensor_create(kiln_queue_context(queue), tensor, type, model->rank, model->shape, contents);
}

/* The values are exact in the model's type. */
static kiln_status make_operand(kiln_queue *queue, kiln_tensor *tensor, float **values, const kiln_tensor *model,
                                uint64_t *random)
{
    uint64_t count = kn_element_count(model);
    KILN_TRY(KN_NEW(*values, count));
    for (uint64_t i = 0; i < count; i++)
        (*values)[i] = (float)next_random(random, model->type == KILN_F16 ? 11 : 24);
    if (model->type == KILN_F32)
        return create_like(queue, tensor, KILN_F32, model, *values);
    kiln_tensor floats;
    KILN_TRY(create_like(queue, tensor, model->type, model, NULL));
    KILN_TRY(create_like(queue, &floats, KILN_F32, model, *values));
    kiln_status status = kiln_convert(queue, tensor, &floats);
    kiln_tensor_destroy(&floats);
    return status;
}

/* No weight is near 0, so every channel counts; and they differ, so two channels cannot swap unseen. */
static kiln_status sum_filters(kn_conv_sample *sample, operands *host)
{
    const int64_t *shape = sample->filters.shape;
    int64_t taps = shape[2] * shape[3];
    int64_t all_channels = shape[1] * sample->params.groups;
    KILN_TRY(KN_NEW(sample->weights, (uint64_t)shape[0]));
    KILN_TRY(KN_NEW(host->summed_filter, shape[0] == 0 ? 0 : (uint64_t)(taps * all_channels)));
    double squares = 0;
    for (int64_t k = 0; k < shape[0]; k++) {
        double weight = next_random(&host->random, 24);
        weight += weight < 0 ? -1 : 1;
        sample->weights[k] = weight;
        squares += weight * weight;
        host->summed_bias += weight * (double)host->bias[k];
        double *group = host->summed_filter + k / (shape[0] / sample->params.groups) * shape[1];
        for (int64_t i = 0; i < shape[1] * taps; i++)
            group[i % taps * all_channels + i / taps] += weight * (double)host->filters[k * shape[1] * taps + i];
    }
    /* Each value has a variance of 1/3. */
    sample->scale = sqrt(squares * (terms_of(sample) / 9 + 1.0 / 3));
    return KILN_OK;
}

static double convolve_pixel(const kn_conv_sample *sample, const operands *host, int64_t pixel)
{
    const kiln_conv_params *params = &sample->params;
    const images in = images_of(&sample->in, params->layout);
    const images out = images_of(&sample->out, params->layout);
    int64_t top = pixel / out.width % out.height * params->stride[0] - params->pad[0];
    int64_t left = pixel % out.width * params->stride[1] - params->pad[1];
    int64_t image_start = pixel / out.width / out.height * sample->in.strides[0];
    double sum = host->summed_bias;
    for (int64_t row = 0; in.channels > 0 && row < sample->filters.shape[2]; row++) {
        for (int64_t column = 0; column < sample->filters.shape[3]; column++) {
            int64_t y = top + row * params->dilation[0];
            int64_t x = left + column * params->dilation[1];
            if (y < 0 || y >= in.height || x < 0 || x >= in.width)
                continue;
            const float *values = host->in + image_start + (y * in.width + x) * in.pixel_step;
            const double *filter = host->summed_filter + (row * sample->filters.shape[3] + column) * in.channels;
            for (int64_t channel = 0; channel < in.channels; channel++)
                sum += (double)values[channel * in.channel_step] * filter[channel];
        }
    }
    return sum;
}

static kiln_status compute_reference(kn_conv_sample *sample, operands *host)
{
    int64_t pixels = pixel_count(sample);
    double products = (double)pixels * terms_of(sample) * (double)sample->params.groups;
    KILN_TRY(sum_filters(sample, host));
    KILN_TRY(KN_NEW(sample->expected, (uint64_t)pixels));
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        bool taken =
            pixel == 0 || pixel == pixels - 1 || fabs(next_random(&host->random, 40)) * products <= MOST_PRODUCTS;
        sample->expected[pixel] = taken ? convolve_pixel(sample, host, pixel) : (double)NAN;
    }
    return KILN_OK;
}

static kiln_status fill(kn_conv_sample *sample, operands *host, kiln_queue *queue, const kiln_tensor *out,
                        const kiln_tensor *in, const kiln_tensor *filters)
{
    const kiln_tensor bias = kiln_tensor_dense(NULL, filters->type, 1, filters->shape);
    KILN_TRY(create_like(queue, &sample->out, out->type, out, NULL));
    sample->floats = sample->out;
    if (out->type != KILN_F32)
        KILN_TRY(create_like(queue, &sample->floats, KILN_F32, out, NULL));
    KILN_TRY(make_operand(queue, &sample->in, &host->in, in, &host->random));
    KILN_TRY(make_operand(queue, &sample->filters, &host->filters, filters, &host->random));
    KILN_TRY(make_operand(queue, &sample->bias, &host->bias, &bias, &host->random));
    return compute_reference(sample, host);
}

kiln_status kn_conv_sample_create(kn_conv_sample *sample, kiln_queue *queue, const kiln_tensor *out,
                                  const kiln_tensor *in, const kiln_tensor *filters, const kiln_conv_params *params)
{
    *sample = (kn_conv_sample){.params = *params};
    operands host = {.random = 1};
    kiln_status status = fill(sample, &host, queue, out, in, filters);
    free(host.in);
    free(host.filters);
    free(host.bias);
    free(host.summed_filter);
    return status;
}

void kn_conv_sample_destroy(kn_conv_sample *sample)
{
    if (sample->floats.buffer != sample->out.buffer)
        kiln_tensor_destroy(&sample->floats);
    kiln_tensor_destroy(&sample->out);
    kiln_tensor_destroy(&sample->in);
    kiln_tensor_destroy(&sample->filters);
    kiln_tensor_destroy(&sample->bias);
    free(sample->weights);
    free(sample->expected);
}

static double largest_error(const kn_conv_sample *sample, const float *results)
{
    const images out = images_of(&sample->out, sample->params.layout);
    double largest = 0;
    for (int64_t pixel = 0; pixel < pixel_count(sample); pixel++) {
        const float *channels = results + place_of(out, pixel);
        double sum = 0;
        for (int64_t k = 0; k < out.channels; k++)
            sum += sample->weights[k] * (double)channels[k * out.channel_step];
        if (!isfinite(sum))
            return (double)NAN;
        if (!isnan(sample->expected[pixel]))
            largest = fmax(largest, fabs(sum - sample->expected[pixel]) / sample->scale);
    }
    return largest;
}

kiln_status kn_conv_sample_error(const kn_conv_sample *sample, kiln_queue *queue, double *error)
{
    kiln_buffer *buffer = sample->floats.buffer;
    if (buffer != sample->out.buffer)
        KILN_TRY(kiln_convert(queue, &sample->floats, &sample->out));
    void *results = NULL;
    KILN_TRY(kiln_map(queue, &results, buffer, 0, kiln_buffer_size(buffer), KILN_ACCESS_READ));
    *error = largest_error(sample, results);
    return kiln_unmap(queue, &results, buffer);
}

/* Roundings add up as a random walk, which Winograd's transforms widen about thirtyfold at the corner of a tile. An f16
 * result of eight times the usual size is rounded by 2^-8 of that size at most. One wrong output among K channels
 * gives an error near 1 / sqrt(K), which is far more. */
double kn_conv_sample_tolerance(const kn_conv_sample *sample)
{
    return 64 * 0x1p-24 * sqrt(terms_of(sample) + 64) + (sample->out.type == KILN_F16 ? 0x1p-8 : 0);
}
