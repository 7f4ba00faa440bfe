/* Predicting samples that are in host memory. */
#include "svm/predictor.h"

#include "ops/tensor.h"
#include "svm/scaling.h"

/* Some of the rows of a prediction. */
typedef struct batch {
    kiln_svm_predictor *predictor;
    const kn_prediction *wanted;
    uint64_t first;
    uint32_t count;
    uint64_t quads; /* the most that their values take */
    kn_span contents;
} batch;

static uint64_t row_of(const batch *own, uint32_t i)
{
    return own->wanted->rows ? own->wanted->rows[own->first + i] : own->first + i;
}

static void take_rows(batch *own)
{
    uint64_t left = own->wanted->count - own->first;
    bool is_strip_limited = !own->predictor->device.kernels.gpu && own->predictor->frame.function.layout == SVM_WIDE;
    uint64_t longest = 0;
    uint32_t widest = kn_widest_batch(own->predictor, longest);
    for (; own->count < left; own->count++) {
        kn_svm_row span = kn_svm_row_of(own->wanted->data, row_of(own, own->count));
        uint64_t quads = kn_frame_quads(&own->predictor->frame, span.end - span.first);
        if (quads > longest)
            widest = kn_widest_batch(own->predictor, longest = quads);
        if (own->count >= widest ||
            (own->count > 0 && is_strip_limited && 2 * (own->quads + quads) > SVM_CPU_STRIP_ENTRIES))
            break;
        own->quads += quads;
    }
}

static kiln_status stage(void **memory, kn_bytes *staging, uint64_t bytes)
{
    *memory = kn_bytes_reserve(staging, bytes);
    kiln_status status = kn_bytes_status(staging);
    staging->failed = false;
    return status;
}

/* The points and their values go in one write. */
static kiln_status make_points(batch *own)
{
    kiln_svm_predictor *predictor = own->predictor;
    kn_points *samples = &predictor->samples;
    void *memory = NULL;
    KILN_TRY(stage(&memory, &predictor->outgoing, (own->count + own->quads) * KN_QUAD_BYTES));
    svm_point *table = memory;
    uint64_t used = own->count;
    for (uint32_t i = 0; i < own->count; i++) {
        double norm = 0;
        table[i] = (svm_point){.shard = SVM_BATCH_SHARD, .start = (uint32_t)used};
        KILN_TRY(
            kn_frame_write(&predictor->frame, table + used, &table[i].count, &norm, own->wanted->data, row_of(own, i)));
        used += kn_frame_is_sparse(&predictor->frame) ? kn_divide_up(table[i].count, 2)
                                                      : kn_frame_quads(&predictor->frame, 0);
    }
    samples->count = own->count;
    kn_points_count_entries(samples, table);
    own->contents = (kn_span){table, (size_t)used * KN_QUAD_BYTES};
    return kn_svm_grow(&predictor->device, &samples->table, own->contents.size);
}

static kiln_status read_back(void **memory, kiln_svm_predictor *predictor, kiln_buffer *from, uint64_t bytes)
{
    KILN_TRY(stage(memory, &predictor->incoming, bytes));
    return kiln_read(predictor->device.kernels.queue, *memory, from, 0, bytes);
}

/* These are the sums themselves, so that they keep their precision. */
static kiln_status read_decisions(const batch *own, double *decisions)
{
    kiln_svm_predictor *predictor = own->predictor;
    size_t pairs = predictor->pair_count;
    void *memory = NULL;
    KILN_TRY(read_back(&memory, predictor, predictor->sums, pairs * predictor->pitch * sizeof(wide)));
    const wide *sums = memory;
    for (size_t i = 0; i < own->count; i++)
        for (size_t pair = 0; pair < pairs; pair++)
            decisions[(own->first + i) * pairs + pair] =
                kn_from_wide(&predictor->device, sums[pair * predictor->pitch + i]) - predictor->rho[pair];
    return KILN_OK;
}

static kiln_status decide(const batch *own, double *labels, double *probabilities)
{
    kiln_svm_predictor *predictor = own->predictor;
    uint64_t count = own->count;
    uint64_t value_count = probabilities ? count * predictor->classes : 0;
    KILN_TRY(kn_svm_grow(&predictor->device, &predictor->labels, count * sizeof(int32_t)));
    if (probabilities)
        KILN_TRY(kn_svm_grow(&predictor->device, &predictor->values, value_count * sizeof(float)));
    const svm_outputs outputs = {.labels = {0, 1, 0},
                                 .values = {0, predictor->classes, 1},
                                 .integer_labels = true,
                                 .probabilities = own->wanted->by_probability};
    KILN_TRY(kn_queue_batch(predictor, own->contents,
                            (kn_verdicts){predictor->labels, probabilities ? predictor->values : NULL, NULL, outputs}));
    void *memory = NULL;
    if (labels)
        KILN_TRY(read_back(&memory, predictor, predictor->labels, count * sizeof(int32_t)));
    for (size_t i = 0; labels && i < count; i++)
        labels[own->first + i] = ((const int32_t *)memory)[i];
    if (probabilities)
        KILN_TRY(read_back(&memory, predictor, predictor->values, value_count * sizeof(float)));
    for (size_t i = 0; i < value_count; i++)
        probabilities[own->first * predictor->classes + i] = (double)((const float *)memory)[i];
    return KILN_OK;
}

static kiln_status predict_batch(batch *own)
{
    const kn_prediction *wanted = own->wanted;
    bool is_regression = own->predictor->is_regression;
    double *probabilities = wanted->by_probability ? wanted->values : NULL;
    KILN_TRY(make_points(own));
    if ((wanted->labels && !is_regression) || probabilities)
        KILN_TRY(decide(own, wanted->labels, probabilities));
    else
        KILN_TRY(kn_queue_batch(own->predictor, own->contents, (kn_verdicts){0}));
    if (wanted->labels && is_regression)
        KILN_TRY(read_decisions(own, wanted->labels));
    if (wanted->values && !probabilities)
        KILN_TRY(read_decisions(own, wanted->values));
    return KILN_OK;
}

kiln_status kn_predict(kiln_svm_predictor *predictor, const kn_prediction *wanted)
{
    for (uint64_t first = 0; first < wanted->count;) {
        batch own = {.predictor = predictor, .wanted = wanted, .first = first};
        take_rows(&own);
        kiln_status status = predict_batch(&own);
        if (kn_narrow_batches(predictor, status, own.count))
            continue;
        /* Unless a read has waited for it, the write may still need its memory. */
        if (status != KILN_OK || !wanted->labels) {
            kiln_status finished = kiln_finish(predictor->device.kernels.queue);
            KILN_TRY(status != KILN_OK ? status : finished);
        }
        first += own.count;
        KILN_TRY(kn_report_progress("svm predict", predictor->params.progress, predictor->params.progress_user,
                                    (double)first / (double)wanted->count));
    }
    return KILN_OK;
}

static kiln_status predict_all(kiln_svm_predictor *predictor, kn_prediction wanted)
{
    KN_REQUIRE("svm predict", predictor);
    KILN_TRY(kn_check_queue("svm predict", predictor->device.kernels.queue));
    if (wanted.by_probability)
        KILN_TRY(kn_predictor_check_probabilities(predictor));
    kiln_svm_data taken;
    KILN_TRY(kn_svm_take_data("svm predict", &taken, wanted.data));
    wanted.data = &taken;
    wanted.count = taken.rows;
    if (!predictor->scales)
        return kn_predict(predictor, &wanted);
    kn_sparse scaled;
    kiln_status status = kn_scale_all(&scaled, &taken, &predictor->range);
    taken = kn_sparse_view(&scaled);
    if (status == KILN_OK)
        status = kn_predict(predictor, &wanted);
    kn_sparse_release(&scaled);
    return status;
}

kiln_status kiln_svm_predict(kiln_svm_predictor *predictor, double *labels, double *decisions,
                             const kiln_svm_data *data)
{
    return predict_all(predictor, (kn_prediction){.data = data, .labels = labels, .values = decisions});
}

kiln_status kiln_svm_predict_probabilities(kiln_svm_predictor *predictor, double *labels, double *probabilities,
                                           const kiln_svm_data *data)
{
    return predict_all(
        predictor, (kn_prediction){.data = data, .by_probability = true, .labels = labels, .values = probabilities});
}
