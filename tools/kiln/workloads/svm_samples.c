/* The rows of the SVM's workloads. */
#include "workloads.h"

#include "arrays/npy.h"
#include "support/input.h"

#include "base/file.h"
#include "os/os.h"

#include <math.h>

enum {
    CLUSTERS_PER_CLASS = 6,
    REGRESSION_CLUSTERS = 40,
    OUTLIER_FACTOR = 8,
    ZIPF_OFFSET = 16, /* A word's frequency is in inverse proportion to its rank plus this. */
    FASHION_TEST_ROWS = 10000,
    IDX_IMAGES_HEADER = 16,
    IDX_LABELS_HEADER = 8
};

static double uniform(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (double)(*state >> 11) * 0x1p-53;
}

/* Gives the first feature of the range that a sparse row's entry lies in. */
static size_t range_start(const cli_svm_workload *shape, size_t entry)
{
    if (shape->kind != CLI_ROWS_WORDS || entry == shape->entries)
        return (size_t)((uint64_t)entry * shape->features / shape->entries);
    return (size_t)(ZIPF_OFFSET * expm1(log1p((double)shape->features / ZIPF_OFFSET) * (double)entry / shape->entries));
}

static float draw_sparse_value(const cli_svm_workload *shape, uint64_t *random)
{
    if (shape->kind == CLI_ROWS_ONES)
        return 1;
    double value = (1 + uniform(random)) / 2; /* Its mean square is 7 / 12. */
    return (float)(shape->kind == CLI_ROWS_WORDS ? value / sqrt(shape->entries * 7.0 / 12) : value);
}

/* A model's support vectors are in the order of their classes. */
static uint32_t draw_cluster(const cli_svm_workload *shape, size_t row, uint64_t *random)
{
    if (shape->task == CLI_SVM_PREDICT && row < shape->rows)
        return (uint32_t)(row * shape->classes / shape->rows) +
               shape->classes * (uint32_t)(uniform(random) * CLUSTERS_PER_CLASS);
    return (uint32_t)(uniform(random) * (shape->classes ? shape->classes * CLUSTERS_PER_CLASS : REGRESSION_CLUSTERS));
}

/* A sparse entry has its cluster's own feature or, as often as the noise says, any of its range. */
static void draw_row(const cli_svm_samples *samples, size_t row, uint64_t *random)
{
    const cli_svm_workload *shape = samples->workload;
    uint32_t cluster = draw_cluster(shape, row, random);
    uint64_t centre = (cluster + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    double factor = shape->kind == CLI_ROWS_OUTLIER && row == 0 ? OUTLIER_FACTOR : 1;
    double sines = 0;
    for (size_t i = 0, first = 0, at = row * shape->entries; i < shape->entries; i++, at++) {
        double own = uniform(&centre);
        if (samples->indices) {
            size_t end = range_start(shape, i + 1);
            double draw = uniform(random) * (1 + shape->noise) < 1 ? own : uniform(random);
            samples->indices[at] = (int32_t)(first + (size_t)(draw * (double)(end - first)));
            samples->values[at] = draw_sparse_value(shape, random);
            first = end;
        } else {
            samples->values[at] = (float)(factor * (own + shape->noise * uniform(random)) / (1 + shape->noise));
            sines += shape->classes ? 0 : sin(6 * (double)samples->values[at] + (double)i);
        }
    }
    samples->labels[row] = shape->classes ? cluster % shape->classes : sines / 4 + (uniform(random) - 0.5) / 2;
    samples->row_starts[row + 1] = (row + 1) * shape->entries;
}

static kiln_status name_fashion_file(char **path, const char *part, const char *contents)
{
    const char *folder = kn_env("KILN_FASHION_DIR");
    *path = kn_format("%s/%s-%s-ubyte.gz", folder ? folder : "/usr/share/datasets/fashion-mnist", part, contents);
    return *path ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static kiln_status find_fashion(bool *found)
{
    char *path = NULL;
    KILN_TRY(name_fashion_file(&path, "train", "images-idx3"));
    uint64_t size = 0;
    *found = kn_file_size(path, &size) == 0;
    free(path);
    return KILN_OK;
}

/* The caller frees file->data in any case. */
static kiln_status load_fashion_file(kn_bytes *file, const char *part, const char *contents, size_t size)
{
    char *path = NULL;
    KILN_TRY(name_fashion_file(&path, part, contents));
    kiln_status status = cli_input_load(file, path);
    if (status == KILN_OK && file->size != size)
        status =
            KN_FAIL(KILN_ERR_BAD_FORMAT, "%s holds %zu bytes, but Fashion-MNIST's has %zu", path, file->size, size);
    free(path);
    return status;
}

static kiln_status load_fashion(const cli_svm_samples *samples, const char *part, size_t first, size_t rows)
{
    size_t features = samples->workload->features;
    kn_bytes images = {0};
    kn_bytes labels = {0};
    kiln_status status = load_fashion_file(&images, part, "images-idx3", IDX_IMAGES_HEADER + rows * features);
    if (status == KILN_OK)
        status = load_fashion_file(&labels, part, "labels-idx1", IDX_LABELS_HEADER + rows);
    for (size_t i = 0; status == KILN_OK && i < rows * features; i++)
        samples->values[first * features + i] =
            (float)((const unsigned char *)images.data)[IDX_IMAGES_HEADER + i] / 255;
    for (size_t i = 0; status == KILN_OK && i < rows; i++)
        samples->labels[first + i] = ((const unsigned char *)labels.data)[IDX_LABELS_HEADER + i];
    free(images.data);
    free(labels.data);
    return status;
}

kiln_status cli_svm_samples_create(cli_svm_samples *samples, const cli_svm_workload *workload)
{
    *samples = (cli_svm_samples){.workload = workload};
    if (workload->kind == CLI_ROWS_FASHION)
        KILN_TRY(find_fashion(&samples->is_real));
    samples->unseen_rows = samples->is_real ? FASHION_TEST_ROWS : workload->rows / 4;
    size_t rows = workload->rows + samples->unseen_rows;
    KILN_TRY(KN_NEW(samples->values, rows * workload->entries));
    KILN_TRY(KN_NEW(samples->row_starts, rows + 1));
    KILN_TRY(KN_NEW(samples->labels, rows));
    KILN_TRY(KN_NEW(samples->predictions, samples->unseen_rows));
    if (workload->entries < workload->features)
        KILN_TRY(KN_NEW(samples->indices, rows * workload->entries));
    if (samples->is_real) {
        KILN_TRY(load_fashion(samples, "train", 0, workload->rows));
        return load_fashion(samples, "t10k", workload->rows, samples->unseen_rows);
    }
    uint64_t random = 1;
    for (size_t row = 0; row < rows; row++)
        draw_row(samples, row, &random);
    return KILN_OK;
}

void cli_svm_samples_release(cli_svm_samples *samples)
{
    free(samples->values);
    free(samples->indices);
    free(samples->row_starts);
    free(samples->labels);
    free(samples->predictions);
}

/* Labels have a rank of 1, and the other arrays a column for each entry. */
static kiln_status save_array(const cli_svm_workload *workload, const char *folder, const char *name, kiln_type type,
                              int rank, const void *elements)
{
    char *path = kn_format("%s/%s.%s.npy", folder, workload->name, name);
    if (!path)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_bytes header = {0};
    cli_npy_print_header(&header, type, rank, (int64_t[]){workload->rows, workload->entries});
    size_t count = (size_t)workload->rows * (rank == 2 ? workload->entries : 1);
    const kn_span parts[] = {{header.data, header.size}, {elements, count * kiln_type_size(type)}};
    kiln_status status = kn_bytes_status(&header);
    if (status == KILN_OK)
        status = kn_file_status(kn_file_replace(path, parts, 2, false), "write", path);
    free(header.data);
    free(path);
    return status;
}

kiln_status cli_svm_samples_save(const cli_svm_samples *samples, const char *folder)
{
    KILN_TRY(save_array(samples->workload, folder, "values", KILN_F32, 2, samples->values));
    if (samples->indices)
        KILN_TRY(save_array(samples->workload, folder, "indices", KILN_I32, 2, samples->indices));
    return save_array(samples->workload, folder, "labels", KILN_F64, 1, samples->labels);
}
