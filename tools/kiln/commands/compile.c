/* kiln compile compiles programs into a bundle, or checks them with the GPU vendors' compilers. */
#include "commands.h"
#include "offline/offline.h"
#include "support/console.h"
#include "support/json.h"
#include "support/warnings.h"

static const char help[] =
    "usage: kiln compile [FILE.cl...] [--builtin] [OPTIONS] -o OUT.kiln [--json]\n"
    "       kiln compile [FILE.cl...] [--builtin] [OPTIONS] --check-for VENDOR[:CHIP],... [--json]\n\n"
    "The first compiles programs into a bundle, so that an application runs no compiler where the driver matches.\n"
    "The second runs those vendors' GPU compilers, with no GPU, and prints each kernel's registers and spills.\n"
    "The vendors are intel, amd, nvidia, and Mesa's radeonsi and mali.\n"
    "Both print the compilers' warnings.\n\n"
    "  --builtin       also the programs of Kiln's ops and SVM\n"
    "  --only WORDS    check only the built-in programs whose name and options hold each word, and no !word;\n"
    "                  it may be repeated\n"
    "  -I DIR          look for includes there\n"
    "  --driver-header NAME\n"
    "                  leave an include of this header to the driver, as kiln-embed does\n"
    "  -D NAME[=VALUE] this and the next apply to the files; give what the application will\n"
    "  --options TEXT  for the OpenCL compiler, such as -cl-std=CL2.0\n"
    "  --group X[,Y,Z] the work-group that the files' kernels are launched with; PoCL compiles again for each\n"
    "  --spirv         add SPIR-V, for drivers that take it and have no binary in the bundle\n"
    "  --no-choices    leave out the choices that the finder has stored here for the device\n"
    "  --device D      an index or id from 'kiln devices', cpu, gpu, part of a name, all, or none\n"
    "  --timeout S     seconds for each build (default 300)\n"
    "  --jobs N        builds at once (default: one for each processor, up to 8)\n\n"
    "example: kiln compile blur.cl --builtin -D RADIUS=3 --device all -o app.kiln\n";

#define USUAL_GROUP 256

typedef struct request {
    cli_args files;
    kn_bytes include_dirs;
    kn_bytes defines;
    kn_bytes driver_headers;
    kn_bytes only;
    const char *group;
    const char *device;
    const char *check_for;
    const char *output;
    bool builtin;
    bool spirv;
    bool no_choices;
    bool json;
    int64_t jobs;
    cli_gpu_targets targets;
    kiln_program_params params;
    cli_toolchain tools;

    kiln_program_spec *specs; /* There is one for each file, and it owns its source. */
    const char *target;       /* The name of the device that is being compiled for, or "SPIR-V". */
    cJSON *builds;            /* With -o and --json, this has an object for each build of a file. */
} request;

static bool parse_group(size_t group[3], const char *text)
{
    int64_t extents[3];
    size_t count = cli_parse_integers(extents, 3, text, 1, INT32_MAX);
    for (size_t axis = 0; axis < count; axis++)
        group[axis] = (size_t)extents[axis];
    return count > 0;
}

static bool is_device(const request *job, const char *word)
{
    return job->device && strcmp(job->device, word) == 0;
}

static const char *usage_error_of(request *job)
{
    if (job->files.count == 0 && !job->builtin)
        return "name a file, or --builtin";
    if (!job->output == !job->check_for)
        return "give either -o or --check-for";
    const char *suffix = job->output ? strrchr(job->output, '.') : NULL;
    if (suffix && (strcmp(suffix, ".cl") == 0 || strcmp(suffix, ".h") == 0))
        return "the output is a bundle, and would replace a source; name it such as app.kiln";
    if (job->check_for && !cli_parse_targets(&job->targets, job->check_for))
        return "--check-for takes intel, amd, nvidia, radeonsi or mali, each with or without :CHIP, and commas between";
    if (job->only.size && !(job->check_for && job->builtin))
        return "--only goes with --builtin and --check-for";
    if (job->check_for && (job->spirv || job->device || job->no_choices))
        return "--spirv, --no-choices and --device go with -o";
    if (job->files.count == 0 && (job->defines.size || job->params.options || job->group))
        return "-D, --options and --group apply to files, and there are none";
    if (job->group && !parse_group(job->params.group, job->group))
        return "--group takes one to three positive numbers, with commas between them";
    if (is_device(job, "none") && !job->spirv)
        return "--device none needs --spirv, or the bundle would be empty";
    return job->tools.seconds > 0 ? NULL : "--timeout must be positive";
}

static int parse_request(request *job, cli_args *args)
{
    const cli_option options[] = {{"--builtin", .flag = &job->builtin},
                                  {"--only", .list = &job->only},
                                  {"-I", .list = &job->include_dirs},
                                  {"--driver-header", .list = &job->driver_headers},
                                  {"-D", .list = &job->defines},
                                  {"--options", .text = &job->params.options},
                                  {"--group", .text = &job->group},
                                  {"--spirv", .flag = &job->spirv},
                                  {"--no-choices", .flag = &job->no_choices},
                                  {"--device", .text = &job->device},
                                  {"--timeout", .number = &job->tools.seconds},
                                  {"--jobs", .integer = &job->jobs, .least = 1, .most = 64},
                                  {"--check-for", .text = &job->check_for},
                                  {"--json", .flag = &job->json},
                                  {"-o", .text = &job->output},
                                  {0}};
    CLI_TRY(cli_parse((cli_syntax){"compile", help, options, 0, SIZE_MAX}, args));
    job->files = *args;
    const char *error = usage_error_of(job);
    return error ? cli_usage_error("compile", "%s", error) : CLI_PROCEED;
}

static kiln_status load_sources(request *job)
{
    kiln_source_params params = KILN_SOURCE_PARAMS_INIT;
    KILN_TRY(cli_list_end(&params.include_dirs, &job->include_dirs));
    KILN_TRY(cli_list_end(&job->params.defines, &job->defines));
    KILN_TRY(cli_list_end(&params.driver_headers, &job->driver_headers));
    params.defines = job->params.defines;
    params.options = job->params.options;
    KILN_TRY(KN_NEW(job->specs, job->files.count));
    for (size_t i = 0; i < job->files.count; i++) {
        kiln_source *source = NULL;
        kiln_status status = kiln_source_load(&source, job->files.words[i], &params);
        /* The file and line must start a line of their own, as in a compiler's messages. */
        if (status == KILN_ERR_BAD_FORMAT)
            kn_set_error("cannot expand %s:\n%s", job->files.words[i], kiln_last_error());
        KILN_TRY(status);
        job->specs[i] = (kiln_program_spec){source, &job->params};
    }
    return KILN_OK;
}

static bool holds(const char *text, const char *word, size_t length)
{
    for (; *text; text++)
        if (strncmp(text, word, length) == 0)
            return true;
    return false;
}

static bool matches(const kiln_compiler_input *input, const char *words)
{
    for (size_t length = 0; *(words += strspn(words, " ")); words += length) {
        length = strcspn(words, " ");
        size_t negated = *words == '!';
        if ((holds(input->source.name, words + negated, length - negated) ||
             holds(input->summary, words + negated, length - negated)) == (negated != 0))
            return false;
    }
    return true;
}

/* `only` has a pointer to the text of each --only. */
static bool is_wanted(const kiln_compiler_input *input, const kn_bytes *only)
{
    const char *const *texts = (const void *)only->data;
    for (size_t i = 0; i < only->size / sizeof *texts; i++)
        if (matches(input, texts[i]))
            return true;
    return only->size == 0;
}

static kiln_status add_program(kn_bytes *list, kiln_program_spec spec, cli_program program, const kn_bytes *only)
{
    program.trust_value_sizes = spec.params->trust_value_sizes;
    KILN_TRY(kiln_compiler_input_create(&program.input, spec.source, spec.params));
    bool wanted = is_wanted(program.input, only);
    if (wanted)
        kn_bytes_append(list, &program, sizeof program);
    if (!wanted || list->failed)
        kiln_compiler_input_destroy(&program.input);
    return kn_bytes_status(list);
}

/* With sub-groups, this adds only the programs that use them. */
static kiln_status add_builtins(kn_bytes *list, const request *job, kiln_family family, uint32_t size,
                                kiln_sub_groups sub_groups)
{
    kiln_builtin_list *builtins = NULL;
    kiln_status status = kiln_builtin_list_create(&builtins, family, size, sub_groups);
    for (size_t i = 0; status == KILN_OK && i < kiln_builtin_list_count(builtins); i++) {
        const kiln_builtin_program *builtin = kiln_builtin_list_at(builtins, i);
        const cli_program needs = {.needs_double = builtin->needs_double, .sub_groups = sub_groups};
        if (builtin->needs_sub_groups || sub_groups == KILN_SUB_GROUPS_NONE)
            status = add_program(list, builtin->spec, needs, &job->only);
    }
    kiln_builtin_list_destroy(&builtins);
    return status;
}

/* With no device to ask, the built-in programs are the gpu family at the local size that most GPUs get. A check adds
 * the programs with sub-groups, and SPIR-V adds the cpu family at every vector width. */
static kiln_status list_programs(kn_bytes *list, const request *job)
{
    for (size_t i = 0; i < job->files.count; i++)
        KILN_TRY(add_program(list, job->specs[i], (cli_program){.sub_groups = KILN_SUB_GROUPS_NONE}, &(kn_bytes){0}));
    if (!job->builtin)
        return KILN_OK;
    KILN_TRY(add_builtins(list, job, KILN_FAMILY_GPU, USUAL_GROUP, KILN_SUB_GROUPS_NONE));
    if (job->check_for) {
        for (int kind = KILN_SUB_GROUPS_KHR; kind <= KILN_SUB_GROUPS_INTEL; kind++)
            KILN_TRY(add_builtins(list, job, KILN_FAMILY_GPU, USUAL_GROUP, (kiln_sub_groups)kind));
        bool found = list->size > job->files.count * sizeof(cli_program);
        return found ? KILN_OK : KN_FAIL(KILN_ERR_INVALID_ARGUMENT, "no built-in program matches --only");
    }
    for (uint32_t width = 4; width <= 16; width *= 2)
        KILN_TRY(add_builtins(list, job, KILN_FAMILY_CPU, width, KILN_SUB_GROUPS_NONE));
    return KILN_OK;
}

/* The files come first in any list of programs. */
static void report_warnings(void *user, size_t index, const char *log)
{
    const request *job = user;
    if (index >= job->files.count)
        return;
    kn_bytes warnings = {0};
    cli_take_warnings(&warnings, log);
    if (job->json) {
        cJSON *build = cli_json_add_object(job->builds);
        cJSON_AddStringToObject(build, "program", job->specs[index].source->name);
        cJSON_AddStringToObject(build, "device", job->target);
        cli_json_add_warnings(build, &warnings);
    } else if (warnings.size > 0) {
        cli_warn("%s builds for %s, with warnings:", job->specs[index].source->name, job->target);
        cli_print_warnings(&warnings);
    }
    free(warnings.data);
}

/* Adds SPIR-V to the bundle or, if that is NULL, runs the vendors' compilers. */
static kiln_status compile_offline(kiln_bundle *bundle, request *job)
{
    kn_bytes list = {0};
    kiln_status status = list_programs(&list, job);
    const cli_programs programs = {(void *)list.data, list.size / sizeof(cli_program), (size_t)job->jobs, &job->tools};
    job->target = "SPIR-V";
    if (status == KILN_OK)
        status = bundle ? cli_add_spirv(bundle, &programs, report_warnings, job)
                        : cli_check_for(&job->targets, &programs, job->json);
    for (size_t i = 0; i < programs.count; i++)
        kiln_compiler_input_destroy(&programs.at[i].input);
    free(list.data);
    return status;
}

static kiln_status compile_for(kiln_bundle *bundle, request *job, const char *device)
{
    kiln_open_params open = cli_open_params(device);
    open.require = KILN_REQUIRE_COMPILER;
    open.build_seconds = job->tools.seconds;
    open.bundle_path = "off";
    const kiln_compile_params params = {sizeof params, (size_t)job->jobs, cli_show_progress,
                                        NULL,          report_warnings,   job};
    kiln_context *context = NULL;
    kiln_status status = kiln_open(&context, &open);
    job->target = status == KILN_OK ? kiln_context_device(context)->name : NULL;
    if (status == KILN_OK && job->files.count > 0)
        status = kiln_bundle_compile(bundle, context, job->specs, job->files.count, &params);
    if (status == KILN_OK && job->builtin)
        status = kiln_bundle_compile_builtin(bundle, context, &params);
    if (status == KILN_OK && !job->no_choices)
        status = kiln_bundle_add_choices(bundle, context);
    kiln_close(&context);
    return status;
}

static kiln_status compile_for_all(kiln_bundle *bundle, request *job)
{
    kiln_device_list *list = NULL;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "";
    params.require = KILN_REQUIRE_COMPILER;
    kiln_status status = kiln_device_list_create(&list, &params);
    if (status == KILN_OK && kiln_device_list_advice(list))
        status = KN_FAIL(KILN_ERR_NO_DEVICE, "%s", kiln_device_list_advice(list));
    for (size_t i = 0; i < kiln_device_list_count(list) && status == KILN_OK; i++)
        status = compile_for(bundle, job, kiln_device_list_at(list, i)->id);
    kiln_device_list_destroy(&list);
    return status;
}

static kiln_status make_bundle(kiln_bundle **bundle, request *job)
{
    KILN_TRY(cli_check_output(job->output, job->files.words, job->files.count));
    KILN_TRY(kiln_bundle_create(bundle));
    job->builds = job->json ? cJSON_CreateArray() : NULL;
    if (job->spirv)
        KILN_TRY(compile_offline(*bundle, job));
    if (!is_device(job, "none"))
        KILN_TRY(is_device(job, "all") ? compile_for_all(*bundle, job) : compile_for(*bundle, job, job->device));
    KILN_TRY(kiln_bundle_save(*bundle, job->output));
    cJSON *builds = job->builds;
    job->builds = NULL;
    return job->json ? cli_print_json(builds) : KILN_OK;
}

int cli_compile(cli_args *args)
{
    request job = {.jobs = (int64_t)KILN_JOBS_AUTO,
                   .params = KILN_PROGRAM_PARAMS_INIT,
                   .tools.seconds = ((kiln_open_params)KILN_OPEN_PARAMS_INIT).build_seconds};
    int outcome = parse_request(&job, args);
    if (outcome == CLI_PROCEED) {
        kiln_bundle *bundle = NULL;
        kiln_status status = load_sources(&job);
        if (status == KILN_OK)
            status = job.check_for ? compile_offline(NULL, &job) : make_bundle(&bundle, &job);
        kiln_bundle_destroy(&bundle);
        outcome = cli_exit_status(status);
    }
    for (size_t i = 0; job.specs && i < job.files.count; i++)
        kiln_source_destroy(&(kiln_source *){kn_drop_const(job.specs[i].source)});
    free(job.specs);
    free(job.include_dirs.data);
    free(job.defines.data);
    free(job.only.data);
    free(job.driver_headers.data);
    cJSON_Delete(job.builds);
    return outcome;
}
