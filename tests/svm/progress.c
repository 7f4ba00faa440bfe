/* Progress, and cancelling at any point of it. */
#include "svm/lists.h"

#include "runtime/core/context.h"

typedef struct watcher {
    double last;
    size_t calls;
    size_t cancel_at; /* The call that cancels, or 0 for none. */
} watcher;

static bool watch(void *user, double done)
{
    watcher *seen = user;
    require(done >= seen->last && done <= 1, "progress went from %g to %g", seen->last, done);
    require(!seen->cancel_at || seen->calls < seen->cancel_at, "progress went on after it was cancelled");
    seen->last = done;
    return ++seen->calls != seen->cancel_at;
}

typedef kiln_status (*job)(const samples *set, const kiln_svm_params *params);

static kiln_status train(const samples *set, const kiln_svm_params *params)
{
    kiln_svm_model *model = NULL;
    kiln_status status = kiln_svm_train(queue, &model, &set->data, set->labels, params);
    assert_true((model != NULL) == (status == KILN_OK));
    discard(model);
    return status;
}

static kiln_status validate(const samples *set, const kiln_svm_params *params)
{
    return kiln_svm_cross_validate(queue, &(kiln_svm_score){0}, NULL, &set->data, set->labels, 3, params);
}

static kiln_status search(const samples *set, const kiln_svm_params *params)
{
    const kiln_svm_grid grid = {sizeof grid, (const double[]){1, 4}, 2, (const double[]){0.5, 2}, 2, 2};
    kiln_svm_score scores[4];
    return kiln_svm_search(queue, scores, &set->data, set->labels, &grid, params);
}

static kiln_status predict(const samples *set, const kiln_svm_params *params)
{
    kiln_svm_predictor_params watched = KILN_SVM_PREDICTOR_PARAMS_INIT;
    watched.progress = params->progress;
    watched.progress_user = params->progress_user;
    kiln_svm_model *model = trained(set, NULL);
    kiln_svm_predictor *predictor = NULL;
    double *labels = test_alloc(set->rows, sizeof *labels);
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, &watched));
    kiln_status status = kiln_svm_predict(predictor, labels, NULL, &set->data);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    free(labels);
    return status;
}

static uint64_t bytes_in_use(void)
{
    return context->counters.buffer_bytes - context->counters.scratch_bytes;
}

/* With more queues, or in the gpu family, the number of calls depends on timing, so only the first is sure to come. */
static void require_cancellable(job run, kiln_svm_params params)
{
    samples set = samples_create(4, 600, 4, 3);
    watcher seen = {0};
    params.progress = watch;
    params.progress_user = &seen;
    assert_ok(run(&set, &params));
    assert_near(seen.last, 1, 0);
    uint64_t bytes = bytes_in_use();
    const size_t points[] = {1, (seen.calls + 1) / 2, KN_MAX(seen.calls, 2) - 1};
    bool is_timed = params.other_queue_count || kiln_context_hints(context)->family == KILN_FAMILY_GPU;
    for (size_t i = 0; i < (is_timed ? 1 : KN_COUNT_OF(points)); i++) {
        seen = (watcher){.cancel_at = points[i]};
        assert_fails(run(&set, &params), KILN_ERR_CANCELLED, "cancelled");
        assert_int_equal(bytes_in_use(), bytes);
        assert_ok(kiln_finish(queue));
    }
    samples_destroy(&set);
}

static void progress_rises_to_one_and_can_cancel(void **state)
{
    (void)state;
    static const job jobs[] = {train, validate, search, predict};
    kiln_svm_params params = params_with(10, 2, KILN_SVM_PRECISION_AUTO);
    for (size_t i = 0; i < KN_COUNT_OF(jobs); i++)
        require_cancellable(jobs[i], params);
    params.probability = true;
    require_cancellable(train, params);
}

static void cancelling_stops_every_queue(void **state)
{
    (void)state;
    kiln_queue *other = NULL;
    assert_ok(kiln_queue_create(context, &other));
    kiln_svm_params params = params_with(10, 2, KILN_SVM_PRECISION_AUTO);
    params.other_queues = &other;
    params.other_queue_count = 1;
    require_cancellable(train, params);
    require_cancellable(search, params);
    kiln_queue_destroy(&other);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(progress_rises_to_one_and_can_cancel),
    cmocka_unit_test(cancelling_stops_every_queue),
};

TEST_LIST(progress_tests, tests)
