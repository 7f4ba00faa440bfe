/* Every built-in program: warming them up, and compiling them into a bundle. */
#include "builtin/programs.h"

#include "svm/device.h"

#include <kiln/ops.h>

/* The slowest to compile come first, so that builds in parallel end together. */
static const kn_builtin *const programs[] = {&kn_svm_program,       &kn_histogram_program, &kn_softmax_program,
                                             &kn_gemm_program,      &kn_reduce_program,    &kn_convert_program,
                                             &kn_quantized_program, &kn_arithmetic_program};
#define PROGRAM_COUNT (sizeof programs / sizeof(kn_builtin *))

void kn_builtins_list(kn_bytes *variants, bool gpu, uint32_t size, bool with_double)
{
    for (const kn_builtin *const *program = programs; program < programs + PROGRAM_COUNT; program++)
        for (size_t flavor = 0; flavor < (*program)->flavor_count; flavor++)
            if (with_double || !(*program)->flavors[flavor].needs_double)
                kn_bytes_append(variants,
                                &(kn_variant){.builtin = *program, .flavor = flavor, .gpu = gpu, .size = size},
                                sizeof(kn_variant));
}

static kiln_status start_building(kiln_context *context, const kn_builtin *builtin, size_t flavor)
{
    kn_variant variant = kn_variant_for(context, builtin, flavor);
    kiln_program *program = NULL;
    kiln_status status = kn_variant_try(&variant, &program, context, true);
    return status == KILN_ERR_NOT_READY ? KILN_OK : status;
}

kiln_status kiln_warm_up(kiln_context *context)
{
    KN_REQUIRE("warm up", context);
    for (size_t i = PROGRAM_COUNT; i-- > 0;)
        for (size_t flavor = 0; flavor < programs[i]->flavor_count; flavor++)
            if (programs[i]->flavors[flavor].usual)
                KN_TRY(start_building(context, programs[i], flavor));
    return start_building(context, &kn_svm_program,
                          kn_svm_uses_double(kiln_context_device(context), KILN_SVM_PRECISION_AUTO));
}

static kiln_status compile_variants(kiln_bundle *bundle, kiln_context *context, kn_variant *variants, size_t count,
                                    const kiln_compile_params *params)
{
    kiln_program_spec *specs = NULL;
    KN_TRY(KN_NEW(specs, count));
    for (size_t i = 0; i < count; i++)
        specs[i] = kn_variant_spec(&variants[i]);
    kiln_status status = kiln_bundle_compile(bundle, context, specs, count, params);
    free(specs);
    return status == KILN_OK ? kiln_context_use_bundle(context, bundle) : status;
}

/* Leaves in the list those whose groups turn out to be too large, each as the next variant that an op would try. */
static kiln_status keep_unfit(kiln_context *context, kn_variant *variants, size_t *count)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count && variants[i].gpu; i++) {
        kiln_program *program = NULL;
        KN_TRY(kn_variant_try(&variants[i], &program, context, false));
        if (!program)
            variants[kept++] = variants[i];
    }
    *count = kept;
    return KILN_OK;
}

kiln_status kn_builtins_compile(kiln_bundle *bundle, kiln_context *context, kn_variant *variants, size_t count,
                                const kiln_compile_params *params)
{
    while (count > 0) {
        KN_TRY(compile_variants(bundle, context, variants, count, params));
        KN_TRY(keep_unfit(context, variants, &count));
    }
    return KILN_OK;
}

kiln_status kiln_bundle_compile_builtin(kiln_bundle *bundle, kiln_context *context, const kiln_compile_params *params)
{
    KN_REQUIRE("compile", context);
    kn_variant first = kn_variant_for(context, NULL, 0);
    kn_bytes list = {0};
    kn_builtins_list(&list, first.gpu, first.size, kiln_context_device(context)->has_double);
    kiln_status status = kn_bytes_status(&list);
    if (status == KILN_OK)
        status = kn_builtins_compile(bundle, context, (void *)list.data, list.size / sizeof(kn_variant), params);
    free(list.data);
    return status;
}
