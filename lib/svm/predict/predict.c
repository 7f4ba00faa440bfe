/* Predicting samples that are in host memory. */
#include "svm/predict/predictor.h"

#include "svm/data/scaling.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The rows of a prediction that are on the device at one time. */
typedef struct batch {
    kiln_svm_predictor *predictor;
    const kn_prediction *wanted;
    uint64_t first;
    uint32_t count;
    uint64_t quads;   /* The most quads that the rows' values take. */
    svm_point *table; /* The values of the points follow this. */
    kn_span contents;
    kn_uncertain_sample *samples;
    double worst_error; /* The greatest error of a kernel value of any of the rows. */
} batch;

static uint64_t row_of(const batch *own, uint32_t i)
{
    return own->wanted->rows ? own->wanted->rows[own->first + i] : own->first + i;
}

static uint64_t most_quads(const batch *own, uint32_t i)
{
    kn_svm_row span = kn_svm_row_of(own->wanted->data, row_of(own, i));
    return kn_transform_quads(&own->predictor->transform, span.end - span.first);
}

static void take_rows(batch *own)
{
    uint64_t left = own->wanted->count - own->first;
    bool is_strip_limited =
        !own->predictor->device.kernels.gpu && own->predictor->transform.function.layout == SVM_SPARSE_WIDE;
    uint64_t longest = 0;
    uint32_t widest = kn_widest_batch(own->predictor, longest);
    for (; own->count < left; own->count++) {
        uint64_t quads = most_quads(own, own->count);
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

/* A row that would overflow floats is left to the host, and the device gets the origin in its place. */
static kiln_status make_point(const batch *own, uint32_t i, void *values, uint32_t *count)
{
    const kiln_svm_predictor *predictor = own->predictor;
    kn_uncertain_sample *sample = &own->samples[i];
    *sample = (kn_uncertain_sample){.row = row_of(own, i),
                                    .position = own->first + i,
                                    .error = {HUGE_VAL, HUGE_VAL, false, false},
                                    .is_close = true};
    kn_written_point written;
    kiln_status status = kn_transform_write(&predictor->transform, values, &written, own->wanted->data, sample->row);
    if (status == KILN_ERR_UNSUPPORTED) {
        *count = 0;
        if (!kn_transform_is_sparse(&predictor->transform))
            memset(values, 0, (size_t)kn_transform_quads(&predictor->transform, 0) * KN_QUAD_BYTES);
        return KILN_OK;
    }
    KILN_TRY(status);
    *count = written.count;
    sample->is_close = false;
    sample->error = kn_points_error(&predictor->vectors, &predictor->transform, written.norm);
    return KILN_OK;
}

static uint32_t quads_used(const kn_transform *transform, svm_point point)
{
    return (uint32_t)(kn_transform_is_sparse(transform) ? kn_divide_up(point.count, 2)
                                                        : kn_transform_quads(transform, 0));
}

/* The first point keeps its place, and each of the others follows the one before it. */
static kiln_status make_some_points(void *user, uint64_t first, uint64_t end)
{
    const batch *own = user;
    svm_point *table = own->table;
    for (uint32_t i = (uint32_t)first; i < end; i++) {
        if (i > first)
            table[i].start = table[i - 1].start + quads_used(&own->predictor->transform, table[i - 1]);
        KILN_TRY(make_point(own, i, table + table[i].start, &table[i].count));
    }
    return KILN_OK;
}

/* Closes the gaps that sparse points leave between the threads' chunks. */
static void join_points(batch *own)
{
    svm_point *table = own->table;
    uint32_t used = own->count;
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t quads = quads_used(&own->predictor->transform, table[i]);
        if (table[i].start != used)
            memmove(table + used, table + table[i].start, quads * KN_QUAD_BYTES);
        table[i].start = used;
        used += quads;
        if (!own->samples[i].is_close)
            own->worst_error = fmax(own->worst_error, own->samples[i].error.bound);
    }
    own->contents = (kn_span){table, used * KN_QUAD_BYTES};
}

/* The points and their values go in one write. */
static kiln_status make_points(batch *own)
{
    kiln_svm_predictor *predictor = own->predictor;
    kn_points *samples = &predictor->samples;
    void *memory = NULL;
    KILN_TRY(stage(&memory, &predictor->outgoing, (own->count + own->quads) * KN_QUAD_BYTES));
    own->table = memory;
    KILN_TRY(stage(&memory, &predictor->uncertain, own->count * sizeof *own->samples));
    own->samples = memory;
    for (uint32_t i = 0, start = own->count; i < own->count; start += (uint32_t)most_quads(own, i++))
        own->table[i] = (svm_point){.shard = SVM_BATCH_SHARD, .start = start};
    KILN_TRY(kn_run_pass(make_some_points, own, own->count, KN_QUAD_FLOATS * own->quads, predictor->rechecker.threads));
    join_points(own);
    samples->count = own->count;
    kn_points_count_entries(samples, own->table);
    return kn_svm_grow(&predictor->device, &samples->table, own->contents.size);
}

static kiln_status read_back(void **memory, kiln_svm_predictor *predictor, kiln_buffer *from, uint64_t bytes)
{
    KILN_TRY(stage(memory, &predictor->incoming, bytes));
    return kiln_read(predictor->device.kernels.queue, *memory, from, 0, bytes);
}

/* A decision comes from its sum, so that it keeps its precision. */
static void copy_decisions(double *decisions, const kiln_svm_predictor *predictor, const wide *sums, size_t column)
{
    for (size_t pair = 0; pair < predictor->pair_count; pair++)
        decisions[pair] = kn_from_wide(&predictor->device, sums[pair * predictor->pitch + column]) -
                          predictor->model->contents.rho[pair];
}

static bool is_label(const kiln_svm_model_info *model, int32_t label)
{
    for (size_t i = 0; i < model->classes; i++)
        if (model->labels[i] == label)
            return true;
    return false;
}

/* Each label is followed by whether rounding may have decided it. The host also redoes one that the model lacks. */
static kiln_status take_labels(batch *own)
{
    const kn_prediction *wanted = own->wanted;
    void *memory = NULL;
    KILN_TRY(read_back(&memory, own->predictor, own->predictor->labels, 2 * sizeof(int32_t) * own->count));
    const int32_t *labels = memory;
    for (size_t i = 0; i < own->count; i++) {
        wanted->labels[own->first + i] = labels[2 * i];
        own->samples[i].is_close |= labels[2 * i + 1] != 0 || !is_label(&own->predictor->model->info, labels[2 * i]);
    }
    return KILN_OK;
}

static kiln_status decide(batch *own, double *probabilities)
{
    kiln_svm_predictor *predictor = own->predictor;
    uint64_t count = own->count;
    uint64_t value_count = probabilities ? count * predictor->classes : 0;
    KILN_TRY(kn_svm_grow(&predictor->device, &predictor->labels, count * 2 * sizeof(int32_t)));
    if (probabilities)
        KILN_TRY(kn_svm_grow(&predictor->device, &predictor->values, value_count * sizeof(float)));
    const svm_outputs outputs = {.labels = {0, 2, 0},
                                 .values = {0, predictor->classes, 1},
                                 .integer_labels = true,
                                 .probabilities = own->wanted->by_probability,
                                 .value_error = (float)fmin(own->worst_error, (double)FLT_MAX),
                                 .probability_error = (float)fmin(own->worst_error * predictor->rechecker.steepest, 1)};
    KILN_TRY(
        kn_queue_batch(predictor, own->contents,
                       (kn_batch_outputs){predictor->labels, probabilities ? predictor->values : NULL, NULL, outputs}));
    if (own->wanted->labels)
        KILN_TRY(take_labels(own));
    void *memory = NULL;
    if (probabilities)
        KILN_TRY(read_back(&memory, predictor, predictor->values, value_count * sizeof(float)));
    for (size_t i = 0; i < value_count; i++)
        probabilities[own->first * predictor->classes + i] = (double)((const float *)memory)[i];
    return KILN_OK;
}

/* Moves the samples that the host must predict again to the start of the array, and gives their number. */
static size_t keep_uncertain(const batch *own)
{
    const kn_rechecker *rechecker = &own->predictor->rechecker;
    bool needs_values = kn_needs_values(rechecker, own->wanted);
    size_t count = 0;
    for (size_t i = 0; i < own->count; i++)
        if (own->samples[i].is_close ||
            (needs_values && kn_values_are_coarse(rechecker, rechecker->heaviest, own->samples[i].error)))
            own->samples[count++] = own->samples[i];
    return count;
}

static kiln_status take_decisions(const batch *own)
{
    kiln_svm_predictor *predictor = own->predictor;
    const kn_prediction *wanted = own->wanted;
    size_t pairs = predictor->pair_count;
    double *outputs[] = {predictor->is_regression ? wanted->labels : NULL,
                         wanted->by_probability ? NULL : wanted->values};
    size_t uncertain_count = keep_uncertain(own);
    if (!outputs[0] && !outputs[1] && uncertain_count == 0)
        return KILN_OK;
    void *sums = NULL;
    void *decisions = NULL;
    KILN_TRY(read_back(&sums, predictor, predictor->sums, pairs * predictor->pitch * sizeof(wide)));
    KILN_TRY(stage(&decisions, &predictor->decisions, uncertain_count * pairs * sizeof(double)));
    for (size_t output = 0; output < KN_COUNT_OF(outputs); output++)
        for (size_t i = 0; outputs[output] && i < own->count; i++)
            copy_decisions(outputs[output] + (own->first + i) * pairs, predictor, sums, i);
    for (size_t i = 0; i < uncertain_count; i++) {
        own->samples[i].decisions = (double *)decisions + i * pairs;
        copy_decisions(own->samples[i].decisions, predictor, sums, (size_t)(own->samples[i].position - own->first));
    }
    return uncertain_count > 0 ? kn_recheck(&predictor->rechecker, wanted, own->samples, uncertain_count) : KILN_OK;
}

static kiln_status get_sample(void *user, kn_checked_sample *sample, uint32_t column)
{
    const batch *own = user;
    *sample = (kn_checked_sample){*own->wanted->data, row_of(own, column), own->first + column};
    return KILN_OK;
}

static kiln_status predict_batch(batch *own)
{
    const kn_prediction *wanted = own->wanted;
    bool is_regression = own->predictor->is_regression;
    double *probabilities = wanted->by_probability ? wanted->values : NULL;
    KILN_TRY(make_points(own));
    if ((wanted->labels && !is_regression) || probabilities)
        KILN_TRY(decide(own, probabilities));
    else
        KILN_TRY(kn_queue_batch(own->predictor, own->contents, (kn_batch_outputs){0}));
    KILN_TRY(kn_check_batch(own->predictor, get_sample, own));
    return take_decisions(own);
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

kiln_status kn_predict_all(kiln_svm_predictor *predictor, kn_prediction wanted)
{
    KILN_TRY(kn_predictor_check(predictor, wanted.by_probability));
    kiln_svm_data taken;
    KILN_TRY(kn_svm_take_data("svm predict", &taken, wanted.data));
    if (!taken.row_starts && taken.rows > 0)
        KILN_TRY(kn_check_kernel_columns(predictor, (double)taken.columns - 1 + taken.first_index));
    wanted.data = &taken;
    wanted.count = taken.rows;
    if (!predictor->model->preamble.scales)
        return kn_predict(predictor, &wanted);
    kn_sparse scaled;
    kiln_status status = kn_scale_all(&scaled, &taken, &predictor->model->preamble.scaling);
    taken = kn_sparse_view(&scaled);
    if (status == KILN_OK)
        status = kn_predict(predictor, &wanted);
    kn_sparse_release(&scaled);
    return status;
}

kiln_status kiln_svm_predict(kiln_svm_predictor *predictor, double *labels, double *decisions,
                             const kiln_svm_data *data)
{
    return kn_predict_all(predictor, (kn_prediction){.data = data, .labels = labels, .values = decisions});
}

kiln_status kiln_svm_predict_probabilities(kiln_svm_predictor *predictor, double *labels, double *probabilities,
                                           const kiln_svm_data *data)
{
    return kn_predict_all(
        predictor, (kn_prediction){.data = data, .by_probability = true, .labels = labels, .values = probabilities});
}
