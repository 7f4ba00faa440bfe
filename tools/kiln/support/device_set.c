#include "device_set.h"
#include "console.h"

#include "base/memory.h"

#include <string.h>

bool cli_may_name_several(const char *text)
{
    return text && (kn_is_device_word(text, "all") || strchr(text, ','));
}

static bool has(const cli_device_set *set, const kiln_device_info *device)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->chosen[i] == device)
            return true;
    return false;
}

static bool add_if_selected(cli_device_set *set, const kiln_device_info *device, size_t index, const char *name)
{
    bool is_new = kn_device_is_selected(device, index, name) && !has(set, device);
    if (is_new)
        set->chosen[set->count++] = device;
    return is_new;
}

/* Fails, with the library's reason, unless the name selects some device of the list. */
static kiln_status require_a_match(const cli_device_set *set, const char *name)
{
    const kiln_device_info *devices[KN_MAX_DEVICES];
    for (size_t i = 0; i < set->list->device_count; i++)
        devices[i] = &set->list->devices[i].info;
    kiln_open_params params = cli_open_params(name);
    return kn_device_choose(&(size_t){0}, devices, set->list->device_count, &params);
}

static kiln_status add(cli_device_set *set, const char *name)
{
    const kiln_device_list *list = set->list;
    for (size_t i = 0; i < list->device_count; i++)
        if (add_if_selected(set, &list->devices[i].info, i, name))
            return KILN_OK;
    if (require_a_match(set, name) == KILN_OK)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "--device has \"%s\" more often than there are such devices", name);
    for (size_t i = 0; i < list->fallback_count; i++)
        if (add_if_selected(set, &list->fallbacks[i].info, SIZE_MAX, name))
            return KILN_OK;
    return KILN_ERR_NO_DEVICE;
}

static kiln_status add_all(cli_device_set *set)
{
    for (size_t i = 0; i < set->list->device_count; i++)
        add_if_selected(set, &set->list->devices[i].info, i, "");
    return require_a_match(set, "");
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
    *set = (cli_device_set){.is_all = kn_is_device_word(text, "all")};
    kiln_open_params params = cli_open_params(NULL);
    KILN_TRY(kiln_device_list_create(&set->list, &params));
    if (kiln_device_list_count(set->list) == 0)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s", kiln_device_list_advice(set->list));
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

void cli_device_set_release(cli_device_set *set)
{
    kiln_device_list_destroy(&set->list);
    set->count = 0;
}
