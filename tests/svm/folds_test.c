/* Dealing rows into folds, and scoring what the folds predict. */
#include "support/check.h"

#include "svm/data/folds.h"

#include <kiln/svm_data.h>

enum {
    ROWS = 103,
    CLASSES = 6
};

/* Over the rows of one class, or with NULL over all. */
static void require_even(const uint32_t *fold_of, uint32_t folds, const uint32_t *class_of, uint32_t wanted)
{
    uint32_t sizes[2 * ROWS] = {0};
    uint32_t total = 0;
    for (size_t row = 0; row < ROWS; row++) {
        assert_in_range(fold_of[row], 0, folds - 1);
        if (!class_of || class_of[row] == wanted) {
            sizes[fold_of[row]]++;
            total++;
        }
    }
    for (uint32_t fold = 0; fold < folds; fold++)
        assert_in_range(sizes[fold], total / folds, (total + folds - 1) / folds);
}

static void folds_are_even_in_all_and_within_each_class(void **state)
{
    (void)state;
    static const uint32_t fold_counts[] = {1, 2, 5, 10, ROWS, 2 * ROWS};
    rng random = {1};
    uint32_t class_of[ROWS];
    uint32_t fold_of[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        class_of[row] = row ? (uint32_t)rng_between(&random, 2, CLASSES - 1) : 0;
    for (size_t i = 0; i < KN_COUNT_OF(fold_counts); i++) {
        assert_ok(kn_deal_folds(fold_of, NULL, ROWS, 0, fold_counts[i], i));
        require_even(fold_of, fold_counts[i], NULL, 0);
        assert_ok(kn_deal_folds(fold_of, class_of, ROWS, CLASSES, fold_counts[i], i));
        require_even(fold_of, fold_counts[i], NULL, 0);
        for (uint32_t wanted = 0; wanted < CLASSES; wanted++)
            require_even(fold_of, fold_counts[i], class_of, wanted);
    }
}

static void every_deal_is_about_as_likely(void **state)
{
    (void)state;
    int seen[3][3] = {{0}};
    for (uint64_t seed = 0; seed < 6000; seed++) {
        uint32_t fold_of[3];
        assert_ok(kn_deal_folds(fold_of, NULL, 3, 1, 3, seed));
        seen[fold_of[0]][fold_of[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int shift = 1; shift < 3; shift++)
            assert_in_range(seen[first][(first + shift) % 3], 900, 1100);
}

static void a_seed_gives_the_same_folds_on_every_platform(void **state)
{
    (void)state;
    static const uint32_t expected[] = {0, 3, 0, 3, 0, 2, 1, 1, 2, 1, 4, 4};
    uint32_t fold_of[KN_COUNT_OF(expected)];
    assert_ok(kn_deal_folds(fold_of, NULL, KN_COUNT_OF(expected), 1, 5, 0));
    assert_memory_equal(fold_of, expected, sizeof expected);
}

static void require_spread(const uint32_t *sizes, uint32_t folds, uint32_t most_apart)
{
    for (uint32_t i = 0; i < folds; i++)
        for (uint32_t j = 0; j < folds; j++)
            require(sizes[i] <= sizes[j] + most_apart, "folds have %u and %u rows", sizes[i], sizes[j]);
}

static void groups_stay_whole_and_the_folds_stay_even(void **state)
{
    (void)state;
    enum {
        FOLDS = 5,
        LARGEST = 7
    };
    for (uint64_t seed = 0; seed < 200; seed++) {
        rng random = {seed + 1};
        uint64_t groups[ROWS];
        uint64_t renamed[ROWS];
        uint32_t class_of[ROWS];
        /* A stride that is prime to the count scatters each group's rows. */
        for (uint32_t i = 0, group = 0, left = 0; i < ROWS; i++, left--) {
            group += left == 0;
            left = left ? left : (uint32_t)rng_between(&random, 1, LARGEST);
            uint32_t row = i * 37 % ROWS;
            groups[row] = group;
            renamed[row] = UINT64_MAX - group * UINT64_C(1000003);
            class_of[row] = group % 3;
        }
        uint32_t folds = FOLDS;
        uint32_t fold_of[ROWS];
        uint32_t again[ROWS];
        assert_ok(kn_deal_groups(fold_of, &folds, groups, class_of, ROWS, 3, seed));
        assert_ok(kn_deal_groups(again, &folds, renamed, class_of, ROWS, 3, seed));
        assert_memory_equal(fold_of, again, sizeof again);
        uint32_t sizes[3][FOLDS] = {{0}};
        for (size_t row = 0; row < ROWS; row++) {
            assert_in_range(fold_of[row], 0, FOLDS - 1);
            sizes[class_of[row]][fold_of[row]]++;
            for (size_t other = 0; other < row; other++)
                assert_true(groups[row] != groups[other] || fold_of[row] == fold_of[other]);
        }
        for (size_t i = 0; i < 3; i++)
            require_spread(sizes[i], FOLDS, LARGEST);
    }
}

static void groups_of_one_row_are_dealt_as_rows_are(void **state)
{
    (void)state;
    uint64_t groups[ROWS];
    uint32_t expected[ROWS];
    uint32_t fold_of[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        groups[row] = 1000 - row;
    assert_ok(kn_deal_folds(expected, NULL, ROWS, 0, 5, 7));
    assert_ok(kn_deal_groups(fold_of, &(uint32_t){5}, groups, NULL, ROWS, 0, 7));
    assert_memory_equal(fold_of, expected, sizeof expected);
}

static void a_rare_class_is_spread_though_no_group_starts_with_it(void **state)
{
    (void)state;
    uint64_t groups[ROWS];
    uint32_t class_of[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        groups[row] = row / 2;
        class_of[row] = row % 22 == 1;
    }
    for (uint64_t seed = 0; seed < 20; seed++) {
        uint32_t fold_of[ROWS];
        uint32_t rare[5] = {0};
        assert_ok(kn_deal_groups(fold_of, &(uint32_t){5}, groups, class_of, ROWS, 2, seed));
        for (size_t row = 0; row < ROWS; row++)
            rare[fold_of[row]] += class_of[row];
        require_spread(rare, 5, 0);
    }
}

static void there_are_no_more_folds_than_groups_and_one_group_is_refused(void **state)
{
    (void)state;
    static const uint64_t groups[] = {9, 9, 9, 9, 4, 2};
    static const uint32_t class_of[] = {0, 0, 0, 0, 1, 2};
    uint32_t fold_of[KN_COUNT_OF(groups)];
    uint32_t folds = 5;
    assert_ok(kn_deal_groups(fold_of, &folds, groups, class_of, KN_COUNT_OF(groups), 3, 0));
    assert_int_equal(folds, 3);
    assert_int_equal(1U << fold_of[0] | 1U << fold_of[4] | 1U << fold_of[5], 7);
    assert_fails(kn_deal_groups(fold_of, &folds, groups, NULL, 4, 0, 0), KILN_ERR_INVALID_ARGUMENT, "one group");
}

static void an_application_gets_the_folds_that_the_library_uses(void **state)
{
    (void)state;
    uint32_t classes[ROWS];
    uint64_t groups[ROWS];
    for (uint32_t row = 0; row < ROWS; row++) {
        classes[row] = row % CLASSES;
        groups[row] = row / 10;
    }
    uint32_t expected[ROWS];
    uint32_t fold_of[ROWS];
    uint32_t count = 0;
    assert_ok(kn_deal_folds(expected, NULL, ROWS, 0, 5, 0));
    assert_ok(kiln_svm_deal_folds(fold_of, NULL, ROWS, NULL));
    assert_memory_equal(fold_of, expected, sizeof expected);
    kiln_svm_fold_params params = {sizeof params, classes, groups, UINT64_MAX, 7};
    assert_ok(kn_deal_groups(expected, &(uint32_t){ROWS}, groups, classes, ROWS, CLASSES, 7));
    assert_ok(kiln_svm_deal_folds(fold_of, &count, ROWS, &params));
    assert_memory_equal(fold_of, expected, sizeof expected);
    assert_int_equal(count, 11);

    assert_fails(kiln_svm_deal_folds(fold_of, NULL, 0, NULL), KILN_ERR_INVALID_ARGUMENT, "0 rows");
    classes[2] = ROWS;
    assert_fails(kiln_svm_deal_folds(fold_of, NULL, ROWS, &params), KILN_ERR_INVALID_ARGUMENT, "row 2 has class 103");
    params.folds = 0;
    assert_fails(kiln_svm_deal_folds(fold_of, NULL, ROWS, &params), KILN_ERR_INVALID_ARGUMENT, "0 folds");
}

static kiln_svm_score score_of(const double *predictions, const double *labels, const double *weights, uint64_t count)
{
    kiln_svm_score score;
    assert_ok(kiln_svm_score_predictions(&score, predictions, labels, weights, count));
    return score;
}

static void score_does_not_cancel_for_large_labels(void **state)
{
    (void)state;
    const double predictions[] = {1e9 + 1, 1e9 + 2, 1e9 + 3, 1e9 + 4};
    const double labels[] = {1e9 + 1, 1e9 + 3, 1e9 + 2, 1e9 + 6};
    kiln_svm_score score = score_of(predictions, labels, NULL, 4);
    assert_near(score.accuracy, 0.25, 0);
    assert_near(score.mean_squared_error, 1.5, 0);
    assert_near(score.squared_correlation, 0.7, 1e-15);
    assert_int_equal(score.stalls, 0);
    assert_near(score_of(predictions, labels, (double[]){3, 1, 1, 0}, 4).weighted_accuracy, 0.6, 0);
    assert_fails(kiln_svm_score_predictions(&score, predictions, NULL, NULL, 4), KILN_ERR_INVALID_ARGUMENT,
                 "labels is NULL");
    assert_fails(kiln_svm_score_predictions(&score, predictions, labels, (double[]){1, -1}, 2),
                 KILN_ERR_INVALID_ARGUMENT, "weights[1]");
    assert_fails(kiln_svm_score_predictions(&score, predictions, labels, (double[]){NAN}, 1), KILN_ERR_INVALID_ARGUMENT,
                 "weights[0]");
}

static void a_constant_side_has_no_correlation(void **state)
{
    (void)state;
    const double constant[] = {0.1, 0.1, 0.1};
    const double rising[] = {1, 2, 4};
    assert_true(isnan(score_of(constant, rising, NULL, 3).squared_correlation));
    assert_true(isnan(score_of(rising, constant, NULL, 3).squared_correlation));
    assert_true(isnan(score_of(rising, constant, NULL, 0).accuracy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_are_even_in_all_and_within_each_class),
        cmocka_unit_test(every_deal_is_about_as_likely),
        cmocka_unit_test(a_seed_gives_the_same_folds_on_every_platform),
        cmocka_unit_test(groups_stay_whole_and_the_folds_stay_even),
        cmocka_unit_test(groups_of_one_row_are_dealt_as_rows_are),
        cmocka_unit_test(a_rare_class_is_spread_though_no_group_starts_with_it),
        cmocka_unit_test(there_are_no_more_folds_than_groups_and_one_group_is_refused),
        cmocka_unit_test(score_does_not_cancel_for_large_labels),
        cmocka_unit_test(a_constant_side_has_no_correlation),
        cmocka_unit_test(an_application_gets_the_folds_that_the_library_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
