/* The runs of clang that take one build from its source to optimised bitcode. */
#include "job.h"

#include "base/arith.h"
#include "base/file.h"
#include "compilers/run.h"
#include "runtime/preprocessor/lines.h"
#include "runtime/source/options.h"

#include <math.h>
#include <string.h>

/* These make the language that of the host device. Its list of extensions is in lib/runtime/host. */
#define LANGUAGE                                                                                                  \
    "-x cl -cl-std=CL1.2 -cl-no-stdinc -D__OPENCL_VERSION__=120 -D__IMAGE_SUPPORT__=1 -D__KILN_HOST__=1 -Xclang " \
    "-cl-ext=-all,+cl_khr_fp64,+cl_khr_byte_addressable_store,+cl_khr_3d_image_writes,"                           \
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,"   \
    "+cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,"             \
    "+cl_clang_storage_class_specifiers"

/* -O0 would mark each function as never to be optimised. The code is called only by the library, so how it passes wide
 * vectors is nobody's concern. */
#define UNOPTIMISED \
    " -O2 -Xclang -disable-llvm-passes -emit-llvm -fno-stack-protector -fno-caret-diagnostics -Wno-psabi"

/* The preprocessed text has this between the declarations and the source. */
#define START_MARK "#pragma kiln start"

embed_path embed_path_of(const embed_job *job, size_t number, const char *suffix)
{
    embed_path path;
    snprintf(path.text, sizeof path.text, "%s/%zu%s", job->dir, number, suffix);
    return path;
}

kiln_status embed_run_clang(const embed_job *job, const char *const *arguments, const char *options, kn_bytes *output)
{
    char *copy = kn_format("%s%s", options, job->is_windows ? "" : " -fPIC");
    if (!copy)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_bytes words = {0};
    kn_bytes discarded = {0};
    const char *const first[] = {job->clang, job->target, "-Wno-unused-command-line-argument"};
    kn_bytes_append(&words, first, sizeof first);
    tool_add_words(&words, copy);
    do
        kn_bytes_append(&words, arguments, sizeof *arguments);
    while (*arguments++);
    kiln_status status = kn_bytes_status(&words);
    if (status == KILN_OK)
        status = tool_run((void *)words.data, output ? output : &discarded, NULL, HUGE_VAL);
    free(discarded.data);
    free(words.data);
    free(copy);
    return status;
}

/* Each is tuned for the first processor that had it, since the generic tuning also provides for older ones. */
static const char *options_of_level(const embed_job *job, host_level level)
{
    static const char *const x86[EMBED_LEVELS] = {" -march=x86-64", " -march=x86-64-v3 -mtune=haswell",
                                                  " -march=x86-64-v4 -mtune=skylake-avx512 -mprefer-vector-width=512"};
    return job->is_x86 ? x86[level] : "";
}

/* Options that only allow a compiler to be less exact, or that tune one driver, are not passed on. */
static kiln_status run_on_source(const embed_job *job, size_t index, const char *const *arguments, kn_bytes *output)
{
    const embed_build *build = &job->builds[index];
    kn_bytes options = {0};
    kn_bytes_print(&options, LANGUAGE UNOPTIMISED "%s -Xclang -fdeclare-opencl-builtins -cl-kernel-arg-info",
                   options_of_level(job, build->level));
    const char *given = build->key.options;
    for (kn_build_option option; kn_build_option_next(&option, &given);) {
        const kn_word word = {option.text, option.text + option.length};
        if (kn_build_option_changes_meaning(&option) || kn_word_is(word, "-w") || kn_word_is(word, "-Werror"))
            kn_bytes_print(&options, " %s%.*s", option.is_define ? "-D" : "", IR_TEXT(word));
    }
    kiln_status status = kn_bytes_status(&options);
    if (status == KILN_OK)
        status = embed_run_clang(job, arguments, options.data, output);
    free(options.data);
    return status;
}

static kiln_status write_source(const embed_job *job, size_t index, const char *extra)
{
    kn_bytes text = {0};
    kn_bytes_print(&text, TOOL_INCLUDE_OPENCL_HEADER "%s\n%s\n" START_MARK "\n", embed_prologue_h.text, extra);
    kn_build_key_print(&text, &job->builds[index].key);
    kn_bytes_append(&text, "\n", 1);
    return kn_save_text(embed_path_of(job, index, ".cl").text, &text);
}

/* Any name before a parenthesis may be a built-in function's, and a name too many costs little. */
static void print_calls(kn_bytes *calls, const char *text)
{
    kn_bytes_append(calls, "", 0);
    for (const char *at = text; *at && !calls->failed;) {
        size_t length = kn_identifier_length(at);
        const char *next = at + length + strspn(at + length, " \t\r\n");
        char line[128];
        if (length > 0 && (*next == '(' || *next == ')') &&
            snprintf(line, sizeof line, "#define USES_%.*s 1\n", (int)length, at) < (int)sizeof line &&
            !strstr(calls->data, line))
            kn_bytes_print(calls, "%s", line);
        at += KN_MAX(length, 1);
    }
}

kiln_status embed_find_calls(const embed_job *job, size_t index)
{
    const embed_path source = embed_path_of(job, index, ".cl");
    const embed_path expanded = embed_path_of(job, index, ".i");
    KILN_TRY(write_source(job, index, ""));
    KILN_TRY(run_on_source(job, index, (const char *[]){"-E", "-P", source.text, "-o", expanded.text, NULL}, NULL));
    kn_bytes text;
    KILN_TRY(kn_load_file(&text, expanded.text));
    const char *start = strstr(text.data, START_MARK);
    print_calls(&job->builds[index].calls, start ? start : text.data);
    free(text.data);
    return kn_bytes_status(&job->builds[index].calls);
}

kiln_status embed_compile_builtins(const embed_job *job, size_t level)
{
    kn_bytes text = {0};
    for (size_t i = 0; i < job->build_count; i++)
        if (job->builds[i].level == level)
            kn_bytes_print(&text, "%s", job->builds[i].calls.data);
    if (!text.data && !text.failed)
        return KILN_OK;
    kn_bytes_print(&text, "#define USES___translate_sampler_initializer 1\n" TOOL_INCLUDE_OPENCL_HEADER);
    kn_bytes_append(&text, embed_builtins_cl.text, embed_builtins_cl.length);
    const embed_path source = embed_path_of(job, level, "-builtins.cl");
    const embed_path bitcode = embed_path_of(job, level, "-builtins.bc");
    KILN_TRY(kn_save_text(source.text, &text));
    char options[1024];
    snprintf(options, sizeof options, "%s%s",
             LANGUAGE ",+__cl_clang_variadic_functions" UNOPTIMISED " -fno-builtin -ffp-contract=off -w -c",
             options_of_level(job, (host_level)level));
    return embed_run_clang(job, (const char *[]){source.text, "-o", bitcode.text, NULL}, options, NULL);
}

/* The IR has no lines. Clang finds the first mention of the symbol once its name is forbidden. */
static kiln_status refuse(const embed_job *job, size_t index, kn_word symbol, const char *before, const char *after)
{
    kn_word name = {symbol.start + 1, symbol.end};
    if (ir_starts_with(name, "_Z")) {
        char *start = NULL;
        unsigned long length = strtoul(name.start + 2, &start, 10);
        name = (kn_word){start, start + KN_MIN(length, (unsigned long)(name.end - start))};
    }
    char prologue[256];
    snprintf(prologue, sizeof prologue, "#pragma GCC poison %.*s\n", IR_TEXT(name));
    KILN_TRY(write_source(job, index, prologue));
    const embed_path source = embed_path_of(job, index, ".cl");
    const char *message = "";
    if (run_on_source(job, index, (const char *[]){"-fsyntax-only", "-w", source.text, NULL}, NULL) != KILN_OK)
        message = kiln_last_error();
    const char *end = strstr(message, ": error: ");
    const char *file = job->request->source.name;
    const kn_word place = end ? (kn_word){message, end} : (kn_word){file, file + strlen(file)};
    return KN_FAIL(KILN_ERR_BUILD_FAILED, "%.*s: error: %s%.*s%s", IR_TEXT(place), before, IR_TEXT(name), after);
}

static kiln_status print_program(kn_bytes *out, const embed_job *job, size_t index, embed_module *module)
{
    embed_build *build = &job->builds[index];
    const embed_symbol *missing = embed_module_missing(module);
    if (missing && ir_find(missing->line, " alias "))
        return refuse(job, index, missing->name, "", " is an alias, which OpenCL C does not have");
    if (missing)
        return refuse(job, index, missing->name, "the source does not define ", ", and nor does the host device");
    const embed_symbol *recursive = embed_module_recursive_barrier(module);
    if (recursive)
        return refuse(job, index, recursive->name, "", " calls itself, and has a barrier");
    embed_module_reach(module, NULL);
    embed_print_module(out, module);
    embed_print_entry_declarations(out, module);
    kn_bytes rows = {0};
    kn_bytes_append(&rows, "", 0);
    for (embed_symbol *kernel = module->symbols; kernel < module->symbols + module->count; kernel++) {
        if (!kernel->is_kernel)
            continue;
        char *prefix = kn_format("%s" EMBED_HOST_SUFFIX "_%zu_%zu", job->request->symbol, index, build->kernel_count++);
        out->failed |= !prefix;
        if (prefix) {
            embed_print_entry(out, module, kernel, prefix);
            embed_print_kernel(&build->table, &rows, module, kernel, prefix);
        }
        free(prefix);
    }
    build->table.failed |= rows.failed;
    kn_bytes_print(&build->table, "static const host_kernel kernels_%zu[] = {\n%s};\n", index, rows.data);
    free(rows.data);
    return kn_bytes_status(&build->table);
}

/* At -O0, clang inlines what must be inlined and does nothing else. */
static kiln_status make_coroutines(const embed_job *job, const embed_path *path, bool has_opaque_pointers)
{
    KILN_TRY(embed_run_clang(job, (const char *[]){path->text, "-o", path->text, NULL},
                             "-O0 -w -S -emit-llvm -fno-discard-value-names", NULL));
    kn_bytes inlined;
    kn_bytes text = {0};
    KILN_TRY(kn_load_file(&inlined, path->text));
    embed_finish_coroutines(&text, inlined.data, has_opaque_pointers);
    free(inlined.data);
    return kn_save_text(path->text, &text);
}

static kiln_status rewrite(const embed_job *job, size_t index, const embed_path *path)
{
    kn_bytes given;
    KILN_TRY(kn_load_file(&given, path->text));
    kn_bytes text = {0};
    embed_module module;
    kiln_status status = embed_module_read(&module, given.data);
    if (status == KILN_OK)
        status = print_program(&text, job, index, &module);
    embed_module_release(&module);
    free(given.data);
    if (status != KILN_OK)
        free(text.data);
    KILN_TRY(status == KILN_OK ? kn_save_text(path->text, &text) : status);
    return module.has_barrier ? make_coroutines(job, path, module.has_opaque_pointers) : KILN_OK;
}

kiln_status embed_compile_build(const embed_job *job, size_t index)
{
    embed_build *build = &job->builds[index];
    const embed_path source = embed_path_of(job, index, ".cl");
    const embed_path builtins = embed_path_of(job, build->level, "-builtins.bc");
    const embed_path text = embed_path_of(job, index, ".ll");
    const embed_path bitcode = embed_path_of(job, index, ".bc");
    const char *const linking[] = {
        "-S", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", builtins.text, source.text, "-o", text.text, NULL};
    KILN_TRY(run_on_source(job, index, linking, &build->log));
    KILN_TRY(rewrite(job, index, &text));
    /* A call that is not inlined keeps the loop over the work-items from being vectorised. */
    return embed_run_clang(job, (const char *[]){text.text, "-o", bitcode.text, NULL},
                           "-O2 -w -c -emit-llvm -mllvm -inline-threshold=1000", NULL);
}
