/* Getting a program on the host device, where it is host code that was compiled with the application. */
#include "runtime/host/registry.h"
#include "runtime/program/program.h"

static kn_parameter convert_parameter(const host_parameter *given, uint64_t bytes)
{
    static const kn_parameter_kind kinds[] = {[HOST_TAKES_BUFFER] = KN_TAKES_BUFFER,
                                              [HOST_TAKES_CONSTANT_BUFFER] = KN_TAKES_BUFFER,
                                              [HOST_TAKES_LOCAL] = KN_TAKES_LOCAL,
                                              [HOST_TAKES_READ_ONLY_IMAGE] = KN_TAKES_READ_ONLY_IMAGE,
                                              [HOST_TAKES_WRITE_ONLY_IMAGE] = KN_TAKES_WRITE_ONLY_IMAGE,
                                              [HOST_TAKES_READ_WRITE_IMAGE] = KN_TAKES_READ_WRITE_IMAGE,
                                              [HOST_TAKES_SAMPLER] = KN_TAKES_SAMPLER,
                                              [HOST_TAKES_INTEGER] = KN_TAKES_INTEGERS,
                                              [HOST_TAKES_FLOAT] = KN_TAKES_FLOAT,
                                              [HOST_TAKES_VALUE] = KN_TAKES_VALUE};
    kn_parameter parameter = {.kind = kinds[given->takes]};
    snprintf(parameter.name, sizeof parameter.name, "%s", given->name);
    snprintf(parameter.type, sizeof parameter.type, "%s", given->type);
    if (given->takes == HOST_TAKES_VALUE)
        kn_parameter_classify(&parameter, KN_TAKES_VALUE, "none");
    parameter.bytes = (uint32_t)bytes;
    return parameter;
}

static kiln_status take_signatures(kn_executable *executable, const host_build *build)
{
    for (const host_kernel *given = build->kernels; given < build->kernels + build->kernel_count; given++) {
        kiln_kernel *kernel = kn_executable_kernel(executable, given->name);
        for (uint32_t i = 0; i < given->parameter_count; i++)
            kernel->parameters[i] = convert_parameter(&given->parameters[i], given->sizes[HOST_PARAMETER_BYTES + i]);
    }
    KILN_TRY(kn_copy_text(&executable->log, *build->log ? build->log : NULL));
    return kn_executable_fill_infos(executable);
}

kiln_status kn_executable_load_host(kn_executable *executable, kiln_context *context, const kn_build_key *build_key)
{
    const host_build *build = NULL;
    kiln_status status = kn_host_find(&build, build_key);
    if (status != KILN_OK)
        return status == KILN_ERR_NO_DEVICE ? kn_context_advise_driver(context) : status;
    cl_int error = CL_SUCCESS;
    executable->handle = kn_host_program_create(context->handle, build, &error);
    if (error == CL_SUCCESS)
        error = context->cl->clBuildProgram(executable->handle, 1, &context->device.id, build_key->options, NULL, NULL);
    KILN_TRY(kn_executable_finish(executable, context, error, ""));
    status = take_signatures(executable, build);
    if (status != KILN_OK)
        kn_executable_release(executable, context);
    return status;
}
