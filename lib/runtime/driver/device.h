/* The properties of one OpenCL device, as its driver reports them. */
#ifndef KN_RUNTIME_DRIVER_DEVICE_H
#define KN_RUNTIME_DRIVER_DEVICE_H

#include "base/hash.h"
#include "runtime/driver/opencl.h"

#include <kiln/context.h>
#include <kiln/device.h>

#define KN_POCL_PLATFORM "Portable Computing Language"
#define KN_HOST_PLATFORM "Kiln"
#define KN_HOST_ID "host"
#define KN_DEVICE_ID_PREFIX "id-"

enum {
    KN_DEVICE_STRINGS = 12
};

/* A card is the physical GPU behind a device, and several drivers may offer the same one. A field that the driver does
 * not report is zero. The struct has no padding, so it can be hashed. */
typedef struct kn_card {
    unsigned char uuid[16];
    uint32_t domain;  /* The PCI domain, plus 1. */
    uint32_t address; /* The PCI bus, device and function, plus 1. */
} kn_card;

typedef struct kn_device {
    kiln_device_info info;
    const char *driver; /* The driver's library, or an empty string if it is reached through the loader. */
    const kn_cl *cl;
    struct kn_proxy *proxy; /* What fills `cl` if the driver is isolated. The search or the context owns it. */
    cl_platform_id platform;
    cl_device_id id;
    kn_hash identity;  /* A hash of everything that a compiled program may depend on. */
    kn_hash variables; /* A hash of the variables that changed builds when the device was queried. */
    kn_hash model;     /* A hash of what stays the same through driver updates. */
    kn_card card;
    cl_bool available;
    cl_bool little_endian;
    bool compiles_at_launch;
    bool is_host;
    bool has_passed;          /* The search has a good verdict on it. */
    bool has_had_measurement; /* The search has a verdict on its speed, which may be that it is not known. */
    char *id_text;
    char *advice;                     /* For the host device, why no driver is in its place, if one was looked for. */
    char *strings[KN_DEVICE_STRINGS]; /* The strings of `info` point here. */
} kn_device;

/* Release the device whether or not this succeeds. */
kiln_status kn_device_query(kn_device *device, const kn_cl *cl, cl_platform_id platform, cl_device_id id);
void kn_device_release(kn_device *device);

/* These go around a call in which a driver may start a compiler, which replaces the process's signal handlers. They do
 * nothing unless a third party's driver is in this process. */
void kn_driver_enter(const kn_device *device);
void kn_driver_leave(const kn_device *device);

bool kn_device_has_extension(const kn_device *device, const char *name);

/* Gives the floats in a vector of the cpu family: 4, 8 or 16. */
uint32_t kn_device_lanes(const kiln_device_info *info);

static inline bool kn_is_measured(const kiln_device_info *info)
{
    return info->speed.flops > 0;
}

kiln_sub_groups kn_device_sub_groups(const kn_device *device);

/* Tells whether the device is emulated on Direct3D or Vulkan. */
bool kn_device_is_layered(const kn_device *device);

/* Returns the reason why Kiln cannot use the device, or NULL. */
const char *kn_device_defect(const kn_device *device, bool allow_layered);

/* Returns a hash that tells this device from every other, even from an identical card. It uses the card's address or
 * UUID where the driver reports one, and otherwise the device's position in the driver's order. */
kn_hash kn_device_fingerprint(const kn_device *device);

/* Sets the device's id. `ordinal` counts the devices of the same model that come before this one. */
kiln_status kn_device_set_id(kn_device *device, unsigned ordinal);

/* Gets a string of the device, or of the platform if `id` is NULL. The caller frees it. */
kiln_status kn_query_string(char **text, const kn_cl *cl, cl_platform_id platform, cl_device_id id, cl_uint name);

/* Tells whether the text contains the part, ignoring the case of ASCII letters. */
bool kn_name_contains(const char *text, const char *part);

/* Tells whether PoCL is set to use other machines. Its version 7.1 then reads standard input, takes any input as a sign
 * that a connection has broken, and hangs. */
bool kn_pocl_is_remote(void);

/* card.c */
kn_card kn_card_query(const kn_device *device);
bool kn_card_is_known(const kn_card *card);
bool kn_card_is_same(const kn_card *a, const kn_card *b);
/* Tells from its name whether the device is the integrated graphics of an AMD processor. */
bool kn_card_is_apu(const kiln_device_info *info);

/* build_variables.c: mixes in the variables that are set and that change how this platform's driver builds. With none,
 * the hash stays as it is. */
void kn_hash_add_build_variables(kn_hash *hash, const char *platform);

/* Tells whether the value of such a variable contains the text. With "", it tells whether any is set. */
bool kn_build_variables_have(const char *platform, const char *text);

#endif
