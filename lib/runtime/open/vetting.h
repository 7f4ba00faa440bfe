/* Getting the verdict on a driver or a device: from the state folder, from a start that is testing it, or by a test. */
#ifndef KN_RUNTIME_OPEN_VETTING_H
#define KN_RUNTIME_OPEN_VETTING_H

#include "runtime/driver/device.h"
#include "runtime/isolation/probe_lock.h"

typedef struct kn_vetting {
    const kn_guard *guard;
    const kiln_open_params *params;
    bool distrust;      /* an earlier start died inside a driver, so no good verdict counts */
    cl_context adopted; /* the application's own on the device, or NULL */

    double done;
    kn_probe_lock lock;
} kn_vetting;

/* These succeed whatever the verdict is. `driver` is a library, or empty for the loader with all of its drivers. */
kiln_status kn_vet_driver(kn_vetting *vetting, const char *driver, kn_verdict *verdict);
kiln_status kn_vet_device(kn_vetting *vetting, const kn_device *device, kn_verdict *verdict);

#endif
