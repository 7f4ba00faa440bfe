#include "base/fields.h"

#include "base/arith.h"
#include "base/hash.h"

#include <string.h>

void kn_append_little(kn_bytes *bytes, unsigned count, uint64_t value)
{
    char stored[8];
    kn_store_little(stored, count, value);
    kn_bytes_append(bytes, stored, count);
}

void kn_append_f32(kn_bytes *bytes, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    kn_append_little(bytes, sizeof bits, bits);
}

void kn_append_f64(kn_bytes *bytes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    kn_append_little(bytes, sizeof bits, bits);
}

kn_span kn_text_span(const char *text)
{
    return (kn_span){text, text ? strlen(text) : 0};
}

void kn_field_append(kn_bytes *message, kn_span field)
{
    kn_append_little(message, 8, field.size);
    kn_bytes_append(message, field.bytes, field.size);
}

bool kn_field_take(kn_span *field, kn_span *rest)
{
    if (rest->size < 8 || kn_load_little(rest->bytes, 8) > rest->size - 8)
        return false;
    *field = (kn_span){(const char *)rest->bytes + 8, (size_t)kn_load_little(rest->bytes, 8)};
    *rest = (kn_span){(const char *)field->bytes + field->size, rest->size - 8 - field->size};
    return true;
}

void kn_field_append_text(kn_bytes *message, const char *text)
{
    kn_field_append(message, (kn_span){text, strlen(text) + 1});
}

bool kn_field_take_text(const char **text, kn_span *rest)
{
    kn_span field;
    if (!kn_field_take(&field, rest) || field.size == 0)
        return false;
    *text = field.bytes;
    return (*text)[field.size - 1] == '\0';
}

kiln_status kn_append_checksum(kn_bytes *bytes)
{
    KILN_TRY(kn_bytes_status(bytes));
    kn_hash checksum = kn_checksum(bytes->data, bytes->size);
    kn_bytes_append(bytes, checksum.bytes, KN_HASH_BYTES);
    return kn_bytes_status(bytes);
}

bool kn_checksum_holds(const char *bytes, size_t size)
{
    kn_hash checksum = kn_checksum(bytes, size - KN_HASH_BYTES);
    return memcmp(checksum.bytes, bytes + size - KN_HASH_BYTES, KN_HASH_BYTES) == 0;
}
