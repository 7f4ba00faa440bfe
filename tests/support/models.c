#include "support/models.h"

#include "reference/optimality.h"

const kiln_svm_precision *precisions(void)
{
    static const kiln_svm_precision all[] = {KILN_SVM_PRECISION_DOUBLE, KILN_SVM_PRECISION_FLOAT_PAIRS,
                                             KILN_SVM_PRECISION_AUTO};
    static const kiln_svm_precision only_double[] = {KILN_SVM_PRECISION_DOUBLE, KILN_SVM_PRECISION_AUTO};
    if (!kiln_context_device(context)->has_double)
        return all + 1;
    return is_own_variant() ? all : only_double;
}

kiln_svm_precision precision_number(size_t turn)
{
    return precisions()[precisions()[1] ? turn % 2 : 0];
}

size_t sized(size_t full, size_t small)
{
    return small_cases_only() ? small : full;
}

kiln_svm_params params_for(kiln_svm_type type, kiln_svm_kernel kernel, size_t features)
{
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = type;
    params.kernel = kernel;
    params.gamma = (kernel == KILN_SVM_SIGMOID ? 0.25 : 1) / (double)features;
    params.coef0 = kernel == KILN_SVM_SIGMOID ? -0.25 : 0.5;
    params.nu = 0.4;
    return params;
}

kiln_svm_params params_with(double c, double gamma, kiln_svm_precision precision)
{
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.c = c;
    params.gamma = gamma;
    params.precision = precision;
    return params;
}

kiln_svm_model *trained(const samples *set, const kiln_svm_params *params)
{
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_train(queue, &model, &set->data, set->labels, params));
    return model;
}

kiln_svm_model *trained_optimally(const samples *set, const kiln_svm_params *params)
{
    kiln_svm_model *model = trained(set, params);
    describe_case("type %d, kernel %d, precision %d, %zu rows of %zu features", (int)params->type, (int)params->kernel,
                  (int)params->precision, set->rows, set->features);
    require_optimal(model, &set->data, set->labels, params);
    describe_case("%s", "");
    return model;
}

kiln_svm_model *parsed_model(const char *text)
{
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_model_parse(&model, text, strlen(text)));
    return model;
}

kiln_svm_predictor *predictor_for(const kiln_svm_model *model, kiln_svm_precision precision)
{
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = precision;
    kiln_svm_predictor *predictor = NULL;
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, &params));
    return predictor;
}

void discard(kiln_svm_model *model)
{
    kiln_svm_model_destroy(&model);
}

char *text_of(kiln_svm_model *model)
{
    size_t size = 0;
    assert_ok(kiln_svm_model_serialize(model, NULL, 0, &size));
    char *text = test_alloc(size + 1, 1);
    assert_ok(kiln_svm_model_serialize(model, text, size, &size));
    discard(model);
    return text;
}

void require_same_bytes(kiln_svm_model *model, kiln_svm_model *other)
{
    char *texts[] = {text_of(model), text_of(other)};
    require(strcmp(texts[0], texts[1]) == 0, "the models differ:\n%.300s\n\n%.300s", texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

static void require_decisions(const kiln_svm_model *model, feature_row row, const double *decisions, double tolerance)
{
    double expected[REFERENCE_PAIRS];
    tolerance *= fmax(1, reference_decisions(expected, &model->contents, row));
    for (size_t pair = 0; pair < model->info.pairs; pair++)
        require(fabs(decisions[pair] - expected[pair]) <= tolerance,
                "type %d, kernel %d: pair %zu has the decision %.9g, not %.9g", (int)model->info.type,
                (int)model->info.kernel, pair, decisions[pair], expected[pair]);
}

void require_same_solution(kiln_svm_model *model, kiln_svm_model *other, const samples *set)
{
    assert_int_equal(model->info.pairs, other->info.pairs);
    for (size_t pair = 0; pair < model->info.pairs; pair++) {
        double objective = kiln_svm_model_fit(other, pair)->objective;
        /* That of a nu-SVC is divided by the square of a margin, which is known only to eps. */
        double tolerance = model->info.type == KILN_SVM_NU_SVC ? 1e-4 : 1e-5;
        assert_near(kiln_svm_model_fit(model, pair)->objective, objective, tolerance * fabs(objective));
    }
    for (size_t row = 0; row < set->rows; row += 1 + set->rows / 50) {
        double decisions[REFERENCE_PAIRS];
        reference_decisions(decisions, &other->contents, row_of(&set->data, row));
        require_decisions(model, row_of(&set->data, row), decisions, 100 * FINE_EPS);
    }
    discard(model);
    discard(other);
}

void require_predictions(const kiln_svm_model *model, const samples *set, kiln_svm_precision precision)
{
    size_t pairs = model->info.pairs;
    kiln_svm_predictor *predictor = predictor_for(model, precision);
    double *labels = test_alloc(set->rows, sizeof *labels);
    double *decisions = test_alloc(set->rows * pairs, sizeof *decisions);
    assert_ok(kiln_svm_predict(predictor, labels, decisions, &set->data));
    for (size_t row = 0; row < set->rows; row++) {
        require_decisions(model, row_of(&set->data, row), decisions + row * pairs, 1e-5);
        assert_near(labels[row], reference_label(&model->contents, decisions + row * pairs), 0);
    }
    free(labels);
    free(decisions);
    kiln_svm_predictor_destroy(&predictor);
}
