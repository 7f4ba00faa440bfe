/* The reference of the elementwise ops and of conversion, one element at a time. */
#ifndef KN_OPS_ELEMENTWISE_REFERENCE_H
#define KN_OPS_ELEMENTWISE_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/elementwise.h>

/* Gives the offset of the input's element that broadcasts to the output's element with this row-major index. */
size_t kn_broadcast_offset(const kiln_tensor *out, size_t index, const kiln_tensor *in);

/* Each function gives the output's element with this row-major index. */

kn_expected kn_elementwise_reference(const kiln_tensor *out, size_t index, const kiln_tensor *a, const void *a_values,
                                     const kiln_tensor *b, const void *b_values, kiln_elementwise_op op);

kn_expected kn_convert_reference(const kiln_tensor *out, size_t index, const kiln_tensor *in, const void *values);

/* The value is the saturated number of steps before rounding, so the bound is half a step. */
kn_expected kn_quantized_reference(const kiln_quantized *out, size_t index, const kiln_quantized *a,
                                   const void *a_values, const kiln_quantized *b, const void *b_values,
                                   kiln_elementwise_op op);

#endif
