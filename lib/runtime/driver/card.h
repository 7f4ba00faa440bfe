/* A card is the physical GPU behind a device. Several drivers may offer the same card. */
#ifndef KN_RUNTIME_DRIVER_CARD_H
#define KN_RUNTIME_DRIVER_CARD_H

#include "runtime/driver/opencl.h"

#include <kiln/device.h>

/* A field that the driver does not report is zero. The struct has no padding, so it can be hashed. */
typedef struct kn_card {
    unsigned char uuid[16];
    uint32_t domain;  /* The PCI domain, plus 1. */
    uint32_t address; /* The PCI bus, device and function, plus 1. */
} kn_card;

struct kn_device;

kn_card kn_card_query(const struct kn_device *device);
bool kn_card_is_known(const kn_card *card);
bool kn_card_is_same(const kn_card *a, const kn_card *b);

/* Tells from its name whether the device is the integrated graphics of an AMD processor. */
bool kn_card_is_apu(const kiln_device_info *info);

#endif
