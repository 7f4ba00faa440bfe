#include "runtime/program/cache.h"

#include "base/file.h"
#include "runtime/program/cache_entry.h"
#include "runtime/program/spirv.h"

#include <errno.h>

static const char absent[] = "no entry for this source, these options and this driver";

kiln_status kn_cache_init(kn_cache *cache, const kiln_open_params *params)
{
    *cache = (kn_cache){NULL, params->cache_bytes, params->cache_load, params->cache_store, params->cache_user};
    if (!cache->load != !cache->store)
        return KN_INVALID("open: cache_load and cache_store must be set together");
    return cache->load ? KILN_OK : kn_find_dir(&cache->dir, params->cache_dir, "KILN_CACHE_DIR", KN_USER_CACHE);
}

bool kn_cache_is_on(const kn_cache *cache)
{
    return cache->dir || cache->load;
}

kn_hash kn_cache_key(const kn_cache *cache, const kn_hash *program_key, const kn_build_key *build_key,
                     const kn_device *device)
{
    kn_hash key = *program_key;
    /* The device's identity has the variables as they were at opening, but some drivers read them at each build. */
    kn_hash_add_build_variables(&key, device->info.platform);
    /* An isolated driver keeps those of its start, and so builds something else under the same variables. */
    kn_hash variables = {0};
    kn_hash_add_build_variables(&variables, device->info.platform);
    if (device->proxy && !kn_hash_equal(&variables, &device->variables))
        kn_hash_add_text(&key, "isolated");
    /* No key covers a header that a variable adds, so such an entry gets a key that is never asked for again. */
    if (kn_build_variables_have(device->info.platform, "-include") ||
        kn_build_variables_have(device->info.platform, "-imacros"))
        kn_hash_add(&key, (const double[]){kn_now(), (double)kn_process_id()}, 2 * sizeof(double));
    /* Under the program's own key, release 1.0 may have stored what it made of such a source's SPIR-V. */
    if (kn_cache_is_on(cache) && kn_takes_spirv(device) && kn_spirv_check_source(build_key, NULL) != KILN_OK)
        kn_hash_add_text(&key, "from source");
    return key;
}

/* An entry is machine code, so whoever can write the folder can run code in this process. The caller frees the path. */
static kiln_status entry_path(char **path, const kn_cache *cache, const char *hex)
{
    kn_file_facts facts;
    if (kn_file_describe(cache->dir, &facts) == 0 && facts.is_dir && facts.is_shared)
        return KN_FAIL(KILN_ERR_IO, "other users can write to %s; use a folder of your own", cache->dir);
    *path = kn_format("%s/%s" KN_ENTRY_SUFFIX, cache->dir, hex);
    return *path ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static kiln_status load_from_application(const kn_cache *cache, kn_bytes *entry, const char *hex)
{
    size_t size = cache->load(cache->user, hex, NULL, 0);
    if (size == 0 || size > KN_ENTRY_MAX_BYTES)
        return KN_FAIL(KILN_ERR_NOT_READY, "%s", absent);
    KILN_TRY(KN_NEW(entry->data, size + 1));
    if (cache->load(cache->user, hex, entry->data, size) != size)
        return KN_FAIL(KILN_ERR_NOT_READY, "the entry changed while it was being read");
    entry->size = size;
    return KILN_OK;
}

kiln_status kn_cache_load(const kn_cache *cache, kn_bytes *entry, const kn_hash *key)
{
    *entry = (kn_bytes){0};
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, key);
    if (cache->load)
        return load_from_application(cache, entry, hex);
    if (!cache->dir)
        return KN_FAIL(KILN_ERR_NOT_READY, "the cache is off");
    char *path = NULL;
    KILN_TRY(entry_path(&path, cache, hex));
    int error = kn_file_read(path, KN_ENTRY_MAX_BYTES, &entry->data, &entry->size);
    kiln_status status =
        error == ENOENT ? KN_FAIL(KILN_ERR_NOT_READY, "%s", absent) : kn_file_status(error, "read", path);
    /* The time of the last change stands for that of the last use, which file systems do not keep reliably. */
    if (status == KILN_OK)
        kn_file_touch(path);
    free(path);
    return status;
}

kiln_status kn_cache_store(const kn_cache *cache, const kn_hash *key, const kn_bytes *entry)
{
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, key);
    if (cache->store)
        cache->store(cache->user, hex, entry->data, entry->size);
    if (!cache->dir)
        return KILN_OK;
    if (entry->size > cache->limit)
        return KN_FAIL(KILN_ERR_IO, "its %zu bytes are more than the whole cache may take", entry->size);
    char *path = NULL;
    KILN_TRY(kn_file_status(kn_dir_create(cache->dir), "create", cache->dir));
    KILN_TRY(entry_path(&path, cache, hex));
    /* This does not wait for the disk, since the checksum catches what a power cut leaves. */
    kiln_status status =
        kn_file_status(kn_file_replace(path, &(kn_span){entry->data, entry->size}, 1, false), "write", path);
    free(path);
    kn_cache_trim(cache->dir, KN_ENTRY_SUFFIX, cache->limit);
    return status;
}

kiln_status kn_cache_store_as(const kn_cache *cache, const kn_hash *key, const kn_bytes *entry,
                              const kn_hash *program_key)
{
    if (kn_hash_equal(key, program_key))
        return kn_cache_store(cache, key, entry);
    kn_entry parts;
    KILN_TRY(kn_entry_decode(&parts, program_key, entry->data, entry->size));
    parts.key = *key;
    kn_bytes renamed = {0};
    kiln_status status = kn_entry_encode(&renamed, &parts);
    if (status == KILN_OK)
        status = kn_cache_store(cache, key, &renamed);
    free(renamed.data);
    return status;
}
