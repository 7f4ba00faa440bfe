/* kiln compile --spirv. Clang compiles a program to LLVM IR, and the translator turns that into SPIR-V. A driver need
 * not describe the parameters of such a program's kernels, so they are read from the text of the IR. */
#include "offline.h"
#include "support/console.h"

#include "base/file.h"
#include "compilers/ir.h"

#define SIZE_PREFIX "kiln_size_of_"

/* The files of a work folder. */
enum {
    SOURCE,
    TEXT,
    BITCODE,
    MODULE
};

enum {
    INTEGER_TYPE_CLASS = 1, /* These two are results of __builtin_classify_type. */
    REAL_TYPE_CLASS = 8,
    TYPE_CLASS_BITS = 5
};

/* A kiln_kernel_parameter with room for its texts. */
typedef struct parameter {
    char kernel[256];
    char name[64];
    char type[256];
    char access[16];
    kiln_arg_kind kind;
    uint32_t bytes;
} parameter;

typedef struct translation {
    const cli_program *program;
    const cli_toolchain *tools;
    kn_bytes parameters;
    kn_bytes module;
    kn_bytes warnings;
} translation;

/* Leaves optimising to the driver. -O0 would do that too, but marks each function as never to be optimised. */
static kiln_status run_clang(cli_work_dir *dir, const kiln_compiler_input *input, int output)
{
    const char *arguments[] = {"-target",
                               "spir64",
                               "-O2",
                               "-Xclang",
                               "-disable-llvm-passes",
                               "-cl-kernel-arg-info",
                               "-emit-llvm",
                               output == TEXT ? "-S" : "-c",
                               dir->files[SOURCE],
                               "-o",
                               dir->files[output],
                               NULL};
    return cli_work_dir_run(dir, CLI_CLANG, arguments, input->options);
}

static void read_parameters(kn_bytes *parameters, const char *text, const char *definition)
{
    const char *name = definition + strcspn(definition, "@") + 1;
    const char *spaces = ir_find_node(text, definition, "kernel_arg_addr_space");
    const char *accesses = ir_find_node(text, definition, "kernel_arg_access_qual");
    const char *types = ir_find_node(text, definition, "kernel_arg_type");
    const char *names = ir_find_node(text, definition, "kernel_arg_name");
    char space[8];
    while (ir_take_item(space, sizeof space, &spaces)) {
        parameter found = {.access = "none"};
        snprintf(found.kernel, sizeof found.kernel, "%.*s", (int)strcspn(name, "("), name);
        ir_take_item(found.access, sizeof found.access, &accesses);
        ir_take_item(found.type, sizeof found.type, &types);
        ir_take_item(found.name, sizeof found.name, &names);
        found.kind = *space - '0' == IR_PRIVATE_SPACE ? KILN_ARG_VALUE
                     : *space - '0' == IR_LOCAL_SPACE ? KILN_ARG_LOCAL
                                                      : KILN_ARG_BUFFER;
        kn_bytes_append(parameters, &found, sizeof found);
    }
}

static kiln_status compile_to_text(kn_bytes *text, cli_work_dir *dir, const kiln_compiler_input *input,
                                   const char *extra)
{
    KILN_TRY(cli_work_dir_write(dir, input, extra));
    KILN_TRY(run_clang(dir, input, TEXT));
    return kn_load_file(text, dir->files[TEXT]);
}

static void take_measure(parameter *measured, uint32_t value)
{
    uint32_t type_class = value % (1 << TYPE_CLASS_BITS);
    measured->bytes = value >> TYPE_CLASS_BITS;
    if (type_class == INTEGER_TYPE_CLASS || type_class == REAL_TYPE_CLASS)
        measured->kind = type_class == INTEGER_TYPE_CLASS ? KILN_ARG_INTEGER : KILN_ARG_FLOAT;
}

/* Compiles the source again, with a constant for the size and class of each type that is passed by value. If that
 * fails, the sizes stay unknown, as they do with a driver. */
static void measure_values(parameter *parameters, size_t count, cli_work_dir *dir, const kiln_compiler_input *input)
{
    kn_bytes constants = {0};
    kn_bytes text = {0};
    for (size_t i = 0; i < count; i++)
        if (parameters[i].kind == KILN_ARG_VALUE && strcmp(parameters[i].type, "sampler_t") != 0)
            kn_bytes_print(&constants,
                           "__constant unsigned " SIZE_PREFIX "%zu = sizeof(%s) << %d | "
                           "(__builtin_classify_type(*(%s *)0) & %d);\n",
                           i, parameters[i].type, TYPE_CLASS_BITS, parameters[i].type, (1 << TYPE_CLASS_BITS) - 1);
    if (constants.size > 0 && compile_to_text(&text, dir, input, constants.data) == KILN_OK) {
        for (const char *at = text.data; (at = strstr(at, "\n@" SIZE_PREFIX)); at++) {
            size_t index = (size_t)strtoul(at + strlen("\n@" SIZE_PREFIX), NULL, 10);
            const char *value = strstr(at, " i32 ");
            if (index < count && value)
                take_measure(&parameters[index], (uint32_t)strtoul(value + strlen(" i32 "), NULL, 10));
        }
    }
    free(constants.data);
    free(text.data);
}

static kiln_status list_parameters(kn_bytes *list, cli_work_dir *dir, const cli_program *program)
{
    kn_bytes text = {0};
    KILN_TRY(compile_to_text(&text, dir, program->input, ""));
    for (const char *at = text.data; (at = strstr(at, "\ndefine ")); at++)
        read_parameters(list, text.data, at + 1);
    free(text.data);
    if (!program->trust_value_sizes)
        measure_values((void *)list->data, list->size / sizeof(parameter), dir, program->input);
    return kn_bytes_status(list);
}

static kiln_status translate_in(cli_work_dir *dir, translation *job)
{
    KILN_TRY(list_parameters(&job->parameters, dir, job->program));
    KILN_TRY(cli_work_dir_write(dir, job->program->input, ""));
    KILN_TRY(run_clang(dir, job->program->input, BITCODE));
    /* Every driver that takes SPIR-V takes version 1.0. */
    const char *arguments[] = {"--spirv-max-version=1.0", dir->files[BITCODE], "-o", dir->files[MODULE], NULL};
    KILN_TRY(cli_work_dir_run(dir, CLI_LLVM_SPIRV, arguments, ""));
    return kn_load_file(&job->module, dir->files[MODULE]);
}

static kiln_status translate(void *jobs, size_t index, kn_chunk *chunk)
{
    translation *job = (translation *)jobs + index;
    cli_work_dir dir;
    kiln_status status =
        cli_work_dir_open(&dir, job->tools, chunk, (const char *[]){"text.ll", "code.bc", "module.spv", NULL});
    if (status == KILN_OK)
        status = translate_in(&dir, job);
    if (status != KILN_OK)
        kn_set_error("%s does not build as SPIR-V:\n%s", job->program->input->source.name, kiln_last_error());
    job->warnings = cli_work_dir_take_warnings(&dir);
    cli_work_dir_close(&dir);
    return status;
}

static kiln_status add_module(kiln_bundle *bundle, const translation *job)
{
    const kiln_compiler_input *input = job->program->input;
    if (input->spirv_warning)
        cli_warn("the SPIR-V of %s will not be used: %s", input->source.name, input->spirv_warning);
    const parameter *found = (void *)job->parameters.data;
    size_t count = job->parameters.size / sizeof *found;
    kiln_kernel_parameter *list = NULL;
    KILN_TRY(KN_NEW(list, count));
    for (size_t i = 0; i < count; i++, found++)
        list[i] =
            (kiln_kernel_parameter){found->kernel, found->name, found->type, found->access, found->kind, found->bytes};
    kiln_status status = kiln_bundle_add_spirv(bundle, input, job->module.data, job->module.size, list, count);
    free(list);
    return status;
}

kiln_status cli_add_spirv(kiln_bundle *bundle, const cli_programs *programs,
                          void (*report)(void *user, size_t index, const char *log), void *user)
{
    KILN_TRY(cli_tool_find(programs->tools, CLI_LLVM_SPIRV));
    KILN_TRY(cli_tool_find(programs->tools, CLI_CLANG));
    translation *jobs = NULL;
    KILN_TRY(KN_NEW(jobs, programs->count));
    for (size_t i = 0; i < programs->count; i++)
        jobs[i] = (translation){.program = &programs->at[i], .tools = programs->tools};
    kiln_status status =
        kn_run_tasks(&(kn_tasks){"compile", programs->count, programs->jobs, translate, jobs, cli_show_progress, NULL});
    for (size_t i = 0; i < programs->count; i++) {
        if (status == KILN_OK)
            status = add_module(bundle, &jobs[i]);
        if (status == KILN_OK)
            report(user, i, jobs[i].warnings.size ? jobs[i].warnings.data : "");
        free(jobs[i].warnings.data);
        free(jobs[i].parameters.data);
        free(jobs[i].module.data);
    }
    free(jobs);
    return status;
}
