/* kiln svm train, the counterpart of LIBSVM's svm-train. */
#include "commands.h"
#include "learning/results.h"
#include "learning/svm_calls.h"
#include "learning/training.h"
#include "support/input.h"

static const char help[] =
    "usage: kiln svm train [OPTIONS] DATA [MODEL]\n\n"
    "Trains a support vector machine. MODEL is by default DATA's name plus .model, in the current folder.\n"
    "It is in LIBSVM's format, unless it also holds a sheet's columns, or the ranges of --scale.\n" CLI_INPUT_HELP "\n"
    "  -s TYPE       0 C-SVC (default), 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR\n"
    "  -t KERNEL     0 u.v\n"
    "                1 (gamma * u.v + coef0)^degree\n"
    "                2 exp(-gamma * |u - v|^2) (default)\n"
    "                3 tanh(gamma * u.v + coef0)\n"
    "                4 precomputed: a row is 0:SERIAL, then its kernel value with each sample\n"
    "  -d DEGREE     (default 3)\n"
    "  -g GAMMA      (default: 1 / the highest feature index)\n"
    "  -r COEF0      (default 0)\n"
    "  -c COST       of an error, for types 0, 3 and 4 (default 1)\n"
    "  -n NU         about the share of support vectors, for types 1, 2 and 4 (default 0.5)\n"
    "  -p EPSILON    the error that costs nothing, for type 3 (default 0.1)\n"
    "  -wLABEL W     multiply the cost of the class with that label or name by W, for type 0\n"
    "  -W FILE       a weight for each sample, as a .npy vector or one a line\n"
    "  --scale       map each feature onto a width of 1; the model keeps the ranges and applies them\n"
    "  -b 1          also fit probabilities, for 'kiln svm predict -b 1'\n"
    "  -v FOLDS      cross-validate, print the score, and write no model\n"
    "  --seed N      of the folds of -v and -b, which differ from LIBSVM's (default 0)\n"
    "  -e EPS        the tolerance at which to stop (default 0.001)\n"
    "  -m MB         the most for cached kernel values (default: a quarter of the device's memory)\n"
    "  -h 0|1        LIBSVM's shrinking, which is accepted and changes nothing\n"
    "  --log-dir DIR record the solver's gap and objective there, for TensorBoard and 'kiln log'\n"
    "  -q            print nothing but warnings, errors and the score of -v\n" CLI_SVM_RUN_HELP CLI_DEVICES_HELP
        CLI_FAILOVER_HELP CLI_SHEET_HELP "\nexample: kiln svm train -c 10 -g 0.02 samples.txt samples.model\n"
    "         kiln svm train -s 3 -v 5 features.npy --labels targets.npy\n";

static kiln_status cross_validate(cli_training *training)
{
    KILN_TRY(cli_training_start(training));
    kiln_svm_score score;
    KILN_TRY(cli_cross_validate(&training->run.devices, &score, &training->samples.data, training->samples.labels,
                                training->folds, &training->params));
    cli_svm_start_writing(&training->run);
    cli_warn_of_stalls(score.stalls);
    cli_print_validation(training->params.type, &score);
    return KILN_OK;
}

static kiln_status train(kiln_svm_model **model, cli_training *training, const char *model_path, const char *log_dir)
{
    KILN_TRY(cli_training_resolve_model_path(training, &model_path));
    KILN_TRY(cli_training_start(training));
    if (log_dir && training->run.devices.count > 1)
        cli_warn("with --log-dir, the first device does the training alone");
    KILN_TRY(cli_train_model(&training->run.devices, model, &training->samples.data, training->samples.labels,
                             &training->params, log_dir));
    KILN_TRY(cli_add_columns(*model, &training->samples.table.schema));

    cli_svm_start_writing(&training->run);
    cli_training_release_data(training); /* The model's text may need as much memory again. */
    KILN_TRY(kiln_svm_model_save(*model, model_path));
    cli_warn_of_model(*model, &training->params);
    if (!training->run.quiet)
        cli_print_training(*model);
    return KILN_OK;
}

int cli_svm_train(cli_args *args)
{
    cli_training training = {0};
    kiln_svm_model *model = NULL;
    const char *log_dir = NULL;
    const cli_option options[] = {{"--log-dir", .text = &log_dir}, {0}};
    int outcome = cli_training_parse(&training, (cli_syntax){"svm train", help, options, 1, 2}, args);
    if (outcome == CLI_PROCEED && log_dir && training.folds)
        outcome = cli_usage_error("svm train", "--log-dir records one training, and -v has one for each fold");
    if (outcome == CLI_PROCEED) {
        const char *model_path = args->count > 1 ? args->words[1] : NULL;
        kiln_status status = training.folds ? cross_validate(&training) : train(&model, &training, model_path, log_dir);
        outcome = cli_svm_run_report(&training.run, status);
    }
    kiln_svm_model_destroy(&model);
    cli_training_release(&training);
    return outcome;
}
