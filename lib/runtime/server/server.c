/* Reading requests. One thread at a time is the *reader*, which keeps commands in order. For a call, which may take
 * long, it gives up that role, and another thread takes it if the application sends anything meanwhile. So a program
 * with one thread is served by one thread, and no call holds up another thread's work. */
#include "runtime/server/server.h"

#include "base/arith.h"
#include "runtime/server/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STACK_BYTES = 16 << 20 /* Any of these threads may run a compiler. */
};

/* While the application may be polling a fence, idle threads poll the driver at these intervals. */
static const double shortest_poll_seconds = 50e-6;
static const double longest_poll_seconds = 1e-3;

/* Otherwise they look this often while anything is going on, since the application takes silence for a hang. */
static const double progress_seconds = 0.1;

static kn_control *control;
static kn_bell bell;
static kn_spinner spinner;
static atomic_bool has_reader;
static atomic_uint consumed; /* A kernel may have overwritten the copy in the shared memory. */
static atomic_uint busy_threads;
static atomic_uint free_threads = 1;
static atomic_uint watching_threads; /* Idle threads that will wake by themselves. */

typedef struct message {
    kn_request request;
    uint64_t body[(KN_MAX_REQUEST_BYTES - sizeof(kn_request)) / sizeof(uint64_t)];
} message;

static bool has_request(void *unused)
{
    (void)unused;
    return control->written != consumed;
}

static bool take_role(void)
{
    if (atomic_exchange(&has_reader, true))
        return false;
    control->is_unattended = false;
    return true;
}

static void give_up_role(void)
{
    has_reader = false;
    control->is_unattended = true;
}

static void copy_from_ring(void *to, uint32_t position, size_t bytes)
{
    size_t at = position % KN_RING_BYTES;
    size_t first = KN_MIN(bytes, KN_RING_BYTES - at);
    memcpy(to, control->ring + at, first);
    memcpy((char *)to + first, control->ring, bytes - first);
}

/* The application may reuse memory once it knows of an end. This counter orders that end before the later requests
 * within this process too, which is all that C and a race detector can see. */
static atomic_uint ends;

void kn_server_note_end(void)
{
    atomic_fetch_add_explicit(&ends, 1, memory_order_release);
}

static void read_request(message *next)
{
    (void)atomic_load_explicit(&ends, memory_order_acquire);
    uint32_t position = consumed;
    copy_from_ring(&next->request, position, sizeof next->request);
    if (next->request.position != position || next->request.bytes - sizeof next->request > sizeof next->body) {
        fputs("kiln-helper: its requests have been overwritten\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    copy_from_ring(next->body, position + (uint32_t)sizeof next->request, next->request.bytes - sizeof next->request);
    atomic_store_explicit(&consumed, position + next->request.bytes, memory_order_release);
    atomic_store_explicit(&control->consumed, position + next->request.bytes, memory_order_release);
}

static void answer(const kn_request *request, kn_answer given)
{
    if (request->ticket == 0)
        return;
    kn_seat *seat = &control->seats[request->seat];
    atomic_store_explicit(&seat->error, given.error, memory_order_relaxed);
    atomic_store_explicit(&seat->value, given.value, memory_order_relaxed);
    seat->seal = kn_seal(request->ticket, given.error, given.value);
    if (seat->is_asleep)
        kn_bell_ring((kn_bell){&seat->rings, (intptr_t)request->bell});
}

static void *work(void *unused);

/* With no thread to spare, requests wait for this one. */
void kn_server_leave(void)
{
    kn_thread unused;
    busy_threads++;
    if (--free_threads == 0) {
        free_threads++;
        if (kn_thread_start_with_stack(&unused, STACK_BYTES, work, NULL) != 0)
            free_threads--;
    }
    if ((!has_reader && has_request(NULL)) || watching_threads == 0)
        kn_bell_ring(bell);
}

void kn_server_return(void)
{
    free_threads++;
    busy_threads--;
}

/* Returns whether this thread is the reader again. It tries before it answers, since the next request follows fast. */
static bool serve_call(const message *next)
{
    give_up_role();
    kn_server_leave();
    const kn_answer given = kn_serve_call(&next->request, (const void *)next->body);
    kn_server_note_end();
    kn_server_return();
    bool is_reader = take_role();
    answer(&next->request, given);
    return is_reader;
}

/* Returns once this thread is no longer the reader. */
static void read_requests(void)
{
    message next;
    while (kn_spin(&spinner, has_request, NULL)) {
        read_request(&next);
        if (next.request.kind <= KN_LAST_COMMAND)
            answer(&next.request, (kn_answer){kn_serve_command(&next.request, next.body), 0});
        else if (next.request.kind == KN_FLUSH)
            kn_served_queue_flush(kn_local(next.request.queue));
        else if (!serve_call(&next))
            return;
    }
    give_up_role();
}

/* Returns for how long an idle thread may sleep. */
static double poll_queues(double idle_seconds)
{
    static _Atomic double flushed_at;
    bool flushes = kn_now() - flushed_at >= progress_seconds;
    if (flushes)
        flushed_at = kn_now();
    kn_backlog backlog = kn_served_queues_poll(flushes);
    if (backlog == KN_MARKER_UNFINISHED)
        return fmin(fmax(idle_seconds / 8, shortest_poll_seconds), longest_poll_seconds);
    return backlog == KN_WORK_UNFINISHED || idle_seconds < progress_seconds ? progress_seconds : HUGE_VAL;
}

/* Sleeps with no time limit, unless a thread is busy. One that leaves counts itself busy before it looks for a watching
 * thread, and this stops watching before it looks for a busy one, so at least one of them sees the other. */
static bool doze(unsigned seen)
{
    watching_threads--;
    bool may_doze = busy_threads == 0;
    if (may_doze)
        kn_bell_wait(bell, seen, HUGE_VAL);
    watching_threads++;
    return may_doze;
}

/* The application may clear the flag late, and ring for a request that has been served, so each look sets it again. */
static bool is_needed(void)
{
    if (has_reader)
        return false;
    control->is_unattended = true;
    return has_request(NULL);
}

/* Returns once there are requests and no reader. */
static void idle(void)
{
    double start = kn_now();
    watching_threads++;
    for (unsigned seen = *bell.rings; !is_needed(); seen = *bell.rings) {
        double seconds = poll_queues(kn_now() - start);
        if (isinf(seconds) && doze(seen))
            start = kn_now();
        else
            kn_bell_wait(bell, seen, fmin(seconds, progress_seconds));
    }
    watching_threads--;
}

static void *work(void *unused)
{
    while (control) {
        idle();
        if (take_role())
            read_requests();
    }
    return unused;
}

void kn_serve(void)
{
    kn_hello hello;
    if (!kn_child_read(&hello, sizeof hello) || hello.protocol != KN_PROTOCOL ||
        strncmp(hello.version, KN_VERSION, sizeof hello.version) != 0)
        return;
    control = kn_shared_attach((intptr_t)hello.memory);
    if (!control)
        return;
    control->is_unattended = true;
    bell = (kn_bell){&control->rings, (intptr_t)hello.bell};
    kn_resident_note_crashes(&control->signal);
    kn_child_follow_parent();
    kn_served_queues_init();
    /* What a kernel prints must have left this process by the time that its end is known. */
    setvbuf(stdout, NULL, _IONBF, 0);
    work(NULL);
}
