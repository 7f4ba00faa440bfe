#include "runtime/core/ended_views.h"

#include "base/arith.h"
#include "runtime/core/buffer.h"

#include <stdlib.h>

enum {
    /* A command on the whole buffer holds all its views, so a queue that is never idle lets none go. */
    MAX_KEPT = 64
};

/* The wait for room is limited, since work may await the application, which may also hold a sub-buffer itself. */
static const double seconds_per_view = 0.02;
static const double poll_seconds = 1e-4;

void kn_ended_views_init(kn_ended_views *ended)
{
    kn_mutex_init(&ended->lock);
    kn_list_init(&ended->views);
}

static void free_view(kn_buffer *view)
{
    view->context->cl->clReleaseMemObject(view->handle);
    free(view);
}

static void remove_view(kn_ended_views *ended, kn_buffer *view)
{
    kn_list_remove(&view->link);
    ended->count--;
    ended->stuck = KN_MIN(ended->stuck, ended->count);
    free_view(view);
}

/* An event may complete before the driver lets go of its command's buffers, so only the reference count can tell. */
static bool is_in_use(const kn_buffer *view)
{
    cl_uint references = 0;
    view->context->cl->clGetMemObjectInfo(view->handle, CL_MEM_REFERENCE_COUNT, sizeof references, &references, NULL);
    return references > 1;
}

/* The caller holds the lock. */
static void free_unused(kn_ended_views *ended)
{
    if (ended->queueing > 0)
        return;
    for (kn_buffer *view = kn_list_first(&ended->views), *next = NULL; view; view = next) {
        next = kn_list_next(&ended->views, view);
        if (!is_in_use(view))
            remove_view(ended, view);
    }
}

/* The caller holds the lock, which keeps new commands from taking the views again. */
static void wait_for_room(kn_ended_views *ended)
{
    size_t half = ended->count / 2;
    double deadline = kn_now() + seconds_per_view * (double)ended->count;
    while (ended->count > half && kn_now() < deadline) {
        kn_sleep(poll_seconds);
        free_unused(ended);
    }
    ended->stuck = ended->count > half ? ended->count : 0;
}

void kn_ended_views_add(kn_buffer *view)
{
    if (!view->context->quirks.walks_sub_buffers_unlocked) {
        free_view(view);
        return;
    }
    kn_ended_views *ended = &view->context->ended_views;
    kn_lock(&ended->lock);
    kn_list_append(&ended->views, &view->link);
    ended->count++;
    free_unused(ended);
    if (ended->count > KN_MAX(MAX_KEPT, 2 * ended->stuck))
        wait_for_room(ended);
    kn_unlock(&ended->lock);
}

void kn_ended_views_drop(const kn_buffer *whole)
{
    kn_ended_views *ended = &whole->context->ended_views;
    kn_lock(&ended->lock);
    for (kn_buffer *view = kn_list_first(&ended->views), *next = NULL; view; view = next) {
        next = kn_list_next(&ended->views, view);
        if (view->whole == whole && whole->is_adopted)
            view->whole = NULL;
        else if (view->whole == whole)
            remove_view(ended, view);
    }
    kn_unlock(&ended->lock);
}

void kn_ended_views_release(kiln_context *context)
{
    kn_ended_views *ended = &context->ended_views;
    for (kn_buffer *view = kn_list_first(&ended->views), *next = NULL; view; view = next) {
        next = kn_list_next(&ended->views, view);
        remove_view(ended, view);
    }
    kn_mutex_destroy(&ended->lock);
}

void kn_queueing_begin(kiln_context *context)
{
    if (!context->quirks.walks_sub_buffers_unlocked)
        return;
    kn_ended_views *ended = &context->ended_views;
    kn_lock(&ended->lock);
    free_unused(ended);
    ended->queueing++;
    kn_unlock(&ended->lock);
}

void kn_queueing_end(kiln_context *context)
{
    if (context->quirks.walks_sub_buffers_unlocked)
        context->ended_views.queueing--;
}
