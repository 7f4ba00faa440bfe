#include "ops/common/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A launch this large is flushed at once: that costs nothing, and holding it back might. */
    LARGE_LAUNCH_GROUPS = 64
};

const kn_specialization kn_plain_specialization = {"", false, KN_TYPE_BIT(KILN_F32)};

/* Mesa 22.3 hands a function the caller's own struct in place of a copy, and 25.0 does not. Direct3D's OpenCL is built
 * on Mesa's compiler, and does not tell its version. */
static bool may_share_struct_arguments(const kiln_device_info *device)
{
    return strcmp(device->platform, "OpenCLOn12") == 0 ||
           (strcmp(device->platform, "rusticl") == 0 && strtol(device->driver_version, NULL, 10) < 25);
}

/* llvmpipe 25 and 26 do not inline every function, and their compiler crashes on some of the calls that remain. */
static bool keeps_calls(const kiln_device_info *device)
{
    return strncmp(device->name, "llvmpipe", strlen("llvmpipe")) == 0;
}

kn_builtin_config kn_builtin_config_for(const kiln_context *context, const kn_builtin *builtin, size_t specialization)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    bool gpu = hints->family == KILN_FAMILY_GPU;
    const kiln_device_info *device = kiln_context_device(context);
    return (kn_builtin_config){.builtin = builtin,
                               .specialization = specialization,
                               .gpu = gpu,
                               .size = gpu ? hints->group_size : hints->vector_width,
                               .sub_groups = hints->sub_groups,
                               .slow_fma = !device->has_fma,
                               .inlines_early = gpu && (may_share_struct_arguments(device) || keeps_calls(device)),
                               .is_opencl_2 = strncmp(device->opencl_version, "OpenCL 2.", 9) == 0};
}

bool kn_builtin_config_uses_sub_groups(const kn_builtin_config *config)
{
    kiln_sub_groups least = config->builtin->sub_groups;
    return config->gpu && config->size > 1 && least != KILN_SUB_GROUPS_NONE && config->sub_groups >= least;
}

/* cl/common/sub_groups.h reads the defines. */
static void add_sub_group_options(kn_builtin_config *config)
{
    bool intel = config->sub_groups == KILN_SUB_GROUPS_INTEL;
    const char *language = config->is_opencl_2 ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
    const char *shuffle = intel ? "-DSHUFFLE_XOR=intel_sub_group_shuffle_xor" : "-DSHUFFLE_XOR=sub_group_shuffle_xor";
    size_t length = strlen(config->options);
    snprintf(config->options + length, sizeof config->options - length, " -DSUB_GROUPS %s %s", intel ? "" : language,
             config->builtin->sub_groups == KILN_SUB_GROUPS_KHR ? "" : shuffle);
}

kiln_program_spec kn_builtin_config_spec(kn_builtin_config *config)
{
    if (config->tile && config->tile->largest_group)
        config->size = KN_MIN(config->size, config->tile->largest_group);
    /* PoCL counts a compiler's warnings aloud on the application's standard error. */
    snprintf(config->options, sizeof config->options, "-w -D%s=%u %s %s%s%s", config->gpu ? "GROUP" : "VEC",
             (unsigned)config->size, config->builtin->specializations[config->specialization].defines,
             config->tile ? config->tile->defines : "", config->slow_fma ? " -DSLOW_FMA" : "",
             config->inlines_early ? " -DINLINE_EARLY" : "");
    if (kn_builtin_config_uses_sub_groups(config))
        add_sub_group_options(config);
    config->params = (kiln_program_params)KILN_PROGRAM_PARAMS_INIT;
    config->params.options = config->options;
    config->params.group[0] = config->gpu ? config->size : 1;
    config->params.small_ranges = !config->gpu && config->builtin->few_cpu_items;
    config->params.static_source = true;
    config->params.trusted = true;
    config->params.no_verify = true;         /* An op is verified as a whole; see check.h. */
    config->params.trust_value_sizes = true; /* The host and the kernels share one definition of each struct. */
    return (kiln_program_spec){config->gpu ? config->builtin->gpu : config->builtin->cpu, &config->params};
}

kiln_status kn_builtin_config_try(kn_builtin_config *config, kiln_program **program, kiln_context *context,
                                  bool no_wait)
{
    kiln_program_spec spec = kn_builtin_config_spec(config);
    config->params.no_wait = no_wait;
    kiln_status status = kiln_program_get(context, program, spec.source, spec.params);
    if (status == KILN_ERR_BUILD_FAILED && kn_builtin_config_uses_sub_groups(config)) {
        config->sub_groups = KILN_SUB_GROUPS_NONE;
        return KILN_OK;
    }
    size_t group = spec.params->group[0];
    bool too_large =
        status == KILN_OK ? group > kiln_program_max_group_size(*program) : status == KILN_ERR_BUILD_FAILED;
    if (!too_large || group == 1)
        return status;
    *program = NULL;
    config->size = config->size > 16 ? config->size / 4 : 1;
    return KILN_OK;
}

kiln_status kn_kernels_get(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin, size_t specialization)
{
    return kn_kernels_get_tiled(kernels, queue, builtin, specialization, NULL);
}

kiln_status kn_kernels_get_tiled(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin,
                                 size_t specialization, const kn_tile_config *tile)
{
    kiln_context *context = kiln_queue_context(queue);
    const kiln_launch_hints *hints = kiln_context_hints(context);
    kn_builtin_config config = kn_builtin_config_for(context, builtin, specialization);
    config.tile = tile;
    *kernels = (kn_kernels){.queue = queue,
                            .tile = tile,
                            .gpu = config.gpu,
                            .vector_width = hints->vector_width,
                            .compute_units = kiln_context_device(context)->compute_units,
                            .filling_groups = hints->filling_groups,
                            .loop_cap = kiln_context_device(context)->loop_cap};
    if (!kernels->gpu)
        KILN_TRY(kn_check_iterations(kernels, builtin->cpu->name, UINT64_MAX));
    while (!kernels->program)
        KILN_TRY(kn_builtin_config_try(&config, &kernels->program, context, kiln_queue_no_wait(queue)));
    kernels->group = config.gpu ? config.size : 1;
    kn_kernels_update_slices(kernels);
    return KILN_OK;
}

void kn_kernels_update_slices(kn_kernels *kernels)
{
    const kiln_context *context = kiln_queue_context(kernels->queue);
    const kiln_launch_hints *hints = kiln_context_hints(context);
    kernels->slice_elements = hints->slice_elements;
    kernels->slice_products = hints->slice_products;
    /* The hints allow for a kernel that runs at half of the device's speed. */
    double slowdown =
        kiln_context_device(context)->kind == KILN_DEVICE_CPU ? 1 : kiln_program_pace(kernels->program) / 2;
    if (slowdown > 1) {
        kernels->slice_elements = (uint32_t)(kernels->slice_elements / slowdown) + 1;
        kernels->slice_products = (uint64_t)((double)kernels->slice_products / slowdown) + 1;
    }
}

kiln_status kn_check_iterations(const kn_kernels *kernels, const char *op, uint64_t iterations)
{
    if (kernels->loop_cap && iterations > kernels->loop_cap)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s: this needs longer loops than the driver runs; it ends them after %u iterations", op,
                       (unsigned)kernels->loop_cap);
    return KILN_OK;
}

static double seconds_at_full_speed(const kn_kernels *kernels, kn_slice work)
{
    const kiln_device_info *device = kiln_context_device(kiln_queue_context(kernels->queue));
    if (device->kind == KILN_DEVICE_CPU || device->speed.flops <= 0)
        return 0;
    return KN_MAX(KILN_SLICE_ELEMENT_BYTES * (double)work.elements / device->speed.bandwidth,
                  2 * (double)work.products / device->speed.flops);
}

kiln_status kn_kernels_launch_slice(const kn_kernels *kernels, kn_slice work, const char *name, uint64_t groups,
                                    const kiln_arg *args, size_t arg_count)
{
    kiln_kernel *kernel = NULL;
    KILN_TRY(kiln_program_kernel(kernels->program, &kernel, name));
    double seconds = kernels->gpu && (work.elements || work.products) ? seconds_at_full_speed(kernels, work) : 0;
    KILN_TRY(
        kiln_launch_paced(kernels->queue, kernel, kiln_range_groups(groups, kernels->group), args, arg_count, seconds));
    return kernels->gpu && groups >= LARGE_LAUNCH_GROUPS ? kiln_flush(kernels->queue) : KILN_OK;
}

kiln_status kn_kernels_launch(const kn_kernels *kernels, const char *name, uint64_t groups, const kiln_arg *args,
                              size_t arg_count)
{
    return kn_kernels_launch_slice(kernels, (kn_slice){0}, name, groups, args, arg_count);
}
