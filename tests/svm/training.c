/* Training reaches the optimum, for every type and kernel and on hard cases. */
#include "svm/lists.h"

#include "svm/data/libsvm_data.h"

static kiln_svm_model *train_text(const char *lines, kiln_svm_params params)
{
    kn_bytes text = bytes_of(lines, strlen(lines));
    kn_libsvm_data parsed;
    assert_ok(kn_libsvm_data_parse(&parsed, &text, "case", true));
    kiln_svm_data data = kn_sparse_view(&parsed.features);
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_train(queue, &model, &data, (const void *)parsed.labels.data, &params));
    kn_libsvm_data_release(&parsed);
    free(text.data);
    return model;
}

static void solve_with(const samples *set, kiln_svm_params params)
{
    discard(trained_optimally(set, &params));
}

/* Few features and many take different kernels. */
static void every_type_and_kernel_trains_and_predicts(void **state)
{
    (void)state;
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        for (kiln_svm_kernel kernel = KILN_SVM_LINEAR; kernel <= KILN_SVM_SIGMOID; kernel++) {
            if (small_cases_only() && (int)kernel != (int)type)
                continue;
            for (size_t i = 0; i < sized(2, 1); i++) {
                samples set = samples_for(type, i, sized(150, 6), i ? 45 : 5);
                samples fresh = samples_for(type, 9, sized(37, 3), set.features);
                kiln_svm_params params = params_for(type, kernel, set.features);
                params.precision = precision_number(i + (size_t)type + (size_t)kernel);
                kiln_svm_model *model = trained_optimally(&set, &params);
                require_predictions(model, &fresh, params.precision);
                discard(model);
                samples_destroy(&set);
                samples_destroy(&fresh);
            }
        }
    }
}

static void every_type_is_solved_with_more_rows_than_a_working_set(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_svm_type type = KILN_SVM_NU_SVC; type <= KILN_SVM_NU_SVR; type++) {
        /* With three features some rows are equal, which require_optimal cannot take of a regression. */
        samples set = samples_for(type, 1, type == KILN_SVM_NU_SVC ? 3000 : 2200, kiln_svm_is_regression(type) ? 7 : 3);
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        params.precision = precision_number(variant_number() + (size_t)type);
        params.nu = type == KILN_SVM_NU_SVC ? 0.55 : 0.3; /* with less, these classes have no margin */
        params.epsilon = 0.4;
        solve_with(&set, params);
        samples_destroy(&set);
    }
}

static void targets_far_from_zero_cost_no_precision(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 2, 200, 40);
    for (size_t row = 0; row < set.rows; row++)
        set.labels[row] += 1e5;
    for (const kiln_svm_precision *precision = precisions(); *precision; precision++) {
        for (kiln_svm_type type = KILN_SVM_EPSILON_SVR; type <= KILN_SVM_NU_SVR; type++) {
            kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
            params.precision = *precision;
            solve_with(&set, params);
        }
    }
    samples_destroy(&set);
}

static void parameters_at_the_ends_of_their_ranges_are_solved(void **state)
{
    (void)state;
    skip_if_small();
    static const struct {
        kiln_svm_type type;
        kiln_svm_kernel kernel;
        double nu, epsilon, gamma;
        int32_t degree;
    } cases[] = {
        {KILN_SVM_ONE_CLASS, KILN_SVM_RBF, 1, 0, 1, 0},     /* all at their bounds */
        {KILN_SVM_ONE_CLASS, KILN_SVM_RBF, 0.01, 0, 1, 0},  /* less than one row's worth */
        {KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, 1, 0, 1, 0},   /* no tube */
        {KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, 1, 100, 1, 0}, /* no support vectors */
        {KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, 1, 0.1, 0, 0}, /* every kernel value is 1 */
        {KILN_SVM_C_SVC, KILN_SVM_RBF, 1, 0, 1e6, 0},       /* all but the diagonal are 0 */
        {KILN_SVM_C_SVC, KILN_SVM_POLYNOMIAL, 1, 0, 0.3, 0},
        {KILN_SVM_C_SVC, KILN_SVM_POLYNOMIAL, 1, 0, 0.3, 1},
        {KILN_SVM_C_SVC, KILN_SVM_POLYNOMIAL, 1, 0, 0.3, 6},
        {KILN_SVM_C_SVC, KILN_SVM_SIGMOID, 1, 0, 30, 0}, /* far from convex */
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        samples set = samples_for(cases[i].type, i, 60, 4);
        kiln_svm_params params = params_for(cases[i].type, cases[i].kernel, set.features);
        params.nu = cases[i].nu;
        params.epsilon = cases[i].epsilon;
        params.gamma = cases[i].gamma;
        params.degree = cases[i].degree;
        kiln_svm_model *model = trained_optimally(&set, &params);
        assert_true(isfinite(kiln_svm_model_fit(model, 0)->rho));
        require_predictions(model, &set, KILN_SVM_PRECISION_AUTO);
        discard(model);
        samples_destroy(&set);
    }
}

static void small_hard_cases_reach_libsvms_objective(void **state)
{
    (void)state;
    static const struct {
        const char *lines;
        double c;
        double gamma;
        double objective;
        double tolerance;
    } cases[] = {
        {"1 1:1\n-1 1:-1", 1, KILN_SVM_GAMMA_AUTO, -1.018316, 1e-6},
        {"1 1:10000\n-1 1:10001", 10, 1, -1.581977, 1e-6}, /* values that cancel in float */
        {"1 1:1\n-1 1:1", 1, 1, -2, 1e-9},                 /* no curvature */
        {"1 1:1\n-1 2000000000:1", 1, 1, -1.135335, 1e-6}, /* wide and sparse */
        {"1 1:1e15\n-1 1:1000000000000001", 10, 1, -1.581977, 1e-6},
        {"1 1:1e100\n-1 1:2e100", 10, 1e-200, -1.581977, 1e-6},             /* beyond the range of float */
        {"1\n-1", 1, KILN_SVM_GAMMA_AUTO, -2, 1e-9},                        /* no features at all */
        {"1 1:0\n-1 1:0.01\n1 1:0.02\n-1 1:0.03", 100000, 1, -267593, 400}, /* its kernel values are floats too */
    };
    for (const kiln_svm_precision *precision = precisions(); *precision; precision++) {
        for (size_t i = 0; i < sized(KN_COUNT_OF(cases), 1); i++) {
            kiln_svm_model *model = train_text(cases[i].lines, params_with(cases[i].c, cases[i].gamma, *precision));
            assert_near(kiln_svm_model_fit(model, 0)->objective, cases[i].objective, cases[i].tolerance);
            kiln_svm_model_destroy(&model);
        }
    }
}

static void seeded_sets_are_solved_to_eps(void **state)
{
    (void)state;
    skip_if_small();
    static const struct {
        size_t rows;
        size_t features;
        int classes;
        double c;
        double gamma;
    } cases[] = {{20, 35, 3, 2, 0.05}, {1500, 3, 2, 30, 2},     {700, 77, 4, 0.1, 0.02},
                 {900, 40, 2, 10, 3},  {400, 9, 17, 1000, 0.5}, {150, 2, 50, 1, 1}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        samples set = samples_create(i, cases[i].rows, cases[i].features, cases[i].classes);
        for (const kiln_svm_precision *precision = precisions(); *precision; precision++)
            solve_with(&set, params_with(cases[i].c, cases[i].gamma, *precision));
        samples_destroy(&set);
    }
}

static void a_wild_value_costs_the_other_rows_no_precision(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(2, 300, 40, 2);
    for (size_t i = 0; i < set.rows * set.features; i++)
        set.values[i] += 1e7;
    set.values[0] = 999999999999;
    solve_with(&set, params_with(10, 0.1, KILN_SVM_PRECISION_AUTO));
    samples_destroy(&set);
}

static void classes_are_in_libsvms_order(void **state)
{
    (void)state;
    skip_if_small();
    static const char *const cases[][2] = {{"2 1:1\n0 1:2\n1 1:3\n0 1:4", "label 2 0 1\nnr_sv 1 2 1\n"},
                                           {"-1 1:1\n-1 1:2\n1 1:3", "label 1 -1\nnr_sv 1 2\n"},
                                           {"-1 1:1\n2 1:2", "label -1 2\n"},
                                           {"3 1:1\n3 1:2", "nr_class 1\ntotal_sv 0\nrho\nlabel 3\nnr_sv 0\nSV\n"}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        char *text = text_of(train_text(cases[i][0], params_with(1, 1, KILN_SVM_PRECISION_AUTO)));
        require(strstr(text, cases[i][1]), "case %zu gave\n%s", i, text);
        free(text);
    }
}

static void an_unreachable_eps_is_a_stall_and_not_convergence(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(5, 200, 4, 2);
    for (const kiln_svm_precision *precision = precisions(); *precision; precision++) {
        kiln_svm_params params = params_with(10, 1, *precision);
        params.tolerance = 1e-30;
        kiln_svm_model *model = NULL;
        assert_fails(kiln_svm_train(queue, &model, &set.data, set.labels, &params), KILN_ERR_NOT_CONVERGED,
                     "stalled at a gap");
        params.keep_unconverged = true;
        assert_ok(kiln_svm_train(queue, &model, &set.data, set.labels, &params));
        assert_false(kiln_svm_model_fit(model, 0)->converged);
        assert_true(kiln_svm_model_fit(model, 0)->gap < 1e-9);
        kiln_svm_model_destroy(&model);
    }
    samples_destroy(&set);
}

static void require_cut_short(const samples *set, kiln_svm_params params, uint64_t limit)
{
    params.max_iterations = limit;
    params.keep_unconverged = true;
    kiln_svm_model *model = trained(set, &params);
    assert_int_equal(kiln_svm_model_fit(model, 0)->iterations, limit);
    assert_false(kiln_svm_model_fit(model, 0)->converged);
    discard(model);
    params.keep_unconverged = false;
    assert_fails(kiln_svm_train(queue, &model, &set->data, set->labels, &params), KILN_ERR_NOT_CONVERGED,
                 "reached max_iterations");
}

static void training_ends_at_exactly_max_iterations(void **state)
{
    (void)state;
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= (small_cases_only() ? KILN_SVM_C_SVC : KILN_SVM_NU_SVR); type++) {
        samples set = samples_for(type, 1, sized(300, 12), 5);
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        kiln_svm_model *unlimited = trained(&set, &params);
        require_cut_short(&set, params, 1);
        require_cut_short(&set, params, kiln_svm_model_fit(unlimited, 0)->iterations / 2 + 1);
        params.max_iterations = UINT64_C(1) << 32;
        require_same_bytes(trained(&set, &params), unlimited);
        samples_destroy(&set);
    }
}

/* The device gives up on this tolerance, so the last iterations are the host's. */
static void max_iterations_bounds_the_device_and_the_host_together(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(5, 200, 4, 2);
    kiln_svm_params params = params_with(10, 1, KILN_SVM_PRECISION_AUTO);
    params.tolerance = 1e-30;
    params.keep_unconverged = true;
    kiln_svm_model *unlimited = trained(&set, &params);
    require_cut_short(&set, params, kiln_svm_model_fit(unlimited, 0)->iterations - 1);
    discard(unlimited);
    samples_destroy(&set);
}

static void max_iterations_bounds_each_fold(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(5, 200, 4, 3);
    kiln_svm_params params = params_with(10, 1, KILN_SVM_PRECISION_AUTO);
    params.max_iterations = 3;
    kiln_svm_score score;
    assert_fails(kiln_svm_cross_validate(queue, &score, NULL, &set.data, set.labels, 4, &params),
                 KILN_ERR_NOT_CONVERGED, "reached max_iterations");
    params.keep_unconverged = params.probability = true;
    assert_ok(kiln_svm_cross_validate(queue, &score, NULL, &set.data, set.labels, 4, &params));
    assert_int_equal(score.stalls, 4 * 3);
    samples_destroy(&set);
}

/* With nothing off the diagonal, the objective is -2 / (K(0, 0) + K(1, 1)). */
static void a_row_is_at_distance_zero_from_itself(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(7, 2, 70, 2);
    kiln_svm_params params = params_with(10, 1000, KILN_SVM_PRECISION_AUTO);
    kiln_svm_model *model = trained(&set, &params);
    assert_near(kiln_svm_model_fit(model, 0)->objective, -1, 1e-12);
    discard(model);
    samples_destroy(&set);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(every_type_and_kernel_trains_and_predicts),
    cmocka_unit_test(every_type_is_solved_with_more_rows_than_a_working_set),
    cmocka_unit_test(targets_far_from_zero_cost_no_precision),
    cmocka_unit_test(parameters_at_the_ends_of_their_ranges_are_solved),
    cmocka_unit_test(small_hard_cases_reach_libsvms_objective),
    cmocka_unit_test(seeded_sets_are_solved_to_eps),
    cmocka_unit_test(a_wild_value_costs_the_other_rows_no_precision),
    cmocka_unit_test(classes_are_in_libsvms_order),
    cmocka_unit_test(an_unreachable_eps_is_a_stall_and_not_convergence),
    cmocka_unit_test(training_ends_at_exactly_max_iterations),
    cmocka_unit_test(max_iterations_bounds_the_device_and_the_host_together),
    cmocka_unit_test(max_iterations_bounds_each_fold),
    cmocka_unit_test(a_row_is_at_distance_zero_from_itself),
};

TEST_LIST(training_tests, tests)
