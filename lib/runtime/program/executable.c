/* Asking the driver for a program, from source or from a binary, and for its kernels. */
#include "runtime/program/program.h"

#include "base/arith.h"
#include "runtime/program/cache_entry.h"
#include "runtime/program/spirv.h"
#include "runtime/source/build_log.h"
#include "runtime/source/line_marks.h"
#include "runtime/source/options.h"
#include "runtime/source/supplied_headers.h"

#include <inttypes.h>

enum {
    PROGRAM_VARIABLE_BYTES = 0x1185, /* OpenCL 2.0's CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE. */
    MAX_ARGUMENTS = 1 << 15          /* No device has room for more bytes of arguments than this. */
};

/* In C, a function that is only ever declared inline has no code of its own. PoCL defines `inline` away. */
const char kn_drop_kernels_text[] = "#define __kernel __inline__ __attribute__((always_inline)) __kernel\n"
                                    "#define kernel __kernel\n";

static cl_int query_limits(kiln_kernel *kernel)
{
    const struct {
        cl_kernel_work_group_info name;
        size_t size;
        void *value;
    } limits[] = {
        {CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->max_group_size, &kernel->max_group_size},
        {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof kernel->preferred_multiple, &kernel->preferred_multiple},
        {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof kernel->required_group, kernel->required_group},
        {CL_KERNEL_LOCAL_MEM_SIZE, sizeof kernel->own_local_bytes, &kernel->own_local_bytes},
        {CL_KERNEL_PRIVATE_MEM_SIZE, sizeof kernel->private_bytes, &kernel->private_bytes}};
    const kiln_context *context = kernel->context;
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; i < KN_COUNT_OF(limits) && error == CL_SUCCESS; i++)
        error = context->cl->clGetKernelWorkGroupInfo(kernel->handle, context->device.id, limits[i].name,
                                                      limits[i].size, limits[i].value, NULL);
    kernel->preferred_multiple = KN_MAX(kernel->preferred_multiple, 1);
    return error;
}

static kiln_status describe_kernel(kiln_kernel *kernel)
{
    const kn_cl *cl = kernel->context->cl;
    const char *doing = "describe kernel";
    size_t name_size = 0;
    KILN_TRY(kn_context_status(
        kernel->context, cl->clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size), doing));
    KILN_TRY(KN_NEW(kernel->name, (uint64_t)name_size + 1));
    cl_int error = cl->clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, name_size, kernel->name, NULL);
    if (error == CL_SUCCESS)
        error =
            cl->clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof kernel->arg_count, &kernel->arg_count, NULL);
    if (error == CL_SUCCESS)
        error = query_limits(kernel);
    KILN_TRY(kn_context_status(kernel->context, error, doing));
    if (kernel->arg_count > MAX_ARGUMENTS)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the driver reports %u arguments for %s; the limit is %d", doing,
                       (unsigned)kernel->arg_count, kernel->name, MAX_ARGUMENTS);
    return KN_NEW(kernel->parameters, kernel->arg_count);
}

static int compare_kernels(const void *a, const void *b)
{
    return strcmp(((const kiln_kernel *)a)->name, ((const kiln_kernel *)b)->name);
}

/* Drivers list a binary's kernels in another order than its source's, so they are sorted. */
static kiln_status describe_kernels(kn_executable *executable)
{
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < executable->kernel_count && status == KILN_OK; i++)
        status = describe_kernel(&executable->kernels[i]);
    if (status == KILN_OK)
        qsort(executable->kernels, executable->kernel_count, sizeof(kiln_kernel), compare_kernels);
    for (size_t i = 0; i < executable->kernel_count; i++)
        kn_mutex_init(&executable->kernels[i].lock);
    return status;
}

kiln_status kn_executable_fill_infos(kn_executable *executable)
{
    for (size_t k = 0; k < executable->kernel_count; k++) {
        kiln_kernel *kernel = &executable->kernels[k];
        kiln_kernel_parameter *parameters = NULL;
        KILN_TRY(KN_NEW(parameters, kernel->arg_count));
        for (cl_uint i = 0; i < kernel->arg_count; i++)
            parameters[i] = kn_parameter_describe(&kernel->parameters[i], kernel->name);
        kernel->info = (kiln_kernel_info){.name = kernel->name,
                                          .max_group_size = kernel->max_group_size,
                                          .preferred_multiple = kernel->preferred_multiple,
                                          .local_bytes = kernel->own_local_bytes,
                                          .private_bytes = kernel->private_bytes,
                                          .parameters = parameters,
                                          .parameter_count = kernel->arg_count};
        memcpy(kernel->info.required_group, kernel->required_group, sizeof kernel->required_group);
    }
    return KILN_OK;
}

/* A driver's refusal is left in `error`, for the caller to explain with the compiler's log. */
static kiln_status create_kernels(kn_executable *executable, kiln_context *context, cl_int *error)
{
    cl_uint count = 0;
    *error = context->cl->clCreateKernelsInProgram(executable->handle, 0, NULL, &count);
    if (*error != CL_SUCCESS || count == 0)
        return KILN_OK;
    KILN_TRY(KN_NEW(executable->kernels, count));
    cl_kernel *handles = kn_allocate(count, sizeof(cl_kernel));
    if (!handles)
        return KILN_ERR_OUT_OF_MEMORY;
    *error = context->cl->clCreateKernelsInProgram(executable->handle, count, handles, NULL);
    for (cl_uint i = 0; i < count && *error == CL_SUCCESS; i++)
        executable->kernels[executable->kernel_count++] = (kiln_kernel){.context = context, .handle = handles[i]};
    free(handles);
    return describe_kernels(executable);
}

/* Appends the compiler's messages, if it has any. */
static void read_log(kn_bytes *messages, const kiln_context *context, cl_program program)
{
    const kn_cl *cl = context->cl;
    size_t size = 0;
    char *log = NULL;
    if (cl->clGetProgramBuildInfo(program, context->device.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) == CL_SUCCESS &&
        KN_NEW(log, (uint64_t)size + 1) == KILN_OK &&
        cl->clGetProgramBuildInfo(program, context->device.id, CL_PROGRAM_BUILD_LOG, size, log, NULL) == CL_SUCCESS)
        kn_build_log_print(messages, log);
    free(log);
}

static kiln_status explain_refusal(kiln_context *context, cl_program program, cl_int error, const char *doing)
{
    kn_bytes messages = {0};
    if (program)
        read_log(&messages, context, program);
    kiln_status status = kn_build_status(context, error, messages.size > 0, doing);
    /* With another code than the usual one, the log may have only warnings. */
    if (status == KILN_ERR_BUILD_FAILED && messages.size > 0 && error == CL_BUILD_PROGRAM_FAILURE)
        kn_set_error("%s", messages.data);
    else if (messages.size > 0)
        kn_set_error("%s\n%s", kiln_last_error(), messages.data);
    free(messages.data);
    return status;
}

/* An older driver refuses the question, and has no such variables. */
static bool has_variables(const kiln_context *context, cl_program program)
{
    size_t bytes = 0;
    return context->device.compiles_at_launch &&
           context->cl->clGetProgramBuildInfo(program, context->device.id, PROGRAM_VARIABLE_BYTES, sizeof bytes, &bytes,
                                              NULL) == CL_SUCCESS &&
           bytes > 0;
}

kiln_status kn_executable_finish(kn_executable *executable, kiln_context *context, cl_int error, const char *options)
{
    const char *doing = "create program";
    kiln_status status = KILN_OK;
    /* Host code is built already. */
    if (error == CL_SUCCESS && !context->device.is_host) {
        doing = "build";
        /* LLVM installs signal handlers when it first writes a file, which may be now. */
        kn_driver_enter(&context->device);
        error = context->cl->clBuildProgram(executable->handle, 1, &context->device.id, options, NULL, NULL);
        kn_driver_leave(&context->device);
    }
    /* A driver may refuse a program as late as this. */
    if (error == CL_SUCCESS) {
        doing = "create kernels";
        executable->has_variables = has_variables(context, executable->handle);
        status = create_kernels(executable, context, &error);
    }
    if (error != CL_SUCCESS)
        status = explain_refusal(context, executable->handle, error, doing);
    if (status != KILN_OK)
        kn_executable_release(executable, context);
    return status;
}

kiln_status kn_executable_build(kn_executable *executable, kiln_context *context, const kn_bytes *text,
                                const char *options)
{
    KILN_TRY(kn_bytes_status(text));
    kn_bytes given = {0};
    kn_print_without_shadowed_headers(&given, text);
    kiln_status status = kn_bytes_status(&given);
    const char *start = given.data;
    cl_int error = CL_SUCCESS;
    if (status == KILN_OK)
        executable->handle = context->cl->clCreateProgramWithSource(context->handle, 1, &start, &given.size, &error);
    free(given.data);
    return status == KILN_OK ? kn_executable_finish(executable, context, error, options) : status;
}

static kiln_status keep_log(kn_executable *executable, const kiln_context *context, const kn_bytes *text)
{
    kn_bytes messages = {0};
    kn_bytes log = {0};
    read_log(&messages, context, executable->handle);
    kiln_status status = messages.size > 0 ? kn_log_hide_names(&log, messages.data, text) : KILN_OK;
    free(messages.data);
    executable->log = log.data;
    return status;
}

static kiln_status query_signatures(kn_executable *executable, kiln_context *context, const kn_build_key *build_key)
{
    for (size_t k = 0; k < executable->kernel_count; k++) {
        const kiln_kernel *kernel = &executable->kernels[k];
        for (cl_uint i = 0; i < kernel->arg_count; i++)
            KILN_TRY(kn_parameter_query(&kernel->parameters[i], context->cl, kernel->handle, i));
    }
    KILN_TRY(kn_measure_values(executable, context, build_key));
    return kn_executable_fill_infos(executable);
}

static bool silences_warnings(const char *options)
{
    for (kn_build_option option; kn_build_option_next(&option, &options);)
        if (!option.is_define && option.length == 2 && strncmp(option.text, "-w", 2) == 0)
            return true;
    return false;
}

/* PoCL's own cache goes by the options and the preprocessed text, and repeats the log of an earlier build, whose files,
 * lines and warnings may differ. So there an option holds a hash of the exact text. The helper gives the same one, and
 * so shares that cache. The caller frees the result. */
static char *options_for_source(const kn_device *device, const kn_build_key *build_key, const kn_bytes *text)
{
    if (strcmp(device->info.platform, KN_POCL_PLATFORM) != 0 || silences_warnings(build_key->options))
        return kn_format("-cl-kernel-arg-info %s", build_key->options);
    const kiln_source *source = &build_key->source;
    kn_hash hash = strcmp(source->name, KN_HELPER_SOURCE_NAME) == 0 ? kn_checksum(source->text, source->length)
                                                                    : kn_checksum(text->data, text->size);
    return kn_format("-cl-kernel-arg-info -DKILN_TEXT_%" PRIx64 " %s", kn_load_little(hash.bytes, 8),
                     build_key->options);
}

kiln_status kn_executable_compile(kn_executable *executable, kiln_context *context, const kn_build_key *build_key)
{
    kn_bytes text = {0};
    kn_build_key_print(&text, build_key);
    char *options = options_for_source(&context->device, build_key, &text);
    kiln_status status = options ? kn_executable_build(executable, context, &text, options) : KILN_ERR_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = keep_log(executable, context, &text);
    free(text.data);
    free(options);
    if (status == KILN_OK)
        status = query_signatures(executable, context, build_key);
    if (status != KILN_OK)
        kn_executable_release(executable, context);
    return status;
}

static kiln_status take_signatures_and_log(kn_executable *executable, kiln_context *context, const kn_entry *entry)
{
    kn_bytes text = {0};
    kn_bytes_append(&text, entry->signatures.bytes, entry->signatures.size);
    kiln_status status = kn_bytes_status(&text);
    for (size_t i = 0; i < executable->kernel_count && status == KILN_OK; i++)
        status = kn_parameters_parse(executable->kernels[i].parameters, executable->kernels[i].arg_count,
                                     executable->kernels[i].name, &text);
    free(text.data);
    if (status == KILN_OK)
        status = kn_executable_fill_infos(executable);
    if (status == KILN_OK)
        status = kn_copy_text(&executable->log, entry->log);
    if (status != KILN_OK)
        kn_executable_release(executable, context);
    return status;
}

static kiln_status load_binary(kn_executable *executable, kiln_context *context, kn_span binary, const char *options)
{
    const unsigned char *start = binary.bytes;
    cl_int error = CL_SUCCESS;
    executable->handle = context->cl->clCreateProgramWithBinary(context->handle, 1, &context->device.id, &binary.size,
                                                                &start, NULL, &error);
    return kn_executable_finish(executable, context, error, options);
}

static kiln_status load_part(kn_executable *executable, kiln_context *context, kn_span binary, const char *options)
{
    kn_executable part = {0};
    kiln_status status = binary.size > 0 ? load_binary(&part, context, binary, options) : KILN_OK;
    kn_executable_absorb(executable, &part, context);
    if (status != KILN_OK)
        kn_executable_release(executable, context);
    return status;
}

kiln_status kn_executable_load(kn_executable *executable, kiln_context *context, const kn_hash *key, kn_span entry,
                               const char *options)
{
    kn_entry parts;
    KILN_TRY(kn_entry_decode(&parts, key, entry.bytes, entry.size));
    KILN_TRY(kn_outline_parse(executable, context, parts.signatures));
    KILN_TRY((executable->kernels ? load_part : load_binary)(executable, context, parts.binary, options));
    return take_signatures_and_log(executable, context, &parts);
}

kiln_status kn_executable_load_item(kn_executable *executable, kiln_context *context, const kn_item *item,
                                    const char *options)
{
    if (!kn_item_is_spirv(item))
        return kn_executable_load(executable, context, &item->key, item->entry, options);
    kn_entry parts;
    KILN_TRY(kn_entry_decode(&parts, &item->key, item->entry.bytes, item->entry.size));
    KILN_TRY(kn_spirv_create_program(&executable->handle, &context->device, context->handle, parts.binary));
    KILN_TRY(kn_executable_finish(executable, context, CL_SUCCESS, options));
    return take_signatures_and_log(executable, context, &parts);
}

static kiln_status read_binary(kn_bytes *binary, const kn_cl *cl, cl_program program)
{
    KILN_TRY(
        kn_cl_status(cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary->size, &binary->size, NULL),
                     "read the binary"));
    if (binary->size == 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the driver gives no binary");
    KILN_TRY(KN_NEW(binary->data, (uint64_t)binary->size + 1));
    return kn_cl_status(cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary->data, &binary->data, NULL),
                        "read the binary");
}

/* Frees `text`, which is what stands before the signatures. */
static kiln_status encode(kn_bytes *entry, const kiln_context *context, const kn_executable *executable,
                          cl_program program, kn_bytes *text, const kn_hash *key)
{
    kn_bytes binary = {0};
    for (size_t k = 0; k < executable->kernel_count; k++) {
        const kiln_kernel *kernel = &executable->kernels[k];
        kn_parameters_print(text, kernel->name, kernel->parameters, kernel->arg_count);
    }
    kiln_status status = text->failed ? kn_bytes_status(text) : KILN_OK;
    if (status == KILN_OK && program) {
        kn_driver_enter(&context->device); /* PoCL compiles when its binary is read. */
        status = read_binary(&binary, context->cl, program);
        kn_driver_leave(&context->device);
    }
    if (status == KILN_OK)
        status = kn_entry_encode(
            entry, &(kn_entry){*key, {text->data, text->size}, {binary.data, binary.size}, executable->log});
    free(binary.data);
    free(text->data);
    return status;
}

kiln_status kn_executable_encode(kn_bytes *entry, const kiln_context *context, const kn_executable *executable,
                                 const kn_hash *key)
{
    return encode(entry, context, executable, executable->handle, &(kn_bytes){0}, key);
}

kiln_status kn_executable_encode_part(kn_bytes *entry, const kiln_context *context, const kn_executable *executable,
                                      const kn_executable *part, const kn_hash *key)
{
    kn_bytes outline = {0};
    kn_outline_print(&outline, executable);
    return encode(entry, context, executable, part ? part->handle : NULL, &outline, key);
}

/* A kernel keeps its program alive in the driver. */
void kn_executable_absorb(kn_executable *executable, kn_executable *part, const kiln_context *context)
{
    if (part->has_variables)
        executable->has_variables = true;
    for (size_t i = 0; i < part->kernel_count; i++) {
        kiln_kernel *kernel = kn_executable_kernel(executable, part->kernels[i].name);
        if (kernel && !kernel->handle && kernel->arg_count == part->kernels[i].arg_count)
            kernel->handle = atomic_exchange(&part->kernels[i].handle, NULL);
    }
    kn_executable_release(part, context);
}

bool kn_executable_is_whole(const kn_executable *executable)
{
    for (size_t i = 0; i < executable->kernel_count; i++)
        if (!executable->kernels[i].handle)
            return false;
    return true;
}

kiln_kernel *kn_executable_kernel(const kn_executable *executable, const char *name)
{
    for (size_t i = 0; i < executable->kernel_count; i++)
        if (strcmp(executable->kernels[i].name, name) == 0)
            return &executable->kernels[i];
    return NULL;
}

void kn_executable_release(kn_executable *executable, const kiln_context *context)
{
    for (size_t i = 0; i < executable->kernel_count; i++) {
        kiln_kernel *kernel = &executable->kernels[i];
        if (kernel->handle)
            context->cl->clReleaseKernel(kernel->handle);
        kn_mutex_destroy(&kernel->lock);
        free(kernel->name);
        free(kernel->parameters);
        free(kn_drop_const(kernel->info.parameters));
    }
    free(executable->kernels);
    free(executable->log);
    free(executable->shown_log);
    if (executable->handle)
        context->cl->clReleaseProgram(executable->handle);
    *executable = (kn_executable){0};
}
