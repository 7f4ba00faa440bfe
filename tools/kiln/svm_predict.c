/* kiln svm predict */
#include "commands.h"
#include "input.h"
#include "samples.h"
#include "svm_lines.h"
#include "svm_run.h"

#include "base/arith.h"
#include "base/file.h"
#include "base/number.h"
#include "svm/score.h"

#include <inttypes.h>
#include <math.h>

static const char help[] =
    "usage: kiln svm predict [OPTIONS] DATA MODEL OUTPUT\n\n"
    "Writes a label or a value for each sample. If DATA has labels, it prints the accuracy, or the\n"
    "mean squared error and the squared correlation. MODEL comes from Kiln or from LIBSVM.\n" CLI_INPUT_HELP "\n"
    "  -b 1          also write the probability of each class; the model must be trained with -b 1\n"
    "  -q            print nothing but warnings and errors\n" CLI_SVM_RUN_HELP
    "\nexample: kiln svm predict test.txt samples.model predictions.txt\n";

typedef struct job {
    cli_svm_run run;
    bool wants_probabilities;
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

static kiln_status parse_model(kiln_svm_model **model, const kn_bytes *text, const char *name)
{
    static const char nameless[] = "model"; /* what the library's messages call bytes in memory */
    kiln_status status = kiln_svm_model_parse(model, text->data, text->size);
    if (status != KILN_OK && strncmp(kiln_last_error(), nameless, strlen(nameless)) == 0)
        kn_set_error("%s%s", name, kiln_last_error() + strlen(nameless));
    return status;
}

static kiln_status load_model(job *work)
{
    const char *name = cli_input_name(work->model_path);
    kn_bytes text;
    kiln_status status = cli_input_load(&text, work->model_path);
    if (status == KILN_OK)
        status = parse_model(&work->model, &text, name);
    free(text.data);
    KN_TRY(status);
    work->info = kiln_svm_model_describe(work->model);
    if (work->wants_probabilities && !work->info->has_probabilities && isnan(work->info->laplace_scale))
        return KN_INVALID("%s has no probabilities, which -b 1 needs; train it with -b 1", name);
    return KILN_OK;
}

static kiln_status compute(job *work, kiln_queue *queue)
{
    const kiln_svm_data *data = &work->samples.data;
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->run.precision;
    params.progress = work->run.progress;
    KN_TRY(KN_NEW(work->predictions, data->rows));
    KN_TRY(kiln_svm_predictor_create(queue, &work->predictor, work->model, &params));
    if (!work->wants_probabilities || !work->info->has_probabilities)
        return kiln_svm_predict(work->predictor, work->predictions, NULL, data);
    KN_TRY(KN_NEW(work->probabilities, kn_saturating_mul(data->rows, work->info->classes)));
    return kiln_svm_predict_probabilities(work->predictor, work->predictions, work->probabilities, data);
}

static void print_heading(kn_bytes *text, const kiln_svm_model_info *info)
{
    if (info->type == KILN_SVM_ONE_CLASS) {
        kn_bytes_print(text, "label normal outlier\n");
        return;
    }
    kn_bytes_print(text, "labels");
    for (size_t i = 0; i < info->classes; i++)
        kn_bytes_print(text, " %" PRId32, info->labels[i]);
    kn_bytes_print(text, "\n");
}

static void print_row(kn_bytes *text, const job *work, uint64_t row)
{
    size_t columns = work->probabilities ? work->info->classes : 0;
    char *to = kn_bytes_reserve(text, (columns + 1) * (KN_NUMBER_BYTES + 1));
    if (!to)
        return;
    to = kn_put_number_with_digits(to, work->predictions[row], CLI_EXACT_DIGITS);
    for (size_t column = 0; column < columns; column++) {
        *to++ = ' ';
        to = kn_put_number_with_digits(to, work->probabilities[row * columns + column], CLI_ROUNDED_DIGITS);
    }
    *to++ = '\n';
    kn_bytes_commit(text, to);
}

static kiln_status write_predictions(const job *work)
{
    kn_bytes text = {0};
    if (work->probabilities)
        print_heading(&text, work->info);
    for (uint64_t row = 0; row < work->samples.data.rows; row++)
        print_row(&text, work, row);
    return kn_save_text(work->output_path, &text);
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

static void report(const job *work)
{
    uint64_t rows = work->samples.data.rows;
    warn_of_data(work);
    if (work->run.quiet)
        return;
    cli_print_probability_note(work->info, work->wants_probabilities);
    if (rows > 0 && work->samples.labels) {
        kiln_svm_score score = kn_svm_score(work->predictions, work->samples.labels, rows);
        cli_print_test(work->info->type, &score, rows);
    }
}

static kiln_status predict(job *work)
{
    const char *inputs[] = {work->data_path, work->model_path, work->run.labels_path};
    KN_TRY(cli_check_output(work->output_path, inputs, KN_COUNT_OF(inputs)));
    KN_TRY(cli_svm_start_reading(&work->run));
    KN_TRY(load_model(work));
    KN_TRY(cli_samples_load(&work->samples, work->data_path, work->run.labels_path, false));
    kiln_queue *queue = NULL;
    KN_TRY(cli_svm_start_computing(&work->run, &queue));
    KN_TRY(compute(work, queue));
    cli_svm_start_writing(&work->run);
    KN_TRY(write_predictions(work));
    report(work);
    return KILN_OK;
}

int cli_svm_predict(int argc, char **argv)
{
    job work = {0};
    int64_t probability = 0;
    const cli_option options[] = {{"-b", .integer = &probability, .most = 1}, {0}};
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
