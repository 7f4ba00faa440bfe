/* A record as lines for a terminal. */
#include "records.h"

#include "base/arith.h"
#include "base/utf8.h"
#include "recorder/record.h"

#include <inttypes.h>
#include <math.h>

enum {
    SKETCH_WIDTH = 20
};

static void print_name(kn_bytes *text, const char *before, const char *name)
{
    kn_bytes_print(text, "%s", before);
    kn_utf8_append_printable(text, name, strlen(name));
}

/* A letter for each bin, or for each few, that is the darker the more they hold. */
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
    if (isfinite(kn_update_ratio(entry)))
        kn_bytes_print(text, ", log10 update ratio %.2f", kn_update_ratio(entry));
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++) {
        if (entry->fields & KILN_FIELDS_OF_ROLE(role))
            kn_bytes_print(text, "\n    %-11s", kiln_role_name((kiln_role)role));
        for (unsigned summary = 0; summary < KN_SUMMARY_KINDS; summary++)
            if (entry->fields & kn_summary_field(role, summary))
                kn_bytes_print(text, "  %s %-10.4g", kn_summary_names[summary],
                               kn_summary_of(&entry->of[role], summary));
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
        kn_bytes_print(text, "  %s %.1f MiB;", kn_memory_kind_name(record->memory[i].kind),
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
    for (size_t i = 0; i < kn_entry_count(record); i++)
        print_entry(&text, &record->entries[i]);
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        fputs(text.data, stdout);
    free(text.data);
    return status;
}
