/* Finding the compilers that are installed as programs, and running them in a temporary folder. */
#include "offline.h"
#include "support/warnings.h"

#include "base/arith.h"
#include "base/file.h"
#include "base/number.h"
#include "os/tool.h"

enum {
    OLDEST_LLVM = 15, /* This is the first version to report an AMD kernel's spills. */
    NEWEST_LLVM = 30,
    VERSION_SECONDS = 30
};

/* Clang looks for its own header of OpenCL in the current folder first. So it is told to leave that out, and the source
 * includes it in brackets, which searches only clang's folders. */
#define HEADER_MACRO "KILN_INCLUDE_OPENCL_HEADER"
static const char *const clang_arguments[] = {"-cl-no-stdinc",     "-Xclang",       "-fdeclare-opencl-builtins",
                                              ("-D" HEADER_MACRO), "-cl-std=CL1.2", "-fno-caret-diagnostics"};

static const struct {
    const char *name;
    const char *variable;
    const char *source;
} catalogue[CLI_TOOLS] = {
    [CLI_CLANG] = {"clang", "KILN_CLANG", "LLVM 15 or later; clang-15 on Debian 12"},
    [CLI_LLVM_SPIRV] = {"llvm-spirv", "KILN_LLVM_SPIRV", "the SPIR-V translator; llvm-spirv-15 on Debian 12"},
    [CLI_LIBCLC] = {"libclc", "KILN_LIBCLC", "LLVM's OpenCL library; libclc-15 on Debian 12"},
    [CLI_OCLOC] = {"ocloc", "KILN_OCLOC", "Intel's GPU driver; intel-opencl-icd on Debian 12"},
    [CLI_PTXAS] = {"ptxas", "KILN_PTXAS", "NVIDIA's CUDA toolkit"},
};

typedef struct tool_run {
    kn_bytes *output;
    kn_chunk *chunk;
    double deadline;
} tool_run;

static void receive(void *user, const void *bytes, size_t size)
{
    kn_bytes_append(((tool_run *)user)->output, bytes, size);
}

static bool proceed(void *user)
{
    const tool_run *run = user;
    return kn_now() < run->deadline && (!run->chunk || kn_chunk_proceeds(run->chunk));
}

/* Also drops the last line end. */
static void drop_blank_lines(kn_bytes *text)
{
    char *kept = text->data;
    for (const char *line = text->data; *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        if (strspn(line, " \t") < length) {
            if (kept > text->data)
                *kept++ = '\n';
            kept = (char *)memmove(kept, line, length) + length;
        }
        line += length;
    }
    kn_bytes_commit(text, kept);
}

static kiln_status run_tool(const char *const *arguments, kn_bytes *output, kn_chunk *chunk, double seconds)
{
    tool_run run = {output, chunk, kn_now() + seconds};
    kn_child_end end = KN_CHILD_EXITED;
    int exit_status = 0;
    output->size = 0;
    kn_bytes_append(output, "", 0);
    KILN_TRY(
        kn_file_status(kn_tool_run(arguments, &(kn_child_io){{NULL, 0}, receive, proceed, &run}, &end, &exit_status),
                       "run", arguments[0]));
    KILN_TRY(kn_bytes_status(output));
    if (end == KN_CHILD_STOPPED)
        return KN_FAIL(KILN_ERR_TIMED_OUT, "%s did not end within %s s", arguments[0], kn_number(seconds).text);
    if (end == KN_CHILD_EXITED && exit_status == 0)
        return KILN_OK;
    drop_blank_lines(output);
    if (end == KN_CHILD_EXITED && output->size > 0)
        return kiln_fail(KILN_ERR_BUILD_FAILED, output->data);
    return KN_FAIL(KILN_ERR_BUILD_FAILED, "%s %s%s%s", arguments[0], end == KN_CHILD_EXITED ? "failed" : "crashed",
                   output->size ? ":\n" : "", output->data);
}

/* Leaves the candidate in `path` if it is there. */
static bool try_candidate(char path[KN_PATH_BYTES], cli_tool tool, const char *name, int version)
{
    snprintf(path, KN_PATH_BYTES, version ? "%s-%d" : "%s", name, version);
    kn_file_facts facts;
    kn_bytes output = {0};
    bool found = tool == CLI_LIBCLC ? kn_file_describe(path, &facts) == 0 && facts.is_dir
                                    : run_tool((const char *[]){path, "--version", NULL}, &output, NULL,
                                               VERSION_SECONDS) != KILN_ERR_IO;
    free(output.data);
    if (!found)
        *path = '\0';
    return found;
}

static bool search(cli_toolchain *tools, cli_tool tool)
{
    static const char *const libclc_dirs[] = {"/usr/lib/clc", "/usr/share/clc", "/usr/lib64/clc"};
    char *path = tools->paths[tool];
    for (size_t i = 0; tool == CLI_LIBCLC && i < KN_COUNT_OF(libclc_dirs); i++)
        if (try_candidate(path, tool, libclc_dirs[i], 0))
            return true;
    /* The translator reads only the bitcode of its own version of LLVM. */
    bool needs_its_clang = tool == CLI_LLVM_SPIRV && !kn_env(catalogue[CLI_CLANG].variable);
    for (int version = NEWEST_LLVM; version >= OLDEST_LLVM && tool <= CLI_LLVM_SPIRV; version--)
        if (try_candidate(path, tool, catalogue[tool].name, version) &&
            (!needs_its_clang || try_candidate(tools->paths[CLI_CLANG], CLI_CLANG, "clang", version)))
            return true;
    return tool != CLI_LIBCLC && try_candidate(path, tool, catalogue[tool].name, 0);
}

kiln_status cli_tool_find(cli_toolchain *tools, cli_tool tool)
{
    const char *chosen = kn_env(catalogue[tool].variable);
    if (*tools->paths[tool] || (chosen ? try_candidate(tools->paths[tool], tool, chosen, 0) : search(tools, tool)))
        return KILN_OK;
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s was not found%s%s. It comes with %s, and %s can say where it is",
                   catalogue[tool].name, chosen ? " at " : "", chosen ? chosen : "", catalogue[tool].source,
                   catalogue[tool].variable);
}

kiln_status cli_work_dir_open(cli_work_dir *dir, const cli_toolchain *tools, kn_chunk *chunk, const char *const *names)
{
    *dir = (cli_work_dir){.tools = tools, .chunk = chunk};
    int error = kn_dir_create_temporary(dir->path, sizeof dir->path);
    kiln_status status = kn_file_status(error, "create", dir->path);
    if (status != KILN_OK)
        *dir->path = '\0';
    for (size_t i = 0; status == KILN_OK && (i == 0 || names[i - 1]); i++) {
        dir->files[i] = kn_format("%s/%s", dir->path, i ? names[i - 1] : "source.cl");
        status = dir->files[i] ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
    }
    return status;
}

static bool remove_file(void *dir, const char *name)
{
    char *path = kn_format("%s/%s", (const char *)dir, name);
    if (path)
        kn_file_remove(path);
    free(path);
    return true;
}

void cli_work_dir_close(cli_work_dir *dir)
{
    if (*dir->path) {
        kn_dir_visit(dir->path, remove_file, dir->path);
        kn_dir_remove(dir->path);
    }
    for (size_t i = 0; i < CLI_WORK_FILES; i++)
        free(dir->files[i]);
    free(dir->output.data);
    free(dir->warnings.data);
}

kn_bytes cli_work_dir_take_warnings(cli_work_dir *dir)
{
    kn_bytes taken = dir->warnings;
    dir->warnings = (kn_bytes){0};
    return taken;
}

kiln_status cli_work_dir_write(cli_work_dir *dir, const kiln_compiler_input *input, const char *extra)
{
    free(cli_work_dir_take_warnings(dir).data);
    kn_bytes text = {0};
    kn_bytes_print(&text, "#ifdef " HEADER_MACRO "\n#include <opencl-c-base.h>\n#endif\n");
    kn_bytes_append(&text, input->source.text, input->source.length);
    kn_bytes_print(&text, "\n\n%s", extra);
    return kn_save_text(dir->files[0], &text);
}

/* Cuts the options into words in place, without their quotes. */
static void add_words(kn_bytes *words, char *options)
{
    for (char *at = options; *at;) {
        kn_bytes_append(words, &at, sizeof at);
        char *kept = at;
        for (bool quoted = false; *at && (quoted || *at != ' '); at++) {
            quoted ^= *at == '"';
            if (*at != '"')
                *kept++ = *at;
        }
        at += *at != '\0';
        *kept = '\0';
    }
}

/* A driver defines __OPENCL_VERSION__, and clang does not. This gives the lowest that the language version allows. */
static const char *version_macro(const char *options)
{
    if (strstr(options, "-cl-std=CL3"))
        return "-D__OPENCL_VERSION__=300";
    return strstr(options, "-cl-std=CL2") ? "-D__OPENCL_VERSION__=200" : "-D__OPENCL_VERSION__=120";
}

kiln_status cli_work_dir_run(cli_work_dir *dir, cli_tool tool, const char *const *arguments, const char *options)
{
    char *copy = kn_format("%s", options);
    if (!copy)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_bytes words = {0};
    kn_bytes_append(&words, &(const char *){dir->tools->paths[tool]}, sizeof(char *));
    if (tool == CLI_CLANG) {
        kn_bytes_append(&words, clang_arguments, sizeof clang_arguments);
        kn_bytes_append(&words, &(const char *){version_macro(options)}, sizeof(char *));
    }
    for (; *arguments; arguments++)
        kn_bytes_append(&words, arguments, sizeof *arguments);
    add_words(&words, copy);
    kn_bytes_append(&words, arguments, sizeof *arguments);
    kiln_status status = kn_bytes_status(&words);
    if (status == KILN_OK)
        status = run_tool((void *)words.data, &dir->output, dir->chunk, dir->tools->seconds);
    if (status == KILN_OK)
        cli_take_warnings(&dir->warnings, dir->output.data);
    free(words.data);
    free(copy);
    return status;
}
