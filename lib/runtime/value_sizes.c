/* The sizes of the structs and typedefs that kernels take by value. A driver names such a type but not its size, and
 * PoCL accepts any; so the source is compiled once more, with a kernel that reports each sizeof. */
#include "runtime/program.h"

/* The nth unmeasured parameter of the program, or NULL. */
static kn_parameter *unmeasured(const kn_executable *executable, size_t nth)
{
    for (size_t k = 0; k < executable->kernel_count; k++)
        for (cl_uint i = 0; i < executable->kernels[k].arg_count; i++)
            if (kn_parameter_is_unmeasured(&executable->kernels[k].parameters[i]) && nth-- == 0)
                return &executable->kernels[k].parameters[i];
    return NULL;
}

/* It runs on a queue of its own, straight on the driver: the program is not one of the context's. */
static cl_int run(const kiln_context *context, cl_kernel kernel, uint32_t *sizes, size_t bytes)
{
    const kn_cl *cl = context->cl;
    const size_t one = 1;
    cl_int error = CL_SUCCESS;
    cl_command_queue queue = cl->clCreateCommandQueue(context->handle, context->device.id, 0, &error);
    if (error != CL_SUCCESS)
        return error;
    cl_mem out = cl->clCreateBuffer(context->handle, CL_MEM_READ_WRITE, bytes, NULL, &error);
    if (error == CL_SUCCESS) {
        error = cl->clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
        if (error == CL_SUCCESS)
            error = cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
        if (error == CL_SUCCESS)
            error = cl->clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, sizes, 0, NULL, NULL);
        cl->clReleaseMemObject(out);
    }
    cl->clReleaseCommandQueue(queue);
    return error;
}

static kiln_status take_sizes(const kn_executable *executable, const kn_executable *measurer, kiln_context *context,
                              size_t count)
{
    const kiln_kernel *kernel = kn_executable_kernel(measurer, "kiln_value_sizes");
    if (!kernel)
        return KN_FAIL(KILN_ERR_BUILD_FAILED, "the source hides what is added to its end");
    uint32_t *sizes = NULL;
    KILN_TRY(KN_NEW(sizes, count));
    kiln_status status =
        kn_context_status(context, run(context, kernel->handle, sizes, count * sizeof *sizes), "measure types");
    /* From the last, since each that is filled in leaves the list. */
    while (status == KILN_OK && count-- > 0)
        unmeasured(executable, count)->bytes = sizes[count];
    free(sizes);
    return status;
}

kiln_status kn_measure_values(kn_executable *executable, kiln_context *context, const kn_recipe *recipe)
{
    if (recipe->trust_value_sizes || !unmeasured(executable, 0))
        return KILN_OK;
    kn_bytes text = {0};
    kn_recipe_print(&text, recipe);
    kn_bytes_print(&text, "\n\n__kernel void kiln_value_sizes(__global unsigned *kiln_sizes)\n{\n");
    size_t count = 0;
    for (; unmeasured(executable, count); count++)
        kn_bytes_print(&text, "    kiln_sizes[%zu] = sizeof(%s);\n", count, unmeasured(executable, count)->type);
    kn_bytes_print(&text, "}\n");

    kn_executable measurer = {0};
    kiln_status status = kn_executable_build(&measurer, context, &text, recipe->options);
    if (status == KILN_OK)
        status = take_sizes(executable, &measurer, context, count);
    kn_executable_release(&measurer, context);
    free(text.data);
    if (status == KILN_ERR_BUILD_FAILED)
        kn_log(&context->logger, KILN_LOG_WARN, "the sizes of struct arguments will not be checked: %s",
               kiln_last_error());
    return status == KILN_ERR_BUILD_FAILED ? KILN_OK : status;
}
