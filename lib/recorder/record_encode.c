/* Writing the Update message of Deeplearning4j's StatsListenerSchemas.xml, in the order of that schema. */
#include "base/fields.h"
#include "recorder/record.h"

static void put_group(kn_bytes *to, unsigned block_bytes, size_t count)
{
    kn_append_little(to, 2, block_bytes);
    kn_append_little(to, 2, count);
}

static void put_text(kn_bytes *to, const char *text)
{
    kn_span span = kn_text_span(text);
    kn_append_little(to, 4, span.size);
    kn_bytes_append(to, span.bytes, span.size);
}

static void put_root(kn_bytes *to, const kiln_record *record)
{
    static const uint16_t header[] = {KN_SBE_ROOT_BYTES, KN_SBE_TEMPLATE, KN_SBE_SCHEMA, KN_SBE_VERSION};
    for (size_t i = 0; i < sizeof header / sizeof *header; i++)
        kn_append_little(to, 2, header[i]);
    kn_append_little(to, 8, (uint64_t)record->time_ms);
    kn_append_little(to, 4, (uint32_t)record->delta_ms);
    kn_append_little(to, 4, (uint32_t)record->iteration);
    kn_append_little(to, 4, kn_record_fields(record));
    kn_append_little(to, 4, (uint32_t)record->collection_ms);
    kn_append_f64(to, record->fields & KILN_FIELD_SCORE ? record->score : 0);
}

static void put_resources(kn_bytes *to, const kiln_record *record)
{
    put_group(to, KN_SBE_MEMORY_BYTES, record->memory_count);
    for (size_t i = 0; i < record->memory_count; i++) {
        kn_append_little(to, 1, record->memory[i].kind);
        kn_append_little(to, 8, (uint64_t)record->memory[i].bytes);
    }
    bool has_performance = record->fields & KILN_FIELD_PERFORMANCE;
    put_group(to, KN_SBE_PERFORMANCE_BYTES, has_performance);
    if (has_performance) {
        kn_append_little(to, 8, (uint64_t)record->performance.total_ms);
        kn_append_little(to, 8, (uint64_t)record->performance.examples);
        kn_append_little(to, 8, (uint64_t)record->performance.minibatches);
        kn_append_f32(to, record->performance.examples_per_second);
        kn_append_f32(to, record->performance.minibatches_per_second);
    }
    put_group(to, KN_SBE_TRIMMING_BYTES, record->trimming_count);
    for (size_t i = 0; i < record->trimming_count; i++) {
        kn_append_little(to, 4, (uint32_t)record->trimming[i].count);
        kn_append_little(to, 4, (uint32_t)record->trimming[i].ms);
        put_text(to, record->trimming[i].pool);
    }
}

static void put_names(kn_bytes *to, const kiln_record *record, size_t first, size_t count)
{
    put_group(to, 0, count);
    for (size_t i = first; i < first + count; i++)
        put_text(to, record->entries[i].name);
}

static size_t bits_in(uint32_t mask)
{
    size_t count = 0;
    for (; mask; mask &= mask - 1)
        count++;
    return count;
}

static void put_histogram(kn_bytes *to, unsigned role, const kiln_record_stats *stats)
{
    kn_append_little(to, 1, role);
    kn_append_f64(to, stats->min);
    kn_append_f64(to, stats->max);
    kn_append_little(to, 4, stats->bins);
    put_group(to, KN_SBE_COUNT_BYTES, stats->bins);
    for (size_t bin = 0; bin < stats->bins; bin++)
        kn_append_little(to, 4, stats->counts[bin]);
}

static void put_entry(kn_bytes *to, const kiln_record_entry *entry)
{
    size_t histograms = bits_in(entry->fields & (KILN_FIELD_MEAN(0) - 1));
    kn_append_f32(to, entry->learning_rate);
    put_group(to, KN_SBE_SUMMARY_BYTES, bits_in(entry->fields) - histograms);
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++) {
        for (unsigned summary = 0; summary < KN_SUMMARY_KINDS; summary++) {
            if (!(entry->fields & kn_summary_field(role, summary)))
                continue;
            kn_append_little(to, 1, role);
            kn_append_little(to, 1, summary);
            kn_append_f64(to, kn_summary_of(&entry->of[role], summary));
        }
    }
    put_group(to, KN_SBE_HISTOGRAM_BYTES, histograms);
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++)
        if (entry->fields & KILN_FIELD_HISTOGRAM(role))
            put_histogram(to, role, &entry->of[role]);
}

void kn_record_encode_message(kn_bytes *message, const kiln_record *record)
{
    put_root(message, record);
    put_resources(message, record);
    put_names(message, record, 0, record->parameter_count);
    put_names(message, record, record->parameter_count, record->layer_count);
    put_group(message, KN_SBE_ENTRY_BYTES, kn_entry_count(record));
    for (size_t i = 0; i < kn_entry_count(record); i++)
        put_entry(message, &record->entries[i]);
    put_group(message, 0, record->metadata_count);
    for (size_t i = 0; i < record->metadata_count; i++) {
        put_group(message, 1, record->metadata[i].size);
        kn_bytes_append(message, record->metadata[i].bytes, record->metadata[i].size);
    }
    put_text(message, record->run_id);
    put_text(message, record->type_id);
    put_text(message, record->worker_id);
    put_text(message, record->metadata_type);
}

void kn_record_encode_scalars(kn_bytes *scalars, const kiln_record *record)
{
    put_group(scalars, KN_SBE_SCALAR_BYTES, record->scalar_count);
    for (size_t i = 0; i < record->scalar_count; i++) {
        kn_append_f64(scalars, record->scalars[i].value);
        put_text(scalars, record->scalars[i].name);
    }
}
