/* CLBlast, opened at run time. A build that lacks its header has clblast_absent.c in place of clblast.c. */
#ifndef KN_RUNTIME_TUNE_CLBLAST_H
#define KN_RUNTIME_TUNE_CLBLAST_H

#include "runtime/tune/clblast_routines.h"

/* Sets context->clblast. KILN_ERR_UNSUPPORTED says why it cannot. `path` is NULL for the system's. */
kiln_status kn_clblast_load(kiln_context *context, const char *path);

/* Call this after the context's queues are destroyed. */
void kn_clblast_release(kiln_context *context);

#endif
