/* Finding the compilers that are installed as programs, and running them in a temporary folder. */
#include "offline.h"
#include "support/warnings.h"

#include "base/arith.h"
#include "base/file.h"
#include "compilers/run.h"
#include "os/tool.h"

enum {
    OLDEST_LLVM = 15, /* This is the first version to report an AMD kernel's spills. */
    NEWEST_LLVM = 30,
    VERSION_SECONDS = 30
};

#define HEADER_MACRO "KILN_INCLUDE_OPENCL_HEADER"
static const char *const clang_arguments[] = {"-cl-no-stdinc",     "-Xclang",       "-fdeclare-opencl-builtins",
                                              ("-D" HEADER_MACRO), "-cl-std=CL1.2", "-fno-caret-diagnostics"};

#define MESA_PACKAGES "mesa-opencl-icd and mesa-drm-shim in Debian 13's backports"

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
    [CLI_COMGR] = {"comgr", "KILN_COMGR", "ROCm; libamd-comgr2 and libclang-common-17-dev on Debian 13"},
    [CLI_RADEONSI] = {"radeonsi", "KILN_RADEONSI", "Mesa 26; " MESA_PACKAGES},
    [CLI_PANFROST] = {"panfrost", "KILN_PANFROST", "Mesa 26 for arm64; " MESA_PACKAGES},
};

/* Leaves the candidate in `path` if it is there. */
static bool try_candidate(char path[KN_PATH_BYTES], cli_tool tool, const char *name, int version)
{
    snprintf(path, KN_PATH_BYTES, version ? "%s-%d" : "%s", name, version);
    kn_file_facts facts;
    kn_bytes output = {0};
    bool found = tool == CLI_LIBCLC ? kn_file_describe(path, &facts) == 0 && facts.is_dir
                                    : tool_run((const char *[]){path, "--version", NULL}, &output, NULL,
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

kiln_status cli_driver_find(cli_toolchain *tools, cli_tool tool, const char *chip)
{
    char *path = tools->paths[tool];
    const char *chosen = kn_env(catalogue[tool].variable);
    if (chosen)
        snprintf(path, KN_PATH_BYTES, "%s", chosen);
    else if (!kn_child_find(path, KN_PATH_BYTES, "kiln-gpu-build"))
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s needs kiln-gpu-build, which comes with Kiln for Linux, and was not found",
                       catalogue[tool].name);
    kn_bytes output = {0};
    kiln_status status =
        tool_run((const char *[]){path, catalogue[tool].name, chip, NULL}, &output, NULL, tools->seconds);
    free(output.data);
    if (status == KILN_OK)
        return KILN_OK;
    return KN_FAIL(
        KILN_ERR_UNSUPPORTED,
        "%s was not found for %s: %s\nIt comes with %s. Or tools/gpu-toolchains, in Kiln's source, unpacks it "
        "and sets %s",
        catalogue[tool].name, chip, kiln_last_error(), catalogue[tool].source, catalogue[tool].variable);
}

const char *cli_tool_name(cli_tool tool)
{
    return catalogue[tool].name;
}

bool cli_tool_is_named(cli_tool tool)
{
    return kn_env(catalogue[tool].variable) != NULL;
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

void cli_work_dir_close(cli_work_dir *dir)
{
    if (*dir->path)
        tool_remove_dir(dir->path);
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
    kn_bytes_print(&text, "#ifdef " HEADER_MACRO "\n" TOOL_INCLUDE_OPENCL_HEADER "#endif\n");
    kn_bytes_append(&text, input->source.text, input->source.length);
    kn_bytes_print(&text, "\n\n%s", extra);
    return kn_save_text(dir->files[0], &text);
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
    tool_add_words(&words, copy);
    kn_bytes_append(&words, arguments, sizeof *arguments);
    kiln_status status = kn_bytes_status(&words);
    if (status == KILN_OK)
        status = tool_run((void *)words.data, &dir->output, dir->chunk, dir->tools->seconds);
    if (status == KILN_OK)
        cli_take_warnings(&dir->warnings, dir->output.data);
    free(words.data);
    free(copy);
    return status;
}
