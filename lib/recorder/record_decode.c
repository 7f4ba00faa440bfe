/* Reading the Update message. As SBE requires, a block may be longer than the schema's, and the rest of it is skipped.
 * After the first error every step reads zeros, so one check at the end is enough. */
#include "recorder/record.h"

#include "base/arith.h"
#include "base/utf8.h"

#include <math.h>
#include <string.h>

typedef struct decoder {
    kn_decoded_record *owner;
    const char *at;
    size_t left;
    kiln_status status;
} decoder;

typedef struct group {
    size_t count;
    size_t unknown_bytes; /* The bytes in each block after the fields that are known. */
} group;

static void refuse(decoder *from, const char *cause)
{
    if (from->status == KILN_OK)
        from->status = KN_FAIL(KILN_ERR_BAD_FORMAT, "the record %s", cause);
    from->left = 0;
}

/* Gives NULL if too few bytes are left. */
static const char *take_bytes(decoder *from, size_t size)
{
    if (size > from->left) {
        refuse(from, "ends too soon");
        return NULL;
    }
    from->at += size;
    from->left -= size;
    return from->at - size;
}

static uint64_t take(decoder *from, unsigned size)
{
    const char *bytes = take_bytes(from, size);
    return bytes ? kn_load_little(bytes, size) : 0;
}

static double take_f64(decoder *from)
{
    double value;
    memcpy(&value, &(uint64_t){take(from, 8)}, sizeof value);
    return value;
}

static float take_f32(decoder *from)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)take(from, 4)}, sizeof value);
    return value;
}

static unsigned take_enum(decoder *from, unsigned count)
{
    uint64_t value = take(from, 1);
    if (value >= count)
        refuse(from, "has a kind that the schema lacks");
    return value < count ? (unsigned)value : 0;
}

/* Gives the block to the record, which will free it. */
static void *keep(decoder *from, void *block)
{
    if (kn_blocks_add(&from->owner->blocks, block))
        return block;
    from->status = KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory for a record");
    from->left = 0;
    return NULL;
}

/* Reads a group's header. At least `more_bytes` must follow each of its blocks. */
static group take_group(decoder *from, size_t block_bytes, size_t more_bytes)
{
    size_t length = (size_t)take(from, 2);
    size_t count = (size_t)take(from, 2);
    if (count > 0 && length < block_bytes)
        refuse(from, "has a block that is shorter than the schema's");
    if ((uint64_t)count * (length + more_bytes) > from->left)
        refuse(from, "ends too soon");
    return from->status == KILN_OK && count > 0 ? (group){count, length - block_bytes} : (group){0, 0};
}

/* If memory runs out, the group becomes empty. */
static void *allocate_items(decoder *from, group *items, size_t size)
{
    void *block = items->count > 0 ? keep(from, kn_allocate(items->count, size)) : NULL;
    items->count = block ? items->count : 0;
    return block;
}

/* A NUL, and what is not UTF-8, become U+FFFD. */
static const char *take_text(decoder *from)
{
    size_t size = (size_t)take(from, 4);
    const char *at = take_bytes(from, size);
    if (!at || size == 0)
        return "";
    kn_bytes text = {0};
    for (const char *end = at + size; at < end;) {
        uint32_t code = kn_utf8_take(&at, end);
        kn_utf8_append(&text, code == 0 || code == KN_NO_CHARACTER ? KN_REPLACEMENT_CHARACTER : code);
    }
    if (text.failed)
        free(text.data);
    const char *kept = keep(from, text.failed ? NULL : text.data);
    return kept ? kept : "";
}

static void take_root(decoder *from, kiln_record *record)
{
    size_t length = (size_t)take(from, 2);
    uint64_t kind = take(from, 2);
    uint64_t schema = take(from, 2);
    take(from, 2);
    if (length < KN_SBE_ROOT_BYTES || kind != KN_SBE_TEMPLATE || schema != KN_SBE_SCHEMA)
        refuse(from, "is not an Update message");
    record->time_ms = (int64_t)take(from, 8);
    record->delta_ms = (int32_t)take(from, 4);
    record->iteration = (int32_t)take(from, 4);
    record->fields = (uint32_t)take(from, 4) & (KILN_FIELD_SCORE | KILN_FIELD_LEARNING_RATES);
    record->collection_ms = (int32_t)take(from, 4);
    record->score = take_f64(from);
    take_bytes(from, length - KN_SBE_ROOT_BYTES);
}

static void take_memory(decoder *from, kiln_record *record)
{
    group items = take_group(from, KN_SBE_MEMORY_BYTES, 0);
    kiln_record_memory *memory = allocate_items(from, &items, sizeof *memory);
    for (size_t i = 0; i < items.count; i++) {
        memory[i].kind = (kiln_memory_kind)take_enum(from, KILN_MEMORY_DEVICE_LIMIT + 1);
        memory[i].bytes = (int64_t)take(from, 8);
        take_bytes(from, items.unknown_bytes);
    }
    record->memory = memory;
    record->memory_count = items.count;
}

static void take_performance(decoder *from, kiln_record *record)
{
    group items = take_group(from, KN_SBE_PERFORMANCE_BYTES, 0);
    for (size_t i = 0; i < items.count; i++) {
        record->fields |= KILN_FIELD_PERFORMANCE;
        record->performance.total_ms = (int64_t)take(from, 8);
        record->performance.examples = (int64_t)take(from, 8);
        record->performance.minibatches = (int64_t)take(from, 8);
        record->performance.examples_per_second = take_f32(from);
        record->performance.minibatches_per_second = take_f32(from);
        take_bytes(from, items.unknown_bytes);
    }
}

static void take_trimming(decoder *from, kiln_record *record)
{
    group items = take_group(from, KN_SBE_TRIMMING_BYTES, 4);
    kiln_record_trimming *trimming = allocate_items(from, &items, sizeof *trimming);
    for (size_t i = 0; i < items.count; i++) {
        trimming[i].count = (int32_t)take(from, 4);
        trimming[i].ms = (int32_t)take(from, 4);
        take_bytes(from, items.unknown_bytes);
        trimming[i].pool = take_text(from);
    }
    record->trimming = trimming;
    record->trimming_count = items.count;
}

static const char **take_names(decoder *from, size_t *count)
{
    group items = take_group(from, 0, 4);
    const char **names = allocate_items(from, &items, sizeof *names);
    for (size_t i = 0; i < items.count; i++) {
        take_bytes(from, items.unknown_bytes);
        names[i] = take_text(from);
    }
    *count = items.count;
    return names;
}

static void take_summaries(decoder *from, kiln_record_entry *entry)
{
    group items = take_group(from, KN_SBE_SUMMARY_BYTES, 0);
    for (size_t i = 0; i < items.count; i++) {
        unsigned role = take_enum(from, KILN_ROLE_COUNT);
        unsigned summary = take_enum(from, KN_SUMMARY_KINDS);
        kiln_record_stats *stats = &entry->of[role];
        double *const places[KN_SUMMARY_KINDS] = {&stats->mean, &stats->stdev, &stats->mean_magnitude};
        *places[summary] = take_f64(from);
        entry->fields |= kn_summary_field(role, summary);
        take_bytes(from, items.unknown_bytes);
    }
}

static void take_counts(decoder *from, kiln_record_stats *stats, uint64_t bins)
{
    group items = take_group(from, KN_SBE_COUNT_BYTES, 0);
    if (items.count != bins)
        refuse(from, "has a histogram with more or fewer counts than bins");
    uint32_t *counts = allocate_items(from, &items, sizeof *counts);
    for (size_t i = 0; i < items.count; i++) {
        counts[i] = (uint32_t)take(from, 4);
        take_bytes(from, items.unknown_bytes);
    }
    stats->counts = counts;
    stats->bins = items.count;
}

static void take_histograms(decoder *from, kiln_record_entry *entry)
{
    group items = take_group(from, KN_SBE_HISTOGRAM_BYTES, 4);
    for (size_t i = 0; i < items.count; i++) {
        unsigned role = take_enum(from, KILN_ROLE_COUNT);
        entry->fields |= KILN_FIELD_HISTOGRAM(role);
        entry->of[role].min = take_f64(from);
        entry->of[role].max = take_f64(from);
        uint64_t bins = take(from, 4);
        take_bytes(from, items.unknown_bytes);
        take_counts(from, &entry->of[role], bins);
    }
}

static void take_entries(decoder *from, kiln_record *record)
{
    const char **parameters = take_names(from, &record->parameter_count);
    const char **layers = take_names(from, &record->layer_count);
    group items = take_group(from, KN_SBE_ENTRY_BYTES, 8);
    if (items.count != kn_entry_count(record)) {
        refuse(from, "has more or fewer tensors than names");
        return;
    }
    kiln_record_entry *entries = allocate_items(from, &items, sizeof *entries);
    for (size_t i = 0; i < items.count; i++) {
        entries[i].name = i < record->parameter_count ? parameters[i] : layers[i - record->parameter_count];
        float rate = take_f32(from);
        entries[i].learning_rate = record->fields & KILN_FIELD_LEARNING_RATES && !isnan(rate) ? rate : NAN;
        take_bytes(from, items.unknown_bytes);
        take_summaries(from, &entries[i]);
        take_histograms(from, &entries[i]);
    }
    record->entries = entries;
}

static kiln_metadata take_item(decoder *from)
{
    group items = take_group(from, 1, 0);
    unsigned char *bytes = allocate_items(from, &items, 1);
    for (size_t i = 0; i < items.count; i++) {
        bytes[i] = (unsigned char)take(from, 1);
        take_bytes(from, items.unknown_bytes);
    }
    return (kiln_metadata){bytes, items.count};
}

static void take_metadata(decoder *from, kiln_record *record)
{
    group items = take_group(from, 0, 4);
    kiln_metadata *metadata = allocate_items(from, &items, sizeof *metadata);
    for (size_t i = 0; i < items.count; i++) {
        take_bytes(from, items.unknown_bytes);
        metadata[i] = take_item(from);
    }
    record->metadata = metadata;
    record->metadata_count = items.count;
}

static void take_scalars(decoder *from, kiln_record *record)
{
    group items = take_group(from, KN_SBE_SCALAR_BYTES, 4);
    kiln_scalar *scalars = allocate_items(from, &items, sizeof *scalars);
    for (size_t i = 0; i < items.count; i++) {
        scalars[i].value = take_f64(from);
        take_bytes(from, items.unknown_bytes);
        scalars[i].name = take_text(from);
    }
    record->scalars = scalars;
    record->scalar_count = items.count;
}

kiln_status kn_record_decode(kn_decoded_record *decoded, kn_span message, kn_span scalars)
{
    kn_record_release(decoded);
    kiln_record *record = &decoded->record;
    decoder from = {decoded, message.bytes, message.size, KILN_OK};
    take_root(&from, record);
    take_memory(&from, record);
    take_performance(&from, record);
    take_trimming(&from, record);
    take_entries(&from, record);
    take_metadata(&from, record);
    record->run_id = take_text(&from);
    record->type_id = take_text(&from);
    record->worker_id = take_text(&from);
    record->metadata_type = take_text(&from);
    KILN_TRY(from.status);
    from = (decoder){decoded, scalars.bytes, scalars.size, KILN_OK};
    if (scalars.size > 0)
        take_scalars(&from, record);
    /* Deeplearning4j leaves some bits clear although it writes their data. */
    record->fields = kn_record_fields(record);
    return from.status;
}

void kn_record_release(kn_decoded_record *decoded)
{
    kn_blocks_free(&decoded->blocks);
    *decoded = (kn_decoded_record){0};
}
