/* A record in its two formats. The log has Deeplearning4j's Update message in Simple Binary Encoding (SBE), and then
 * the scalars, for which that message has no place. An event file has TensorBoard's events. */
#ifndef KN_RECORDER_RECORD_H
#define KN_RECORDER_RECORD_H

#include "base/memory.h"
#include "os/os.h"

#include <kiln/record.h>

/* These have the values of the schema's SummaryType. */
enum {
    KN_SUMMARY_MEAN,
    KN_SUMMARY_STDEV,
    KN_SUMMARY_MEAN_MAGNITUDE,
    KN_SUMMARY_KINDS
};

extern const char *const kn_summary_names[KN_SUMMARY_KINDS];

static inline uint32_t kn_summary_field(unsigned role, unsigned summary)
{
    return KILN_FIELD_MEAN(role) << KILN_ROLE_COUNT * summary;
}

static inline double kn_summary_of(const kiln_record_stats *stats, unsigned summary)
{
    return summary == KN_SUMMARY_MEAN    ? stats->mean
           : summary == KN_SUMMARY_STDEV ? stats->stdev
                                         : stats->mean_magnitude;
}

static inline size_t kn_entry_count(const kiln_record *record)
{
    return record->parameter_count + record->layer_count;
}

/* Gives the mask of what the record holds. Only the bits for the score and the performance are taken from the record's
 * own mask, since the data shows all the others. */
uint32_t kn_record_fields(const kiln_record *record);

/* CRC-32C (Castagnoli), which both the log and event files use. */
uint32_t kn_crc32c(const void *bytes, size_t size);

/* These append to their first argument. No count in the record may exceed KILN_RECORD_MAX. */
void kn_record_encode_message(kn_bytes *message, const kiln_record *record);
void kn_record_encode_scalars(kn_bytes *scalars, const kiln_record *record);

/* A record with the memory that it points to. Start from {0}. */
typedef struct kn_decoded_record {
    kiln_record record;
    kn_bytes blocks;
} kn_decoded_record;

/* Replaces what `decoded` held. Release it whether or not this succeeds. */
kiln_status kn_record_decode(kn_decoded_record *decoded, kn_span message, kn_span scalars);
void kn_record_release(kn_decoded_record *decoded);

/* TensorBoard reads the files of a folder whose names have "tfevents", in the order of those names. */
#define KN_TENSORBOARD_PREFIX "events.out.tfevents"

/* Each of these appends one event, and a file must start with the first. docs/statistics.md lists the tags. */
void kn_tensorboard_encode_start(kn_bytes *file, int64_t time_ms);
void kn_tensorboard_encode(kn_bytes *file, const kiln_record *record);

/* The fields of the message's header, and the lengths of its blocks. */
enum {
    KN_SBE_TEMPLATE = 2,
    KN_SBE_SCHEMA = 1,
    KN_SBE_VERSION = 0,
    KN_SBE_ROOT_BYTES = 32,
    KN_SBE_MEMORY_BYTES = 9,
    KN_SBE_PERFORMANCE_BYTES = 32,
    KN_SBE_TRIMMING_BYTES = 8,
    KN_SBE_ENTRY_BYTES = 4,
    KN_SBE_SUMMARY_BYTES = 10,
    KN_SBE_HISTOGRAM_BYTES = 21,
    KN_SBE_COUNT_BYTES = 4,
    KN_SBE_SCALAR_BYTES = 8
};

#endif
