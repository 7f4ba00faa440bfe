/* Maintenance of the folder that holds compiled programs. It needs no device, and is safe while other processes use the
 * folder. */
#ifndef KILN_CACHE_H
#define KILN_CACHE_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_cache_action {
    KILN_CACHE_COUNT = 0,
    KILN_CACHE_VERIFY = 1, /* Also reads and checks each entry. */
    KILN_CACHE_CLEAR = 2   /* Also removes each entry. Files that are not Kiln's stay. */
} kiln_cache_action;

/* Describes the folder as it was before the action. Kiln owns this struct, and later versions add fields at its end. */
typedef struct kiln_cache_report {
    const char *dir; /* The folder's path. It is NULL if the cache is off, or the user has no cache folder. */
    uint64_t entries;
    uint64_t bytes;
    uint64_t damaged; /* Entries that KILN_CACHE_VERIFY found damaged. Each is replaced at its next use. */
} kiln_cache_report;

/* `cache_dir` has the same meaning as in kiln_open_params. A folder that does not exist yet is an empty cache. */
KILN_API kiln_status kiln_cache_scan(kiln_cache_report **report, const char *cache_dir, kiln_cache_action action);
KILN_API void kiln_cache_report_destroy(kiln_cache_report **report);

#ifdef __cplusplus
}
#endif

#endif
