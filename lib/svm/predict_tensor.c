/* Predicting samples that are already on the device. */
#include "ops/tensor.h"
#include "svm/predictor.h"

#include <inttypes.h>
#include <math.h>

static const char op[] = "svm predict";

typedef struct tensors {
    const kiln_tensor *labels;
    const kiln_tensor *values;
    const kiln_tensor *samples;
    bool probabilities;
} tensors;

static kiln_status check_samples(kiln_queue *queue, const kiln_tensor *samples)
{
    KN_TRY(kn_check_input(op, "samples", queue, samples));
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
    KN_TRY(kn_describe_output(op, NULL, &expected, type, rank, shape));
    KN_TRY(kn_check_output(op, role, queue, out, &expected));
    return kn_check_apart(op, role, out, "samples", samples);
}

static kiln_status check_tensors(const kiln_svm_predictor *predictor, const tensors *given)
{
    kiln_queue *queue = predictor->device.kernels.queue;
    const char *role = given->probabilities ? "probabilities" : "decisions";
    KN_TRY(check_samples(queue, given->samples));
    const int64_t shape[] = {given->samples->shape[0],
                             given->probabilities ? predictor->classes : predictor->pair_count};
    if (given->labels) {
        kiln_type type = given->labels->type;
        if (type != KILN_F32 && (type != KILN_I32 || predictor->is_regression))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: labels is %s; it must be f32, or for classes i32", op,
                           kiln_type_name(type));
        KN_TRY(check_output(queue, "labels", given->labels, type, 1, shape, given->samples));
    }
    if (given->values)
        KN_TRY(check_output(queue, role, given->values, KILN_F32, 2, shape, given->samples));
    return given->labels && given->values ? kn_check_apart(op, "labels", given->labels, role, given->values) : KILN_OK;
}

static kiln_status upload_features(kiln_svm_predictor *predictor)
{
    const kn_frame *frame = &predictor->frame;
    kn_bytes features = {0};
    for (size_t i = 0; i < predictor->survey.features; i++) {
        wide centre = kn_to_pair(frame->centre ? frame->centre[i] : 0);
        svm_feature feature = {(uint32_t)predictor->survey.indices[i], {centre.pair[0], centre.pair[1]}};
        kn_bytes_append(&features, &feature, sizeof feature);
    }
    return kn_svm_upload_bytes(&predictor->device, &predictor->features, &features);
}

static svm_view view_of(const kiln_tensor *tensor, int64_t row)
{
    if (!tensor)
        return (svm_view){0, 0, 0};
    return (svm_view){(int64_t)tensor->offset + row * tensor->strides[0], tensor->strides[0],
                      tensor->rank > 1 ? tensor->strides[1] : 0};
}

static kiln_status take_samples(kiln_svm_predictor *predictor, const kiln_tensor *tensor, svm_frame frame,
                                int64_t first, uint32_t count)
{
    const kn_svm_device *device = &predictor->device;
    kn_points *samples = &predictor->samples;
    samples->count = count;
    samples->longest = kn_frame_is_sparse(&predictor->frame) ? 2 * frame.quads : 0;
    samples->strip_entries = samples->longest; /* they all have the same columns */
    KN_TRY(kn_svm_grow(device, &samples->table, count * (1 + (uint64_t)frame.quads) * KN_QUAD_BYTES));
    KN_TRY(kn_svm_grow(device, &predictor->refused, count));
    const svm_view view = view_of(tensor, first);
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(samples->table), kiln_arg_buffer(predictor->refused), kiln_arg_u32(count),
                kiln_arg_buffer(tensor->buffer), KN_ARG_STRUCT(view), kiln_arg_buffer(predictor->features),
                KN_ARG_STRUCT(frame), KN_ARG_STRUCT(predictor->lines.function));
    return kn_svm_launch_items(device, "svm_take_samples", count, &args);
}

static kiln_status predict_tensor(kiln_svm_predictor *predictor, const tensors *given)
{
    KN_REQUIRE(op, predictor);
    if (predictor->scales)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the model scales its samples, which it does only in host memory", op);
    if (given->probabilities)
        KN_TRY(kn_predictor_check_probabilities(predictor));
    KN_TRY(check_tensors(predictor, given));
    int64_t rows = given->samples->shape[0];
    uint32_t columns = (uint32_t)given->samples->shape[1];
    const svm_frame frame = {(uint32_t)predictor->survey.features, columns,
                             (uint32_t)kn_frame_quads(&predictor->frame, columns), (float)predictor->frame.scale,
                             (float)(1 / sqrt(predictor->frame.greatest_norm))};
    KN_TRY(kn_check_turns(&predictor->device.kernels, op, (uint64_t)frame.features + columns + SVM_FEW_FEATURES));
    if (!predictor->features)
        KN_TRY(upload_features(predictor));
    uint32_t widest = kn_widest_batch(predictor, frame.quads);
    for (int64_t first = 0; first < rows; first += widest) {
        KN_TRY(take_samples(predictor, given->samples, frame, first, (uint32_t)KN_MIN(rows - first, widest)));
        const svm_outputs outputs = {.labels = view_of(given->labels, first),
                                     .values = view_of(given->values, first),
                                     .integer_labels = given->labels && given->labels->type == KILN_I32,
                                     .probabilities = given->probabilities};
        KN_TRY(
            kn_queue_batch(predictor, (kn_span){0},
                           (kn_verdicts){given->labels ? given->labels->buffer : NULL,
                                         given->values ? given->values->buffer : NULL, predictor->refused, outputs}));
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
