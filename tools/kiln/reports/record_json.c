/* A record as JSON. It has just the fields that the record holds. */
#include "records.h"

#include "recorder/record.h"

#include <math.h>

static void add_number(cJSON *object, const char *key, double value)
{
    cJSON_AddItemToObject(object, key, cli_json_number(value));
}

static void add_stats(cJSON *object, const kiln_record_entry *entry, unsigned role)
{
    const kiln_record_stats *stats = &entry->of[role];
    for (unsigned summary = 0; summary < KN_SUMMARY_KINDS; summary++)
        if (entry->fields & kn_summary_field(role, summary))
            add_number(object, kn_summary_names[summary], kn_summary_of(stats, summary));
    if (!(entry->fields & KILN_FIELD_HISTOGRAM(role)))
        return;
    add_number(object, "min", stats->min);
    add_number(object, "max", stats->max);
    cJSON *counts = cJSON_AddArrayToObject(object, "histogram");
    for (size_t bin = 0; bin < stats->bins; bin++)
        cJSON_AddItemToArray(counts, cli_json_number(stats->counts[bin]));
}

static void add_entry(cJSON *array, const kiln_record_entry *entry)
{
    cJSON *object = cli_json_add_named(array, entry->name);
    if (!isnan(entry->learning_rate))
        add_number(object, "learning_rate", (double)entry->learning_rate);
    if (isfinite(kn_update_ratio(entry)))
        add_number(object, "log10_update_ratio", kn_update_ratio(entry));
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++)
        if (entry->fields & KILN_FIELDS_OF_ROLE(role))
            add_stats(cJSON_AddObjectToObject(object, kiln_role_name((kiln_role)role)), entry, role);
}

static void add_resources(cJSON *json, const kiln_record *record)
{
    cJSON *memory = record->memory_count ? cJSON_AddArrayToObject(json, "memory") : NULL;
    for (size_t i = 0; i < record->memory_count; i++)
        add_number(cli_json_add_named(memory, kn_memory_kind_name(record->memory[i].kind)), "bytes",
                   (double)record->memory[i].bytes);
    if (record->fields & KILN_FIELD_PERFORMANCE) {
        cJSON *performance = cJSON_AddObjectToObject(json, "performance");
        add_number(performance, "total_ms", (double)record->performance.total_ms);
        add_number(performance, "examples", (double)record->performance.examples);
        add_number(performance, "minibatches", (double)record->performance.minibatches);
        add_number(performance, "examples_per_second", (double)record->performance.examples_per_second);
        add_number(performance, "minibatches_per_second", (double)record->performance.minibatches_per_second);
    }
    cJSON *trimming = record->trimming_count ? cJSON_AddArrayToObject(json, "trimming") : NULL;
    for (size_t i = 0; i < record->trimming_count; i++) {
        cJSON *pool = cli_json_add_named(trimming, record->trimming[i].pool);
        add_number(pool, "count", record->trimming[i].count);
        add_number(pool, "ms", record->trimming[i].ms);
    }
}

static void add_metadata(cJSON *json, const kiln_record *record)
{
    cJSON_AddStringToObject(json, "metadata_type", record->metadata_type);
    cJSON *items = cJSON_AddArrayToObject(json, "metadata");
    for (size_t i = 0; i < record->metadata_count; i++) {
        kn_bytes hex = {0};
        for (size_t at = 0; at < record->metadata[i].size; at++)
            kn_bytes_print(&hex, "%02x", ((const unsigned char *)record->metadata[i].bytes)[at]);
        cJSON_AddItemToArray(items, cJSON_CreateString(hex.data ? hex.data : ""));
        free(hex.data);
    }
}

cJSON *cli_record_json(const kiln_record *record)
{
    cJSON *json = cJSON_CreateObject();
    if (!json)
        return NULL;
    cJSON_AddStringToObject(json, "run_id", record->run_id);
    cJSON_AddStringToObject(json, "worker_id", record->worker_id);
    add_number(json, "iteration", record->iteration);
    add_number(json, "time_ms", (double)record->time_ms);
    add_number(json, "delta_ms", record->delta_ms);
    add_number(json, "collection_ms", record->collection_ms);
    add_number(json, "fields", record->fields);
    if (record->fields & KILN_FIELD_SCORE)
        add_number(json, "score", record->score);
    cJSON *scalars = cJSON_AddArrayToObject(json, "scalars");
    for (size_t i = 0; i < record->scalar_count; i++)
        add_number(cli_json_add_named(scalars, record->scalars[i].name), "value", record->scalars[i].value);
    cJSON *tensors = cJSON_AddArrayToObject(json, "tensors");
    for (size_t i = 0; i < kn_entry_count(record); i++)
        add_entry(tensors, &record->entries[i]);
    add_resources(json, record);
    if (record->metadata_count)
        add_metadata(json, record);
    return json;
}
