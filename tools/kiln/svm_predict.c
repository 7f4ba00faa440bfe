/* kiln svm predict */
#include "commands.h"
#include "console.h"
#include "options.h"
#include "samples.h"

#include "base/file.h"

#include <inttypes.h>

static const char help[] = "usage: kiln svm predict [OPTIONS] DATA MODEL OUTPUT\n\n"
                           "Writes a label for each sample, and prints the accuracy if DATA has labels.\n"
                           "MODEL is an RBF classifier from Kiln or from LIBSVM.\n\n"
                           "  -q            print nothing but warnings and errors\n"
                           "  -b 0          is accepted as LIBSVM has it\n" CLI_SAMPLES_HELP CLI_DEVICE_HELP
                           "\nexample: kiln svm predict test.txt samples.model predictions.txt\n";

typedef struct job {
    const char *device;
    const char *labels_path;
    bool quiet;
    bool timed;

    cli_samples samples;
    kiln_svm_model *model;
    kiln_context *context;
    kiln_svm_predictor *predictor;
    double *predictions;
} job;

static kiln_status write_predictions(const job *work, const char *path)
{
    kn_bytes text = {0};
    for (uint64_t row = 0; row < work->samples.data.rows; row++)
        kn_bytes_print(&text, "%" PRId32 "\n", (int32_t)work->predictions[row]);
    return kn_save_text(path, &text);
}

static void print_accuracy(const job *work)
{
    uint64_t rows = work->samples.data.rows;
    uint64_t right = 0;
    for (uint64_t row = 0; row < rows; row++)
        right += work->predictions[row] == work->samples.labels[row];
    printf("Accuracy = %g%% (%" PRIu64 "/%" PRIu64 ") (classification)\n", (double)right / (double)rows * 100, right,
           rows);
}

static kiln_status predict(job *work, const char *data_path, const char *model_path, const char *output_path)
{
    cli_times times = {0};
    double mark = kn_now();
    KN_TRY(cli_samples_load(&work->samples, data_path, work->labels_path, false));
    KN_TRY(kiln_svm_model_load(&work->model, model_path));
    cli_lap(&times.read, &mark);
    KN_TRY(cli_check_output(output_path, (const char *[]){data_path, model_path, work->labels_path}, 3));
    KN_TRY(cli_open(&work->context, work->device));

    mark = kn_now();
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.progress = work->quiet ? NULL : cli_show_progress;
    KN_TRY(KN_NEW(work->predictions, work->samples.data.rows));
    KN_TRY(kiln_svm_predictor_create(kiln_default_queue(work->context), &work->predictor, work->model, &params));
    KN_TRY(kiln_svm_predict(work->predictor, work->predictions, NULL, &work->samples.data));
    cli_lap(&times.compute, &mark);
    KN_TRY(write_predictions(work, output_path));
    cli_lap(&times.write, &mark);
    if (work->samples.data.rows == 0)
        cli_warn("%s has no samples", data_path);
    else if (work->samples.labels && !work->quiet)
        print_accuracy(work);
    if (work->timed)
        cli_print_times(&times);
    return KILN_OK;
}

int cli_svm_predict(int argc, char **argv)
{
    job work = {0};
    int64_t probability = 0;
    const cli_option options[] = {{"-q", .flag = &work.quiet},
                                  {"-b", .integer = &probability, .most = 1},
                                  {"--labels", .text = &work.labels_path},
                                  {"--time", .flag = &work.timed},
                                  {"--device", .text = &work.device},
                                  {0}};
    cli_operands operands;
    int outcome = cli_parse(&(cli_syntax){"svm predict", help, options, 3, 3}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    if (probability)
        return cli_usage_error("svm predict", "Kiln predicts labels only, so -b must be 0");

    outcome = cli_exit_status(predict(&work, operands.words[0], operands.words[1], operands.words[2]));
    kiln_svm_predictor_destroy(&work.predictor);
    kiln_close(&work.context);
    kiln_svm_model_destroy(&work.model);
    cli_samples_release(&work.samples);
    free(work.predictions);
    return outcome;
}
