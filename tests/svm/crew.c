/* The sharing of items among queues, with jobs that use no device. */
#include "svm/lists.h"

#include "os/os.h"
#include "svm/solver/crew.h"

enum {
    MEMBERS = 4,
    MOST_ITEMS = 60
};

typedef struct script {
    /* What each member does. */
    int last_turn[MEMBERS]; /* if not 0, the turn in which it fails */
    bool stalls[MEMBERS];   /* it gets nowhere until it is cancelled */
    kiln_status failure;
    uint64_t period;

    int turns[MEMBERS];
    bool finished[MEMBERS]; /* its latest turn */
    int commits[MOST_ITEMS];
    uint64_t committed_by[MEMBERS];
    bool was_misused;
} script;

static kn_crew crew;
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
    kn_crew_release(&crew);
    kiln_close(&own_context);
    return 0;
}

static void hire(size_t count)
{
    kiln_queue *queues[MEMBERS] = {NULL};
    for (size_t i = 0; i < count; i++)
        assert_ok(kiln_queue_create(own_context, &queues[i]));
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.other_queues = queues + 1;
    params.other_queue_count = count - 1;
    kn_crew_release(&crew);
    assert_ok(kn_crew_init(&crew, "job", queues[0], &params));
    warnings[0] = '\0';
}

static kiln_status begin(void *user, const kn_turn *turn)
{
    script *play = user;
    play->finished[turn->member] = false;
    play->was_misused |= turn->count == 0 || turn->first % play->period + turn->count > play->period;
    return KILN_OK;
}

static kiln_status run(void *user, const kn_turn *turn)
{
    script *play = user;
    if (++play->turns[turn->member] == play->last_turn[turn->member])
        return KN_FAIL(play->failure, "member %zu broke", turn->member);
    do {
        kn_sleep(0.0001);
        KILN_TRY(kn_report_progress("turn", turn->progress, turn->progress_user, 0));
    } while (play->stalls[turn->member]);
    play->finished[turn->member] = true;
    return KILN_OK;
}

static void commit(void *user, const kn_turn *turn)
{
    script *play = user;
    play->was_misused |= !play->finished[turn->member];
    play->committed_by[turn->member] += turn->count;
    for (uint64_t i = 0; i < turn->count; i++)
        play->commits[turn->first + i]++;
}

static kiln_status perform(script *play, uint64_t items)
{
    return kn_crew_work(&crew, &(kn_shared_job){items, play->period, begin, run, commit, play, NULL, NULL});
}

static void require_each_once(script *play, uint64_t items)
{
    assert_ok(perform(play, items));
    assert_false(play->was_misused);
    for (uint64_t i = 0; i < MOST_ITEMS; i++)
        assert_int_equal(play->commits[i], i < items);
}

static void each_item_is_committed_once_whoever_fails_or_stalls(void **state)
{
    (void)state;
    rng random = {1};
    for (int round = 0; round < 100; round++) {
        size_t members = (size_t)rng_between(&random, 1, MEMBERS);
        size_t sound = (size_t)rng_between(&random, 0, (int64_t)members - 1);
        uint64_t items = (uint64_t)rng_between(&random, 0, MOST_ITEMS);
        script play = {.failure = KILN_ERR_DEVICE_LOST, .period = (uint64_t)rng_between(&random, 1, MOST_ITEMS)};
        for (size_t i = 0; i < members; i++)
            play.last_turn[i] = i == sound ? 0 : (int)rng_between(&random, 0, 3);
        /* A stalled member is overtaken only by one that has had a turn, and so knows its own speed. */
        play.stalls[sound + 1 < members ? sound + 1 : 0] = members > 1 && items > MEMBERS && rng_between(&random, 0, 1);
        hire(members);
        require_each_once(&play, items);
    }
}

static void a_slow_member_takes_one_turn_and_is_overtaken_in_that(void **state)
{
    (void)state;
    script play = {.stalls = {true}, .period = MOST_ITEMS};
    hire(2);
    require_each_once(&play, MOST_ITEMS);
    assert_in_range(play.turns[0], 0, 1);
    assert_int_equal(play.committed_by[1], MOST_ITEMS);
    assert_string_equal(warnings, "");
}

static void a_lost_member_is_named_once_and_gets_no_later_job(void **state)
{
    (void)state;
    hire(2);
    for (int job = 0; job < 2; job++) {
        script play = {.last_turn = {1}, .failure = KILN_ERR_OUT_OF_MEMORY, .period = 1};
        require_each_once(&play, 1);
        assert_int_equal(play.turns[0], job == 0);
    }
    char expected[512];
    snprintf(expected, sizeof expected, "job: going on without %s, device 1 of 2: member 0 broke\n",
             kiln_context_device(own_context)->name);
    assert_string_equal(warnings, expected);
}

static void the_job_fails_with_the_last_member_or_with_what_any_would_meet(void **state)
{
    (void)state;
    hire(3);
    script play = {.last_turn = {1, 1, 1}, .failure = KILN_ERR_DEVICE_LOST, .period = 5};
    assert_fails(perform(&play, MOST_ITEMS), KILN_ERR_DEVICE_LOST, "broke");
    hire(3);
    play = (script){.last_turn = {1}, .failure = KILN_ERR_NOT_CONVERGED, .period = 1};
    assert_fails(perform(&play, 1), KILN_ERR_NOT_CONVERGED, "member 0 broke");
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
    WITH_CONTEXT(a_slow_member_takes_one_turn_and_is_overtaken_in_that),
    WITH_CONTEXT(a_lost_member_is_named_once_and_gets_no_later_job),
    WITH_CONTEXT(the_job_fails_with_the_last_member_or_with_what_any_would_meet),
    cmocka_unit_test(a_queue_that_is_given_twice_is_refused),
};

TEST_LIST(crew_tests, tests)
