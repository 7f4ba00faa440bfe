/* Cards that several drivers offer. The best driver's device is listed, and the others are its fallbacks. */
#include "runtime/open/device_list.h"

#include <string.h>

/* A lower rank is better: the vendor's own driver, then Mesa's, then PoCL on the vendor's API, and last an
 * emulation. */
static int driver_rank(const kn_device *device)
{
    if (kn_device_is_layered(device))
        return 3;
    if (strcmp(device->info.platform, KN_POCL_PLATFORM) == 0)
        return 2;
    return strcmp(device->info.platform, "rusticl") == 0 || strcmp(device->info.platform, "Clover") == 0;
}

/* One driver may offer the parts of a card as devices, all at one address. */
static bool is_same_card(const kn_device *a, const kn_device *b)
{
    return a->platform == b->platform ? a->id == b->id : kn_card_is_same(&a->card, &b->card);
}

static bool has_better_driver(const kiln_device_list *list, size_t index)
{
    const kn_device *device = &list->devices[index];
    for (size_t i = 0; i < list->device_count; i++) {
        int worse_by = driver_rank(device) - driver_rank(&list->devices[i]);
        if (is_same_card(device, &list->devices[i]) && (worse_by > 0 || (worse_by == 0 && i < index)))
            return true;
    }
    return false;
}

kn_device kn_device_take(kn_device *devices, size_t *count, size_t index)
{
    kn_device taken = devices[index];
    --*count;
    memmove(&devices[index], &devices[index + 1], (*count - index) * sizeof *devices);
    return taken;
}

void kn_fallbacks_set_aside(kiln_device_list *list)
{
    for (size_t i = list->device_count; i-- > 0;) {
        if (!has_better_driver(list, i))
            continue;
        kn_device fallback = kn_device_take(list->devices, &list->device_count, i);
        size_t at = list->fallback_count++;
        for (; at > 0 && driver_rank(&fallback) <= driver_rank(&list->fallbacks[at - 1]); at--)
            list->fallbacks[at] = list->fallbacks[at - 1];
        list->fallbacks[at] = fallback;
    }
}

size_t kn_fallback_find(const kiln_device_list *list, const kn_device *device, size_t start)
{
    while (start < list->fallback_count && !is_same_card(device, &list->fallbacks[start]))
        start++;
    return start;
}

kiln_status kn_fallbacks_reject(kiln_device_list *list)
{
    for (const kn_device *fallback = list->fallbacks; fallback < list->fallbacks + list->fallback_count; fallback++) {
        char reason[256];
        snprintf(reason, sizeof reason, "this card is listed with another driver; to use %s for it, name it as %s",
                 fallback->info.platform, fallback->info.id);
        KILN_TRY(kn_device_list_reject(list, fallback->info.name, reason));
    }
    return KILN_OK;
}
