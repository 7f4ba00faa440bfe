/* Files and folders on POSIX systems. */
#include "os/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIPE_READ_BYTES = 1 << 16,
    TEMPORARY_SUFFIX_BYTES = 48,
    TEMPORARY_NAME_TRIES = 1000
};

static int read_to_end(int file, size_t capacity, size_t limit, char **bytes, size_t *size)
{
    for (;;) {
        if (!*bytes || *size == capacity) {
            capacity = *bytes ? 2 * capacity : capacity;
            char *grown = realloc(*bytes, capacity + 1);
            if (!grown)
                return ENOMEM;
            *bytes = grown;
        }
        ssize_t got = read(file, *bytes + *size, capacity - *size);
        if (got == 0) {
            (*bytes)[*size] = '\0';
            return 0;
        }
        if (got < 0 && errno != EINTR)
            return errno;
        *size += got > 0 ? (size_t)got : 0;
        if (*size > limit)
            return EFBIG;
    }
}

int kn_file_read(const char *path, size_t limit, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    struct stat facts;
    int error;
    if (fstat(file, &facts) != 0)
        error = errno;
    else if (!S_ISREG(facts.st_mode))
        error = read_to_end(file, PIPE_READ_BYTES, limit, bytes, size);
    else if ((uint64_t)facts.st_size > limit)
        error = EFBIG;
    else /* One spare byte lets the read that finds the end happen without growing. */
        error = read_to_end(file, (size_t)facts.st_size + 1, limit, bytes, size);
    close(file);
    if (error) {
        free(*bytes);
        *bytes = NULL;
    }
    return error;
}

static int write_span(int file, kn_span span)
{
    for (size_t done = 0; done < span.size;) {
        ssize_t put = write(file, (const char *)span.bytes + done, span.size - done);
        if (put < 0 && errno != EINTR)
            return errno;
        done += put > 0 ? (size_t)put : 0;
    }
    return 0;
}

static int write_and_close(int file, const kn_span *parts, size_t part_count, bool durable)
{
    int error = 0;
    for (size_t i = 0; i < part_count && !error; i++)
        error = write_span(file, parts[i]);
    if (!error && durable && fsync(file) != 0 && errno != EINVAL)
        error = errno;
    if (close(file) != 0 && !error)
        error = errno;
    return error;
}

static int create_temporary(char *name, size_t capacity, const char *path)
{
    for (int attempt = 0; attempt < TEMPORARY_NAME_TRIES; attempt++) {
        snprintf(name, capacity, "%s.%ld-%d.tmp", path, (long)getpid(), attempt);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

static int replace_regular(const char *path, const struct stat *old, const kn_span *parts, size_t part_count,
                           bool durable)
{
    size_t capacity = strlen(path) + TEMPORARY_SUFFIX_BYTES;
    char *temporary = malloc(capacity);
    if (!temporary)
        return ENOMEM;
    int file = create_temporary(temporary, capacity, path);
    int error = errno;
    if (file >= 0) {
        if (old)
            fchmod(file, old->st_mode & 0777);
        error = write_and_close(file, parts, part_count, durable);
        if (!error && rename(temporary, path) != 0)
            error = errno;
        if (error)
            unlink(temporary);
    }
    free(temporary);
    return error;
}

static bool is_standard_output(const struct stat *file)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev && output.st_ino == file->st_ino;
}

int kn_file_replace(const char *path, const kn_span *parts, size_t part_count, bool durable)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return replace_regular(path, NULL, parts, part_count, durable);
    /* /dev/stdout may lead to a regular file, and renaming over that would lose the rest of the output. */
    if (!S_ISREG(old.st_mode) || is_standard_output(&old)) {
        int file = is_standard_output(&old) ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
        return file < 0 ? errno : write_and_close(file, parts, part_count, false);
    }
    /* A link stays a link: it is its target that is replaced. */
    char *target = realpath(path, NULL);
    int error = replace_regular(target ? target : path, &old, parts, part_count, durable);
    free(target);
    return error;
}

static char *dir_of(const char *path)
{
    size_t length = (size_t)(kn_path_name(path) - path);
    return length ? strndup(path, length) : strdup(".");
}

static bool are_one(const char *a, const char *b, struct stat *facts)
{
    struct stat other;
    return a && b && stat(a, facts) == 0 && stat(b, &other) == 0 && facts->st_dev == other.st_dev &&
           facts->st_ino == other.st_ino;
}

bool kn_file_is_same(const char *a, const char *b)
{
    struct stat facts;
    if (are_one(a, b, &facts))
        return S_ISREG(facts.st_mode);
    char *dirs[] = {dir_of(a), dir_of(b)};
    bool same = strcmp(kn_path_name(a), kn_path_name(b)) == 0 && are_one(dirs[0], dirs[1], &facts);
    free(dirs[0]);
    free(dirs[1]);
    return same;
}

int kn_file_check_writable(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0) {
        if (S_ISDIR(facts.st_mode))
            return EISDIR;
        return access(path, W_OK) == 0 ? 0 : errno;
    }
    char *dir = dir_of(path);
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
    facts->modified = (int64_t)((uint64_t)found.st_mtim.tv_sec * 1000000000 + (uint64_t)found.st_mtim.tv_nsec);
    facts->is_dir = S_ISDIR(found.st_mode);
    facts->is_shared = (found.st_mode & S_IWOTH) || (found.st_uid != 0 && found.st_uid != geteuid());
    return 0;
}

int kn_file_size(const char *path, uint64_t *size)
{
    kn_file_facts facts;
    int error = kn_file_describe(path, &facts);
    *size = facts.size;
    return facts.is_dir ? EISDIR : error;
}

int kn_file_touch(const char *path)
{
    return utimensat(AT_FDCWD, path, NULL, 0) == 0 ? 0 : errno;
}

/* A lock, not a process number: those are reused, and mean nothing across sandboxes. */
int kn_file_hold(const char *path, int *handle)
{
    *handle = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*handle < 0)
        return errno;
    flock(*handle, LOCK_EX | LOCK_NB);
    return 0;
}

void kn_file_let_go(int handle)
{
    close(handle);
}

bool kn_file_is_held(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool held = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return held;
}

int kn_file_remove(const char *path)
{
    return unlink(path) == 0 ? 0 : errno;
}

int kn_dir_create(const char *path)
{
    char *prefix = strdup(path);
    if (!prefix)
        return ENOMEM;
    /* A parent that cannot be made shows in the last step. */
    for (char *slash = strchr(prefix, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(prefix, 0700);
        *slash = '/';
    }
    free(prefix);
    return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : errno;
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

bool kn_user_dir_find(kn_user_dir which, const char **base, const char **suffix)
{
    *base = kn_env(which == KN_USER_CACHE ? "XDG_CACHE_HOME" : "XDG_STATE_HOME");
    *suffix = "";
    if (*base && kn_path_is_absolute(*base))
        return true;
    *base = kn_env("HOME");
    *suffix = which == KN_USER_CACHE ? "/.cache" : "/.local/state";
    return *base != NULL;
}

const char *kn_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool kn_path_is_absolute(const char *path)
{
    return path[0] == '/';
}
