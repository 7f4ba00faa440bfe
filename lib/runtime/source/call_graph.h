/* Finding the code that a kernel reaches. OpenCL C has no pointers to functions, so calls show all of it. */
#ifndef KN_RUNTIME_SOURCE_CALL_GRAPH_H
#define KN_RUNTIME_SOURCE_CALL_GRAPH_H

#include "runtime/preprocessor/preprocessor.h"

/* `name` is NULL unless the definition is plainly a function. */
typedef void (*kn_definition_fn)(void *user, kn_pp_tokens tokens, kn_pp_symbol *name);

/* Visits the kernel and each function that it reaches in the source's current configuration, and whatever else has
 * braces and no plain name. Returns false if that configuration lacks the kernel. */
bool kn_follow_calls(kn_preprocessor *source, kn_pp_symbol *kernel, kn_definition_fn visit, void *user);

#endif
