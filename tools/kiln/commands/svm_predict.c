/* kiln svm predict */
#include "commands.h"
#include "learning/confusion.h"
#include "learning/models.h"
#include "learning/predictions.h"
#include "learning/svm_lines.h"
#include "learning/svm_run.h"
#include "support/input.h"

#include "base/arith.h"
#include "svm/score.h"

#include <inttypes.h>
#include <math.h>

static const char help[] =
    "usage: kiln svm predict [OPTIONS] DATA MODEL OUTPUT\n\n"
    "Writes a label or a value for each sample. If DATA has labels, it prints the accuracy, or the\n"
    "mean squared error and the squared correlation. MODEL comes from Kiln or from LIBSVM.\n"
    "If OUTPUT ends in .csv, each row has its id, its prediction, and any probabilities.\n" CLI_INPUT_HELP "\n"
    "  -b 1          also write the probability of each class; the model must be trained with -b 1\n"
    "  --report      print a confusion matrix, with each class's precision and recall\n"
    "  -q            print nothing but warnings and errors\n" CLI_SVM_RUN_HELP CLI_DEVICE_HELP CLI_SHEET_HELP
    "\nexample: kiln svm predict test.txt samples.model predictions.txt\n";

typedef struct job {
    cli_svm_run run;
    bool wants_probabilities;
    bool wants_report;
    const char *data_path;
    const char *model_path;
    const char *output_path;

    cli_samples samples;
    kiln_svm_model *model;
    const kiln_svm_model_info *info;
    kiln_svm_predictor *predictor;
    double *predictions;
    double *probabilities; /* NULL unless they are written */
} job;

static kiln_status load_model(job *work)
{
    const char *name = cli_input_name(work->model_path);
    KILN_TRY(cli_model_load(&work->model, work->model_path));
    work->info = kiln_svm_model_describe(work->model);
    if (work->wants_probabilities && !work->info->has_probabilities && isnan(work->info->laplace_scale))
        return KN_INVALID("%s has no probabilities, which -b 1 needs; train it with -b 1", name);
    return KILN_OK;
}

static bool writes_probabilities(const job *work)
{
    return work->info->has_probabilities && (work->wants_probabilities || cli_is_csv_name(work->output_path));
}

/* A self-contained model gives the same classes in every kind of output. */
static bool goes_by_probability(const job *work)
{
    const kiln_svm_model_info *info = work->info;
    return writes_probabilities(work) || (info->has_probabilities && (info->scales || info->columns > 0));
}

static kiln_status compute(job *work, kiln_queue *queue)
{
    const kiln_svm_data *data = &work->samples.data;
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->run.precision;
    params.progress = work->run.progress;
    KILN_TRY(KN_NEW(work->predictions, data->rows));
    KILN_TRY(kiln_svm_predictor_create(queue, &work->predictor, work->model, &params));
    if (!goes_by_probability(work))
        return kiln_svm_predict(work->predictor, work->predictions, NULL, data);
    if (writes_probabilities(work))
        KILN_TRY(KN_NEW(work->probabilities, kn_saturating_mul(data->rows, work->info->classes)));
    return kiln_svm_predict_probabilities(work->predictor, work->predictions, work->probabilities, data);
}

static void warn_of_data(const job *work)
{
    const kiln_svm_data *data = &work->samples.data;
    const char *name = cli_input_name(work->data_path);
    uint64_t highest = KN_MAX(data->columns + (uint64_t)data->first_index, 1) - 1;
    if (data->rows == 0)
        cli_warn("%s has no samples", name);
    else if (work->info->kernel == KILN_SVM_PRECOMPUTED && highest < work->info->support_vectors)
        cli_warn("the model's kernel is precomputed, but %s has no value for training samples past %" PRIu64
                 "; those count as 0",
                 name, highest);
}

/* Leaves in the predictions those of the rows that have labels, and those in `labels`. Gives their number. */
static size_t keep_labelled(job *work, double *labels)
{
    size_t count = 0;
    for (uint64_t row = 0; work->samples.labels && row < work->samples.data.rows; row++) {
        labels[count] = work->samples.labels[row];
        work->predictions[count] = work->predictions[row];
        count += isnan(labels[count]) ? 0 : 1;
    }
    return count;
}

static kiln_status report(job *work)
{
    double *labels = NULL;
    KILN_TRY(KN_NEW(labels, work->samples.data.rows));
    size_t count = keep_labelled(work, labels);
    warn_of_data(work);
    if (!work->run.quiet && (work->wants_probabilities || !goes_by_probability(work)))
        cli_print_probability_note(work->info, work->wants_probabilities);
    if (!work->run.quiet && count > 0) {
        kiln_svm_score score = kn_svm_score(work->predictions, labels, NULL, count);
        cli_print_test(work->info->type, &score, count);
    }
    if (work->wants_report && count == 0)
        cli_warn("%s has no labels, so there is no report", cli_input_name(work->data_path));
    kiln_status status =
        work->wants_report && count > 0 ? cli_print_report(work->model, work->predictions, labels, count) : KILN_OK;
    free(labels);
    return status;
}

static kiln_status predict(job *work)
{
    const char *inputs[] = {work->data_path, work->model_path, work->run.labels_path};
    KILN_TRY(cli_check_output(work->output_path, inputs, KN_COUNT_OF(inputs)));
    KILN_TRY(cli_svm_start_reading(&work->run));
    KILN_TRY(load_model(work));
    KILN_TRY(cli_samples_load(&work->samples,
                              &(cli_samples_request){work->data_path, work->run.labels_path, CLI_LABELS_NUMBERS,
                                                     &work->run.sheet, work->model, work->run.quiet}));
    kiln_queue *queue = NULL;
    KILN_TRY(cli_svm_start_computing(&work->run, &queue, NULL));
    KILN_TRY(compute(work, queue));
    cli_svm_start_writing(&work->run);
    const cli_predictions all = {work->model, &work->samples, work->predictions, work->probabilities};
    KILN_TRY(cli_predictions_save(&all, work->output_path));
    return report(work);
}

int cli_svm_predict(int argc, char **argv)
{
    job work = {0};
    int64_t probability = 0;
    const cli_option options[] = {
        {"-b", .integer = &probability, .most = 1}, {"--report", .flag = &work.wants_report}, {0}};
    cli_operands operands;
    int outcome =
        cli_svm_run_parse(&work.run, &(cli_syntax){"svm predict", help, options, 3, 3}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    work.wants_probabilities = probability != 0;
    work.data_path = operands.words[0];
    work.model_path = operands.words[1];
    work.output_path = operands.words[2];

    outcome = cli_svm_run_report(&work.run, predict(&work));
    kiln_svm_predictor_destroy(&work.predictor);
    cli_svm_run_release(&work.run);
    kiln_svm_model_destroy(&work.model);
    cli_samples_release(&work.samples);
    free(work.predictions);
    free(work.probabilities);
    return outcome;
}
