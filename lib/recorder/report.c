/* Making a record. It is written only once its statistics have been read back, so no report leaves the device idle. */
#include "recorder/recorder.h"

#include "base/arith.h"
#include "ops/common/tensor.h"
#include "ops/stats/many.h"

#include <kiln/fence.h>

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* Where the result of a request for statistics goes. */
typedef struct destination {
    kiln_record_entry *entry; /* It is NULL for the losses. */
    unsigned role;
} destination;

typedef struct kn_pending_record {
    kiln_record record;
    kiln_record_entry *entries;
    kn_stats_request *requests;
    destination *destinations;
    size_t request_count;
    uint64_t cell_count;
    kn_stats_cell *cells;
    uint32_t *counts;  /* Each count has the same index as its cell. */
    kiln_fence *fence; /* This follows the read into the cells. */
    kn_bytes scalars;
    kn_bytes copies; /* Allocations to free. They copy whatever the application may change meanwhile. */
    kiln_record_memory memory[2];
    kiln_record_trimming trimming;

    /* The fence's callback and the recorder's next flush both hold the record, and the earlier of them writes it. */
    atomic_uint holders;
    kn_mutex lock;          /* This guards the fields below. */
    kn_record_files *files; /* The recorder's files, or NULL once the record is written or given up. */
    kn_decoded_record written;
    kiln_status status;
    char message[KN_MESSAGE_BYTES];
} pending_record;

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

static void *keep_copy(pending_record *pending, const void *bytes, size_t size)
{
    void *copy = size > 0 ? kn_blocks_add(&pending->copies, kn_allocate(size, 1)) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const char *keep_text(pending_record *pending, const char *text)
{
    return keep_copy(pending, text, strlen(text) + 1);
}

static void request(pending_record *pending, kn_stats_request wanted, destination to)
{
    pending->cell_count += kn_stats_cell_count(&wanted);
    pending->requests[pending->request_count] = wanted;
    pending->destinations[pending->request_count++] = to;
}

static void plan_entry(pending_record *pending, kiln_record_entry *entry, const kn_watched *item,
                       const kiln_recorder_params *params)
{
    entry->name = keep_text(pending, item->name);
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++) {
        uint32_t fields = item->roles >> role & 1 ? params->fields & KILN_FIELDS_OF_ROLE(role) : 0;
        unsigned flags = (fields & KILN_FIELD_MEAN(role) ? 0U : KILN_STATS_NO_MEAN) |
                         (fields & KILN_FIELD_STDEV(role) ? 0U : KILN_STATS_NO_STDEV) |
                         (fields & KILN_FIELD_MEAN_MAGNITUDE(role) ? 0U : KILN_STATS_NO_MEAN_MAGNITUDE);
        uint32_t bins = fields & KILN_FIELD_HISTOGRAM(role) ? params->bins : 0;
        entry->fields |= fields;
        if (fields)
            request(pending, (kn_stats_request){&item->tensors[role], flags, bins}, (destination){entry, role});
    }
}

/* Gives the number of entries. A name with nothing to report gets none. */
static size_t plan_entries(pending_record *pending, const kiln_recorder *recorder, bool layers, double rate)
{
    const kn_watched *items = (const void *)recorder->watched[layers].data;
    bool has_rates = !layers && recorder->params.fields & KILN_FIELD_LEARNING_RATES;
    size_t count = 0;
    for (size_t i = 0; i < kn_watched_count(&recorder->watched[layers]); i++) {
        kiln_record_entry *entry = &pending->entries[kn_entry_count(&pending->record) + count];
        double own_rate = isnan(items[i].learning_rate) && rate != 0 ? rate : items[i].learning_rate;
        entry->learning_rate = has_rates ? (float)own_rate : NAN;
        plan_entry(pending, entry, &items[i], &recorder->params);
        count += entry->fields || !isnan(entry->learning_rate);
    }
    return count;
}

static kiln_status plan(pending_record *pending, const kiln_recorder *recorder, const kiln_report *report)
{
    kiln_record *record = &pending->record;
    size_t names = kn_watched_count(&recorder->watched[0]) + kn_watched_count(&recorder->watched[1]);
    KILN_TRY(KN_NEW(pending->entries, names));
    KILN_TRY(KN_NEW(pending->requests, names * KILN_ROLE_COUNT + 1));
    KILN_TRY(KN_NEW(pending->destinations, names * KILN_ROLE_COUNT + 1));
    record->entries = pending->entries;
    record->parameter_count = plan_entries(pending, recorder, false, report->learning_rate);
    record->layer_count = plan_entries(pending, recorder, true, 0);
    record->fields = recorder->params.fields & ~(report->score || report->losses ? 0 : KILN_FIELD_SCORE);
    record->score = report->score ? *report->score : 0;
    if (record->fields & KILN_FIELD_SCORE && report->losses)
        request(pending, (kn_stats_request){report->losses, KILN_STATS_NO_STDEV | KILN_STATS_NO_MEAN_MAGNITUDE, 0},
                (destination){0});
    return KILN_OK;
}

static kiln_status copy_report(pending_record *pending, const kiln_report *report)
{
    kiln_record *record = &pending->record;
    record->metadata_count = record->fields & KILN_FIELD_METADATA ? report->metadata_count : 0;
    kiln_metadata *items = keep_copy(pending, report->metadata, record->metadata_count * sizeof *items);
    for (size_t i = 0; items && i < record->metadata_count; i++)
        items[i].bytes = keep_copy(pending, items[i].bytes, items[i].size);
    record->metadata = items;
    for (size_t i = 0; i < report->scalar_count; i++) {
        kiln_scalar scalar = {keep_text(pending, report->scalars[i].name), report->scalars[i].value};
        kn_bytes_append(&pending->scalars, &scalar, sizeof scalar);
    }
    return kn_bytes_status(&pending->copies);
}

static void note_not_finite(pending_record *pending, const destination *to, double count)
{
    if (pending->scalars.size == KILN_RECORD_MAX * sizeof(kiln_scalar))
        return;
    char *name = kn_format("not_finite_%s/%s", kiln_role_name((kiln_role)to->role), to->entry->name);
    kn_bytes_append(&pending->scalars, &(kiln_scalar){kn_blocks_add(&pending->copies, name), count},
                    sizeof(kiln_scalar));
}

static void take_result(pending_record *pending, const destination *to, size_t first_cell, uint32_t bins)
{
    const kn_stats_cell *summary = pending->cells + first_cell;
    double not_finite = summary[KILN_STAT_NAN].number + summary[KILN_STAT_INF].number;
    if (!to->entry) {
        pending->record.score = not_finite > 0 ? (double)NAN : summary[KILN_STAT_MEAN].number;
        return;
    }
    uint32_t *counts = pending->counts + first_cell;
    for (uint32_t bin = 0; bin < bins; bin++)
        counts[bin] = (uint32_t)KN_MIN(summary[KILN_SUMMARY_LENGTH + bin].count, UINT32_MAX);
    to->entry->of[to->role] = (kiln_record_stats){.mean = summary[KILN_STAT_MEAN].number,
                                                  .stdev = summary[KILN_STAT_STDEV].number,
                                                  .mean_magnitude = summary[KILN_STAT_MEAN_MAGNITUDE].number,
                                                  .min = summary[KILN_STAT_MIN].number,
                                                  .max = summary[KILN_STAT_MAX].number,
                                                  .counts = counts,
                                                  .bins = bins};
    if (not_finite > 0)
        note_not_finite(pending, to, not_finite);
}

static kiln_status measure(pending_record *pending, kiln_queue *queue)
{
    KILN_TRY(KN_NEW(pending->cells, pending->cell_count));
    KILN_TRY(KN_NEW(pending->counts, pending->cell_count));
    KILN_TRY(kn_stats_of_many(queue, pending->cells, pending->requests, pending->request_count));
    return pending->request_count > 0 ? kiln_fence_create(queue, &pending->fence) : KILN_OK;
}

static int32_t milliseconds(double seconds)
{
    return (int32_t)fmin(round(1000 * seconds), INT32_MAX);
}

static kiln_status take_resources(pending_record *pending, kiln_recorder *recorder)
{
    kiln_context *context = kiln_queue_context(recorder->queue);
    kiln_counters counters = KILN_COUNTERS_INIT;
    KILN_TRY(kiln_context_counters(context, &counters));
    kn_totals *now = &recorder->now;
    const kn_totals *before = &recorder->at_last_record;
    *now = (kn_totals){kn_now(), now->examples, now->minibatches, counters.scratch_trims, counters.trim_seconds};
    double seconds = fmax(now->seconds - before->seconds, 1e-9);

    kiln_record *record = &pending->record;
    record->delta_ms = milliseconds(seconds);
    record->performance = (kiln_record_performance){
        llround(1000 * (now->seconds - recorder->start_seconds)), (int64_t)now->examples, (int64_t)now->minibatches,
        (float)((double)(now->examples - before->examples) / seconds),
        (float)((double)(now->minibatches - before->minibatches) / seconds)};
    pending->memory[0] = (kiln_record_memory){(int64_t)counters.buffer_bytes, KILN_MEMORY_DEVICE};
    pending->memory[1] =
        (kiln_record_memory){(int64_t)kiln_context_device(context)->memory_bytes, KILN_MEMORY_DEVICE_LIMIT};
    record->memory = pending->memory;
    record->memory_count = record->fields & KILN_FIELD_MEMORY ? KN_COUNT_OF(pending->memory) : 0;
    pending->trimming = (kiln_record_trimming){"scratch", (int32_t)KN_MIN(now->trims - before->trims, INT32_MAX),
                                               milliseconds(now->trim_seconds - before->trim_seconds)};
    record->trimming = &pending->trimming;
    record->trimming_count = record->fields & KILN_FIELD_TRIMMING ? 1 : 0;
    recorder->at_last_record = *now;
    return KILN_OK;
}

/* Call this only once the report cannot be refused, since the application may repeat a refused one. */
static void count_iteration(kiln_recorder *recorder, const kiln_report *report)
{
    recorder->now.examples += report->examples;
    recorder->now.minibatches++;
}

static kiln_status fill_record(pending_record *pending, kiln_recorder *recorder, const kiln_report *report)
{
    double start = kn_now();
    KILN_TRY(check_report(report));
    KILN_TRY(plan(pending, recorder, report));
    KILN_TRY(copy_report(pending, report));
    KILN_TRY(measure(pending, recorder->queue));
    count_iteration(recorder, report);
    KILN_TRY(take_resources(pending, recorder));
    pending->record.time_ms = kn_calendar_ms();
    pending->record.collection_ms = milliseconds(recorder->now.seconds - start);
    return KILN_OK;
}

static kiln_status write_record(pending_record *pending, bool has_results)
{
    for (size_t i = 0, cell = 0; has_results && i < pending->request_count;
         cell += kn_stats_cell_count(&pending->requests[i++]))
        take_result(pending, &pending->destinations[i], cell, pending->requests[i].bins);
    if (!has_results) {
        pending->record.parameter_count = pending->record.layer_count = 0;
        /* The losses are the last request, and have no entry. */
        if (!pending->destinations[pending->request_count - 1].entry)
            pending->record.fields &= ~(uint32_t)KILN_FIELD_SCORE;
    }
    KILN_TRY(kn_bytes_status(pending->copies.failed ? &pending->copies : &pending->scalars));
    pending->record.scalars = (void *)pending->scalars.data;
    pending->record.scalar_count = pending->scalars.size / sizeof(kiln_scalar);
    return kn_record_files_write(pending->files, &pending->written, &pending->record);
}

/* `read` is the fence's status, and this thread's message goes with it. */
static void write_once(pending_record *pending, kiln_status read)
{
    kn_lock(&pending->lock);
    if (pending->files) {
        pending->status = read;
        if (read == KILN_OK)
            pending->status = write_record(pending, true);
        else
            KN_KEEPING_MESSAGE(write_record(pending, false));
        snprintf(pending->message, sizeof pending->message, "%s", kiln_last_error());
        pending->files = NULL;
    }
    kn_unlock(&pending->lock);
}

static void release(pending_record *pending)
{
    if (--pending->holders > 0)
        return;
    kn_blocks_free(&pending->copies);
    free(pending->scalars.data);
    free(pending->counts);
    free(pending->cells);
    free(pending->destinations);
    free(pending->requests);
    free(pending->entries);
    kn_mutex_destroy(&pending->lock);
    free(pending);
}

static void write_when_read(void *pending, kiln_status read)
{
    write_once(pending, read);
    release(pending);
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
    pending_record *pending = recorder->pending;
    if (!pending)
        return KILN_OK;
    /* If the context has closed, this fails, and the callback has written the record. */
    kiln_status read = pending->fence ? kiln_fence_wait(pending->fence, NULL) : KILN_OK;
    if (read == KILN_ERR_FORKED)
        return read; /* The record is the parent's to write. */
    write_once(pending, read);
    if (pending->written.record.run_id) {
        kn_record_release(&recorder->last);
        recorder->last = pending->written;
    }
    kiln_status status = pending->status == KILN_OK ? KILN_OK : kiln_fail(pending->status, pending->message);
    drop_pending(recorder, read != KILN_OK);
    return status;
}

static kiln_status begin_record(kiln_recorder *recorder, int32_t iteration, const kiln_report *report)
{
    KILN_TRY(KN_NEW(recorder->pending, 1));
    pending_record *pending = recorder->pending;
    pending->record = (kiln_record){.run_id = recorder->run_id,
                                    .type_id = "StatsListener", /* Deeplearning4j recognises a record by this. */
                                    .worker_id = recorder->worker_id,
                                    .metadata_type = recorder->metadata_type,
                                    .iteration = iteration};
    pending->files = &recorder->files;
    pending->holders = 1;
    kn_mutex_init(&pending->lock);
    kiln_status status = fill_record(pending, recorder, report);
    if (status != KILN_OK) {
        drop_pending(recorder, pending->cells && status != KILN_ERR_NOT_READY);
        return status;
    }
    pending->holders++;
    if (pending->fence && kiln_fence_notify(pending->fence, write_when_read, pending) == KILN_OK)
        return KILN_OK;
    pending->holders--;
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
