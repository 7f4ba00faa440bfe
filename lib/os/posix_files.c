/* Files, folders and resource limits on POSIX systems. */
#include "os/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __APPLE__
#define MODIFIED st_mtimespec
#else
#define MODIFIED st_mtim
#endif

int kn_raw_open(const char *path, int *file, int64_t *size)
{
    *file = open(path, O_RDONLY | O_CLOEXEC);
    if (*file < 0)
        return errno;
    struct stat facts;
    *size = fstat(*file, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : -1;
    return 0;
}

int kn_raw_create(const char *path, const char *model, int *file)
{
    *file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (*file < 0)
        return errno;
    struct stat facts;
    if (stat(model, &facts) == 0)
        fchmod(*file, facts.st_mode & 0777);
    return 0;
}

static bool is_standard_output(const struct stat *file)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev && output.st_ino == file->st_ino;
}

int kn_raw_open_stream(const char *path, int *file)
{
    struct stat facts;
    *file = -1;
    /* /dev/stdout may lead to a regular file, and renaming over that would lose the rest of the output. */
    if (stat(path, &facts) != 0 || (S_ISREG(facts.st_mode) && !is_standard_output(&facts)))
        return 0;
    *file = is_standard_output(&facts) ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
    return *file < 0 ? errno : 0;
}

int kn_raw_read(int file, void *bytes, size_t size, size_t *done)
{
    ssize_t got;
    do
        got = read(file, bytes, size < KN_RAW_MAX_BYTES ? size : KN_RAW_MAX_BYTES);
    while (got < 0 && errno == EINTR);
    *done = got > 0 ? (size_t)got : 0;
    return got < 0 ? errno : 0;
}

/* Writing past the limit on a file's size would raise SIGXFSZ. */
static bool has_room(int file, size_t size)
{
    uint64_t limit = kn_limit_get(KN_LIMIT_FILE_BYTES);
    struct stat facts;
    if (limit == UINT64_MAX || size == 0 || fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return true;
    off_t offset = fcntl(file, F_GETFL) & O_APPEND ? facts.st_size : lseek(file, 0, SEEK_CUR);
    return size <= limit && (uint64_t)offset <= limit - size;
}

int kn_raw_write(int file, const void *bytes, size_t size, size_t *done)
{
    *done = 0;
    if (!has_room(file, size))
        return EFBIG;
    ssize_t put = write(file, bytes, size < KN_RAW_MAX_BYTES ? size : KN_RAW_MAX_BYTES);
    *done = put > 0 ? (size_t)put : 0;
    return put < 0 && errno != EINTR ? errno : 0;
}

int kn_raw_close(int file, bool durable)
{
    int error = durable && fsync(file) != 0 && errno != EINVAL ? errno : 0;
    return close(file) != 0 && !error ? errno : error;
}

bool kn_raw_identify(const char *path, kn_raw_identity *identity)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *identity = (kn_raw_identity){(uint64_t)facts.st_dev, facts.st_ino, S_ISREG(facts.st_mode)};
    return true;
}

bool kn_raw_names_match(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

char *kn_raw_resolve(const char *path)
{
    return realpath(path, NULL);
}

int kn_raw_rename(const char *from, const char *to)
{
    return rename(from, to) == 0 ? 0 : errno;
}

int kn_raw_make_dir(const char *path, bool is_private)
{
    return mkdir(path, is_private ? 0700 : 0777) == 0 ? 0 : errno;
}

bool kn_raw_is_owned_like(const char *path, const char *other)
{
    struct stat found;
    struct stat own;
    return stat(path, &found) == 0 && stat(other, &own) == 0 && S_ISREG(found.st_mode) &&
           (found.st_uid == own.st_uid || found.st_uid == 0);
}

int kn_file_check_writable(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0) {
        if (S_ISDIR(facts.st_mode))
            return EISDIR;
        return access(path, W_OK) == 0 ? 0 : errno;
    }
    char *dir = kn_path_dir(path);
    if (!dir)
        return ENOMEM;
    int error = access(dir, W_OK) == 0 ? 0 : errno;
    free(dir);
    return error;
}

int kn_file_describe(const char *path, kn_file_facts *facts)
{
    struct stat found;
    *facts = (kn_file_facts){0};
    if (stat(path, &found) != 0)
        return errno;
    facts->size = (uint64_t)found.st_size;
    facts->modified = (int64_t)((uint64_t)found.MODIFIED.tv_sec * 1000000000 + (uint64_t)found.MODIFIED.tv_nsec);
    facts->is_dir = S_ISDIR(found.st_mode);
    facts->is_shared = (found.st_mode & S_IWOTH) || (found.st_uid != 0 && found.st_uid != geteuid());
    return 0;
}

int kn_file_touch(const char *path)
{
    return utimensat(AT_FDCWD, path, NULL, 0) == 0 ? 0 : errno;
}

/* This uses a lock, since process ids are reused and mean nothing across sandboxes. The file is read-only until it is
 * locked, so that in between it does not pass for a dead process's. */
int kn_file_create_locked(const char *path, int *handle)
{
    *handle = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (*handle < 0)
        return errno;
    flock(*handle, LOCK_EX | LOCK_NB);
    fchmod(*handle, S_IRUSR | S_IWUSR);
    return 0;
}

bool kn_file_is_locked(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    /* Without a descriptor to ask with, a live marker must not pass for a dead one. */
    if (file < 0)
        return errno == EMFILE || errno == ENFILE;
    struct stat facts;
    bool is_new = fstat(file, &facts) == 0 && !(facts.st_mode & S_IWUSR);
    bool held = is_new || (flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK);
    close(file);
    return held;
}

int kn_file_remove(const char *path)
{
    return unlink(path) == 0 ? 0 : errno;
}

int kn_dir_visit(const char *path, bool (*visit)(void *user, const char *name), void *user)
{
    DIR *dir = opendir(path);
    if (!dir)
        return errno;
    const struct dirent *entry = readdir(dir);
    while (entry && visit(user, entry->d_name))
        entry = readdir(dir);
    closedir(dir);
    return 0;
}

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

int kn_file_open_seekable(const char *path, bool writing, int *handle)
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

int kn_file_truncate(int handle, uint64_t size)
{
    return ftruncate(handle, (off_t)size) == 0 ? 0 : errno;
}

enum {
    FEWEST_INODES = 16 /* PoCL creates about this many files and folders for one kernel. */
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

bool kn_stream_has_room(FILE *stream, size_t size)
{
    return has_room(fileno(stream), size);
}

int kn_dir_free_space(const char *path, uint64_t *bytes)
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
