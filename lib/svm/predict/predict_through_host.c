/* Predicting samples that are on the device, with a model that only the host can evaluate. */
#include "svm/predict/predictor.h"

#include <math.h>

typedef struct host_copy {
    uint64_t rows;
    uint64_t columns;
    uint64_t width; /* The number of values for each row. */
    float *samples;
    double *labels;
    double *values;
    void *narrow; /* Scratch for an output in the tensor's type. */
} host_copy;

static kiln_status predict_rows(kiln_svm_predictor *predictor, const kn_tensors *given, const host_copy *copy,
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
static kiln_status predict_each_row(kiln_svm_predictor *predictor, const kn_tensors *given, const host_copy *copy)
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

static kiln_status predict_copy(kiln_svm_predictor *predictor, const kn_tensors *given, host_copy *copy)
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

kiln_status kn_predict_through_host(kiln_svm_predictor *predictor, const kn_tensors *given)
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
