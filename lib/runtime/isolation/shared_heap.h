/* Blocks of memory that the application shares with a driver's process. All records of them are the application's own.
 * Any thread may use a heap. */
#ifndef KN_RUNTIME_ISOLATION_SHARED_HEAP_H
#define KN_RUNTIME_ISOLATION_SHARED_HEAP_H

#include "runtime/common/list.h"
#include "runtime/isolation/channel.h"

enum {
    KN_SIZE_CLASSES = 4 * 64
};

typedef struct kn_shared_block {
    kn_link link;
    char *memory; /* It starts at a multiple of 4096, and stays valid after the child has ended. */
    kn_remote remote;
    size_t bytes;
    unsigned size_class;
    double idle_since;
    struct kn_segment *own_segment; /* A large block has one to itself. */
} kn_shared_block;

typedef struct kn_shared_heap {
    kn_channel *channel;
    kn_mutex lock; /* Guards the fields below. It is never held while waiting for the child. */
    kn_link segments;
    struct kn_segment *current; /* Small blocks are cut from this one. */
    size_t cut_bytes;
    /* Idle blocks by class, oldest first. A warm one still has its pages, and a cold one has not. */
    kn_link warm[KN_SIZE_CLASSES];
    kn_link cold[KN_SIZE_CLASSES];
    kn_link ended; /* Large blocks that have lost their pages, and are yet to be detached. */
    uint64_t warm_bytes;
    uint64_t used_bytes;
    uint64_t peak_bytes;
} kn_shared_heap;

void kn_shared_heap_init(kn_shared_heap *heap, kn_channel *channel);

/* Every block must have been given back. */
void kn_shared_heap_release(kn_shared_heap *heap);

/* Returns a block of at least this size with undefined contents, or NULL. It may have to ask the child. */
kn_shared_block *kn_shared_take(kn_shared_heap *heap, size_t bytes);

/* Accepts NULL. The child must have finished with the block, or have ended. */
void kn_shared_give(kn_shared_heap *heap, kn_shared_block *block);

/* Frees the pages of the blocks that have long been idle. */
void kn_shared_heap_age(kn_shared_heap *heap);

/* Returns the child's address for these bytes, or 0 unless they are shared. */
kn_remote kn_shared_locate(kn_shared_heap *heap, const void *memory, size_t bytes);

#endif
