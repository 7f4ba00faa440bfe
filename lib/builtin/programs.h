/* Every built-in program. */
#ifndef KN_BUILTIN_PROGRAMS_H
#define KN_BUILTIN_PROGRAMS_H

#include "ops/family.h"

/* Ends with NULL. */
extern const kn_builtin *const kn_builtin_programs[];

/* Builds, or loads from the cache, each variant of each program that the queue's device can use. */
kiln_status kn_builtin_build_all(kiln_queue *queue);

#endif
