/* The reference of convolution, with the bounds of its algorithms. */
#ifndef KN_OPS_CONV_REFERENCE_H
#define KN_OPS_CONV_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/conv.h>

/* The tensors are dense, and each may have any float type. The bias has the filters' type, and may be NULL. */
typedef struct kn_conv_operands {
    kiln_conv_params params; /* The algorithm decides the bound. */
    kiln_tensor out;
    kiln_tensor in;
    kiln_tensor filters;
    const void *in_values;
    const void *filter_values;
    const void *bias_values;
} kn_conv_operands;

/* Gives the number of output pixels in the whole batch, by which the next two functions count them. */
int64_t kn_conv_pixel_count(const kn_conv_operands *conv);

/* Gives the offset of an output. */
size_t kn_conv_output_offset(const kn_conv_operands *conv, int64_t pixel, int64_t channel);

/* Gives one output, with the bound of the algorithms that have full maths. */
kn_expected kn_conv_reference_at(const kn_conv_operands *conv, int64_t pixel, int64_t channel);

/* Gives the output at this offset, with the bound of the algorithm. */
kn_expected kn_conv_reference_of(const kn_conv_operands *conv, size_t offset);

/* Sets every output. Winograd's bound is infinite where the tile has an input that is not finite. */
void kn_conv_reference(kn_expected *out, const kn_conv_operands *conv);

#endif
