/* Telling a driver's fault from a shortage of disk, memory, descriptors, processes or CPU time. */
#ifndef KN_RUNTIME_ISOLATION_SHORTAGE_H
#define KN_RUNTIME_ISOLATION_SHORTAGE_H

#include "os/os.h"
#include "runtime/isolation/verdict.h"

typedef struct kn_shortage {
    kiln_status status; /* what a call gives for it; KILN_OK if nothing is short */
    char cause[256];    /* a clause, such as "a disk is full" */
} kn_shortage;

/* The shortage that the message tells of, or else one that is there now and that a driver's compiler may not survive.
 */
kn_shortage kn_shortage_find(const char *message);

/* The first line of a driver's messages that tells of a shortage, or else the last line. */
kn_span kn_most_relevant_line(const char *messages);

/* Puts a failed verdict down to a shortage, if kn_shortage_find finds one for its reason. */
void kn_verdict_blame_shortage(kn_verdict *verdict);

/* The verdict on a step that gave this status, with this thread's message. */
void kn_verdict_set_failure(kn_verdict *verdict, kiln_status status, const char *doing);

/* Hashes the limits that have been put on this process. False if it has only the usual ones. */
bool kn_limits_hash(kn_hash *hash);

#endif
