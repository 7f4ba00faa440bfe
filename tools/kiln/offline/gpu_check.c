/* kiln compile --check-for: runs each vendor's compiler on each program, and reports the results. */
#include "offline.h"
#include "support/console.h"
#include "support/json.h"
#include "support/warnings.h"

typedef struct check {
    const cli_program *program;
    const cli_gpu_target *target;
    const cli_toolchain *tools;
    kn_bytes kernels;
    kn_bytes warnings;
    char *error;
} check;

static kiln_status run_check(void *checks, size_t index, kn_chunk *chunk)
{
    check *job = (check *)checks + index;
    const kiln_compiler_input *input = job->program->input;
    cli_work_dir dir;
    kiln_status status = cli_work_dir_open(&dir, job->tools, chunk, (const char *[]){CLI_GPU_OUTPUT, NULL});
    bool needs_images = job->target->compiler->tools[0] == CLI_CLANG &&
                        (strstr(input->source.text, "image2d_t") || strstr(input->source.text, "image3d_t"));
    if (status == KILN_OK)
        status = cli_work_dir_write(&dir, input, needs_images ? cli_image_stand_ins : "");
    if (status == KILN_OK)
        status = job->target->compiler->run(&job->kernels, &dir, job->target->chip_id, input->options);
    job->error = status == KILN_OK ? NULL : kn_format("%s", kiln_last_error());
    job->warnings = cli_work_dir_take_warnings(&dir);
    cli_work_dir_close(&dir);
    return status == KILN_OK || job->error ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static void print_text(const check *job)
{
    const kiln_compiler_input *input = job->program->input;
    const cli_gpu_compiler *compiler = job->target->compiler;
    printf("%s%s%s for %s %s: %s\n", input->source.name, *input->summary ? " " : "", input->summary, compiler->vendor,
           job->target->chip,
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
    cJSON_AddStringToObject(json, "vendor", job->target->compiler->vendor);
    cJSON_AddStringToObject(json, "chip", job->target->chip);
    cJSON_AddStringToObject(json, "compiler", job->target->compiler->name);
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
        if (job->target->compiler->extra)
            cJSON_AddNumberToObject(entry, job->target->compiler->extra, (double)kernel->extra);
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

static bool can_build(const cli_gpu_target *target, const cli_program *program)
{
    return (target->has_double || !program->needs_double) &&
           (program->sub_groups == KILN_SUB_GROUPS_NONE || program->sub_groups == target->compiler->sub_groups);
}

/* If a compiler is missing, the other targets are still checked. */
kiln_status cli_check_for(cli_gpu_targets *targets, const cli_programs *programs, bool as_json)
{
    check *checks = NULL;
    KILN_TRY(KN_NEW(checks, programs->count * targets->count));
    size_t count = 0;
    kn_bytes missing = {0};
    for (cli_gpu_target *target = targets->at; target < targets->at + targets->count; target++) {
        if (!cli_find_compiler(&missing, target, programs->tools))
            continue;
        for (const cli_program *program = programs->at; program < programs->at + programs->count; program++)
            if (can_build(target, program))
                checks[count++] = (check){.program = program, .target = target, .tools = programs->tools};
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
