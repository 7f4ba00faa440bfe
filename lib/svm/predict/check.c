/* Verification of a prediction: the device's decision values for a few samples of a batch, against the host's. */
#include "svm/predict/predictor.h"

#include "base/number.h"

#include <kiln/verify.h>

#include <inttypes.h>
#include <math.h>

enum {
    CHECKED_SAMPLES = 3,
    MARGIN = 4 /* A value may be off by this many times its estimated error, as an op's may. */
};

typedef struct checking {
    kiln_svm_predictor *predictor;
    wide *sums;
    kn_dd *values;
} checking;

/* Gives an infinite bound for a sample that the device was not to evaluate. */
static kiln_status bound_error(double *bound, kiln_svm_predictor *predictor, const kn_checked_sample *sample)
{
    kn_svm_row span = kn_svm_row_of(&sample->data, sample->row);
    void *point = kn_allocate(kn_transform_quads(&predictor->transform, span.end - span.first) + 1, KN_QUAD_BYTES);
    if (!point)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_written_point written;
    bool fits = kn_transform_write(&predictor->transform, point, &written, &sample->data, sample->row) == KILN_OK;
    *bound = fits ? kn_points_error(&predictor->vectors, &predictor->transform, written.norm).bound : HUGE_VAL;
    free(point);
    return KILN_OK;
}

static kiln_status compare(const checking *own, const kn_checked_sample *sample, uint32_t column)
{
    kiln_svm_predictor *predictor = own->predictor;
    const kn_libsvm_model *model = &predictor->model->contents;
    double bound = 0;
    KILN_TRY(bound_error(&bound, predictor, sample));
    for (uint64_t vector = 0; vector < model->vectors.rows; vector++)
        own->values[vector].high = (double)NAN;
    for (size_t one = 0, pair = 0; one < model->classes && isfinite(bound); one++) {
        for (size_t other = one + 1; other < model->classes; other++, pair++) {
            double got =
                kn_from_wide(&predictor->device, own->sums[pair * predictor->pitch + column]) - model->rho[pair];
            double expected = kn_exact_decision(&predictor->exact, one, other, &sample->data, sample->row, own->values);
            double error = bound * predictor->rechecker.weights[pair].error_gain + predictor->rechecker.value_limit;
            /* A float that has overflowed is predicted again on the host, or refused. */
            if (isfinite(got) && fabs(got - expected) > MARGIN * error)
                return KN_FAIL(KILN_ERR_MISMATCH,
                               "svm predict: decisions[%" PRIu64 ", %zu] is %s on %s, but %s on the host",
                               sample->position, pair, kn_number(got).text,
                               kiln_context_device(predictor->device.context)->name, kn_number(expected).text);
        }
    }
    return KILN_OK;
}

static kiln_status compare_some(checking *own, kn_sample_getter get, void *user)
{
    kiln_svm_predictor *predictor = own->predictor;
    uint64_t sum_count = (uint64_t)predictor->pair_count * predictor->pitch;
    KILN_TRY(KN_NEW(own->sums, sum_count));
    KILN_TRY(KN_NEW(own->values, predictor->model->contents.vectors.rows));
    KILN_TRY(
        kiln_verify_read(predictor->device.kernels.queue, own->sums, predictor->sums, 0, sum_count * sizeof(wide)));
    uint32_t last = predictor->samples.count - 1;
    for (uint32_t i = 0; i < CHECKED_SAMPLES && i <= last; i++) {
        uint32_t column = last < CHECKED_SAMPLES ? i : (uint32_t)((uint64_t)last * i / (CHECKED_SAMPLES - 1));
        kn_checked_sample sample = {0};
        KILN_TRY(get(user, &sample, column));
        KILN_TRY(compare(own, &sample, column));
    }
    return KILN_OK;
}

kiln_status kn_check_batch(kiln_svm_predictor *predictor, kn_sample_getter get, void *user)
{
    kiln_queue *queue = predictor->device.kernels.queue;
    if (predictor->pair_count == 0 || !kiln_verify_begin(queue, "svm predict"))
        return KILN_OK;
    checking own = {.predictor = predictor};
    kiln_status outcome = compare_some(&own, get, user);
    free(own.values);
    free(own.sums);
    return kiln_verify_end(queue, outcome);
}
