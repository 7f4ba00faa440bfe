#include "ops/softmax/check.h"

#include "ops/softmax/reference.h"

void kn_softmax_compare(kn_op_check *check, int axis, unsigned flags)
{
    const kn_host_tensor *in = &check->in[0];
    const kn_host_tensor *dy = &check->in[1];
    kn_expected *expected = kn_op_check_allocate(check, kn_element_count(&in->tensor), sizeof *expected);
    if (!expected)
        return;
    kn_softmax_reference(expected, &in->tensor, in->values, dy->values, axis, flags);
    /* Each of a gradient's products, and exp(y), may count as 0 below about ten times the least normal number. */
    if (dy->values)
        check->flush_error *= 10 * (double)in->tensor.shape[axis] * fmax(kn_host_tensor_peak(dy), 1);
    for (size_t i = 0; kn_op_check_goes_on(check, i); i++)
        kn_op_check_value(check, i, expected[i]);
    free(expected);
}
