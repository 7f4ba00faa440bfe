#include "builtin/programs.h"

#include "svm/device.h"

const kn_builtin *const kn_builtin_programs[] = {&kn_elementwise_program, &kn_softmax_program, &kn_histogram_program,
                                                 &kn_gemm_program,        &kn_svm_program,     NULL};

kiln_status kn_builtin_build_all(kiln_queue *queue)
{
    bool has_double = kiln_context_device(kiln_queue_context(queue))->has_double;
    for (const kn_builtin *const *program = kn_builtin_programs; *program; program++) {
        kn_kernels kernels;
        KN_TRY(kn_kernels_get(&kernels, queue, *program, false));
        if ((*program)->has_wide && has_double)
            KN_TRY(kn_kernels_get(&kernels, queue, *program, true));
    }
    return KILN_OK;
}
