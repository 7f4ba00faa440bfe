#include "xml.h"

#include <inttypes.h>
#include <string.h>

enum {
    REPLACEMENT = 0xFFFD
};

/* Moves past one character, or past the first bytes of a broken one. */
static uint32_t take_character(const unsigned char **at)
{
    static const uint32_t least_of_length[] = {0x80, 0x800, 0x10000};
    uint32_t code = *(*at)++;
    if (code < 0x80)
        return code;
    if (code < 0xC0 || code >= 0xF8)
        return REPLACEMENT;
    unsigned further = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    code &= 0x3FU >> further;
    for (unsigned i = 0; i < further; i++) {
        if ((**at & 0xC0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | (*(*at)++ & 0x3FU);
    }
    return code < least_of_length[further - 1] ? REPLACEMENT : code;
}

static bool is_allowed(uint32_t code)
{
    return (code >= ' ' && code < 0xD800) || (code >= 0xE000 && code < 0xFFFE) || (code >= 0x10000 && code <= 0x10FFFF);
}

void cli_xml_append_text(kn_bytes *xml, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code = take_character(&at);
        if (code >= ' ' && code <= '~' && !strchr("<>&\"'", (int)code))
            kn_bytes_print(xml, "%c", (char)code);
        else
            kn_bytes_print(xml, "&#%" PRIu32 ";", is_allowed(code) ? code : REPLACEMENT);
    }
}
