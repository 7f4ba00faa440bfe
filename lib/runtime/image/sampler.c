/* Creating and destroying samplers. */
#include "base/arith.h"
#include "base/memory.h"
#include "runtime/core/queue.h"
#include "runtime/image/image.h"

enum {
    KNOWN_FLAGS = KILN_SAMPLE_LINEAR | KILN_SAMPLE_NORMALIZED
};

static const cl_addressing_mode modes[] = {
    [KILN_ADDRESS_EDGE] = CL_ADDRESS_CLAMP_TO_EDGE, [KILN_ADDRESS_BORDER] = CL_ADDRESS_CLAMP,
    [KILN_ADDRESS_REPEAT] = CL_ADDRESS_REPEAT,      [KILN_ADDRESS_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT,
    [KILN_ADDRESS_NONE] = CL_ADDRESS_NONE,
};

static kiln_status check_params(const kiln_sampler_params *params)
{
    if ((size_t)params->addressing >= KN_COUNT_OF(modes))
        return KN_INVALID("create sampler: addressing %d is not a kiln_addressing", (int)params->addressing);
    if (params->flags & ~(unsigned)KNOWN_FLAGS)
        return KN_INVALID("create sampler: flags is 0x%x, which has unknown flags", params->flags);
    /* OpenCL leaves this undefined, and not every driver refuses it. */
    bool wraps = params->addressing == KILN_ADDRESS_REPEAT || params->addressing == KILN_ADDRESS_MIRROR;
    if (wraps && !(params->flags & KILN_SAMPLE_NORMALIZED))
        return KN_INVALID("create sampler: addressing that repeats or mirrors needs KILN_SAMPLE_NORMALIZED");
    return KILN_OK;
}

kiln_status kiln_sampler_create(kiln_context *context, kiln_sampler **sampler, const kiln_sampler_params *params)
{
    KN_REQUIRE("create sampler", sampler);
    *sampler = NULL;
    KILN_TRY(kn_images_check(context, "create sampler"));
    kiln_sampler_params resolved = KILN_SAMPLER_PARAMS_INIT;
    KILN_TRY(kn_take_params("create sampler", &resolved, params));
    KILN_TRY(check_params(&resolved));
    cl_bool normalized = resolved.flags & KILN_SAMPLE_NORMALIZED ? CL_TRUE : CL_FALSE;
    cl_filter_mode filter = resolved.flags & KILN_SAMPLE_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    cl_int error = CL_SUCCESS;
    cl_sampler handle =
        context->cl->clCreateSampler(context->handle, normalized, modes[resolved.addressing], filter, &error);
    KILN_TRY(kn_context_status(context, error, "create sampler"));
    kn_sampler *made = kn_handle_object(*sampler = kn_handle_create(sizeof *made));
    if (!made) {
        context->cl->clReleaseSampler(handle);
        return KILN_ERR_OUT_OF_MEMORY;
    }
    *made = (kn_sampler){.self = *sampler, .context = context, .handle = handle, .params = resolved};
    kn_context_own(context, &context->samplers, &made->link);
    return KILN_OK;
}

void kiln_sampler_destroy(kiln_sampler **sampler)
{
    kn_sampler *ended = NULL;
    KN_END_HANDLE(ended, sampler);
    if (!ended)
        return;
    /* Not every driver keeps a sampler alive for the launches that are queued with it. */
    kn_queues_finish(ended->context);
    kn_context_disown(ended->context, &ended->link);
    ended->context->cl->clReleaseSampler(ended->handle);
    free(ended);
}
