/* The environment variables that change what a driver builds. */
#ifndef KN_RUNTIME_DRIVER_BUILD_VARIABLES_H
#define KN_RUNTIME_DRIVER_BUILD_VARIABLES_H

#include "base/hash.h"

/* Mixes in those that are set and that this platform's driver reads. With none, it leaves the hash as it is. */
void kn_hash_add_build_variables(kn_hash *hash, const char *platform);

/* Whether the value of one of them holds the text. With "" that is whether any is set. */
bool kn_build_variables_have(const char *platform, const char *text);

#endif
