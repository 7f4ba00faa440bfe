/* Shared memory and bells on Windows. Neither has a name, so only a process that is given a handle can reach them. */
#include "os/process/resident.h"
#include "os/win32.h"

#include <math.h>

const bool kn_can_share_memory = true;

static HANDLE handle_of(intptr_t number)
{
    return LongToHandle((long)number);
}

static int grant(const kn_resident *child, HANDLE own, intptr_t *granted)
{
    HANDLE copy = NULL;
    if (!DuplicateHandle(GetCurrentProcess(), own, handle_of(kn_resident_process(child)), &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS))
        return kn_last_errno();
    *granted = HandleToLong(copy);
    return 0;
}

int kn_shared_create(kn_resident *child, size_t bytes, void **memory, intptr_t *name)
{
    HANDLE section =
        CreateFileMappingW(handle_of(-1), NULL, PAGE_READWRITE, (DWORD)((uint64_t)bytes >> 32), (DWORD)bytes, NULL);
    *memory = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    int error = *memory ? grant(child, section, name) : kn_last_errno();
    if (error && *memory) {
        UnmapViewOfFile(*memory);
        *memory = NULL;
    }
    if (section)
        CloseHandle(section);
    return error;
}

void *kn_shared_attach(intptr_t name)
{
    void *memory = MapViewOfFile(handle_of(name), FILE_MAP_WRITE, 0, 0, 0);
    CloseHandle(handle_of(name));
    return memory;
}

void kn_shared_detach(void *memory)
{
    UnmapViewOfFile(memory);
}

void kn_shared_discard(void *memory, size_t bytes)
{
    VirtualAlloc(memory, bytes, MEM_RESET, PAGE_READWRITE);
}

int kn_bell_open(kn_resident *child, intptr_t *own_handle, intptr_t *childs_handle)
{
    HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);
    int error = event ? grant(child, event, childs_handle) : kn_last_errno();
    if (error && event)
        CloseHandle(event);
    *own_handle = error ? 0 : HandleToLong(event);
    return error;
}

void kn_bell_close(intptr_t handle)
{
    if (handle)
        CloseHandle(handle_of(handle));
}

void kn_bell_ring(kn_bell bell)
{
    ++*bell.rings;
    SetEvent(handle_of(bell.handle));
}

void kn_bell_wait(kn_bell bell, unsigned seen, double seconds)
{
    if (*bell.rings == seen)
        WaitForSingleObject(handle_of(bell.handle), isinf(seconds) ? INFINITE : (DWORD)ceil(1e3 * seconds));
}
