/* The helper's task "store": adding to a program's outline a binary of the kernels that were launched. */
#ifndef KILN_HELPER_STORE_H
#define KILN_HELPER_STORE_H

#include "runtime/isolation/helper.h"
#include "runtime/program/program.h"

kn_hash helper_key(const kn_span *fields);

/* Waits until no other helper works for the cache folder, and starts the build's time. */
kiln_status helper_await_turn(const kn_span *fields);

/* `result` gets the entry, unless the request names a folder for it. */
kiln_status helper_store(const kn_span *fields, const kn_device *device, const kn_item *item, kn_bytes *result);

#endif
