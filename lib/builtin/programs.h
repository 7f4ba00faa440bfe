/* The built-in programs, as a list. */
#ifndef KN_BUILTIN_PROGRAMS_H
#define KN_BUILTIN_PROGRAMS_H

#include "base/memory.h"
#include "ops/family.h"

/* Appends a kn_variant for every flavor of every program, at one VEC or GROUP. */
void kn_builtins_list(kn_bytes *variants, bool gpu, uint32_t size, bool with_double);

/* Adds them, and for each whose kernels turn out to need smaller groups, those too. It reuses the array. */
kiln_status kn_builtins_compile(kiln_bundle *bundle, kiln_context *context, kn_variant *variants, size_t count,
                                const kiln_compile_params *params);

#endif
