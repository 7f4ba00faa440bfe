#include "ops/family.h"

#include <stdio.h>

static kiln_status get_variant(kn_kernels *kernels, const kn_builtin *builtin)
{
    /* PoCL counts a compiler's warnings aloud on the application's standard error. */
    char options[64];
    snprintf(options, sizeof options, "-w -D%s=%u%s", kernels->gpu ? "GROUP" : "VEC",
             (unsigned)(kernels->gpu ? kernels->group : kernels->vector_width),
             kernels->wide_double ? " -DWIDE_DOUBLE" : "");
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    return kiln_program_get(kiln_queue_context(kernels->queue), &kernels->program,
                            kernels->gpu ? builtin->gpu : builtin->cpu, &params);
}

kiln_status kn_kernels_get(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin, bool wide_double)
{
    const kiln_context *context = kiln_queue_context(queue);
    const kiln_launch_hints *hints = kiln_context_hints(context);
    bool gpu = hints->family == KILN_FAMILY_GPU;
    *kernels = (kn_kernels){.queue = queue,
                            .gpu = gpu,
                            .wide_double = builtin->has_wide && wide_double,
                            .group = gpu ? hints->group_size : 1,
                            .vector_width = hints->vector_width,
                            .compute_units = kiln_context_device(context)->compute_units,
                            .slice_elements = hints->slice_elements};
    /* A kernel's own limit shows only once it is built: on Mali, one that needs many registers gets 64. */
    for (;;) {
        KN_TRY(get_variant(kernels, builtin));
        if (kernels->group == 1 || kernels->group <= kiln_program_max_group_size(kernels->program))
            return KILN_OK;
        kernels->group = kernels->group > 16 ? kernels->group / 4 : 1;
    }
}

kiln_status kn_kernels_launch(const kn_kernels *kernels, const char *name, uint64_t groups, const kiln_arg *args,
                              size_t arg_count)
{
    kiln_kernel *kernel = NULL;
    KN_TRY(kiln_program_kernel(kernels->program, &kernel, name));
    return kiln_launch(kernels->queue, kernel, kiln_range_groups(groups, kernels->group), args, arg_count);
}
