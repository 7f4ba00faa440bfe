/* What the binary formats are made of: little-endian numbers; fields, which are runs of bytes, each after its length in
 * eight such bytes; and a closing checksum. */
#ifndef KN_BASE_FIELDS_H
#define KN_BASE_FIELDS_H

#include "base/memory.h"
#include "os/os.h"

void kn_append_little(kn_bytes *bytes, unsigned count, uint64_t value);
void kn_append_f32(kn_bytes *bytes, float value);
void kn_append_f64(kn_bytes *bytes, double value);

/* Without the NUL; empty for NULL. */
kn_span kn_text_span(const char *text);

void kn_field_append(kn_bytes *message, kn_span field);

/* Takes the field that `rest` starts with; false if it is not whole. */
bool kn_field_take(kn_span *field, kn_span *rest);

/* The same two for a text, whose field includes its NUL. */
void kn_field_append_text(kn_bytes *message, const char *text);
bool kn_field_take_text(const char **text, kn_span *rest);

/* Appends the checksum of all that is there. It also fails if an earlier append did. */
kiln_status kn_append_checksum(kn_bytes *bytes);

/* `size` includes the checksum, and must have room for one. */
bool kn_checksum_holds(const char *bytes, size_t size);

#endif
