/* Identifying the physical GPU behind a device. */
#include "runtime/driver/device.h"

#include "base/arith.h"

#include <string.h>

/* Older headers lack these queries, and the Khronos ones have none of NVIDIA's. */
enum {
    DEVICE_UUID_KHR = 0x106A,
    DEVICE_PCI_BUS_INFO_KHR = 0x410F,
    DEVICE_TOPOLOGY_AMD = 0x4037,
    TOPOLOGY_TYPE_PCIE_AMD = 1,
    DEVICE_PCI_BUS_ID_NV = 0x4008,
    DEVICE_PCI_SLOT_ID_NV = 0x4009, /* This packs the device and the function as PCI does. */
    DEVICE_PCI_DOMAIN_ID_NV = 0x400A
};

static bool ask(const kn_device *device, const char *extension, cl_device_info name, void *value, size_t size)
{
    return kn_device_has_extension(device, extension) &&
           device->cl->clGetDeviceInfo(device->id, name, size, value, NULL) == CL_SUCCESS;
}

static uint32_t address_of(uint32_t bus, uint32_t slot, uint32_t function)
{
    return (bus << 8 | slot << 3 | function) + 1;
}

static void query_address(kn_card *card, const kn_device *device)
{
    static const char nvidia[] = "cl_nv_device_attribute_query";
    struct {
        cl_uint domain, bus, slot, function;
    } pci = {0};
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, slot, function;
    } amd = {0};
    if (ask(device, "cl_khr_pci_bus_info", DEVICE_PCI_BUS_INFO_KHR, &pci, sizeof pci)) {
        card->domain = pci.domain + 1;
        card->address = address_of(pci.bus, pci.slot, pci.function);
    } else if (ask(device, "cl_amd_device_attribute_query", DEVICE_TOPOLOGY_AMD, &amd, sizeof amd)) {
        card->address = amd.type == TOPOLOGY_TYPE_PCIE_AMD ? address_of(amd.bus, amd.slot, amd.function) : 0;
    } else if (ask(device, nvidia, DEVICE_PCI_BUS_ID_NV, &pci.bus, sizeof pci.bus) &&
               ask(device, nvidia, DEVICE_PCI_SLOT_ID_NV, &pci.slot, sizeof pci.slot)) {
        card->address = address_of(pci.bus, pci.slot >> 3, pci.slot & 7);
        if (ask(device, nvidia, DEVICE_PCI_DOMAIN_ID_NV, &pci.domain, sizeof pci.domain))
            card->domain = pci.domain + 1;
    }
}

kn_card kn_card_query(const kn_device *device)
{
    kn_card card = {0};
    /* Another machine's card may have the address of one of this machine's. */
    bool is_remote = kn_pocl_is_remote() && strcmp(device->info.platform, KN_POCL_PLATFORM) == 0;
    if (device->info.kind == KILN_DEVICE_CPU || is_remote)
        return card;
    ask(device, "cl_khr_device_uuid", DEVICE_UUID_KHR, card.uuid, sizeof card.uuid);
    query_address(&card, device);
    return card;
}

static bool has_uuid(const kn_card *card)
{
    return memcmp(card->uuid, (kn_card){0}.uuid, sizeof card->uuid) != 0;
}

bool kn_card_is_known(const kn_card *card)
{
    return card->address || has_uuid(card);
}

/* The address decides where both are known, since two drivers may make up different UUIDs for one card. */
bool kn_card_is_same(const kn_card *a, const kn_card *b)
{
    if (a->address && b->address)
        return a->address == b->address && (a->domain == b->domain || !a->domain || !b->domain);
    return has_uuid(a) && memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0;
}

bool kn_card_is_apu(const kiln_device_info *info)
{
    /* Mesa has the chip's name in the device's, and ROCm that of its instruction set. */
    static const char *const chips[] = {"kaveri",  "kabini",  "mullins",   "carrizo",     "stoney",  "raven",
                                        "renoir",  "vangogh", "rembrandt", "yellow_carp", "raphael", "phoenix",
                                        "gfx902",  "gfx909",  "gfx90c",    "gfx1033",     "gfx1035", "gfx1036",
                                        "gfx1037", "gfx1103", "gfx115"};
    if (!strstr(info->vendor, "AMD") && !strstr(info->vendor, "Advanced Micro Devices"))
        return false;
    for (size_t i = 0; i < KN_COUNT_OF(chips); i++)
        if (kn_name_contains(info->name, chips[i]))
            return true;
    return false;
}
