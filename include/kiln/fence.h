/* A fence marks a point in a queue, and passes when all the work before it is done. */
#ifndef KILN_FENCE_H
#define KILN_FENCE_H

#include <kiln/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A fence belongs to its queue's context, and may outlive the queue. */
typedef struct kiln_fence kiln_fence;

KILN_API kiln_status kiln_fence_create(kiln_queue *queue, kiln_fence **fence);
KILN_API void kiln_fence_destroy(kiln_fence **fence);

/* Returns at once: KILN_OK if the fence has passed, KILN_ERR_NOT_READY if not, or the failure of the work. */
KILN_API kiln_status kiln_fence_poll(kiln_fence *fence);

typedef struct kiln_wait_params {
    size_t size;
    double seconds; /* After this long the wait returns KILN_ERR_TIMED_OUT. The default is KILN_FOREVER. */
    bool sleep;     /* Sleeps between polls, where some drivers would spin on a core. It may wake 1 ms late. */
    bool reserved[7];
} kiln_wait_params;

#define KILN_WAIT_PARAMS_INIT                                                                                       \
    {                                                                                                               \
        KILN_FIELD_(size, sizeof(kiln_wait_params)), KILN_FIELD_(seconds, KILN_FOREVER), KILN_FIELD_(sleep, false), \
            KILN_FIELD_(reserved, {false})                                                                          \
    }
KILN_API size_t kiln_wait_params_init(kiln_wait_params *params, size_t size);

KILN_API kiln_status kiln_fence_wait(kiln_fence *fence, const kiln_wait_params *params);

/* Waits for `to`, and gives the time that the device spent on the launches and transfers queued between two fences. The
 * time in which it stood idle does not count, so a fence on each side of one launch gives the time of that launch. Both
 * fences must be of one timed queue (see kiln_queue_create_timed), and `from` must be the earlier. */
KILN_API kiln_status kiln_fence_elapsed(double *seconds, kiln_fence *from, kiln_fence *to);

/* Sleeps until the context has no background build left. A failed build does not fail this call; the call that needs
 * its program reports it. */
KILN_API kiln_status kiln_context_wait_builds(kiln_context *context, const kiln_wait_params *params);

/* Makes later work on the queue wait for a fence of another queue of the same context. The host does not wait. */
KILN_API kiln_status kiln_queue_await(kiln_queue *queue, kiln_fence *fence);

typedef void (*kiln_fence_fn)(void *user, kiln_status status);

/* Calls `callback` once, on a thread of Kiln's, when the fence passes or fails, and at the latest during kiln_close.
 * The fence may be destroyed meanwhile. Other callbacks wait while one runs. A callback may call into Kiln, but must
 * not close the context, or use it once another thread has begun to close it. */
KILN_API kiln_status kiln_fence_notify(kiln_fence *fence, kiln_fence_fn callback, void *user);

#ifdef __cplusplus
}
#endif

#endif
