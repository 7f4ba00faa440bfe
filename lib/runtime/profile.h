/* The time of each kernel, and the trace that KILN_TRACE asks for. */
#ifndef KN_RUNTIME_PROFILE_H
#define KN_RUNTIME_PROFILE_H

#include "base/log.h"
#include "base/memory.h"
#include "runtime/opencl.h"

#include <kiln/context.h>

typedef enum kn_activity {
    KN_TRANSFER,
    KN_LAUNCH_OF_KERNEL
} kn_activity;

/* Running out of memory loses records, and fails nothing. */
typedef struct kn_profile {
    bool enabled;
    char *trace_path;
    double origin;

    kn_mutex lock;    /* for the rest */
    kn_bytes pending; /* commands that have not been seen to finish */
    kn_bytes totals;
    kn_bytes trace;
} kn_profile;

void kn_profile_init(kn_profile *profile);
kiln_status kn_profile_enable(kn_profile *profile, bool time_kernels);

/* Keeps a reference of its own to the event. `lane` tells the queues apart, and `queued` is by kn_now. */
void kn_profile_command(kn_profile *profile, const kn_cl *cl, cl_event event, kn_activity activity, const char *name,
                        unsigned lane, double queued);
void kn_profile_build(kn_profile *profile, const char *verb, const char *name, double start, double end);

/* Takes the times of the commands that have finished. */
void kn_profile_collect(kn_profile *profile, const kn_cl *cl);

/* Writes the trace, if there is one. */
void kn_profile_release(kn_profile *profile, const kn_cl *cl, const kn_logger *logger);

#endif
