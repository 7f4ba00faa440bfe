/* What a driver's error means. Drivers use the same few codes for a refusal, a shortage and a dead device, so the
 * meaning follows from what was being done, and where that is not enough, from whether the device still works. Each of
 * these notes the loss of the device in the context, and starts its message with `doing`. */
#ifndef KN_RUNTIME_CORE_FAILURE_H
#define KN_RUNTIME_CORE_FAILURE_H

#include "runtime/driver/opencl.h"

#include <kiln/context.h>

/* For the result of a call. */
kiln_status kn_context_status(kiln_context *context, cl_int error, const char *doing);

/* The same for a call on a queue. A reset can leave that queue dead while a new one works. */
kiln_status kn_enqueue_status(kiln_context *context, cl_command_queue queue, cl_int error, const char *doing);

/* For work that the driver had accepted: the state of its event, or the result of a wait for it. */
kiln_status kn_execution_status(kiln_context *context, cl_int error, const char *doing);

/* For creating or building a program, or creating its kernels. `has_log` says whether the compiler wrote anything. */
kiln_status kn_build_status(kiln_context *context, cl_int error, bool has_log, const char *doing);

#endif
