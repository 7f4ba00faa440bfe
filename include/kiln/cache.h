/* Upkeep of the folder that holds compiled programs. None of this needs a device, and all of it is safe while other
 * processes use the folder. */
#ifndef KILN_CACHE_H
#define KILN_CACHE_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_cache_action {
    KILN_CACHE_COUNT = 0,
    KILN_CACHE_VERIFY = 1, /* also read each entry and check it */
    KILN_CACHE_CLEAR = 2   /* also remove each entry; files that are not Kiln's stay */
} kiln_cache_action;

/* What was there before the action. Kiln owns this struct, and later versions add fields at its end. */
typedef struct kiln_cache_report {
    const char *dir; /* NULL if the cache is off, or the user has no cache folder */
    uint64_t entries;
    uint64_t bytes;
    uint64_t damaged; /* found by KILN_CACHE_VERIFY; each is replaced when its program is next used */
} kiln_cache_report;

/* `cache_dir` means what it does in kiln_open_params. A folder that does not exist yet is an empty cache. */
KILN_API kiln_status kiln_cache_scan(kiln_cache_report **report, const char *cache_dir, kiln_cache_action action);
KILN_API void kiln_cache_report_destroy(kiln_cache_report **report);

#ifdef __cplusplus
}
#endif

#endif
