/* Prediction from tensors on the device, beside prediction from host memory. */
#include "svm/lists.h"

#include "support/numbers.h"
#include "support/views.h"

/* `values` are decisions, or probabilities. */
typedef struct answers {
    double *labels;
    double *values;
} answers;

typedef struct request {
    kiln_svm_predictor *predictor;
    const samples *set;
    size_t width; /* of the values */
    bool probabilities;
    kiln_type label_type;
} request;

static answers from_host(const request *asked)
{
    answers got = {test_alloc(asked->set->rows, sizeof(double)),
                   test_alloc(asked->set->rows * asked->width, sizeof(double))};
    assert_ok((asked->probabilities ? kiln_svm_predict_probabilities
                                    : kiln_svm_predict)(asked->predictor, got.labels, got.values, &asked->set->data));
    return got;
}

static double *take_numbers(view *from)
{
    void *elements = view_read(from);
    double *numbers = numbers_from(from->tensor.type, elements, from->count);
    free(elements);
    view_destroy(from);
    return numbers;
}

static answers from_tensors(const request *asked, layout kind)
{
    rng random = {asked->set->rows};
    int64_t rows = (int64_t)asked->set->rows;
    void *floats = values_from(KILN_F32, asked->set->values, asked->set->rows * asked->set->features);
    view in = view_create(KILN_F32, (shape){2, {rows, (int64_t)asked->set->features}}, kind, &random, floats);
    view labels = view_create(asked->label_type, (shape){1, {rows}}, kind, &random, NULL);
    view values = view_create(KILN_F32, (shape){2, {rows, (int64_t)asked->width}}, kind, &random, NULL);
    assert_ok((asked->probabilities ? kiln_svm_predict_tensor_probabilities : kiln_svm_predict_tensor)(
        asked->predictor, &labels.tensor, &values.tensor, &in.tensor));
    answers got = {take_numbers(&labels), take_numbers(&values)};
    view_destroy(&in);
    free(floats);
    return got;
}

static void release(answers *got)
{
    free(got->labels);
    free(got->values);
}

static void require_alike(const double *got, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_near(got[i], expected[i], 1e-5 * fmax(1, fabs(expected[i])));
}

static void require_same_answers(const kiln_svm_model *model, const samples *set, size_t case_number)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    request asked = {.predictor = predictor_for(model, precision_number(case_number)), .set = set};
    asked.label_type = case_number % 2 && info->labels ? KILN_I32 : KILN_F32;
    for (size_t i = 0; i <= info->has_probabilities; i++) {
        asked.probabilities = i;
        asked.width = i ? info->classes : info->pairs;
        answers expected = from_host(&asked);
        answers got = from_tensors(&asked, (layout)(SCATTERED - (case_number + i) % LAYOUT_COUNT));
        require_alike(got.labels, expected.labels, set->rows);
        require_alike(got.values, expected.values, set->rows * asked.width);
        release(&expected);
        release(&got);
    }
    kiln_svm_predictor_destroy(&asked.predictor);
}

static void tensors_in_any_layout_get_the_hosts_answers(void **state)
{
    (void)state;
    static const size_t features[][2] = {{4, 4}, {40, 47}, {5, 3}, {45, 45}, {6, 9}, {50, 33}, {3, 3}};
    for (size_t i = 0; i < sized(KN_COUNT_OF(features), 1); i++) {
        kiln_svm_type type = (kiln_svm_type)(i % 5);
        samples set = samples_for(type, i, sized(90, 7), features[i][0]);
        /* The later models lack a feature among those that they have. */
        for (size_t row = 0; i >= 3 && row < set.rows; row++)
            set.values[row * set.features + 1] = 0;
        samples fresh = samples_for(type, 9, sized(67, 3), features[i][1]);
        kiln_svm_params params = params_for(type, (kiln_svm_kernel)((i + 2) % 4), set.features);
        params.probability = true;
        kiln_svm_model *model = trained(&set, &params);
        require_same_answers(model, &fresh, i);
        discard(model);
        samples_destroy(&set);
        samples_destroy(&fresh);
    }
}

static void sparse_and_precomputed_models_take_tensors_too(void **state)
{
    (void)state;
    skip_if_small();
    samples dense = samples_for(KILN_SVM_C_SVC, 1, 50, 300);
    samples sets[] = {samples_scattered(KILN_SVM_C_SVC, 2, 120, 100000, 12, false),
                      samples_precomputed(&dense, &dense, false)};
    for (size_t i = 0; i < KN_COUNT_OF(sets); i++) {
        kiln_svm_params params = params_for(KILN_SVM_C_SVC, i ? KILN_SVM_PRECOMPUTED : KILN_SVM_RBF, 50);
        kiln_svm_model *model = trained(&sets[i], &params);
        require_same_answers(model, i ? &sets[i] : &dense, i);
        discard(model);
        samples_destroy(&sets[i]);
    }
    samples_destroy(&dense);
}

/* A GPU shares such a row among a whole work-group. The first model is sparse, and the second dense. */
static void long_rows_get_the_hosts_answers(void **state)
{
    (void)state;
    size_t columns = sized(9001, 301);
    samples fresh = samples_for(KILN_SVM_C_SVC, 1, 3, columns);
    for (size_t i = 0; i < fresh.rows * columns; i += 3)
        fresh.values[i] = 0;
    samples sets[] = {samples_scattered(KILN_SVM_C_SVC, 2, sized(60, 18), columns + 9, sized(12, 3), false),
                      samples_for(KILN_SVM_C_SVC, 3, 9, columns - 9)};
    for (size_t i = 0; i < sized(KN_COUNT_OF(sets), 1); i++) {
        kiln_svm_params params = params_for(KILN_SVM_C_SVC, KILN_SVM_RBF, columns);
        kiln_svm_model *model = trained(&sets[i], &params);
        require_same_answers(model, &fresh, i);
        discard(model);
    }
    samples_destroy(&sets[0]);
    samples_destroy(&sets[1]);
    samples_destroy(&fresh);
}

static void a_tensor_of_many_batches_gets_the_hosts_answers(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_C_SVC, 1, 60, 3);
    samples many = samples_for(KILN_SVM_C_SVC, 2, 4097, 3);
    kiln_svm_model *model = trained(&set, NULL);
    set_slice_elements(50000);
    require_same_answers(model, &many, 0);
    set_slice_elements(0);
    discard(model);
    samples_destroy(&set);
    samples_destroy(&many);
}

static void a_row_that_is_not_finite_spoils_only_its_own_answers(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_svm_kernel kernel = KILN_SVM_LINEAR; kernel <= KILN_SVM_SIGMOID; kernel++) {
        samples set = samples_for(KILN_SVM_C_SVC, 1, 40, 4);
        samples fresh = samples_for(KILN_SVM_C_SVC, 2, 9, 5);
        kiln_svm_params params = params_for(KILN_SVM_C_SVC, kernel, set.features);
        params.probability = true;
        kiln_svm_model *model = trained(&set, &params);
        request asked = {predictor_for(model, precision_number(kernel)), &fresh, 3, kernel % 2,
                         kernel < 2 ? KILN_I32 : KILN_F32};
        answers clean = from_host(&asked);
        fresh.values[0 * fresh.features + 1] = (double)NAN;
        fresh.values[1 * fresh.features + 2] = -HUGE_VAL;
        fresh.values[2 * fresh.features + 4] = HUGE_VAL; /* a feature that the model lacks */
        answers got = from_tensors(&asked, DENSE);
        for (size_t i = 0; i < 3 * asked.width; i++) {
            double label = got.labels[i / asked.width];
            require(isnan(got.values[i]) && (asked.label_type == KILN_I32 ? label == INT32_MIN : isnan(label)),
                    "kernel %d: row %zu has the label %g and the value %g", (int)kernel, i / asked.width, label,
                    got.values[i]);
        }
        require_alike(got.labels + 3, clean.labels + 3, fresh.rows - 3);
        require_alike(got.values + 3 * asked.width, clean.values + 3 * asked.width, (fresh.rows - 3) * asked.width);
        release(&clean);
        release(&got);
        kiln_svm_predictor_destroy(&asked.predictor);
        discard(model);
        samples_destroy(&set);
        samples_destroy(&fresh);
    }
}

/* Kernel values near 1e7 cancel down to about 1, which floats cannot follow. */
static void a_model_of_unscaled_data_gives_exact_decisions_on_tensors(void **state)
{
    (void)state;
    enum {
        ROWS = 8
    };
    static const char text[] = "svm_type c_svc\nkernel_type polynomial\ndegree 2\ngamma 1\ncoef0 0\nnr_class 2\n"
                               "total_sv 2\nrho 2315.25\nlabel 1 -1\nnr_sv 1 1\nSV\n1 1:52.504\n-1 1:52.496\n";
    kiln_svm_model *model = parsed_model(text);
    double latitudes[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        latitudes[row] = 52.5 + ((double)row - 3.5) / 1024;
    samples set = {.rows = ROWS, .features = 1, .values = latitudes};
    request asked = {predictor_for(model, precision_number(0)), &set, 1, false, KILN_I32};
    answers got = from_tensors(&asked, SCATTERED);
    for (size_t row = 0; row < ROWS; row++) {
        double decision = (52.504 * 52.504 - 52.496 * 52.496) * latitudes[row] * latitudes[row] - 2315.25;
        assert_near(got.values[row], decision, 1e-5);
        assert_near(got.labels[row], row < ROWS / 2 ? -1 : 1, 0);
    }
    release(&got);
    kiln_svm_predictor_destroy(&asked.predictor);
    kiln_svm_model_destroy(&model);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(a_model_of_unscaled_data_gives_exact_decisions_on_tensors),
    cmocka_unit_test(tensors_in_any_layout_get_the_hosts_answers),
    cmocka_unit_test(sparse_and_precomputed_models_take_tensors_too),
    cmocka_unit_test(long_rows_get_the_hosts_answers),
    cmocka_unit_test(a_tensor_of_many_batches_gets_the_hosts_answers),
    cmocka_unit_test(a_row_that_is_not_finite_spoils_only_its_own_answers),
};

TEST_LIST(tensor_tests, tests)
