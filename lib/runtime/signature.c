#include "runtime/signature.h"

#include "base/arith.h"
#include "formats/scanner.h"

/* 0 for a type that is not a scalar or a vector of OpenCL C's own. */
static uint32_t size_of_builtin(const char *type)
{
    static const struct {
        const char *name;
        uint32_t bytes;
    } scalars[] = {{"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"half", 2},  {"int", 4},
                   {"uint", 4}, {"float", 4}, {"long", 8},  {"ulong", 8},  {"double", 8}};
    /* A vector of three takes the room of four. */
    static const struct {
        const char *suffix;
        uint32_t lanes;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
    for (size_t i = 0; i < KN_COUNT_OF(scalars); i++)
        for (size_t j = 0; j < KN_COUNT_OF(widths); j++)
            if (strncmp(type, scalars[i].name, strlen(scalars[i].name)) == 0 &&
                strcmp(type + strlen(scalars[i].name), widths[j].suffix) == 0)
                return scalars[i].bytes * widths[j].lanes;
    return 0;
}

void kn_parameter_classify(kn_parameter *parameter, kn_parameter_kind by_space, bool has_access)
{
    /* Only an image has an access qualifier, whatever a typedef calls it. */
    if (has_access && !strchr(parameter->type, '*') && by_space == KN_TAKES_BUFFER)
        parameter->kind = KN_TAKES_IMAGE;
    else
        parameter->kind = strcmp(parameter->type, "sampler_t") == 0 ? KN_TAKES_SAMPLER : by_space;
    parameter->bytes = parameter->kind == KN_TAKES_VALUE ? size_of_builtin(parameter->type) : 0;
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
    /* The second is a name that is too long. */
    if (error == CL_KERNEL_ARG_INFO_NOT_AVAILABLE || error == CL_INVALID_VALUE) {
        *parameter = (kn_parameter){0};
        return KILN_OK;
    }
    KILN_TRY(kn_cl_status(error, "describe kernel"));
    kn_parameter_classify(parameter,
                          space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? KN_TAKES_VALUE
                          : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? KN_TAKES_LOCAL
                                                                 : KN_TAKES_BUFFER,
                          access != CL_KERNEL_ARG_ACCESS_NONE);
    return KILN_OK;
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
    KILN_TRY(kn_scan_integer(scanner, &value, word, "a kind", KN_TAKES_ANYTHING, KN_TAKES_SAMPLER));
    parameter->kind = (kn_parameter_kind)value;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_integer(scanner, &value, word, "a size", 0, UINT32_MAX));
    parameter->bytes = (uint32_t)value;
    kn_scanner_next_word(scanner, &word);
    snprintf(parameter->name, sizeof parameter->name, "%.*s", (int)(word.end - word.start), word.start);
    kn_scanner_next_word(scanner, &word);
    snprintf(parameter->type, sizeof parameter->type, "%.*s", (int)(scanner->line_end - word.start), word.start);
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

static kn_parameter_kind kind_of(const kiln_arg *arg)
{
    static const kn_parameter_kind kinds[] = {
        [KILN_ARG_BUFFER] = KN_TAKES_BUFFER, [KILN_ARG_LOCAL] = KN_TAKES_LOCAL, [KILN_ARG_SCALAR] = KN_TAKES_VALUE,
        [KILN_ARG_VALUE] = KN_TAKES_VALUE,   [KILN_ARG_IMAGE] = KN_TAKES_IMAGE, [KILN_ARG_SAMPLER] = KN_TAKES_SAMPLER};
    return (size_t)arg->kind < KN_COUNT_OF(kinds) ? kinds[arg->kind] : KN_TAKES_ANYTHING;
}

kiln_status kn_parameter_check(const kn_parameter *parameter, const kiln_arg *arg, const char *kernel, size_t index)
{
    static const char *const nouns[] = {[KN_TAKES_BUFFER] = "a buffer",
                                        [KN_TAKES_LOCAL] = "local memory",
                                        [KN_TAKES_VALUE] = "a value",
                                        [KN_TAKES_IMAGE] = "an image",
                                        [KN_TAKES_SAMPLER] = "a sampler"};
    kn_parameter_kind given = kind_of(arg);
    if (given == KN_TAKES_ANYTHING)
        return KN_INVALID("launch %s: argument %zu was not made by a kiln_arg function", kernel, index);
    /* A sampler behind a typedef looks like a value of some size that a driver has not been asked for. */
    bool may_be_sampler =
        given == KN_TAKES_SAMPLER && parameter->kind == KN_TAKES_VALUE && !size_of_builtin(parameter->type);
    if (parameter->kind == KN_TAKES_ANYTHING || may_be_sampler)
        return KILN_OK;
    if (given != parameter->kind)
        return KN_INVALID("launch %s: argument %zu (%s %s) takes %s, but was given %s", kernel, index, parameter->type,
                          parameter->name, nouns[parameter->kind], nouns[given]);
    if (parameter->bytes && arg->bytes != parameter->bytes)
        return KN_INVALID("launch %s: argument %zu (%s %s) takes %u bytes, but was given %zu", kernel, index,
                          parameter->type, parameter->name, (unsigned)parameter->bytes, arg->bytes);
    if ((given == KN_TAKES_LOCAL && arg->bytes == 0) || (arg->kind == KILN_ARG_VALUE && !arg->as.value))
        return KN_INVALID("launch %s: argument %zu (%s %s) is empty", kernel, index, parameter->type, parameter->name);
    return KILN_OK;
}
