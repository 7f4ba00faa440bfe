/* kiln svm auto, which chooses a task and its parameters, scores them on held-out rows, and trains a model. */
#include "commands.h"
#include "learning/svm_calls.h"
#include "learning/training.h"
#include "search/auto.h"
#include "support/input.h"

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
    "  --group-column C   rows with the same value there, such as a patient's, are held out together\n"
    "  --time-column C    hold out the latest rows, by that column's dates or numbers\n"
    "  --test FILE   hold out no rows, and score on this file\n"
    "  --test-labels Y    its labels, if it is a .npy matrix\n"
    "  --report      print the held-out rows' confusion matrix, F1 and AUC\n"
    "  --seed N      of the held-out rows and the folds (default 0)\n"
    "  -q            print nothing but warnings, errors and the held-out score\n" CLI_SVM_RUN_HELP CLI_DEVICES_HELP
        CLI_FAILOVER_HELP CLI_SHEET_HELP "\nexample: kiln svm auto samples.csv samples.model\n"
    "         kiln svm predict new.csv samples.model predictions.csv\n";

enum {
    LEAST_ROWS = 10
};

typedef enum task {
    BY_LABELS,
    CLASSIFICATION,
    REGRESSION
} task;

typedef struct job {
    cli_training training;
    int64_t task;
    bool wants_report;

    cli_sheet_options test_options;
    cli_samples test;
    cli_value_counts counts;
    cli_split split;
    kiln_svm_model *model;
    cli_results results;
} job;

#define SAY(work, ...) ((work)->training.run.quiet ? (void)0 : (void)(printf(__VA_ARGS__), fflush(stdout)))

static kiln_status choose_task(job *work)
{
    const char *name = cli_input_name(work->training.data_path);
    const cli_samples *samples = &work->training.samples;
    if (samples->data.rows < LEAST_ROWS || samples->data.rows > INT32_MAX)
        return KN_INVALID("%s has %" PRIu64 " samples; a search and a test need from %d to 2^31 - 1", name,
                          samples->data.rows, LEAST_ROWS);
    KILN_TRY(cli_count_values(&work->counts, samples->labels, (size_t)samples->data.rows));
    if (work->counts.count < 2)
        return KN_INVALID("every sample of %s has the same label, so there is nothing to learn", name);
    const char *reason = "--task says so";
    bool has_classes = work->task == CLASSIFICATION;
    if (work->task == BY_LABELS)
        KILN_TRY(cli_choose_task(&has_classes, &reason, samples, &work->counts));
    SAY(work, "%s of %zu %s, since %s\n", has_classes ? "Classification" : "Regression", work->counts.count,
        has_classes ? "classes" : "different values", reason);
    if (work->split.is_balanced && !has_classes)
        return KN_INVALID("--balanced weighs classes, and this is a regression");
    if (has_classes && work->counts.smallest < CLI_AUTO_FOLDS)
        cli_warn("the smallest class has only %zu of the rows, which is too few to learn or to test",
                 work->counts.smallest);
    work->split.has_classes = has_classes;
    work->training.params.type = has_classes ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
    work->training.params.probability = has_classes;
    return KILN_OK;
}

/* The model's columns stand in for the options that give roles. */
static kiln_status load_test(job *work)
{
    const cli_training *training = &work->training;
    cli_sheet_options *options = &work->test_options;
    *options = training->run.sheet;
    options->label = options->id = options->ignored = options->texts = options->time = NULL;
    KILN_TRY(cli_samples_load(&work->test, &(cli_samples_request){training->test_path, training->test_labels_path,
                                                                  CLI_LABELS_NUMBERS, options, training->run.quiet,
                                                                  .training = &training->samples}));
    for (uint64_t row = 0; work->test.labels && work->test.data.rows <= INT32_MAX && row < work->test.data.rows; row++)
        if (!isnan(work->test.labels[row]))
            return KILN_OK;
    return KN_INVALID("--test: %s needs from 1 to 2^31 - 1 samples with labels%s", cli_input_name(training->test_path),
                      work->test.matrix_memory ? "; give --test-labels" : "");
}

static kiln_status warn_of_shared_rows(const job *work, bool is_by_group)
{
    size_t count = 0;
    KILN_TRY(cli_count_shared(&count, &work->test, &work->training.samples, is_by_group));
    if (count > 0)
        cli_warn("%zu of the %" PRIu64 " rows of %s %s; the score is too high if new rows will not", count,
                 work->test.data.rows, cli_input_name(work->training.test_path),
                 is_by_group ? "belong to a group that is trained on" : "repeat a row that is trained on");
    return KILN_OK;
}

static void warn_of_dates(const cli_table *table)
{
    for (size_t i = 0; i < table->schema.count; i++) {
        const kiln_svm_column *column = &table->schema.columns[i];
        if (column->role == KILN_SVM_ROLE_NUMBER && column->format >= KILN_SVM_FORMAT_DATE) {
            cli_warn(
                "the score is for dates among those of the sheet; if new rows will be later, give --time-column %zu",
                table->sources[i] + 1);
            return;
        }
    }
}

static kiln_status split(job *work)
{
    const cli_training *training = &work->training;
    const cli_grouping *found = &work->split.grouping;
    if (training->test_path)
        KILN_TRY(load_test(work));
    KILN_TRY(cli_split_samples(&work->split, &training->samples, training->test_path ? &work->test : NULL,
                               cli_input_name(training->data_path)));
    uint64_t rows = training->samples.data.rows;
    if (found->rows_must_repeat)
        SAY(work, "The features take only %" PRIu32 " combination%s, which new rows will repeat too\n", found->distinct,
            found->distinct == 1 ? "" : "s");
    else if (found->distinct < rows)
        SAY(work, "The %" PRIu64 " rows are %" PRIu32 " different ones, and copies stay together in every split\n",
            rows, found->distinct);
    if (found->source != CLI_NO_COLUMN)
        SAY(work, "Column %zu puts the rows in %" PRIu32 " groups, each of which stays whole in every split\n",
            found->source + 1, found->count);
    if (training->test_path && !found->rows_must_repeat)
        KILN_TRY(warn_of_shared_rows(work, false));
    if (training->test_path && training->run.sheet.group)
        KILN_TRY(warn_of_shared_rows(work, true));
    if (!training->test_path && !training->run.sheet.time)
        warn_of_dates(&training->samples.table);
    return KILN_OK;
}

static kiln_status search(job *work)
{
    kiln_svm_params *params = &work->training.params;
    cli_split *split = &work->split;
    SAY(work, "Searching C and gamma with %" PRIu32 " folds of %" PRIu64 " rows; %" PRIu64 " %s are held out\n",
        split->folds, split->searched.data.rows, split->held_out.data.rows,
        split->held_out.times ? "later ones" : "others");
    kiln_svm_score best;
    KILN_TRY(cli_auto_search(&work->training.run.devices, params, &best, &split->searched));
    cli_subset_release(&split->searched);
    if (split->has_classes)
        SAY(work, "Best C = %g, gamma = %g; %saccuracy in the search = %.4g%%\n", params->c, params->gamma,
            split->is_balanced ? "balanced " : "", 100 * best.weighted_accuracy);
    else
        SAY(work, "Best C = %g, gamma = %g, with epsilon = %g; root mean squared error in the search = %g\n", params->c,
            params->gamma, params->epsilon, sqrt(best.mean_squared_error));
    return KILN_OK;
}

static kiln_status train(job *work, const cli_subset *rows, const cli_schema *schema)
{
    kiln_svm_model_destroy(&work->model);
    work->training.params.sample_weights = rows->weights;
    work->training.params.groups = rows->groups;
    KILN_TRY(cli_train_model(&work->training.run.devices, &work->model, &rows->data, rows->labels,
                             &work->training.params, NULL));
    return cli_add_columns(work->model, schema);
}

static kiln_status predict(job *work, const cli_subset *rows)
{
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->training.params.precision;
    return cli_results_compute(&work->results, &work->training.run.devices, work->model, &rows->data, &params,
                               (cli_outputs){.report = work->wants_report});
}

static kiln_status train_and_score(job *work, const cli_subset *rows, const cli_schema *schema)
{
    const cli_subset *held_out = &work->split.held_out;
    KILN_TRY(train(work, rows, schema));
    KILN_TRY(predict(work, held_out));
    KILN_TRY(cli_print_held_out_score(&work->results, held_out, rows));
    return work->wants_report ? cli_print_report(&work->results, held_out->labels) : KILN_OK;
}

static kiln_status score_on(kiln_svm_score *score, const job *work, const cli_subset *rows)
{
    return kiln_svm_score_predictions(score, work->results.predictions, rows->labels, rows->weights, rows->data.rows);
}

/* The printed score is that of a model which lacked the held-out rows. The final model has seen them, and should do no
 * worse on them. */
static kiln_status train_on_all(job *work)
{
    static const double most_loss = 0.2;
    cli_split *split = &work->split;
    kiln_svm_score held_out;
    KILN_TRY(score_on(&held_out, work, &split->held_out));
    cli_subset_release(&split->rest);
    KILN_TRY(train(work, &split->all, &work->training.samples.table.schema));
    if (!split->has_classes)
        return KILN_OK;
    KILN_TRY(predict(work, &split->seen));
    kiln_svm_score seen;
    KILN_TRY(score_on(&seen, work, &split->seen));
    if (seen.weighted_accuracy < held_out.weighted_accuracy - most_loss)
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
    KILN_TRY(cli_training_resolve_model_path(training, &model_path));
    KILN_TRY(cli_svm_start_reading(&training->run));
    KILN_TRY(cli_training_load(training, labels_for[work->task]));
    KILN_TRY(choose_task(work));
    KILN_TRY(split(work));
    KILN_TRY(cli_svm_start_computing(&training->run, &training->params));
    KILN_TRY(search(work));
    if (training->test_path) {
        KILN_TRY(train_and_score(work, &work->split.all, &training->samples.table.schema));
    } else {
        KILN_TRY(train_and_score(work, &work->split.rest, &work->split.schema));
        KILN_TRY(train_on_all(work));
    }
    cli_svm_start_writing(&training->run);
    KILN_TRY(kiln_svm_model_save(work->model, model_path));
    cli_warn_of_model(work->model, &training->params);
    SAY(work, "Trained on all %" PRIu64 " rows, with %" PRIu64 " support vectors, and saved as %s\n",
        training->samples.data.rows, kiln_svm_model_describe(work->model)->support_vectors, model_path);
    return KILN_OK;
}

int cli_svm_auto(cli_args *args)
{
    job work = {.training.params = KILN_SVM_PARAMS_INIT};
    cli_training *training = &work.training;
    int64_t seed = 0;
    const cli_option options[] = {{"--task", .integer = &work.task, .words = "auto|classification|regression"},
                                  {"--balanced", .flag = &work.split.is_balanced},
                                  {"--group-column", .text = &training->run.sheet.group},
                                  {"--time-column", .text = &training->run.sheet.time},
                                  {"--test", .text = &training->test_path},
                                  {"--test-labels", .text = &training->test_labels_path},
                                  {"--report", .flag = &work.wants_report},
                                  {"--seed", .integer = &seed, .most = INT64_MAX},
                                  {0}};
    CLI_TRY(cli_svm_run_parse(&training->run, (cli_syntax){"svm auto", help, options, 1, 2}, args));
    if (training->test_labels_path && !training->test_path)
        return cli_usage_error("svm auto", "--test-labels goes only with --test");
    training->data_path = args->words[0];
    training->params.seed = work.split.seed = (uint64_t)seed;
    training->params.scale = true;
    int outcome = cli_svm_run_report(&training->run, run(&work, args->count > 1 ? args->words[1] : NULL));
    cli_results_release(&work.results);
    kiln_svm_model_destroy(&work.model);
    cli_split_release(&work.split);
    cli_samples_release(&work.test);
    cli_value_counts_release(&work.counts);
    cli_training_release(training);
    return outcome;
}
