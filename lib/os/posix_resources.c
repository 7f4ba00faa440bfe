/* Limits and free space on POSIX systems. */
#include "os/resources.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    FEWEST_INODES = 16 /* PoCL makes about so many files and folders for one kernel */
};

uint64_t kn_limit_get(kn_limit limit)
{
    static const int resources[KN_LIMITS] = {
        [KN_LIMIT_FILE_BYTES] = RLIMIT_FSIZE, [KN_LIMIT_ADDRESS_BYTES] = RLIMIT_AS,
        [KN_LIMIT_DATA_BYTES] = RLIMIT_DATA,  [KN_LIMIT_OPEN_FILES] = RLIMIT_NOFILE,
        [KN_LIMIT_PROCESSES] = RLIMIT_NPROC,  [KN_LIMIT_CPU_SECONDS] = RLIMIT_CPU};
    struct rlimit found;
    return getrlimit(resources[limit], &found) != 0 || found.rlim_cur == RLIM_INFINITY ? UINT64_MAX : found.rlim_cur;
}

bool kn_raw_has_room(int file, size_t size)
{
    uint64_t limit = kn_limit_get(KN_LIMIT_FILE_BYTES);
    struct stat facts;
    if (limit == UINT64_MAX || size == 0 || fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return true;
    off_t offset = fcntl(file, F_GETFL) & O_APPEND ? facts.st_size : lseek(file, 0, SEEK_CUR);
    return size <= limit && (uint64_t)offset <= limit - size;
}

bool kn_stream_has_room(FILE *stream, size_t size)
{
    return kn_raw_has_room(fileno(stream), size);
}

int kn_dir_room(const char *path, uint64_t *bytes)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return errno;
    /* A file system that does not count its blocks or its inodes reports a total of zero. */
    if (disk.f_blocks == 0 || (disk.f_flag & ST_RDONLY))
        return EROFS;
    *bytes = disk.f_files > 0 && disk.f_favail < FEWEST_INODES ? 0 : (uint64_t)disk.f_bavail * disk.f_frsize;
    return 0;
}

const char *kn_temporary_dir(void)
{
    return kn_env("TMPDIR") ? kn_env("TMPDIR") : "/tmp";
}
