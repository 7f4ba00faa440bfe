/* Getting the verdict on a driver or a device: from the state folder, from another process's probe, or by probing
 * it. */
#ifndef KN_RUNTIME_OPEN_PROBER_H
#define KN_RUNTIME_OPEN_PROBER_H

#include "runtime/isolation/probe_lock.h"
#include "runtime/program/probe.h"

typedef struct kn_prober {
    const kn_isolation *isolation;
    const kiln_open_params *params;
    const kiln_bundle *bundle; /* It may hold the compiled probe, and may be NULL. */
    bool follows_crash;        /* An earlier process died inside a driver, so no good verdict counts. */
    cl_context adopted;        /* The application's own context on the device, or NULL. */

    double done;
    kn_probe_lock lock;
} kn_prober;

/* These succeed whatever the verdict is. `driver` is a library, or empty for the loader with all of its drivers. */
kiln_status kn_probe_driver(kn_prober *prober, const char *driver, kn_verdict *verdict);
kiln_status kn_probe_device(kn_prober *prober, const kn_device *device, kn_verdict *verdict);

/* Opens a bare context in this process, around `adopted` unless that is NULL, and runs the probe on it. */
kiln_status kn_probe_in_process(const kn_device *device, cl_context adopted, const kn_item *bundled,
                                kn_verdict *verdict);

#endif
