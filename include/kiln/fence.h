/* A fence marks a point in a queue, and passes when all the work before it is done. */
#ifndef KILN_FENCE_H
#define KILN_FENCE_H

#include <kiln/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It belongs to the queue's context, and may outlive the queue. */
typedef struct kiln_fence kiln_fence;

KILN_API kiln_status kiln_fence_create(kiln_queue *queue, kiln_fence **fence);
KILN_API void kiln_fence_destroy(kiln_fence **fence);

/* Never waits. KILN_OK once the fence has passed, KILN_ERR_NOT_READY before that, or the failure of the work. */
KILN_API kiln_status kiln_fence_poll(kiln_fence *fence);

typedef struct kiln_wait_params {
    size_t size;
    double seconds; /* after which to give KILN_ERR_TIMED_OUT, or KILN_FOREVER */
    bool sleep;     /* some drivers spin on a core while they wait; this sleeps, and may wake a millisecond late */
    bool reserved[7];
} kiln_wait_params;

#define KILN_WAIT_PARAMS_INIT                          \
    {                                                  \
        sizeof(kiln_wait_params), KILN_FOREVER, false, \
        {                                              \
            false                                      \
        }                                              \
    }

KILN_API kiln_status kiln_fence_wait(kiln_fence *fence, const kiln_wait_params *params);

/* Waits, always asleep, until the context has no background build left. One that failed is no failure of this call: the
 * call that needs the program gives that. */
KILN_API kiln_status kiln_context_wait_builds(kiln_context *context, const kiln_wait_params *params);

/* Makes later work on the queue wait for a fence of another queue of the same context. The host does not wait. */
KILN_API kiln_status kiln_queue_await(kiln_queue *queue, kiln_fence *fence);

typedef void (*kiln_fence_fn)(void *user, kiln_status status);

/* Has `callback` called once, on a thread of Kiln's, when the fence passes or fails, and before kiln_close returns. The
 * fence may be destroyed meanwhile. The callback may call into Kiln, except to close the context, or once another
 * thread has begun to; it holds up the other callbacks. */
KILN_API kiln_status kiln_fence_notify(kiln_fence *fence, kiln_fence_fn callback, void *user);

#ifdef __cplusplus
}
#endif

#endif
