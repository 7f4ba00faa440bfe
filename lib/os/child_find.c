/* Where Kiln's programs are, seen from the library or program that this code is in. */
#include "os/child.h"
#include "os/system.h"

#include <stdlib.h>

/* Beside it, then from bin or lib, then from a lib with a folder for each architecture. */
static const char *const places[] = {
    "",
    "../libexec/",
    "../../libexec/",
#ifdef __APPLE__
    "../Helpers/",
    "../MacOS/", /* from an application bundle's Contents/MacOS or Contents/Frameworks */
#endif
};

#ifdef _WIN32
static const char suffix[] = ".exe";
#else
static const char suffix[] = "";
#endif

static bool find_near(char *path, size_t capacity, const char *name, const char *origin)
{
    char *file = kn_raw_resolve(origin);
    bool found = false;
    for (size_t i = 0; file && !found && i < sizeof places / sizeof *places; i++) {
        int length =
            snprintf(path, capacity, "%.*s%s%s%s", (int)(kn_path_name(file) - file), file, places[i], name, suffix);
        /* An application that runs from under /tmp or C:\ must not pick up what another user has put nearby. */
        found = length > 0 && (size_t)length < capacity && kn_raw_is_owned_like(path, file);
    }
    free(file);
    return found;
}

bool kn_child_find(char *path, size_t capacity, const char *name)
{
    char origin[KN_PATH_BYTES];
    return (kn_library_path(origin) && find_near(path, capacity, name, origin)) ||
           (kn_program_path(origin) && find_near(path, capacity, name, origin));
}
