/* The fits behind probabilities, on the host. */
#include "support/check.h"

#include "svm/train/calibration.h"

/* Makes the decisions of two classes, which lie about `distance` either side of zero. The caller frees them. */
static kn_weighted *two_classes(size_t first_count, size_t count, double distance, double spread, int heaviest)
{
    rng random = {count};
    kn_weighted *decisions = test_alloc(count, sizeof *decisions);
    for (size_t i = 0; i < count; i++) {
        decisions[i].value = (i < first_count ? distance : -distance) + rng_uniform(&random, -spread, spread);
        decisions[i].weight = (double)rng_between(&random, 1, heaviest);
    }
    return decisions;
}

/* Repeats each value as often as its weight says. The caller frees them. */
static kn_weighted *repeated(size_t *total, const kn_weighted *values, size_t count)
{
    kn_bytes copies = {0};
    for (size_t i = 0; i < count; i++)
        for (int copy = 0; copy < (int)values[i].weight; copy++)
            kn_bytes_append(&copies, &(kn_weighted){values[i].value, 1}, sizeof(kn_weighted));
    assert_ok(kn_bytes_status(&copies));
    *total = copies.size / sizeof(kn_weighted);
    return (kn_weighted *)(void *)copies.data;
}

static void require_most_likely(const kn_weighted *decisions, size_t first_count, size_t count)
{
    double a = 0;
    double b = 0;
    kn_fit_sigmoid(&a, &b, decisions, first_count, count);
    double by_a = 0;
    double by_b = 0;
    for (size_t i = 0; i < count; i++) {
        double target = i < first_count ? 1 - 1 / (double)(first_count + 2) : 1 / (double)(count - first_count + 2);
        double miss = target - 1 / (1 + exp(a * decisions[i].value + b));
        by_a += miss * decisions[i].value;
        by_b += miss;
    }
    assert_near(by_a, 0, 1e-5);
    assert_near(by_b, 0, 1e-5);
}

static void sigmoid_is_the_most_likely_one(void **state)
{
    (void)state;
    static const struct {
        size_t first_count, count;
        double distance, spread;
    } cases[] = {{40, 100, 1, 2},      {40, 100, 3, 1},      {2, 5000, 1, 1.5}, {30000, 50000, 1, 1.2}, {50, 90, -1, 2},
                 {500, 900, 60, 59.9}, {10, 20, 1e-3, 2e-3}, {7, 7, 1, 1},      {0, 7, 1, 1},           {3, 9, 0, 0}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kn_weighted *decisions =
            two_classes(cases[i].first_count, cases[i].count, cases[i].distance, cases[i].spread, 1);
        require_most_likely(decisions, cases[i].first_count, cases[i].count);
        free(decisions);
    }
}

static void two_decisions_get_their_targets(void **state)
{
    (void)state;
    double a = 0;
    double b = 0;
    kn_fit_sigmoid(&a, &b, (const kn_weighted[]){{1, 8}, {-1, 3}}, 1, 2);
    assert_near(1 / (1 + exp(a + b)), 0.9, 1e-5);
    assert_near(1 / (1 + exp(-a + b)), 0.2, 1e-5);
}

static void weights_count_as_repeats(void **state)
{
    (void)state;
    size_t first_total = 0;
    size_t total = 0;
    kn_weighted *weighted = two_classes(70, 200, 1, 2, 3);
    free(repeated(&first_total, weighted, 70));
    kn_weighted *plain = repeated(&total, weighted, 200);

    double a[2];
    double b[2];
    kn_fit_sigmoid(&a[0], &b[0], weighted, 70, 200);
    kn_fit_sigmoid(&a[1], &b[1], plain, first_total, total);
    assert_near(a[0], a[1], 1e-12);
    assert_near(b[0], b[1], 1e-12);
    assert_near(kn_fit_laplace(weighted, 200), kn_fit_laplace(plain, total), 1e-12);

    double marks[2][KILN_SVM_DENSITY_MARKS];
    assert_true(kn_fit_density_marks(marks[0], weighted, 200));
    assert_true(kn_fit_density_marks(marks[1], plain, total));
    assert_memory_equal(marks[0], marks[1], sizeof marks[0]);
    free(weighted);
    free(plain);
}

static void laplace_scale_leaves_out_what_is_past_five_deviations(void **state)
{
    (void)state;
    assert_near(kn_fit_laplace((const kn_weighted[]){{1, 50}, {-1, 49}, {7.5, 1}}, 3), 1.065, 1e-15);
    assert_near(kn_fit_laplace((const kn_weighted[]){{1, 50}, {-1, 49}, {-7.6, 1}}, 3), 1, 0);
    assert_near(kn_fit_laplace((const kn_weighted[]){{0, 4}}, 1), 0, 0);
}

static void density_marks_are_the_middles_of_equal_bins(void **state)
{
    (void)state;
    kn_weighted decisions[19];
    for (int i = 0; i < 19; i++)
        decisions[i] = (kn_weighted){i * 5 % 19 - 7, 1};
    double marks[KILN_SVM_DENSITY_MARKS];
    assert_true(kn_fit_density_marks(marks, decisions, 19));
    const double expected[KILN_SVM_DENSITY_MARKS] = {-6.5, -5.5, -4, -2.5, -1, 0.5, 2, 4.5, 7, 9.5};
    assert_memory_equal(marks, expected, sizeof marks);
}

static void density_marks_need_five_on_each_side(void **state)
{
    (void)state;
    double marks[KILN_SVM_DENSITY_MARKS];
    assert_true(kn_fit_density_marks(marks, (kn_weighted[]){{0, 5}, {-1, 5}}, 2));
    assert_false(kn_fit_density_marks(marks, (kn_weighted[]){{0, 4}, {-1, 5}}, 2));
    assert_false(kn_fit_density_marks(marks, (kn_weighted[]){{0, 5}, {-1, 4}}, 2));
    assert_false(kn_fit_density_marks(marks, (kn_weighted[]){{-1, 20}}, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sigmoid_is_the_most_likely_one),
        cmocka_unit_test(two_decisions_get_their_targets),
        cmocka_unit_test(weights_count_as_repeats),
        cmocka_unit_test(laplace_scale_leaves_out_what_is_past_five_deviations),
        cmocka_unit_test(density_marks_are_the_middles_of_equal_bins),
        cmocka_unit_test(density_marks_need_five_on_each_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
