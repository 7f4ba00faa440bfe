/* Opening and closing a context, which sets up and ends the state of every folder below this one. */
#ifndef KN_RUNTIME_OPEN_LIFECYCLE_H
#define KN_RUNTIME_OPEN_LIFECYCLE_H

#include "runtime/isolation/isolation.h"
#include "runtime/open/probe.h"

/* Opens a context with no cache, state folder, helper or trace, for a probe or for a build in the helper. It shares
 * `adopted`, unless that is NULL. Any failure is KILN_ERR_NO_DEVICE. Close the context whether or not this succeeds. */
kiln_status kn_context_open_bare(kiln_context **context, const kn_device *device, cl_context adopted);

typedef struct kn_prober {
    kn_isolation *isolation; /* The search completes it, if it comes to a driver. */
    const kiln_open_params *params;
    const kiln_bundle *bundle; /* It may hold the compiled probe, and may be NULL. */
    bool follows_crash;        /* An earlier process died inside a driver, so no good verdict counts. */
    bool wants_only_gpus;      /* The host device comes before any other, so a listing must tell if there is a GPU. */
    cl_context adopted;        /* The application's own context on the device, or NULL. */

    double done; /* The share of the opening that has been reported as done. */
    kn_probe_lock lock;
} kn_prober;

/* prober.c: these get the verdict, and succeed whatever it is. `driver` is a library, or empty for the loader with all
 * of its drivers. */
kiln_status kn_probe_driver(kn_prober *prober, const char *driver, kn_verdict *verdict);

/* This also notes in the device what the verdict says, and measures a good one if the params want that. */
kiln_status kn_probe_device(kn_prober *prober, kn_device *device, kn_verdict *verdict);

/* Gives the host device, or one that has passed its probe, its stored or measured speed, if that can be had. */
kiln_status kn_measure_device(kn_prober *prober, kn_device *device);

/* Takes a kn_prober. It reports progress, and returns false if the application cancels. */
bool kn_prober_proceeds(void *prober);

/* Opens a bare context where the device's driver is, around `adopted` unless that is NULL, and runs the test on it. */
kiln_status kn_test_in_process(const kn_device_test *test, const kn_device *device, cl_context adopted,
                               const kn_item *bundled, kn_verdict *verdict);

/* hints.c */
kiln_launch_hints kn_hints_for(const kn_device *device, kiln_family family);

/* discovery.c: finds the best device that meets the params and passes its probe. The caller releases the device,
 * and destroys its proxy. */
kiln_status kn_device_find(kn_device *device, kn_prober *prober);

typedef struct kn_adoption {
    cl_context handle;
    cl_device_id device;
} kn_adoption;

/* interop.c: checks and probes the application's own device, and sets the context's device and handle. */
kiln_status kn_device_adopt(kiln_context *context, kn_prober *prober, const kn_adoption *given);

/* bundles.c: merges the bundles that the params or the environment name. `bundle` becomes NULL if there are none. A
 * bundle that cannot be read only causes a warning. */
void kn_bundles_read(kiln_bundle **bundle, const kiln_open_params *params, const kn_logger *logger);

/* bundles.c: gives such a bundle, which may be NULL, to a context that has no items yet. It may empty the bundle. */
kiln_status kn_bundles_hand_over(kiln_context *context, kiln_bundle *bundle);

#endif
