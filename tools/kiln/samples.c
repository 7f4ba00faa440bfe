#include "samples.h"
#include "columns.h"
#include "input.h"

#include "formats/npy.h"
#include "ops/tensor.h"

/* Copies any type, in either order, to row-major values: floats if they hold every value of the type. */
static kiln_status convert_matrix(cli_samples *samples, const kn_npy *npy)
{
    const kiln_tensor *layout = &npy->layout;
    bool is_narrow = layout->type == KILN_F32 || kiln_type_size(layout->type) < sizeof(float);
    void *values = kn_allocate(npy->count, is_narrow ? sizeof(float) : sizeof(double));
    if (!values)
        return KILN_ERR_OUT_OF_MEMORY;
    for (int64_t row = 0, at = 0; row < layout->shape[0]; row++) {
        for (int64_t column = 0; column < layout->shape[1]; column++, at++) {
            double value = kn_npy_value(npy, row * layout->strides[0] + column * layout->strides[1]);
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
    kn_npy npy;
    KN_TRY(kn_npy_parse(&npy, file, name));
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

static kiln_status take_file(cli_samples *samples, kn_bytes *file, const char *name, bool has_labels_file, bool classes)
{
    if (kn_is_npy(file))
        return take_matrix(samples, file, name);
    if (has_labels_file)
        return KN_INVALID("%s is not a .npy file, and --labels goes only with one", name);
    KN_TRY(kn_libsvm_data_parse(&samples->text, file, name, classes));
    samples->data = kn_sparse_view(&samples->text.features);
    samples->labels = (const void *)samples->text.labels.data;
    return KILN_OK;
}

kiln_status cli_samples_load(cli_samples *samples, const char *path, const char *labels_path, bool classes)
{
    *samples = (cli_samples){0};
    kn_bytes file;
    kiln_status status = cli_input_load(&file, path);
    if (status == KILN_OK)
        status = take_file(samples, &file, cli_input_name(path), labels_path != NULL, classes);
    free(file.data);
    if (status != KILN_OK || !labels_path)
        return status;
    status = cli_column_load(&samples->matrix_labels, labels_path, samples->data.rows,
                             classes ? &cli_class_column : &cli_label_column);
    samples->labels = samples->matrix_labels;
    return status;
}

void cli_samples_release(cli_samples *samples)
{
    kn_libsvm_data_release(&samples->text);
    free(samples->matrix_memory);
    free(samples->matrix_labels);
    *samples = (cli_samples){0};
}

kiln_status cli_text_samples_load(kn_libsvm_data *data, const char *path)
{
    *data = (kn_libsvm_data){0};
    kn_bytes file;
    kiln_status status = cli_input_load(&file, path);
    if (status == KILN_OK && kn_is_npy(&file))
        status = KN_INVALID("%s is a .npy file, and this command takes only LIBSVM's text", cli_input_name(path));
    if (status == KILN_OK)
        status = kn_libsvm_data_parse(data, &file, cli_input_name(path), false);
    free(file.data);
    return status;
}
