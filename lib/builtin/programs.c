/* Every built-in program, and warming them up. */
#include "svm/device.h"

#include <kiln/ops.h>

static const kn_builtin *const programs[] = {&kn_elementwise_program, &kn_softmax_program, &kn_histogram_program,
                                             &kn_gemm_program,        &kn_svm_program,     NULL};

kiln_status kiln_warm_up(kiln_context *context)
{
    KN_REQUIRE("warm up", context);
    bool wide_double = kn_svm_uses_double(kiln_context_device(context), KILN_SVM_PRECISION_AUTO);
    for (const kn_builtin *const *program = programs; *program; program++)
        KN_TRY(kn_kernels_prepare(context, *program, wide_double));
    return KILN_OK;
}
