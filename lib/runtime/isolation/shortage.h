/* Telling a driver's fault from a shortage of disk, memory, descriptors, processes or CPU time. */
#ifndef KN_RUNTIME_ISOLATION_SHORTAGE_H
#define KN_RUNTIME_ISOLATION_SHORTAGE_H

#include "os/os.h"
#include "runtime/isolation/verdict.h"

typedef struct kn_shortage {
    kiln_status status; /* The status that a call returns for it, or KILN_OK if nothing is short. */
    char cause[256];    /* A clause such as "a disk is full". */
} kn_shortage;

/* Returns the shortage that the message reports, or else one that exists now and that a compiler may not survive. */
kn_shortage kn_shortage_find(const char *message);

/* Tells whether an errno value from starting a process reports a shortage. */
bool kn_is_shortage_error(int error);

/* Writes a space, and then in brackets the first line of a driver's messages that reports a shortage, or else the last
 * line. With no messages it writes nothing. */
void kn_quote_last_words(char *text, size_t capacity, const char *messages);

/* Blames a failed verdict on a shortage, if kn_shortage_find finds one for its reason. */
void kn_verdict_blame_shortage(kn_verdict *verdict);

/* Sets the verdict on a step that failed with this status and this thread's message. */
void kn_verdict_set_failure(kn_verdict *verdict, kiln_status status, const char *doing);

/* Hashes the resource limits of this process, and returns false if it has only the usual ones. */
bool kn_limits_hash(kn_hash *hash);

#endif
