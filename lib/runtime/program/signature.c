#include "runtime/program/signature.h"

#include "base/arith.h"
#include "base/scanner.h"

/* Sets the kind and the size, if the type is a scalar or a vector of OpenCL C's own. */
static void describe_builtin(kn_parameter *parameter)
{
    const char *type = parameter->type;
    static const struct {
        const char *name;
        uint32_t bytes;
        bool is_float;
    } scalars[] = {{"char", 1, false}, {"uchar", 1, false}, {"short", 2, false}, {"ushort", 2, false},
                   {"half", 2, true},  {"int", 4, false},   {"uint", 4, false},  {"float", 4, true},
                   {"long", 8, false}, {"ulong", 8, false}, {"double", 8, true}};
    /* A vector of three takes the room of four. */
    static const struct {
        const char *suffix;
        uint32_t lanes;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
    for (size_t i = 0; i < KN_COUNT_OF(scalars); i++) {
        size_t length = strlen(scalars[i].name);
        for (size_t j = 0; j < KN_COUNT_OF(widths); j++) {
            if (strncmp(type, scalars[i].name, length) != 0 || strcmp(type + length, widths[j].suffix) != 0)
                continue;
            parameter->kind = !scalars[i].is_float ? KN_TAKES_INTEGERS
                              : j == 0             ? KN_TAKES_FLOAT
                                                   : KN_TAKES_FLOAT_VECTOR;
            parameter->bytes = scalars[i].bytes * widths[j].lanes;
        }
    }
}

void kn_parameter_classify(kn_parameter *parameter, kn_parameter_kind by_space, const char *access)
{
    parameter->kind = strcmp(parameter->type, "sampler_t") == 0 ? KN_TAKES_SAMPLER : by_space;
    /* Only an image has an access qualifier, whatever a typedef calls it. */
    if (strcmp(access, "none") != 0 && !strchr(parameter->type, '*') && by_space == KN_TAKES_BUFFER)
        parameter->kind = strcmp(access, "read_only") == 0    ? KN_TAKES_READ_ONLY_IMAGE
                          : strcmp(access, "write_only") == 0 ? KN_TAKES_WRITE_ONLY_IMAGE
                                                              : KN_TAKES_READ_WRITE_IMAGE;
    if (parameter->kind == KN_TAKES_VALUE)
        describe_builtin(parameter);
}

bool kn_parameter_is_unmeasured(const kn_parameter *parameter)
{
    return parameter->kind == KN_TAKES_VALUE && parameter->bytes == 0;
}

kiln_status kn_parameter_query(kn_parameter *parameter, const kn_cl *cl, cl_kernel kernel, cl_uint index)
{
    *parameter = (kn_parameter){0};
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    cl_int error = cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof parameter->type - 1,
                                       parameter->type, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof parameter->name - 1, parameter->name,
                                       NULL);
    /* CL_INVALID_VALUE means that a name is too long. */
    if (error == CL_KERNEL_ARG_INFO_NOT_AVAILABLE || error == CL_INVALID_VALUE) {
        *parameter = (kn_parameter){0};
        return KILN_OK;
    }
    KILN_TRY(kn_cl_status(error, "describe kernel"));
    kn_parameter_classify(parameter,
                          space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? KN_TAKES_VALUE
                          : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? KN_TAKES_LOCAL
                                                                 : KN_TAKES_BUFFER,
                          access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? "read_only"
                          : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? "write_only"
                          : access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? "read_write"
                                                                      : "none");
    return KILN_OK;
}

/* A typedef has the kind of an integer only if it is a scalar. */
static bool is_integer_vector(const kn_parameter *parameter)
{
    kn_parameter builtin = *parameter;
    builtin.bytes = 0;
    describe_builtin(&builtin);
    return builtin.bytes > 0 && strpbrk(parameter->type, "12348");
}

kiln_kernel_parameter kn_parameter_describe(const kn_parameter *parameter, const char *kernel)
{
    static const struct {
        kiln_arg_kind kind;
        const char *access;
    } meanings[] = {[KN_TAKES_ANYTHING] = {0, "none"},
                    [KN_TAKES_BUFFER] = {KILN_ARG_BUFFER, "none"},
                    [KN_TAKES_LOCAL] = {KILN_ARG_LOCAL, "none"},
                    [KN_TAKES_VALUE] = {KILN_ARG_VALUE, "none"},
                    [KN_TAKES_IMAGE] = {KILN_ARG_IMAGE, "none"},
                    [KN_TAKES_SAMPLER] = {KILN_ARG_SAMPLER, "none"},
                    [KN_TAKES_INTEGERS] = {KILN_ARG_INTEGER, "none"},
                    [KN_TAKES_FLOAT] = {KILN_ARG_FLOAT, "none"},
                    [KN_TAKES_FLOAT_VECTOR] = {KILN_ARG_VALUE, "none"},
                    [KN_TAKES_READ_ONLY_IMAGE] = {KILN_ARG_IMAGE, "read_only"},
                    [KN_TAKES_WRITE_ONLY_IMAGE] = {KILN_ARG_IMAGE, "write_only"},
                    [KN_TAKES_READ_WRITE_IMAGE] = {KILN_ARG_IMAGE, "read_write"}};
    bool is_known = parameter->kind != KN_TAKES_ANYTHING;
    bool is_vector = parameter->kind == KN_TAKES_INTEGERS && is_integer_vector(parameter);
    return (kiln_kernel_parameter){.kernel = kernel,
                                   .name = is_known ? parameter->name : "",
                                   .type = is_known ? parameter->type : "",
                                   .access = meanings[parameter->kind].access,
                                   .kind = is_vector ? KILN_ARG_VALUE : meanings[parameter->kind].kind,
                                   .bytes = parameter->bytes};
}

void kn_parameters_print(kn_bytes *text, const char *kernel, const kn_parameter *parameters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kn_bytes_print(text, "%s %d %u %s %s\n", kernel, (int)parameters[i].kind, (unsigned)parameters[i].bytes,
                       *parameters[i].name ? parameters[i].name : "?", parameters[i].type);
}

static kiln_status parse_parameter(kn_parameter *parameter, kn_scanner *scanner)
{
    kn_word word;
    int64_t value = 0;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_integer(scanner, &value, word, "a kind", KN_TAKES_ANYTHING, KN_TAKES_READ_WRITE_IMAGE));
    parameter->kind = (kn_parameter_kind)value;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_integer(scanner, &value, word, "a size", 0, UINT32_MAX));
    parameter->bytes = (uint32_t)value;
    kn_scanner_next_word(scanner, &word);
    snprintf(parameter->name, sizeof parameter->name, "%.*s", (int)(word.end - word.start), word.start);
    kn_scanner_next_word(scanner, &word);
    snprintf(parameter->type, sizeof parameter->type, "%.*s", (int)(scanner->line_end - word.start), word.start);
    /* Version 1 of the text has one kind for all values. */
    if (parameter->kind == KN_TAKES_VALUE)
        describe_builtin(parameter);
    return KILN_OK;
}

kiln_status kn_parameters_parse(kn_parameter *parameters, size_t count, const char *kernel, kn_bytes *text)
{
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, "signatures"));
    size_t found = 0;
    while (found < count && kn_scanner_next_line(&scanner)) {
        kn_word word;
        if (kn_scanner_next_word(&scanner, &word) && kn_word_is(word, kernel))
            KILN_TRY(parse_parameter(&parameters[found++], &scanner));
    }
    return found == count ? KILN_OK : KN_FAIL(KILN_ERR_BAD_FORMAT, "the entry lacks the signature of %s", kernel);
}
