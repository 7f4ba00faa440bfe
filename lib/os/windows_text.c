/* Conversions between Kiln's UTF-8 and errno values, and the system's UTF-16 and error codes. */
#include "os/win32.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    /* A folder's name must leave room for a file's of 8.3 letters. */
    LONGEST_PLAIN_PATH = MAX_PATH - 13,
    PREFIX_ROOM = 8
};

int kn_last_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_DELETE_PENDING:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EBUSY;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_INVALID_PARAMETER:
        return EINVAL;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH:
        return ENOEXEC;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    default:
        return EIO;
    }
}

void *kn_win32_allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return memory;
}

void kn_win32_free(void *memory)
{
    DWORD error = GetLastError();
    free(memory);
    SetLastError(error);
}

wchar_t *kn_widen(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = count > 0 ? kn_win32_allocate((size_t)count * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

bool kn_narrow_into(char *text, size_t capacity, const wchar_t *wide)
{
    int room = capacity < INT_MAX ? (int)capacity : INT_MAX;
    return room > 0 && WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, room, NULL, NULL) > 0;
}

char *kn_narrow(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = size > 0 ? kn_win32_allocate((size_t)size) : NULL;
    if (narrow)
        kn_narrow_into(narrow, (size_t)size, text);
    return narrow;
}

/* `path` has room for the prefix. */
static void lift_length_limit(wchar_t *path)
{
    bool is_remote = path[0] == L'\\' && path[1] == L'\\';
    if (wcslen(path) <= LONGEST_PLAIN_PATH || (is_remote && (path[2] == L'?' || path[2] == L'.')))
        return;
    const wchar_t *prefix = is_remote ? L"\\\\?\\UNC\\" : L"\\\\?\\";
    const wchar_t *rest = is_remote ? path + 2 : path;
    memmove(path + wcslen(prefix), rest, (wcslen(rest) + 1) * sizeof *path);
    memcpy(path, prefix, wcslen(prefix) * sizeof *path);
}

/* The long form takes no slashes or dots, so the path is made full first. */
static wchar_t *full_path(const wchar_t *path)
{
    /* The size grows if another thread changes the current folder. */
    for (DWORD room = GetFullPathNameW(path, 0, NULL, NULL); room > 0;) {
        wchar_t *full = kn_win32_allocate((room + PREFIX_ROOM) * sizeof *full);
        DWORD length = full ? GetFullPathNameW(path, room, full, NULL) : 0;
        if (length > 0 && length < room) {
            lift_length_limit(full);
            return full;
        }
        kn_win32_free(full);
        room = length;
    }
    return NULL;
}

wchar_t *kn_wide_path(const char *path)
{
    if (!*path) {
        SetLastError(ERROR_PATH_NOT_FOUND);
        return NULL;
    }
    wchar_t *wide = kn_widen(path);
    wchar_t *full = wide ? full_path(wide) : NULL;
    kn_win32_free(wide);
    return full;
}
