/* UTF-8. */
#ifndef KN_BASE_UTF8_H
#define KN_BASE_UTF8_H

#include "base/memory.h"

#define KN_NO_CHARACTER UINT32_MAX
#define KN_REPLACEMENT_CHARACTER 0xFFFDu

/* Moves past one character, or past the first bytes of a broken one, for which it gives KN_NO_CHARACTER. */
uint32_t kn_utf8_take(const char **at, const char *end);

bool kn_utf8_is_valid(const char *text, size_t size);

void kn_utf8_append(kn_bytes *text, uint32_t character);

/* Appends any bytes so that none is a terminal's control code, or turns the direction of the line. Those become escapes
 * such as \n, \u001b and, for what is not UTF-8, \xff. */
void kn_utf8_append_printable(kn_bytes *shown, const char *text, size_t size);

#endif
