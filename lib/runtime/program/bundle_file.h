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
    kn_hash device; /* its identity; zeros for an item that is for any */
    kn_span entry;
    kn_span record; /* all of it, as it is stored; the other fields point here */
} kn_item;

/* All zeros is an empty bundle. */
struct kiln_bundle {
    kn_bytes items; /* each a kn_item *, in one allocation with its record unless that is in `file` */
    char *file;     /* the bytes that it was loaded from, if it was; copying megabytes would slow every start */
};

bool kn_item_is_spirv(const kn_item *item);

/* Points the item into `record`. */
kiln_status kn_item_decode(kn_item *item, kn_span record);

/* Copies an item that has a record, or else makes its record. The caller frees the copy. */
kiln_status kn_item_copy(kn_item **copy, const kn_item *item);

/* Adds a copy, in place of any item of the same kind and key. */
kiln_status kn_bundle_add(kiln_bundle *bundle, const kn_item *item);

const kn_item *kn_bundle_at(const kiln_bundle *bundle, size_t index);
const kn_item *kn_bundle_find(const kiln_bundle *bundle, const char *kind, const kn_hash *key);
void kn_bundle_empty(kiln_bundle *bundle);

#endif
