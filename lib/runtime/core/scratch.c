/* Each queue's pool of working memory. */
#include "runtime/core/queue.h"

/* Puts the buffer in the slot, and returns the old one. The caller holds the queue's lock. */
static kiln_buffer *exchange(kn_queue *queue, size_t slot, kiln_buffer *buffer)
{
    kiln_buffer *old = queue->scratch[slot];
    uint64_t change = kiln_buffer_size(buffer) - kiln_buffer_size(old);
    queue->scratch[slot] = buffer;
    queue->scratch_bytes += change;
    kn_lock(&queue->context->lock);
    queue->context->counters.scratch_bytes += change;
    kn_unlock(&queue->context->lock);
    return old;
}

/* Takes out the smallest buffer of at least this size, if there is one. */
static kiln_buffer *take_smallest(kn_queue *queue, uint64_t bytes)
{
    size_t best = KN_SCRATCH_SLOTS;
    kn_lock(&queue->lock);
    for (size_t i = 0; i < KN_SCRATCH_SLOTS; i++) {
        uint64_t size = kiln_buffer_size(queue->scratch[i]);
        if (queue->scratch[i] && size >= bytes &&
            (best == KN_SCRATCH_SLOTS || size < kiln_buffer_size(queue->scratch[best])))
            best = i;
    }
    kiln_buffer *taken = best < KN_SCRATCH_SLOTS ? exchange(queue, best, NULL) : NULL;
    kn_unlock(&queue->lock);
    return taken;
}

static bool put_if_there_is_room(kn_queue *queue, kiln_buffer *buffer)
{
    kn_lock(&queue->lock);
    size_t slot = 0;
    while (slot < KN_SCRATCH_SLOTS && queue->scratch[slot])
        slot++;
    bool room =
        slot < KN_SCRATCH_SLOTS && queue->scratch_bytes + kiln_buffer_size(buffer) <= queue->context->scratch_limit;
    if (room)
        exchange(queue, slot, buffer);
    kn_unlock(&queue->lock);
    return room;
}

void kn_scratch_empty(kn_queue *queue)
{
    for (kiln_buffer *buffer = take_smallest(queue, 0); buffer; buffer = take_smallest(queue, 0))
        kiln_buffer_destroy(&buffer);
}

kiln_status kiln_scratch_borrow(kiln_queue *queue, kiln_buffer **scratch, uint64_t bytes)
{
    KN_REQUIRE("borrow scratch", scratch);
    *scratch = NULL;
    kn_queue *pool = NULL;
    KILN_TRY(kn_queue_check(&pool, queue, "borrow scratch"));
    *scratch = take_smallest(pool, bytes);
    return *scratch ? KILN_OK : kiln_buffer_create(pool->context, scratch, bytes, NULL);
}

static void trim(kiln_context *context, kiln_buffer *buffer)
{
    double start = kn_now();
    kiln_buffer_destroy(&buffer);
    double seconds = kn_now() - start;
    kn_lock(&context->lock);
    context->counters.scratch_trims++;
    context->counters.trim_seconds += seconds;
    kn_unlock(&context->lock);
}

void kiln_scratch_return(kiln_queue *queue, kiln_buffer **scratch)
{
    if (!queue || !scratch || !*scratch)
        return;
    kn_queue *pool = kn_handle_own_object(queue);
    if (!pool || kiln_buffer_context(*scratch) != pool->context)
        kiln_buffer_destroy(scratch);
    else if (kiln_buffer_size(*scratch) > pool->context->scratch_limit)
        trim(pool->context, *scratch);
    else /* Smaller buffers are evicted, since a larger one can do their work. */
        while (!put_if_there_is_room(pool, *scratch))
            trim(pool->context, take_smallest(pool, 0));
    *scratch = NULL;
}
