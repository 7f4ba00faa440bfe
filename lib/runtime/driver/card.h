/* The hardware behind a device, which several drivers may offer. */
#ifndef KN_RUNTIME_DRIVER_CARD_H
#define KN_RUNTIME_DRIVER_CARD_H

#include "runtime/driver/opencl.h"

#include <kiln/device.h>

/* What the driver does not tell is zero. There is no padding, so it can be hashed. */
typedef struct kn_card {
    unsigned char uuid[16];
    uint32_t domain;  /* its PCI domain, plus 1 */
    uint32_t address; /* its PCI bus, device and function, plus 1 */
} kn_card;

struct kn_device;

kn_card kn_card_query(const struct kn_device *device);
bool kn_card_is_known(const kn_card *card);
bool kn_card_is_same(const kn_card *a, const kn_card *b);

/* Whether the name is that of the graphics in one of AMD's processors. */
bool kn_card_is_apu(const kiln_device_info *info);

#endif
