/* A bundle in memory, and as stored bytes. docs/formats.md has the layout. */
#ifndef KN_RUNTIME_PROGRAM_BUNDLE_FILE_H
#define KN_RUNTIME_PROGRAM_BUNDLE_FILE_H

#include "base/fields.h"
#include "base/hash.h"

#include <kiln/bundle.h>

#define KN_ITEM_BINARY "binary"
#define KN_ITEM_SPIRV "spirv"
#define KN_ITEM_CHOICE "choice"

typedef struct kn_item {
    kiln_bundle_item label;
    kn_hash key;
    kn_hash device; /* The device's identity, or zeros for an item that suits any device. */
    kn_span entry;
    kn_span record; /* The whole item as it is stored. The other fields point into this. */
} kn_item;

/* All zeros is an empty bundle. */
struct kiln_bundle {
    /* An array of kn_item pointers. Each item is allocated with its record, unless that is in `file`. */
    kn_bytes items;
    char *file; /* The loaded file, or NULL. Items point into it, since copying megabytes would slow every start. */
};

bool kn_item_is_spirv(const kn_item *item);

/* Points the item into `record`. */
kiln_status kn_item_decode(kn_item *item, kn_span record);

/* Copies an item with its record, and encodes the record if it has none. The caller frees the copy. */
kiln_status kn_item_copy(kn_item **copy, const kn_item *item);

/* Adds a copy, in place of any item of the same kind and key. */
kiln_status kn_bundle_add(kiln_bundle *bundle, const kn_item *item);

const kn_item *kn_bundle_at(const kiln_bundle *bundle, size_t index);
const kn_item *kn_bundle_find(const kiln_bundle *bundle, const char *kind, const kn_hash *key);
void kn_bundle_empty(kiln_bundle *bundle);

#endif
