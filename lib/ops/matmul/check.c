#include "ops/matmul/check.h"

#include "ops/matmul/reference.h"

#include <float.h>

void kn_matmul_compare(kn_op_check *check, const kiln_matmul_params *params)
{
    const kn_host_tensor *a = &check->in[0];
    const kn_host_tensor *b = &check->in[1];
    const float *old = check->in[2].values;
    uint64_t depth = (uint64_t)a->tensor.shape[!params->transpose_a];
    double peaks[] = {fmax(kn_host_tensor_peak(a), 1), fmax(kn_host_tensor_peak(b), 1)};
    /* A sum may overflow before alpha scales it down. */
    if (peaks[0] * peaks[1] * (double)depth > (double)FLT_MAX) {
        check->outcome = KN_FAIL(KILN_ERR_UNSUPPORTED, "matmul: its sums may overflow");
        return;
    }
    double factor = fmax(fmax(fabs((double)params->alpha), fabs((double)params->beta)), 1);
    check->flush_error *= 2 * (double)(depth + 1) * fmax(peaks[0], peaks[1]) * factor;
    size_t step = kn_op_check_step(check, depth);
    for (size_t i = 0; kn_op_check_goes_on(check, i); i += step)
        kn_op_check_value(
            check, i,
            kn_matmul_worst_case(i, &a->tensor, a->values, &b->tensor, b->values, old ? (double)old[i] : 0, params));
}
