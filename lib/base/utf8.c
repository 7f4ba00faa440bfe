#include "base/utf8.h"

#include "base/arith.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHOWN_BYTES = 48
};

static const uint32_t least_with_further_bytes[] = {0x80, 0x800, 0x10000};

uint32_t kn_utf8_take(const char **at, const char *end)
{
    uint32_t code = (unsigned char)*(*at)++;
    if (code < 0x80)
        return code;
    if (code < 0xC0 || code >= 0xF8)
        return KN_NO_CHARACTER;
    unsigned further = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    code &= 0x3FU >> further;
    for (unsigned i = 0; i < further; i++) {
        if (*at == end || (**at & 0xC0) != 0x80)
            return KN_NO_CHARACTER;
        code = code << 6 | ((unsigned char)*(*at)++ & 0x3FU);
    }
    bool is_surrogate = code >= 0xD800 && code < 0xE000;
    return code < least_with_further_bytes[further - 1] || code > 0x10FFFF || is_surrogate ? KN_NO_CHARACTER : code;
}

bool kn_utf8_is_valid(const char *text, size_t size)
{
    for (const char *at = text; at < text + size;)
        if (kn_utf8_take(&at, text + size) == KN_NO_CHARACTER)
            return false;
    return true;
}

void kn_utf8_append(kn_bytes *text, uint32_t character)
{
    static const unsigned char first_bits[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned char bytes[4];
    unsigned further = 0;
    while (further < 3 && character >= least_with_further_bytes[further])
        further++;
    for (unsigned i = further; i > 0; i--, character >>= 6)
        bytes[i] = (unsigned char)(0x80 | (character & 0x3F));
    bytes[0] = (unsigned char)(first_bits[further] | character);
    kn_bytes_append(text, bytes, further + 1);
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void kn_utf8_append_printable(kn_bytes *shown, const char *text, size_t size)
{
    kn_bytes_append(shown, "", 0);
    for (const char *at = text; at < text + size;) {
        const char *start = at;
        uint32_t code = kn_utf8_take(&at, text + size);
        if (code == KN_NO_CHARACTER) {
            kn_bytes_print(shown, "\\x%02x", (unsigned char)*start);
            at = start + 1;
        } else if (code == '\n' || code == '\t') {
            kn_bytes_print(shown, code == '\n' ? "\\n" : "\\t");
        } else if (is_control(code)) {
            kn_bytes_print(shown, "\\u%04" PRIx32, code);
        } else {
            kn_bytes_append(shown, start, (size_t)(at - start));
        }
    }
}

bool kn_match_in_any_case(const char *a, const char *b)
{
    for (; *a && kn_lower_ascii(*a) == kn_lower_ascii(*b); a++)
        b++;
    return *a == *b;
}

kn_quoted kn_quote(const char *text)
{
    size_t size = KN_MIN(strlen(text), SHOWN_BYTES);
    while (size > 0 && (text[size] & 0xC0) == 0x80)
        size--;
    kn_bytes shown = {0};
    kn_utf8_append_printable(&shown, text, size);
    kn_quoted quoted;
    bool fits = shown.size < sizeof quoted.text - sizeof "\"...\"";
    snprintf(quoted.text, sizeof quoted.text, "\"%s%s\"", shown.data && fits ? shown.data : "",
             text[size] || !fits ? "..." : "");
    free(shown.data);
    return quoted;
}

/* These are two no-break spaces, the zero-width space and the byte-order mark. */
static const char *const wide_blanks[] = {"\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x8B", "\xEF\xBB\xBF"};

/* Gives the length of the blank that the bytes start with, or end with if `last` is set. 0x1A ends a file in DOS. */
static size_t blank_in(const char *start, const char *end, bool last)
{
    size_t size = (size_t)(end - start);
    unsigned char edge = size == 0 ? 'x' : (unsigned char)(last ? end[-1] : *start);
    for (size_t i = 0; edge >= 0x80 && i < KN_COUNT_OF(wide_blanks); i++) {
        size_t length = strlen(wide_blanks[i]);
        if (size >= length && memcmp(last ? end - length : start, wide_blanks[i], length) == 0)
            return length;
    }
    return edge == ' ' || edge == '\t' || edge == '\n' || edge == '\x1A';
}

size_t kn_move_trimmed(char *to, const char *start, const char *end)
{
    for (size_t length; (length = blank_in(start, end, false));)
        start += length;
    for (size_t length; (length = blank_in(start, end, true));)
        end -= length;
    memmove(to, start, (size_t)(end - start));
    return (size_t)(end - start);
}
