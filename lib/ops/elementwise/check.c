#include "ops/elementwise/check.h"

#include "ops/elementwise/reference.h"

#include <float.h>

/* A device may take a denormal for zero, which a product or a quotient can turn into any error. */
static bool is_denormal(const kn_op_check *check, size_t index, const kn_host_tensor *in)
{
    kiln_type type = in->tensor.type;
    if (type != KILN_F32 && type != KILN_F64)
        return false;
    double value = kn_number_at(type, in->values, kn_broadcast_offset(&check->out.tensor, index, &in->tensor));
    return value != 0 && fabs(value) < (type == KILN_F32 ? (double)FLT_MIN : DBL_MIN);
}

void kn_elementwise_compare(kn_op_check *check, kiln_elementwise_op op)
{
    const kiln_tensor *out = &check->out.tensor;
    const kn_host_tensor *a = &check->in[0];
    const kn_host_tensor *b = &check->in[1];
    for (size_t i = 0; kn_op_check_goes_on(check, i); i++) {
        if (!op)
            kn_op_check_value(check, i, kn_convert_reference(out, i, &a->tensor, a->values));
        else if (!is_denormal(check, i, a) && !is_denormal(check, i, b))
            kn_op_check_value(check, i,
                              kn_elementwise_reference(out, i, &a->tensor, a->values, &b->tensor, b->values, op));
    }
}

void kn_quantized_compare(kn_op_check *check, kiln_elementwise_op op, const float scales[3], const float zero_points[3])
{
    const kiln_quantized out = {check->out.tensor, scales[0], (int32_t)zero_points[0]};
    const kiln_quantized a = {check->in[0].tensor, scales[1], (int32_t)zero_points[1]};
    const kiln_quantized b = {check->in[1].tensor, scales[2], (int32_t)zero_points[2]};
    for (size_t i = 0; kn_op_check_goes_on(check, i); i++)
        kn_op_check_rounded(check, i,
                            kn_quantized_reference(&out, i, &a, check->in[0].values, &b, check->in[1].values, op));
}
