/* kiln compile --spirv. Clang makes LLVM's form of a program, and the translator SPIR-V of that. No driver need
 * describe the arguments of such a program, so their signatures are read from LLVM's text. */
#include "offline.h"
#include "support/console.h"

#include "base/file.h"
#include "runtime/program/bundle_file.h"
#include "runtime/program/cache_entry.h"
#include "runtime/program/signature.h"
#include "runtime/program/spirv.h"

#include <inttypes.h>

#define SIZE_PREFIX "kiln_size_of_"

enum {
    SOURCE,
    TEXT,
    BITCODE,
    MODULE
};

/* SPIR's address spaces, in which `constant` is 2. */
enum {
    PRIVATE = 0,
    LOCAL = 3
};

typedef struct argument {
    char kernel[256];
    kn_parameter parameter;
} argument;

typedef struct translation {
    const cli_programs *programs;
    kn_bytes *entries;
} translation;

/* The passes are left to the driver. -O0 would do that too, but marks each function as never to be optimised. */
static kiln_status run_clang(cli_workshop *shop, const kn_build_key *build_key, int output)
{
    const char *arguments[] = {"-cl-std=CL1.2",
                               "-target",
                               "spir64",
                               "-O2",
                               "-Xclang",
                               "-disable-llvm-passes",
                               "-fno-caret-diagnostics",
                               "-cl-kernel-arg-info",
                               "-emit-llvm",
                               output == TEXT ? "-S" : "-c",
                               shop->files[SOURCE],
                               "-o",
                               shop->files[output],
                               NULL};
    return cli_workshop_run(shop, CLI_CLANG, arguments, build_key->options);
}

/* The start of the items of the node that a kernel's definition names, as in `!kernel_arg_type !6` and `!6 = !{`. */
static const char *find_node(const char *text, const char *definition, const char *name)
{
    char wanted[64];
    snprintf(wanted, sizeof wanted, "!kernel_arg_%s !", name);
    const char *number = strstr(definition, wanted);
    if (!number || number > definition + strcspn(definition, "\n"))
        return "}";
    number += strlen(wanted);
    snprintf(wanted, sizeof wanted, "\n!%.*s = !{", (int)strspn(number, "0123456789"), number);
    const char *node = strstr(text, wanted);
    return node ? node + strlen(wanted) : "}";
}

/* Copies an item, `i32 N` or `!"text"`, and moves past it. False if there is none, or it does not fit. */
static bool take_item(char *item, size_t capacity, const char **at)
{
    bool is_text = strncmp(*at, "!\"", 2) == 0;
    if (!is_text && strncmp(*at, "i32 ", 4) != 0)
        return false;
    const char *start = *at + (is_text ? 2 : 4);
    size_t length = strcspn(start, is_text ? "\"" : ",}");
    snprintf(item, capacity, "%.*s", (int)length, start);
    *at = start + length;
    *at += strspn(*at, "\", ");
    return length < capacity;
}

static void read_arguments(kn_bytes *arguments, const char *text, const char *definition)
{
    const char *name = definition + strcspn(definition, "@") + 1;
    const char *spaces = find_node(text, definition, "addr_space");
    const char *accesses = find_node(text, definition, "access_qual");
    const char *types = find_node(text, definition, "type");
    const char *names = find_node(text, definition, "name");
    char space[8];
    while (take_item(space, sizeof space, &spaces)) {
        argument found = {0};
        kn_parameter *parameter = &found.parameter;
        snprintf(found.kernel, sizeof found.kernel, "%.*s", (int)strcspn(name, "("), name);
        char access[16] = "none";
        take_item(access, sizeof access, &accesses);
        bool whole = take_item(parameter->type, sizeof parameter->type, &types);
        take_item(parameter->name, sizeof parameter->name, &names);
        if (whole)
            kn_parameter_classify(parameter,
                                  *space - '0' == PRIVATE ? KN_TAKES_VALUE
                                  : *space - '0' == LOCAL ? KN_TAKES_LOCAL
                                                          : KN_TAKES_BUFFER,
                                  access);
        kn_bytes_append(arguments, &found, sizeof found);
    }
}

static kiln_status compile_to_text(kn_bytes *text, cli_workshop *shop, const kn_build_key *build_key, const char *extra)
{
    free(text->data);
    *text = (kn_bytes){0};
    KILN_TRY(cli_workshop_write(shop, build_key, extra));
    KILN_TRY(run_clang(shop, build_key, TEXT));
    return kn_load_file(text, shop->files[TEXT]);
}

/* A size that cannot be had stays unknown, as it does with a driver. */
static void measure_values(argument *arguments, size_t count, cli_workshop *shop, const kn_build_key *build_key)
{
    kn_bytes constants = {0};
    kn_bytes text = {0};
    for (size_t i = 0; i < count && !build_key->trust_value_sizes; i++) {
        if (!kn_parameter_is_unmeasured(&arguments[i].parameter))
            continue;
        kn_bytes_print(&constants, "__constant unsigned " SIZE_PREFIX "%zu = ", i);
        kn_parameter_print_measure(&constants, &arguments[i].parameter);
        kn_bytes_print(&constants, ";\n");
    }
    if (constants.size > 0 && compile_to_text(&text, shop, build_key, constants.data) == KILN_OK) {
        for (const char *at = text.data; (at = strstr(at, "\n@" SIZE_PREFIX)); at++) {
            size_t index = (size_t)strtoul(at + strlen("\n@" SIZE_PREFIX), NULL, 10);
            const char *value = strstr(at, " i32 ");
            if (index < count && value)
                kn_parameter_take_measure(&arguments[index].parameter,
                                          (uint32_t)strtoul(value + strlen(" i32 "), NULL, 10));
        }
    }
    free(constants.data);
    free(text.data);
}

static kiln_status print_signatures(kn_bytes *signatures, cli_workshop *shop, const kn_build_key *build_key)
{
    kn_bytes text = {0};
    kn_bytes list = {0};
    kiln_status status = compile_to_text(&text, shop, build_key, "");
    for (const char *at = text.data; status == KILN_OK && (at = strstr(at, "\ndefine ")); at++)
        read_arguments(&list, text.data, at + 1);
    argument *arguments = (void *)list.data;
    size_t count = list.size / sizeof *arguments;
    measure_values(arguments, count, shop, build_key);
    for (size_t i = 0; i < count; i++)
        kn_parameters_print(signatures, arguments[i].kernel, &arguments[i].parameter, 1);
    free(text.data);
    free(list.data);
    return status == KILN_OK ? kn_bytes_status(list.failed ? &list : signatures) : status;
}

static kiln_status make_module(kn_bytes *module, cli_workshop *shop, const kn_build_key *build_key)
{
    KILN_TRY(cli_workshop_write(shop, build_key, ""));
    KILN_TRY(run_clang(shop, build_key, BITCODE));
    /* Every driver that takes SPIR-V takes version 1.0. */
    const char *arguments[] = {"--spirv-max-version=1.0", shop->files[BITCODE], "-o", shop->files[MODULE], NULL};
    KILN_TRY(cli_workshop_run(shop, CLI_LLVM_SPIRV, arguments, ""));
    return kn_load_file(module, shop->files[MODULE]);
}

static kiln_status translate(void *user, size_t index, kn_chunk *chunk)
{
    const translation *work = user;
    const kn_build_key *build_key = &work->programs->at[index].build_key;
    kn_bytes signatures = {0};
    kn_bytes module = {0};
    cli_workshop shop;
    kiln_status status = cli_workshop_open(&shop, work->programs->tools, chunk,
                                           (const char *[]){"text.ll", "code.bc", "module.spv", NULL});
    if (status == KILN_OK)
        status = print_signatures(&signatures, &shop, build_key);
    if (status == KILN_OK)
        status = make_module(&module, &shop, build_key);
    if (status == KILN_OK)
        status = kn_entry_encode(
            &work->entries[index],
            &(kn_entry){build_key->content, {signatures.data, signatures.size}, {module.data, module.size}});
    if (status != KILN_OK)
        kn_set_error("%s does not build as SPIR-V:\n%s", build_key->source.name, kiln_last_error());
    cli_workshop_close(&shop);
    free(signatures.data);
    free(module.data);
    return status;
}

kiln_status cli_add_spirv(kiln_bundle *bundle, const cli_programs *programs)
{
    KILN_TRY(cli_tool_find(programs->tools, CLI_LLVM_SPIRV));
    KILN_TRY(cli_tool_find(programs->tools, CLI_CLANG));
    translation work = {programs, NULL};
    KILN_TRY(KN_NEW(work.entries, programs->count));
    kiln_status status = kn_run_tasks(
        &(kn_tasks){"compile", programs->count, programs->jobs, translate, &work, cli_show_progress, NULL});
    for (size_t i = 0; i < programs->count; i++) {
        const kn_build_key *build_key = &programs->at[i].build_key;
        const kn_item item = {.label = {KN_ITEM_SPIRV, kn_build_key_label(build_key), build_key->summary, "", "", 0},
                              .key = build_key->content,
                              .entry = {work.entries[i].data, work.entries[i].size}};
        if (status == KILN_OK && kn_spirv_check_source(build_key, NULL) != KILN_OK)
            cli_warn("the SPIR-V of %s will not be used: %s", build_key->source.name, kiln_last_error());
        if (status == KILN_OK)
            status = kn_bundle_add(bundle, &item);
        free(work.entries[i].data);
    }
    free(work.entries);
    return status;
}
