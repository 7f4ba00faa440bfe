/* What both kinds of child share on POSIX systems. posix_child.c has these. */
#ifndef KN_OS_PROCESS_POSIX_SPAWN_H
#define KN_OS_PROCESS_POSIX_SPAWN_H

#include "os/system.h"

#include <sys/types.h>

/* A child, and this process's ends of its sockets. An end that was not made is -1. */
typedef struct kn_spawned {
    pid_t id;
    int channel;
    int messages; /* The child's standard error. */
    int output;
} kn_spawned;

/* Close the sockets whether or not this succeeds. */
int kn_spawn(kn_spawned *child, const char *path, const char *argument, bool keeps_output);
void kn_spawned_close(const kn_spawned *child);

/* Sends what fits, without waiting, and returns how much that was. */
size_t kn_spawned_send(const kn_spawned *child, const void *bytes, size_t size);

/* Waits a limited time for the child's status. It returns false if there is none, as when the application reaps or
 * ignores its children. */
bool kn_spawned_reap(const kn_spawned *child, int *status);

kn_child_end kn_end_by_signal(int number);

#endif
