#include "base/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char hex_digits[] = "0123456789abcdef";

static kn_hash hash_of(const void *data, size_t size)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(data, size));
    kn_hash hash;
    memcpy(hash.bytes, canonical.digest, sizeof hash.bytes);
    return hash;
}

void kn_hash_add(kn_hash *hash, const void *data, size_t size)
{
    kn_hash chain[2] = {*hash, hash_of(data, size)};
    *hash = hash_of(chain, sizeof chain);
}

void kn_hash_add_text(kn_hash *hash, const char *text)
{
    kn_hash_add(hash, text, strlen(text));
}

kn_hash kn_checksum(const void *data, size_t size)
{
    kn_hash checksum = {0};
    kn_hash_add(&checksum, data, size);
    return checksum;
}

bool kn_hash_equal(const kn_hash *a, const kn_hash *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void kn_hash_to_hex(char hex[KN_HASH_DIGITS + 1], const kn_hash *hash)
{
    for (size_t i = 0; i < KN_HASH_BYTES; i++) {
        hex[2 * i] = hex_digits[hash->bytes[i] >> 4];
        hex[2 * i + 1] = hex_digits[hash->bytes[i] & 15];
    }
    hex[KN_HASH_DIGITS] = '\0';
}

bool kn_hash_from_hex(kn_hash *hash, const char *hex)
{
    if (strspn(hex, hex_digits) < KN_HASH_DIGITS)
        return false;
    for (size_t i = 0; i < KN_HASH_BYTES; i++) {
        ptrdiff_t high = strchr(hex_digits, hex[2 * i]) - hex_digits;
        ptrdiff_t low = strchr(hex_digits, hex[2 * i + 1]) - hex_digits;
        hash->bytes[i] = (unsigned char)(16 * high + low);
    }
    return true;
}
