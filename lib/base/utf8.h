/* Decoding, encoding, comparing, trimming and quoting text in UTF-8. */
#ifndef KN_BASE_UTF8_H
#define KN_BASE_UTF8_H

#include "base/memory.h"

#define KN_NO_CHARACTER UINT32_MAX
#define KN_REPLACEMENT_CHARACTER 0xFFFDu

/* Moves past one character, or past the first bytes of a broken one, for which it gives KN_NO_CHARACTER. */
uint32_t kn_utf8_take(const char **at, const char *end);

bool kn_utf8_is_valid(const char *text, size_t size);

void kn_utf8_append(kn_bytes *text, uint32_t character);

/* Appends any bytes so that none is a terminal's control code, or changes the line's direction. Those become
 * escapes such as \n, \u001b and, for what is not UTF-8, \xff. */
void kn_utf8_append_printable(kn_bytes *shown, const char *text, size_t size);

/* Text in quotes for a message: shortened, and with no control code. */
typedef struct kn_quoted {
    char text[200];
} kn_quoted;

kn_quoted kn_quote(const char *text);

static inline char kn_lower_ascii(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether the texts differ at most in the case of ASCII letters. */
bool kn_match_in_any_case(const char *a, const char *b);

/* Moves [start, end) to `to` without the blanks at its ends, and gives its length. It adds no NUL. */
size_t kn_move_trimmed(char *to, const char *start, const char *end);

#endif
