/* Running each GPU vendor's compiler, and reading what it reports of each kernel. */
#include "offline.h"

#include "base/arith.h"
#include "base/file.h"

#define INTEL_CHIP "tgllp"
#define AMD_CHIP "gfx906"
#define NVIDIA_CHIP "sm_90"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* The part of a report that is about one kernel. */
typedef struct section {
    const char *start;
    const char *end;
    cli_kernel_usage usage;
} section;

/* Moves to the next place where a kernel's name follows the heading. Start with `end` at the text. */
static bool next_section(section *part, const char *heading)
{
    const char *start = strstr(part->end, heading);
    if (!start)
        return false;
    start += strlen(heading);
    start += strspn(start, " '");
    const char *next = strstr(start, heading);
    *part = (section){.start = start, .end = next ? next : start + strlen(start)};
    snprintf(part->usage.name, sizeof part->usage.name, "%.*s", (int)strspn(start, NAME_CHARACTERS), start);
    return true;
}

static const char *find_in(const section *part, const char *words)
{
    const char *at = part->start ? strstr(part->start, words) : NULL;
    return at && at < part->end ? at : NULL;
}

/* This and number_before give 0 if the words are not there. */
static unsigned long number_after(const section *part, const char *words)
{
    const char *at = find_in(part, words);
    return at ? strtoul(at + strlen(words), NULL, 10) : 0;
}

static unsigned long number_before(const section *part, const char *words)
{
    const char *at = find_in(part, words);
    while (at && at > part->start && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return at ? strtoul(at, NULL, 10) : 0;
}

static kiln_status add_kernel(kn_bytes *kernels, const section *part)
{
    if (part->usage.registers == 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "this version of the compiler does not report on %s in a known form",
                       part->usage.name);
    kn_bytes_append(kernels, &part->usage, sizeof part->usage);
    return kn_bytes_status(kernels);
}

static unsigned long intel_spills(const char *log, const char *kernel)
{
    for (section part = {.end = log}; next_section(&part, "warning: kernel ");)
        if (strcmp(part.usage.name, kernel) == 0)
            return number_after(&part, "spilled around ");
    return 0;
}

/* The binary describes its kernels in a section of YAML; the log has the spills. */
static kiln_status read_intel_binary(kn_bytes *kernels, kn_bytes *binary, const char *log)
{
    for (size_t i = 0; i < binary->size; i++)
        binary->data[i] = (char)(binary->data[i] ? binary->data[i] : '\n');
    for (section part = {.end = binary->data}; next_section(&part, "\n  - name: ");) {
        part.usage.registers = number_after(&part, "grf_count:");
        part.usage.extra = number_after(&part, "simd_size:");
        part.usage.local = number_after(&part, "slm_size:");
        part.usage.spills = intel_spills(log, part.usage.name);
        const section buffers = {.start = find_in(&part, "per_thread_memory_buffers:"), .end = part.end};
        part.usage.scratch = number_after(&buffers, " size:") / KN_MAX(part.usage.extra, 1);
        if (find_in(&part, "execution_env:") && strcmp(part.usage.name, "Intel_Symbol_Table_Void_Program") != 0)
            KILN_TRY(add_kernel(kernels, &part));
    }
    return KILN_OK;
}

static kiln_status run_intel(kn_bytes *kernels, cli_work_dir *dir, const char *options)
{
    const char *arguments[] = {"compile",
                               "-file",
                               dir->files[0],
                               "-device",
                               INTEL_CHIP,
                               "--format",
                               "zebin",
                               "-out_dir",
                               dir->path,
                               "-output",
                               CLI_GPU_OUTPUT,
                               "-output_no_suffix",
                               *options ? "-options" : NULL,
                               options,
                               NULL};
    KILN_TRY(cli_work_dir_run(dir, CLI_OCLOC, arguments, ""));
    /* Later versions add a suffix whatever they are told. */
    char suffixed[KN_PATH_BYTES + 16];
    snprintf(suffixed, sizeof suffixed, "%s.bin", dir->files[1]);
    uint64_t size = 0;
    kn_bytes binary;
    KILN_TRY(kn_load_file(&binary, kn_file_size(suffixed, &size) == 0 ? suffixed : dir->files[1]));
    kiln_status status = read_intel_binary(kernels, &binary, dir->output.data);
    free(binary.data);
    return status;
}

/* `target` has clang's options for a GPU, and `library` names that GPU's file in libclc. */
static kiln_status run_clang(cli_work_dir *dir, const char *target, const char *library, const char *options)
{
    char *path = kn_format("%s/%s", dir->tools->paths[CLI_LIBCLC], library);
    char *all_options = kn_format("%s %s", target, options);
    const char *arguments[] = {
        "-O3", "-S", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", path, dir->files[0], "-o", dir->files[1], NULL};
    kiln_status status =
        path && all_options ? cli_work_dir_run(dir, CLI_CLANG, arguments, all_options) : KILN_ERR_OUT_OF_MEMORY;
    free(path);
    free(all_options);
    return status;
}

#define LIBCLC_GAPS "printf, samplers, the functions of OpenCL 2, and calls of kernels"

/* Refuses a call to an undefined function, since the compiler would then only guess at the figures. */
static kiln_status check_amd_calls(const char *assembly)
{
    for (const char *end = assembly; (end = strstr(end, "rel32@lo")); end++) {
        const char *start = end;
        while (start > assembly && start[-1] != ' ')
            start--;
        char label[260];
        int length = (int)strcspn(start, "@");
        snprintf(label, sizeof label, "\n%.*s:", length, start);
        if (!strstr(assembly, label))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "neither the program nor libclc defines %.*s", length, start);
    }
    return KILN_OK;
}

/* The remarks cover every function; the assembly says which are kernels. */
static kiln_status read_amd_remarks(kn_bytes *kernels, const char *assembly, const char *remarks)
{
    for (section kernel = {.end = assembly}; next_section(&kernel, ".amdgpu_hsa_kernel ");) {
        section part = {.end = remarks};
        while (strcmp(part.usage.name, kernel.usage.name) != 0)
            if (!next_section(&part, "Function Name: "))
                return add_kernel(kernels, &kernel);
        part.usage.registers = KN_MAX(number_after(&part, " VGPRs:"), 1);
        part.usage.spills = number_after(&part, "VGPRs Spill:");
        part.usage.scratch = number_after(&part, "ScratchSize [bytes/lane]:");
        part.usage.local = number_after(&part, "LDS Size [bytes/block]:");
        part.usage.extra = number_after(&part, "Occupancy [waves/SIMD]:");
        KILN_TRY(add_kernel(kernels, &part));
    }
    return KILN_OK;
}

static kiln_status run_amd(kn_bytes *kernels, cli_work_dir *dir, const char *options)
{
    KILN_TRY(run_clang(dir,
                       "-target amdgcn-mesa-mesa3d -mcpu=" AMD_CHIP " -nogpulib -Rpass-analysis=kernel-resource-usage",
                       AMD_CHIP "-amdgcn-mesa-mesa3d.bc", options));
    kn_bytes assembly;
    KILN_TRY(kn_load_file(&assembly, dir->files[1]));
    kiln_status status = check_amd_calls(assembly.data);
    if (status == KILN_OK)
        status = read_amd_remarks(kernels, assembly.data, dir->output.data);
    free(assembly.data);
    return status;
}

static kiln_status run_nvidia(kn_bytes *kernels, cli_work_dir *dir, const char *options)
{
    KILN_TRY(run_clang(dir, "-target nvptx64--nvidiacl -march=sm_80", "nvptx64--nvidiacl.bc", options));
    /* The source is no longer needed, so its file takes the machine code. */
    const char *arguments[] = {"-arch", NVIDIA_CHIP, "-v", dir->files[1], "-o", dir->files[0], NULL};
    kiln_status status = cli_work_dir_run(dir, CLI_PTXAS, arguments, "");
    if (status != KILN_OK)
        return KN_FAIL(status,
                       "%s\nIf it is one of " LIBCLC_GAPS
                       ", it cannot be checked this way, and may still build on NVIDIA's driver",
                       kiln_last_error());
    for (section part = {.end = dir->output.data}; next_section(&part, "Compiling entry function ");) {
        part.usage.registers = number_before(&part, " registers");
        part.usage.spills = number_before(&part, " bytes spill stores");
        part.usage.scratch = number_before(&part, " bytes stack frame");
        part.usage.local = number_before(&part, " bytes smem");
        KILN_TRY(add_kernel(kernels, &part));
    }
    return KILN_OK;
}

const cli_gpu_compiler cli_gpu_compilers[CLI_GPU_COMPILERS] = {
    {"intel", INTEL_CHIP, "simd", false, true, {CLI_OCLOC, CLI_TOOLS}, run_intel},
    {"amd", AMD_CHIP, "waves", true, false, {CLI_CLANG, CLI_LIBCLC, CLI_TOOLS}, run_amd},
    {"nvidia", NVIDIA_CHIP, NULL, true, false, {CLI_CLANG, CLI_LIBCLC, CLI_PTXAS, CLI_TOOLS}, run_nvidia},
};
