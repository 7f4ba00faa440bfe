/* kiln svm predict, the counterpart of LIBSVM's svm-predict. */
#include "commands.h"
#include "learning/results.h"
#include "learning/svm_run.h"
#include "support/input.h"

#include "base/arith.h"

#include <inttypes.h>
#include <math.h>

static const char help[] =
    "usage: kiln svm predict [OPTIONS] DATA MODEL OUTPUT\n\n"
    "Writes a label or a value for each sample. If DATA has labels, it prints the accuracy, or the\n"
    "mean squared error and the squared correlation. MODEL comes from Kiln or from LIBSVM.\n"
    "If OUTPUT ends in .csv, each row has its id, its prediction, and any probabilities.\n" CLI_INPUT_HELP "\n"
    "  -b 1          also write the probability of each class; the model must be trained with -b 1\n"
    "  --decision-values   also write the decision value of each pair of classes\n"
    "  --report      print a confusion matrix, each class's precision, recall and F1, and the AUC\n"
    "  -q            print nothing but warnings and errors\n" CLI_SVM_RUN_HELP CLI_DEVICE_HELP CLI_FAILOVER_HELP
        CLI_SHEET_HELP "\nexample: kiln svm predict test.txt samples.model predictions.txt\n";

typedef struct job {
    cli_svm_run run;
    bool wants_probabilities;
    cli_outputs outputs;
    const char *data_path;
    const char *model_path;
    const char *output_path;

    cli_samples samples;
    kiln_svm_model *model;
    const kiln_svm_model_info *info;
    cli_results results;
    double *labels; /* The labels of the rows that have one. */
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

static void warn_of_data(const job *work)
{
    const kiln_svm_data *data = &work->samples.data;
    const char *name = cli_input_name(work->data_path);
    uint64_t highest = cli_highest_index(data);
    if (data->rows == 0)
        cli_warn("%s has no samples", name);
    else if (work->info->kernel == KILN_SVM_PRECOMPUTED && highest < work->info->support_vectors)
        cli_warn("the model's kernel is precomputed, but %s has no value for training samples past %" PRIu64
                 "; those count as 0",
                 name, highest);
}

static kiln_status report(job *work)
{
    cli_results *results = &work->results;
    KILN_TRY(KN_NEW(work->labels, results->rows));
    double *labels = work->labels;
    for (size_t row = 0; row < results->rows; row++)
        labels[row] = work->samples.labels ? work->samples.labels[row] : (double)NAN;
    cli_results_keep_labelled(results, labels);
    warn_of_data(work);
    if (!work->run.quiet && (work->wants_probabilities || !cli_goes_by_probability(work->info, work->outputs)))
        cli_print_probability_note(work->info, work->wants_probabilities);
    if (!work->run.quiet && results->rows > 0) {
        kiln_svm_score score;
        KILN_TRY(kiln_svm_score_predictions(&score, results->predictions, labels, NULL, results->rows));
        cli_print_test(work->info->type, &score, results->rows);
    }
    if (work->outputs.report && results->rows == 0)
        cli_warn("%s has no labels, so there is no report", cli_input_name(work->data_path));
    return work->outputs.report && results->rows > 0 ? cli_print_report(results, labels) : KILN_OK;
}

static kiln_status predict(job *work)
{
    const char *inputs[] = {work->data_path, work->model_path, work->run.labels_path};
    KILN_TRY(cli_check_output(work->output_path, inputs, KN_COUNT_OF(inputs)));
    KILN_TRY(cli_svm_start_reading(&work->run));
    KILN_TRY(load_model(work));
    KILN_TRY(cli_samples_load(&work->samples,
                              &(cli_samples_request){work->data_path, work->run.labels_path, CLI_LABELS_NUMBERS,
                                                     &work->run.sheet, work->run.quiet, .model = work->model}));
    KILN_TRY(cli_svm_start_computing(&work->run, NULL));
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->run.precision;
    params.progress = work->run.progress;
    KILN_TRY(cli_results_compute(&work->results, &work->run.devices, work->model, &work->samples.data, &params,
                                 work->outputs));
    cli_svm_start_writing(&work->run);
    KILN_TRY(cli_results_save(&work->results, &work->samples, work->outputs, work->output_path));
    return report(work);
}

int cli_svm_predict(cli_args *args)
{
    job work = {0};
    int64_t probability = 0;
    const cli_option options[] = {{"-b", .integer = &probability, .most = 1},
                                  {"--decision-values", .flag = &work.outputs.decisions},
                                  {"--report", .flag = &work.outputs.report},
                                  {0}};
    CLI_TRY(cli_svm_run_parse(&work.run, (cli_syntax){"svm predict", help, options, 3, 3}, args));
    work.wants_probabilities = probability != 0;
    work.data_path = args->words[0];
    work.model_path = args->words[1];
    work.output_path = args->words[2];
    work.outputs.probabilities = work.wants_probabilities || cli_is_csv_name(work.output_path);

    int outcome = cli_svm_run_report(&work.run, predict(&work));
    cli_svm_run_release(&work.run);
    kiln_svm_model_destroy(&work.model);
    cli_samples_release(&work.samples);
    cli_results_release(&work.results);
    free(work.labels);
    return outcome;
}
