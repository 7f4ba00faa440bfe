/* Opening and closing a context, which sets up and ends the state of every folder below this one. */
#ifndef KN_RUNTIME_OPEN_LIFECYCLE_H
#define KN_RUNTIME_OPEN_LIFECYCLE_H

#include "runtime/open/prober.h"

/* Opens a context with no cache, state folder, helper or trace, for a probe or for a build in the helper. It shares
 * `adopted`, unless that is NULL. Any failure is KILN_ERR_NO_DEVICE. Close the context whether or not this succeeds. */
kiln_status kn_context_open_bare(kiln_context **context, const kn_device *device, cl_context adopted);

/* discovery.c: finds the best device that meets the params and passes its probe. The caller releases the device. */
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
