/* kiln svm scale, the counterpart of LIBSVM's svm-scale. */
#include "commands.h"
#include "learning/results.h"
#include "support/console.h"
#include "support/input.h"

#include "base/arith.h"
#include "base/file.h"
#include "base/libsvm_number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

static const char command[] = "svm scale";
static const char help[] =
    "usage: kiln svm scale [OPTIONS] DATA\n\n"
    "Maps each feature linearly onto an interval, and writes the rows to standard output. An\n"
    "absent value counts as 0, and a constant feature is dropped. It needs no device.\n" CLI_INPUT_HELP "\n"
    "  -l LOWER      the interval's start (default -1); 0 keeps sparse data sparse\n"
    "  -u UPPER      its end (default 1)\n"
    "  -y LOW HIGH   scale the labels too\n"
    "  -s FILE       save the ranges of DATA\n"
    "  -r FILE       use saved ranges and their intervals, as a test set must\n"
    "  --model FILE  number a sheet's features and classes as this model does\n" CLI_SHEET_HELP
    "\nexample: kiln svm scale -s train.range train.txt > train.scaled\n"
    "         kiln svm scale -r train.range test.txt > test.scaled\n";

enum {
    WRITE_BYTES = 1 << 16,
    BATCH_VALUES = 1 << 12 /* A batch of this many values stays in the processor's cache. */
};

typedef struct job {
    const char *data_path;
    const char *save_path;
    const char *restore_path;
    const char *model_path;
    cli_sheet_options sheet;
    kiln_svm_scaling_params params;
    bool scales_labels;

    kiln_svm_model *model;
    cli_samples samples;
    double *labels;
    kiln_svm_scaling *scaling;
    kiln_svm_dataset *batch; /* the rows that were scaled last */
    kn_bytes text;
    uint64_t values_written;
    uint64_t dropped_values;
    int32_t first_dropped_index;
} job;

/* Scales the labels by their own range, when -y comes with saved ranges that do not cover them. */
static kiln_status scale_labels_alone(job *work)
{
    const kiln_svm_data no_features = kiln_svm_dense(KILN_F64, NULL, work->samples.data.rows, 0);
    kiln_svm_scaling *scaling = NULL;
    KILN_TRY(kiln_svm_scaling_create(&scaling, &no_features, work->labels, &work->params));
    kiln_status status = kiln_svm_scaling_apply(scaling, &work->batch, &no_features, work->labels);
    for (uint64_t row = 0; status == KILN_OK && row < no_features.rows; row++)
        work->labels[row] = kiln_svm_dataset_describe(work->batch)->labels[row];
    kiln_svm_scaling_destroy(&scaling);
    return status;
}

/* The intervals in saved ranges win over the options. */
static kiln_status restore_scaling(job *work)
{
    kn_bytes text;
    kiln_status status = cli_input_load(&text, work->restore_path);
    if (status == KILN_OK)
        status = kiln_svm_scaling_parse(&work->scaling, text.data, text.size, cli_input_name(work->restore_path));
    free(text.data);
    KILN_TRY(status);
    return work->scales_labels && !kiln_svm_scaling_describe(work->scaling)->scales_labels ? scale_labels_alone(work)
                                                                                           : KILN_OK;
}

static kiln_status refuse_row(const job *work, uint64_t row, const char *what)
{
    return KN_INVALID("%s: sample %" PRIu64 " has %s too far outside the saved range to be scaled",
                      cli_input_name(work->data_path), row + 1, what);
}

/* The batch starts at row `first` of the samples. */
static kiln_status print_row(job *work, const kiln_svm_dataset_info *batch, uint64_t first, uint64_t row)
{
    if (!isfinite(batch->labels[row]))
        return refuse_row(work, first + row, "a label");
    const double *values = batch->data->values;
    cli_span span = cli_span_of_row(batch->data, row);
    char *to = kn_bytes_reserve(&work->text, (span.end - span.first + 1) * 2 * KN_NUMBER_BYTES);
    if (!to)
        return kn_bytes_status(&work->text);
    to = kn_put_number_with_digits(to, batch->labels[row], CLI_EXACT_DIGITS);
    *to++ = ' ';
    for (uint64_t at = span.first; at < span.end; at++) {
        if (!isfinite(values[at]))
            return refuse_row(work, first + row, "a value");
        to = kn_put_integer(to, (uint64_t)batch->data->indices[at]);
        *to++ = ':';
        to = kn_put_number_with_digits(to, values[at], CLI_ROUNDED_DIGITS);
        *to++ = ' ';
    }
    *to++ = '\n';
    kn_bytes_commit(&work->text, to);
    work->values_written += span.end - span.first;
    return KILN_OK;
}

static kiln_status write_text(kn_bytes *text)
{
    if (fwrite(text->data, 1, text->size, stdout) != text->size || fflush(stdout) != 0)
        return kn_file_status(errno ? errno : EIO, "write", "standard output");
    text->size = 0;
    return KILN_OK;
}

static kiln_status write_batch(job *work, uint64_t first, uint64_t rows)
{
    kiln_svm_data part = work->samples.data;
    part.row_starts += first;
    part.rows = rows;
    kiln_svm_dataset_destroy(&work->batch);
    KILN_TRY(kiln_svm_scaling_apply(work->scaling, &work->batch, &part, work->labels + first));
    const kiln_svm_dataset_info *batch = kiln_svm_dataset_describe(work->batch);
    if (work->dropped_values == 0)
        work->first_dropped_index = batch->first_dropped_index;
    work->dropped_values += batch->dropped_values;
    for (uint64_t row = 0; row < rows; row++) {
        KILN_TRY(print_row(work, batch, first, row));
        if (work->text.size >= WRITE_BYTES || first + row + 1 == work->samples.data.rows)
            KILN_TRY(write_text(&work->text));
    }
    return KILN_OK;
}

/* Sparse rows can come out dense, and far larger than memory, so they go in batches. Each batch costs a pass over the
 * ranges, so batches grow until their values outweigh that. */
static kiln_status write_rows(job *work)
{
    uint64_t enough = KN_MAX(BATCH_VALUES, 4 * (uint64_t)kiln_svm_scaling_describe(work->scaling)->feature_count);
    for (uint64_t first = 0, rows = 1; first < work->samples.data.rows;) {
        uint64_t before = work->values_written;
        KILN_TRY(write_batch(work, first, KN_MIN(rows, work->samples.data.rows - first)));
        first += rows;
        rows *= work->values_written - before < enough ? 2 : 1;
    }
    return KILN_OK;
}

static void warn_of_changes(const job *work)
{
    uint64_t values_read = work->samples.data.row_starts[work->samples.data.rows];
    if (work->samples.data.rows == 0)
        cli_warn("%s has no samples", cli_input_name(work->data_path));
    if (work->restore_path && work->dropped_values > 0)
        cli_warn("%s has no range for feature %" PRId32 ", so its values become 0 (%" PRIu64 " such values in all)",
                 cli_input_name(work->restore_path), work->first_dropped_index, work->dropped_values);
    if (work->values_written > values_read)
        cli_warn("scaling turned %" PRIu64 " values into %" PRIu64
                 "; -l 0 keeps data sparse if it has no negative values",
                 values_read, work->values_written);
}

static kiln_status load(job *work)
{
    const char *name = cli_input_name(work->data_path);
    cli_samples *samples = &work->samples;
    if (work->model_path)
        KILN_TRY(cli_model_load(&work->model, work->model_path));
    KILN_TRY(cli_samples_load(
        samples, &(cli_samples_request){work->data_path, NULL, CLI_LABELS_EITHER, &work->sheet, .model = work->model}));
    if (samples->matrix_memory)
        return KN_INVALID("%s is a .npy file, and this command takes only LIBSVM's text or CSV", name);
    const cli_table *table = &samples->table;
    if (work->restore_path && !work->model &&
        (table->has_class_names || cli_schema_find(&table->schema, KILN_SVM_ROLE_TEXT)))
        return KN_INVALID("%s has text, which might get other numbers than it had for the saved ranges; give --model",
                          name);
    /* LIBSVM's format needs a label, so a row that has none gets 0. */
    KILN_TRY(KN_NEW(work->labels, samples->data.rows));
    for (uint64_t row = 0; samples->labels && row < samples->data.rows; row++)
        work->labels[row] = isnan(samples->labels[row]) ? 0 : samples->labels[row];
    return KILN_OK;
}

static kiln_status scale(job *work)
{
    if (work->save_path)
        KILN_TRY(cli_check_output(work->save_path, (const char *[]){work->data_path, work->model_path}, 2));
    KILN_TRY(load(work));
    if (work->save_path && work->samples.data.rows == 0)
        return KN_INVALID("%s has no samples, and so no ranges to save", cli_input_name(work->data_path));
    const double *labels = work->scales_labels ? work->labels : NULL;
    KILN_TRY(work->restore_path ? restore_scaling(work)
                                : kiln_svm_scaling_create(&work->scaling, &work->samples.data, labels, &work->params));
    /* The ranges are saved first, because a reader such as `head` may end this process early. */
    if (work->save_path)
        KILN_TRY(kiln_svm_scaling_save(work->scaling, work->save_path));
    KILN_TRY(write_rows(work));
    warn_of_changes(work);
    return KILN_OK;
}

static int take_options(job *work, cli_args *args)
{
    kiln_svm_interval target = {-1, 1};
    double label_bounds[] = {NAN, NAN};
    const cli_option options[] = {{"-l", .number = &target.lower},
                                  {"-u", .number = &target.upper},
                                  {"-y", .pair = label_bounds},
                                  {"-s", .text = &work->save_path},
                                  {"-r", .text = &work->restore_path},
                                  {"--model", .text = &work->model_path},
                                  {0}};
    CLI_TRY(cli_sheet_options_parse(&work->sheet, (cli_syntax){command, help, options, 1, 1}, args));
    work->data_path = args->words[0];
    work->scales_labels = !isnan(label_bounds[0]);
    work->params = (kiln_svm_scaling_params){sizeof work->params, false, target, {label_bounds[0], label_bounds[1]}};
    if (target.lower >= target.upper)
        return cli_usage_error(command, "-l must be below -u, and they are %g and %g", target.lower, target.upper);
    if (label_bounds[0] >= label_bounds[1])
        return cli_usage_error(command, "the first value of -y must be below the second");
    if (work->save_path && work->restore_path)
        return cli_usage_error(command, "-s and -r cannot be used together");
    return CLI_PROCEED;
}

int cli_svm_scale(cli_args *args)
{
    job work = {0};
    int outcome = take_options(&work, args);
    if (outcome == CLI_PROCEED)
        outcome = cli_exit_status(scale(&work));
    free(work.text.data);
    free(work.labels);
    kiln_svm_dataset_destroy(&work.batch);
    kiln_svm_scaling_destroy(&work.scaling);
    cli_samples_release(&work.samples);
    kiln_svm_model_destroy(&work.model);
    return outcome;
}
