#include "support/samples.h"

#include "formats/libsvm_data.h"
#include "svm/model.h"

static kiln_svm_params params_with(double c, double gamma, kiln_svm_precision precision)
{
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.c = c;
    params.gamma = gamma;
    params.precision = precision;
    return params;
}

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

static char *text_of(kiln_svm_model *model)
{
    kn_bytes text = {0};
    kn_libsvm_model_print(&text, &model->contents);
    kiln_svm_model_destroy(&model);
    return text.data;
}

static kiln_svm_model *train_optimally(const samples *set, kiln_svm_params params)
{
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_train(queue, &model, &set->data, set->labels, &params));
    require_optimal(model, set, params.c, params.eps);
    return model;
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
        for (size_t i = 0; i < (small_cases_only() ? 2 : KN_COUNT_OF(cases)); i++) {
            kiln_svm_model *model = train_text(cases[i].lines, params_with(cases[i].c, cases[i].gamma, *precision));
            assert_near(kiln_svm_model_fit(model, 0)->objective, cases[i].objective, cases[i].tolerance);
            kiln_svm_model_destroy(&model);
        }
    }
}

static void seeded_sets_are_solved_to_eps(void **state)
{
    (void)state;
    static const struct {
        size_t rows;
        size_t features;
        int classes;
        double c;
        double gamma;
    } cases[] = {{20, 35, 3, 2, 0.05}, {1500, 3, 2, 30, 2},     {700, 77, 4, 0.1, 0.02},
                 {900, 40, 2, 10, 3},  {400, 9, 17, 1000, 0.5}, {150, 2, 50, 1, 1}};
    for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(cases)); i++) {
        samples set = samples_create(i, cases[i].rows, cases[i].features, cases[i].classes);
        for (const kiln_svm_precision *precision = precisions(); *precision; precision++)
            free(text_of(train_optimally(&set, params_with(cases[i].c, cases[i].gamma, *precision))));
        samples_destroy(&set);
    }
}

static void small_caches_evict_and_still_reach_the_optimum(void **state)
{
    (void)state;
    samples set = small_cases_only() ? samples_create(1, 30, 2, 2) : samples_create(1, 900, 6, 4);
    static const uint64_t sizes[] = {0, 100000, 1200000};
    for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(sizes)); i++) {
        kiln_svm_params params = params_with(1, 0.5, KILN_SVM_PRECISION_AUTO);
        params.cache_bytes = sizes[i];
        free(text_of(train_optimally(&set, params)));
    }
    samples_destroy(&set);
}

static void a_wild_value_costs_the_other_rows_no_precision(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(2, 300, 40, 2);
    for (size_t i = 0; i < set.rows * set.features; i++)
        set.values[i] += 1e7;
    set.values[0] = 999999999999;
    free(text_of(train_optimally(&set, params_with(10, 0.1, KILN_SVM_PRECISION_AUTO))));
    samples_destroy(&set);
}

static void repeats_slices_and_every_form_of_the_data_give_the_same_bytes(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(3, 1300, 37, 3);
    kiln_svm_params params = params_with(4, KILN_SVM_GAMMA_AUTO, KILN_SVM_PRECISION_AUTO);
    params.cache_bytes = 3500000;
    float *floats = test_alloc(set.rows * set.features, sizeof *floats);
    kn_sparse sparse = {0};
    for (size_t i = 0; i < set.rows * set.features; i++) {
        floats[i] = (float)set.values[i];
        if (floats[i] != 0)
            kn_sparse_add(&sparse, (int32_t)(i % set.features + 1), set.values[i]);
        if ((i + 1) % set.features == 0)
            assert_ok(kn_sparse_end_row(&sparse));
    }
    const kiln_svm_data forms[] = {set.data, kiln_svm_dense(KILN_F32, floats, set.rows, set.features),
                                   kn_sparse_view(&sparse)};
    char *first = text_of(train_optimally(&set, params));
    for (size_t i = 0; i < KN_COUNT_OF(forms); i++) {
        kiln_svm_model *model = NULL;
        set_slice_elements(i == 1 ? 200000 : 0);
        assert_ok(kiln_svm_train(queue, &model, &forms[i], set.labels, &params));
        char *text = text_of(model);
        require(strcmp(text, first) == 0, "form %zu gave another model", i);
        free(text);
    }
    free(first);
    free(floats);
    kn_sparse_release(&sparse);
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

typedef struct watcher {
    double last;
    bool proceed;
} watcher;

static bool watch(void *user, double done)
{
    watcher *seen = user;
    require(done >= seen->last && done <= 1, "progress went from %g to %g", seen->last, done);
    seen->last = done;
    return seen->proceed;
}

static void progress_rises_to_one_and_can_cancel(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(4, 1200, 4, 2);
    watcher seen = {0, true};
    kiln_svm_params params = params_with(10, 2, KILN_SVM_PRECISION_AUTO);
    params.progress = watch;
    params.progress_user = &seen;
    free(text_of(train_optimally(&set, params)));
    assert_true(seen.last == 1);
    seen = (watcher){0, false};
    kiln_svm_model *model = NULL;
    assert_fails(kiln_svm_train(queue, &model, &set.data, set.labels, &params), KILN_ERR_CANCELLED, "cancelled");
    assert_null(model);
    samples_destroy(&set);
}

static void an_unreachable_eps_is_a_stall_and_not_convergence(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(5, 200, 4, 2);
    for (const kiln_svm_precision *precision = precisions(); *precision; precision++) {
        kiln_svm_params params = params_with(10, 1, *precision);
        params.eps = 1e-30;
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

static void bad_data_and_parameters_are_refused(void **state)
{
    (void)state;
    kiln_svm_model *model = NULL;
    double values[] = {1, 2, 3, 4};
    double labels[] = {1, 2};
    kiln_svm_data data = kiln_svm_dense(KILN_F64, values, 2, 2);
    kiln_svm_params params = params_with(0, 1, KILN_SVM_PRECISION_AUTO);
    assert_fails(kiln_svm_train(queue, &model, &data, labels, &params), KILN_ERR_INVALID_ARGUMENT, "C is 0");
    params = params_with(1, -0.5, KILN_SVM_PRECISION_AUTO);
    assert_fails(kiln_svm_train(queue, &model, &data, labels, &params), KILN_ERR_INVALID_ARGUMENT, "gamma is -0.5");
    assert_fails(kiln_svm_train(queue, &model, &data, (double[]){1, 2.5}, NULL), KILN_ERR_INVALID_ARGUMENT,
                 "label 2.5");
    values[3] = (double)NAN;
    assert_fails(kiln_svm_train(queue, &model, &data, labels, NULL), KILN_ERR_INVALID_ARGUMENT, "row 1, column 1");
    values[3] = 1e200;
    assert_fails(kiln_svm_train(queue, &model, &data, labels, NULL), KILN_ERR_UNSUPPORTED, "scale the data");
    data = kiln_svm_sparse(KILN_F64, values, (int32_t[]){0, 1, 1}, (uint64_t[]){0, 1, 3}, 2, 2);
    assert_fails(kiln_svm_train(queue, &model, &data, labels, NULL), KILN_ERR_INVALID_ARGUMENT, "columns must ascend");
    data.rows = 0;
    assert_fails(kiln_svm_train(queue, &model, &data, labels, NULL), KILN_ERR_INVALID_ARGUMENT, "no rows");

    samples set = samples_create(6, KILN_SVM_MAX_CLASSES + 1, 1, KILN_SVM_MAX_CLASSES + 1);
    assert_fails(kiln_svm_train(queue, &model, &set.data, set.labels, NULL), KILN_ERR_UNSUPPORTED,
                 "more than 4096 classes");
    assert_null(model);
    samples_destroy(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_hard_cases_reach_libsvms_objective),
        cmocka_unit_test(seeded_sets_are_solved_to_eps),
        cmocka_unit_test(small_caches_evict_and_still_reach_the_optimum),
        cmocka_unit_test(a_wild_value_costs_the_other_rows_no_precision),
        cmocka_unit_test(repeats_slices_and_every_form_of_the_data_give_the_same_bytes),
        cmocka_unit_test(classes_are_in_libsvms_order),
        cmocka_unit_test(progress_rises_to_one_and_can_cancel),
        cmocka_unit_test(an_unreachable_eps_is_a_stall_and_not_convergence),
        cmocka_unit_test(bad_data_and_parameters_are_refused),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
