/* Files, folders and free space on Windows. A HANDLE has only 32 significant bits, so it travels as an int. */
#include "os/win32.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    /* Tries are 5 ms apart. A file cannot be replaced while a reader or a virus scanner has it open. */
    RENAME_TRIES = 200
};

/* `file` is -1 after a failure. */
static int open_file(int *file, const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags)
{
    wchar_t *wide = kn_wide_path(path);
    *file = wide ? HandleToLong(CreateFileW(wide, access, sharing, NULL, disposition, flags, NULL)) : -1;
    int error = *file < 0 ? kn_last_errno() : 0;
    free(wide);
    return error;
}

/* This also opens a folder, and a file that others have open. */
static int open_for_facts(int *file, const char *path, DWORD access)
{
    return open_file(file, path, access, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

static int describe(const char *path, BY_HANDLE_FILE_INFORMATION *facts)
{
    int file = -1;
    int error = open_for_facts(&file, path, FILE_READ_ATTRIBUTES);
    if (error)
        return error;
    error = GetFileInformationByHandle(LongToHandle(file), facts) ? 0 : kn_last_errno();
    kn_raw_close(file, false);
    return error;
}

static bool is_dir(const char *path)
{
    BY_HANDLE_FILE_INFORMATION facts;
    return describe(path, &facts) == 0 && (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
}

static int open_existing(int *file, const char *path, DWORD access)
{
    int error = open_file(file, path, access, SHARE_ALL, OPEN_EXISTING, 0);
    return error == EACCES && is_dir(path) ? EISDIR : error;
}

/* Windows has no name for a redirected standard stream, so those of other systems serve. */
static int open_standard(int *file, DWORD which)
{
    HANDLE copy = NULL;
    HANDLE self = GetCurrentProcess();
    if (!DuplicateHandle(self, GetStdHandle(which), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return EBADF;
    *file = HandleToLong(copy);
    return 0;
}

int kn_raw_open(const char *path, int *file, int64_t *size)
{
    bool is_input = strcmp(path, "/dev/stdin") == 0;
    int error = is_input ? open_standard(file, STD_INPUT_HANDLE) : open_existing(file, path, GENERIC_READ);
    LARGE_INTEGER found;
    bool is_regular =
        !error && GetFileType(LongToHandle(*file)) == FILE_TYPE_DISK && GetFileSizeEx(LongToHandle(*file), &found);
    *size = is_regular ? found.QuadPart : -1;
    return error;
}

/* A name whose file has been removed but is still open is refused as if the folder were not ours. */
static int create_new(int *file, const char *path, DWORD sharing)
{
    int error = open_file(file, path, GENERIC_WRITE, sharing, CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
    BY_HANDLE_FILE_INFORMATION facts;
    if (error != EACCES || describe(path, &facts) == ENOENT)
        return error;
    char *dir = kn_path_dir(path);
    error = dir && is_dir(dir) ? EEXIST : EACCES;
    free(dir);
    return error;
}

int kn_raw_create(const char *path, const char *model, int *file)
{
    (void)model;
    return create_new(file, path, SHARE_ALL);
}

/* NUL, CON and named pipes all have a full path under \\.\ . Opening one to ask would use up a pipe's connection. */
static bool is_stream(const char *path)
{
    wchar_t *wide = kn_wide_path(path);
    bool is_device = wide && wcsncmp(wide, L"\\\\.\\", 4) == 0 && !wcschr(wide, L':');
    free(wide);
    return is_device || strcmp(path, "/dev/stdout") == 0;
}

int kn_raw_open_stream(const char *path, int *file)
{
    *file = -1;
    if (!is_stream(path))
        return is_dir(path) ? EISDIR : 0;
    return strcmp(path, "/dev/stdout") == 0 ? open_standard(file, STD_OUTPUT_HANDLE)
                                            : open_existing(file, path, GENERIC_WRITE);
}

static DWORD capped_size(size_t size)
{
    return size < KN_RAW_MAX_BYTES ? (DWORD)size : KN_RAW_MAX_BYTES;
}

int kn_raw_read(int file, void *bytes, size_t size, size_t *done)
{
    DWORD got = 0;
    bool fine =
        ReadFile(LongToHandle(file), bytes, capped_size(size), &got, NULL) || GetLastError() == ERROR_BROKEN_PIPE;
    *done = got;
    return fine ? 0 : kn_last_errno();
}

int kn_raw_write(int file, const void *bytes, size_t size, size_t *done)
{
    DWORD put = 0;
    bool fine = WriteFile(LongToHandle(file), bytes, capped_size(size), &put, NULL);
    *done = put;
    return fine ? 0 : kn_last_errno();
}

int kn_raw_close(int file, bool durable)
{
    int error = durable && !FlushFileBuffers(LongToHandle(file)) ? kn_last_errno() : 0;
    CloseHandle(LongToHandle(file));
    return error;
}

bool kn_raw_identify(const char *path, kn_raw_identity *identity)
{
    BY_HANDLE_FILE_INFORMATION facts;
    if (is_stream(path) || describe(path, &facts) != 0)
        return false;
    *identity =
        (kn_raw_identity){facts.dwVolumeSerialNumber, (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
                          !(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)};
    return true;
}

bool kn_raw_names_match(const char *a, const char *b)
{
    wchar_t *wide[] = {kn_widen(a), kn_widen(b)};
    bool match = wide[0] && wide[1] && CompareStringOrdinal(wide[0], -1, wide[1], -1, TRUE) == CSTR_EQUAL;
    free(wide[0]);
    free(wide[1]);
    return match;
}

/* Drops the prefix of the long form, so that callers may append slashes and dots. */
static char *plain_path(wchar_t *path)
{
    if (wcsncmp(path, L"\\\\?\\UNC\\", 8) == 0) {
        path[6] = L'\\';
        return kn_narrow(path + 6);
    }
    return kn_narrow(wcsncmp(path, L"\\\\?\\", 4) == 0 ? path + 4 : path);
}

char *kn_raw_resolve(const char *path)
{
    int file = -1;
    if (open_for_facts(&file, path, FILE_READ_ATTRIBUTES) != 0)
        return NULL;
    DWORD room = GetFinalPathNameByHandleW(LongToHandle(file), NULL, 0, 0) + 1;
    wchar_t *wide = malloc(room * sizeof *wide);
    DWORD length = wide ? GetFinalPathNameByHandleW(LongToHandle(file), wide, room, 0) : 0;
    kn_raw_close(file, false);
    if (length == 0 || length >= room) { /* Some RAM disks and network drives cannot tell. */
        free(wide);
        wide = kn_wide_path(path);
    }
    char *resolved = wide ? plain_path(wide) : NULL;
    free(wide);
    return resolved;
}

static int rename_with_retries(const wchar_t *from, const wchar_t *to)
{
    for (int attempt = 1; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING); attempt++) {
        int error = kn_last_errno();
        if ((error != EACCES && error != EBUSY) || attempt == RENAME_TRIES)
            return error;
        kn_sleep(0.005);
    }
    return 0;
}

int kn_raw_rename(const char *from, const char *to)
{
    wchar_t *wide_from = kn_wide_path(from);
    wchar_t *wide_to = wide_from ? kn_wide_path(to) : NULL;
    int error = wide_to ? rename_with_retries(wide_from, wide_to) : kn_last_errno();
    free(wide_from);
    free(wide_to);
    return error;
}

int kn_file_check_writable(const char *path)
{
    if (is_stream(path))
        return 0;
    int file = -1;
    int error = open_existing(&file, path, GENERIC_WRITE);
    if (error == ENOENT) {
        char *dir = kn_path_dir(path);
        error = !dir ? ENOMEM : is_dir(dir) ? open_for_facts(&file, dir, FILE_ADD_FILE) : ENOENT;
        free(dir);
    }
    if (!error)
        kn_raw_close(file, false);
    return error;
}

int kn_file_describe(const char *path, kn_file_facts *facts)
{
    BY_HANDLE_FILE_INFORMATION found;
    *facts = (kn_file_facts){0};
    int error = describe(path, &found);
    if (error)
        return error;
    facts->size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow;
    facts->modified = kn_nanoseconds_of(found.ftLastWriteTime);
    facts->is_dir = (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    facts->is_shared = kn_is_shared(path);
    return 0;
}

int kn_file_touch(const char *path)
{
    int file = -1;
    int error = open_for_facts(&file, path, FILE_WRITE_ATTRIBUTES);
    if (error)
        return error;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    error = SetFileTime(LongToHandle(file), NULL, NULL, &now) ? 0 : kn_last_errno();
    kn_raw_close(file, false);
    return error;
}

int kn_file_remove(const char *path)
{
    wchar_t *wide = kn_wide_path(path);
    int error = wide && DeleteFileW(wide) ? 0 : kn_last_errno();
    free(wide);
    return error;
}

/* The sharing mode is the lock: nobody else may open the file for writing. It can still be removed, which its owner
 * does before closing it. */
int kn_file_create_locked(const char *path, int *handle)
{
    return create_new(handle, path, FILE_SHARE_READ | FILE_SHARE_DELETE);
}

bool kn_file_is_locked(const char *path)
{
    int file = -1;
    int error = open_existing(&file, path, GENERIC_WRITE);
    if (!error)
        kn_raw_close(file, false);
    /* Without the memory to ask, a live marker must not pass for a dead one. */
    return error == EBUSY || error == ENOMEM;
}

static int start_listing(HANDLE *listing, WIN32_FIND_DATAW *entry, const char *path)
{
    size_t capacity = strlen(path) + sizeof "/*";
    char *pattern = malloc(capacity);
    if (!pattern)
        return ENOMEM;
    snprintf(pattern, capacity, "%s/*", path);
    wchar_t *wide = kn_wide_path(pattern);
    *listing = wide ? FindFirstFileW(wide, entry) : LongToHandle(-1);
    int error = *listing == LongToHandle(-1) ? kn_last_errno() : 0;
    free(wide);
    free(pattern);
    return error;
}

int kn_dir_visit(const char *path, bool (*visit)(void *user, const char *name), void *user)
{
    HANDLE listing = NULL;
    WIN32_FIND_DATAW entry;
    int error = *path ? start_listing(&listing, &entry, path) : ENOENT;
    if (error)
        return error;
    char name[3 * MAX_PATH];
    while (kn_narrow_into(name, sizeof name, entry.cFileName) && visit(user, name) && FindNextFileW(listing, &entry))
        continue;
    FindClose(listing);
    return 0;
}

int kn_file_open_seekable(const char *path, bool writing, int *handle)
{
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_DELETE | (writing ? 0 : FILE_SHARE_WRITE);
    int error = open_file(handle, path, GENERIC_READ | (writing ? GENERIC_WRITE : 0), sharing,
                          writing ? OPEN_ALWAYS : OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL);
    return error == EACCES && is_dir(path) ? EISDIR : error;
}

int kn_file_length(int handle, uint64_t *size)
{
    LARGE_INTEGER found;
    if (!GetFileSizeEx(LongToHandle(handle), &found))
        return kn_last_errno();
    *size = (uint64_t)found.QuadPart;
    return 0;
}

int kn_raw_seek(int file, uint64_t offset)
{
    LARGE_INTEGER place = {.QuadPart = (LONGLONG)offset};
    return SetFilePointerEx(LongToHandle(file), place, NULL, FILE_BEGIN) ? 0 : kn_last_errno();
}

int kn_file_truncate(int handle, uint64_t size)
{
    int error = kn_raw_seek(handle, size);
    return error || SetEndOfFile(LongToHandle(handle)) ? error : kn_last_errno();
}

uint64_t kn_limit_get(kn_limit limit)
{
    (void)limit;
    return UINT64_MAX;
}

bool kn_stream_has_room(FILE *stream, size_t size)
{
    (void)stream;
    (void)size;
    return true;
}

int kn_dir_free_space(const char *path, uint64_t *bytes)
{
    wchar_t *wide = kn_wide_path(path);
    ULARGE_INTEGER room = {.QuadPart = 0};
    int error = wide && GetDiskFreeSpaceExW(wide, &room, NULL, NULL) ? 0 : kn_last_errno();
    free(wide);
    *bytes = room.QuadPart;
    return error;
}

const char *kn_temporary_dir(void)
{
    return kn_env("TMP") ? kn_env("TMP") : kn_env("TEMP");
}
