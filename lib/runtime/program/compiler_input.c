/* The public calls for a compiler that runs outside any driver: its input, and adding its SPIR-V to a bundle. */
#include "runtime/program/bundle_file.h"
#include "runtime/program/cache_entry.h"
#include "runtime/program/signature.h"
#include "runtime/program/spirv.h"

typedef struct compiler_input {
    kiln_compiler_input visible; /* This comes first, so that the caller's pointer is also one to the whole. */
    kn_build_key build_key;
    kn_bytes text;
    char *spirv_warning;
} compiler_input;

static kiln_status fill(compiler_input *input, const kiln_source *source, const kiln_program_params *params)
{
    kn_build_key *key = &input->build_key;
    KILN_TRY(kn_build_key_make(key, source, params));
    KILN_TRY(kn_build_key_keep(key));
    kn_build_key_print(&input->text, key);
    KILN_TRY(kn_bytes_status(&input->text));
    kiln_status suits_spirv = kn_spirv_check_source(key, NULL);
    if (suits_spirv == KILN_ERR_OUT_OF_MEMORY)
        return suits_spirv;
    KILN_TRY(kn_copy_text(&input->spirv_warning, suits_spirv == KILN_OK ? NULL : kiln_last_error()));
    input->visible = (kiln_compiler_input){
        {key->source.name, input->text.data, input->text.size}, key->options, key->summary, input->spirv_warning};
    return KILN_OK;
}

kiln_status kiln_compiler_input_create(kiln_compiler_input **input, const kiln_source *source,
                                       const kiln_program_params *params)
{
    KN_REQUIRE("create compiler input", input);
    *input = NULL;
    KN_REQUIRE("create compiler input", source);
    *input = kn_allocate(1, sizeof(compiler_input));
    kiln_status status = *input ? fill((compiler_input *)*input, source, params) : KILN_ERR_OUT_OF_MEMORY;
    if (status != KILN_OK)
        kiln_compiler_input_destroy(input);
    return status;
}

void kiln_compiler_input_destroy(kiln_compiler_input **input)
{
    if (!input || !*input)
        return;
    compiler_input *whole = (compiler_input *)*input;
    kn_build_key_release(&whole->build_key);
    free(whole->text.data);
    free(whole->spirv_warning);
    free(whole);
    *input = NULL;
}

static bool lacks(const char *text, const char *characters)
{
    return text && !strpbrk(text, characters);
}

/* A parameter is stored as one line, in which only the type may have blanks. */
static kiln_status check_parameter(const kiln_kernel_parameter *given, size_t index)
{
    if (!lacks(given->kernel, " \t\r\n") || !*given->kernel || !lacks(given->name, " \t\r\n") ||
        !lacks(given->type, "\r\n") || !given->access)
        return KN_INVALID("add SPIR-V: parameter %zu has a text that is NULL, or is not a name", index);
    if (given->kind != KILN_ARG_BUFFER && given->kind != KILN_ARG_LOCAL && given->kind != KILN_ARG_VALUE &&
        given->kind != KILN_ARG_INTEGER && given->kind != KILN_ARG_FLOAT)
        return KN_INVALID("add SPIR-V: parameter %zu has kind %d, which is not an address space's", index,
                          (int)given->kind);
    return KILN_OK;
}

static kn_parameter convert_parameter(const kiln_kernel_parameter *given)
{
    kn_parameter parameter = {0};
    snprintf(parameter.name, sizeof parameter.name, "%s", given->name);
    int length = snprintf(parameter.type, sizeof parameter.type, "%s", given->type);
    if (length == 0 || (size_t)length >= sizeof parameter.type)
        return parameter;
    kn_parameter_kind by_space = given->kind == KILN_ARG_BUFFER  ? KN_TAKES_BUFFER
                                 : given->kind == KILN_ARG_LOCAL ? KN_TAKES_LOCAL
                                                                 : KN_TAKES_VALUE;
    kn_parameter_classify(&parameter, by_space, given->access);
    if (kn_parameter_is_unmeasured(&parameter) && given->bytes > 0) {
        parameter.bytes = given->bytes;
        if (given->kind != KILN_ARG_VALUE)
            parameter.kind = given->kind == KILN_ARG_INTEGER ? KN_TAKES_INTEGERS : KN_TAKES_FLOAT;
    }
    return parameter;
}

static kiln_status print_signatures(kn_bytes *signatures, const kiln_kernel_parameter *parameters, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        KILN_TRY(check_parameter(&parameters[i], i));
        const kn_parameter parameter = convert_parameter(&parameters[i]);
        kn_parameters_print(signatures, parameters[i].kernel, &parameter, 1);
    }
    return kn_bytes_status(signatures);
}

kiln_status kiln_bundle_add_spirv(kiln_bundle *bundle, const kiln_compiler_input *input, const void *spirv, size_t size,
                                  const kiln_kernel_parameter *parameters, size_t parameter_count)
{
    KN_REQUIRE("add SPIR-V", bundle);
    KN_REQUIRE("add SPIR-V", input);
    KN_REQUIRE("add SPIR-V", spirv);
    if (parameter_count > 0)
        KN_REQUIRE("add SPIR-V", parameters);
    if (size < 4 || (memcmp(spirv, "\x03\x02\x23\x07", 4) != 0 && memcmp(spirv, "\x07\x23\x02\x03", 4) != 0))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "add SPIR-V: the module does not start with SPIR-V's magic number");
    const kn_build_key *key = &((const compiler_input *)input)->build_key;
    kn_bytes signatures = {0};
    kn_bytes entry = {0};
    kiln_status status = print_signatures(&signatures, parameters, parameter_count);
    if (status == KILN_OK)
        status =
            kn_entry_encode(&entry, &(kn_entry){key->content, {signatures.data, signatures.size}, {spirv, size}, NULL});
    const kn_item item = {.label = {KN_ITEM_SPIRV, kn_build_key_label(key), key->summary, "", "", 0},
                          .key = key->content,
                          .entry = {entry.data, entry.size}};
    if (status == KILN_OK)
        status = kn_bundle_add(bundle, &item);
    free(signatures.data);
    free(entry.data);
    return status;
}
