#include "xml.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

void cli_xml_append_text(kn_bytes *xml, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code = kn_utf8_take(&text, end);
        bool is_allowed = code >= ' ' && code != 0xFFFE && code != 0xFFFF && code != KN_NO_CHARACTER;
        if (code >= ' ' && code <= '~' && !strchr("<>&\"'", (int)code))
            kn_bytes_print(xml, "%c", (char)code);
        else
            kn_bytes_print(xml, "&#%" PRIu32 ";", is_allowed ? code : KN_REPLACEMENT_CHARACTER);
    }
}
