/* Each queue's pool of working memory. */
#include "runtime/queue.h"

/* The smallest that is large enough, or NULL. */
static kiln_buffer *take_best_fit(kiln_queue *queue, uint64_t bytes)
{
    kiln_buffer *best = NULL;
    size_t best_slot = 0;
    kn_lock(&queue->lock);
    for (size_t i = 0; i < KN_SCRATCH_SLOTS; i++) {
        uint64_t size = kiln_buffer_size(queue->scratch[i]);
        if (queue->scratch[i] && size >= bytes && (!best || size < kiln_buffer_size(best))) {
            best = queue->scratch[i];
            best_slot = i;
        }
    }
    if (best)
        queue->scratch[best_slot] = NULL;
    kn_unlock(&queue->lock);
    return best;
}

kiln_status kiln_scratch_borrow(kiln_queue *queue, kiln_buffer **scratch, uint64_t bytes)
{
    KN_REQUIRE("borrow scratch", scratch);
    *scratch = NULL;
    KN_TRY(kn_queue_check(queue, "borrow scratch"));
    *scratch = take_best_fit(queue, bytes);
    return *scratch ? KILN_OK : kiln_buffer_create(queue->context, scratch, bytes, NULL);
}

void kiln_scratch_return(kiln_queue *queue, kiln_buffer **scratch)
{
    if (!queue || !scratch || !*scratch)
        return;
    /* It takes an empty slot, or that of the smallest buffer. */
    kn_lock(&queue->lock);
    size_t smallest = 0;
    for (size_t i = 1; i < KN_SCRATCH_SLOTS; i++)
        if (kiln_buffer_size(queue->scratch[i]) < kiln_buffer_size(queue->scratch[smallest]))
            smallest = i;
    kiln_buffer *displaced = queue->scratch[smallest];
    queue->scratch[smallest] = *scratch;
    kn_unlock(&queue->lock);
    kiln_buffer_destroy(&displaced);
    *scratch = NULL;
}
