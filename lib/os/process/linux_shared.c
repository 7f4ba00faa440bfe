/* Shared memory and bells on Linux.
 *
 * The memory is System V's, since it is no file. So `ulimit -f` does not limit it, a child cannot truncate it, and it
 * is accounted for when it is made, and not by a SIGBUS when a page is first touched. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for syscall and MADV_REMOVE */
#include "os/process/resident.h"

#include <errno.h>
#include <linux/futex.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

const bool kn_can_share_memory = true;

/* Linux still lets a segment be attached once it is marked for removal, and removes it with its last user. */
int kn_shared_create(kn_resident *child, size_t bytes, void **memory, intptr_t *name)
{
    (void)child;
    int segment = shmget(IPC_PRIVATE, bytes, IPC_CREAT | S_IRUSR | S_IWUSR);
    *name = segment;
    *memory = segment < 0 ? NULL : kn_shared_attach(segment);
    int error = *memory ? 0 : errno;
    if (segment >= 0)
        shmctl(segment, IPC_RMID, NULL);
    return error;
}

void *kn_shared_attach(intptr_t name)
{
    void *memory = shmat((int)name, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

void kn_shared_detach(void *memory)
{
    shmdt(memory);
}

void kn_shared_discard(void *memory, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t before = (0 - (uintptr_t)memory) % page;
    if (bytes >= before + page)
        madvise((char *)memory + before, (bytes - before) / page * page, MADV_REMOVE);
}

int kn_bell_open(kn_resident *child, intptr_t *own_handle, intptr_t *childs_handle)
{
    (void)child;
    *own_handle = *childs_handle = 0;
    return 0;
}

void kn_bell_close(intptr_t handle)
{
    (void)handle;
}

void kn_bell_ring(kn_bell bell)
{
    ++*bell.rings;
    syscall(SYS_futex, bell.rings, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void kn_bell_wait(kn_bell bell, unsigned seen, double seconds)
{
    double whole = isinf(seconds) ? 0 : floor(seconds);
    const struct timespec span = {(time_t)whole, isinf(seconds) ? 0 : (long)(1e9 * (seconds - whole))};
    syscall(SYS_futex, bell.rings, FUTEX_WAIT, seen, isinf(seconds) ? NULL : &span, NULL, 0);
}
