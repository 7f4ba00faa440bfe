/* Predicting samples that are in host memory. */
#include "svm/data/scaling.h"
#include "svm/predict/pack.h"

#include <float.h>
#include <math.h>

/* Queueing a batch */

static double *probabilities_of(const kn_prediction *wanted)
{
    return wanted->by_probability ? wanted->values : NULL;
}

static bool wants_votes(const kn_host_batch *own)
{
    return (own->wanted->labels && !own->predictor->is_regression) || probabilities_of(own->wanted);
}

static kiln_status reserve_outputs(kn_batch_outputs *results, const kn_host_batch *own)
{
    kiln_svm_predictor *predictor = own->predictor;
    uint64_t count = own->count;
    bool has_values = probabilities_of(own->wanted) != NULL;
    KILN_TRY(kn_svm_grow(&predictor->device, &predictor->labels, count * 2 * sizeof(int32_t)));
    if (has_values)
        KILN_TRY(kn_svm_grow(&predictor->device, &predictor->values, count * predictor->classes * sizeof(float)));
    const svm_outputs outputs = {.labels = {0, 2, 0},
                                 .values = {0, predictor->classes, 1},
                                 .integer_labels = true,
                                 .probabilities = own->wanted->by_probability,
                                 .value_error = (float)fmin(own->worst_error, (double)FLT_MAX),
                                 .probability_error = (float)fmin(own->worst_error * predictor->rechecker.steepest, 1)};
    *results = (kn_batch_outputs){predictor->labels, has_values ? predictor->values : NULL, NULL, outputs};
    return KILN_OK;
}

/* `contents` are those of the batch, or none if they are on the device already. */
static kiln_status queue_batch(const kn_host_batch *own, kn_span contents)
{
    kiln_svm_predictor *predictor = own->predictor;
    predictor->samples.count = own->count;
    kn_points_count_entries(&predictor->samples, own->table);
    KILN_TRY(kn_svm_grow(&predictor->device, &predictor->samples.table, contents.size));
    kn_batch_outputs results = {0};
    if (wants_votes(own))
        KILN_TRY(reserve_outputs(&results, own));
    return kn_queue_batch(predictor, contents, results);
}

/* Writes a batch beside the one that the device is working on. */
static kiln_status send_ahead(const kn_host_batch *next)
{
    kiln_svm_predictor *predictor = next->predictor;
    if (!predictor->upload_queue)
        KILN_TRY(kiln_queue_create(predictor->device.context, &predictor->upload_queue));
    KILN_TRY(kn_svm_grow(&predictor->device, &predictor->next_table, next->contents.size));
    return kiln_write(predictor->upload_queue, predictor->next_table, 0, next->contents.bytes, next->contents.size);
}

static kiln_status queue_sent_batch(const kn_host_batch *next)
{
    kiln_svm_predictor *predictor = next->predictor;
    kiln_buffer *finished = predictor->samples.table;
    predictor->samples.table = predictor->next_table;
    predictor->next_table = finished;
    KILN_TRY(queue_batch(next, (kn_span){0}));
    return kiln_flush(predictor->device.kernels.queue);
}

/* Taking its results */

static kiln_status read_back(void **memory, kiln_svm_predictor *predictor, kiln_buffer *from, uint64_t bytes)
{
    KILN_TRY(kn_stage(memory, &predictor->incoming, bytes));
    return kiln_read(predictor->device.kernels.queue, *memory, from, 0, bytes);
}

/* A decision comes from its sum, so that it keeps its precision. */
static void copy_decisions(double *decisions, const kiln_svm_predictor *predictor, const wide *column, size_t pitch)
{
    for (size_t pair = 0; pair < predictor->pair_count; pair++)
        decisions[pair] = kn_from_wide(&predictor->device, column[pair * pitch]) - predictor->model->contents.rho[pair];
}

static bool is_label(const kiln_svm_model_info *model, int32_t label)
{
    for (size_t i = 0; i < model->classes; i++)
        if (model->labels[i] == label)
            return true;
    return false;
}

/* Each label is followed by whether rounding may have decided it. The host also redoes one that the model lacks. */
static kiln_status take_labels(const kn_host_batch *own)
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

static kiln_status take_probabilities(const kn_host_batch *own, double *probabilities)
{
    uint64_t classes = own->predictor->classes;
    void *memory = NULL;
    KILN_TRY(read_back(&memory, own->predictor, own->predictor->values, own->count * classes * sizeof(float)));
    for (size_t i = 0; i < own->count * classes; i++)
        probabilities[own->first * classes + i] = (double)((const float *)memory)[i];
    return KILN_OK;
}

/* Moves the samples that the host must predict again to the start of the array, and gives their number. */
static uint32_t keep_uncertain(const kn_host_batch *own)
{
    const kn_rechecker *rechecker = &own->predictor->rechecker;
    bool needs_values = kn_needs_values(rechecker, own->wanted);
    uint32_t count = 0;
    for (uint32_t i = 0; i < own->count; i++)
        if (own->samples[i].is_close ||
            (needs_values && kn_values_are_coarse(rechecker, rechecker->heaviest, own->samples[i].error)))
            own->samples[count++] = own->samples[i];
    return count;
}

static uint32_t column_of(const kn_host_batch *own, uint32_t i)
{
    return (uint32_t)(own->samples[i].position - own->first);
}

/* Reads the sums of the first `count` of the batch's samples, and spares the bus those of the others. */
static kiln_status read_picked_sums(void **sums, const kn_host_batch *own, uint32_t count)
{
    kiln_svm_predictor *predictor = own->predictor;
    void *columns = NULL;
    KILN_TRY(kn_stage(&columns, &predictor->columns, count * sizeof(uint32_t)));
    for (uint32_t i = 0; i < count; i++)
        ((uint32_t *)columns)[i] = column_of(own, i);
    KILN_TRY(kn_queue_picking(predictor, columns, count));
    return read_back(sums, predictor, predictor->totals, (uint64_t)predictor->pair_count * count * sizeof(wide));
}

/* Takes the decisions that the caller wants, and those of the samples that the host must predict again. */
static kiln_status take_decisions(const kn_host_batch *own, uint32_t uncertain_count)
{
    kiln_svm_predictor *predictor = own->predictor;
    const kn_prediction *wanted = own->wanted;
    size_t pairs = predictor->pair_count;
    double *outputs[] = {predictor->is_regression ? wanted->labels : NULL,
                         wanted->by_probability ? NULL : wanted->values};
    bool wants_all = outputs[0] || outputs[1];
    if (!wants_all && uncertain_count == 0)
        return KILN_OK;
    bool picks = predictor->device.kernels.gpu && !wants_all && uncertain_count < own->count / 2;
    size_t pitch = picks ? uncertain_count : predictor->pitch;
    void *sums = NULL;
    void *decisions = NULL;
    KILN_TRY(picks ? read_picked_sums(&sums, own, uncertain_count)
                   : read_back(&sums, predictor, predictor->sums, pairs * pitch * sizeof(wide)));
    KILN_TRY(kn_stage(&decisions, &predictor->decisions, uncertain_count * pairs * sizeof(double)));
    for (size_t output = 0; output < KN_COUNT_OF(outputs); output++)
        for (size_t i = 0; outputs[output] && i < own->count; i++)
            copy_decisions(outputs[output] + (own->first + i) * pairs, predictor, (const wide *)sums + i, pitch);
    for (uint32_t i = 0; i < uncertain_count; i++) {
        own->samples[i].decisions = (double *)decisions + i * pairs;
        copy_decisions(own->samples[i].decisions, predictor, (const wide *)sums + (picks ? i : column_of(own, i)),
                       pitch);
    }
    return KILN_OK;
}

static kiln_status get_sample(void *user, kn_checked_sample *sample, uint32_t column)
{
    const kn_host_batch *own = user;
    *sample = (kn_checked_sample){*own->wanted->data, kn_row_in_batch(own, column), own->first + column};
    return KILN_OK;
}

/* Waits for the batch and takes all that the device has of it. The samples that the host must predict again are then at
 * the start of the batch's array. */
static kiln_status take_results(kn_host_batch *own, uint32_t *uncertain_count)
{
    const kn_prediction *wanted = own->wanted;
    if (wanted->labels && !own->predictor->is_regression)
        KILN_TRY(take_labels(own));
    if (probabilities_of(wanted))
        KILN_TRY(take_probabilities(own, wanted->values));
    KILN_TRY(kn_check_batch(own->predictor, get_sample, own));
    *uncertain_count = keep_uncertain(own);
    KILN_TRY(take_decisions(own, *uncertain_count));
    /* Unless a read has waited for it, the write may still need its memory. */
    return wanted->labels ? KILN_OK : kiln_finish(own->predictor->device.kernels.queue);
}

/* Going through the batches */

typedef struct pipeline {
    kiln_svm_predictor *predictor;
    const kn_prediction *wanted;
    uint64_t done;      /* The outputs of this many rows are complete. */
    kn_host_batch own;  /* The batch that the device has. */
    kn_host_batch next; /* The one that was sent ahead, unless its count is 0. */
    bool looks_ahead;
} pipeline;

/* The failure may have spoilt the second queue. A fault of the device itself shows again on the first. */
static void stop_looking_ahead(pipeline *job)
{
    kiln_svm_predictor *predictor = job->predictor;
    kiln_context_log(predictor->device.context, KILN_LOG_INFO, kiln_last_error());
    kiln_queue_destroy(&predictor->upload_queue);
    kiln_buffer_destroy(&predictor->next_table);
    job->looks_ahead = false;
    job->next.count = 0;
}

/* While a GPU works on one batch, the host predicts the last one's uncertain samples, and packs and sends the next. A
 * CPU has no cores to spare for that. */
static kiln_status look_ahead(pipeline *job)
{
    kn_batch_memory *memories = job->predictor->memories;
    job->next = (kn_host_batch){job->predictor, job->wanted, memories + (job->own.memory == memories),
                                .first = job->own.first + job->own.count};
    if (!job->looks_ahead || job->next.first == job->wanted->count)
        return KILN_OK;
    KILN_TRY(kiln_flush(job->predictor->device.kernels.queue));
    KILN_TRY(kn_pack_batch(&job->next));
    if (send_ahead(&job->next) != KILN_OK)
        stop_looking_ahead(job);
    return KILN_OK;
}

static kiln_status finish_batch(pipeline *job)
{
    kiln_svm_predictor *predictor = job->predictor;
    if (job->next.count > 0) {
        job->own = job->next;
    } else {
        job->own = (kn_host_batch){predictor, job->wanted, predictor->memories, .first = job->done};
        KILN_TRY(kn_pack_batch(&job->own));
        KILN_TRY(queue_batch(&job->own, job->own.contents));
    }
    KILN_TRY(look_ahead(job));
    uint32_t uncertain_count = 0;
    KILN_TRY(take_results(&job->own, &uncertain_count));
    if (job->next.count > 0)
        KILN_TRY(queue_sent_batch(&job->next));
    if (uncertain_count > 0)
        KILN_TRY(kn_recheck(&predictor->rechecker, job->wanted, job->own.samples, uncertain_count));
    job->done += job->own.count;
    return kn_report_progress("svm predict", predictor->params.progress, predictor->params.progress_user,
                              (double)job->done / (double)job->wanted->count);
}

kiln_status kn_predict(kiln_svm_predictor *predictor, const kn_prediction *wanted)
{
    pipeline job = {.predictor = predictor, .wanted = wanted, .looks_ahead = predictor->device.kernels.gpu};
    while (job.done < wanted->count) {
        kiln_status status = finish_batch(&job);
        if (kn_narrow_batches(predictor, status, KN_MAX(job.own.count, job.next.count))) {
            job.next.count = 0;
        } else if (status != KILN_OK) {
            /* A write may still need its memory. */
            KN_KEEPING_MESSAGE((void)kiln_finish(predictor->device.kernels.queue));
            return status;
        }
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
