/* kiln compile --check-for: runs each vendor's compiler on each program, and reports the results. */
#include "offline.h"
#include "support/console.h"
#include "support/json.h"
#include "support/warnings.h"

typedef struct check {
    const cli_program *program;
    const cli_gpu_compiler *compiler;
    const cli_toolchain *tools;
    kn_bytes kernels;
    kn_bytes warnings;
    char *error;
} check;

bool cli_parse_vendors(unsigned *vendors, const char *text)
{
    for (*vendors = 0;; text++) {
        size_t length = strcspn(text, ",");
        unsigned i = 0;
        while (strlen(cli_gpu_compilers[i].vendor) != length || strncmp(cli_gpu_compilers[i].vendor, text, length) != 0)
            if (++i == CLI_GPU_COMPILERS)
                return false;
        *vendors |= 1u << i;
        text += length;
        if (!*text)
            return true;
    }
}

static kiln_status run_check(void *checks, size_t index, kn_chunk *chunk)
{
    check *job = (check *)checks + index;
    const kiln_compiler_input *input = job->program->input;
    cli_work_dir dir;
    kiln_status status = cli_work_dir_open(&dir, job->tools, chunk, (const char *[]){CLI_GPU_OUTPUT, NULL});
    if (status == KILN_OK)
        status = cli_work_dir_write(&dir, input, "");
    if (status == KILN_OK)
        status = job->compiler->run(&job->kernels, &dir, input->options);
    job->error = status == KILN_OK ? NULL : kn_format("%s", kiln_last_error());
    job->warnings = cli_work_dir_take_warnings(&dir);
    cli_work_dir_close(&dir);
    return status == KILN_OK || job->error ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static void print_text(const check *job)
{
    const kiln_compiler_input *input = job->program->input;
    const cli_gpu_compiler *compiler = job->compiler;
    printf("%s%s%s for %s %s: %s\n", input->source.name, *input->summary ? " " : "", input->summary, compiler->vendor,
           compiler->chip,
           job->error          ? "failed"
           : job->kernels.size ? "built"
                               : "built, with no kernel");
    fflush(stdout);
    cli_print_warnings(&job->warnings);
    if (job->error)
        fprintf(stderr, "%s\n", job->error);
    const cli_kernel_usage *kernel = (const void *)job->kernels.data;
    for (size_t i = 0; i < job->kernels.size / sizeof *kernel; i++, kernel++) {
        printf("  %-24s registers %3lu  spills %4lu  scratch %5lu  local %5lu", kernel->name, kernel->registers,
               kernel->spills, kernel->scratch, kernel->local);
        if (compiler->extra)
            printf("  %s %2lu", compiler->extra, kernel->extra);
        putchar('\n');
    }
}

static void describe(cJSON *json, const check *job)
{
    cJSON_AddStringToObject(json, "program", job->program->input->source.name);
    cJSON_AddStringToObject(json, "options", job->program->input->summary);
    cJSON_AddStringToObject(json, "vendor", job->compiler->vendor);
    cJSON_AddStringToObject(json, "chip", job->compiler->chip);
    cJSON_AddItemToObject(json, "error", job->error ? cJSON_CreateString(job->error) : cJSON_CreateNull());
    cli_json_add_warnings(json, &job->warnings);
    cJSON *kernels = cJSON_AddArrayToObject(json, "kernels");
    const cli_kernel_usage *kernel = (const void *)job->kernels.data;
    for (size_t i = 0; i < job->kernels.size / sizeof *kernel; i++, kernel++) {
        cJSON *entry = cli_json_add_named(kernels, kernel->name);
        cJSON_AddNumberToObject(entry, "registers", (double)kernel->registers);
        cJSON_AddNumberToObject(entry, "spills", (double)kernel->spills);
        cJSON_AddNumberToObject(entry, "scratch", (double)kernel->scratch);
        cJSON_AddNumberToObject(entry, "local", (double)kernel->local);
        if (job->compiler->extra)
            cJSON_AddNumberToObject(entry, job->compiler->extra, (double)kernel->extra);
    }
}

static kiln_status report(const check *checks, size_t count, bool as_json)
{
    cJSON *json = as_json ? cJSON_CreateArray() : NULL;
    size_t failures = 0;
    for (const check *job = checks; job < checks + count; job++) {
        failures += job->error != NULL;
        if (as_json)
            describe(cli_json_add_object(json), job);
        else
            print_text(job);
    }
    if (as_json)
        KILN_TRY(cli_print_json(json));
    return failures ? KN_FAIL(KILN_ERR_BUILD_FAILED, "%zu of %zu builds failed", failures, count) : KILN_OK;
}

/* Adds a line to `missing` for each tool that is not found. The other vendors are still checked. */
static bool find_tools(kn_bytes *missing, const cli_gpu_compiler *compiler, cli_toolchain *tools)
{
    bool found = true;
    for (const cli_tool *tool = compiler->tools; *tool != CLI_TOOLS; tool++) {
        if (cli_tool_find(tools, *tool) == KILN_OK)
            continue;
        kn_bytes_print(missing, "%scannot check for %s: %s", missing->size ? "\n" : "", compiler->vendor,
                       kiln_last_error());
        found = false;
    }
    return found;
}

kiln_status cli_check_for(unsigned vendors, const cli_programs *programs, bool as_json)
{
    check *checks = NULL;
    KILN_TRY(KN_NEW(checks, programs->count * CLI_GPU_COMPILERS));
    size_t count = 0;
    kn_bytes missing = {0};
    for (unsigned v = 0; v < CLI_GPU_COMPILERS; v++) {
        const cli_gpu_compiler *compiler = &cli_gpu_compilers[v];
        if (!(vendors >> v & 1) || !find_tools(&missing, compiler, programs->tools))
            continue;
        for (const cli_program *program = programs->at; program < programs->at + programs->count; program++)
            if ((compiler->has_double || !program->needs_double) &&
                (compiler->has_sub_groups || !program->needs_sub_groups))
                checks[count++] = (check){.program = program, .compiler = compiler, .tools = programs->tools};
    }
    kiln_status status =
        kn_run_tasks(&(kn_tasks){"compile", count, programs->jobs, run_check, checks, cli_show_progress, NULL});
    if (status == KILN_OK)
        status = report(checks, count, as_json);
    if (missing.size > 0 || missing.failed)
        status = KN_FAIL(KILN_ERR_UNSUPPORTED, "%s", missing.data ? missing.data : "a compiler is missing");
    for (size_t i = 0; i < count; i++) {
        free(checks[i].kernels.data);
        free(checks[i].warnings.data);
        free(checks[i].error);
    }
    free(checks);
    free(missing.data);
    return status;
}
