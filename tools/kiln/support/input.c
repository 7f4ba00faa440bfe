#include "input.h"
#include "gzip.h"

#include "base/file.h"
#include "os/tool.h"

#include <string.h>

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *cli_input_path(const char *path)
{
    return is_standard_input(path) ? "/dev/stdin" : path;
}

const char *cli_input_name(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

kiln_status cli_output_name(char **name, const char *input_path, const char *suffix)
{
    *name = kn_format("%s%s", kn_path_name(cli_input_path(input_path)), suffix);
    return *name ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

/* A second reader would find standard input empty, and blame the file. */
static kiln_status claim_standard_input(void)
{
    static bool claimed;
    if (claimed)
        return KN_INVALID("only one input can be -, for standard input");
    claimed = true;
    return KILN_OK;
}

kiln_status cli_input_load(kn_bytes *contents, const char *path)
{
    *contents = (kn_bytes){0};
    if (is_standard_input(path))
        KILN_TRY(claim_standard_input());
    KILN_TRY(kn_load_file(contents, cli_input_path(path)));
    if (!cli_is_gzip(contents))
        return KILN_OK;
    kn_bytes packed = *contents;
    *contents = (kn_bytes){0};
    kiln_status status = cli_gunzip(contents, &packed, cli_input_name(path));
    free(packed.data);
    return status;
}

void cli_input_shield(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(cli_input_path(argv[i]), "/dev/stdin") == 0)
            return;
    const char *pocl_devices = kn_env("POCL_DEVICES");
    if (pocl_devices && strstr(pocl_devices, "remote"))
        kn_stdin_silence();
}
