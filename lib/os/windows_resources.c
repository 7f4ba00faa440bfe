/* Limits and free space on Windows, which has no counterpart of ulimit. */
#include "os/resources.h"
#include "os/win32.h"

#include <stdlib.h>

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

int kn_dir_room(const char *path, uint64_t *bytes)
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
