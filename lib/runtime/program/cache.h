/* Where compiled programs are kept: a folder with a file for each, or the application's own store. Nothing here takes a
 * lock, and nothing here checks an entry. */
#ifndef KN_RUNTIME_PROGRAM_CACHE_H
#define KN_RUNTIME_PROGRAM_CACHE_H

#include "runtime/driver/device.h"
#include "runtime/source/build_key.h"

#include <kiln/context.h>

#define KN_ENTRY_SUFFIX ".program"

/* All zeros is a cache that is off. */
typedef struct kn_cache {
    char *dir;
    uint64_t limit;
    kiln_cache_load_fn load;
    kiln_cache_store_fn store;
    void *user;
} kn_cache;

/* The caller frees cache->dir. */
kiln_status kn_cache_init(kn_cache *cache, const kiln_open_params *params);
bool kn_cache_is_on(const kn_cache *cache);

/* Returns the key of a program's cache entry, which for most programs is their own key. */
kn_hash kn_cache_key(const kn_cache *cache, const kn_hash *program_key, const kn_build_key *build_key,
                     const kn_device *device);

/* The caller frees entry->data in any case. An absent entry is KILN_ERR_NOT_READY, and the message explains any
 * miss. */
kiln_status kn_cache_load(const kn_cache *cache, kn_bytes *entry, const kn_hash *key);
kiln_status kn_cache_store(const kn_cache *cache, const kn_hash *key, const kn_bytes *entry);

/* Stores an entry that was encoded with `program_key` under `key`, which may differ. */
kiln_status kn_cache_store_as(const kn_cache *cache, const kn_hash *key, const kn_bytes *entry,
                              const kn_hash *program_key);

/* cache_upkeep.c: removes the least recently used entries until the rest fit, and the old temporary files of killed
 * writers. An entry is a file whose name is a hash and the suffix. */
void kn_cache_trim(const char *dir, const char *suffix, uint64_t limit);

#endif
