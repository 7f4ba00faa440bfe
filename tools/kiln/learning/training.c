#include "training.h"
#include "support/input.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>

kiln_status cli_training_check_output(const cli_training *training, const char *path, const char *other_output)
{
    const char *others[] = {training->data_path, training->run.labels_path,  training->weights_path,
                            training->test_path, training->test_labels_path, other_output};
    return cli_check_output(path, others, KN_COUNT_OF(others));
}

kiln_status cli_training_resolve_model_path(cli_training *training, const char **path)
{
    if (!*path) {
        KILN_TRY(cli_output_name(&training->default_model_path, training->data_path, ".model"));
        *path = training->default_model_path;
    }
    return cli_training_check_output(training, *path, NULL);
}

static kiln_status find_weighted_classes(cli_training *training)
{
    const cli_keyed_number *keys = (const void *)training->class_keys.data;
    const cli_table *table = &training->samples.table;
    const kiln_svm_column *named = cli_table_named_label(table);
    for (size_t i = 0; i < training->params.class_weight_count; i++) {
        double *label = &training->class_weights[i].label;
        size_t place = 0;
        if (named)
            KILN_TRY(cli_find_value(&place, &table->values[named - table->schema.columns], named, keys[i].key));
        *label = (double)place + 1;
        if (named ? *label > (double)named->value_count
                  : !cli_parse_numbers(label, 1, keys[i].key) || !cli_is_class_label(*label))
            return KN_INVALID("-w must be joined to a class's %s, not \"-w%s\"", named ? "name" : "label, as in -w1 5",
                              keys[i].key);
    }
    return KILN_OK;
}

kiln_status cli_training_load(cli_training *training, cli_labels labels)
{
    const char *name = cli_input_name(training->data_path);
    const cli_svm_run *run = &training->run;
    cli_samples *samples = &training->samples;
    KILN_TRY(cli_samples_load(samples, &(cli_samples_request){training->data_path, run->labels_path, labels,
                                                              &run->sheet, .quiet = run->quiet}));
    if (samples->data.rows == 0)
        return KN_INVALID("%s has no samples", name);
    if (!samples->labels && (training->params.type != KILN_SVM_ONE_CLASS || training->folds > 0))
        return samples->is_sheet ? KN_INVALID("only a one-class model can do without a label column")
                                 : KN_INVALID("%s is a .npy file; give its labels with --labels Y.npy", name);
    KILN_TRY(find_weighted_classes(training));
    if (training->weights_path)
        KILN_TRY(cli_samples_load_weights(samples, &training->sample_weights, training->weights_path));
    training->params.sample_weights = training->sample_weights;
    return KILN_OK;
}

static bool has_label(const cli_samples *samples, double label)
{
    for (uint64_t row = 0; row < samples->data.rows; row++)
        if (samples->labels[row] == label)
            return true;
    return false;
}

static void warn_of_idle_class_weights(const cli_training *training)
{
    const kiln_svm_params *params = &training->params;
    if (params->class_weight_count > 0 && params->type != KILN_SVM_C_SVC) {
        cli_warn("-w has an effect only with -s 0");
        return;
    }
    for (size_t i = 0; i < params->class_weight_count; i++)
        if (!has_label(&training->samples, params->class_weights[i].label))
            cli_warn("-w names the label %.0f, which no sample has", params->class_weights[i].label);
}

static void warn_of_one_class(const cli_training *training)
{
    const double *labels = training->samples.labels;
    const double *first = NULL;
    for (uint64_t row = 0; row < training->samples.data.rows; row++) {
        if (training->sample_weights && training->sample_weights[row] == 0)
            continue;
        if (first && labels[row] != *first)
            return;
        first = &labels[row];
    }
    if (!first)
        return;
    const kiln_svm_column *named = cli_table_named_label(&training->samples.table);
    cli_warn("the training data has only one class, so the model always predicts %s",
             named ? kn_quote(named->values[(size_t)*first - 1]).text : kn_number(*first).text);
}

kiln_status cli_training_start(cli_training *training, kiln_queue **queue)
{
    KILN_TRY(cli_svm_start_reading(&training->run));
    KILN_TRY(cli_training_load(training, kiln_svm_is_classifier(training->params.type) ? CLI_LABELS_CLASSES
                                                                                       : CLI_LABELS_NUMBERS));
    warn_of_idle_class_weights(training);
    if (kiln_svm_is_classifier(training->params.type))
        warn_of_one_class(training);
    if (training->folds > training->samples.data.rows)
        cli_warn("-v asks for more folds than the %" PRIu64 " samples, so each sample is a fold",
                 training->samples.data.rows);
    return cli_svm_start_computing(&training->run, queue, &training->params);
}

void cli_warn_of_stalls(uint64_t stalls)
{
    if (stalls > 0)
        cli_warn("the solver stalled short of the tolerance on %" PRIu64
                 " problem%s; scale the data, lower C or raise -e",
                 stalls, stalls == 1 ? "" : "s");
}

void cli_warn_of_model(const kiln_svm_model *model, const kiln_svm_params *params)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    uint64_t stalls = 0;
    size_t marginless = 0;
    for (size_t pair = 0; pair < info->pairs; pair++) {
        const kiln_svm_fit *fit = kiln_svm_model_fit(model, pair);
        stalls += !fit->converged;
        marginless += params->type == KILN_SVM_NU_SVC && 1 / fit->equivalent < params->tolerance;
    }
    cli_warn_of_stalls(stalls);
    if (marginless > 0)
        cli_warn("%zu of the %zu pairs of classes have a margin below -e, so their predictions may be arbitrary; "
                 "raise -n, or lower -e",
                 marginless, info->pairs);
    if (params->probability && params->type == KILN_SVM_ONE_CLASS && !info->has_probabilities)
        cli_warn("too few samples lie on one side of the boundary, so the model has no probabilities");
}

void cli_training_release_data(cli_training *training)
{
    cli_samples_release(&training->samples);
    free(training->sample_weights);
    training->sample_weights = NULL;
    training->params.sample_weights = NULL;
}

void cli_training_release(cli_training *training)
{
    cli_training_release_data(training);
    cli_svm_run_release(&training->run);
    free(training->default_model_path);
    free(training->class_weights);
    free(training->class_keys.data);
}
