/* The one list of ops, and their programs. */
#ifndef KN_BUILTIN_BUILTIN_H
#define KN_BUILTIN_BUILTIN_H

#include "ops/common/op.h"

extern const kn_op *const kn_ops[];
extern const size_t kn_op_count;

/* With no context, every specialisation may be used. */
bool kn_may_use_specialization(const kiln_context *context, const kn_op_program *program, size_t specialization);

/* Appends a kn_builtin_config for each program that the context may use: the specialisations that its device can run,
 * in the default tile configurations and the chosen ones. */
void kn_builtins_list_for(kn_bytes *configs, kiln_context *context);

/* Compiles the programs into the bundle, with the fallbacks of those that turn out not to fit. It reuses the array. */
kiln_status kn_builtins_compile(kiln_bundle *bundle, kiln_context *context, kn_builtin_config *configs, size_t count,
                                const kiln_compile_params *params);

#endif
