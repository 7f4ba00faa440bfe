/* What a kernel takes, from its parameters in the IR and from its metadata. */
#include "module.h"

#include <string.h>

/* Clang spells a vector behind a typedef as "float __attribute__((ext_vector_type(4)))". */
static void shorten_vector(char *type)
{
    static const char attribute[] = " __attribute__((ext_vector_type(";
    char *found = strstr(type, attribute);
    const char *end = found ? strstr(found, ")))") : NULL;
    if (!end)
        return;
    const char *lanes = found + strlen(attribute);
    memmove(found, lanes, (size_t)(end - lanes));
    memmove(found + (end - lanes), end + 3, strlen(end + 3) + 1);
}

static host_takes classify(const embed_parameter *parameter, int space, const char *access, const char *qualifiers)
{
    if (strcmp(parameter->base_type, "sampler_t") == 0)
        return HOST_TAKES_SAMPLER;
    if (strcmp(access, "none") != 0 && !strchr(parameter->base_type, '*'))
        return strcmp(access, "read_only") == 0    ? HOST_TAKES_READ_ONLY_IMAGE
               : strcmp(access, "write_only") == 0 ? HOST_TAKES_WRITE_ONLY_IMAGE
                                                   : HOST_TAKES_READ_WRITE_IMAGE;
    if (space == IR_LOCAL_SPACE)
        return HOST_TAKES_LOCAL;
    if (space != IR_PRIVATE_SPACE)
        return strstr(qualifiers, "const") ? HOST_TAKES_CONSTANT_BUFFER : HOST_TAKES_BUFFER;
    if (parameter->pointee.start || strchr("<[{%", *parameter->type.start))
        return HOST_TAKES_VALUE;
    return *parameter->type.start == 'i' ? HOST_TAKES_INTEGER : HOST_TAKES_FLOAT;
}

static void read_passing(embed_parameter *parameter, kn_word text)
{
    parameter->type = ir_type_at(text.start);
    const char *by_value = ir_find(text, "byval(");
    const char *extension = ir_find(text, "signext") ? ir_find(text, "signext") : ir_find(text, "zeroext");
    parameter->passing = extension ? (kn_word){extension, ir_token_end(extension)} : (kn_word){text.end, text.end};
    if (!by_value)
        return;
    parameter->pointee = ir_type_at(by_value + strlen("byval("));
    const char *alignment = ir_find((kn_word){parameter->pointee.end, text.end}, "align ");
    parameter->passing =
        (kn_word){by_value, alignment ? ir_token_end(alignment + strlen("align ")) : parameter->pointee.end + 1};
}

void embed_read_parameters(kn_bytes *parameters, const embed_module *module, const embed_symbol *kernel)
{
    const char *definition = kernel->line.start;
    const char *spaces = ir_find_node(module->text, definition, "kernel_arg_addr_space");
    const char *accesses = ir_find_node(module->text, definition, "kernel_arg_access_qual");
    const char *types = ir_find_node(module->text, definition, "kernel_arg_type");
    const char *base_types = ir_find_node(module->text, definition, "kernel_arg_base_type");
    const char *all_qualifiers = ir_find_node(module->text, definition, "kernel_arg_type_qual");
    const char *names = ir_find_node(module->text, definition, "kernel_arg_name");
    kn_word text;
    for (kn_word list = embed_parameters_of(kernel); ir_next_operand(&text, &list);) {
        embed_parameter found = {0};
        char space[8] = "0";
        char access[16] = "none";
        char qualifiers[32] = "";
        ir_take_item(space, sizeof space, &spaces);
        ir_take_item(access, sizeof access, &accesses);
        ir_take_item(qualifiers, sizeof qualifiers, &all_qualifiers);
        ir_take_item(found.name, sizeof found.name, &names);
        ir_take_item(found.source_type, sizeof found.source_type, &types);
        ir_take_item(found.base_type, sizeof found.base_type, &base_types);
        shorten_vector(found.base_type);
        read_passing(&found, text);
        found.takes = classify(&found, *space - '0', access, qualifiers);
        kn_bytes_append(parameters, &found, sizeof found);
    }
}

void embed_read_required_group(unsigned long group[3], const embed_module *module, const embed_symbol *kernel)
{
    const char *node = ir_find_node(module->text, kernel->line.start, "reqd_work_group_size");
    char item[16];
    for (int axis = 0; axis < 3; axis++)
        group[axis] = ir_take_item(item, sizeof item, &node) ? strtoul(item, NULL, 10) : 0;
}

/* The IR writes a byte outside ASCII as \XX, and C as \xXX, which must not run on into the next character. */
static void print_as_c(kn_bytes *out, kn_word text)
{
    kn_bytes_append(out, "\"", 1);
    for (const char *at = text.start; at < text.end; at++) {
        if (*at == '\\' && text.end - at > 2) {
            kn_bytes_print(out, "\\x%.2s\"\"", at + 1);
            at += 2;
        } else if (*at != '"' && *at != '\\') {
            kn_bytes_append(out, at, 1);
        }
    }
    kn_bytes_append(out, "\", ", 3);
}

void embed_print_kernel(kn_bytes *declarations, kn_bytes *row, const embed_module *module, const embed_symbol *kernel,
                        const char *prefix)
{
    kn_bytes list = {0};
    embed_read_parameters(&list, module, kernel);
    const embed_parameter *parameters = (void *)list.data;
    size_t count = list.size / sizeof *parameters;
    kn_bytes_print(declarations, "HIDDEN uint64_t %s_run(const host_group *);\n", prefix);
    kn_bytes_print(declarations, "HIDDEN extern const uint64_t %s_sizes[];\n", prefix);
    kn_bytes_print(declarations, "static const host_parameter %s_parameters[] = {\n", prefix);
    for (size_t i = 0; i < count; i++) {
        const char *const texts[] = {parameters[i].name, parameters[i].source_type, parameters[i].base_type};
        kn_bytes_print(declarations, "{");
        for (size_t j = 0; j < sizeof texts / sizeof *texts; j++)
            print_as_c(declarations, (kn_word){texts[j], texts[j] + strlen(texts[j])});
        kn_bytes_print(declarations, "%d},\n", (int)parameters[i].takes);
    }
    kn_bytes_print(declarations, "};\n");
    declarations->failed |= list.failed;
    free(list.data);

    unsigned long group[3];
    embed_read_required_group(group, module, kernel);
    kn_bytes_print(row, "{");
    print_as_c(row, (kn_word){kernel->name.start + 1, kernel->name.end});
    kn_bytes_print(row, "%s_run, %s_sizes, %s_parameters, %zu, {%lu, %lu, %lu}, %d},\n", prefix, prefix, prefix, count,
                   group[0], group[1], group[2], kernel->has_barrier);
}
