/* Whether a device computes what it should. */
#ifndef KN_RUNTIME_PROBE_H
#define KN_RUNTIME_PROBE_H

#include "formats/verdict.h"
#include "runtime/device.h"

/* Runs a kernel with known answers, in this process. Whatever goes wrong is in the verdict. */
void kn_probe(const kn_device *device, kn_verdict *verdict);

#endif
