/* Files, folders and paths, built on each system's primitives in system.h. */
#include "os/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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
        size_t got = 0;
        int error = kn_raw_read(file, *bytes + *size, capacity - *size, &got);
        *size += got;
        (*bytes)[*size] = '\0';
        if (error || got == 0)
            return error;
        if (*size > limit)
            return EFBIG;
    }
}

int kn_file_read(const char *path, size_t limit, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    int file = -1;
    int64_t expected = 0;
    int error = kn_raw_open(path, &file, &expected);
    if (error)
        return error;
    if (expected < 0)
        error = read_to_end(file, PIPE_READ_BYTES, limit, bytes, size);
    else if ((uint64_t)expected > limit)
        error = EFBIG;
    else /* One spare byte lets the read that finds the end happen without growing. */
        error = read_to_end(file, (size_t)expected + 1, limit, bytes, size);
    kn_raw_close(file, false);
    if (error) {
        free(*bytes);
        *bytes = NULL;
    }
    return error;
}

bool kn_raw_read_all(int file, void *bytes, size_t size)
{
    for (size_t done = 0, got = 0; done < size; done += got)
        if (kn_raw_read(file, (char *)bytes + done, size - done, &got) != 0 || got == 0)
            return false;
    return true;
}

int kn_raw_write_all(int file, kn_span span)
{
    int error = 0;
    for (size_t done = 0, put = 0; done < span.size && !error; done += put)
        error = kn_raw_write(file, (const char *)span.bytes + done, span.size - done, &put);
    return error;
}

void kn_file_close(int handle)
{
    kn_raw_close(handle, false);
}

int kn_file_read_at(int handle, uint64_t offset, void *bytes, size_t size)
{
    int error = kn_raw_seek(handle, offset);
    return error || kn_raw_read_all(handle, bytes, size) ? error : EIO;
}

int kn_file_write_at(int handle, uint64_t offset, kn_span span)
{
    int error = kn_raw_seek(handle, offset);
    return error ? error : kn_raw_write_all(handle, span);
}

static int write_and_close(int file, const kn_span *parts, size_t part_count, bool durable)
{
    int error = 0;
    for (size_t i = 0; i < part_count && !error; i++)
        error = kn_raw_write_all(file, parts[i]);
    int late_error = kn_raw_close(file, durable && !error);
    return error ? error : late_error;
}

static int create_temporary(int *file, char *name, size_t capacity, const char *path)
{
    int error = EEXIST;
    for (int attempt = 0; attempt < TEMPORARY_NAME_TRIES && error == EEXIST; attempt++) {
        snprintf(name, capacity, "%s.%ld-%d.tmp", path, kn_process_id(), attempt);
        error = kn_raw_create(name, path, file);
    }
    return error;
}

static int replace_regular(const char *path, const kn_span *parts, size_t part_count, bool durable)
{
    size_t capacity = strlen(path) + TEMPORARY_SUFFIX_BYTES;
    char *temporary = malloc(capacity);
    int file = -1;
    int error = temporary ? create_temporary(&file, temporary, capacity, path) : ENOMEM;
    if (!error) {
        error = write_and_close(file, parts, part_count, durable);
        if (!error)
            error = kn_raw_rename(temporary, path);
        if (error)
            kn_file_remove(temporary);
    }
    free(temporary);
    return error;
}

int kn_file_replace(const char *path, const kn_span *parts, size_t part_count, bool durable)
{
    int stream = -1;
    int error = kn_raw_open_stream(path, &stream);
    if (error || stream >= 0)
        return error ? error : write_and_close(stream, parts, part_count, false);
    /* A link stays a link: it is its target that is replaced. */
    char *target = kn_raw_resolve(path);
    error = replace_regular(target ? target : path, parts, part_count, durable);
    free(target);
    return error;
}

static bool are_one(const char *a, const char *b, kn_raw_identity *identity)
{
    kn_raw_identity other;
    return a && b && kn_raw_identify(a, identity) && kn_raw_identify(b, &other) && identity->volume == other.volume &&
           identity->number == other.number;
}

bool kn_file_is_same(const char *a, const char *b)
{
    kn_raw_identity identity;
    if (are_one(a, b, &identity))
        return identity.is_regular;
    char *dirs[] = {kn_path_dir(a), kn_path_dir(b)};
    bool same = kn_raw_names_match(kn_path_name(a), kn_path_name(b)) && are_one(dirs[0], dirs[1], &identity);
    free(dirs[0]);
    free(dirs[1]);
    return same;
}

int kn_file_size(const char *path, uint64_t *size)
{
    kn_file_facts facts;
    int error = kn_file_describe(path, &facts);
    *size = facts.size;
    return facts.is_dir ? EISDIR : error;
}

#ifdef _WIN32
static const bool has_drives = true;
#else
static const bool has_drives = false;
#endif

static size_t drive_length(const char *path)
{
    return has_drives && (path[0] | ' ') >= 'a' && (path[0] | ' ') <= 'z' && path[1] == ':' ? 2 : 0;
}

static bool is_separator(char letter)
{
    return letter == '/' || (has_drives && letter == '\\');
}

static int create_dirs(const char *path, bool is_private)
{
    char *prefix = malloc(strlen(path) + 1);
    if (!prefix)
        return ENOMEM;
    /* A parent that cannot be made shows in the last step. */
    for (size_t length = 0; path[length]; length++) {
        prefix[length] = '\0';
        if (length > 0 && is_separator(path[length]))
            kn_raw_make_dir(prefix, is_private);
        prefix[length] = path[length];
    }
    free(prefix);
    int error = kn_raw_make_dir(path, is_private);
    return error == EEXIST ? 0 : error;
}

int kn_dir_create(const char *path)
{
    return create_dirs(path, true);
}

int kn_dir_create_ordinary(const char *path)
{
    return create_dirs(path, false);
}

const char *kn_path_name(const char *path)
{
    const char *name = path + drive_length(path);
    for (const char *at = name; *at; at++)
        name = is_separator(*at) ? at + 1 : name;
    return name;
}

bool kn_path_is_absolute(const char *path)
{
    return is_separator(path[0]) || drive_length(path) > 0;
}

char *kn_path_dir(const char *path)
{
    size_t length = (size_t)(kn_path_name(path) - path);
    char *dir = malloc(length + sizeof ".");
    if (dir)
        snprintf(dir, length + sizeof ".", "%.*s.", (int)length, path);
    return dir;
}

bool kn_path_list_next(char item[KN_PATH_BYTES], const char **list)
{
    if (!*list || !**list)
        return false;
    size_t length = strcspn(*list, has_drives ? ";" : ":");
    snprintf(item, KN_PATH_BYTES, "%.*s", (int)length, *list);
    *list += length + ((*list)[length] != '\0');
    return true;
}
