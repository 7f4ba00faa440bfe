/* The driver's process is killed at random moments. KILN_TEST_KILLS gives another number of them. */
#include "rig.h"
#include "workloads.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    KILLS = IS_SANITIZED ? 100 : 500,
    /* The allocator keeps some freed memory for each thread, and a context alone has more than this. */
    HEAP_SLACK_BYTES = 256 << 10
};

/* Builds are the slowest, and come least often. */
static const workload schedule[] = {SMALL_TRANSFERS, OPS, LARGE_TRANSFERS, SVM, ASYNC_TRANSFERS, MAPS, OPS, IMAGES,
                                    ASYNC_TRANSFERS, SVM, BUILDS};

typedef struct worker {
    workload work;
    kiln_queue *queue;
    uint32_t salt;
    kn_thread thread;
    atomic_bool is_working;
    kiln_status status;
    char message[KN_MESSAGE_BYTES];
} worker;

static void *work_until_failure(void *user)
{
    worker *own = user;
    own->is_working = true;
    while ((own->status = run_round(own->work, own->queue, own->salt++)) == KILN_OK)
        continue;
    snprintf(own->message, sizeof own->message, "%s", kiln_last_error());
    return NULL;
}

/* A first round also loads the programs. */
static double time_two_rounds(workload work, uint32_t salt)
{
    kiln_context *context = open_isolated(NULL);
    double start = kn_now();
    assert_ok(run_round(work, kiln_default_queue(context), salt));
    assert_ok(run_round(work, kiln_default_queue(context), salt + 1));
    double seconds = kn_now() - start;
    close_isolated(&context);
    return seconds;
}

static void start_worker(worker *own, kiln_context *context, workload work, rng *random)
{
    *own = (worker){.work = work, .salt = (uint32_t)rng_next(random)};
    assert_ok(kiln_queue_create(context, &own->queue));
    assert_int_equal(kn_thread_start(&own->thread, work_until_failure, own), 0);
}

/* A worker never pauses, so every kill lands in its work. This returns whether a kernel was unfinished. */
static bool kill_once(const workload works[2], size_t count, double seconds, bool abandons, rng *random)
{
    kiln_context *context = open_isolated(NULL);
    /* Loading a program takes longer than running it, so half of the kills come once it is loaded. */
    if ((works[0] == OPS || works[0] == SVM) && rng_next(random) % 2) {
        assert_ok(run_round(works[0], kiln_default_queue(context), 0));
        seconds /= 8;
    }
    worker workers[2] = {0};
    for (size_t i = 0; i < count; i++)
        start_worker(&workers[i], context, works[i], random);
    while (!workers[0].is_working)
        kn_sleep(1e-5);
    kn_sleep(seconds);
    if (abandons)
        kiln_context_abandon(context);
    else
        kill(process_of(context), SIGKILL);
    for (size_t i = 0; i < count; i++)
        kn_thread_join(workers[i].thread);
    for (size_t i = 0; i < count; i++)
        require(workers[i].status == KILN_ERR_DEVICE_LOST &&
                    strstr(workers[i].message, abandons ? "abandoned" : "signal 9 (SIGKILL)"),
                "workload %d gave %s: %s", (int)works[i], kiln_status_name(workers[i].status), workers[i].message);
    close_isolated(&context);
    return strstr(workers[0].message, "while running") != NULL;
}

/* The sanitizers have a heap of their own, and check it at the exit. */
static size_t heap_bytes(void)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
    return IS_SANITIZED ? 0 : mallinfo2().uordblks + mallinfo2().hblkhd;
#else
    return 0;
#endif
}

static void a_kill_at_any_moment_gives_a_loss_and_leaks_nothing(void **state)
{
    (void)state;
    prepare_workloads();
    rng random = {24};
    double spans[KN_COUNT_OF(schedule)];
    for (uint32_t i = 0; i < KN_COUNT_OF(schedule); i++)
        spans[i] = fmin(time_two_rounds(schedule[i], 0), 0.25);
    const holdings before = count_holdings();
    size_t heap_before = heap_bytes();
    size_t wanted = kn_env("KILN_TEST_KILLS") ? strtoul(kn_env("KILN_TEST_KILLS"), NULL, 10) : KILLS;
    size_t in_kernels = 0;
    /* After every eight kills, one more context is abandoned instead. */
    for (size_t i = 0; i < wanted + wanted / 8; i++) {
        size_t first = i % KN_COUNT_OF(schedule);
        const workload works[] = {schedule[first], schedule[rng_next(&random) % KN_COUNT_OF(schedule)]};
        size_t threads = rng_between(&random, 0, 2) == 0 ? 2 : 1;
        describe_case("kill %zu", i);
        in_kernels += kill_once(works, threads, rng_uniform(&random, 0, spans[first]), i % 9 == 8, &random);
    }
    describe_case("after the kills");
    print_message("%zu of the losses came in a kernel\n", in_kernels);
    assert_true(in_kernels > 0);
    assert_holdings(before);
    require(heap_bytes() < heap_before + HEAP_SLACK_BYTES, "the heap grew from %zu to %zu", heap_before, heap_bytes());
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_kill_at_any_moment_gives_a_loss_and_leaks_nothing)};
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
