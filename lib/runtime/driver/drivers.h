/* The drivers that this process has loaded. They stay loaded after every context has closed. */
#ifndef KN_RUNTIME_DRIVER_DRIVERS_H
#define KN_RUNTIME_DRIVER_DRIVERS_H

#include "runtime/driver/opencl.h"

enum {
    KN_MAX_PLATFORMS = 32
};

typedef struct kn_platforms {
    const char *driver; /* This and the functions last as long as the proxy, or else the process. */
    struct kn_proxy *proxy;
    cl_uint count;
    cl_platform_id ids[KN_MAX_PLATFORMS];
    const kn_cl *functions[KN_MAX_PLATFORMS];
} kn_platforms;

/* Gets the platforms of one driver's library, without the loader and so without any other driver. An empty name gets
 * all of the loader's platforms. It fails as kn_driver_check does. */
kiln_status kn_platforms_get(kn_platforms *platforms, const char *name);

/* Checks a driver that the loader may have skipped. It returns KILN_ERR_UNSUPPORTED, with the system's reason, if the
 * library cannot be loaded, and KILN_ERR_NO_DEVICE if it offers no platform. */
kiln_status kn_driver_check(const char *name);

#endif
