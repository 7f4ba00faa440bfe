#include "base/utf8.h"

#include <inttypes.h>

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
