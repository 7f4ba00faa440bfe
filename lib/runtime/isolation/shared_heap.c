/* Blocks come in four sizes for each power of two, and are reused only at their own size. That wastes addresses, and
 * not memory: a block has only the pages that were touched, and loses them when it stays idle. */
#include "runtime/isolation/shared_heap.h"

#include "base/arith.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 4096,
    /* A system has few segments, 4096 on Linux, so only blocks of this size get their own. */
    LARGE_BYTES = 16 << 20,
    FIRST_SEGMENT_BYTES = 4 << 20,
    MAX_SEGMENT_BYTES = 128 << 20,
    /* A new page costs a fault in each process, so idle blocks keep theirs, within these two limits. */
    MAX_WARM_BYTES = 256 << 20,
    MAX_BYTES_OVER_PEAK = 16 << 20
};

static const double warm_seconds = 2;

typedef struct kn_segment {
    kn_link link;
    char *memory;
    kn_remote remote;
    size_t bytes;
} segment;

void kn_shared_heap_init(kn_shared_heap *heap, kn_channel *channel)
{
    *heap = (kn_shared_heap){.channel = channel};
    kn_mutex_init(&heap->lock);
    kn_list_init(&heap->segments);
    kn_list_init(&heap->ended);
    for (unsigned i = 0; i < KN_SIZE_CLASSES; i++) {
        kn_list_init(&heap->warm[i]);
        kn_list_init(&heap->cold[i]);
    }
}

static void free_blocks(const kn_link *list)
{
    for (kn_shared_block *block = kn_list_first(list), *next = NULL; block; block = next) {
        next = kn_list_next(list, block);
        free(block);
    }
}

void kn_shared_heap_release(kn_shared_heap *heap)
{
    free_blocks(&heap->ended);
    for (unsigned i = 0; i < KN_SIZE_CLASSES; i++) {
        free_blocks(&heap->warm[i]);
        free_blocks(&heap->cold[i]);
    }
    for (segment *ended = kn_list_first(&heap->segments), *next = NULL; ended; ended = next) {
        next = kn_list_next(&heap->segments, ended);
        kn_shared_discard(ended->memory, ended->bytes); /* A forked process may still have the segment. */
        kn_shared_detach(ended->memory);
        free(ended);
    }
    kn_mutex_destroy(&heap->lock);
}

/* Returns a block's size and class, with no memory. */
static kn_shared_block size_for(size_t bytes)
{
    uint64_t pages = kn_divide_up(KN_MAX(bytes, 1), PAGE_BYTES);
    unsigned shift = KN_MAX(kn_log2_up(pages), 3) - 3;
    uint64_t steps = kn_divide_up(pages, UINT64_C(1) << shift);
    return (kn_shared_block){.bytes = (size_t)(steps << shift) * PAGE_BYTES, .size_class = 4 * shift + (unsigned)steps};
}

static segment *create_segment(kn_channel *channel, size_t bytes)
{
    segment *made = calloc(1, sizeof *made);
    void *memory = NULL;
    intptr_t name = 0;
    kn_sitting sitting;
    kn_answer answer = {0};
    if (made && kn_shared_create(channel->child, bytes, &memory, &name) == 0 && kn_channel_sit(channel, &sitting)) {
        const kn_call call = {.name = (uint64_t)name};
        kn_channel_send(channel, &sitting, (kn_request){.kind = KN_ATTACH}, (kn_span){&call, sizeof call},
                        (kn_span){0});
        if (kn_channel_await(channel, &sitting, &answer) && answer.value != 0) {
            *made = (segment){.memory = memory, .remote = (kn_remote)answer.value, .bytes = bytes};
            return made;
        }
    }
    if (memory)
        kn_shared_detach(memory);
    free(made);
    return NULL;
}

/* Sending may wait for the child, so the monitor, which gives blocks back, leaves this to the next thread that takes
 * one. The caller holds the lock, which this releases for a time. */
static void detach_ended(kn_shared_heap *heap)
{
    for (kn_shared_block *block; (block = kn_list_first(&heap->ended));) {
        kn_list_remove(&block->link);
        kn_list_remove(&block->own_segment->link);
        kn_unlock(&heap->lock);
        const kn_call call = {.subject = block->remote};
        kn_channel_send(heap->channel, NULL, (kn_request){.kind = KN_DETACH}, (kn_span){&call, sizeof call},
                        (kn_span){0});
        kn_shared_detach(block->memory);
        free(block->own_segment);
        free(block);
        kn_lock(&heap->lock);
    }
}

static void make_cold(kn_shared_heap *heap, kn_shared_block *block)
{
    kn_list_remove(&block->link);
    heap->warm_bytes -= block->bytes;
    kn_shared_discard(block->memory, block->bytes);
    kn_list_append(block->own_segment ? &heap->ended : &heap->cold[block->size_class], &block->link);
}

static kn_shared_block *oldest_warm(const kn_shared_heap *heap)
{
    kn_shared_block *oldest = NULL;
    for (unsigned i = 0; i < KN_SIZE_CLASSES && heap->warm_bytes > 0; i++) {
        kn_shared_block *first = kn_list_first(&heap->warm[i]);
        if (first && (!oldest || first->idle_since < oldest->idle_since))
            oldest = first;
    }
    return oldest;
}

static void trim(kn_shared_heap *heap)
{
    while (heap->warm_bytes > KN_MIN(MAX_WARM_BYTES, heap->peak_bytes + MAX_BYTES_OVER_PEAK - heap->used_bytes))
        make_cold(heap, oldest_warm(heap));
}

void kn_shared_heap_age(kn_shared_heap *heap)
{
    kn_lock(&heap->lock);
    for (kn_shared_block *block; (block = oldest_warm(heap)) && kn_now() - block->idle_since > warm_seconds;)
        make_cold(heap, block);
    kn_unlock(&heap->lock);
}

/* The caller holds the lock, which this releases while it makes a segment. */
static kn_shared_block *create_block(kn_shared_heap *heap, const kn_shared_block *size)
{
    kn_shared_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = *size;
    bool is_large = block->bytes >= LARGE_BYTES;
    segment *home = heap->current;
    if (is_large || !home || home->bytes - heap->cut_bytes < block->bytes) {
        size_t usual = home ? KN_MIN(4 * home->bytes, MAX_SEGMENT_BYTES) : FIRST_SEGMENT_BYTES;
        kn_unlock(&heap->lock);
        home = create_segment(heap->channel, is_large ? block->bytes : KN_MAX(usual, block->bytes));
        kn_lock(&heap->lock);
        if (!home) {
            free(block);
            return NULL;
        }
        kn_list_append(&heap->segments, &home->link);
        heap->current = is_large ? heap->current : home;
        heap->cut_bytes = is_large ? heap->cut_bytes : 0;
    }
    size_t offset = is_large ? 0 : heap->cut_bytes;
    heap->cut_bytes += is_large ? 0 : block->bytes;
    block->own_segment = is_large ? home : NULL;
    block->memory = home->memory + offset;
    block->remote = home->remote + offset;
    return block;
}

/* The newest warm block is the likeliest to be in a cache. */
static kn_shared_block *reuse_block(kn_shared_heap *heap, unsigned size_class)
{
    bool is_warm = kn_list_first(&heap->warm[size_class]) != NULL;
    kn_shared_block *block = is_warm ? (void *)heap->warm[size_class].previous : kn_list_first(&heap->cold[size_class]);
    if (!block)
        return NULL;
    kn_list_remove(&block->link);
    heap->warm_bytes -= is_warm ? block->bytes : 0;
    return block;
}

kn_shared_block *kn_shared_take(kn_shared_heap *heap, size_t bytes)
{
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    const kn_shared_block size = size_for(bytes);
    kn_lock(&heap->lock);
    detach_ended(heap);
    kn_shared_block *block = reuse_block(heap, size.size_class);
    if (!block)
        block = create_block(heap, &size);
    heap->used_bytes += block ? block->bytes : 0;
    heap->peak_bytes = KN_MAX(heap->peak_bytes, heap->used_bytes);
    trim(heap);
    kn_unlock(&heap->lock);
    return block;
}

void kn_shared_give(kn_shared_heap *heap, kn_shared_block *block)
{
    if (!block)
        return;
    block->idle_since = kn_now();
    kn_lock(&heap->lock);
    heap->used_bytes -= block->bytes;
    heap->warm_bytes += block->bytes;
    kn_list_append(&heap->warm[block->size_class], &block->link);
    if (block->bytes > MAX_WARM_BYTES)
        make_cold(heap, block);
    trim(heap);
    kn_unlock(&heap->lock);
}

kn_remote kn_shared_locate(kn_shared_heap *heap, const void *memory, size_t bytes)
{
    kn_remote remote = 0;
    kn_lock(&heap->lock);
    for (const segment *home = kn_list_first(&heap->segments); home && !remote;
         home = kn_list_next(&heap->segments, home)) {
        uintptr_t offset = (uintptr_t)memory - (uintptr_t)home->memory;
        if (offset < home->bytes && bytes <= home->bytes - offset)
            remote = home->remote + offset;
    }
    kn_unlock(&heap->lock);
    return remote;
}
