/* macOS has no public way to wait on shared memory, so its drivers run in the application's process. */
#include "os/process/resident.h"

#include <errno.h>

const bool kn_can_share_memory = false;

int kn_shared_create(kn_resident *child, size_t bytes, void **memory, intptr_t *name)
{
    (void)child;
    (void)bytes;
    *memory = NULL;
    *name = 0;
    return ENOSYS;
}

void *kn_shared_attach(intptr_t name)
{
    (void)name;
    return NULL;
}

void kn_shared_detach(void *memory)
{
    (void)memory;
}

void kn_shared_discard(void *memory, size_t bytes)
{
    (void)memory;
    (void)bytes;
}

int kn_bell_open(kn_resident *child, intptr_t *own_handle, intptr_t *childs_handle)
{
    (void)child;
    *own_handle = *childs_handle = 0;
    return ENOSYS;
}

void kn_bell_close(intptr_t handle)
{
    (void)handle;
}

void kn_bell_ring(kn_bell bell)
{
    (void)bell;
}

void kn_bell_wait(kn_bell bell, unsigned seen, double seconds)
{
    (void)bell;
    (void)seen;
    (void)seconds;
}
