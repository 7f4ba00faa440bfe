/* Random bytes in the shared memory, while the application works. Results may then be wrong, since buffers lie there,
 * but every call returns. KILN_TEST_SCRIBBLES gives another number of contexts to damage. */
#include "rig.h"
#include "workloads.h"

#include "runtime/core/queue.h"
#include "runtime/proxy/objects.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    CONTEXTS = IS_SANITIZED ? 24 : 60,
    ROUNDS = 6,
    MAX_SEGMENTS = 8,
    FIRST_BLOCKS_BYTES = 256 << 10
};

typedef enum target {
    CONTROL, /* The positions, the bells and the first seats. */
    RING,
    OUTCOMES,
    BLOCKS, /* The small blocks that carry answers and transfers. */
    BUFFERS,
    TARGETS
} target;

typedef struct scribbler {
    kiln_context *context;
    target aim;
    rng random;
    atomic_bool is_over;
} scribbler;

/* It writes runs of random bytes, or of one extreme byte. */
__attribute__((no_sanitize("thread"))) static void scribble(volatile unsigned char *bytes, size_t size, size_t longest,
                                                            rng *random)
{
    static const unsigned char extremes[] = {0, 0x7f, 0x80, 0xff};
    size_t at = (size_t)rng_between(random, 0, (int64_t)size - 1);
    size_t end = at + (size_t)rng_between(random, 1, (int64_t)longest);
    uint64_t sort = rng_next(random) % (2 * sizeof extremes);
    for (; at < KN_MIN(end, size); at++)
        bytes[at] = sort < sizeof extremes ? extremes[sort] : (unsigned char)rng_next(random);
}

/* A segment that has just ended cannot be attached. */
static void scribble_on_heap(scribbler *own)
{
    segment segments[MAX_SEGMENTS];
    size_t count = list_segments(segments, MAX_SEGMENTS, getpid());
    for (size_t i = 0; i < KN_MIN(count, MAX_SEGMENTS); i++) {
        void *memory = segments[i].bytes > sizeof(kn_control) ? kn_shared_attach(segments[i].id) : NULL;
        for (int run = 0; memory && run < 16; run++)
            if (own->aim == BLOCKS)
                scribble(memory, FIRST_BLOCKS_BYTES, 1 << 13, &own->random);
            else
                scribble(memory, KN_MIN(segments[i].bytes, 2 << 20), 1 << 12, &own->random);
        if (memory)
            kn_shared_detach(memory);
    }
}

/* Whatever stops the child from answering would cost a time limit, so the context is abandoned after a while. */
static void *keep_scribbling(void *user)
{
    scribbler *own = user;
    kn_control *control = own->context->device.proxy->channel.control;
    const kn_queue *queue = kn_handle_object(kiln_default_queue(own->context));
    const kn_shared_block *outcomes = ((const kn_proxy_queue *)(void *)queue->handle)->outcomes;
    for (int i = 0; i < 150 && !own->is_over; i++) {
        kn_sleep(rng_uniform(&own->random, 0, 1e-3));
        if (own->aim == CONTROL)
            scribble((void *)control, offsetof(kn_control, seats[2]), 16, &own->random);
        else if (own->aim == RING)
            scribble((void *)control->ring, sizeof control->ring, 1 << 14, &own->random);
        else if (own->aim == OUTCOMES)
            scribble((void *)outcomes->memory, KN_OUTCOMES * sizeof(kn_outcome), 1 << 11, &own->random);
        else
            scribble_on_heap(own);
    }
    kiln_context_abandon(own->context);
    return NULL;
}

/* Returns whether any round was disturbed. */
static bool work_under_scribbles(workload work, target aim, uint64_t seed)
{
    scribbler own = {.context = open_isolated(NULL), .aim = aim, .random = {seed}};
    kiln_queue *queue = kiln_default_queue(own.context);
    /* With no state folder, these deaths do not leave the device out. */
    free(own.context->isolation.state_dir);
    own.context->isolation.state_dir = NULL;
    /* Every other context has loaded its programs by the time that the damage starts. */
    if (seed % 2)
        run_round(work, queue, 0);
    kn_thread thread;
    assert_int_equal(kn_thread_start(&thread, keep_scribbling, &own), 0);
    bool was_disturbed = false;
    for (uint32_t round = 0; round < ROUNDS; round++)
        was_disturbed |= run_round(work, queue, round) != KILN_OK && !own.context->is_abandoned;
    own.is_over = true;
    kn_thread_join(thread);
    close_isolated(&own.context);
    return was_disturbed;
}

static void random_bytes_cannot_crash_or_hang_the_application(void **state)
{
    (void)state;
    static const workload works[] = {SVM, OPS, ASYNC_TRANSFERS, SVM, MAPS, IMAGES, SVM};
    prepare_workloads();
    const holdings before = count_holdings();
    size_t count = kn_env("KILN_TEST_SCRIBBLES") ? strtoul(kn_env("KILN_TEST_SCRIBBLES"), NULL, 10) : CONTEXTS;
    size_t disturbed = 0;
    for (size_t i = 0; i < count; i++) {
        describe_case("context %zu", i);
        disturbed += work_under_scribbles(works[i % KN_COUNT_OF(works)], (target)(i % TARGETS), i);
    }
    describe_case("after the scribbles");
    print_message("%zu of %zu contexts gave a failure or a wrong output\n", disturbed, count);
    assert_true(disturbed > 0);
    assert_holdings(before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_bytes_cannot_crash_or_hang_the_application)};
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
