/* Seeded data for the finder, and a check of every output that costs the host only one output channel.
 *
 * A convolution is linear in its filters. So a weighted sum of the output channels at a pixel is the convolution with
 * that sum of the filters, which the reference computes. */
#ifndef KN_OPS_CONV_SAMPLE_H
#define KN_OPS_CONV_SAMPLE_H

#include <kiln/conv.h>

typedef struct kn_conv_sample {
    kiln_conv_params params;
    kiln_tensor in;
    kiln_tensor filters;
    kiln_tensor bias;
    kiln_tensor out;
    double *weights;  /* Each output channel has one. */
    double *expected; /* Each pixel has its weighted sum here, or NaN if that only has to be finite. */
    double scale;     /* This is the usual size of a weighted sum. */
} kn_conv_sample;

/* Takes the shapes and the type of tensors that have passed the check, which gave `out`. The params must have no ReLU.
 * Destroy the sample whether or not this succeeds. */
kiln_status kn_conv_sample_create(kn_conv_sample *sample, kiln_queue *queue, const kiln_tensor *out,
                                  const kiln_tensor *in, const kiln_tensor *filters, const kiln_conv_params *params);
void kn_conv_sample_destroy(kn_conv_sample *sample);

/* Gives the largest error in sample->out, relative to the usual size of a result, or NaN if an output is not finite. */
kiln_status kn_conv_sample_error(const kn_conv_sample *sample, kiln_queue *queue, double *error);

/* Gives the largest such error that rounding explains. */
double kn_conv_sample_tolerance(const kn_conv_sample *sample);

#endif
