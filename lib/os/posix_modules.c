/* Where this code was loaded from. It stands alone because _GNU_SOURCE changes other functions, such as strerror_r. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "os/system.h"

#include <dlfcn.h>
#include <string.h>

bool kn_library_path(char path[KN_PATH_BYTES])
{
    static const char landmark = 0;
    Dl_info module = {0};
    return dladdr(&landmark, &module) && module.dli_fname && strchr(module.dli_fname, '/') &&
           snprintf(path, KN_PATH_BYTES, "%s", module.dli_fname) < KN_PATH_BYTES;
}
