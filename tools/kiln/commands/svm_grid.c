/* kiln svm grid, the counterpart of LIBSVM's grid.py. */
#include "commands.h"
#include "learning/results.h"
#include "learning/svm_calls.h"
#include "learning/training.h"
#include "search/grid.h"
#include "support/input.h"

#include "base/file.h"
#include "base/number.h"

static const char command[] = "svm grid";
static const char help[] =
    "usage: kiln svm grid [OPTIONS] DATA\n\n"
    "Cross-validates at each point of a grid, and prints the best as its last line: C, gamma and the\n"
    "accuracy in percent, or for regression the mean squared error.\n" CLI_INPUT_HELP "\n"
    "  -log2c B,E,S  C from 2^B to 2^E, in steps of S in the exponent (default -5,15,2); null keeps -c\n"
    "  -log2g B,E,S  the same for gamma (default 3,-15,-2); null keeps -g\n"
    "  -v FOLDS      (default 5)\n"
    "  --scale       scale the features in each fold, as 'kiln svm train --scale' does\n"
    "  --seed N      of the folds, which differ from LIBSVM's (default 0)\n"
    "  -out FILE     for the result at each point, or null (default: DATA's name plus .out)\n"
    "  --svg FILE    draw a heat map\n"
    "  -q            print only the last line\n" CLI_SVM_RUN_HELP CLI_DEVICES_HELP CLI_FAILOVER_HELP CLI_SHEET_HELP
    "\nIt also takes the options of 'kiln svm train', and ignores grid.py's -svmtrain, -gnuplot and -png.\n"
    "\nexample: kiln svm grid -log2c -1,9,2 --svg search.svg train.scaled\n";

enum {
    DEFAULT_FOLDS = 5
};

typedef struct job {
    cli_training training;
    cli_grid grid;
    const char *table_path; /* What -out gave, and then the file to write, or NULL for none. */
    const char *picture_path;

    char *default_table_path;
    kiln_svm_score *scores;
    kn_bytes log;
    kn_bytes table;
} job;

static kiln_status check_outputs(job *work)
{
    if (!work->table_path) {
        KILN_TRY(cli_output_name(&work->default_table_path, work->training.data_path, ".out"));
        work->table_path = work->default_table_path;
    } else if (strcmp(work->table_path, "null") == 0) {
        work->table_path = NULL;
    }
    if (work->table_path)
        KILN_TRY(cli_training_check_output(&work->training, work->table_path, NULL));
    if (work->picture_path)
        KILN_TRY(cli_training_check_output(&work->training, work->picture_path, work->table_path));
    return KILN_OK;
}

/* Rounds to the digits that `train -v` prints, so that rates which read the same are tied. */
static double rate_of(const kiln_svm_score *score, bool is_regression)
{
    double rate = is_regression ? score->mean_squared_error : 100 * score->accuracy;
    cli_parse_numbers(&rate, 1, kn_number_with_digits(rate, CLI_ROUNDED_DIGITS).text);
    return rate;
}

static kiln_status compute(job *work)
{
    cli_training *training = &work->training;
    cli_grid *grid = &work->grid;
    size_t points = grid->c.count * grid->gamma.count;
    KILN_TRY(KN_NEW(work->scores, points));
    KILN_TRY(KN_NEW(grid->rates, points));
    kiln_svm_grid axes = KILN_SVM_GRID_INIT;
    axes.c = grid->c.values;
    axes.c_count = grid->c.is_searched ? grid->c.count : 0;
    axes.gamma = grid->gamma.values;
    axes.gamma_count = grid->gamma.is_searched ? grid->gamma.count : 0;
    axes.folds = training->folds;
    KILN_TRY(cli_search_grid(&training->run.devices, work->scores, &training->samples.data, training->samples.labels,
                             &axes, &training->params));
    uint64_t stalls = 0;
    for (size_t i = 0; i < points; i++) {
        grid->rates[i] = rate_of(&work->scores[i], grid->is_regression);
        stalls += work->scores[i].stalls;
    }
    cli_warn_of_stalls(stalls);
    return KILN_OK;
}

static kiln_status write_results(job *work)
{
    cli_grid_point best = cli_grid_rank(&work->grid, &work->log, &work->table);
    if (work->table_path)
        KILN_TRY(kn_save_text(work->table_path, &work->table));
    if (work->picture_path) {
        kn_bytes svg = {0};
        cli_heat_map_print(&svg, &work->grid, best, kn_path_name(cli_input_name(work->training.data_path)));
        KILN_TRY(kn_save_text(work->picture_path, &svg));
    }
    size_t last_line = work->log.size;
    cli_grid_print_point(&work->log, &work->grid, best);
    KILN_TRY(kn_bytes_status(&work->log));
    fputs(work->log.data + (work->training.run.quiet ? last_line : 0), stdout);
    return KILN_OK;
}

static void warn_of_unused_axes(const job *work)
{
    const kiln_svm_params *params = &work->training.params;
    if (work->grid.c.is_searched && !cli_type_has_c(params->type))
        cli_warn("C has no effect with -s %d; -log2c null leaves it out", (int)params->type);
    if (work->grid.gamma.is_searched && !cli_kernel_has_gamma(params->kernel))
        cli_warn("gamma has no effect with -t %d; -log2g null leaves it out", (int)params->kernel);
}

static kiln_status search(job *work)
{
    KILN_TRY(check_outputs(work));
    warn_of_unused_axes(work);
    KILN_TRY(cli_training_start(&work->training));
    KILN_TRY(compute(work));
    cli_svm_start_writing(&work->training.run);
    return write_results(work);
}

static int take_axis(cli_axis *axis, const char *text, const char *default_text, char letter, bool has_fixed_value)
{
    const char *fault = cli_axis_parse(axis, text, default_text);
    if (fault)
        return cli_usage_error(command, "-log2%c \"%s\" %s", letter, text, fault);
    if (axis->is_searched && has_fixed_value)
        return cli_usage_error(command, "-%c goes only with -log2%c null", letter, letter);
    return CLI_PROCEED;
}

static int take_options(job *work, cli_args *args)
{
    const char *c_text = NULL;
    const char *gamma_text = NULL;
    const char *png_path = NULL;
    const char *unused_program = NULL;
    const cli_option options[] = {{"-log2c", .text = &c_text},           {"-log2g", .text = &gamma_text},
                                  {"-out", .text = &work->table_path},   {"--svg", .text = &work->picture_path},
                                  {"-png", .text = &png_path},           {"-svmtrain", .text = &unused_program},
                                  {"-gnuplot", .text = &unused_program}, {0}};
    CLI_TRY(cli_training_parse(&work->training, (cli_syntax){command, help, options, 1, 1}, args));
    if (work->training.folds == 0)
        work->training.folds = DEFAULT_FOLDS;
    if (png_path)
        cli_warn("%s is not written; --svg draws the results", png_path);
    cli_grid *grid = &work->grid;
    grid->is_regression = kiln_svm_is_regression(work->training.params.type);
    CLI_TRY(take_axis(&grid->c, c_text, "-5,15,2", 'c', work->training.has_c));
    CLI_TRY(take_axis(&grid->gamma, gamma_text, "3,-15,-2", 'g', work->training.has_gamma));
    if (!grid->c.is_searched && !grid->gamma.is_searched)
        return cli_usage_error(command, "-log2c and -log2g cannot both be null; for one point use 'kiln svm train -v'");
    return CLI_PROCEED;
}

int cli_svm_grid(cli_args *args)
{
    job work = {0};
    int outcome = take_options(&work, args);
    if (outcome == CLI_PROCEED)
        outcome = cli_svm_run_report(&work.training.run, search(&work));
    cli_training_release(&work.training);
    free(work.grid.rates);
    free(work.default_table_path);
    free(work.scores);
    free(work.log.data);
    free(work.table.data);
    return outcome;
}
