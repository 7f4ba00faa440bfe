/* Stands in for lib/os's files, through the linker's --wrap: a fuzzed #include must not reach this machine's own. */
#include "fuzz.h"

#include <errno.h>

enum {
    MOST_LOOKUPS = 300 /* a few files that include each other can otherwise take seconds */
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __wrap_kn_file_size(const char *path, uint64_t *size);
int __wrap_kn_file_read(const char *path, size_t limit, char **bytes, size_t *size);
bool __wrap_kn_file_is_same(const char *a, const char *b);
int __wrap_kn_file_replace(const char *path, const kn_span *parts, size_t part_count, bool durable);
int __real_kn_file_replace(const char *path, const kn_span *parts, size_t part_count, bool durable);

static const kn_bytes *files;
static kn_bytes *saved_bytes;
static size_t lookups;

void memory_files_begin(const kn_bytes *contents, kn_bytes *saved)
{
    files = contents;
    saved_bytes = saved;
    lookups = 0;
}

void memory_files_end(void)
{
    memory_files_begin(NULL, NULL);
}

static const char *find_text(const char *path)
{
    const char *name = kn_path_name(path);
    if (!files || strlen(name) != 1)
        return NULL;
    char letter = 'a';
    for (size_t at = 0; at <= files->size && letter <= 'z'; at += strlen(files->data + at) + 1)
        if (*name == letter++)
            return files->data + at;
    return NULL;
}

int __wrap_kn_file_size(const char *path, uint64_t *size)
{
    const char *text = ++lookups <= MOST_LOOKUPS ? find_text(path) : NULL;
    *size = text ? strlen(text) : 0;
    return text ? 0 : ENOENT;
}

int __wrap_kn_file_read(const char *path, size_t limit, char **bytes, size_t *size)
{
    const char *text = find_text(path);
    expect(text && strlen(text) <= limit);
    *size = strlen(text);
    *bytes = exact_copy(text, *size).data;
    return 0;
}

bool __wrap_kn_file_is_same(const char *a, const char *b)
{
    return find_text(a) == find_text(b);
}

int __wrap_kn_file_replace(const char *path, const kn_span *parts, size_t part_count, bool durable)
{
    if (!saved_bytes)
        return __real_kn_file_replace(path, parts, part_count, durable);
    for (size_t i = 0; i < part_count; i++)
        kn_bytes_append(saved_bytes, parts[i].bytes, parts[i].size);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */
