#ifndef KN_RUNTIME_CORE_FENCE_H
#define KN_RUNTIME_CORE_FENCE_H

#include <kiln/fence.h>

/* Ends those that the application has not. */
void kn_fences_destroy(kiln_context *context);

#endif
