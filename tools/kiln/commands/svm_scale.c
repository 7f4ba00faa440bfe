/* kiln svm scale */
#include "commands.h"
#include "learning/models.h"
#include "learning/svm_lines.h"
#include "samples/samples.h"
#include "support/console.h"
#include "support/input.h"

#include "base/file.h"
#include "base/libsvm_number.h"
#include "svm/data/scaling.h"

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
    WRITE_BYTES = 1 << 16
};

typedef struct job {
    const char *data_path;
    const char *save_path;
    const char *restore_path;
    const char *model_path;
    cli_sheet_options sheet;
    kn_libsvm_range asked; /* the targets that the options give */

    kiln_svm_model *model;
    cli_samples samples;
    kn_libsvm_range range;
    kn_scaler scaler;
    kn_bytes text;
    uint64_t values_written;
} job;

static kiln_status restore_range(kn_libsvm_range *range, const char *path)
{
    kn_bytes text;
    kiln_status status = cli_input_load(&text, path);
    if (status == KILN_OK)
        status = kn_libsvm_range_parse(range, &text, cli_input_name(path));
    free(text.data);
    return status;
}

static kiln_status save_range(const kn_libsvm_range *range, const char *path)
{
    kn_bytes text = {0};
    kn_libsvm_range_print(&text, range);
    return kn_save_text(path, &text);
}

/* What a restored range says wins over the options. */
static kiln_status settle_range(job *work)
{
    kn_libsvm_range *range = &work->range;
    if (work->restore_path) {
        KILN_TRY(restore_range(range, work->restore_path));
    } else {
        range->target = work->asked.target;
        KILN_TRY(kn_measure_features(range, &work->samples.text.features));
    }
    if (work->asked.scales_labels && !range->scales_labels) {
        range->scales_labels = true;
        range->label_target = work->asked.label_target;
        kn_measure_labels(range, &work->samples.text);
    }
    return KILN_OK;
}

static kiln_status refuse_row(const job *work, uint64_t row, const char *what)
{
    return KN_INVALID("%s: sample %" PRIu64 " has %s too far outside the saved range to be scaled",
                      cli_input_name(work->data_path), row + 1, what);
}

static kiln_status print_row(job *work, uint64_t row)
{
    kn_scaler *scaler = &work->scaler;
    const double *labels = (const void *)work->samples.text.labels.data;
    double label = kn_scale_label(&work->range, labels[row]);
    if (!isfinite(label))
        return refuse_row(work, row, "a label");
    const kiln_svm_data data = kn_sparse_view(&work->samples.text.features);
    kn_scale_row(scaler, &data, row);
    char *to = kn_bytes_reserve(&work->text, (scaler->row_count + 1) * 2 * KN_NUMBER_BYTES);
    if (!to)
        return kn_bytes_status(&work->text);
    to = kn_put_number_with_digits(to, label, CLI_EXACT_DIGITS);
    *to++ = ' ';
    for (const kn_feature *feature = scaler->row; feature < scaler->row + scaler->row_count; feature++) {
        if (!isfinite(feature->value))
            return refuse_row(work, row, "a value");
        to = kn_put_integer(to, (uint64_t)feature->index);
        *to++ = ':';
        to = kn_put_number_with_digits(to, feature->value, CLI_ROUNDED_DIGITS);
        *to++ = ' ';
    }
    *to++ = '\n';
    kn_bytes_commit(&work->text, to);
    work->values_written += scaler->row_count;
    return KILN_OK;
}

static kiln_status write_text(kn_bytes *text)
{
    if (fwrite(text->data, 1, text->size, stdout) != text->size || fflush(stdout) != 0)
        return kn_file_status(errno ? errno : EIO, "write", "standard output");
    text->size = 0;
    return KILN_OK;
}

/* A piece at a time, since sparse rows can come out dense, and far larger than memory. */
static kiln_status write_rows(job *work)
{
    uint64_t rows = work->samples.text.features.rows;
    for (uint64_t row = 0; row < rows; row++) {
        KILN_TRY(print_row(work, row));
        if (work->text.size >= WRITE_BYTES || row + 1 == rows)
            KILN_TRY(write_text(&work->text));
    }
    return KILN_OK;
}

static void warn_of_changes(const job *work)
{
    uint64_t values_read = work->samples.text.features.indices.size / sizeof(int32_t);
    if (work->samples.text.features.rows == 0)
        cli_warn("%s has no samples", cli_input_name(work->data_path));
    if (work->restore_path && work->scaler.dropped > 0)
        cli_warn("%s has no range for feature %" PRId32 ", so its values become 0 (%" PRIu64 " such values in all)",
                 cli_input_name(work->restore_path), work->scaler.first_dropped_index, work->scaler.dropped);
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
        samples, &(cli_samples_request){work->data_path, NULL, CLI_LABELS_EITHER, &work->sheet, work->model, false}));
    if (samples->matrix_memory)
        return KN_INVALID("%s is a .npy file, and this command takes only LIBSVM's text or CSV", name);
    const cli_table *table = &samples->table;
    if (work->restore_path && !work->model &&
        (table->has_class_names || kn_schema_find(&table->own_schema, KILN_SVM_ROLE_TEXT)))
        return KN_INVALID("%s has text, which might get other numbers than it had for the saved ranges; give --model",
                          name);
    double *labels = (void *)samples->text.labels.data;
    for (uint64_t row = 0; row < samples->data.rows; row++)
        labels[row] = isnan(labels[row]) ? 0 : labels[row]; /* the format needs one */
    return KILN_OK;
}

static kiln_status scale(job *work)
{
    if (work->save_path)
        KILN_TRY(cli_check_output(work->save_path, (const char *[]){work->data_path, work->model_path}, 2));
    KILN_TRY(load(work));
    if (work->save_path && work->samples.text.features.rows == 0)
        return KN_INVALID("%s has no samples, and so no ranges to save", cli_input_name(work->data_path));
    KILN_TRY(settle_range(work));
    KILN_TRY(kn_scaler_init(&work->scaler, &work->range));
    /* First, so that a reader such as `head`, which ends this process early, does not cost the file. */
    if (work->save_path)
        KILN_TRY(save_range(&work->range, work->save_path));
    KILN_TRY(write_rows(work));
    warn_of_changes(work);
    return KILN_OK;
}

static int take_options(job *work, int argc, char **argv)
{
    kn_interval target = {-1, 1};
    double label_bounds[] = {NAN, NAN};
    const cli_option options[] = {{"-l", .number = &target.least},
                                  {"-u", .number = &target.most},
                                  {"-y", .pair = label_bounds},
                                  {"-s", .text = &work->save_path},
                                  {"-r", .text = &work->restore_path},
                                  {"--model", .text = &work->model_path},
                                  {0}};
    cli_operands operands;
    int outcome = cli_sheet_parse(&work->sheet, &(cli_syntax){command, help, options, 1, 1}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    work->data_path = operands.words[0];
    work->asked = (kn_libsvm_range){
        .scales_labels = !isnan(label_bounds[0]), .label_target = {label_bounds[0], label_bounds[1]}, .target = target};
    if (target.least >= target.most)
        return cli_usage_error(command, "-l must be below -u, and they are %g and %g", target.least, target.most);
    if (label_bounds[0] >= label_bounds[1])
        return cli_usage_error(command, "the first value of -y must be below the second");
    if (work->save_path && work->restore_path)
        return cli_usage_error(command, "-s and -r cannot be used together");
    return CLI_PROCEED;
}

int cli_svm_scale(int argc, char **argv)
{
    job work = {0};
    int outcome = take_options(&work, argc, argv);
    if (outcome == CLI_PROCEED)
        outcome = cli_exit_status(scale(&work));
    free(work.text.data);
    kn_scaler_release(&work.scaler);
    kn_libsvm_range_release(&work.range);
    cli_samples_release(&work.samples);
    kiln_svm_model_destroy(&work.model);
    return outcome;
}
