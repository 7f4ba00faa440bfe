/* Making a record. It is written once the device has read its tensors, so no report leaves the device idle. */
#include "recorder/recorder.h"

#include "base/arith.h"
#include "ops/common/tensor.h"
#include "ops/stats/many.h"

#include <kiln/fence.h>

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* Where the answer to a request goes. */
typedef struct destination {
    kiln_record_entry *entry; /* NULL for the losses */
    unsigned role;
} destination;

typedef struct kn_draft {
    kiln_record record;
    kiln_record_entry *entries;
    kn_stats_request *requests;
    destination *destinations;
    size_t request_count;
    uint64_t cell_count;
    kn_stats_cell *cells;
    uint32_t *counts;  /* at the places of their cells */
    kiln_fence *fence; /* after the read into the cells */
    kn_bytes scalars;
    kn_bytes copies; /* pointers to free: of all that the application may change meanwhile */
    kiln_record_memory memory[2];
    kiln_record_trimming trimming;

    /* The fence's callback and the recorder's next flush both hold the draft, and the earlier of them writes it. */
    atomic_uint holders;
    kn_mutex lock;          /* for the rest */
    kn_record_files *files; /* the recorder's; NULL once the draft is written or given up */
    kn_decoded_record written;
    kiln_status status;
    char message[KN_MESSAGE_BYTES];
} draft;

static kiln_status check_report(const kiln_report *report)
{
    if (report->score && report->losses)
        return KN_INVALID("recorder: the report has both a score and losses");
    if (report->metadata_count > KILN_RECORD_MAX || report->scalar_count > KILN_RECORD_MAX)
        return KN_INVALID("recorder: the report has more than %d scalars or items of metadata", KILN_RECORD_MAX);
    if ((report->metadata_count && !report->metadata) || (report->scalar_count && !report->scalars))
        return KN_INVALID("recorder: the report counts scalars or metadata, and they are NULL");
    for (size_t i = 0; i < report->metadata_count; i++)
        if (report->metadata[i].size > KILN_RECORD_MAX || (report->metadata[i].size && !report->metadata[i].bytes))
            return KN_INVALID("recorder: item %zu of the metadata is NULL, or has more than %d bytes", i,
                              KILN_RECORD_MAX);
    for (size_t i = 0; i < report->scalar_count; i++)
        KILN_TRY(kn_recorder_check_text("a scalar's name", report->scalars[i].name));
    return KILN_OK;
}

/* Makes the draft its owner. If memory has run out, it gives NULL and `copies` has failed. */
static void *keep(draft *work, void *block)
{
    kn_bytes_append(&work->copies, &block, sizeof block);
    work->copies.failed |= !block;
    if (!work->copies.failed)
        return block;
    free(block);
    return NULL;
}

static void *keep_copy(draft *work, const void *bytes, size_t size)
{
    void *copy = size > 0 ? keep(work, kn_allocate(size, 1)) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const char *keep_text(draft *work, const char *text)
{
    return keep_copy(work, text, strlen(text) + 1);
}

static void request(draft *work, kn_stats_request wanted, destination to)
{
    work->cell_count += kn_stats_cell_count(&wanted);
    work->requests[work->request_count] = wanted;
    work->destinations[work->request_count++] = to;
}

static void plan_entry(draft *work, kiln_record_entry *entry, const kn_watched *item,
                       const kiln_recorder_params *params)
{
    entry->name = keep_text(work, item->name);
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++) {
        uint32_t fields = item->roles >> role & 1 ? params->fields & KILN_FIELDS_OF_ROLE(role) : 0;
        unsigned flags = (fields & KILN_FIELD_MEAN(role) ? 0U : KILN_STATS_NO_MEAN) |
                         (fields & KILN_FIELD_STDEV(role) ? 0U : KILN_STATS_NO_STDEV) |
                         (fields & KILN_FIELD_MEAN_MAGNITUDE(role) ? 0U : KILN_STATS_NO_MEAN_MAGNITUDE);
        uint32_t bins = fields & KILN_FIELD_HISTOGRAM(role) ? params->bins : 0;
        entry->fields |= fields;
        if (fields)
            request(work, (kn_stats_request){&item->tensors[role], flags, bins}, (destination){entry, role});
    }
}

/* A name with nothing to report gets no entry. Gives the number that do. */
static size_t plan_entries(draft *work, const kiln_recorder *recorder, bool layers, double rate)
{
    const kn_watched *items = (const void *)recorder->watched[layers].data;
    bool has_rates = !layers && recorder->params.fields & KILN_FIELD_LEARNING_RATES;
    size_t count = 0;
    for (size_t i = 0; i < kn_watched_count(&recorder->watched[layers]); i++) {
        kiln_record_entry *entry = &work->entries[kn_entry_count(&work->record) + count];
        double own_rate = isnan(items[i].learning_rate) && rate != 0 ? rate : items[i].learning_rate;
        entry->learning_rate = has_rates ? (float)own_rate : NAN;
        plan_entry(work, entry, &items[i], &recorder->params);
        count += entry->fields || !isnan(entry->learning_rate);
    }
    return count;
}

static kiln_status plan(draft *work, const kiln_recorder *recorder, const kiln_report *report)
{
    kiln_record *record = &work->record;
    size_t names = kn_watched_count(&recorder->watched[0]) + kn_watched_count(&recorder->watched[1]);
    KILN_TRY(KN_NEW(work->entries, names));
    KILN_TRY(KN_NEW(work->requests, names * KILN_ROLE_COUNT + 1));
    KILN_TRY(KN_NEW(work->destinations, names * KILN_ROLE_COUNT + 1));
    record->entries = work->entries;
    record->parameter_count = plan_entries(work, recorder, false, report->learning_rate);
    record->layer_count = plan_entries(work, recorder, true, 0);
    record->fields = recorder->params.fields & ~(report->score || report->losses ? 0 : KILN_FIELD_SCORE);
    record->score = report->score ? *report->score : 0;
    if (record->fields & KILN_FIELD_SCORE && report->losses)
        request(work, (kn_stats_request){report->losses, KILN_STATS_NO_STDEV | KILN_STATS_NO_MEAN_MAGNITUDE, 0},
                (destination){0});
    return KILN_OK;
}

static kiln_status copy_report(draft *work, const kiln_report *report)
{
    kiln_record *record = &work->record;
    record->metadata_count = record->fields & KILN_FIELD_METADATA ? report->metadata_count : 0;
    kiln_metadata *items = keep_copy(work, report->metadata, record->metadata_count * sizeof *items);
    for (size_t i = 0; items && i < record->metadata_count; i++)
        items[i].bytes = keep_copy(work, items[i].bytes, items[i].size);
    record->metadata = items;
    for (size_t i = 0; i < report->scalar_count; i++) {
        kiln_scalar scalar = {keep_text(work, report->scalars[i].name), report->scalars[i].value};
        kn_bytes_append(&work->scalars, &scalar, sizeof scalar);
    }
    return kn_bytes_status(&work->copies);
}

static void note_not_finite(draft *work, const destination *taken, double count)
{
    if (work->scalars.size == KILN_RECORD_MAX * sizeof(kiln_scalar))
        return;
    char *name = kn_format("not_finite_%s/%s", kiln_role_name((kiln_role)taken->role), taken->entry->name);
    kn_bytes_append(&work->scalars, &(kiln_scalar){keep(work, name), count}, sizeof(kiln_scalar));
}

static void take_result(draft *work, const destination *taken, size_t first_cell, uint32_t bins)
{
    const kn_stats_cell *summary = work->cells + first_cell;
    double not_finite = summary[KILN_STAT_NAN].number + summary[KILN_STAT_INF].number;
    if (!taken->entry) {
        work->record.score = not_finite > 0 ? (double)NAN : summary[KILN_STAT_MEAN].number;
        return;
    }
    uint32_t *counts = work->counts + first_cell;
    for (uint32_t bin = 0; bin < bins; bin++)
        counts[bin] = (uint32_t)KN_MIN(summary[KILN_SUMMARY_LENGTH + bin].count, UINT32_MAX);
    taken->entry->of[taken->role] = (kiln_record_stats){.mean = summary[KILN_STAT_MEAN].number,
                                                        .stdev = summary[KILN_STAT_STDEV].number,
                                                        .mean_magnitude = summary[KILN_STAT_MEAN_MAGNITUDE].number,
                                                        .min = summary[KILN_STAT_MIN].number,
                                                        .max = summary[KILN_STAT_MAX].number,
                                                        .counts = counts,
                                                        .bins = bins};
    if (not_finite > 0)
        note_not_finite(work, taken, not_finite);
}

static kiln_status measure(draft *work, kiln_queue *queue)
{
    KILN_TRY(KN_NEW(work->cells, work->cell_count));
    KILN_TRY(KN_NEW(work->counts, work->cell_count));
    KILN_TRY(kn_stats_of_many(queue, work->cells, work->requests, work->request_count));
    return work->request_count > 0 ? kiln_fence_create(queue, &work->fence) : KILN_OK;
}

static int32_t milliseconds(double seconds)
{
    return (int32_t)fmin(round(1000 * seconds), INT32_MAX);
}

static kiln_status take_resources(draft *work, kiln_recorder *recorder)
{
    kiln_context *context = kiln_queue_context(recorder->queue);
    kiln_counters counters = KILN_COUNTERS_INIT;
    KILN_TRY(kiln_context_counters(context, &counters));
    kn_tally *now = &recorder->now;
    const kn_tally *before = &recorder->at_last_record;
    *now = (kn_tally){kn_now(), now->examples, now->minibatches, counters.scratch_trims, counters.trim_seconds};
    double seconds = fmax(now->seconds - before->seconds, 1e-9);

    kiln_record *record = &work->record;
    record->delta_ms = milliseconds(seconds);
    record->performance = (kiln_record_performance){
        llround(1000 * (now->seconds - recorder->start_seconds)), (int64_t)now->examples, (int64_t)now->minibatches,
        (float)((double)(now->examples - before->examples) / seconds),
        (float)((double)(now->minibatches - before->minibatches) / seconds)};
    work->memory[0] = (kiln_record_memory){(int64_t)counters.buffer_bytes, KILN_MEMORY_DEVICE};
    work->memory[1] =
        (kiln_record_memory){(int64_t)kiln_context_device(context)->memory_bytes, KILN_MEMORY_DEVICE_LIMIT};
    record->memory = work->memory;
    record->memory_count = record->fields & KILN_FIELD_MEMORY ? KN_COUNT_OF(work->memory) : 0;
    work->trimming = (kiln_record_trimming){"scratch", (int32_t)KN_MIN(now->trims - before->trims, INT32_MAX),
                                            milliseconds(now->trim_seconds - before->trim_seconds)};
    record->trimming = &work->trimming;
    record->trimming_count = record->fields & KILN_FIELD_TRIMMING ? 1 : 0;
    recorder->at_last_record = *now;
    return KILN_OK;
}

/* Only once the call cannot be refused, since one that was may be repeated. */
static void count_iteration(kiln_recorder *recorder, const kiln_report *report)
{
    recorder->now.examples += report->examples;
    recorder->now.minibatches++;
}

static kiln_status fill_draft(draft *work, kiln_recorder *recorder, const kiln_report *report)
{
    double start = kn_now();
    KILN_TRY(check_report(report));
    KILN_TRY(plan(work, recorder, report));
    KILN_TRY(copy_report(work, report));
    KILN_TRY(measure(work, recorder->queue));
    count_iteration(recorder, report);
    KILN_TRY(take_resources(work, recorder));
    work->record.time_ms = kn_calendar_ms();
    work->record.collection_ms = milliseconds(recorder->now.seconds - start);
    return KILN_OK;
}

static kiln_status write_draft(draft *work, bool has_results)
{
    for (size_t i = 0, cell = 0; has_results && i < work->request_count;
         cell += kn_stats_cell_count(&work->requests[i++]))
        take_result(work, &work->destinations[i], cell, work->requests[i].bins);
    if (!has_results) {
        work->record.parameter_count = work->record.layer_count = 0;
        /* The losses are the last request, and have no entry. */
        if (!work->destinations[work->request_count - 1].entry)
            work->record.fields &= ~(uint32_t)KILN_FIELD_SCORE;
    }
    KILN_TRY(kn_bytes_status(work->copies.failed ? &work->copies : &work->scalars));
    work->record.scalars = (void *)work->scalars.data;
    work->record.scalar_count = work->scalars.size / sizeof(kiln_scalar);
    return kn_record_files_write(work->files, &work->written, &work->record);
}

/* `read` is the outcome of the fence, with this thread's message. */
static void write_once(draft *work, kiln_status read)
{
    kn_lock(&work->lock);
    if (work->files) {
        work->status = read;
        if (read == KILN_OK)
            work->status = write_draft(work, true);
        else
            KN_KEEPING_MESSAGE(write_draft(work, false));
        snprintf(work->message, sizeof work->message, "%s", kiln_last_error());
        work->files = NULL;
    }
    kn_unlock(&work->lock);
}

static void release(draft *work)
{
    if (--work->holders > 0)
        return;
    void **copies = (void *)work->copies.data;
    for (size_t i = 0; i < work->copies.size / sizeof *copies; i++)
        free(copies[i]);
    free(copies);
    free(work->scalars.data);
    free(work->counts);
    free(work->cells);
    free(work->destinations);
    free(work->requests);
    free(work->entries);
    kn_mutex_destroy(&work->lock);
    free(work);
}

static void write_when_read(void *work, kiln_status read)
{
    write_once(work, read);
    release(work);
}

static void drop_pending(kiln_recorder *recorder, bool may_be_reading)
{
    if (may_be_reading)
        KN_KEEPING_MESSAGE(kiln_finish(recorder->queue));
    kiln_fence_destroy(&recorder->pending->fence);
    release(recorder->pending);
    recorder->pending = NULL;
}

kiln_status kiln_recorder_flush(kiln_recorder *recorder)
{
    KN_REQUIRE("recorder", recorder);
    draft *work = recorder->pending;
    if (!work)
        return KILN_OK;
    /* If the context has closed, this fails, and the callback has written the record. */
    kiln_status read = work->fence ? kiln_fence_wait(work->fence, NULL) : KILN_OK;
    if (read == KILN_ERR_FORKED)
        return read; /* The record is the parent's to write. */
    write_once(work, read);
    if (work->written.record.run_id) {
        kn_record_release(&recorder->last);
        recorder->last = work->written;
    }
    kiln_status status = work->status == KILN_OK ? KILN_OK : kiln_fail(work->status, work->message);
    drop_pending(recorder, read != KILN_OK);
    return status;
}

static kiln_status begin_record(kiln_recorder *recorder, int32_t iteration, const kiln_report *report)
{
    KILN_TRY(KN_NEW(recorder->pending, 1));
    draft *work = recorder->pending;
    work->record = (kiln_record){.run_id = recorder->run_id,
                                 .type_id = "StatsListener", /* by which Deeplearning4j knows it */
                                 .worker_id = recorder->worker_id,
                                 .metadata_type = recorder->metadata_type,
                                 .iteration = iteration};
    work->files = &recorder->files;
    work->holders = 1;
    kn_mutex_init(&work->lock);
    kiln_status status = fill_draft(work, recorder, report);
    if (status != KILN_OK) {
        drop_pending(recorder, work->cells && status != KILN_ERR_NOT_READY);
        return status;
    }
    work->holders++;
    if (work->fence && kiln_fence_notify(work->fence, write_when_read, work) == KILN_OK)
        return KILN_OK;
    work->holders--;
    return kiln_recorder_flush(recorder);
}

kiln_status kiln_recorder_report(kiln_recorder *recorder, int64_t iteration, const kiln_report *report)
{
    KN_REQUIRE("recorder", recorder);
    KILN_TRY(kn_check_queue("recorder", recorder->queue));
    kiln_report taken = KILN_REPORT_INIT;
    KILN_TRY(kn_take_params("recorder", &taken, report));
    if (iteration < 0 || iteration > INT32_MAX)
        return KN_INVALID("recorder: the iteration is %" PRId64 "; it must be from 0 to 2^31 - 1", iteration);
    bool is_due = kiln_recorder_is_due(recorder, iteration);
    bool is_busy = !is_due && recorder->pending && kiln_fence_poll(recorder->pending->fence) == KILN_ERR_NOT_READY;
    kiln_status earlier = is_busy ? KILN_OK : kiln_recorder_flush(recorder);
    if (earlier == KILN_ERR_FORKED)
        return earlier;
    if (is_due)
        KILN_TRY(begin_record(recorder, (int32_t)iteration, &taken));
    else
        count_iteration(recorder, &taken);
    return earlier;
}
