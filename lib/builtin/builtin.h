/* The one list of ops, and their programs. */
#ifndef KN_BUILTIN_BUILTIN_H
#define KN_BUILTIN_BUILTIN_H

#include "ops/common/op.h"

extern const kn_op *const kn_ops[];
extern const size_t kn_op_count;

/* Appends a kn_variant for every specialization of every program, at one VEC or GROUP. Where a program has forms, those
 * are all of the gpu family's, or the usual one of the cpu family's. */
void kn_builtins_list(kn_bytes *variants, bool gpu, uint32_t size);

/* Those of the gpu family, at the usual group, that such sub-groups change. */
void kn_builtins_list_with_sub_groups(kn_bytes *variants, kiln_sub_groups kind);

/* The same for one context: the specializations that its device can run, in the usual forms and the chosen ones. */
void kn_builtins_list_for(kn_bytes *variants, kiln_context *context);

/* Adds them, and for each whose kernels turn out to need smaller groups, those too. It reuses the array. */
kiln_status kn_builtins_compile(kiln_bundle *bundle, kiln_context *context, kn_variant *variants, size_t count,
                                const kiln_compile_params *params);

#endif
