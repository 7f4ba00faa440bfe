/* Whether a device computes what it should. */
#ifndef KN_RUNTIME_OPEN_PROBE_H
#define KN_RUNTIME_OPEN_PROBE_H

#include "runtime/driver/device.h"
#include "runtime/isolation/verdict.h"
#include "runtime/program/bundle_file.h"

/* A bare context, around `adopted` unless that is NULL. A device that takes no context, as when another process has it
 * to itself, is KILN_ERR_NO_DEVICE. Close the context whether or not this succeeds. */
kiln_status kn_probe_open(kiln_context **context, const kn_device *device, cl_context adopted);

/* Runs a kernel with known answers, in this process: from `bundled`, or if that is NULL from source. It fails only if
 * the device cannot be opened or memory runs out. Whatever else goes wrong is in the verdict. */
kiln_status kn_probe(const kn_device *device, cl_context adopted, const kn_item *bundled, kn_verdict *verdict);

/* That kernel's program. `params` must last as long as the result. */
kiln_program_spec kn_probe_spec(const kn_device *device, kiln_program_params *params);

/* The bundle's binary of it for this device, or NULL. */
const kn_item *kn_probe_find(const kiln_bundle *bundle, const kn_device *device);

#endif
