#include "training.h"
#include "columns.h"
#include "input.h"

#include "base/arith.h"

#include <inttypes.h>

kiln_status cli_training_check_output(const cli_training *training, const char *path, const char *other_output)
{
    const char *others[] = {training->data_path, training->run.labels_path, training->weights_path, other_output};
    return cli_check_output(path, others, KN_COUNT_OF(others));
}

static kiln_status load(cli_training *training)
{
    const char *name = cli_input_name(training->data_path);
    cli_samples *samples = &training->samples;
    kiln_svm_params *params = &training->params;
    KN_TRY(cli_samples_load(samples, training->data_path, training->run.labels_path,
                            kiln_svm_is_classifier(params->type)));
    if (samples->data.rows == 0)
        return KN_INVALID("%s has no samples", name);
    if (!samples->labels && (params->type != KILN_SVM_ONE_CLASS || training->folds > 0))
        return KN_INVALID("%s is a .npy file; give its labels with --labels Y.npy", name);
    if (training->weights_path)
        KN_TRY(
            cli_column_load(&training->sample_weights, training->weights_path, samples->data.rows, &cli_weight_column));
    params->sample_weights = training->sample_weights;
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
    if (first)
        cli_warn("the training data has only one class, so the model always predicts %.0f", *first);
}

kiln_status cli_training_start(cli_training *training, kiln_queue **queue)
{
    KN_TRY(cli_svm_start_reading(&training->run));
    KN_TRY(load(training));
    warn_of_idle_class_weights(training);
    if (kiln_svm_is_classifier(training->params.type))
        warn_of_one_class(training);
    if (training->folds > training->samples.data.rows)
        cli_warn("-v asks for more folds than the %" PRIu64 " samples, so each sample is a fold",
                 training->samples.data.rows);
    return cli_svm_start_computing(&training->run, queue);
}

void cli_warn_of_stalls(uint64_t stalls)
{
    if (stalls > 0)
        cli_warn("the solver stalled short of the tolerance on %" PRIu64
                 " problem%s; scale the data, lower C or raise -e",
                 stalls, stalls == 1 ? "" : "s");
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
    free(training->class_weights);
}
