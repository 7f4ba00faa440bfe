#include "results.h"
#include "support/input.h"

#include "base/arith.h"

#include <math.h>
#include <string.h>

kiln_status cli_model_load(kiln_svm_model **model, const char *path)
{
    static const char nameless[] = "model"; /* what the library's messages call bytes in memory */
    kn_bytes text;
    kiln_status status = cli_input_load(&text, path);
    if (status == KILN_OK) {
        status = kiln_svm_model_parse(model, text.data, text.size);
        if (status != KILN_OK && strncmp(kiln_last_error(), nameless, strlen(nameless)) == 0)
            kn_set_error("%s%s", cli_input_name(path), kiln_last_error() + strlen(nameless));
    }
    free(text.data);
    return status;
}

const char *cli_label_text(const kiln_svm_model *model, double label, kn_number_text *number)
{
    const char *name = kiln_svm_model_class_name(model, label);
    if (!name)
        *number = kn_number(label);
    return name ? name : number->text;
}

/* A self-contained model gives the same classes in every kind of output. */
bool cli_goes_by_probability(const kiln_svm_model_info *info, cli_outputs outputs)
{
    return info->has_probabilities && (outputs.probabilities || info->scales || info->columns > 0);
}

static kiln_status predict(cli_results *results, kiln_svm_predictor *predictor, const kiln_svm_data *data,
                           cli_outputs outputs)
{
    const kiln_svm_model_info *info = results->info;
    bool by_probability = cli_goes_by_probability(info, outputs);
    bool wants_auc = outputs.report && !kiln_svm_is_regression(info->type) && info->classes <= CLI_MOST_AUC_CLASSES;
    KILN_TRY(KN_NEW(results->predictions, data->rows));
    if (by_probability && (outputs.probabilities || wants_auc))
        KILN_TRY(KN_NEW(results->probabilities, kn_saturating_mul(data->rows, info->classes)));
    if (outputs.decisions || (wants_auc && !by_probability))
        KILN_TRY(KN_NEW(results->decisions, kn_saturating_mul(data->rows, info->pairs)));
    if (results->decisions || !by_probability)
        KILN_TRY(kiln_svm_predict(predictor, results->predictions, results->decisions, data));
    return by_probability
               ? kiln_svm_predict_probabilities(predictor, results->predictions, results->probabilities, data)
               : KILN_OK;
}

static kiln_status compute(cli_results *results, kiln_queue *queue, const kiln_svm_model *model,
                           const kiln_svm_data *data, const kiln_svm_predictor_params *params, cli_outputs outputs)
{
    cli_results_release(results);
    *results = (cli_results){.model = model, .info = kiln_svm_model_describe(model), .rows = (size_t)data->rows};
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(queue, &predictor, model, params));
    kiln_status status = predict(results, predictor, data, outputs);
    kiln_svm_predictor_destroy(&predictor);
    return status;
}

kiln_status cli_results_compute(cli_results *results, cli_failover *devices, const kiln_svm_model *model,
                                const kiln_svm_data *data, const kiln_svm_predictor_params *params, cli_outputs outputs)
{
    CLI_TRY_ON(devices, compute(results, devices->queues[0], model, data, params, outputs));
    return KILN_OK;
}

static void move_row(double *values, size_t width, size_t to, size_t from)
{
    if (values)
        memmove(values + to * width, values + from * width, width * sizeof *values);
}

void cli_results_keep_labelled(cli_results *results, double *labels)
{
    size_t kept = 0;
    for (size_t row = 0; row < results->rows; row++) {
        if (isnan(labels[row]))
            continue;
        move_row(results->predictions, 1, kept, row);
        move_row(results->probabilities, results->info->classes, kept, row);
        move_row(results->decisions, results->info->pairs, kept, row);
        labels[kept++] = labels[row];
    }
    results->rows = kept;
}

void cli_results_release(cli_results *results)
{
    free(results->predictions);
    free(results->probabilities);
    free(results->decisions);
    memset(results, 0, sizeof *results);
}
