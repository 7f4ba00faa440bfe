/* A context's CLBlast, which is opened at run time beside its driver. */
#ifndef KN_RUNTIME_TUNE_CLBLAST_H
#define KN_RUNTIME_TUNE_CLBLAST_H

#include "runtime/tune/clblast_routines.h"

/* KILN_ERR_UNSUPPORTED says why it cannot be loaded. `path` is NULL for the system's. */
kiln_status kn_clblast_load(kiln_context *context, const char *path);

/* Call this after the context's queues are destroyed. */
void kn_clblast_release(kiln_context *context);

#endif
