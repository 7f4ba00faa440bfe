/* The devices that --device names when it says "all", or has a list. */
#ifndef KILN_CLI_DEVICE_SET_H
#define KILN_CLI_DEVICE_SET_H

#include "runtime/open/device_list.h"

#define CLI_DEVICES_HELP                                                                 \
    "  --device D    an index or id from 'kiln devices', cpu, gpu, or part of a name;\n" \
    "                or several of those with commas between them; or all\n"

typedef struct cli_device_set {
    kiln_device_list *list;
    const kiln_device_info *chosen[KN_MAX_DEVICES];
    size_t count; /* at least 1 */
    bool is_all;
} cli_device_set;

/* False for NULL. */
bool cli_may_name_several(const char *text);

/* In a list, each name takes the best device that no earlier one has, so "gpu,gpu" is two. Release the set whether or
 * not this succeeds. */
kiln_status cli_device_set_choose(cli_device_set *set, const char *text);
void cli_device_set_release(cli_device_set *set);

#endif
