#include "samples.h"
#include "arrays/npy.h"
#include "support/input.h"

#include "base/number.h"
#include "base/scanner.h"

#include <inttypes.h>
#include <math.h>

/* `rule` says what the shape must be. */
static kiln_status refuse_shape(const char *name, const kiln_tensor *layout, const char *rule)
{
    kn_bytes shape = {0};
    for (int axis = 0; axis < layout->rank; axis++)
        kn_bytes_print(&shape, "%s%" PRId64, axis ? ", " : "", layout->shape[axis]);
    kn_set_error("%s has shape [%s]%s", name, shape.data ? shape.data : "", rule);
    free(shape.data);
    return KILN_ERR_INVALID_ARGUMENT;
}

/* What a file with a number for each sample holds, in the words of its messages. */
typedef struct vector_kind {
    const char *one;
    const char *many;
    bool (*allows)(double value);
    const char *rule;
} vector_kind;

static bool is_finite(double value)
{
    return isfinite(value);
}

static bool is_weight(double value)
{
    return isfinite(value) && value >= 0;
}

static const vector_kind label_vector = {"a label", "labels", is_finite, "a finite number"};
static const vector_kind class_vector = {"a class", "labels", cli_is_class_label, "a whole number of 32 bits"};
static const vector_kind weight_vector = {"a weight", "weights", is_weight, "a finite number of 0 or more"};

static kiln_status take_npy_vector(double *values, uint64_t rows, kn_bytes *file, const char *name,
                                   const vector_kind *kind)
{
    cli_npy npy;
    KILN_TRY(cli_npy_parse(&npy, file, name));
    const kiln_tensor *layout = &npy.layout;
    if (layout->rank < 1 || layout->rank > 2 || (uint64_t)layout->shape[0] != rows || npy.count != rows) {
        char rule[80];
        snprintf(rule, sizeof rule, ", but the data needs %s of shape [%" PRIu64 "]", kind->many, rows);
        return refuse_shape(name, layout, rule);
    }
    for (int64_t row = 0; row < layout->shape[0]; row++) {
        values[row] = cli_npy_value(&npy, row * layout->strides[0]);
        if (!kind->allows(values[row]))
            return KN_INVALID("%s[%" PRId64 "]: %s is not %s, as %s must be", name, row, kn_number(values[row]).text,
                              kind->rule, kind->one);
    }
    return KILN_OK;
}

static kiln_status scan_value(kn_scanner *scanner, double *value, const vector_kind *kind)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_number(scanner, value, word, kind->one));
    if (!kind->allows(*value))
        return KN_SCAN_FAIL(scanner, word, "is not %s, as %s must be", kind->rule, kind->one);
    if (kn_scanner_next_word(scanner, &word))
        return KN_SCAN_FAIL(scanner, word, "is one word too many: a line holds just %s", kind->one);
    return KILN_OK;
}

static kiln_status take_lines(double *values, uint64_t rows, kn_bytes *file, const char *name, const vector_kind *kind)
{
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, file, name));
    uint64_t count = 0;
    for (double spare = 0; kn_scanner_next_line(&scanner); count++)
        KILN_TRY(scan_value(&scanner, count < rows ? &values[count] : &spare, kind));
    if (count != rows)
        return KN_INVALID("%s has %" PRIu64 " %s, but the data has %" PRIu64 " samples", name, count, kind->many, rows);
    return KILN_OK;
}

/* The file is a .npy vector, or text with one number on each line. The caller frees the values in any case. */
static kiln_status load_vector(double **values, const char *path, uint64_t rows, const vector_kind *kind)
{
    KILN_TRY(KN_NEW(*values, rows));
    const char *name = cli_input_name(path);
    kn_bytes file;
    kiln_status status = cli_input_load(&file, path);
    if (status == KILN_OK)
        status = cli_is_npy(&file) ? take_npy_vector(*values, rows, &file, name, kind)
                                   : take_lines(*values, rows, &file, name, kind);
    free(file.data);
    return status;
}

/* Copies a matrix of any type and order into row-major values, which are floats if those hold the type exactly. */
static kiln_status convert_matrix(cli_samples *samples, const cli_npy *npy)
{
    const kiln_tensor *layout = &npy->layout;
    bool is_narrow = layout->type == KILN_F32 || kiln_type_size(layout->type) < sizeof(float);
    void *values = kn_allocate(npy->count, is_narrow ? sizeof(float) : sizeof(double));
    if (!values)
        return KILN_ERR_OUT_OF_MEMORY;
    for (int64_t row = 0, at = 0; row < layout->shape[0]; row++) {
        for (int64_t column = 0; column < layout->shape[1]; column++, at++) {
            double value = cli_npy_value(npy, row * layout->strides[0] + column * layout->strides[1]);
            if (is_narrow)
                ((float *)values)[at] = (float)value;
            else
                ((double *)values)[at] = value;
        }
    }
    samples->matrix_memory = values;
    samples->data.values = values;
    samples->data.type = is_narrow ? KILN_F32 : KILN_F64;
    return KILN_OK;
}

/* Takes the file's memory if its values can be used where they lie. */
static kiln_status take_matrix(cli_samples *samples, kn_bytes *file, const char *name)
{
    cli_npy npy;
    KILN_TRY(cli_npy_parse(&npy, file, name));
    const kiln_tensor *layout = &npy.layout;
    if (layout->rank != 2 || layout->shape[1] == 0)
        return refuse_shape(name, layout, "; it must be [samples, features]");
    samples->data = kiln_svm_dense(layout->type, npy.elements, (uint64_t)layout->shape[0], (uint64_t)layout->shape[1]);
    if ((layout->type != KILN_F32 && layout->type != KILN_F64) || layout->strides[1] != 1)
        return convert_matrix(samples, &npy);
    samples->matrix_memory = file->data;
    *file = (kn_bytes){0};
    return KILN_OK;
}

static kiln_status take_sheet(cli_samples *samples, kn_bytes *file, const char *name,
                              const cli_samples_request *request)
{
    const cli_samples *training = request->training;
    KILN_TRY(cli_table_load(&samples->table, &samples->sheet_rows, file,
                            &(cli_table_request){name, request->sheet, request->labels, request->quiet, request->model,
                                                 training ? &training->table.schema : NULL,
                                                 training ? &training->data : NULL}));
    samples->data = cli_rows_view(&samples->sheet_rows);
    if (samples->table.label_source != CLI_NO_COLUMN)
        samples->labels = (const void *)samples->sheet_rows.labels.data;
    return KILN_OK;
}

static kiln_status take_file(cli_samples *samples, kn_bytes *file, const cli_samples_request *request)
{
    const char *name = cli_input_name(request->path);
    samples->is_sheet = !cli_is_npy(file) && (cli_is_sheet(file, name) || request->sheet->delimiter);
    if (!samples->is_sheet && cli_sheet_options_are_given(request->sheet))
        return KN_INVALID("%s is not a sheet, and the options for columns go only with one", name);
    if (cli_is_npy(file))
        return take_matrix(samples, file, name);
    if (request->labels_path)
        return KN_INVALID("%s is not a .npy file, and --labels goes only with one", name);
    if (samples->is_sheet)
        return take_sheet(samples, file, name, request);
    const kiln_svm_dataset_params params = {
        .size = sizeof params, .classes = request->labels == CLI_LABELS_CLASSES, .is_terminated = true, .name = name};
    KILN_TRY(kiln_svm_dataset_parse(&samples->dataset, file->data, file->size, &params));
    samples->data = *kiln_svm_dataset_describe(samples->dataset)->data;
    samples->labels = kiln_svm_dataset_describe(samples->dataset)->labels;
    return KILN_OK;
}

kiln_status cli_samples_load(cli_samples *samples, const cli_samples_request *request)
{
    *samples = (cli_samples){0};
    kn_bytes file;
    kiln_status status = cli_input_load(&file, request->path);
    if (status == KILN_OK)
        status = take_file(samples, &file, request);
    free(file.data);
    if (status != KILN_OK || !request->labels_path)
        return status;
    status = load_vector(&samples->matrix_labels, request->labels_path, samples->data.rows,
                         request->labels == CLI_LABELS_CLASSES ? &class_vector : &label_vector);
    samples->labels = samples->matrix_labels;
    return status;
}

void cli_samples_release(cli_samples *samples)
{
    cli_table_release(&samples->table);
    cli_rows_release(&samples->sheet_rows);
    kiln_svm_dataset_destroy(&samples->dataset);
    free(samples->matrix_memory);
    free(samples->matrix_labels);
    *samples = (cli_samples){0};
}

uint64_t cli_samples_file_rows(const cli_samples *samples)
{
    return samples->is_sheet ? samples->table.sheet.row_count : samples->data.rows;
}

bool cli_samples_keep(const cli_samples *samples, uint64_t file_row)
{
    return !samples->is_sheet || samples->table.is_kept[file_row];
}

/* The file has a weight for each row of the samples' file, even for a row that was left out. */
kiln_status cli_samples_load_weights(const cli_samples *samples, double **weights, const char *path)
{
    uint64_t rows = cli_samples_file_rows(samples);
    KILN_TRY(load_vector(weights, path, rows, &weight_vector));
    for (uint64_t row = 0, kept = 0; row < rows; row++)
        if (cli_samples_keep(samples, row))
            (*weights)[kept++] = (*weights)[row];
    return KILN_OK;
}
