/* Predicting samples that are already on the device. */
#include "ops/common/check.h"
#include "ops/common/tensor.h"
#include "svm/data/scaling.h"
#include "svm/predict/predictor.h"

#include <inttypes.h>
#include <math.h>

static const char op[] = "svm predict";

/* The tensors of a prediction on the device. Either output may be NULL. */
typedef struct tensors {
    const kiln_tensor *labels;
    const kiln_tensor *values;
    const kiln_tensor *samples;
    bool probabilities;
} tensors;

static kiln_status check_samples(kiln_queue *queue, const kiln_tensor *samples)
{
    KILN_TRY(kn_check_input(op, "samples", queue, samples));
    if (samples->type != KILN_F32)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: samples is %s; it must be f32", op, kiln_type_name(samples->type));
    if (samples->rank != 2)
        return KN_INVALID("%s: samples is %s; it must be [rows, features]", op, kn_shape_of(samples).text);
    if (samples->shape[1] > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %" PRId64 " features; the highest index is 2^31 - 1", op,
                       samples->shape[1]);
    return KILN_OK;
}

static kiln_status check_output(kiln_queue *queue, const char *role, const kiln_tensor *out, kiln_type type, int rank,
                                const int64_t *shape, const kiln_tensor *samples)
{
    kiln_tensor expected;
    KILN_TRY(kn_describe_output(op, NULL, &expected, type, rank, shape));
    KILN_TRY(kn_check_output(op, role, queue, out, &expected));
    return kn_check_apart(op, role, out, "samples", samples);
}

static kiln_status check_tensors(const kiln_svm_predictor *predictor, const tensors *given)
{
    kiln_queue *queue = predictor->device.kernels.queue;
    const char *role = given->probabilities ? "probabilities" : "decisions";
    KILN_TRY(check_samples(queue, given->samples));
    const int64_t shape[] = {given->samples->shape[0],
                             given->probabilities ? predictor->classes : predictor->pair_count};
    if (given->labels) {
        kiln_type type = given->labels->type;
        if (type != KILN_F32 && (type != KILN_I32 || predictor->is_regression))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: labels is %s; it must be f32, or for classes i32", op,
                           kiln_type_name(type));
        KILN_TRY(check_output(queue, "labels", given->labels, type, 1, shape, given->samples));
    }
    if (given->values)
        KILN_TRY(check_output(queue, role, given->values, KILN_F32, 2, shape, given->samples));
    return given->labels && given->values ? kn_check_apart(op, "labels", given->labels, role, given->values) : KILN_OK;
}

static kiln_status upload_features(kiln_svm_predictor *predictor)
{
    const kn_transform *transform = &predictor->transform;
    kn_bytes features = {0};
    for (size_t i = 0; i < predictor->stats.features; i++) {
        wide centre = kn_to_pair(transform->centre ? transform->centre[i] : 0);
        svm_feature feature = {(uint32_t)predictor->stats.indices[i], {centre.pair[0], centre.pair[1]}};
        kn_bytes_append(&features, &feature, sizeof feature);
    }
    return kn_svm_upload_bytes(&predictor->device, &predictor->features, &features);
}

/* There is a scale for each column up to the last that the model scales, and one more for all the others. */
static kiln_status count_column_scales(uint32_t *count, const kiln_svm_predictor *predictor, uint32_t columns)
{
    const kiln_svm_scaling_info *range = &predictor->model->preamble.scaling.info;
    *count = predictor->model->preamble.scales;
    if (!predictor->model->preamble.scales || range->feature_count == 0)
        return KILN_OK;
    int32_t first = range->features[0].index;
    int32_t last = range->features[range->feature_count - 1].index;
    if (first < 1 || (uint32_t)last > columns)
        return KN_INVALID("%s: the model scales feature %" PRId32 ", and samples has features 1 to %" PRIu32, op,
                          first < 1 ? first : last, columns);
    *count += (uint32_t)last;
    return KILN_OK;
}

static kiln_status upload_column_scales(kiln_svm_predictor *predictor, uint32_t count)
{
    const kiln_svm_scaling_info *range = &predictor->model->preamble.scaling.info;
    kn_bytes column_scales = {0};
    for (size_t column = 0, next = 0; column < count; column++) {
        svm_column_scale column_scale = {{0, 0}, 0, 0};
        if (next < range->feature_count && (size_t)range->features[next].index == column + 1) {
            kiln_svm_interval seen = range->features[next++].seen;
            wide least = kn_to_pair(seen.lower);
            double factor = (range->target.upper - range->target.lower) / (seen.upper - seen.lower);
            column_scale =
                (svm_column_scale){{least.pair[0], least.pair[1]}, (float)factor, (float)range->target.lower};
        }
        kn_bytes_append(&column_scales, &column_scale, sizeof column_scale);
    }
    return kn_svm_upload_bytes(&predictor->device, &predictor->column_scales, &column_scales);
}

static svm_view view_of(const kiln_tensor *tensor, int64_t row)
{
    if (!tensor)
        return (svm_view){0, 0, 0};
    return (svm_view){(int64_t)tensor->offset + row * tensor->strides[0], tensor->strides[0],
                      tensor->rank > 1 ? tensor->strides[1] : 0};
}

static kiln_status transform_samples(kiln_svm_predictor *predictor, const kiln_tensor *tensor, svm_transform transform,
                                     int64_t first, uint32_t count)
{
    const kn_svm_device *device = &predictor->device;
    kn_points *samples = &predictor->samples;
    samples->count = count;
    samples->longest = kn_transform_is_sparse(&predictor->transform) ? 2 * transform.quads : 0;
    samples->strip_entries = samples->longest; /* All the samples have the same columns. */
    KILN_TRY(kn_svm_grow(device, &samples->table, count * (1 + (uint64_t)transform.quads) * KN_QUAD_BYTES));
    KILN_TRY(kn_svm_grow(device, &predictor->refused, count));
    const svm_view view = view_of(tensor, first);
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(samples->table), kiln_arg_buffer(predictor->refused), kiln_arg_u32(count),
                kiln_arg_buffer(tensor->buffer), KN_ARG_STRUCT(view), kiln_arg_buffer(predictor->features),
                kiln_arg_buffer(predictor->column_scales), KN_ARG_STRUCT(transform),
                KN_ARG_STRUCT(predictor->matrix.function));
    if (device->kernels.gpu)
        return kn_queue_gpu_transform(predictor, transform, &args);
    KILN_TRY(
        kn_check_iterations(&device->kernels, op, (uint64_t)transform.features + transform.columns + SVM_FEW_FEATURES));
    return kn_svm_launch_items(device, "svm_transform_samples", count, &args);
}

typedef struct sample_reader {
    const kiln_svm_predictor *predictor;
    const kiln_tensor *samples;
    int64_t first;
    kn_host_tensor copy;
    kn_sparse scaled;
} sample_reader;

static void forget_sample(sample_reader *reader)
{
    free(reader->copy.values);
    reader->copy.values = NULL;
    kn_sparse_release(&reader->scaled);
    reader->scaled = (kn_sparse){0};
}

static kiln_status read_sample(void *user, kn_checked_sample *sample, uint32_t column)
{
    sample_reader *reader = user;
    forget_sample(reader);
    kiln_tensor row = *reader->samples;
    row.offset = view_of(&row, reader->first + column).offset;
    row.shape[0] = 1;
    KILN_TRY(kn_host_tensor_read(&reader->copy, reader->predictor->device.kernels.queue, &row));
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, reader->copy.values, 1, (uint64_t)row.shape[1]);
    sample->position = (uint64_t)reader->first + column;
    KILN_TRY(kn_svm_take_data(op, &sample->data, &data));
    if (!reader->predictor->model->preamble.scales)
        return KILN_OK;
    KILN_TRY(kn_scale_all(&reader->scaled, &sample->data, &reader->predictor->model->preamble.scaling));
    sample->data = kn_sparse_view(&reader->scaled);
    return KILN_OK;
}

static kiln_status queue_rows(kiln_svm_predictor *predictor, const tensors *given, svm_transform transform,
                              int64_t first, uint32_t count)
{
    KILN_TRY(transform_samples(predictor, given->samples, transform, first, count));
    const svm_outputs outputs = {.labels = view_of(given->labels, first),
                                 .values = view_of(given->values, first),
                                 .integer_labels = given->labels && given->labels->type == KILN_I32,
                                 .probabilities = given->probabilities};
    KILN_TRY(
        kn_queue_batch(predictor, (kn_span){0},
                       (kn_batch_outputs){given->labels ? given->labels->buffer : NULL,
                                          given->values ? given->values->buffer : NULL, predictor->refused, outputs}));
    sample_reader reader = {.predictor = predictor, .samples = given->samples, .first = first};
    kiln_status status = kn_check_batch(predictor, read_sample, &reader);
    forget_sample(&reader);
    return status;
}

typedef struct host_copy {
    uint64_t rows;
    uint64_t columns;
    uint64_t width; /* The number of values for each row. */
    float *samples;
    double *labels;
    double *values;
    void *narrow; /* Scratch for an output in the tensor's type. */
} host_copy;

static kiln_status predict_rows(kiln_svm_predictor *predictor, const tensors *given, const host_copy *copy,
                                uint64_t first, uint64_t count)
{
    kiln_svm_data data = kiln_svm_dense(KILN_F32, copy->samples + first * copy->columns, count, copy->columns);
    return kn_predict_all(predictor,
                          (kn_prediction){.data = &data,
                                          .by_probability = given->probabilities,
                                          .labels = copy->labels + first,
                                          .values = given->values ? copy->values + first * copy->width : NULL});
}

static bool is_refusal(kiln_status status)
{
    return status == KILN_ERR_INVALID_ARGUMENT || status == KILN_ERR_UNSUPPORTED;
}

/* A row that is refused gets NaN, and fails nothing. */
static kiln_status predict_each_row(kiln_svm_predictor *predictor, const tensors *given, const host_copy *copy)
{
    for (uint64_t row = 0; row < copy->rows; row++) {
        kiln_status status = predict_rows(predictor, given, copy, row, 1);
        if (!is_refusal(status)) {
            KILN_TRY(status);
            continue;
        }
        copy->labels[row] = (double)NAN;
        for (uint64_t i = 0; i < copy->width; i++)
            copy->values[row * copy->width + i] = (double)NAN;
    }
    return KILN_OK;
}

static kiln_status write_output(kiln_queue *queue, const kiln_tensor *to, void *narrow, const double *from,
                                uint64_t count)
{
    for (uint64_t i = 0; to && i < count; i++) {
        if (to->type == KILN_I32)
            ((int32_t *)narrow)[i] = isnan(from[i]) ? INT32_MIN : (int32_t)from[i];
        else
            ((float *)narrow)[i] = (float)from[i];
    }
    return to ? kiln_tensor_write(queue, to, narrow, (size_t)count * sizeof(float)) : KILN_OK;
}

static kiln_status predict_copy(kiln_svm_predictor *predictor, const tensors *given, host_copy *copy)
{
    kiln_queue *queue = predictor->device.kernels.queue;
    uint64_t cells = copy->rows * copy->columns;
    KILN_TRY(KN_NEW(copy->samples, cells));
    KILN_TRY(KN_NEW(copy->labels, copy->rows));
    KILN_TRY(KN_NEW(copy->values, copy->rows * copy->width));
    copy->narrow = kn_allocate(copy->rows * KN_MAX(copy->width, 1), sizeof(float));
    if (!copy->narrow)
        return KILN_ERR_OUT_OF_MEMORY;
    KILN_TRY(kiln_tensor_read(queue, copy->samples, given->samples, (size_t)cells * sizeof(float)));
    kiln_status status = predict_rows(predictor, given, copy, 0, copy->rows);
    KILN_TRY(is_refusal(status) ? predict_each_row(predictor, given, copy) : status);
    KILN_TRY(write_output(queue, given->labels, copy->narrow, copy->labels, copy->rows));
    return write_output(queue, given->values, copy->narrow, copy->values, copy->rows * copy->width);
}

/* Reads the samples, predicts them as from host memory, and writes the results. This is for a model that floats cannot
 * evaluate. */
static kiln_status predict_through_host(kiln_svm_predictor *predictor, const tensors *given)
{
    host_copy copy = {.rows = (uint64_t)given->samples->shape[0],
                      .columns = (uint64_t)given->samples->shape[1],
                      .width = given->values ? (uint64_t)given->values->shape[1] : 0};
    kiln_status status = predict_copy(predictor, given, &copy);
    free(copy.narrow);
    free(copy.values);
    free(copy.labels);
    free(copy.samples);
    return status;
}

static kiln_status predict_tensor(kiln_svm_predictor *predictor, const tensors *given)
{
    KILN_TRY(kn_predictor_check(predictor, given->probabilities));
    KILN_TRY(check_tensors(predictor, given));
    int64_t rows = given->samples->shape[0];
    uint32_t columns = (uint32_t)given->samples->shape[1];
    KILN_TRY(kn_check_kernel_columns(predictor, columns));
    uint32_t column_scales = 0;
    KILN_TRY(count_column_scales(&column_scales, predictor, columns));
    kn_float_error usual =
        kn_points_error(&predictor->vectors, &predictor->transform, predictor->vectors.greatest_norm);
    if (kn_values_are_coarse(&predictor->rechecker, predictor->rechecker.heaviest, usual) ||
        (predictor->underflow_needs_host && given->labels))
        return predict_through_host(predictor, given);
    const svm_transform transform = {(uint32_t)predictor->stats.features,
                                     columns,
                                     (uint32_t)kn_transform_quads(&predictor->transform, columns),
                                     column_scales,
                                     (float)predictor->transform.scale,
                                     (float)(1 / sqrt(predictor->transform.greatest_norm))};
    if (!predictor->features)
        KILN_TRY(upload_features(predictor));
    if (column_scales > 0 && !predictor->column_scales)
        KILN_TRY(upload_column_scales(predictor, column_scales));
    for (int64_t first = 0; first < rows;) {
        uint32_t count =
            (uint32_t)KN_MIN(rows - first, kn_widest_batch(predictor, transform.quads, given->probabilities));
        kiln_status status = queue_rows(predictor, given, transform, first, count);
        if (kn_narrow_batches(predictor, status, count))
            continue;
        KILN_TRY(status);
        first += count;
    }
    return KILN_OK;
}

kiln_status kiln_svm_predict_tensor(kiln_svm_predictor *predictor, const kiln_tensor *labels,
                                    const kiln_tensor *decisions, const kiln_tensor *samples)
{
    return predict_tensor(predictor, &(tensors){labels, decisions, samples, false});
}

kiln_status kiln_svm_predict_tensor_probabilities(kiln_svm_predictor *predictor, const kiln_tensor *labels,
                                                  const kiln_tensor *probabilities, const kiln_tensor *samples)
{
    return predict_tensor(predictor, &(tensors){labels, probabilities, samples, true});
}
