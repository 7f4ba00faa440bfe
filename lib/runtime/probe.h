/* Whether a device computes what it should. */
#ifndef KN_RUNTIME_PROBE_H
#define KN_RUNTIME_PROBE_H

#include "formats/bundle.h"
#include "formats/verdict.h"
#include "runtime/device.h"

/* Runs a kernel with known answers, in this process: from `bundled`, or if that is NULL from source. Whatever goes
 * wrong is in the verdict. */
void kn_probe(const kn_device *device, const kn_item *bundled, kn_verdict *verdict);

/* That kernel's program. `params` must last as long as the result. */
kiln_program_spec kn_probe_spec(const kn_device *device, kiln_program_params *params);

/* The bundle's binary of it for this device, or NULL. */
const kn_item *kn_probe_find(const kiln_bundle *bundle, const kn_device *device);

#endif
