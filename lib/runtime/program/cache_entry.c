#include "runtime/program/cache_entry.h"

#include "base/arith.h"
#include "base/fields.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "KILNPROG"

enum {
    OLDEST_VERSION = 1, /* This version's signatures have fewer kinds, and no log follows them. */
    VERSION = 2,
    MAGIC_BYTES = 8,
    VERSION_AT = MAGIC_BYTES,
    SIGNATURES_SIZE_AT = VERSION_AT + 4,
    BINARY_SIZE_AT = SIGNATURES_SIZE_AT + 4,
    KEY_AT = BINARY_SIZE_AT + 8,
    HEADER_BYTES = KEY_AT + KN_HASH_BYTES
};

kiln_status kn_entry_encode(kn_bytes *bytes, const kn_entry *entry)
{
    size_t log_size = entry->log && *entry->log ? strlen(entry->log) + 2 : 0;
    char header[HEADER_BYTES] = MAGIC;
    kn_store_little(header + VERSION_AT, 4, VERSION);
    kn_store_little(header + SIGNATURES_SIZE_AT, 4, entry->signatures.size + log_size);
    kn_store_little(header + BINARY_SIZE_AT, 8, entry->binary.size);
    memcpy(header + KEY_AT, entry->key.bytes, KN_HASH_BYTES);
    kn_bytes_append(bytes, header, sizeof header);
    kn_bytes_append(bytes, entry->binary.bytes, entry->binary.size);
    kn_bytes_append(bytes, entry->signatures.bytes, entry->signatures.size);
    if (log_size > 0)
        kn_bytes_print(bytes, "%c%s%c", '\0', entry->log, '\0');
    return kn_append_checksum(bytes);
}

/* A log stands between two NULs, at the end of the signatures' part. */
static void split_off_log(kn_entry *entry)
{
    const char *start = entry->signatures.bytes;
    const char *end = start + entry->signatures.size;
    const char *nul = memchr(start, '\0', entry->signatures.size);
    bool has_log = nul && end - nul > 2 && memchr(nul + 1, '\0', (size_t)(end - nul - 1)) == end - 1;
    entry->log = has_log ? nul + 1 : NULL;
    if (has_log)
        entry->signatures.size = (size_t)(nul - start);
}

kiln_status kn_entry_decode(kn_entry *entry, const kn_hash *key, const char *bytes, size_t size)
{
    if (size < HEADER_BYTES + KN_HASH_BYTES || memcmp(bytes, MAGIC, MAGIC_BYTES) != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "the entry is damaged: it has no header");
    uint64_t version = kn_load_little(bytes + VERSION_AT, 4);
    if (version < OLDEST_VERSION || version > VERSION)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "the entry has format version %" PRIu64 ", and the latest known is %d",
                       version, VERSION);

    size_t body_size = size - HEADER_BYTES - KN_HASH_BYTES;
    uint64_t binary_size = kn_load_little(bytes + BINARY_SIZE_AT, 8);
    uint64_t signatures_size = kn_load_little(bytes + SIGNATURES_SIZE_AT, 4);
    if (binary_size > body_size || signatures_size != body_size - binary_size)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "the entry is damaged: its length is not what its header says");
    if (!kn_checksum_holds(bytes, size))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "the entry is damaged: its checksum is wrong");
    if (memcmp(key->bytes, bytes + KEY_AT, KN_HASH_BYTES) != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "the entry belongs to another program");

    entry->key = *key;
    entry->binary = (kn_span){bytes + HEADER_BYTES, (size_t)binary_size};
    entry->signatures = (kn_span){bytes + HEADER_BYTES + binary_size, (size_t)signatures_size};
    split_off_log(entry);
    return KILN_OK;
}
