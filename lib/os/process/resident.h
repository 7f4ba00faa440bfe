/* A resident child stays for as long as its parent wants it. The two share memory, and wake each other with bells. */
#ifndef KN_OS_PROCESS_RESIDENT_H
#define KN_OS_PROCESS_RESIDENT_H

#include "os/child.h"

#include <stdatomic.h>

/* This is false on macOS, where starting such a child works, but sharing memory with it gives ENOSYS. */
extern const bool kn_can_share_memory;

typedef struct kn_resident kn_resident;

/* Starts the program as kn_child_run does, but keeps its standard output too. */
int kn_resident_start(kn_resident **child, const char *path, const char *argument);

/* Sends a few bytes, for kn_child_read. A child that does not get them has ended. */
void kn_resident_send(kn_resident *child, kn_span bytes);

/* Returns what kn_watch_start takes. */
intptr_t kn_resident_process(const kn_resident *child);

/* Passes on some of what the child has written to this process's own standard output or error. It returns how many
 * bytes that was, and leaves them in `bytes`. It never waits for the child. */
size_t kn_resident_relay(kn_resident *child, bool is_error, char *bytes, size_t capacity);

/* Sleeps for this long, or less if there is something to relay. It returns false once the child has ended, or has been
 * stopped. Only one thread may call this and kn_resident_finish. */
bool kn_resident_await(kn_resident *child, double seconds);

/* Any thread may ask for the child's end, and does not wait for it. */
void kn_resident_stop(kn_resident *child);

/* Kills what is left of the child, and describes its end with a clause such as "was ended by signal 9 (SIGKILL)". An
 * application may take a child's status away, and `noted` then stands in for it, unless that is 0. */
kn_child_end kn_resident_finish(kn_resident *child, int noted, char *text, size_t capacity);

void kn_resident_destroy(kn_resident *child);

/* In the child, makes a crash store its signal here first. */
void kn_resident_note_crashes(atomic_int *noted);

/* Makes zeroed memory that only this user can reach, that no process can shrink, and that lasts until every process
 * has detached it or has ended. The child passes `name` to kn_shared_attach, once. */
int kn_shared_create(kn_resident *child, size_t bytes, void **memory, intptr_t *name);

/* Returns NULL if it fails. */
void *kn_shared_attach(intptr_t name);
void kn_shared_detach(void *memory);

/* Gives the pages back to the system. They stay usable, with undefined contents. */
void kn_shared_discard(void *memory, size_t bytes);

/* A bell is a counter in shared memory, together with a handle of each process's on a system that needs one. */
typedef struct kn_bell {
    atomic_uint *rings;
    intptr_t handle;
} kn_bell;

int kn_bell_open(kn_resident *child, intptr_t *own_handle, intptr_t *childs_handle);
void kn_bell_close(intptr_t handle);

/* Wakes one thread that waits for the bell. */
void kn_bell_ring(kn_bell bell);

/* Sleeps unless the bell has rung since its counter was `seen`. It may return early. `seconds` may be infinite. */
void kn_bell_wait(kn_bell bell, unsigned seen, double seconds);

#endif
