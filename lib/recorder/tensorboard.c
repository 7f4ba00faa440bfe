/* Writing a record as an event of TensorBoard's: a protobuf message in a TFRecord frame. */
#include "recorder/record.h"

#include "base/arith.h"
#include "base/fields.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A protobuf key holds the field's number and its wire type. */
#define VARINT(field) ((field) << 3)
#define DOUBLE(field) ((field) << 3 | 1)
#define BYTES(field) ((field) << 3 | 2)
#define FLOAT(field) ((field) << 3 | 5)

enum {
    EVENT_WALL_TIME = DOUBLE(1),
    EVENT_STEP = VARINT(2),
    EVENT_FILE_VERSION = BYTES(3),
    EVENT_SUMMARY = BYTES(5),
    SUMMARY_VALUE = BYTES(1),
    VALUE_TAG = BYTES(1),
    VALUE_NUMBER = FLOAT(2),
    VALUE_HISTOGRAM = BYTES(5),
    HISTOGRAM_MIN = DOUBLE(1),
    HISTOGRAM_MAX = DOUBLE(2),
    HISTOGRAM_COUNT = DOUBLE(3),
    HISTOGRAM_SUM = DOUBLE(4),
    HISTOGRAM_SQUARES = DOUBLE(5),
    HISTOGRAM_EDGES = BYTES(6),
    HISTOGRAM_COUNTS = BYTES(7),
    HEAD_BYTES = 12 /* An event's head has its length, and the CRC of that. */
};

static void put_varint(kn_bytes *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        kn_append_little(to, 1, value | 0x80);
    kn_append_little(to, 1, value);
}

static void put_double(kn_bytes *to, unsigned key, double value)
{
    put_varint(to, key);
    kn_append_f64(to, value);
}

/* Starts a length-delimited field, and gives the offset to pass to end_field. */
static size_t begin_field(kn_bytes *to, unsigned key)
{
    put_varint(to, key);
    return to->size;
}

/* Inserts the field's length before its bytes. */
static void end_field(kn_bytes *to, size_t start)
{
    size_t end = to->size;
    put_varint(to, end - start);
    if (to->failed)
        return;
    char length[10];
    size_t length_bytes = to->size - end;
    memcpy(length, to->data + end, length_bytes);
    memmove(to->data + start + length_bytes, to->data + start, end - start);
    memcpy(to->data + start, length, length_bytes);
}

/* The tag is "GROUP_KIND/NAME". `group` and `kind` may be NULL. No group has a slash, so no two names share a tag. */
static size_t begin_value(kn_bytes *to, const char *group, const char *kind, const char *name)
{
    size_t value = begin_field(to, SUMMARY_VALUE);
    size_t tag = begin_field(to, VALUE_TAG);
    kn_bytes_print(to, "%s%s%s%s%s", group ? group : "", kind ? "_" : "", kind ? kind : "", group ? "/" : "", name);
    end_field(to, tag);
    return value;
}

static void put_number(kn_bytes *to, const char *group, const char *kind, const char *name, double number)
{
    size_t value = begin_value(to, group, kind, name);
    put_varint(to, VALUE_NUMBER);
    kn_append_f32(to, (float)(fabs(number) > (double)FLT_MAX ? copysign(HUGE_VAL, number) : number));
    end_field(to, value);
}

/* Interpolating in this way cannot overflow, as max - min could. */
static double edge_at(const kiln_record_stats *stats, double bins)
{
    double share = bins / (double)stats->bins;
    return stats->min == stats->max ? stats->min : stats->min * (1 - share) + stats->max * share;
}

/* The sums come from the summaries where the record has those, and else from the middles of the bins. */
static void put_totals(kn_bytes *to, const kiln_record_entry *entry, unsigned role)
{
    const kiln_record_stats *stats = &entry->of[role];
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (size_t bin = 0; bin < stats->bins; bin++) {
        double middle = edge_at(stats, (double)bin + 0.5);
        count += stats->counts[bin];
        sum += stats->counts[bin] * middle;
        squares += stats->counts[bin] * middle * middle;
    }
    if (count > 1 && entry->fields & KILN_FIELD_MEAN(role)) {
        sum = count * stats->mean;
        if (entry->fields & KILN_FIELD_STDEV(role))
            squares = (count - 1) * stats->stdev * stats->stdev + sum * stats->mean;
    }
    put_double(to, HISTOGRAM_COUNT, count);
    put_double(to, HISTOGRAM_SUM, sum);
    put_double(to, HISTOGRAM_SQUARES, squares);
}

static void put_histogram(kn_bytes *to, const kiln_record_entry *entry, unsigned role)
{
    const kiln_record_stats *stats = &entry->of[role];
    size_t value = begin_value(to, kiln_role_name((kiln_role)role), NULL, entry->name);
    size_t histogram = begin_field(to, VALUE_HISTOGRAM);
    put_double(to, HISTOGRAM_MIN, stats->min);
    put_double(to, HISTOGRAM_MAX, stats->max);
    put_totals(to, entry, role);
    size_t edges = begin_field(to, HISTOGRAM_EDGES);
    for (size_t bin = 0; bin < stats->bins; bin++)
        kn_append_f64(to, edge_at(stats, (double)bin + 1));
    end_field(to, edges);
    size_t counts = begin_field(to, HISTOGRAM_COUNTS);
    for (size_t bin = 0; bin < stats->bins; bin++)
        kn_append_f64(to, stats->counts[bin]);
    end_field(to, counts);
    end_field(to, histogram);
    end_field(to, value);
}

static void put_entry(kn_bytes *to, const kiln_record_entry *entry)
{
    for (unsigned role = 0; role < KILN_ROLE_COUNT; role++) {
        /* A tensor with no finite value has no range to draw. */
        if (entry->fields & KILN_FIELD_HISTOGRAM(role) && entry->of[role].min <= entry->of[role].max)
            put_histogram(to, entry, role);
        for (unsigned summary = 0; summary < KN_SUMMARY_KINDS; summary++)
            if (entry->fields & kn_summary_field(role, summary))
                put_number(to, kiln_role_name((kiln_role)role), kn_summary_names[summary], entry->name,
                           kn_summary_of(&entry->of[role], summary));
    }
    if (isfinite(kiln_record_update_ratio(entry)))
        put_number(to, "log10_update_ratio", NULL, entry->name, kiln_record_update_ratio(entry));
    if (!isnan(entry->learning_rate))
        put_number(to, "learning_rate", NULL, entry->name, (double)entry->learning_rate);
}

static void put_resources(kn_bytes *to, const kiln_record *record)
{
    for (size_t i = 0; i < record->memory_count; i++)
        put_number(to, "memory", "bytes", kiln_memory_kind_name(record->memory[i].kind),
                   (double)record->memory[i].bytes);
    if (record->fields & KILN_FIELD_PERFORMANCE) {
        put_number(to, "performance", NULL, "examples_per_second", (double)record->performance.examples_per_second);
        put_number(to, "performance", NULL, "minibatches_per_second",
                   (double)record->performance.minibatches_per_second);
    }
    for (size_t i = 0; i < record->trimming_count; i++) {
        put_number(to, "trimming", "count", record->trimming[i].pool, record->trimming[i].count);
        put_number(to, "trimming", "ms", record->trimming[i].pool, record->trimming[i].ms);
    }
}

static size_t begin_event(kn_bytes *file, int64_t time_ms)
{
    kn_bytes_append(file, (char[HEAD_BYTES]){0}, HEAD_BYTES);
    size_t start = file->size;
    put_double(file, EVENT_WALL_TIME, (double)time_ms / 1000);
    return start;
}

static uint32_t masked_crc(const char *bytes, size_t size)
{
    uint32_t crc = kn_crc32c(bytes, size);
    return (crc >> 15 | crc << 17) + 0xA282EAD8U;
}

static void end_event(kn_bytes *file, size_t start)
{
    if (file->failed)
        return;
    char *head = file->data + start - HEAD_BYTES;
    kn_store_little(head, 8, file->size - start);
    kn_store_little(head + 8, 4, masked_crc(head, 8));
    kn_append_little(file, 4, masked_crc(file->data + start, file->size - start));
}

void kn_tensorboard_encode_start(kn_bytes *file, int64_t time_ms)
{
    size_t event = begin_event(file, time_ms);
    size_t version = begin_field(file, EVENT_FILE_VERSION);
    kn_bytes_print(file, "brain.Event:2");
    end_field(file, version);
    end_event(file, event);
}

void kn_tensorboard_encode(kn_bytes *file, const kiln_record *record)
{
    size_t event = begin_event(file, record->time_ms);
    put_varint(file, EVENT_STEP);
    put_varint(file, (uint64_t)(int64_t)record->iteration);
    size_t summary = begin_field(file, EVENT_SUMMARY);
    if (record->fields & KILN_FIELD_SCORE)
        put_number(file, NULL, NULL, "score", record->score);
    for (size_t i = 0; i < record->scalar_count; i++)
        put_number(file, NULL, NULL, record->scalars[i].name, record->scalars[i].value);
    for (size_t i = 0; i < kn_entry_count(record); i++)
        put_entry(file, &record->entries[i]);
    put_resources(file, record);
    end_field(file, summary);
    end_event(file, event);
}
