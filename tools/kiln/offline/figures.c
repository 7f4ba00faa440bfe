#include "figures.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

bool cli_next_section(cli_section *part, const char *heading)
{
    const char *start = strstr(part->end, heading);
    if (!start)
        return false;
    start += strlen(heading);
    start += strspn(start, " '");
    const char *next = strstr(start, heading);
    *part = (cli_section){.start = start, .end = next ? next : start + strlen(start)};
    snprintf(part->usage.name, sizeof part->usage.name, "%.*s", (int)strspn(start, NAME_CHARACTERS), start);
    return true;
}

const char *cli_find_in(const cli_section *part, const char *words)
{
    const char *at = part->start ? strstr(part->start, words) : NULL;
    return at && at < part->end ? at : NULL;
}

unsigned long cli_number_after(const cli_section *part, const char *words)
{
    const char *at = cli_find_in(part, words);
    return at ? strtoul(at + strlen(words), NULL, 10) : 0;
}

unsigned long cli_number_before(const cli_section *part, const char *words)
{
    const char *at = cli_find_in(part, words);
    while (at && at > part->start && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return at ? strtoul(at, NULL, 10) : 0;
}

kiln_status cli_add_kernel(kn_bytes *kernels, const cli_section *part)
{
    if (part->usage.registers == 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "this version of the compiler does not report on %s in a known form",
                       part->usage.name);
    kn_bytes_append(kernels, &part->usage, sizeof part->usage);
    return kn_bytes_status(kernels);
}

kiln_status cli_check_amd_calls(const char *assembly)
{
    for (const char *end = assembly; (end = strstr(end, "rel32@lo")); end++) {
        const char *start = end;
        while (start > assembly && start[-1] != ' ')
            start--;
        char label[260];
        int length = (int)strcspn(start, "@");
        snprintf(label, sizeof label, "\n%.*s:", length, start);
        if (!strstr(assembly, label))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "neither the program nor the compiler's library defines %.*s", length,
                           start);
    }
    return KILN_OK;
}
