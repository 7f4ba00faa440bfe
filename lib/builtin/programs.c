/* Lists the programs of every op, and compiles them into a bundle. */
#include "builtin/builtin.h"

#include "ops/matmul/tile_configs.h"

#include <kiln/ops.h>

/* With no device to ask, the gpu family may use any tile configuration. A stored choice can be lost, so the default
 * stays beside it. */
static bool may_use_tile(kiln_context *context, const kn_op_program *program, const kn_builtin_config *config)
{
    if (!context)
        return config->gpu || config->tile == kn_tile_config_default_cpu(config->size);
    for (size_t i = 0; i < program->class_count; i++)
        if (config->tile == kn_tile_config_default(context, &program->classes[i]) ||
            config->tile == kn_tile_config_chosen(context, &program->classes[i]))
            return true;
    return false;
}

bool kn_may_use_specialization(const kiln_context *context, const kn_op_program *program, size_t specialization)
{
    if (!context)
        return true;
    bool has_double = kiln_context_device(context)->has_double;
    return program->builtin->specializations[specialization].needs_double ? has_double
                                                                          : !has_double || !program->prefers_double;
}

static void list_program(kn_bytes *configs, kiln_context *context, const kn_op_program *program,
                         kn_builtin_config config)
{
    if (!config.gpu && !program->builtin->cpu)
        return;
    config.builtin = program->builtin;
    for (; config.specialization < program->builtin->specialization_count; config.specialization++) {
        if (!kn_may_use_specialization(context, program, config.specialization))
            continue;
        if (program->class_count == 0)
            kn_bytes_append(configs, &config, sizeof config);
        for (size_t i = 0;
             program->class_count > 0 && (config.tile = kn_tile_config_at(config.gpu, program->classes, i)); i++)
            if (may_use_tile(context, program, &config))
                kn_bytes_append(configs, &config, sizeof config);
    }
}

/* `config` has the family and the size. The slowest programs come first, so that parallel builds end together. */
static void list_configs(kn_bytes *configs, kiln_context *context, kn_builtin_config config)
{
    for (size_t op = kn_op_count; op-- > 0;)
        for (size_t i = kn_ops[op]->program_count; i-- > 0;)
            list_program(configs, context, &kn_ops[op]->programs[i], config);
}

void kn_builtins_list_for(kn_bytes *configs, kiln_context *context)
{
    list_configs(configs, context, kn_builtin_config_for(context, NULL, 0));
}

struct kiln_builtin_list {
    kn_bytes configs; /* The programs point into this array of kn_builtin_config. */
    kiln_builtin_program *programs;
    size_t count;
};

static kiln_status check_hints(kiln_family family, uint32_t size, kiln_sub_groups sub_groups)
{
    if (family != KILN_FAMILY_CPU && family != KILN_FAMILY_GPU)
        return KN_INVALID("list programs: the family is %d; it must be cpu or gpu", (int)family);
    if (family == KILN_FAMILY_CPU && size != 4 && size != 8 && size != 16)
        return KN_INVALID("list programs: the vector width is %u; it must be 4, 8 or 16", (unsigned)size);
    if (family == KILN_FAMILY_GPU && size != 256 && size != 64 && size != 16 && size != 1)
        return KN_INVALID("list programs: the group size is %u; it must be 256, 64, 16 or 1", (unsigned)size);
    if ((unsigned)sub_groups > KILN_SUB_GROUPS_INTEL)
        return KN_INVALID("list programs: %d is not a kiln_sub_groups", (int)sub_groups);
    return KILN_OK;
}

static kiln_status describe_programs(kiln_builtin_list *list)
{
    KILN_TRY(kn_bytes_status(&list->configs));
    list->count = list->configs.size / sizeof(kn_builtin_config);
    KILN_TRY(KN_NEW(list->programs, list->count));
    kn_builtin_config *config = (void *)list->configs.data;
    for (size_t i = 0; i < list->count; i++, config++)
        list->programs[i] = (kiln_builtin_program){
            .spec = kn_builtin_config_spec(config),
            .needs_double = config->builtin->specializations[config->specialization].needs_double,
            .needs_sub_groups = kn_builtin_config_uses_sub_groups(config)};
    return KILN_OK;
}

kiln_status kiln_builtin_list_create(kiln_builtin_list **list, kiln_family family, uint32_t size,
                                     kiln_sub_groups sub_groups)
{
    KN_REQUIRE("list programs", list);
    *list = NULL;
    KILN_TRY(check_hints(family, size, sub_groups));
    KILN_TRY(KN_NEW(*list, 1));
    list_configs(&(*list)->configs, NULL,
                 (kn_builtin_config){.gpu = family == KILN_FAMILY_GPU, .size = size, .sub_groups = sub_groups});
    kiln_status status = describe_programs(*list);
    if (status != KILN_OK)
        kiln_builtin_list_destroy(list);
    return status;
}

void kiln_builtin_list_destroy(kiln_builtin_list **list)
{
    if (!list || !*list)
        return;
    free((*list)->configs.data);
    free((*list)->programs);
    free(*list);
    *list = NULL;
}

size_t kiln_builtin_list_count(const kiln_builtin_list *list)
{
    return list ? list->count : 0;
}

const kiln_builtin_program *kiln_builtin_list_at(const kiln_builtin_list *list, size_t index)
{
    return index < kiln_builtin_list_count(list) ? &list->programs[index] : NULL;
}

static kiln_status compile_configs(kiln_bundle *bundle, kiln_context *context, kn_builtin_config *configs, size_t count,
                                   const kiln_compile_params *params)
{
    kiln_program_spec *specs = NULL;
    KILN_TRY(KN_NEW(specs, count));
    for (size_t i = 0; i < count; i++)
        specs[i] = kn_builtin_config_spec(&configs[i]);
    kiln_status status = kiln_bundle_compile(bundle, context, specs, count, params);
    free(specs);
    return status == KILN_OK ? kiln_context_use_bundle(context, bundle) : status;
}

/* Keeps in the list those whose groups turn out to be too large, each as the next configuration that an op would
 * try. */
static kiln_status keep_unfit(kiln_context *context, kn_builtin_config *configs, size_t *count)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count && configs[i].gpu; i++) {
        kiln_program *program = NULL;
        KILN_TRY(kn_builtin_config_try(&configs[i], &program, context, false));
        if (!program)
            configs[kept++] = configs[i];
    }
    *count = kept;
    return KILN_OK;
}

/* Tells whether any of the configurations used sub-groups. */
static bool drop_sub_groups(kn_builtin_config *configs, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        any |= kn_builtin_config_uses_sub_groups(&configs[i]);
        configs[i].sub_groups = KILN_SUB_GROUPS_NONE;
    }
    return any;
}

kiln_status kn_builtins_compile(kiln_bundle *bundle, kiln_context *context, kn_builtin_config *configs, size_t count,
                                const kiln_compile_params *params)
{
    while (count > 0) {
        kiln_status status = compile_configs(bundle, context, configs, count, params);
        if (status == KILN_ERR_BUILD_FAILED && drop_sub_groups(configs, count))
            continue;
        KILN_TRY(status);
        KILN_TRY(keep_unfit(context, configs, &count));
    }
    return KILN_OK;
}

kiln_status kiln_bundle_compile_builtin(kiln_bundle *bundle, kiln_context *context, const kiln_compile_params *params)
{
    KN_REQUIRE("compile", context);
    kiln_compile_params resolved = KILN_COMPILE_PARAMS_INIT;
    KILN_TRY(kn_take_params("compile", &resolved, params));
    resolved.report = NULL;
    kn_bytes list = {0};
    kn_builtins_list_for(&list, context);
    kiln_status status = kn_bytes_status(&list);
    if (status == KILN_OK)
        status =
            kn_builtins_compile(bundle, context, (void *)list.data, list.size / sizeof(kn_builtin_config), &resolved);
    free(list.data);
    return status;
}
