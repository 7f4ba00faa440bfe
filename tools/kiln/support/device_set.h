/* The devices that --device names when it says "all", or has a list. */
#ifndef CLI_SUPPORT_DEVICE_SET_H
#define CLI_SUPPORT_DEVICE_SET_H

#include <kiln/device.h>

#define CLI_DEVICES_HELP                                                                       \
    "  --device D    an index or id from 'kiln devices', host, cpu, gpu, or part of a name;\n" \
    "                or several of those with commas between them; or all\n"

#define CLI_MAX_DEVICES 128 /* No device list is longer. */

typedef struct cli_device_set {
    kiln_device_list *list;
    const kiln_device_info *chosen[CLI_MAX_DEVICES];
    size_t count; /* A choice that succeeds has at least one device. */
    bool is_all;
} cli_device_set;

/* Says whether the text of --device, which may be NULL, is "all" or has a comma. */
bool cli_may_name_several(const char *text);

/* In a list, each name takes the best device that no earlier name took, so "gpu,gpu" gives two GPUs. Destroy the set's
 * list whether or not this succeeds. */
kiln_status cli_device_set_choose(cli_device_set *set, const char *text);

/* Appends the listed devices that the set lacks, best first and the host device last. It leaves out those that are used
 * only if they are named, and the one with the id `except`, which may be NULL. A set of {0} first lists the devices as
 * `text` allows, and stays empty if that fails. */
void cli_device_set_extend(cli_device_set *set, const char *text, const char *except);

#endif
