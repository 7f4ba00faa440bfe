/* A recorder, and the tensors that it watches. */
#include "recorder/recorder.h"

#include "base/arith.h"
#include "base/utf8.h"
#include "ops/common/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

kiln_status kn_recorder_check_text(const char *what, const char *text)
{
    if (!text)
        return KN_INVALID("recorder: %s is NULL", what);
    size_t size = strlen(text);
    if (size > KILN_RECORD_MAX)
        return KN_INVALID("recorder: %s has %zu bytes, and the limit is %d", what, size, KILN_RECORD_MAX);
    return kn_utf8_is_valid(text, size) ? KILN_OK : KN_INVALID("recorder: %s is not UTF-8", what);
}

static kiln_status copy_text(char **copy, const char *what, const char *text)
{
    KILN_TRY(kn_recorder_check_text(what, text));
    return kn_copy_text(copy, text);
}

kiln_status kiln_recorder_set_fields(kiln_recorder *recorder, uint32_t fields)
{
    KN_REQUIRE("recorder", recorder);
    if (fields & ~KILN_FIELDS_ALL)
        return KN_INVALID("recorder: fields 0x%" PRIx32 " has bits past the 22 of the mask", fields);
    recorder->params.fields = fields;
    return KILN_OK;
}

static kiln_status take_params(kiln_recorder *recorder, const kiln_recorder_params *given)
{
    kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
    KILN_TRY(kn_take_params("recorder", &params, given));
    if (params.outputs & ~(uint32_t)(KILN_RECORD_TO_LOG | KILN_RECORD_TO_TENSORBOARD))
        return KN_INVALID("recorder: outputs 0x%" PRIx32 " has unknown bits", params.outputs);
    if (params.every == 0)
        return KN_INVALID("recorder: every is 0; it must be at least 1");
    if (params.bins == 0 || params.bins > KILN_RECORD_MAX)
        return KN_INVALID("recorder: bins is %" PRIu32 "; it must be from 1 to %d", params.bins, KILN_RECORD_MAX);
    static atomic_uint made;
    char run_id[64];
    snprintf(run_id, sizeof run_id, "%" PRId64 "-%ld-%u", kn_calendar_ms(), kn_process_id(), made++);
    KILN_TRY(copy_text(&recorder->run_id, "run_id", params.run_id ? params.run_id : run_id));
    KILN_TRY(copy_text(&recorder->worker_id, "worker_id", params.worker_id ? params.worker_id : ""));
    KILN_TRY(copy_text(&recorder->metadata_type, "metadata_type", params.metadata_type ? params.metadata_type : ""));
    params.run_id = params.worker_id = params.metadata_type = NULL;
    recorder->params = params;
    return kiln_recorder_set_fields(recorder, params.fields);
}

static kiln_status start(kiln_recorder *recorder, const char *dir, const kiln_recorder_params *params)
{
    KILN_TRY(take_params(recorder, params));
    if (recorder->params.outputs)
        KN_REQUIRE("recorder", dir);
    kiln_counters counters = KILN_COUNTERS_INIT;
    KILN_TRY(kiln_context_counters(kiln_queue_context(recorder->queue), &counters));
    KILN_TRY(kn_record_files_open(&recorder->files, dir, recorder->params.outputs));
    recorder->start_seconds = kn_now();
    recorder->at_last_record = (kn_totals){
        .seconds = recorder->start_seconds, .trims = counters.scratch_trims, .trim_seconds = counters.trim_seconds};
    return KILN_OK;
}

kiln_status kiln_recorder_create(kiln_queue *queue, kiln_recorder **recorder, const char *dir,
                                 const kiln_recorder_params *params)
{
    KN_REQUIRE("recorder", recorder);
    *recorder = NULL;
    KILN_TRY(kn_check_queue("recorder", queue));
    KILN_TRY(KN_NEW(*recorder, 1));
    (*recorder)->queue = queue;
    kiln_status status = start(*recorder, dir, params);
    if (status != KILN_OK)
        kiln_recorder_destroy(recorder);
    return status;
}

void kiln_recorder_destroy(kiln_recorder **recorder)
{
    if (!recorder || !*recorder)
        return;
    kiln_recorder *ended = *recorder;
    KN_KEEPING_MESSAGE(kiln_recorder_flush(ended));
    for (size_t list = 0; list < KN_COUNT_OF(ended->watched); list++) {
        kn_watched *items = (void *)ended->watched[list].data;
        for (size_t i = 0; i < kn_watched_count(&ended->watched[list]); i++)
            free(items[i].name);
        free(items);
    }
    kn_record_files_close(&ended->files);
    kn_record_release(&ended->last);
    free(ended->run_id);
    free(ended->worker_id);
    free(ended->metadata_type);
    free(ended);
    *recorder = NULL;
}

static kn_watched *find(const kn_bytes *list, const char *name)
{
    kn_watched *items = (void *)list->data;
    for (size_t i = 0; i < kn_watched_count(list); i++)
        if (strcmp(items[i].name, name) == 0)
            return &items[i];
    return NULL;
}

static kiln_status add(kiln_recorder *recorder, kn_bytes *list, kn_watched **item, const char *name)
{
    if (kn_watched_count(&recorder->watched[0]) + kn_watched_count(&recorder->watched[1]) == KILN_RECORD_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "recorder: it has %d names, which is the limit", KILN_RECORD_MAX);
    kn_watched fresh = {.learning_rate = (double)NAN};
    KILN_TRY(copy_text(&fresh.name, "the name", name));
    kn_bytes_append(list, &fresh, sizeof fresh);
    kiln_status status = kn_bytes_status(list);
    list->failed = false;
    if (status == KILN_OK)
        *item = (kn_watched *)(void *)list->data + kn_watched_count(list) - 1;
    else
        free(fresh.name);
    return status;
}

static void stop_watching(kn_bytes *list, kn_watched *item, kiln_role role)
{
    item->roles &= ~(1U << role);
    if (item->roles)
        return;
    free(item->name);
    list->size -= sizeof *item;
    memmove(item, item + 1, (size_t)(list->data + list->size - (char *)item));
}

kiln_status kiln_recorder_watch(kiln_recorder *recorder, const char *name, kiln_role role, const kiln_tensor *tensor)
{
    KN_REQUIRE("recorder", recorder);
    KN_REQUIRE("recorder", name);
    if (!kiln_role_name(role))
        return KN_INVALID("recorder: role %d is not a kiln_role", (int)role);
    kn_bytes *list = &recorder->watched[role == KILN_ROLE_ACTIVATIONS];
    kn_watched *item = find(list, name);
    if (!tensor) {
        if (item)
            stop_watching(list, item, role);
        return KILN_OK;
    }
    KILN_TRY(kn_check_input("recorder", "tensor", recorder->queue, tensor));
    if (!item)
        KILN_TRY(add(recorder, list, &item, name));
    item->roles |= 1U << role;
    item->tensors[role] = *tensor;
    return KILN_OK;
}

kiln_status kiln_recorder_set_learning_rate(kiln_recorder *recorder, const char *name, double rate)
{
    KN_REQUIRE("recorder", recorder);
    KILN_TRY(kn_recorder_check_text("the name", name));
    kn_watched *item = find(&recorder->watched[0], name);
    if (!item)
        return KN_INVALID("recorder: no parameter named \"%s\" is watched", name);
    item->learning_rate = rate;
    return KILN_OK;
}

bool kiln_recorder_is_due(const kiln_recorder *recorder, int64_t iteration)
{
    return recorder && iteration % recorder->params.every == 0;
}

const kiln_record *kiln_recorder_last(const kiln_recorder *recorder)
{
    return recorder && recorder->last.record.run_id ? &recorder->last.record : NULL;
}
