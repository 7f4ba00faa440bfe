/* How much private memory a work item may need, for drivers that do not say. */
#ifndef KN_RUNTIME_SOURCE_PRIVATE_BYTES_H
#define KN_RUNTIME_SOURCE_PRIVATE_BYTES_H

#include "base/memory.h"

/* Adds up the private arrays of the whole program, in the preprocessor configuration that has most. A length or a type
 * that is not plain counts as large. */
kiln_status kn_estimate_private_bytes(double *bytes, const char *text, size_t length);

#endif
