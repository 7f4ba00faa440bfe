#include "samples.h"
#include "columns.h"
#include "support/input.h"

#include "arrays/npy.h"
#include "ops/common/tensor.h"
#include "svm/model/model.h"

/* Copies any type, in either order, to row-major values: floats if they hold every value of the type. */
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
        return KN_INVALID("%s has shape %s; it must be [samples, features]", name, kn_shape_of(layout).text);
    samples->data = kiln_svm_dense(layout->type, npy.elements, (uint64_t)layout->shape[0], (uint64_t)layout->shape[1]);
    if ((layout->type != KILN_F32 && layout->type != KILN_F64) || layout->strides[1] != 1)
        return convert_matrix(samples, &npy);
    samples->matrix_memory = file->data;
    *file = (kn_bytes){0};
    return KILN_OK;
}

static kiln_status take_file(cli_samples *samples, kn_bytes *file, const cli_samples_request *request)
{
    const char *name = cli_input_name(request->path);
    samples->is_sheet = !cli_is_npy(file) && (kn_is_sheet(file, name) || request->sheet->delimiter);
    if (!samples->is_sheet && cli_sheet_options_are_given(request->sheet))
        return KN_INVALID("%s is not a sheet, and the options for columns go only with one", name);
    if (cli_is_npy(file))
        return take_matrix(samples, file, name);
    if (request->labels_path)
        return KN_INVALID("%s is not a .npy file, and --labels goes only with one", name);
    if (samples->is_sheet)
        KILN_TRY(cli_table_load(&samples->table, &samples->text, file, name, request->sheet, request->labels,
                                request->model, request->quiet));
    else
        KILN_TRY(kn_libsvm_data_parse(&samples->text, file, name, request->labels == CLI_LABELS_CLASSES));
    samples->data = kn_sparse_view(&samples->text.features);
    if (!samples->is_sheet || samples->table.label_source != CLI_NO_COLUMN)
        samples->labels = (const void *)samples->text.labels.data;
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
    status = cli_column_load(&samples->matrix_labels, request->labels_path, samples->data.rows,
                             request->labels == CLI_LABELS_CLASSES ? &cli_class_column : &cli_label_column);
    samples->labels = samples->matrix_labels;
    return status;
}

void cli_samples_release(cli_samples *samples)
{
    cli_table_release(&samples->table);
    kn_libsvm_data_release(&samples->text);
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

static kiln_status copy_column(kn_schema *to, const kiln_svm_column *from)
{
    KILN_TRY(kn_schema_add(to, from->name, from->role));
    kiln_svm_column *copy = &to->columns[to->count - 1];
    copy->usual = from->usual;
    copy->format = from->format;
    KILN_TRY(kn_column_set_values(copy, from->values, from->value_count));
    return cli_add_spellings(to);
}

kiln_status cli_copy_columns(const kn_schema *from, kiln_svm_model *model)
{
    for (size_t i = 0; i < from->count; i++)
        KILN_TRY(copy_column(&model->preamble.schema, &from->columns[i]));
    kn_schema_finish(&model->preamble.schema);
    kn_model_describe(model);
    return KILN_OK;
}
