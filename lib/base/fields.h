/* The parts of Kiln's binary formats: little-endian numbers, fields and a closing checksum. A field is a run of bytes
 * that follows its length, which is an 8-byte number. */
#ifndef KN_BASE_FIELDS_H
#define KN_BASE_FIELDS_H

#include "base/memory.h"
#include "os/os.h"

void kn_append_little(kn_bytes *bytes, unsigned count, uint64_t value);
void kn_append_f32(kn_bytes *bytes, float value);
void kn_append_f64(kn_bytes *bytes, double value);

/* Returns the text without its NUL. NULL gives an empty span. */
kn_span kn_text_span(const char *text);

void kn_field_append(kn_bytes *message, kn_span field);

/* Takes the field that `rest` starts with, or returns false if that is cut short. */
bool kn_field_take(kn_span *field, kn_span *rest);

/* These append and take a field that holds a text with its NUL. */
void kn_field_append_text(kn_bytes *message, const char *text);
bool kn_field_take_text(const char **text, kn_span *rest);

/* Appends the checksum of all the bytes so far. It also fails if an earlier append did. */
kiln_status kn_append_checksum(kn_bytes *bytes);

/* `size` includes the checksum, and must have room for one. */
bool kn_checksum_holds(const char *bytes, size_t size);

#endif
