/* Measuring, keeping and applying a scaling. cli/test_svm_scale.py compares the results with svm-scale's. */
#include "support/check.h"

#include <kiln/svm.h>

/* The features are signed, constant and positive. */
static const float values[3][3] = {{-2, 5, 0}, {0, 5, 4}, {6, 5, 1}};
static const double labels[] = {10, 30, 20};

/* `expected` has each row's values for the feature indices from 0 to 3. */
static void expect_rows(const kiln_svm_data *data, const double (*expected)[4], uint64_t rows)
{
    assert_int_equal(data->rows, rows);
    for (uint64_t row = 0; row < rows; row++) {
        double dense[4] = {0};
        for (uint64_t at = data->row_starts[row]; at < data->row_starts[row + 1]; at++) {
            dense[data->indices[at]] = ((const double *)data->values)[at];
            assert_true(dense[data->indices[at]] != 0);
        }
        assert_memory_equal(dense, expected[row], sizeof dense);
    }
}

static void features_and_labels_are_scaled_alike_after_a_file(void **state)
{
    (void)state;
    static const double expected[3][4] = {{0, -1, 0, -1}, {0, -0.5, 0, 1}, {0, 1, 0, -0.5}};
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, values, 3, 3);
    kiln_svm_scaling *scaling = NULL;
    kiln_svm_dataset *scaled = NULL;
    assert_ok(kiln_svm_scaling_create(&scaling, &data, labels, NULL));
    assert_ok(kiln_svm_scaling_save(scaling, "ranges"));
    kiln_svm_scaling_destroy(&scaling);
    assert_ok(kiln_svm_scaling_load(&scaling, "ranges"));
    const kiln_svm_scaling_info *info = kiln_svm_scaling_describe(scaling);
    assert_true(info->feature_count == 2 && info->features[1].index == 3 && info->features[1].seen.upper == 4);
    assert_ok(kiln_svm_scaling_apply(scaling, &scaled, &data, labels));
    kiln_svm_scaling_destroy(&scaling);
    const kiln_svm_dataset_info *result = kiln_svm_dataset_describe(scaled);
    expect_rows(result->data, expected, 3);
    assert_memory_equal(result->labels, ((double[]){-1, 1, 0}), sizeof labels);
    assert_true(result->dropped_values == 3 && result->first_dropped_index == 2);
    kiln_svm_dataset_destroy(&scaled);
}

static void a_part_of_sparse_rows_stays_sparse_if_that_is_asked_for(void **state)
{
    (void)state;
    static const double expected[3][4] = {{0, -0.25, 0, 0}, {0, 0, 0, 1}, {0, 0.75, 0, 0.25}};
    static const double stored[] = {99, -2, 4, 6, 1};
    static const int32_t indices[] = {1, 0, 2, 0, 2};
    static const uint64_t row_starts[] = {0, 1, 2, 3, 5};
    const kiln_svm_data data = kiln_svm_sparse(KILN_F64, stored, indices, row_starts + 1, 3, 3);
    const kiln_svm_scaling_params params = {.size = sizeof params, .keep_sparse = true, .target = {0, 1}};
    kiln_svm_scaling *scaling = NULL;
    kiln_svm_dataset *scaled = NULL;
    assert_ok(kiln_svm_scaling_create(&scaling, &data, NULL, &params));
    assert_ok(kiln_svm_scaling_apply(scaling, &scaled, &data, NULL));
    expect_rows(kiln_svm_dataset_describe(scaled)->data, expected, 3);
    assert_null(kiln_svm_dataset_describe(scaled)->labels);
    kiln_svm_dataset_destroy(&scaled);
    kiln_svm_scaling_destroy(&scaling);
}

static void a_bad_target_value_label_or_file_is_refused(void **state)
{
    (void)state;
    static const double infinite[] = {1, HUGE_VAL, 2};
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, values, 3, 3);
    const kiln_svm_data broken = kiln_svm_dense(KILN_F64, infinite, 1, 3);
    kiln_svm_scaling_params params = KILN_SVM_SCALING_PARAMS_INIT;
    kiln_svm_scaling *scaling = NULL;
    params.label_target.upper = -1;
    assert_fails(kiln_svm_scaling_create(&scaling, &data, labels, &params), KILN_ERR_INVALID_ARGUMENT,
                 "label_target is from -1 to -1");
    params.target.upper = HUGE_VAL;
    assert_fails(kiln_svm_scaling_create(&scaling, &data, NULL, &params), KILN_ERR_INVALID_ARGUMENT, "-1 to inf");
    assert_fails(kiln_svm_scaling_create(&scaling, &data, infinite, NULL), KILN_ERR_INVALID_ARGUMENT, "has label inf");
    assert_fails(kiln_svm_scaling_create(&scaling, &broken, NULL, NULL), KILN_ERR_INVALID_ARGUMENT, "row 0, column 1");
    assert_fails(kiln_svm_scaling_parse(&scaling, "x\n1 0", 5, NULL), KILN_ERR_BAD_FORMAT, "ranges:2:3: \"0\"");
    assert_null(scaling);

    kiln_svm_dataset *scaled = NULL;
    assert_ok(kiln_svm_scaling_create(&scaling, &data, labels, NULL));
    assert_fails(kiln_svm_scaling_apply(scaling, &scaled, &broken, NULL), KILN_ERR_INVALID_ARGUMENT, "row 0, column 1");
    assert_null(scaled);
    kiln_svm_model *model = NULL;
    kiln_svm_arrays arrays = {.size = sizeof arrays,
                              .type = KILN_SVM_NU_SVR,
                              .classes = 2,
                              .vectors = &data,
                              .coefficients = labels,
                              .rho = labels};
    assert_fails(kiln_svm_model_create(&model, &arrays, scaling), KILN_ERR_INVALID_ARGUMENT, "cannot scale its labels");
    arrays.kernel = KILN_SVM_PRECOMPUTED;
    assert_fails(kiln_svm_model_create(&model, &arrays, scaling), KILN_ERR_INVALID_ARGUMENT, "cannot be scaled");
    kiln_svm_scaling_destroy(&scaling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(features_and_labels_are_scaled_alike_after_a_file),
        cmocka_unit_test(a_part_of_sparse_rows_stays_sparse_if_that_is_asked_for),
        cmocka_unit_test(a_bad_target_value_label_or_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
