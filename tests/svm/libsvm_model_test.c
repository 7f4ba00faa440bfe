/* LIBSVM's model files, and a model's arrays. */
#include "support/models.h"

#include "svm/model/model.h"

#include <locale.h>

static const char classifier[] = "svm_type c_svc\nkernel_type rbf\ngamma 0.10000000000000001\nnr_class 3\ntotal_sv 3\n"
                                 "rho 0.5 -1 2\nlabel 2 0 1\nprobA -1 -2 -3\nprobB 1 2 3\nnr_sv 1 0 2\nSV\n"
                                 "1 0.25 1:0.30000000000000004 \n-1 0 \n"
                                 "0 -0.10000000000000001 0:1e-30 7:123456789.125 \n";

static const char precomputed[] = "svm_type nu_svc\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 0\n"
                                  "label 1 -1\nnr_sv 1 1\nSV\n1 0:7 \n-1 0:2000000001 \n";

static const char one_class[] = "svm_type one_class\nkernel_type polynomial\ndegree 4\ngamma 0.5\ncoef0 -2\n"
                                "nr_class 2\ntotal_sv 1\nrho 1.5\nprob_density_marks -5 -4 -3 -2 -1 1 2 2 4 5\nSV\n"
                                "1 1:0.708333 \n";

static const char regression[] = "svm_type epsilon_svr\nkernel_type sigmoid\ngamma 0.25\ncoef0 1\nnr_class 2\n"
                                 "total_sv 2\nrho -3\nprobA 0.75\nSV\n2 1:1 \n-2 2:-1 \n";

static const char linear[] = "svm_type nu_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 1\nSV\n2 5:0.1 \n";

static const char constant[] = "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 1\ntotal_sv 0\nrho\nlabel 3\n"
                               "probA\nprobB\nnr_sv 0\nSV\n";

static const char *const every_kind[] = {classifier, precomputed, one_class, regression, linear, constant};

static void assert_is_written_as(const char *text, const char *clean)
{
    kiln_svm_model *model = parsed_model(text);
    char written[512] = "";
    size_t size = 0;
    assert_ok(kiln_svm_model_serialize(model, written, sizeof written - 1, &size));
    assert_string_equal(written, clean);
    assert_int_equal(size, strlen(clean));
    kiln_svm_model_destroy(&model);
}

static void assert_is_refused(const char *text, size_t size, const char *words)
{
    kiln_svm_model *model = NULL;
    assert_fails(kiln_svm_model_parse(&model, text, size), KILN_ERR_BAD_FORMAT, words);
    assert_null(model);
}

/* Valid until the next call. */
static const char *edited(const char *model, const char *old, const char *replacement)
{
    static char text[512];
    const char *at = strstr(model, old);
    require(at, "the model has no %s", old);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - model), model, replacement, at + strlen(old));
    return text;
}

static void every_kind_survives_a_round_trip(void **state)
{
    (void)state;
    for (size_t i = 0; i < KN_COUNT_OF(every_kind); i++)
        assert_is_written_as(every_kind[i], every_kind[i]);
}

static void a_comma_locale_gives_the_same_bytes(void **state)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8") && !setlocale(LC_ALL, "German_Germany"))
        skip_because("the locale de_DE.UTF-8 is not installed");
    every_kind_survives_a_round_trip(state);
    assert_non_null(setlocale(LC_ALL, "C"));
}

static void other_writers_habits_change_nothing(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {classifier, "nr_class 3\ntotal_sv 3\nrho 0.5 -1 2\n",
         "# a comment\r\nrho 5.0E-1 -1.0 2\r\n\r\ntotal_sv 3\r\nnr_class 3\r\n"},
        {classifier, "svm_type", "\xEF\xBB\xBFsvm_type"},
        {classifier, "0:1e-30 7:123456789.125 ", "7:1.23456789125E8\t0:1.0e-030"},
        {precomputed, "0:7 ", "0:7.0"},
        {linear, "nr_class", "degree 3\ngamma 0.5\ncoef0 0\nnr_class"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        assert_is_written_as(edited(cases[i][0], cases[i][1], cases[i][2]), cases[i][0]);
}

static void a_model_cut_anywhere_is_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < KN_COUNT_OF(every_kind); i++) {
        /* With no vectors, a model is whole at "SV". */
        size_t whole = strlen(every_kind[i]) - (every_kind[i] == constant);
        for (size_t size = 0; size < whole; size++)
            assert_is_refused(every_kind[i], size, "model:");
    }
}

static void a_broken_model_gets_its_place_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {classifier, "c_svc", "svc", "model:1:10: \"svc\" is no svm_type"},
        {classifier, "rbf", "laplace", "model:2:13: \"laplace\" is no kernel_type"},
        {classifier, "gamma", "sigma", "model:3:1: \"sigma\" is not a key"},
        {classifier, "rho 0.5 -1 2", "rho 0.5 -1", "model:6:4: rho has 2 values, but needs 3"},
        {classifier, "rho 0.5", "rho nan", "model:6:5: \"nan\" is not a finite number"},
        {classifier, "total_sv 3", "total_sv 4", "model:5:9: total_sv is 4, but nr_sv adds up to 3"},
        {classifier, "nr_class 3", "nr_class 4097", "model:4:10: \"4097\" is not a whole number from 1 to 4096"},
        {classifier, "nr_class 3", "nr_class 4096", "rho has 3 values, but needs 8386560"},
        {classifier, "label 2 0 1\n", "", "model:10:3: the header has no label"},
        {classifier, "label 2 0 1", "label 2 0 2", "model:7:11: \"2\" is the label of two classes"},
        {classifier, "probB 1 2 3\n", "", "the header has no probB"},
        {classifier, "SV\n", "gamma 1\nSV\n", "model:11:1: \"gamma\" is already on line 3"},
        {classifier, "SV\n", "SV ", "model:11:4: \"1\" follows \"SV\""},
        {classifier, "gamma 0.1", "gamma -0.1", "model:3:6: gamma is negative"},
        {classifier, "-1 0 \n", "-1 0 \n1 1\n", "model:15:1: more support vectors than total_sv"},
        {classifier, "1 0.25 1:", "1 1:", "as a coefficient must be"},
        {precomputed, "0:7", "0:0", "model:9:5: \"0\" is not a whole number from 1"},
        {precomputed, "0:7", "0:1.5", "model:9:5: \"1.5\" is not a whole number from 1"},
        {precomputed, "0:7", "0:3e9", "as a serial number must be"},
        {precomputed, "0:7", "1:7", "model:9:3: \"1:7\" is not 0:serial"},
        {precomputed, "0:7", "0:7 1:2", "model:9:7: \"1:2\" follows 0:serial"},
        {precomputed, "0:7", "", "model:9:4: 0:serial is missing"},
        {one_class, "degree 4\n", "", "the header has no degree"},
        {one_class, "degree 4", "degree -1", "as degree must be"},
        {one_class, "coef0 -2\n", "", "the header has no coef0"},
        {one_class, " 4 5", " 4", "prob_density_marks has 9 values, but needs 10"},
        {one_class, " 4 5", " 5 4", "model:9:19: prob_density_marks do not ascend"},
        {regression, "nr_class 2", "nr_class 3", "model:5:9: nr_class is 3, but must be 2 for epsilon_svr"},
        {regression, "probA 0.75", "probA -1", "model:8:6: probA, the scale of the errors, is negative"},
        {regression, "total_sv 2", "total_sv 2000000000", "truncated: it has 2 of 2000000000 support vectors"},
        {constant, "total_sv 0", "total_sv 1", "total_sv must be 0 where nr_class is 1"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        const char *text = edited(cases[i][0], cases[i][1], cases[i][2]);
        assert_is_refused(text, strlen(text), cases[i][3]);
    }
}

static void each_type_is_described(void **state)
{
    (void)state;
    kiln_svm_model *models[] = {parsed_model(classifier), parsed_model(one_class), parsed_model(regression),
                                parsed_model(linear), NULL};
    const kiln_svm_model_info *info = kiln_svm_model_describe(models[0]);
    assert_true(info->type == KILN_SVM_C_SVC && info->kernel == KILN_SVM_RBF && info->gamma == 0.1);
    assert_true(info->classes == 3 && info->pairs == 3 && info->support_vectors == 3 && info->labels[0] == 2);
    assert_true(info->has_probabilities && isnan(info->laplace_scale));
    info = kiln_svm_model_describe(models[1]);
    assert_true(info->type == KILN_SVM_ONE_CLASS && info->degree == 4 && info->coef0 == -2);
    assert_true(info->has_probabilities && info->labels[0] == 1 && info->labels[1] == -1);
    info = kiln_svm_model_describe(models[2]);
    assert_true(!info->has_probabilities && info->laplace_scale == 0.75 && !info->labels && info->pairs == 1);
    info = kiln_svm_model_describe(models[3]);
    assert_true(info->type == KILN_SVM_NU_SVR && info->kernel == KILN_SVM_LINEAR && isnan(info->laplace_scale));
    for (size_t i = 0; models[i]; i++)
        kiln_svm_model_destroy(&models[i]);
}

static void serializing_gives_the_size_and_stays_within_the_capacity(void **state)
{
    (void)state;
    kiln_svm_model *model = parsed_model(linear);
    char bytes[sizeof linear] = "";
    size_t size = 0;
    assert_ok(kiln_svm_model_serialize(model, NULL, 0, &size));
    assert_int_equal(size, strlen(linear));
    assert_fails(kiln_svm_model_serialize(model, bytes, size - 1, &size), KILN_ERR_INVALID_ARGUMENT, "the model needs");
    assert_true(size == strlen(linear) && bytes[0] == '\0');
    bytes[size] = '!';
    assert_ok(kiln_svm_model_serialize(model, bytes, size, &size));
    assert_true(memcmp(bytes, linear, size) == 0 && bytes[size] == '!');
    assert_fails(kiln_svm_model_serialize(model, NULL, 1, &size), KILN_ERR_INVALID_ARGUMENT, "bytes is NULL");
    kiln_svm_model_destroy(&model);
    assert_fails(kiln_svm_model_parse(&model, NULL, 1), KILN_ERR_INVALID_ARGUMENT, "bytes is NULL");
}

static void a_vector_too_long_to_be_loaded_is_not_saved(void **state)
{
    (void)state;
    kiln_svm_model *model = parsed_model(linear);
    kn_sparse *vectors = &model->contents.vectors;
    kn_sparse_release(vectors);
    for (int32_t i = 0; i <= KN_MAX_LINE_BYTES / (int32_t)strlen("1000000000:-1.2345678901234567e-100 "); i++)
        kn_sparse_add(vectors, 1000000000 + i, -1.2345678901234567e-100);
    assert_ok(kn_sparse_end_row(vectors));
    size_t size = 0;
    assert_fails(kiln_svm_model_serialize(model, NULL, 0, &size), KILN_ERR_UNSUPPORTED, "the limit of 256 MiB");
    kiln_svm_model_destroy(&model);
}

static void a_model_made_from_arrays_gives_the_same_file(void **state)
{
    (void)state;
    static const char scaled[] = "kiln_svm_model 1\nx\n0 1\n2 -1 4\nlibsvm\nsvm_type nu_svr\nkernel_type linear\n"
                                 "nr_class 2\ntotal_sv 1\nrho 1\nSV\n2 2:0 3:1 \n";
    for (size_t i = 0; i <= KN_COUNT_OF(every_kind); i++) {
        const char *text = i < KN_COUNT_OF(every_kind) ? every_kind[i] : scaled;
        kiln_svm_model *model = parsed_model(text);
        kiln_svm_model *copy = NULL;
        assert_null(kiln_svm_model_arrays(model)->rows);
        assert_ok(kiln_svm_model_create(&copy, kiln_svm_model_arrays(model), kiln_svm_model_scaling(model)));
        kiln_svm_model_destroy(&model);
        char *written = text_of(copy);
        assert_string_equal(written, text);
        free(written);
    }
}

static const float dense_vectors[4][2] = {{1, 0}, {0, 2}, {3, 4}, {5, 6}};

/* Three classes with the linear kernel, which have 1, 2 and 1 support vectors. */
static kiln_svm_arrays three_classes(kiln_svm_data *vectors)
{
    static const int32_t labels[] = {7, 8, 9};
    static const uint64_t sizes[] = {1, 2, 1};
    static const uint64_t rows[] = {5, 0, 9, 2};
    static const double coefficients[] = {1, 2, -1, 10, -2, 20, -3, -30};
    static const double rho[] = {0.5, 0, -1};
    *vectors = kiln_svm_dense(KILN_F32, dense_vectors, 4, 2);
    kiln_svm_arrays arrays = KILN_SVM_ARRAYS_INIT;
    arrays.kernel = KILN_SVM_LINEAR;
    arrays.classes = 3;
    arrays.labels = labels;
    arrays.class_sizes = sizes;
    arrays.vectors = vectors;
    arrays.coefficients = coefficients;
    arrays.rho = rho;
    arrays.rows = rows;
    return arrays;
}

static void dense_arrays_make_a_model_whose_weights_go_by_pair(void **state)
{
    (void)state;
    static const double expected[3][4] = {{0, -5, -10, 0}, {0, -13, -18, 0}, {0, -90, -80, 0}};
    kiln_svm_data vectors;
    const kiln_svm_arrays arrays = three_classes(&vectors);
    kiln_svm_model *model = NULL;
    double weights[4];
    assert_ok(kiln_svm_model_create(&model, &arrays, NULL));
    assert_memory_equal(kiln_svm_model_arrays(model)->rows, arrays.rows, 4 * sizeof *arrays.rows);
    assert_null(kiln_svm_model_fit(model, 0));
    for (size_t pair = 0; pair < 3; pair++) {
        assert_ok(kiln_svm_model_weights(model, weights, 4, pair));
        assert_memory_equal(weights, expected[pair], sizeof weights);
    }
    assert_fails(kiln_svm_model_weights(model, weights, 4, 3), KILN_ERR_INVALID_ARGUMENT, "pair is 3");
    assert_fails(kiln_svm_model_weights(model, weights, 2, 0), KILN_ERR_INVALID_ARGUMENT, "the model needs 3");
    char *written = text_of(model);
    assert_non_null(strstr(written, "label 7 8 9\nnr_sv 1 2 1\nSV\n1 2 1:1 \n-1 10 2:2 \n"));
    free(written);
    model = parsed_model(regression);
    assert_fails(kiln_svm_model_weights(model, weights, 4, 0), KILN_ERR_INVALID_ARGUMENT, "only the linear one");
    kiln_svm_model_destroy(&model);
}

static void expect_arrays_refused(const kiln_svm_arrays *arrays, const char *words)
{
    kiln_svm_model *model = NULL;
    assert_fails(kiln_svm_model_create(&model, arrays, NULL), KILN_ERR_INVALID_ARGUMENT, words);
    assert_null(model);
}

#define EXPECT_REFUSED_WITH(change, words)                \
    do {                                                  \
        kiln_svm_data vectors;                            \
        kiln_svm_arrays arrays = three_classes(&vectors); \
        (change);                                         \
        expect_arrays_refused(&arrays, words);            \
    } while (0)

static void arrays_that_no_file_could_hold_are_refused(void **state)
{
    (void)state;
    static const double numbers[KILN_SVM_DENSITY_MARKS] = {-1, -2, 0, HUGE_VAL};
    static const double falling[KILN_SVM_DENSITY_MARKS] = {1};
    static const int32_t twins[] = {7, 8, 7};
    static const uint64_t wrapping[] = {UINT64_MAX, 2, 3};
    EXPECT_REFUSED_WITH(arrays.type = (kiln_svm_type)5, "5 is no type");
    EXPECT_REFUSED_WITH(arrays.kernel = (kiln_svm_kernel)5, "5 is no kernel");
    EXPECT_REFUSED_WITH((arrays.kernel = KILN_SVM_POLYNOMIAL, arrays.degree = -1), "degree is -1");
    EXPECT_REFUSED_WITH((arrays.kernel = KILN_SVM_RBF, arrays.gamma = -1), "gamma is -1");
    EXPECT_REFUSED_WITH((arrays.kernel = KILN_SVM_SIGMOID, arrays.coef0 = HUGE_VAL), "coef0 is inf");
    EXPECT_REFUSED_WITH(arrays.kernel = KILN_SVM_PRECOMPUTED, "vector 0 must hold just a whole serial number");
    EXPECT_REFUSED_WITH(arrays.type = KILN_SVM_NU_SVR, "3 classes");
    EXPECT_REFUSED_WITH(arrays.classes = 0, "0 classes");
    EXPECT_REFUSED_WITH(arrays.classes = 1, "0 for a single class");
    EXPECT_REFUSED_WITH(arrays.vectors = NULL, "vectors is NULL");
    EXPECT_REFUSED_WITH(vectors = kiln_svm_dense(KILN_F64, numbers, 4, 1), "row 3, column 0");
    EXPECT_REFUSED_WITH(arrays.labels = NULL, "needs labels");
    EXPECT_REFUSED_WITH(arrays.labels = twins, "7 is the label of two classes");
    EXPECT_REFUSED_WITH(arrays.class_sizes = wrapping, "do not add up");
    EXPECT_REFUSED_WITH(arrays.coefficients = numbers, "coefficients[3] is inf");
    EXPECT_REFUSED_WITH(arrays.rho = NULL, "rho is NULL");
    EXPECT_REFUSED_WITH(arrays.probability_a = numbers, "probability_b is NULL");
    EXPECT_REFUSED_WITH((arrays.type = KILN_SVM_NU_SVR, arrays.classes = 2, arrays.probability_a = numbers),
                        "negative");
    EXPECT_REFUSED_WITH((arrays.type = KILN_SVM_ONE_CLASS, arrays.classes = 2, arrays.density_marks = falling),
                        "ascend");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_survives_a_round_trip),
        cmocka_unit_test(other_writers_habits_change_nothing),
        cmocka_unit_test(a_model_cut_anywhere_is_refused),
        cmocka_unit_test(a_broken_model_gets_its_place_and_cause),
        cmocka_unit_test(each_type_is_described),
        cmocka_unit_test(serializing_gives_the_size_and_stays_within_the_capacity),
        cmocka_unit_test(a_vector_too_long_to_be_loaded_is_not_saved),
        cmocka_unit_test(a_comma_locale_gives_the_same_bytes),
        cmocka_unit_test(a_model_made_from_arrays_gives_the_same_file),
        cmocka_unit_test(dense_arrays_make_a_model_whose_weights_go_by_pair),
        cmocka_unit_test(arrays_that_no_file_could_hold_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
