/* The time of each kernel, and the trace that KILN_TRACE asks for. */
#ifndef KN_RUNTIME_CORE_PROFILE_H
#define KN_RUNTIME_CORE_PROFILE_H

#include "base/log.h"
#include "base/memory.h"
#include "runtime/driver/opencl.h"

#include <kiln/context.h>

typedef enum kn_command_kind {
    KN_UNTIMED,
    KN_TRANSFER,
    KN_LAUNCH_OF_KERNEL
} kn_command_kind;

/* Running out of memory loses records, and fails nothing. */
typedef struct kn_profile {
    bool enabled;
    char *trace_path;
    double origin;

    kn_mutex lock; /* Guards the fields below. */
    kn_bytes totals;
    kn_bytes trace;
} kn_profile;

void kn_profile_init(kn_profile *profile);
kiln_status kn_profile_enable(kn_profile *profile, bool time_kernels);

/* What a command needs to be accounted for once it has ended. */
typedef struct kn_profile_tag {
    size_t total;   /* An index into the totals. */
    unsigned track; /* The queue's number, from 1, or 0 for a command that is not timed. */
    double queued;  /* The kn_now of the moment when it was queued. */
} kn_profile_tag;

kn_profile_tag kn_profile_tag_for(kn_profile *profile, kn_command_kind kind, const char *name, unsigned track);

/* Gives the duration of a command that has completed, and records it if the tag has a track. It returns false if the
 * driver does not tell. */
bool kn_profile_command(kiln_context *context, uint64_t *duration_ticks, cl_event event, const kn_profile_tag *tag);
void kn_profile_build(kn_profile *profile, const char *verb, const char *name, double start, double end);

/* Writes the trace, if there is one. */
void kn_profile_release(kn_profile *profile, const kn_logger *logger);

#endif
