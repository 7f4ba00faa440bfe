#include "device_set.h"
#include "console.h"

#include "base/utf8.h"

#include <string.h>

bool cli_may_name_several(const char *text)
{
    return text && (kn_match_in_any_case(text, "all") || strchr(text, ','));
}

static bool has(const cli_device_set *set, const kiln_device_info *device)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->chosen[i] == device)
            return true;
    return false;
}

/* Adds the best match that the set does not have yet. */
static kiln_status add(cli_device_set *set, const char *name)
{
    const kiln_device_info *device = NULL;
    size_t nth = 0;
    do
        KILN_TRY(kiln_device_list_find(set->list, &device, name, nth++));
    while (has(set, device));
    if (!device || set->count == CLI_MAX_DEVICES)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "--device has \"%s\" more often than there are such devices", name);
    set->chosen[set->count++] = device;
    return KILN_OK;
}

static kiln_status add_all(cli_device_set *set)
{
    kiln_status status = KILN_OK;
    while (status == KILN_OK)
        status = add(set, "");
    return set->count > 0 ? KILN_OK : status;
}

static kiln_status add_each(cli_device_set *set, char *text)
{
    for (char *name = text, *next = NULL; name; name = next) {
        name += strspn(name, " ");
        size_t length = strcspn(name, ",");
        next = name[length] ? name + length + 1 : NULL;
        while (length > 0 && name[length - 1] == ' ')
            length--;
        if (length == 0)
            return KN_INVALID("--device has a comma with no device beside it");
        name[length] = '\0';
        KILN_TRY(add(set, name));
    }
    return KILN_OK;
}

kiln_status cli_device_set_choose(cli_device_set *set, const char *text)
{
    *set = (cli_device_set){.is_all = kn_match_in_any_case(text, "all")};
    kiln_open_params params = cli_open_params(set->is_all ? NULL : text);
    KILN_TRY(kiln_device_list_create(&set->list, &params));
    if (kiln_device_list_count(set->list) == 0)
        return kiln_fail(KILN_ERR_NO_DEVICE, kiln_device_list_advice(set->list));
    if (set->is_all)
        return add_all(set);
    /* A name may have a comma of its own, as AMD's has. */
    if (add(set, text) == KILN_OK)
        return KILN_OK;
    char *names = kn_format("%s", text);
    kiln_status status = names ? add_each(set, names) : KILN_ERR_OUT_OF_MEMORY;
    free(names);
    return status;
}

void cli_device_set_extend(cli_device_set *set, const char *text, const char *except)
{
    kiln_open_params params = cli_open_params(text);
    if (!set->list && kiln_device_list_create(&set->list, &params) != KILN_OK)
        return;
    for (size_t i = 0; i < kiln_device_list_count(set->list) && set->count < CLI_MAX_DEVICES; i++) {
        const kiln_device_info *device = kiln_device_list_at(set->list, i);
        if (!device->loop_cap && !has(set, device) && !(except && strcmp(device->id, except) == 0))
            set->chosen[set->count++] = device;
    }
}
