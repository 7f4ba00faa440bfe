/* Running the GPU compilers that are programs, and reading what they report of each kernel. */
#include "figures.h"

#include "base/arith.h"
#include "base/file.h"

static unsigned long intel_spills(const char *log, const char *kernel)
{
    for (cli_section part = {.end = log}; cli_next_section(&part, "warning: kernel ");)
        if (strcmp(part.usage.name, kernel) == 0)
            return cli_number_after(&part, "spilled around ");
    return 0;
}

/* The binary describes its kernels in a section of YAML. An older compiler has the spills only in its log. */
static kiln_status read_intel_binary(kn_bytes *kernels, kn_bytes *binary, const char *log)
{
    for (size_t i = 0; i < binary->size; i++)
        binary->data[i] = (char)(binary->data[i] ? binary->data[i] : '\n');
    for (cli_section part = {.end = binary->data}; cli_next_section(&part, "\n  - name: ");) {
        part.usage.registers = cli_number_after(&part, "grf_count:");
        part.usage.extra = cli_number_after(&part, "simd_size:");
        part.usage.local = cli_number_after(&part, "slm_size:");
        unsigned long spilt_bytes = cli_number_after(&part, "spill_size:");
        part.usage.spills = spilt_bytes ? spilt_bytes : intel_spills(log, part.usage.name);
        const cli_section buffers = {.start = cli_find_in(&part, "per_thread_memory_buffers:"), .end = part.end};
        part.usage.scratch = cli_number_after(&buffers, " size:") / KN_MAX(part.usage.extra, 1);
        if (cli_find_in(&part, "execution_env:") && strcmp(part.usage.name, "Intel_Symbol_Table_Void_Program") != 0)
            KILN_TRY(cli_add_kernel(kernels, &part));
    }
    return KILN_OK;
}

kiln_status cli_run_ocloc(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options)
{
    const char *arguments[] = {"compile",
                               "-file",
                               dir->files[0],
                               "-device",
                               chip,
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

#define LIBCLC_GAPS "printf, the rarer functions of images, the functions of OpenCL 2, and calls of kernels"

/* The remarks cover every function; the assembly says which are kernels. */
static kiln_status read_amd_remarks(kn_bytes *kernels, const char *assembly, const char *remarks)
{
    for (cli_section kernel = {.end = assembly}; cli_next_section(&kernel, ".amdgpu_hsa_kernel ");) {
        cli_section part = {.end = remarks};
        while (strcmp(part.usage.name, kernel.usage.name) != 0)
            if (!cli_next_section(&part, "Function Name: "))
                return cli_add_kernel(kernels, &kernel);
        part.usage.registers = KN_MAX(cli_number_after(&part, " VGPRs:"), 1);
        part.usage.spills = cli_number_after(&part, "VGPRs Spill:");
        part.usage.scratch = cli_number_after(&part, "ScratchSize [bytes/lane]:");
        part.usage.local = cli_number_after(&part, "LDS Size [bytes/block]:");
        part.usage.extra = cli_number_after(&part, "Occupancy [waves/SIMD]:");
        KILN_TRY(cli_add_kernel(kernels, &part));
    }
    return KILN_OK;
}

kiln_status cli_run_clang_for_amd(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options)
{
    char target[160];
    char library[80];
    snprintf(target, sizeof target,
             "-target amdgcn-mesa-mesa3d -mcpu=%s -nogpulib -Rpass-analysis=kernel-resource-usage", chip);
    snprintf(library, sizeof library, "%s-amdgcn-mesa-mesa3d.bc", chip);
    KILN_TRY(run_clang(dir, target, library, options));
    kn_bytes assembly;
    KILN_TRY(kn_load_file(&assembly, dir->files[1]));
    kiln_status status = cli_check_amd_calls(assembly.data);
    if (status == KILN_OK)
        status = read_amd_remarks(kernels, assembly.data, dir->output.data);
    free(assembly.data);
    return status;
}

kiln_status cli_run_ptxas(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options)
{
    KILN_TRY(run_clang(dir, "-target nvptx64--nvidiacl -march=sm_80", "nvptx64--nvidiacl.bc", options));
    /* The source is no longer needed, so its file takes the machine code. */
    const char *arguments[] = {"-arch", chip, "-v", dir->files[1], "-o", dir->files[0], NULL};
    kiln_status status = cli_work_dir_run(dir, CLI_PTXAS, arguments, "");
    if (status != KILN_OK)
        return KN_FAIL(status,
                       "%s\nIf it is one of " LIBCLC_GAPS
                       ", it cannot be checked this way, and may still build on NVIDIA's driver",
                       kiln_last_error());
    for (cli_section part = {.end = dir->output.data}; cli_next_section(&part, "Compiling entry function ");) {
        part.usage.registers = cli_number_before(&part, " registers");
        part.usage.spills = cli_number_before(&part, " bytes spill stores");
        part.usage.scratch = cli_number_before(&part, " bytes stack frame");
        part.usage.local = cli_number_before(&part, " bytes smem");
        KILN_TRY(cli_add_kernel(kernels, &part));
    }
    return KILN_OK;
}
