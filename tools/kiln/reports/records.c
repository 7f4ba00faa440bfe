/* A record of training statistics as JSON, and as lines for a terminal. */
#include "reports.h"

#include "base/arith.h"
#include "base/memory.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <math.h>

enum {
    SUMMARY_KINDS = 3,
    SKETCH_WIDTH = 20
};

/* Lists the summary statistics that the entry has for a role, and gives their number. */
static size_t list_summaries(kiln_scalar summaries[SUMMARY_KINDS], const kiln_record_entry *entry, unsigned role)
{
    size_t count = 0;
    if (entry->fields & KILN_FIELD_MEAN(role))
        summaries[count++] = (kiln_scalar){"mean", entry->of[role].mean};
    if (entry->fields & KILN_FIELD_STDEV(role))
        summaries[count++] = (kiln_scalar){"stdev", entry->of[role].stdev};
    if (entry->fields & KILN_FIELD_MEAN_MAGNITUDE(role))
        summaries[count++] = (kiln_scalar){"mean_magnitude", entry->of[role].mean_magnitude};
    return count;
}

static void add_number(cJSON *object, const char *key, double value)
{
    cJSON_AddItemToObject(object, key, cli_json_number(value));
}

static void add_stats(cJSON *object, const kiln_record_entry *entry, unsigned role)
{
    const kiln_record_stats *stats = &entry->of[role];
    kiln_scalar summaries[SUMMARY_KINDS];
    for (size_t i = 0, count = list_summaries(summaries, entry, role); i < count; i++)
        add_number(object, summaries[i].name, summaries[i].value);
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
    if (isfinite(kiln_record_update_ratio(entry)))
        add_number(object, "log10_update_ratio", kiln_record_update_ratio(entry));
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++)
        if (entry->fields & KILN_FIELDS_OF_ROLE(role))
            add_stats(cJSON_AddObjectToObject(object, kiln_role_name((kiln_role)role)), entry, role);
}

static void add_resources(cJSON *json, const kiln_record *record)
{
    cJSON *memory = record->memory_count ? cJSON_AddArrayToObject(json, "memory") : NULL;
    for (size_t i = 0; i < record->memory_count; i++)
        add_number(cli_json_add_named(memory, kiln_memory_kind_name(record->memory[i].kind)), "bytes",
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
    for (size_t i = 0; i < record->parameter_count + record->layer_count; i++)
        add_entry(tensors, &record->entries[i]);
    add_resources(json, record);
    if (record->metadata_count)
        add_metadata(json, record);
    return json;
}

static void print_name(kn_bytes *text, const char *before, const char *name)
{
    kn_bytes_print(text, "%s", before);
    kn_utf8_append_printable(text, name, strlen(name));
}

/* Prints a character for each bin, or for every few bins. A darker character means a higher count. */
static void sketch_histogram(kn_bytes *text, const kiln_record_stats *stats)
{
    static const char shades[] = " .:-=+*#%@";
    size_t step = (size_t)KN_MAX(kn_divide_up(stats->bins, SKETCH_WIDTH), 1);
    uint64_t sums[SKETCH_WIDTH] = {0};
    uint64_t most = 1;
    for (size_t bin = 0; bin < stats->bins; bin++) {
        sums[bin / step] += stats->counts[bin];
        most = KN_MAX(most, sums[bin / step]);
    }
    kn_bytes_print(text, "  %10.3g |", stats->min);
    for (size_t i = 0; i < kn_divide_up(stats->bins, step); i++)
        kn_bytes_print(text, "%c", shades[kn_divide_up(sums[i] * (sizeof shades - 2), most)]);
    kn_bytes_print(text, "| %.3g", stats->max);
}

static void print_entry(kn_bytes *text, const kiln_record_entry *entry)
{
    print_name(text, "  ", entry->name);
    if (!isnan(entry->learning_rate))
        kn_bytes_print(text, ", learning rate %g", (double)entry->learning_rate);
    if (isfinite(kiln_record_update_ratio(entry)))
        kn_bytes_print(text, ", log10 update ratio %.2f", kiln_record_update_ratio(entry));
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++) {
        if (entry->fields & KILN_FIELDS_OF_ROLE(role))
            kn_bytes_print(text, "\n    %-11s", kiln_role_name((kiln_role)role));
        kiln_scalar summaries[SUMMARY_KINDS];
        for (size_t i = 0, count = list_summaries(summaries, entry, role); i < count; i++)
            kn_bytes_print(text, "  %s %-10.4g", summaries[i].name, summaries[i].value);
        if (entry->fields & KILN_FIELD_HISTOGRAM(role))
            sketch_histogram(text, &entry->of[role]);
    }
    kn_bytes_print(text, "\n");
}

static void print_resources(kn_bytes *text, const kiln_record *record)
{
    size_t start = text->size;
    if (record->fields & KILN_FIELD_PERFORMANCE)
        kn_bytes_print(text, "  %.3f s, %" PRId64 " examples, %.4g a second;",
                       (double)record->performance.total_ms / 1000, record->performance.examples,
                       (double)record->performance.examples_per_second);
    for (size_t i = 0; i < record->memory_count; i++)
        kn_bytes_print(text, "  %s %.1f MiB;", kiln_memory_kind_name(record->memory[i].kind),
                       (double)record->memory[i].bytes / (1 << 20));
    for (size_t i = 0; i < record->trimming_count; i++) {
        print_name(text, "  ", record->trimming[i].pool);
        kn_bytes_print(text, " trimmed %" PRId32 " times;", record->trimming[i].count);
    }
    if (record->metadata_count)
        kn_bytes_print(text, "  %zu items of metadata;", record->metadata_count);
    if (text->size > start)
        text->data[text->size - 1] = '\n';
}

kiln_status cli_print_record(const kiln_record *record)
{
    kn_bytes text = {0};
    kn_bytes_print(&text, "iteration %" PRId32, record->iteration);
    print_name(&text, " of run ", record->run_id);
    print_name(&text, *record->worker_id ? ", worker " : "", record->worker_id);
    if (record->fields & KILN_FIELD_SCORE)
        kn_bytes_print(&text, ", score %.8g", record->score);
    for (size_t i = 0; i < record->scalar_count; i++) {
        print_name(&text, ", ", record->scalars[i].name);
        kn_bytes_print(&text, " %.8g", record->scalars[i].value);
    }
    kn_bytes_print(&text, "\n");
    print_resources(&text, record);
    for (size_t i = 0; i < record->parameter_count + record->layer_count; i++)
        print_entry(&text, &record->entries[i]);
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        fputs(text.data, stdout);
    free(text.data);
    return status;
}
