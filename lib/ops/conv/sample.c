#include "ops/conv/sample.h"

#include "base/memory.h"
#include "ops/conv/reference.h"

/* Past this many products, which take the host a second or so, only some pixels get a reference. */
#define MOST_PRODUCTS 0x1p28

/* The host's copy of the operands, and the one filter that is the weighted sum of all. */
typedef struct operands {
    void *in;
    void *filters;
    void *bias;
    double *summed_filter;
    double summed_bias;
    uint64_t random;
} operands;

static double terms_of(const kn_conv_sample *sample)
{
    return (double)sample->filters.shape[1] * (double)sample->filters.shape[2] * (double)sample->filters.shape[3];
}

static kiln_status make_operand(kiln_context *context, kiln_tensor *tensor, void **values, const kiln_tensor *model,
                                uint64_t *random)
{
    uint64_t count = kn_element_count(model);
    *values = kn_allocate(count, kiln_type_size(model->type));
    if (!*values)
        return KILN_ERR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++)
        kn_set_number(model->type, *values, i, kn_random_uniform(random, -1, 1));
    return kiln_tensor_create(context, tensor, model->type, model->rank, model->shape, *values);
}

/* No weight is near 0, so every channel counts; and they differ, so two channels cannot swap unseen. */
static kiln_status sum_filters(kn_conv_sample *sample, operands *host)
{
    kiln_type type = sample->filters.type;
    size_t outputs = (size_t)sample->filters.shape[0];
    size_t groups = (size_t)sample->params.groups;
    size_t terms = (size_t)terms_of(sample);
    KILN_TRY(KN_NEW(sample->weights, outputs));
    KILN_TRY(KN_NEW(host->summed_filter, outputs == 0 ? 0 : (uint64_t)terms * groups));
    double squares = 0;
    for (size_t k = 0; k < outputs; k++) {
        double weight = kn_random_uniform(&host->random, -1, 1);
        weight += weight < 0 ? -1 : 1;
        sample->weights[k] = weight;
        squares += weight * weight;
        host->summed_bias += weight * kn_number_at(type, host->bias, k);
        double *group = host->summed_filter + k / (outputs / groups) * terms;
        for (size_t i = 0; i < terms; i++)
            group[i] += weight * kn_number_at(type, host->filters, k * terms + i);
    }
    /* Each value has a variance of 1/3. */
    sample->scale = sqrt(squares * (terms_of(sample) / 9 + 1.0 / 3));
    return KILN_OK;
}

static kiln_status compute_expected(kn_conv_sample *sample, operands *host)
{
    KILN_TRY(sum_filters(sample, host));
    const int64_t *shape = sample->filters.shape;
    const int64_t summed_shape[] = {1, shape[1] * sample->params.groups, shape[2], shape[3]};
    kn_conv_operands summed = {.params = sample->params,
                               .out = sample->out,
                               .in = sample->in,
                               .filters = kiln_tensor_dense(NULL, KILN_F64, 4, summed_shape),
                               .in_values = host->in,
                               .filter_values = host->summed_filter,
                               .bias_values = &host->summed_bias};
    summed.params.groups = 1;
    int64_t pixels = kn_conv_pixel_count(&summed);
    double products = (double)pixels * terms_of(sample) * (double)sample->params.groups;
    KILN_TRY(KN_NEW(sample->expected, (uint64_t)pixels));
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        bool taken =
            pixel == 0 || pixel == pixels - 1 || kn_random_uniform(&host->random, 0, products) <= MOST_PRODUCTS;
        sample->expected[pixel] = taken ? kn_conv_reference_at(&summed, pixel, 0).value : (double)NAN;
    }
    return KILN_OK;
}

static kiln_status fill(kn_conv_sample *sample, operands *host, kiln_context *context, const kiln_tensor *out,
                        const kiln_tensor *in, const kiln_tensor *filters)
{
    const kiln_tensor bias = kiln_tensor_dense(NULL, filters->type, 1, filters->shape);
    KILN_TRY(kiln_tensor_create(context, &sample->out, out->type, out->rank, out->shape, NULL));
    KILN_TRY(make_operand(context, &sample->in, &host->in, in, &host->random));
    KILN_TRY(make_operand(context, &sample->filters, &host->filters, filters, &host->random));
    KILN_TRY(make_operand(context, &sample->bias, &host->bias, &bias, &host->random));
    return compute_expected(sample, host);
}

kiln_status kn_conv_sample_create(kn_conv_sample *sample, kiln_queue *queue, const kiln_tensor *out,
                                  const kiln_tensor *in, const kiln_tensor *filters, const kiln_conv_params *params)
{
    *sample = (kn_conv_sample){.params = *params};
    operands host = {.random = 1};
    kiln_status status = fill(sample, &host, kiln_queue_context(queue), out, in, filters);
    free(host.in);
    free(host.filters);
    free(host.bias);
    free(host.summed_filter);
    return status;
}

void kn_conv_sample_destroy(kn_conv_sample *sample)
{
    kiln_tensor_destroy(&sample->out);
    kiln_tensor_destroy(&sample->in);
    kiln_tensor_destroy(&sample->filters);
    kiln_tensor_destroy(&sample->bias);
    free(sample->weights);
    free(sample->expected);
}

static double largest_error(const kn_conv_sample *sample, const void *results)
{
    const kn_conv_operands conv = {.params = sample->params, .out = sample->out};
    size_t channel_step = kn_conv_output_offset(&conv, 0, 1);
    double largest = 0;
    for (int64_t pixel = 0, pixels = kn_conv_pixel_count(&conv); pixel < pixels; pixel++) {
        size_t first = kn_conv_output_offset(&conv, pixel, 0);
        double sum = 0;
        for (size_t k = 0; k < (size_t)sample->filters.shape[0]; k++)
            sum += sample->weights[k] * kn_number_at(sample->out.type, results, first + k * channel_step);
        if (!isfinite(sum))
            return (double)NAN;
        if (!isnan(sample->expected[pixel]))
            largest = fmax(largest, fabs(sum - sample->expected[pixel]) / sample->scale);
    }
    return largest;
}

kiln_status kn_conv_sample_error(const kn_conv_sample *sample, kiln_queue *queue, double *error)
{
    kiln_buffer *buffer = sample->out.buffer;
    void *results = NULL;
    KILN_TRY(kiln_map(queue, &results, buffer, 0, kiln_buffer_size(buffer), KILN_ACCESS_READ));
    *error = largest_error(sample, results);
    return kiln_unmap(queue, &results, buffer);
}

/* The reference's bound is a worst case, which summed over the channels would hide a wrong output. On seeded data,
 * roundings add up as a random walk, which Winograd's transforms widen about thirtyfold at the corner of a tile. An f16
 * result of eight times the usual size is rounded by 2^-8 of that size at most. One wrong output among K channels
 * gives an error near 1 / sqrt(K), which is far more. */
double kn_conv_sample_tolerance(const kn_conv_sample *sample)
{
    return 64 * kn_roundoff(KILN_F32) * sqrt(terms_of(sample) + 64) + (sample->out.type == KILN_F16 ? 0x1p-8 : 0);
}
