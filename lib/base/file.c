#include "base/file.h"

#include <errno.h>
#include <string.h>

kiln_status kn_file_status(int error, const char *verb, const char *path)
{
    char cause[128];
    if (error == 0)
        return KILN_OK;
    return KN_FAIL(error == ENOMEM ? KILN_ERR_OUT_OF_MEMORY : KILN_ERR_IO, "cannot %s %s: %s", verb, path,
                   kn_error_text(cause, sizeof cause, error));
}

kiln_status kn_load_file(kn_bytes *contents, const char *path)
{
    *contents = (kn_bytes){0};
    KILN_TRY(kn_file_status(kn_file_read(path, PTRDIFF_MAX / 2, &contents->data, &contents->size), "read", path));
    contents->capacity = contents->size + 1;
    return KILN_OK;
}

kiln_status kn_find_dir(char **dir, const char *requested, const char *variable, kn_user_dir fallback)
{
    *dir = NULL;
    const char *base = NULL;
    const char *suffix = NULL;
    if (!requested || !*requested)
        requested = kn_env(variable);
    if (requested)
        return kn_copy_text(dir, strcmp(requested, "off") == 0 ? NULL : requested);
    if (!kn_user_dir_find(fallback, &base, &suffix))
        return KILN_OK;
    *dir = kn_format("%s%s", base, suffix);
    return *dir ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

kiln_status kn_save_file(const char *path, const kn_span *parts, size_t part_count)
{
    return kn_file_status(kn_file_replace(path, parts, part_count, true), "write", path);
}

kiln_status kn_save_text(const char *path, kn_bytes *text)
{
    kiln_status status = kn_bytes_status(text);
    if (status == KILN_OK)
        status = kn_save_file(path, &(kn_span){text->data, text->size}, 1);
    free(text->data);
    *text = (kn_bytes){0};
    return status;
}
