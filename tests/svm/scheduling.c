/* The sharing of items among queues, with jobs that use no device. */
#include "svm/lists.h"

#include "os/os.h"
#include "svm/solver/queues.h"

enum {
    WORKERS = 4,
    MOST_ITEMS = 60
};

typedef struct scenario {
    /* What each worker does. */
    int failing_chunk[WORKERS]; /* If this is not 0, the worker fails in that chunk. */
    bool stalls[WORKERS];       /* The worker gets nowhere until it is cancelled. */
    kiln_status failure;
    uint64_t period;

    int chunks[WORKERS];
    bool finished[WORKERS]; /* The worker's latest chunk ran to its end. */
    int commits[MOST_ITEMS];
    uint64_t committed_by[WORKERS];
    bool was_misused;
} scenario;

static kn_queues queues;
static kiln_context *own_context;
static char warnings[KN_MESSAGE_BYTES];

static void note_warning(void *unused, kiln_log_level level, const char *message)
{
    (void)unused;
    if (level == KILN_LOG_WARN)
        snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

static int open_context(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.log = note_warning;
    return kiln_open(&own_context, &params) == KILN_OK ? 0 : -1;
}

static int close_context(void **state)
{
    (void)state;
    kn_queues_release(&queues);
    kiln_close(&own_context);
    return 0;
}

static void make_queues(size_t count)
{
    kiln_queue *made[WORKERS] = {NULL};
    for (size_t i = 0; i < count; i++)
        assert_ok(kiln_queue_create(own_context, &made[i]));
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.other_queues = made + 1;
    params.other_queue_count = count - 1;
    kn_queues_release(&queues);
    assert_ok(kn_queues_init(&queues, "job", made[0], &params));
    warnings[0] = '\0';
}

static kiln_status begin(void *user, const kn_chunk *chunk)
{
    scenario *plan = user;
    plan->finished[chunk->worker] = false;
    plan->was_misused |= chunk->count == 0 || chunk->first % plan->period + chunk->count > plan->period;
    return KILN_OK;
}

static kiln_status run(void *user, kn_chunk *chunk)
{
    scenario *plan = user;
    if (++plan->chunks[chunk->worker] == plan->failing_chunk[chunk->worker])
        return KN_FAIL(plan->failure, "worker %zu broke", chunk->worker);
    do {
        kn_sleep(0.0001);
        KILN_TRY(kn_report_progress("chunk", kn_chunk_report, chunk, 0));
    } while (plan->stalls[chunk->worker]);
    plan->finished[chunk->worker] = true;
    return KILN_OK;
}

static void commit(void *user, const kn_chunk *chunk)
{
    scenario *plan = user;
    plan->was_misused |= !plan->finished[chunk->worker];
    plan->committed_by[chunk->worker] += chunk->count;
    for (uint64_t i = 0; i < chunk->count; i++)
        plan->commits[chunk->first + i]++;
}

static kiln_status perform(scenario *plan, uint64_t items)
{
    return kn_queues_share(&queues, &(kn_work){"job", items, plan->period, run, begin, commit, plan, NULL, NULL});
}

static void require_each_once(scenario *plan, uint64_t items)
{
    assert_ok(perform(plan, items));
    assert_false(plan->was_misused);
    for (uint64_t i = 0; i < MOST_ITEMS; i++)
        assert_int_equal(plan->commits[i], i < items);
}

static void each_item_is_committed_once_whoever_fails_or_stalls(void **state)
{
    (void)state;
    rng random = {1};
    for (int round = 0; round < 100; round++) {
        size_t workers = (size_t)rng_between(&random, 1, WORKERS);
        size_t sound = (size_t)rng_between(&random, 0, (int64_t)workers - 1);
        uint64_t items = (uint64_t)rng_between(&random, 0, MOST_ITEMS);
        scenario plan = {.failure = KILN_ERR_DEVICE_LOST, .period = (uint64_t)rng_between(&random, 1, MOST_ITEMS)};
        for (size_t i = 0; i < workers; i++)
            plan.failing_chunk[i] = i == sound ? 0 : (int)rng_between(&random, 0, 3);
        /* A stalled worker is overtaken only by one that has finished a chunk, and so knows its own speed. */
        plan.stalls[sound + 1 < workers ? sound + 1 : 0] = workers > 1 && items > WORKERS && rng_between(&random, 0, 1);
        make_queues(workers);
        require_each_once(&plan, items);
    }
}

static void a_slow_worker_takes_one_chunk_and_is_overtaken_in_that(void **state)
{
    (void)state;
    scenario plan = {.stalls = {true}, .period = MOST_ITEMS};
    make_queues(2);
    require_each_once(&plan, MOST_ITEMS);
    assert_in_range(plan.chunks[0], 0, 1);
    assert_int_equal(plan.committed_by[1], MOST_ITEMS);
    assert_string_equal(warnings, "");
}

static void a_lost_worker_is_named_once_and_gets_no_later_job(void **state)
{
    (void)state;
    make_queues(2);
    for (int job = 0; job < 2; job++) {
        scenario plan = {.failing_chunk = {1}, .failure = KILN_ERR_OUT_OF_MEMORY, .period = 1};
        require_each_once(&plan, 1);
        assert_int_equal(plan.chunks[0], job == 0);
    }
    char expected[512];
    snprintf(expected, sizeof expected, "job: going on without %s, device 1 of 2: worker 0 broke\n",
             kiln_context_device(own_context)->name);
    assert_string_equal(warnings, expected);
}

static void the_job_fails_with_the_last_worker_or_with_what_any_would_meet(void **state)
{
    (void)state;
    make_queues(3);
    scenario plan = {.failing_chunk = {1, 1, 1}, .failure = KILN_ERR_DEVICE_LOST, .period = 5};
    assert_fails(perform(&plan, MOST_ITEMS), KILN_ERR_DEVICE_LOST, "broke");
    make_queues(3);
    plan = (scenario){.failing_chunk = {1}, .failure = KILN_ERR_NOT_CONVERGED, .period = 1};
    assert_fails(perform(&plan, 1), KILN_ERR_NOT_CONVERGED, "worker 0 broke");
    assert_string_equal(warnings, "");
}

static void a_queue_that_is_given_twice_is_refused(void **state)
{
    (void)state;
    samples set = samples_create(1, 20, 2, 2);
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.other_queues = &queue;
    params.other_queue_count = 1;
    assert_fails(kiln_svm_train(queue, &(kiln_svm_model *){NULL}, &set.data, set.labels, &params),
                 KILN_ERR_INVALID_ARGUMENT, "given twice");
    assert_fails(kiln_svm_cross_validate(queue, NULL, NULL, &set.data, set.labels, 2, &params),
                 KILN_ERR_INVALID_ARGUMENT, "given twice");
    samples_destroy(&set);
}

#define WITH_CONTEXT(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

static const struct CMUnitTest tests[] = {
    WITH_CONTEXT(each_item_is_committed_once_whoever_fails_or_stalls),
    WITH_CONTEXT(a_slow_worker_takes_one_chunk_and_is_overtaken_in_that),
    WITH_CONTEXT(a_lost_worker_is_named_once_and_gets_no_later_job),
    WITH_CONTEXT(the_job_fails_with_the_last_worker_or_with_what_any_would_meet),
    cmocka_unit_test(a_queue_that_is_given_twice_is_refused),
};

TEST_LIST(scheduling_tests, tests)
