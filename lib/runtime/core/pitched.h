/* The arithmetic of rows with padding. */
#ifndef KN_RUNTIME_CORE_PITCHED_H
#define KN_RUNTIME_CORE_PITCHED_H

#include "base/error.h"

#include <kiln/pitched.h>

/* For `count` runs of `run_bytes`, neither zero: resolves KILN_PITCH_TIGHT, and checks that the runs lie clear of each
 * other and that pitch times count fits a ptrdiff_t. `name` is the pitch's, for the message. */
kiln_status kn_resolve_pitch(const char *op, const char *name, uint64_t *pitch, uint64_t run_bytes, uint64_t count);

#endif
