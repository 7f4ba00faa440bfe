/* 128-bit XXH3, for cache keys and checksums. It guards against accidents, not against an attacker. */
#ifndef KN_BASE_HASH_H
#define KN_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>

enum {
    KN_HASH_BYTES = 16,
    KN_HASH_DIGITS = 2 * KN_HASH_BYTES
};

/* A hash has the same bytes on every platform. Start from {0}. */
typedef struct kn_hash {
    unsigned char bytes[KN_HASH_BYTES];
} kn_hash;

/* Mixes in one more part. Where the parts end matters: ("ab", "c") differs from ("a", "bc"). */
void kn_hash_add(kn_hash *hash, const void *data, size_t size);
void kn_hash_add_text(kn_hash *hash, const char *text);

/* Returns the hash of a single part. */
kn_hash kn_checksum(const void *data, size_t size);

bool kn_hash_equal(const kn_hash *a, const kn_hash *b);
void kn_hash_to_hex(char hex[KN_HASH_DIGITS + 1], const kn_hash *hash);

/* Reads the digits at the start of `hex`, or returns false if they are not there. */
bool kn_hash_from_hex(kn_hash *hash, const char *hex);

#endif
