/* The host code that this process has loaded, in the library itself, the application and its plug-ins. */
#ifndef KN_RUNTIME_HOST_REGISTRY_H
#define KN_RUNTIME_HOST_REGISTRY_H

#include "runtime/host/host.h"
#include "runtime/source/build_key.h"

/* Finds the key's build for the best instruction set that may be used. It lasts as long as the process. If there is
 * none, the result is KILN_ERR_NO_DEVICE, and the message says what to do. This takes no lock. */
kiln_status kn_host_find(const host_build **build, const kn_build_key *build_key);

#endif
