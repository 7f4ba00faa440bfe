/* What a driver's error means. Drivers use the same few codes for a refusal, a shortage and a dead device. The meaning
 * therefore follows from what was being done, and where that is not enough, from whether the device still works. */
#include "runtime/core/queue.h"

static bool is_shortage(cl_int error)
{
    return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
}

/* A GPU runs a fill as a kernel, so this covers both a launch and a transfer. */
static cl_int fill_and_read(const kiln_context *context, cl_command_queue queue)
{
    const kn_cl *cl = context->cl;
    const uint32_t sent = 0x6b696c6e;
    uint32_t received = 0;
    cl_int error = CL_SUCCESS;
    cl_mem word = cl->clCreateBuffer(context->handle, CL_MEM_READ_WRITE, sizeof sent, NULL, &error);
    if (error != CL_SUCCESS)
        return error;
    cl_event filled = NULL;
    error = cl->clEnqueueFillBuffer(queue, word, &sent, sizeof sent, 0, sizeof sent, 0, NULL, &filled);
    if (error == CL_SUCCESS) {
        error = cl->clEnqueueReadBuffer(queue, word, CL_TRUE, 0, sizeof received, &received, 0, NULL, NULL);
        cl_int state = kn_event_state(cl, filled);
        error = state < CL_COMPLETE ? state : error;
        cl->clReleaseEvent(filled);
    }
    cl->clReleaseMemObject(word);
    return error == CL_SUCCESS && received != sent ? CL_OUT_OF_RESOURCES : error;
}

/* Without a queue this creates one, so as not to wait behind other work. A driver that reports a lack of memory still
 * has its device. */
static bool device_works(const kiln_context *context, cl_command_queue queue)
{
    const kn_queue *default_queue = kn_handle_object(context->default_queue);
    if (!default_queue)
        return true; /* The context is being opened or closed, so it has no work to lose. */
    cl_int error = CL_SUCCESS;
    cl_command_queue own =
        queue ? NULL : context->cl->clCreateCommandQueue(context->handle, context->device.id, 0, &error);
    error = fill_and_read(context, queue ? queue : own ? own : default_queue->handle);
    if (own)
        context->cl->clReleaseCommandQueue(own);
    return error == CL_SUCCESS || is_shortage(error);
}

static kiln_status fail_as(kiln_context *context, kiln_status status, cl_int error, const char *doing)
{
    KILN_TRY(kn_context_check_process(context, doing));
    kn_cl_status(error, doing);
    if (status != KILN_ERR_DEVICE_LOST)
        return status;
    context->lost = true;
    return KN_FAIL(status, "%s, and %s is lost", kiln_last_error(), context->device.info.name);
}

/* After a reset, rusticl's reads and Intel's launches give CL_OUT_OF_RESOURCES, and clFinish may succeed. */
kiln_status kn_enqueue_status(kiln_context *context, cl_command_queue queue, cl_int error, const char *doing)
{
    if (error == CL_SUCCESS)
        return KILN_OK;
    bool is_dead = error == CL_OUT_OF_RESOURCES && !device_works(context, queue);
    return fail_as(context, is_dead ? KILN_ERR_DEVICE_LOST : kn_cl_status(error, doing), error, doing);
}

kiln_status kn_context_status(kiln_context *context, cl_int error, const char *doing)
{
    return kn_enqueue_status(context, NULL, error, doing);
}

/* CL_OUT_OF_RESOURCES is how NVIDIA, Intel and rusticl report a fault or a reset, after which no memory can be trusted.
 * With other codes the device may live on: AMD gives CL_INVALID_OPERATION for a kernel that it cannot dispatch, and
 * PoCL -1 for one that it cannot link. */
kiln_status kn_execution_status(kiln_context *context, cl_int error, const char *doing)
{
    if (error == CL_SUCCESS || is_shortage(error))
        return kn_cl_status(error, doing);
    KILN_TRY(kn_context_check_process(context, doing));
    if (error == CL_OUT_OF_RESOURCES || error == CL_INVALID_COMMAND_QUEUE || !device_works(context, NULL))
        return fail_as(context, KILN_ERR_DEVICE_LOST, error, doing);
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the driver could not run it, and reports error %d", doing, (int)error);
}

/* A compiler's refusal is -66 on AMD, -9999 on NVIDIA, CL_INVALID_KERNEL as the kernels are created on Apple and Intel,
 * and on Intel also CL_OUT_OF_RESOURCES with a log. */
kiln_status kn_build_status(kiln_context *context, cl_int error, bool has_log, const char *doing)
{
    kiln_status status = kn_cl_status(error, doing);
    if (status == KILN_OK || status == KILN_ERR_BUILD_FAILED || is_shortage(error))
        return status;
    if (!device_works(context, NULL))
        status = KILN_ERR_DEVICE_LOST;
    else if (error != CL_OUT_OF_RESOURCES || has_log)
        status = KILN_ERR_BUILD_FAILED;
    return fail_as(context, status, error, doing);
}
