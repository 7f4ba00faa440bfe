/* What the system lets this process and its children use. */
#ifndef KN_OS_RESOURCES_H
#define KN_OS_RESOURCES_H

#include "os/os.h"

typedef enum kn_limit {
    KN_LIMIT_FILE_BYTES,
    KN_LIMIT_ADDRESS_BYTES,
    KN_LIMIT_DATA_BYTES,
    KN_LIMIT_OPEN_FILES,
    KN_LIMIT_PROCESSES,
    KN_LIMIT_CPU_SECONDS,
    KN_LIMITS
} kn_limit;

/* UINT64_MAX if there is no such limit. */
uint64_t kn_limit_get(kn_limit limit);

/* False if writing so much would pass the limit on a file's size, for which the system ends a process. */
bool kn_stream_has_room(FILE *stream, size_t size);

/* The bytes that the user can still write in a folder. ENOENT if it is missing, and EROFS if it takes no files. */
int kn_dir_room(const char *path, uint64_t *bytes);

/* The folder for temporary files, or NULL. */
const char *kn_temporary_dir(void);

#endif
