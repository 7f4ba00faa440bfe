/* Seeded data of a convolution's shapes, and a check of every output that costs the host only one output channel.
 *
 * A convolution is linear in its filters. So a weighted sum of the output channels at a pixel is the convolution with
 * that sum of the filters, which the host computes in double. */
#ifndef KN_OPS_CONV_SAMPLE_H
#define KN_OPS_CONV_SAMPLE_H

#include <kiln/conv.h>

typedef struct kn_conv_sample {
    kiln_conv_params params;
    kiln_tensor in;
    kiln_tensor filters;
    kiln_tensor bias;
    kiln_tensor out;
    kiln_tensor floats; /* the output as f32, which may be `out` itself */
    double *weights;    /* of each output channel */
    double *expected;   /* for each pixel; NaN for one that only has to be finite */
    double scale;       /* the usual size of those */
} kn_conv_sample;

/* Takes the shapes and the type of tensors that have passed the check, which gave `out`. The params must have
 * no ReLU. Destroy it in any case. */
kiln_status kn_conv_sample_create(kn_conv_sample *sample, kiln_queue *queue, const kiln_tensor *out,
                                  const kiln_tensor *in, const kiln_tensor *filters, const kiln_conv_params *params);
void kn_conv_sample_destroy(kn_conv_sample *sample);

/* The largest error in sample->out, relative to the usual size of a result; NaN if any output is not finite. */
kiln_status kn_conv_sample_error(const kn_conv_sample *sample, kiln_queue *queue, double *error);

/* The most that rounding explains. */
double kn_conv_sample_tolerance(const kn_conv_sample *sample);

#endif
