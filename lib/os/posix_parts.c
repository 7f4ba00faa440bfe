/* Files that are read and written in parts, on POSIX systems. */
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int check_opened(int file, bool writing)
{
    struct stat facts;
    if (fstat(file, &facts) == 0 && S_ISDIR(facts.st_mode))
        return EISDIR;
    if (lseek(file, 0, SEEK_SET) < 0)
        return errno;
    /* A file system that has no locks is no reason to refuse. */
    return writing && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? EBUSY : 0;
}

int kn_file_open_parts(const char *path, bool writing, int *handle)
{
    *handle = open(path, (writing ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC | O_NONBLOCK, 0666);
    if (*handle < 0)
        return errno;
    int error = check_opened(*handle, writing);
    if (error) {
        close(*handle);
        *handle = -1;
    }
    return error;
}

int kn_file_length(int handle, uint64_t *size)
{
    struct stat facts;
    if (fstat(handle, &facts) != 0)
        return errno;
    *size = (uint64_t)facts.st_size;
    return 0;
}

int kn_raw_seek(int file, uint64_t offset)
{
    return lseek(file, (off_t)offset, SEEK_SET) < 0 ? errno : 0;
}

int kn_file_cut(int handle, uint64_t size)
{
    return ftruncate(handle, (off_t)size) == 0 ? 0 : errno;
}
