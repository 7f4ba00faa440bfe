/* Running the GPU compilers that are part of a driver, through kiln-gpu-build, and reading what they report. */
#include "figures.h"

#include "base/arith.h"

static kiln_status build(cli_work_dir *dir, cli_tool tool, const char *chip, const char *options)
{
    return cli_work_dir_run(dir, tool, (const char *[]){cli_tool_name(tool), chip, dir->files[0], NULL}, options);
}

/* In the assembly, comments on each kernel follow its descriptor, and the spills are in the YAML at the end. */
static kiln_status read_amd_assembly(kn_bytes *kernels, const char *assembly)
{
    KILN_TRY(cli_check_amd_calls(assembly));
    const char *metadata = strstr(assembly, "\namdhsa.kernels:");
    for (cli_section part = {.end = assembly}; cli_next_section(&part, "\t.amdhsa_kernel ");) {
        cli_section entry = {.end = metadata ? metadata : ""};
        while (strcmp(entry.usage.name, part.usage.name) != 0)
            if (!cli_next_section(&entry, "    .symbol: "))
                return cli_add_kernel(kernels, &part);
        part.usage.registers = KN_MAX(cli_number_after(&entry, ".vgpr_count:"), 1);
        part.usage.spills = cli_number_after(&entry, ".vgpr_spill_count:");
        part.usage.scratch = cli_number_after(&part, ".amdhsa_private_segment_fixed_size ");
        part.usage.local = cli_number_after(&part, ".amdhsa_group_segment_fixed_size ");
        part.usage.extra = cli_number_after(&part, "; Occupancy:");
        KILN_TRY(cli_add_kernel(kernels, &part));
    }
    return KILN_OK;
}

kiln_status cli_run_comgr(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options)
{
    /* AMD's driver adds these. */
    char *all_options = kn_format("-O3 -D__OPENCL_VERSION__=200 -D__IMAGE_SUPPORT__=1 %s", options);
    kiln_status status = all_options ? build(dir, CLI_COMGR, chip, all_options) : KILN_ERR_OUT_OF_MEMORY;
    free(all_options);
    return status == KILN_OK ? read_amd_assembly(kernels, dir->output.data) : status;
}

/* Mesa prints its figures without a kernel's name, but in the order in which it then lists the kernels. */
static kiln_status read_mesa_log(kn_bytes *kernels, const char *log, const char *heading,
                                 void (*read)(cli_kernel_usage *usage, const cli_section *figures))
{
    cli_section figures = {.end = log};
    for (cli_section part = {.end = log}; cli_next_section(&part, "\nbuilt kernel ");) {
        part.usage.extra = cli_number_after(&part, " items ");
        part.usage.local = cli_number_after(&part, " local ");
        part.usage.scratch = cli_number_after(&part, " private ");
        if (cli_next_section(&figures, heading))
            read(&part.usage, &figures);
        KILN_TRY(cli_add_kernel(kernels, &part));
    }
    if (cli_next_section(&figures, heading))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "this version of Mesa does not report once on each kernel");
    return KILN_OK;
}

static void read_radeonsi_figures(cli_kernel_usage *usage, const cli_section *figures)
{
    usage->registers = cli_number_after(figures, "\nVGPRS:");
    usage->spills = cli_number_after(figures, "\nSpilled VGPRs:");
    usage->extra = cli_number_after(figures, "\nMax Waves:");
}

kiln_status cli_run_radeonsi(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options)
{
    KILN_TRY(build(dir, CLI_RADEONSI, chip, options));
    return read_mesa_log(kernels, dir->output.data, "*** SHADER STATS ***", read_radeonsi_figures);
}

static void read_panfrost_figures(cli_kernel_usage *usage, const cli_section *figures)
{
    if (!cli_find_in(figures, " registers used"))
        return;
    usage->registers = KN_MAX(cli_number_before(figures, " registers used"), 1);
    usage->spills = cli_number_after(figures, " loops, ");
}

kiln_status cli_run_panfrost(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options)
{
    KILN_TRY(build(dir, CLI_PANFROST, chip, options));
    return read_mesa_log(kernels, dir->output.data, "MESA_SHADER_KERNEL shader:", read_panfrost_figures);
}
