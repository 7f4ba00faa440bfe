/* The sizes of the structs and typedefs that kernels take by value. A driver names such a type but does not
 * describe it, and PoCL accepts any size. Kiln reads plain typedefs and enums from the source. For the rest, the
 * source is compiled once more, with a kernel that reports each size, and whether the type is an integer or a float. */
#include "runtime/core/buffer.h"
#include "runtime/program/program.h"

enum {
    /* These are results of __builtin_classify_type. */
    INTEGER_TYPE_CLASS = 1,
    REAL_TYPE_CLASS = 8,
    TYPE_CLASS_BITS = 5
};

/* Appends an expression for the size and the class of a type. Only clang can say what a typedef stands for, and every
 * known driver's compiler is built on it. */
static void print_measure(kn_bytes *text, const kn_parameter *parameter)
{
    kn_bytes_print(text, "sizeof(%s) << %d\n#ifdef __clang__\n| (__builtin_classify_type(*(%s *)0) & %d)\n#endif\n",
                   parameter->type, TYPE_CLASS_BITS, parameter->type, (1 << TYPE_CLASS_BITS) - 1);
}

static void take_measure(kn_parameter *parameter, uint32_t value)
{
    uint32_t type_class = value % (1 << TYPE_CLASS_BITS);
    parameter->bytes = value >> TYPE_CLASS_BITS;
    if (type_class == INTEGER_TYPE_CLASS || type_class == REAL_TYPE_CLASS)
        parameter->kind = type_class == INTEGER_TYPE_CLASS ? KN_TAKES_INTEGERS : KN_TAKES_FLOAT;
}

/* Returns the nth unmeasured parameter of the program, or NULL. */
static kn_parameter *unmeasured(const kn_executable *executable, size_t nth)
{
    for (size_t k = 0; k < executable->kernel_count; k++)
        for (cl_uint i = 0; i < executable->kernels[k].arg_count; i++)
            if (kn_parameter_is_unmeasured(&executable->kernels[k].parameters[i]) && nth-- == 0)
                return &executable->kernels[k].parameters[i];
    return NULL;
}

static kiln_status launch_and_read(kiln_context *context, kn_queue *queue, cl_kernel kernel, cl_mem out,
                                   uint32_t *measures, size_t bytes)
{
    const kn_cl *cl = context->cl;
    const size_t one = 1;
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, "measure types");
    if (context->device.proxy)
        kn_proxy_label(kernel, "kiln_value_sizes", false);
    cl_int error = kn_set_object_argument(context, kernel, 0, out);
    if (error == CL_SUCCESS)
        error = cl->clEnqueueNDRangeKernel(queue->handle, kernel, 1, NULL, &one, &one, 0, NULL, event);
    KILN_TRY(kn_command_end(&command, queue, error, false));
    event = kn_command_begin(&command, queue, KN_UNTIMED, "measure types");
    error = cl->clEnqueueReadBuffer(queue->handle, out, CL_TRUE, 0, bytes, measures, 0, NULL, event);
    return kn_command_end(&command, queue, error, true);
}

/* The kernel belongs to none of the context's programs, and no counter includes its launch. */
static kiln_status run(kiln_context *context, cl_kernel kernel, uint32_t *measures, size_t bytes)
{
    kiln_queue *queue = NULL;
    kiln_buffer *out = NULL;
    KILN_TRY(kiln_queue_create(context, &queue));
    kiln_status status = kiln_buffer_create(context, &out, bytes, NULL);
    if (status == KILN_OK)
        status = launch_and_read(context, kn_handle_object(queue), kernel, kn_buffer_memory(out), measures, bytes);
    kiln_buffer_destroy(&out);
    kiln_queue_destroy(&queue);
    return status;
}

static kiln_status take_sizes(const kn_executable *executable, const kn_executable *measurer, kiln_context *context,
                              size_t count)
{
    const kiln_kernel *kernel = kn_executable_kernel(measurer, "kiln_value_sizes");
    if (!kernel)
        return KN_FAIL(KILN_ERR_BUILD_FAILED, "the source hides what is added to its end");
    uint32_t *sizes = NULL;
    KILN_TRY(KN_NEW(sizes, count));
    kiln_status status = run(context, kernel->handle, sizes, count * sizeof *sizes);
    /* This goes backwards, since each parameter that is filled in leaves the list. */
    while (status == KILN_OK && count-- > 0)
        take_measure(unmeasured(executable, count), sizes[count]);
    free(sizes);
    return status;
}

/* Every parameter of the type takes the kind and the size of `word`, if that is a type of OpenCL C's own. */
static bool take_typedef(const kn_executable *executable, const kn_parameter *first, kn_parameter *word)
{
    kn_parameter_classify(word, KN_TAKES_VALUE, "none");
    if (word->bytes == 0)
        return false;
    bool is_vector = strpbrk(word->type, "12348") != NULL;
    for (size_t k = 0; k < executable->kernel_count; k++)
        for (cl_uint i = 0; i < executable->kernels[k].arg_count; i++) {
            kn_parameter *parameter = &executable->kernels[k].parameters[i];
            if (kn_parameter_is_unmeasured(parameter) && strcmp(parameter->type, first->type) == 0) {
                parameter->kind = is_vector ? KN_TAKES_VALUE : word->kind;
                parameter->bytes = word->bytes;
            }
        }
    return true;
}

/* Stops at the first type that needs the compiler, which then measures all that are left. */
static kiln_status read_typedefs(const kn_executable *executable, const kiln_context *context,
                                 const kn_build_key *build_key)
{
    kn_bytes text = {0};
    bool is_plain = kn_build_key_print_for_analysis(&text, build_key, context->device.info.platform);
    kiln_status status = kn_bytes_status(&text);
    for (const kn_parameter *next; status == KILN_OK && is_plain && (next = unmeasured(executable, 0));) {
        kn_parameter word = {0};
        status = kn_find_typedef(word.type, sizeof word.type, text.data, text.size, next->type);
        is_plain = status == KILN_OK && take_typedef(executable, next, &word);
    }
    free(text.data);
    return status;
}

kiln_status kn_measure_values(kn_executable *executable, kiln_context *context, const kn_build_key *build_key)
{
    if (build_key->trust_value_sizes || !unmeasured(executable, 0))
        return KILN_OK;
    KILN_TRY(read_typedefs(executable, context, build_key));
    if (!unmeasured(executable, 0))
        return KILN_OK;
    kn_bytes text = {0};
    kn_build_key_print(&text, build_key);
    kn_bytes_print(&text, "\n\n__kernel void kiln_value_sizes(__global unsigned *kiln_sizes)\n{\n");
    size_t count = 0;
    for (; unmeasured(executable, count); count++) {
        kn_bytes_print(&text, "    kiln_sizes[%zu] = ", count);
        print_measure(&text, unmeasured(executable, count));
        kn_bytes_print(&text, ";\n");
    }
    kn_bytes_print(&text, "}\n");

    kn_executable measurer = {0};
    kiln_status status = kn_executable_build(&measurer, context, &text, build_key->options);
    if (status == KILN_OK)
        status = take_sizes(executable, &measurer, context, count);
    kn_executable_release(&measurer, context);
    free(text.data);
    if (status == KILN_ERR_BUILD_FAILED)
        kn_log(&context->logger, KILN_LOG_WARN, "the sizes of struct arguments will not be checked: %s",
               kiln_last_error());
    return status == KILN_ERR_BUILD_FAILED ? KILN_OK : status;
}
