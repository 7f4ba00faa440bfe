#include "ops/family.h"

#include <stdio.h>

enum {
    LARGE_LAUNCH_GROUPS = 64 /* enough work that sending it off at once costs nothing, and holding it back might */
};

static kn_kernels first_choice(kiln_context *context, const kn_builtin *builtin, bool wide_double)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    bool gpu = hints->family == KILN_FAMILY_GPU;
    return (kn_kernels){.gpu = gpu,
                        .wide_double = builtin->has_wide && wide_double,
                        .group = gpu ? hints->group_size : 1,
                        .vector_width = hints->vector_width,
                        .compute_units = kiln_context_device(context)->compute_units,
                        .slice_elements = hints->slice_elements,
                        .slice_products = hints->slice_products,
                        .loop_cap = kiln_context_device(context)->loop_cap};
}

static kiln_status get_variant(kn_kernels *kernels, kiln_context *context, const kn_builtin *builtin, bool no_wait)
{
    /* PoCL counts a compiler's warnings aloud on the application's standard error. */
    char options[64];
    snprintf(options, sizeof options, "-w -D%s=%u%s", kernels->gpu ? "GROUP" : "VEC",
             (unsigned)(kernels->gpu ? kernels->group : kernels->vector_width),
             kernels->wide_double ? " -DWIDE_DOUBLE" : "");
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.no_wait = no_wait;
    params.trust_value_sizes = true; /* the host and the kernels share one definition of each struct */
    return kiln_program_get(context, &kernels->program, kernels->gpu ? builtin->gpu : builtin->cpu, &params);
}

kiln_status kn_kernels_get(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin, bool wide_double)
{
    kiln_context *context = kiln_queue_context(queue);
    *kernels = first_choice(context, builtin, wide_double);
    kernels->queue = queue;
    if (!kernels->gpu)
        KN_TRY(kn_check_turns(kernels, builtin->cpu->name, UINT64_MAX));
    /* A kernel's own limit shows only once it is built: on Mali, one that needs many registers gets 64. */
    for (;;) {
        KN_TRY(get_variant(kernels, context, builtin, kiln_queue_no_wait(queue)));
        if (kernels->group == 1 || kernels->group <= kiln_program_max_group_size(kernels->program))
            return KILN_OK;
        kernels->group = kernels->group > 16 ? kernels->group / 4 : 1;
    }
}

kiln_status kn_kernels_prepare(kiln_context *context, const kn_builtin *builtin, bool wide_double)
{
    kn_kernels kernels = first_choice(context, builtin, wide_double);
    kiln_status status = get_variant(&kernels, context, builtin, true);
    return status == KILN_ERR_NOT_READY ? KILN_OK : status;
}

kiln_status kn_check_turns(const kn_kernels *kernels, const char *op, uint64_t turns)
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
    KN_TRY(kiln_program_kernel(kernels->program, &kernel, name));
    KN_TRY(kiln_launch(kernels->queue, kernel, kiln_range_groups(groups, kernels->group), args, arg_count));
    return kernels->gpu && groups >= LARGE_LAUNCH_GROUPS ? kiln_flush(kernels->queue) : KILN_OK;
}
