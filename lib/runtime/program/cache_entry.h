/* One compiled program as stored bytes. docs/formats.md has the layout. */
#ifndef KN_RUNTIME_PROGRAM_CACHE_ENTRY_H
#define KN_RUNTIME_PROGRAM_CACHE_ENTRY_H

#include "base/hash.h"
#include "base/memory.h"
#include "os/os.h"

enum {
    KN_ENTRY_MAX_BYTES = 1 << 30
};

typedef struct kn_entry {
    kn_hash key;
    kn_span signatures;
    kn_span binary;
    const char *log; /* The compiler's log, with numbers for its files' names, or NULL. */
} kn_entry;

/* Fills `bytes`, which starts empty. The caller frees bytes->data in any case. */
kiln_status kn_entry_encode(kn_bytes *bytes, const kn_entry *entry);

/* Accepts only a whole, undamaged entry with this key, since drivers crash on anything else. It points into `bytes`. */
kiln_status kn_entry_decode(kn_entry *entry, const kn_hash *key, const char *bytes, size_t size);

#endif
