/* A staged read reaches the application's memory only when it is retired, and a staged write takes its bytes at once.
 * So a transfer that would overtake an earlier read of the same bytes waits for that read. */
#include "runtime/core/queue.h"

typedef struct host_range {
    const char *start;
    size_t bytes;
    bool only_staged;
} host_range;

/* Returns the number of the last read into the range plus 1, or 0. `barrier` gets the same for the last command that
 * awaits another queue, if that is later. */
static uint64_t last_read(kn_queue *queue, const host_range *range, uint64_t *barrier)
{
    kn_lock(&queue->lock);
    uint64_t end = queue->submitted;
    for (*barrier = 0; end > queue->retired; end--) {
        const kn_command *command = kn_command_at(queue, end - 1);
        if ((command->staged.block || !range->only_staged) &&
            kn_staged_reads_into(&command->staged, range->start, range->bytes))
            break;
        *barrier = *barrier == 0 && command->awaited.queue ? end : *barrier;
    }
    end = end > queue->retired ? end : 0;
    kn_unlock(&queue->lock);
    return end;
}

static bool another_queue_reads(const kn_queue *queue, const host_range *range)
{
    kiln_context *context = queue->context;
    kn_lock(&context->queues_lock);
    kn_queue *other = kn_list_first(&context->queues);
    while (other && (other == queue || last_read(other, range, &(uint64_t){0}) == 0))
        other = kn_list_next(&context->queues, other);
    kn_unlock(&context->queues_lock);
    return other != NULL;
}

/* Returns how many of the queue's commands must be retired first. Retiring a barrier retires what it awaits. */
static uint64_t commands_before(kn_queue *queue, const host_range *range)
{
    uint64_t barrier = 0;
    uint64_t end = last_read(queue, range, &barrier);
    return barrier > 0 && another_queue_reads(queue, range) ? barrier : end;
}

/* Each row is looked at alone, so that a tile does not wait for a read into the tile beside it. */
void kn_queue_await_reads(kn_queue *queue, const void *host, const kn_box *box, bool only_staged)
{
    host_range range = {host, (size_t)kn_box_span(box), only_staged};
    if (commands_before(queue, &range) == 0)
        return;
    range.bytes = (size_t)box->row_bytes;
    for (uint64_t row = 0; row < box->rows * box->slices; row++) {
        range.start = (const char *)host + kn_box_row(box, row);
        kn_queue_retire(queue, commands_before(queue, &range), true);
    }
}

void kn_queue_await_all_reads(kn_queue *queue)
{
    kn_queue_retire(queue, last_read(queue, &(host_range){NULL, SIZE_MAX, true}, &(uint64_t){0}), true);
}
