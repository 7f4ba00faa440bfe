/* A launch under KILN_DEBUG: it waits for its kernel, and checks the guard bytes around the kernel's buffers. */
#ifndef KN_RUNTIME_LAUNCH_GUARD_H
#define KN_RUNTIME_LAUNCH_GUARD_H

#include "runtime/program/program.h"

typedef struct kn_guarded_launch {
    kiln_arg *args; /* The arguments to give the driver, in place of the caller's. */

    kn_queue *queue;
    const kiln_kernel *kernel;
    const kiln_arg *given;
    struct kn_guarded_region *regions;
    size_t region_count;
    size_t *region_of; /* For each argument, the index of its region, or SIZE_MAX. */
    char op[80];       /* The start of each message. */
} kn_guarded_launch;

/* Takes arguments that have passed kn_args_check. If this succeeds, enqueue the kernel, in any number of pieces, and
 * pass the status of that to kn_guarded_launch_end. No other launch of the context runs between the two calls. */
kiln_status kn_guarded_launch_begin(kn_guarded_launch *launch, kn_queue *queue, const kiln_kernel *kernel,
                                    const kiln_arg *args);
kiln_status kn_guarded_launch_end(kn_guarded_launch *launch, kiln_status status);

#endif
