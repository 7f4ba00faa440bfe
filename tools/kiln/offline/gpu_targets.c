/* The vendors and chips that --check-for names, and the compiler that serves each. */
#include "offline.h"

#include "base/arith.h"

#define CHIP_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-."

/* A vendor's compilers stand together, the one that is preferred first. */
static const cli_gpu_compiler compilers[] = {
    {"intel", "ocloc", "tgllp", "simd", KILN_SUB_GROUPS_INTEL, {CLI_OCLOC, CLI_TOOLS}, cli_run_ocloc},
    {"amd", "comgr", "gfx906", "waves", KILN_SUB_GROUPS_KHR, {CLI_COMGR, CLI_TOOLS}, cli_run_comgr},
    {"amd",
     "clang",
     "gfx906",
     "waves",
     KILN_SUB_GROUPS_NONE,
     {CLI_CLANG, CLI_LIBCLC, CLI_TOOLS},
     cli_run_clang_for_amd},
    {"nvidia",
     "ptxas",
     "sm_90",
     NULL,
     KILN_SUB_GROUPS_NONE,
     {CLI_CLANG, CLI_LIBCLC, CLI_PTXAS, CLI_TOOLS},
     cli_run_ptxas},
    {"radeonsi",
     "rusticl",
     "navi33",
     "waves",
     KILN_SUB_GROUPS_KHR_SHUFFLE,
     {CLI_RADEONSI, CLI_TOOLS},
     cli_run_radeonsi},
    {"mali", "rusticl", "g610", "items", KILN_SUB_GROUPS_NONE, {CLI_PANFROST, CLI_TOOLS}, cli_run_panfrost},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Rusticl offers double only on request, and Intel's chips from Ice Lake to Alchemist have none. */
static bool has_double(const cli_gpu_target *target)
{
    static const char *const without[] = {"icl", "ehl", "tgl", "rkl", "adl", "rpl", "dg", "acm", "ats"};
    for (size_t i = 0; i < KN_COUNT_OF(without); i++)
        if (target->compiler->run == cli_run_ocloc && starts_with(target->chip, without[i]))
            return false;
    return strcmp(target->compiler->name, "rusticl") != 0;
}

/* Mesa knows a Mali by the number in its hardware. */
static const char *id_of(const cli_gpu_target *target)
{
    static const char *const malis[][2] = {{"g52", "7212"}, {"g57", "9093"}, {"g610", "a867"}};
    for (size_t i = 0; i < KN_COUNT_OF(malis); i++)
        if (target->compiler->run == cli_run_panfrost && strcmp(target->chip, malis[i][0]) == 0)
            return malis[i][1];
    return target->chip;
}

static bool parse_target(cli_gpu_target *target, const char *text, size_t length)
{
    size_t vendor_length = strcspn(text, ":,");
    const cli_gpu_compiler *compiler = compilers;
    while (strlen(compiler->vendor) != vendor_length || !starts_with(text, compiler->vendor))
        if (++compiler == compilers + KN_COUNT_OF(compilers))
            return false;
    const char *chip = vendor_length < length ? text + vendor_length + 1 : compiler->usual_chip;
    size_t chip_length = strcspn(chip, ",");
    if (chip_length == 0 || chip_length >= sizeof target->chip || strspn(chip, CHIP_CHARACTERS) < chip_length)
        return false;
    *target = (cli_gpu_target){.compiler = compiler};
    memcpy(target->chip, chip, chip_length);
    const char *id = id_of(target);
    memcpy(target->chip_id, id, strlen(id) + 1);
    target->has_double = has_double(target);
    return true;
}

/* Keeps the vendors in the order of the table, and each target once. */
static bool add_target(cli_gpu_targets *targets, const cli_gpu_target *target)
{
    size_t place = 0;
    for (; place < targets->count && targets->at[place].compiler <= target->compiler; place++)
        if (targets->at[place].compiler == target->compiler && strcmp(targets->at[place].chip, target->chip) == 0)
            return true;
    if (targets->count == KN_COUNT_OF(targets->at))
        return false;
    memmove(targets->at + place + 1, targets->at + place, (targets->count++ - place) * sizeof *target);
    targets->at[place] = *target;
    return true;
}

bool cli_parse_targets(cli_gpu_targets *targets, const char *text)
{
    for (targets->count = 0;; text++) {
        size_t length = strcspn(text, ",");
        cli_gpu_target target;
        if (!parse_target(&target, text, length) || !add_target(targets, &target))
            return false;
        text += length;
        if (!*text)
            return true;
    }
}

/* Adds a line to `missing` for each tool that is not found. */
static bool find_tools(kn_bytes *missing, const cli_gpu_target *target, cli_toolchain *tools)
{
    bool found = true;
    for (const cli_tool *tool = target->compiler->tools; *tool != CLI_TOOLS; tool++) {
        if ((*tool < CLI_COMGR ? cli_tool_find(tools, *tool) : cli_driver_find(tools, *tool, target->chip_id)) ==
            KILN_OK)
            continue;
        kn_bytes_print(missing, "%scannot check for %s: %s", missing->size ? "\n" : "", target->compiler->vendor,
                       kiln_last_error());
        found = false;
    }
    return found;
}

bool cli_find_compiler(kn_bytes *missing, cli_gpu_target *target, cli_toolchain *tools)
{
    if (target->compiler->run != cli_run_comgr || cli_tool_is_named(CLI_COMGR))
        return find_tools(missing, target, tools);
    kn_bytes reasons = {0};
    /* Whoever names libclc or clang has asked for them. */
    bool found = !cli_tool_is_named(CLI_LIBCLC) && !cli_tool_is_named(CLI_CLANG) && find_tools(&reasons, target, tools);
    if (!found) {
        target->compiler++;
        found = find_tools(&reasons, target, tools);
    }
    if (!found)
        kn_bytes_print(missing, "%s%s", missing->size ? "\n" : "",
                       reasons.data ? reasons.data : "cannot check for amd");
    free(reasons.data);
    return found;
}
