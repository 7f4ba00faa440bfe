#include "results.h"
#include "auc.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

/* A self-contained model gives the same classes in every kind of output. */
bool cli_goes_by_probability(const kiln_svm_model_info *info, cli_wishes wishes)
{
    return info->has_probabilities && (wishes.probabilities || info->scales || info->columns > 0);
}

static kiln_status predict(cli_results *results, kiln_svm_predictor *predictor, const kiln_svm_data *data,
                           cli_wishes wishes)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(results->model);
    bool by_probability = cli_goes_by_probability(info, wishes);
    bool wants_auc = wishes.report && !kiln_svm_is_regression(info->type) && info->classes <= CLI_MOST_AUC_CLASSES;
    KILN_TRY(KN_NEW(results->predictions, data->rows));
    if (by_probability && (wishes.probabilities || wants_auc))
        KILN_TRY(KN_NEW(results->probabilities, kn_saturating_mul(data->rows, info->classes)));
    if (wishes.decisions || (wants_auc && !by_probability))
        KILN_TRY(KN_NEW(results->decisions, kn_saturating_mul(data->rows, info->pairs)));
    if (results->decisions || !by_probability)
        KILN_TRY(kiln_svm_predict(predictor, results->predictions, results->decisions, data));
    return by_probability
               ? kiln_svm_predict_probabilities(predictor, results->predictions, results->probabilities, data)
               : KILN_OK;
}

kiln_status cli_results_compute(cli_results *results, kiln_queue *queue, const kiln_svm_model *model,
                                const kiln_svm_data *data, const kiln_svm_predictor_params *params, cli_wishes wishes)
{
    *results = (cli_results){.model = model, .rows = (size_t)data->rows};
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(queue, &predictor, model, params));
    kiln_status status = predict(results, predictor, data, wishes);
    kiln_svm_predictor_destroy(&predictor);
    return status;
}

static void move_row(double *values, size_t width, size_t to, size_t from)
{
    if (values)
        memmove(values + to * width, values + from * width, width * sizeof *values);
}

void cli_results_keep_labelled(cli_results *results, double *labels)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(results->model);
    size_t kept = 0;
    for (size_t row = 0; row < results->rows; row++) {
        if (isnan(labels[row]))
            continue;
        move_row(results->predictions, 1, kept, row);
        move_row(results->probabilities, info->classes, kept, row);
        move_row(results->decisions, info->pairs, kept, row);
        labels[kept++] = labels[row];
    }
    results->rows = kept;
}

void cli_results_release(cli_results *results)
{
    free(results->predictions);
    free(results->probabilities);
    free(results->decisions);
    *results = (cli_results){0};
}
