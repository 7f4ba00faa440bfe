/* The drivers that this process has loaded: its only state that outlives a context. */
#ifndef KN_RUNTIME_DRIVER_DRIVERS_H
#define KN_RUNTIME_DRIVER_DRIVERS_H

#include "runtime/driver/opencl.h"

enum {
    KN_MAX_PLATFORMS = 32
};

typedef struct kn_platforms {
    const char *driver; /* lasts as long as the process, as do the functions */
    cl_uint count;
    cl_platform_id ids[KN_MAX_PLATFORMS];
    const kn_cl *functions[KN_MAX_PLATFORMS];
} kn_platforms;

/* The platforms of one driver's library, reached without the loader and so without any other driver; or, for an empty
 * name, all of the loader's. It fails as kn_driver_check does. */
kiln_status kn_platforms_get(kn_platforms *platforms, const char *name);

/* For a driver that the loader may have passed over. It is KILN_ERR_UNSUPPORTED, with the system's reason, if the
 * library cannot be loaded, and KILN_ERR_NO_DEVICE if it gives no platform. */
kiln_status kn_driver_check(const char *name);

#endif
