#include "ops/reduce/check.h"

#include "ops/reduce/reference.h"

void kn_reduce_compare(kn_op_check *check, const bool is_reduced[KILN_MAX_RANK], kiln_reduction op, bool last_tie)
{
    const kn_host_tensor *in = &check->in[0];
    unsigned axes = 0;
    for (int axis = 0; axis < in->tensor.rank; axis++) {
        axes |= (unsigned)is_reduced[axis] << axis;
        check->flush_error *= is_reduced[axis] ? (double)in->tensor.shape[axis] : 1;
    }
    check->flush_error *= op == KILN_REDUCE_SUM ? 2 : 0; /* A sum may lose each term, and each partial sum. */
    for (size_t i = 0; kn_op_check_goes_on(check, i); i++)
        kn_op_check_value(check, i, kn_reduce_reference(i, &in->tensor, in->values, axes, op, last_tie));
}
