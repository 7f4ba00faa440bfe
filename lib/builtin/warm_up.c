/* Starts the builds of the ops' programs in the background. */
#include "builtin/builtin.h"

#include "ops/matmul/tile_configs.h"

#include <string.h>

/* Returns the nth program of all the ops, or NULL. */
static const kn_op_program *program_at(size_t index)
{
    for (size_t op = 0; op < kn_op_count; index -= kn_ops[op++]->program_count)
        if (index < kn_ops[op]->program_count)
            return &kn_ops[op]->programs[index];
    return NULL;
}

static bool serves(const kiln_context *context, const kn_op_program *program, size_t specialization, kiln_type type)
{
    if (!program->builtin->cpu && kiln_context_hints(context)->family == KILN_FAMILY_CPU)
        return false;
    /* Some kernels take f64 as integers, but no op accepts such a tensor on a device without double. */
    if (type == KILN_F64 && !kiln_context_device(context)->has_double && !program->takes_host_data)
        return false;
    if (!(program->builtin->specializations[specialization].types & KN_TYPE_BIT(type)))
        return false;
    if (program->usual_specialization)
        return specialization == program->usual_specialization(kiln_context_device(context));
    return kn_may_use_specialization(context, program, specialization);
}

static kiln_status warm_up_program(kiln_context *context, const kn_op_program *program, kiln_type type)
{
    for (size_t specialization = 0; specialization < program->builtin->specialization_count; specialization++) {
        for (size_t i = 0; i < KN_MAX(program->class_count, 1) && serves(context, program, specialization, type); i++) {
            kn_builtin_config config = kn_builtin_config_for(context, program->builtin, specialization);
            config.tile = program->classes ? kn_tile_config_chosen(context, &program->classes[i]) : NULL;
            kiln_status status = kn_builtin_config_try(&config, &(kiln_program *){NULL}, context, true);
            KILN_TRY(status == KILN_ERR_NOT_READY ? KILN_OK : status);
        }
    }
    return KILN_OK;
}

kiln_status kiln_warm_up(kiln_context *context)
{
    KN_REQUIRE("warm up", context);
    for (size_t i = 0; program_at(i); i++)
        KILN_TRY(warm_up_program(context, program_at(i), KILN_F32));
    return KILN_OK;
}

static kiln_status refuse_name(const char *name)
{
    kn_set_error("warm up: there is no op \"%s\"", name);
    for (size_t i = 0; program_at(i); i++)
        if (i == 0 || strcmp(program_at(i)->op, program_at(i - 1)->op) != 0)
            kn_set_error("%s%s %s", kiln_last_error(), i ? "," : "; there are", program_at(i)->op);
    return KILN_ERR_INVALID_ARGUMENT;
}

static kiln_status check_spec(const kiln_context *context, const kiln_op_spec *spec)
{
    KN_REQUIRE("warm up", spec->op);
    if (kiln_type_size(spec->type) == 0)
        return KN_INVALID("warm up: the type for %s is %d, which is not a kiln_type", spec->op, (int)spec->type);
    bool is_known = false;
    for (size_t i = 0; program_at(i); i++) {
        const kn_op_program *program = program_at(i);
        if (strcmp(program->op, spec->op) != 0)
            continue;
        is_known = true;
        for (size_t specialization = 0; specialization < program->builtin->specialization_count; specialization++)
            if (serves(context, program, specialization, spec->type))
                return KILN_OK;
    }
    if (!is_known)
        return refuse_name(spec->op);
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "warm up: %s does not take %s on %s", spec->op, kiln_type_name(spec->type),
                   kiln_context_device(context)->name);
}

static kiln_status warm_up_own_programs(kiln_context *context, const char *op, kiln_type type)
{
    for (size_t i = 0; program_at(i); i++)
        if (strcmp(program_at(i)->op, op) == 0)
            KILN_TRY(warm_up_program(context, program_at(i), type));
    return KILN_OK;
}

static kiln_status warm_up_op(kiln_context *context, const kiln_op_spec *spec)
{
    KILN_TRY(warm_up_own_programs(context, spec->op, spec->type));
    for (size_t i = 0; program_at(i); i++) {
        const kiln_op_spec *callee = &program_at(i)->callee;
        if (callee->op && strcmp(program_at(i)->op, spec->op) == 0)
            KILN_TRY(warm_up_own_programs(context, callee->op, callee->type ? callee->type : spec->type));
    }
    return KILN_OK;
}

kiln_status kiln_warm_up_ops(kiln_context *context, const kiln_op_spec *ops, size_t count)
{
    KN_REQUIRE("warm up", context);
    if (count > 0)
        KN_REQUIRE("warm up", ops);
    for (size_t i = 0; i < count; i++)
        KILN_TRY(check_spec(context, &ops[i]));
    for (size_t i = 0; i < count; i++)
        KILN_TRY(warm_up_op(context, &ops[i]));
    return KILN_OK;
}
