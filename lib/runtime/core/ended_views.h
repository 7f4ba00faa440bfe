/* Views that the application has destroyed, on a driver with the quirk `walks_sub_buffers_unlocked`.
 *
 * Such a driver must not free a sub-buffer while a command is being queued. So Kiln keeps its own reference until that
 * is the last one, and drops it when no thread is queueing. With other drivers, nothing is ever kept. */
#ifndef KN_RUNTIME_CORE_ENDED_VIEWS_H
#define KN_RUNTIME_CORE_ENDED_VIEWS_H

#include "runtime/common/list.h"
#include "runtime/driver/opencl.h"

#include <kiln/context.h>

#include <stdatomic.h>

struct kn_buffer;

typedef struct kn_ended_views {
    kn_mutex lock;        /* Guards the fields below. */
    atomic_uint queueing; /* The commands that are being queued. This falls without the lock, and rises only with it. */
    kn_link views;
    size_t count;
    size_t stuck; /* The number that the latest wait for room could not free. */
} kn_ended_views;

void kn_ended_views_init(kn_ended_views *ended);
void kn_ended_views_release(kiln_context *context);

/* Takes over a view's state and its sub-buffer. It waits for the device if it already has too many. */
void kn_ended_views_add(struct kn_buffer *view);

/* Frees the views of a buffer that is about to be freed, unless commands on its memory may yet be queued. */
void kn_ended_views_drop(const struct kn_buffer *whole);

/* These stand around each call that queues a command. The first also frees the views that are no longer in use. */
void kn_queueing_begin(kiln_context *context);
void kn_queueing_end(kiln_context *context);

#endif
