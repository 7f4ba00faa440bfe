#include "recorder/record.h"

#include <math.h>

#define SHIFT_BIT(crc) ((crc) >> 1 ^ ((crc)&1 ? 0x82F63B78u : 0))
#define SHIFT_NIBBLE(crc) SHIFT_BIT(SHIFT_BIT(SHIFT_BIT(SHIFT_BIT(crc))))
#define FOUR(first) SHIFT_NIBBLE(first), SHIFT_NIBBLE((first) + 1), SHIFT_NIBBLE((first) + 2), SHIFT_NIBBLE((first) + 3)

/* Records are small, so a CRC table for four bits is enough. */
static const uint32_t remainders[16] = {FOUR(0u), FOUR(4u), FOUR(8u), FOUR(12u)};

uint32_t kn_crc32c(const void *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const unsigned char *)bytes)[i];
        crc = crc >> 4 ^ remainders[crc & 15];
        crc = crc >> 4 ^ remainders[crc & 15];
    }
    return ~crc;
}

const char *const kn_summary_names[KN_SUMMARY_KINDS] = {"mean", "stdev", "mean_magnitude"};

const char *kiln_role_name(kiln_role role)
{
    static const char *const names[KILN_ROLE_COUNT] = {"parameters", "gradients", "updates", "activations"};
    return (unsigned)role < KILN_ROLE_COUNT ? names[role] : NULL;
}

const char *kiln_memory_kind_name(kiln_memory_kind kind)
{
    static const char *const names[] = {"jvm", "jvm_limit", "off_heap", "off_heap_limit", "device", "device_limit"};
    return (unsigned)kind <= KILN_MEMORY_DEVICE_LIMIT ? names[kind] : NULL;
}

double kiln_record_update_ratio(const kiln_record_entry *entry)
{
    uint32_t needed = KILN_FIELD_MEAN_MAGNITUDE(KILN_ROLE_UPDATES) | KILN_FIELD_MEAN_MAGNITUDE(KILN_ROLE_PARAMETERS);
    if (!entry || (entry->fields & needed) != needed)
        return (double)NAN;
    return log10(entry->of[KILN_ROLE_UPDATES].mean_magnitude) - log10(entry->of[KILN_ROLE_PARAMETERS].mean_magnitude);
}

uint32_t kn_record_fields(const kiln_record *record)
{
    uint32_t fields = record->fields & (KILN_FIELD_SCORE | KILN_FIELD_PERFORMANCE);
    fields |= record->memory_count ? KILN_FIELD_MEMORY : 0;
    fields |= record->trimming_count ? KILN_FIELD_TRIMMING : 0;
    fields |= record->metadata_count ? KILN_FIELD_METADATA : 0;
    for (size_t i = 0; i < kn_entry_count(record); i++)
        fields |= record->entries[i].fields | (isnan(record->entries[i].learning_rate) ? 0 : KILN_FIELD_LEARNING_RATES);
    return fields;
}
