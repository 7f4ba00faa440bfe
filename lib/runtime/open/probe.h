/* The probe: a kernel with known answers, which shows whether a device computes correctly. */
#ifndef KN_RUNTIME_OPEN_PROBE_H
#define KN_RUNTIME_OPEN_PROBE_H

#include "runtime/driver/device.h"
#include "runtime/isolation/verdict.h"
#include "runtime/program/bundle_file.h"

/* Runs the probe on a bare context, from `bundled`, or from source if that is NULL. It fails only if memory runs out;
 * every other fault goes into the verdict. */
kiln_status kn_probe_run(kiln_context *context, const kn_item *bundled, kn_verdict *verdict);

/* Describes the probe's program. `params` must last as long as the result. */
kiln_program_spec kn_probe_spec(const kn_device *device, kiln_program_params *params);

/* Returns the bundle's binary of the probe for this device, or NULL. */
const kn_item *kn_probe_find(const kiln_bundle *bundle, const kn_device *device);

#endif
