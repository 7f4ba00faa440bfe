/* Taking paths apart. */
#include "os/system.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
static const bool has_drives = true;
#else
static const bool has_drives = false;
#endif

static size_t drive_length(const char *path)
{
    return has_drives && (path[0] | ' ') >= 'a' && (path[0] | ' ') <= 'z' && path[1] == ':' ? 2 : 0;
}

bool kn_path_is_separator(char letter)
{
    return letter == '/' || (has_drives && letter == '\\');
}

const char *kn_path_name(const char *path)
{
    const char *name = path + drive_length(path);
    for (const char *at = name; *at; at++)
        name = kn_path_is_separator(*at) ? at + 1 : name;
    return name;
}

bool kn_path_is_absolute(const char *path)
{
    return kn_path_is_separator(path[0]) || drive_length(path) > 0;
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
