#include "runtime/preprocessor/defines.h"

#include "base/arith.h"
#include "base/hash.h"
#include "runtime/preprocessor/lines.h"

#include <inttypes.h>
#include <string.h>

static size_t head_length(const char *text, size_t length)
{
    const char *equals = memchr(text, '=', length);
    return equals ? (size_t)(equals - text) : length;
}

kiln_status kn_pp_define_check(const char *op, const char *text, size_t length)
{
    size_t name = kn_identifier_length(text);
    if (name == 0 || (name != head_length(text, length) && text[name] != '('))
        return KN_INVALID("%s: the define \"%.*s\" is not NAME or NAME=VALUE", op, (int)length, text);
    size_t end = length;
    while (strchr(" \t", text[end - 1]))
        end--;
    bool spills = text[end - 1] == '\\' || (end >= 3 && strncmp(text + end - 3, "?\?/", 3) == 0);
    for (size_t i = 0; i < length; i++)
        spills |= text[i] == '\n' || text[i] == '\r' || (text[i] == '/' && i + 1 < length && text[i + 1] == '*');
    if (spills)
        return KN_INVALID("%s: the value of %.*s has a line end, a comment or a last backslash", op, (int)name, text);
    return KILN_OK;
}

void kn_pp_define_print(kn_bytes *out, const char *text, size_t length, char separator)
{
    size_t head = head_length(text, length);
    bool has_value = head < length;
    kn_bytes_print(out, "%.*s%c%.*s", (int)head, text, separator, has_value ? (int)(length - head - 1) : 1,
                   has_value ? text + head + 1 : "1");
}

uint64_t kn_pp_fingerprint(const char *definition)
{
    kn_hash hash = {0};
    for (const char *at = definition; *at && *at != '\n'; at += strspn(at, " \t")) {
        size_t length = strcspn(at, " \t\n");
        kn_hash_add(&hash, at, length);
        at += length;
    }
    /* Seven bytes are positive in any preprocessor's arithmetic. */
    return kn_load_little(hash.bytes, 7) + 1;
}

void kn_pp_fingerprint_print(kn_bytes *out, const char *definition)
{
    kn_bytes_print(out, "#define " KN_PP_FINGERPRINT_PREFIX "%.*s 0x%" PRIx64 "\n",
                   (int)kn_identifier_length(definition), definition, kn_pp_fingerprint(definition));
}
