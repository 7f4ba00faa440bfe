/* The host's passes over data that is large enough for threads to share. */
#include "svm/lists.h"

#include "svm/kernel/stats.h"

/* Keeps one value in `period`, and none in column 7. */
static samples thinned(size_t rows, size_t features, size_t period)
{
    samples set = samples_create(1, rows, features, 2);
    for (size_t i = 0; i < rows * features; i++)
        if (i % features == 7 || (i + i / features) % period != 0)
            set.values[i] = 0;
    return set;
}

static void require_same_statistics(const kiln_svm_data *data)
{
    kn_data_stats alone;
    kn_data_stats shared;
    assert_ok(kn_data_stats_init(&alone, data, KILN_SVM_RBF, 1));
    assert_ok(kn_data_stats_init(&shared, data, KILN_SVM_RBF, 5));
    assert_int_equal(alone.features, data->columns - 1);
    assert_int_equal(shared.features, alone.features);
    assert_int_equal(shared.nonzeros, alone.nonzeros);
    assert_memory_equal(shared.indices, alone.indices, alone.features * sizeof *alone.indices);
    assert_memory_equal(shared.counts, alone.counts, (size_t)data->rows * sizeof *alone.counts);
    assert_memory_equal(shared.fingerprints, alone.fingerprints, (size_t)data->rows * sizeof *alone.fingerprints);
    kn_data_stats_release(&alone);
    kn_data_stats_release(&shared);
}

static void statistics_do_not_depend_on_the_number_of_threads(void **state)
{
    (void)state;
    samples dense = thinned(2503, 1001, 1);
    samples sparse = samples_sparse(&dense);
    require_same_statistics(&dense.data);
    require_same_statistics(&sparse.data);
    samples_destroy(&sparse);
    samples_destroy(&dense);
}

static void require_every_row_as_a_vector(const kiln_svm_model *model, const samples *set)
{
    const kiln_svm_data vectors = kn_sparse_view(&model->contents.vectors);
    assert_int_equal(vectors.rows, set->rows);
    uint64_t at = 0;
    for (size_t i = 0; i < set->rows * set->features; i++) {
        if (i % set->features == 0)
            assert_int_equal(vectors.row_starts[i / set->features], at);
        if (set->values[i] != 0)
            assert_true(vectors.indices[at] == (int32_t)(i % set->features + 1) &&
                        kn_svm_value(&vectors, at++) == set->values[i]);
    }
    assert_int_equal(vectors.row_starts[set->rows], at);
}

/* With a nu of 1, every row is a support vector. */
static void check_passes(samples set)
{
    kiln_svm_params params = params_for(KILN_SVM_ONE_CLASS, KILN_SVM_RBF, set.features);
    params.nu = 1;
    kiln_svm_model *model = trained(&set, &params);
    require_every_row_as_a_vector(model, &set);
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    double *all = test_alloc(set.rows, sizeof *all);
    assert_ok(kiln_svm_predict(predictor, NULL, all, &set.data));
    for (size_t row = set.rows - 1; row < set.rows; row -= 199) {
        double decision = 0;
        kiln_svm_data one = kiln_svm_dense(KILN_F64, set.values + row * set.features, 1, set.features);
        assert_ok(kiln_svm_predict(predictor, NULL, &decision, &one));
        assert_memory_equal(&decision, all + row, sizeof decision);
        reference_decisions(&decision, &model->contents, row_of(&set.data, row));
        assert_near(all[row], decision, 1e-3);
    }
    set.values[set.rows / 3 * set.features] = set.values[(set.rows - 1) * set.features] = (double)NAN;
    char expected[32];
    snprintf(expected, sizeof expected, "row %zu,", set.rows / 3);
    assert_fails(kiln_svm_predict(predictor, NULL, all, &set.data), KILN_ERR_INVALID_ARGUMENT, expected);
    assert_null(strchr(kiln_last_error(), '\n'));
    free(all);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    samples_destroy(&set);
}

static void large_data_is_packed_whole_and_its_first_bad_row_is_named(void **state)
{
    (void)state;
    check_passes(thinned(331, 5003, 1));
    check_passes(thinned(1601, 1001, 41));
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(statistics_do_not_depend_on_the_number_of_threads),
    cmocka_unit_test(large_data_is_packed_whole_and_its_first_bad_row_is_named),
};

TEST_LIST(pass_tests, tests)
