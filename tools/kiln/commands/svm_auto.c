/* kiln svm auto */
#include "commands.h"
#include "learning/auto_search.h"
#include "learning/confusion.h"
#include "learning/training.h"
#include "support/input.h"

#include "base/arith.h"
#include "svm/score.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char help[] =
    "usage: kiln svm auto [OPTIONS] DATA [MODEL]\n\n"
    "Chooses classification or regression, sets a fifth of the rows aside, searches C and gamma on the\n"
    "rest, and scores the result on that fifth. Then it trains on every row. MODEL holds its own scaling\n"
    "and names, and is by default DATA's name plus .model, in the current folder.\n" CLI_INPUT_HELP "\n"
    "  --task T      classification or regression (default: by the labels)\n"
    "  --balanced    give each class the same weight, however rare it is\n"
    "  --report      print the held-out rows' confusion matrix\n"
    "  --seed N      of the held-out rows and the folds (default 0)\n"
    "  -q            print nothing but warnings, errors and the held-out score\n" CLI_SVM_RUN_HELP CLI_DEVICES_HELP
        CLI_SHEET_HELP "\nexample: kiln svm auto samples.csv samples.model\n"
    "         kiln svm predict new.csv samples.model predictions.csv\n";

enum {
    HELD_OUT_PARTS = 5,
    LEAST_ROWS = 10,
    MOST_SEARCH_ROWS = 10000, /* the time grows with their square, and the best point hardly moves */
    FEW_CLASSES = 10,
    MOST_EVEN_CLASSES = 200,
    EVEN_RATIO = 10 /* of the largest class to the smallest, at the most */
};

typedef enum task {
    BY_LABELS,
    CLASSIFICATION,
    REGRESSION
} task;

typedef struct job {
    cli_training training;
    int64_t task;
    bool is_balanced;
    bool wants_report;

    kiln_queue *queue;
    cli_census census;
    cli_subset all; /* the samples' own rows */
    cli_subset held_out;
    cli_subset rest;
    cli_subset searched;
    kiln_svm_model *model;
    kiln_svm_predictor *predictor;
    double *predictions;
    kiln_svm_score score; /* on the held-out rows */
} job;

#define SAY(work, ...) ((work)->training.run.quiet ? (void)0 : (void)(printf(__VA_ARGS__), fflush(stdout)))

/* Counts and ages are whole numbers too, but they have many values, and rare ones at their ends. */
static const char *choose_task(job *work)
{
    const cli_census *census = &work->census;
    bool has_names = work->training.samples.table.has_class_names;
    bool are_whole = true;
    for (size_t i = 0; i < census->count; i++)
        are_whole &= kn_is_class_label(census->labels[i]);
    bool repeat = 2 * census->count <= work->all.data.rows;
    bool are_even = census->count <= MOST_EVEN_CLASSES && census->smallest >= CLI_AUTO_FOLDS &&
                    census->largest <= EVEN_RATIO * census->smallest;
    bool are_few = census->count <= FEW_CLASSES;
    work->task = has_names || (are_whole && repeat && (are_few || are_even)) ? CLASSIFICATION : REGRESSION;
    if (has_names || !are_whole)
        return has_names ? "the labels are names" : "the labels are not all whole numbers";
    if (work->task == REGRESSION)
        return "the labels are whole numbers, but many, and some are rare; else give --task classification";
    return are_few ? "the labels are a few whole numbers; else give --task regression"
                   : "the labels are whole numbers that are about equally common; else give --task regression";
}

static kiln_status settle_task(job *work)
{
    const char *name = cli_input_name(work->training.data_path);
    if (work->all.data.rows < LEAST_ROWS || work->all.data.rows > INT32_MAX)
        return KN_INVALID("%s has %" PRIu64 " samples; a search and a test need from %d to 2^31 - 1", name,
                          work->all.data.rows, LEAST_ROWS);
    KILN_TRY(cli_census_take(&work->census, &work->all));
    if (work->census.count < 2)
        return KN_INVALID("every sample of %s has the same label, so there is nothing to learn", name);
    const char *reason = work->task == BY_LABELS ? choose_task(work) : "--task says so";
    bool has_classes = work->task == CLASSIFICATION;
    SAY(work, "%s of %zu %s, since %s\n", has_classes ? "Classification" : "Regression", work->census.count,
        has_classes ? "classes" : "different values", reason);
    if (work->is_balanced && !has_classes)
        return KN_INVALID("--balanced weighs classes, and this is a regression");
    if (has_classes && work->census.smallest < CLI_AUTO_FOLDS)
        cli_warn("the smallest class has only %zu of the rows, which is too few to learn or to test",
                 work->census.smallest);
    work->training.params.type = has_classes ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
    work->training.params.probability = has_classes;
    return KILN_OK;
}

static kiln_status split(job *work)
{
    bool has_classes = work->task == CLASSIFICATION;
    uint64_t seed = work->training.params.seed;
    KILN_TRY(cli_subset_split(&work->held_out, &work->rest, &work->all, HELD_OUT_PARTS, has_classes, seed));
    uint32_t parts = (uint32_t)kn_divide_up(work->rest.data.rows, MOST_SEARCH_ROWS);
    KILN_TRY(cli_subset_split(&work->searched, NULL, &work->rest, parts, has_classes, seed));
    cli_subset *const subsets[] = {&work->all, &work->held_out, &work->rest, &work->searched, NULL};
    for (size_t i = 0; work->is_balanced && subsets[i]; i++)
        KILN_TRY(cli_subset_balance(subsets[i]));
    return KILN_OK;
}

static kiln_status search(job *work)
{
    kiln_svm_params *params = &work->training.params;
    SAY(work, "Searching C and gamma with %d folds of %" PRIu64 " rows; %" PRIu64 " others are held out\n",
        CLI_AUTO_FOLDS, work->searched.data.rows, work->held_out.data.rows);
    kiln_svm_score best;
    KILN_TRY(cli_auto_search(work->queue, params, &best, &work->searched));
    cli_subset_release(&work->searched);
    if (work->task == REGRESSION)
        SAY(work, "Best C = %g, gamma = %g, with epsilon = %g; root mean squared error in the search = %g\n", params->c,
            params->gamma, params->epsilon, sqrt(best.mean_squared_error));
    else
        SAY(work, "Best C = %g, gamma = %g; %saccuracy in the search = %.4g%%\n", params->c, params->gamma,
            work->is_balanced ? "balanced " : "", 100 * best.weighted_accuracy);
    return KILN_OK;
}

static kiln_status train(job *work, const cli_subset *rows)
{
    kiln_svm_predictor_destroy(&work->predictor);
    kiln_svm_model_destroy(&work->model);
    work->training.params.sample_weights = rows->weights;
    KILN_TRY(kiln_svm_train(work->queue, &work->model, &rows->data, rows->labels, &work->training.params));
    return cli_samples_copy_columns(&work->training.samples, work->model);
}

/* Each score stands beside what a guess would reach. */
static void print_score(const job *work, kiln_svm_score score)
{
    uint64_t rows = work->held_out.data.rows;
    if (work->task == REGRESSION) {
        printf("Held-out root mean squared error = %g on %" PRIu64 " rows; always the mean would give %g\n",
               sqrt(score.mean_squared_error), rows, cli_standard_deviation(work->held_out.labels, rows));
        return;
    }
    printf("Held-out accuracy = %.4g%% (%.0f/%" PRIu64 "); always the commonest class would give %.4g%%\n",
           100 * score.accuracy, score.accuracy * (double)rows, rows,
           100 * (double)work->census.largest / (double)work->all.data.rows);
    if (work->is_balanced)
        printf("Held-out balanced accuracy = %.4g%%; any one class would give %.4g%%\n", 100 * score.weighted_accuracy,
               100 / (double)work->census.count);
}

/* As kiln svm predict will. */
static kiln_status predict_held_out(job *work)
{
    const cli_subset *rows = &work->held_out;
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->training.params.precision;
    kiln_svm_predictor_destroy(&work->predictor);
    KILN_TRY(kiln_svm_predictor_create(work->queue, &work->predictor, work->model, &params));
    return kiln_svm_model_describe(work->model)->has_probabilities
               ? kiln_svm_predict_probabilities(work->predictor, work->predictions, NULL, &rows->data)
               : kiln_svm_predict(work->predictor, work->predictions, NULL, &rows->data);
}

/* If the first device is lost, the next takes its place. */
static kiln_status score_held_out(kiln_svm_score *score, job *work)
{
    const cli_subset *rows = &work->held_out;
    kiln_svm_params *params = &work->training.params;
    kiln_status status = predict_held_out(work);
    for (; status == KILN_ERR_DEVICE_LOST && params->other_queue_count > 0; params->other_queue_count--) {
        work->queue = *params->other_queues++;
        status = predict_held_out(work);
    }
    KILN_TRY(status);
    *score = kn_svm_score(work->predictions, rows->labels, rows->weights, rows->data.rows);
    return KILN_OK;
}

static kiln_status test(job *work)
{
    const cli_subset *rows = &work->held_out;
    KILN_TRY(train(work, &work->rest));
    KILN_TRY(KN_NEW(work->predictions, rows->data.rows));
    KILN_TRY(score_held_out(&work->score, work));
    print_score(work, work->score);
    if (work->wants_report)
        KILN_TRY(cli_print_report(work->model, work->predictions, rows->labels, (size_t)rows->data.rows));
    cli_subset_release(&work->rest);
    return KILN_OK;
}

/* The score is of another model, which lacked the held-out rows. One that has seen them should do no worse on them. */
static kiln_status train_on_all(job *work)
{
    static const double most_loss = 0.2;
    kiln_svm_score seen;
    KILN_TRY(train(work, &work->all));
    if (work->task == REGRESSION)
        return KILN_OK;
    KILN_TRY(score_held_out(&seen, work));
    if (seen.weighted_accuracy < work->score.weighted_accuracy - most_loss)
        cli_warn(
            "the final model gets only %.4g%% of the held-out rows right, so do not trust the score above; the rows "
            "are too few, or tell too little",
            100 * seen.weighted_accuracy);
    return KILN_OK;
}

static kiln_status run(job *work, const char *model_path)
{
    static const cli_labels labels_for[] = {CLI_LABELS_EITHER, CLI_LABELS_CLASSES, CLI_LABELS_NUMBERS};
    cli_training *training = &work->training;
    KILN_TRY(cli_training_settle_model_path(training, &model_path));
    KILN_TRY(cli_svm_start_reading(&training->run));
    KILN_TRY(cli_training_load(training, labels_for[work->task]));
    work->all = (cli_subset){.data = training->samples.data, .labels = training->samples.labels};
    KILN_TRY(settle_task(work));
    KILN_TRY(split(work));
    KILN_TRY(cli_svm_start_computing(&training->run, &work->queue, &training->params));
    KILN_TRY(search(work));
    KILN_TRY(test(work));
    KILN_TRY(train_on_all(work));
    cli_svm_start_writing(&training->run);
    KILN_TRY(kiln_svm_model_save(work->model, model_path));
    cli_warn_of_model(work->model, &training->params);
    SAY(work, "Trained on all %" PRIu64 " rows, with %" PRIu64 " support vectors, and saved as %s\n",
        work->all.data.rows, kiln_svm_model_describe(work->model)->support_vectors, model_path);
    return KILN_OK;
}

int cli_svm_auto(int argc, char **argv)
{
    job work = {.training.params = KILN_SVM_PARAMS_INIT};
    cli_training *training = &work.training;
    int64_t seed = 0;
    const cli_option options[] = {{"--task", .integer = &work.task, .words = "auto|classification|regression"},
                                  {"--balanced", .flag = &work.is_balanced},
                                  {"--report", .flag = &work.wants_report},
                                  {"--seed", .integer = &seed, .most = INT64_MAX},
                                  {0}};
    cli_operands operands;
    int outcome =
        cli_svm_run_parse(&training->run, &(cli_syntax){"svm auto", help, options, 1, 2}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    training->data_path = operands.words[0];
    training->params.seed = (uint64_t)seed;
    training->params.precision = training->run.precision;
    training->params.progress = training->run.progress;
    training->params.keep_unconverged = true;
    training->params.scale = true;
    outcome = cli_svm_run_report(&training->run, run(&work, operands.count > 1 ? operands.words[1] : NULL));
    kiln_svm_predictor_destroy(&work.predictor);
    kiln_svm_model_destroy(&work.model);
    cli_subset_release(&work.all);
    cli_subset_release(&work.held_out);
    cli_subset_release(&work.rest);
    cli_subset_release(&work.searched);
    cli_census_release(&work.census);
    cli_training_release(training);
    free(work.predictions);
    return outcome;
}
