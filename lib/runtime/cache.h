/* Compiled programs on disk, one file an entry. Nothing here takes a lock. */
#ifndef KN_RUNTIME_CACHE_H
#define KN_RUNTIME_CACHE_H

#include "base/memory.h"
#include "formats/entry.h"

/* The folder that a kiln_open_params.cache_dir stands for, or NULL for no cache. The caller frees it. */
kiln_status kn_cache_find_dir(char **dir, const char *requested);

/* Reads and checks the entry with this key. It points into file->data, which the caller frees in any case. On a miss
 * the message says why; KILN_ERR_NOT_READY is an entry that is simply not there. */
kiln_status kn_cache_load(kn_entry *entry, kn_bytes *file, const char *dir, const kn_hash *key);

kiln_status kn_cache_store(const char *dir, const kn_entry *entry);

#endif
