#include "ops/common/family.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGE_LAUNCH_GROUPS = 64 /* enough work that sending it off at once costs nothing, and holding it back might */
};

const kn_specialization kn_plain_specialization = {"", false, true};

const kn_specialization kn_type_specializations[KN_TYPE_COUNT] = {
    {"-DTYPE_U8", false, false},  {"-DTYPE_I8", false, false},  {"-DTYPE_U16", false, false},
    {"-DTYPE_I16", false, false}, {"-DTYPE_U32", false, false}, {"-DTYPE_I32", false, false},
    {"-DTYPE_U64", false, false}, {"-DTYPE_I64", false, false}, {"-DTYPE_F16", false, false},
    {"-DTYPE_F32", false, true},  {"-DTYPE_F64", true, false}};

kn_variant kn_variant_for(const kiln_context *context, const kn_builtin *builtin, size_t specialization)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    bool gpu = hints->family == KILN_FAMILY_GPU;
    const kiln_device_info *device = kiln_context_device(context);
    return (kn_variant){.builtin = builtin,
                        .specialization = specialization,
                        .gpu = gpu,
                        .size = gpu ? hints->group_size : hints->vector_width,
                        .sub_groups = hints->sub_groups,
                        .slow_fma = device->kind == KILN_DEVICE_CPU && KN_EMULATES_FMA(device->vector_width),
                        .is_opencl_2 = strncmp(device->opencl_version, "OpenCL 2.", 9) == 0};
}

bool kn_variant_uses_sub_groups(const kn_variant *variant)
{
    kiln_sub_groups least = variant->builtin->sub_groups;
    return variant->gpu && variant->size > 1 && least != KILN_SUB_GROUPS_NONE && variant->sub_groups >= least;
}

/* cl/common/sub_groups.h reads the defines. */
static void add_sub_group_options(kn_variant *variant)
{
    bool intel = variant->sub_groups == KILN_SUB_GROUPS_INTEL;
    const char *language = variant->is_opencl_2 ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
    const char *shuffle = intel ? "-DSHUFFLE_XOR=intel_sub_group_shuffle_xor" : "-DSHUFFLE_XOR=sub_group_shuffle_xor";
    size_t length = strlen(variant->options);
    snprintf(variant->options + length, sizeof variant->options - length, " -DSUB_GROUPS %s %s", intel ? "" : language,
             variant->builtin->sub_groups == KILN_SUB_GROUPS_KHR ? "" : shuffle);
}

kiln_program_spec kn_variant_spec(kn_variant *variant)
{
    /* PoCL counts a compiler's warnings aloud on the application's standard error. */
    snprintf(variant->options, sizeof variant->options, "-w -D%s=%u %s %s%s", variant->gpu ? "GROUP" : "VEC",
             (unsigned)variant->size, variant->builtin->specializations[variant->specialization].defines,
             variant->form ? variant->form->defines : "", variant->slow_fma ? " -DSLOW_FMA" : "");
    if (kn_variant_uses_sub_groups(variant))
        add_sub_group_options(variant);
    variant->params = (kiln_program_params)KILN_PROGRAM_PARAMS_INIT;
    variant->params.options = variant->options;
    variant->params.group[0] = variant->gpu ? variant->size : 1;
    variant->params.small_ranges = !variant->gpu && variant->builtin->few_cpu_items;
    variant->params.static_source = true;
    variant->params.trust_value_sizes = true; /* the host and the kernels share one definition of each struct */
    return (kiln_program_spec){variant->gpu ? variant->builtin->gpu : variant->builtin->cpu, &variant->params};
}

kiln_status kn_variant_try(kn_variant *variant, kiln_program **program, kiln_context *context, bool no_wait)
{
    kiln_program_spec spec = kn_variant_spec(variant);
    variant->params.no_wait = no_wait;
    kiln_status status = kiln_program_get(context, program, spec.source, spec.params);
    if (status == KILN_ERR_BUILD_FAILED && kn_variant_uses_sub_groups(variant)) {
        variant->sub_groups = KILN_SUB_GROUPS_NONE;
        return KILN_OK;
    }
    size_t group = spec.params->group[0];
    bool too_large =
        status == KILN_OK ? group > kiln_program_max_group_size(*program) : status == KILN_ERR_BUILD_FAILED;
    if (!too_large || group == 1)
        return status;
    *program = NULL;
    variant->size = variant->size > 16 ? variant->size / 4 : 1;
    return KILN_OK;
}

kiln_status kn_kernels_get(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin, size_t specialization)
{
    return kn_kernels_get_tiled(kernels, queue, builtin, specialization, NULL);
}

kiln_status kn_kernels_get_tiled(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin,
                                 size_t specialization, const kn_tile_config *form)
{
    kiln_context *context = kiln_queue_context(queue);
    const kiln_launch_hints *hints = kiln_context_hints(context);
    kn_variant variant = kn_variant_for(context, builtin, specialization);
    variant.form = form;
    *kernels = (kn_kernels){.queue = queue,
                            .form = form,
                            .gpu = variant.gpu,
                            .vector_width = hints->vector_width,
                            .compute_units = kiln_context_device(context)->compute_units,
                            .slice_elements = hints->slice_elements,
                            .slice_products = hints->slice_products,
                            .loop_cap = kiln_context_device(context)->loop_cap};
    if (!kernels->gpu)
        KILN_TRY(kn_check_iterations(kernels, builtin->cpu->name, UINT64_MAX));
    while (!kernels->program)
        KILN_TRY(kn_variant_try(&variant, &kernels->program, context, kiln_queue_no_wait(queue)));
    kernels->group = variant.gpu ? variant.size : 1;
    return KILN_OK;
}

kiln_status kn_check_iterations(const kn_kernels *kernels, const char *op, uint64_t turns)
{
    if (kernels->loop_cap && turns > kernels->loop_cap)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s: this needs longer loops than the driver runs; it ends them after %u turns", op,
                       (unsigned)kernels->loop_cap);
    return KILN_OK;
}

kiln_status kn_kernels_launch(const kn_kernels *kernels, const char *name, uint64_t groups, const kiln_arg *args,
                              size_t arg_count)
{
    kiln_kernel *kernel = NULL;
    KILN_TRY(kiln_program_kernel(kernels->program, &kernel, name));
    KILN_TRY(kiln_launch(kernels->queue, kernel, kiln_range_groups(groups, kernels->group), args, arg_count));
    return kernels->gpu && groups >= LARGE_LAUNCH_GROUPS ? kiln_flush(kernels->queue) : KILN_OK;
}
