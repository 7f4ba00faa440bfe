/* Whether a device computes what it should. */
#ifndef KN_RUNTIME_PROBE_H
#define KN_RUNTIME_PROBE_H

#include "formats/verdict.h"
#include "runtime/device.h"

/* Runs a kernel with known answers, in this process. It fails only if memory runs out; all else is in the verdict. */
kiln_status kn_probe(const kn_device *device, kn_verdict *verdict);

#endif
