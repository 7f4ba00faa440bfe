/* Several queues, of one context or of two, give what one gives. */
#include "svm/lists.h"

#include "runtime/core/context.h"

static void require_same_validation(const samples *set, const kiln_svm_params *alone, const kiln_svm_params *shared)
{
    const kiln_svm_grid grid = {sizeof grid, (const double[]){1, 4}, 2, (const double[]){0.02, 0.2}, 2, 3};
    kiln_svm_score scores[2][4];
    double *predictions[2];
    for (size_t i = 0; i < 2; i++) {
        predictions[i] = test_alloc(set->rows, sizeof(double));
        assert_ok(kiln_svm_cross_validate(queue, NULL, predictions[i], &set->data, set->labels, 4, i ? shared : alone));
        assert_ok(kiln_svm_search(queue, scores[i], &set->data, set->labels, &grid, i ? shared : alone));
    }
    assert_memory_equal(predictions[0], predictions[1], set->rows * sizeof(double));
    assert_memory_equal(scores[0], scores[1], sizeof scores[0]);
    free(predictions[0]);
    free(predictions[1]);
}

static void require_same_results(kiln_queue *const *others, size_t count)
{
    for (size_t i = 0; i < 4; i++) {
        kiln_svm_type type = i < 2 ? KILN_SVM_C_SVC : KILN_SVM_NU_SVR;
        samples set = samples_create(i, i < 2 ? 500 : 150, i % 2 ? 70 : 4, 5);
        kiln_svm_params alone = params_for(type, KILN_SVM_RBF, set.features);
        alone.probability = i > 0;
        kiln_svm_params shared = alone;
        shared.other_queues = others;
        shared.other_queue_count = count;
        require_same_bytes(trained(&set, &shared), trained(&set, &alone));
        alone.probability = shared.probability = false;
        require_same_validation(&set, &alone, &shared);
        samples_destroy(&set);
    }
}

static void three_queues_give_the_bytes_of_one(void **state)
{
    (void)state;
    kiln_queue *others[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++)
        assert_ok(kiln_queue_create(context, &others[i]));
    require_same_results(others, 2);
    for (size_t i = 0; i < 2; i++)
        kiln_queue_destroy(&others[i]);
}

static void two_contexts_share_the_work_and_give_the_bytes_of_one(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.family = context->hints.family;
    kiln_context *second = NULL;
    assert_ok(kiln_open(&second, &params));
    require_same_results((kiln_queue *[]){kiln_default_queue(second)}, 1);
    assert_true(second->counters.launches > 0);
    kiln_close(&second);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(three_queues_give_the_bytes_of_one),
    cmocka_unit_test(two_contexts_share_the_work_and_give_the_bytes_of_one),
};

TEST_LIST(queue_tests, tests)
