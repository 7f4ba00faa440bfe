#include "ops/conv/check.h"

#include "ops/conv/reference.h"

enum {
    WINOGRAD_COST = 5 /* Its bound also looks at the 36 inputs of a tile, where a filter has 9. */
};

static bool is_finite(const kn_host_tensor *copy)
{
    for (size_t i = 0, count = (size_t)kn_element_count(&copy->tensor); i < count; i++)
        if (!isfinite(kn_number_at(copy->tensor.type, copy->values, i)))
            return false;
    return true;
}

void kn_conv_compare(kn_op_check *check, const kn_host_tensor weights[2], const kiln_conv_params *params,
                     kiln_conv_algo algo)
{
    /* Some algorithms multiply the padding by the filters, and others leave it out. */
    if (!is_finite(&weights[0])) {
        check->outcome = KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: its filters are not finite");
        return;
    }
    kn_conv_operands conv = {.params = *params,
                             .out = check->out.tensor,
                             .in = check->in[0].tensor,
                             .filters = weights[0].tensor,
                             .in_values = check->in[0].values,
                             .filter_values = weights[0].values,
                             .bias_values = weights[1].values};
    conv.params.algo = algo;
    const int64_t *shape = conv.filters.shape;
    uint64_t depth = (uint64_t)(shape[1] * shape[2] * shape[3]);
    double peak = fmax(fmax(kn_host_tensor_peak(&check->in[0]), kn_host_tensor_peak(&weights[0])), 1);
    check->flush_error *= 2 * (double)(depth + 1) * peak;
    size_t step = kn_op_check_step(check, algo == KILN_CONV_WINOGRAD ? WINOGRAD_COST * depth : depth);
    for (size_t i = 0; kn_op_check_goes_on(check, i); i += step)
        kn_op_check_value(check, i, kn_conv_reference_of(&conv, i));
}
