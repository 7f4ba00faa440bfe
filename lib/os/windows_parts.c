/* Files that are read and written in parts, on Windows. */
#include "os/win32.h"

#include <errno.h>

int kn_file_open_parts(const char *path, bool writing, int *handle)
{
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_DELETE | (writing ? 0 : FILE_SHARE_WRITE);
    int error = kn_win32_open(handle, path, GENERIC_READ | (writing ? GENERIC_WRITE : 0), sharing,
                              writing ? OPEN_ALWAYS : OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL);
    kn_file_facts facts;
    return error == EACCES && kn_file_describe(path, &facts) == 0 && facts.is_dir ? EISDIR : error;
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

int kn_file_cut(int handle, uint64_t size)
{
    int error = kn_raw_seek(handle, size);
    return error || SetEndOfFile(LongToHandle(handle)) ? error : kn_last_errno();
}
