#include "samples.h"

#include "base/file.h"
#include "ops/tensor.h"

#include <inttypes.h>

/* Copies any type, in either order, to row-major doubles. */
static kiln_status convert(double **values, const kn_npy *npy)
{
    KN_TRY(KN_NEW(*values, npy->count));
    int64_t columns = npy->layout.rank == 2 ? npy->layout.shape[1] : 1;
    for (int64_t row = 0; columns > 0 && row < npy->layout.shape[0]; row++)
        for (int64_t column = 0; column < columns; column++)
            (*values)[row * columns + column] =
                kn_npy_value(npy, row * npy->layout.strides[0] + column * npy->layout.strides[1]);
    return KILN_OK;
}

static kiln_status take_labels(cli_samples *samples, cli_array *array, const char *path)
{
    KN_TRY(cli_array_load(array, path));
    const kiln_tensor *layout = &array->npy.layout;
    if (layout->rank < 1 || layout->rank > 2 || (uint64_t)layout->shape[0] != samples->data.rows ||
        array->npy.count != samples->data.rows)
        return KN_INVALID("%s has shape %s, but the data needs labels of shape [%" PRIu64 "]", path,
                          kn_shape_of(layout).text, samples->data.rows);
    KN_TRY(convert(&samples->converted_labels, &array->npy));
    samples->labels = samples->converted_labels;
    return KILN_OK;
}

static kiln_status take_matrix(cli_samples *samples, const char *path, const char *labels_path)
{
    const kn_npy *npy = &samples->matrix.npy;
    KN_TRY(kn_npy_parse(&samples->matrix.npy, &samples->matrix.file, path));
    if (npy->layout.rank != 2 || npy->layout.shape[1] == 0)
        return KN_INVALID("%s has shape %s; it must be [samples, features]", path, kn_shape_of(&npy->layout).text);
    samples->data =
        kiln_svm_dense(npy->layout.type, npy->elements, (uint64_t)npy->layout.shape[0], (uint64_t)npy->layout.shape[1]);
    if ((npy->layout.type != KILN_F32 && npy->layout.type != KILN_F64) || npy->layout.strides[1] != 1) {
        KN_TRY(convert(&samples->converted_values, npy));
        samples->data.type = KILN_F64;
        samples->data.values = samples->converted_values;
    }
    if (!labels_path)
        return KILN_OK;
    cli_array labels = {0};
    kiln_status status = take_labels(samples, &labels, labels_path);
    free(labels.file.data);
    return status;
}

static kiln_status take_text(cli_samples *samples, const char *path, bool for_training)
{
    kn_bytes *file = &samples->matrix.file;
    KN_TRY(kn_libsvm_data_parse(&samples->text, file, path, for_training));
    free(file->data);
    *file = (kn_bytes){0};
    samples->data = kn_sparse_view(&samples->text.features);
    samples->labels = (const void *)samples->text.labels.data;
    return KILN_OK;
}

kiln_status cli_samples_load(cli_samples *samples, const char *path, const char *labels_path, bool for_training)
{
    *samples = (cli_samples){0};
    KN_TRY(kn_load_file(&samples->matrix.file, path));
    bool is_matrix = kn_is_npy(&samples->matrix.file);
    if (!is_matrix && labels_path)
        return KN_INVALID("%s is not a .npy file, and --labels goes only with one", path);
    if (is_matrix && for_training && !labels_path)
        return KN_INVALID("%s is a .npy file; give its labels with --labels Y.npy", path);
    KN_TRY(is_matrix ? take_matrix(samples, path, labels_path) : take_text(samples, path, for_training));
    if (for_training && samples->data.rows == 0)
        return KN_INVALID("%s has no samples", path);
    return KILN_OK;
}

void cli_samples_release(cli_samples *samples)
{
    kn_libsvm_data_release(&samples->text);
    free(samples->matrix.file.data);
    free(samples->converted_values);
    free(samples->converted_labels);
}

void cli_lap(double *total, double *mark)
{
    double now = kn_now();
    *total += now - *mark;
    *mark = now;
}

void cli_print_times(const cli_times *times)
{
    fflush(stdout);
    fprintf(stderr, "time: read %.4f s, compute %.4f s, write %.4f s\n", times->read, times->compute, times->write);
}
