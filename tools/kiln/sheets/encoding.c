/* Telling apart the encodings in which spreadsheets save text, for the system's converter. A statistical detector such
 * as uchardet cannot do that: it takes short UTF-8 for a code page, and misses UTF-16 that has no mark. */
#include "csv.h"

#include "base/arith.h"
#include "base/scanner.h"
#include "os/tool.h"

#include <errno.h>
#include <inttypes.h>

enum {
    SAMPLE_BYTES = 4096
};

/* The message names the line on which the `size` bytes of `text` end. */
static kiln_status refuse_at(const char *name, const char *text, size_t size, const char *cause)
{
    uint64_t line = 1;
    for (size_t i = 0; i < size; i++)
        line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s:%" PRIu64 ": %s", name, line, cause);
}

/* Without a byte-order mark, UTF-16 shows by the zero in each digit and ASCII letter. */
static bool find_utf16(kn_encoding *encoding, const kn_bytes *text)
{
    size_t size = KN_MIN(text->size, SAMPLE_BYTES);
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += text->data[i] == 0;
    bool has_mark = kn_has_utf16_mark(text);
    bool is_little = has_mark ? text->data[0] == '\xFF' : zeros[1] > zeros[0];
    *encoding = is_little ? KN_UTF16_LE : KN_UTF16_BE;
    return has_mark || (zeros[is_little] > size / 8 && zeros[!is_little] < zeros[is_little] / 8);
}

/* Text in Windows-1252 is hardly ever valid UTF-8 by chance. So a file that has at least as many valid multi-byte
 * characters as broken ones is damaged UTF-8. */
static kiln_status refuse_damaged_utf8(const kn_bytes *text, const char *name)
{
    size_t valid = 0;
    size_t broken = 0;
    size_t first_broken = 0;
    for (const char *at = text->data, *end = at + text->size; at < end;) {
        size_t offset = (size_t)(at - text->data);
        uint32_t character = kn_utf8_take(&at, end);
        valid += character >= 0x80 && character != KN_NO_CHARACTER;
        if (character == KN_NO_CHARACTER && broken++ == 0)
            first_broken = offset;
    }
    return valid < broken
               ? KILN_OK
               : refuse_at(name, text->data, first_broken, "this line is not UTF-8, though other text in the file is");
}

static kiln_status convert(kn_bytes *text, kn_encoding encoding, const char *name)
{
    kn_bytes converted = {0};
    char *end = kn_bytes_reserve(&converted, kn_saturating_mul(text->size, 3));
    KILN_TRY(kn_bytes_status(&converted));
    int error = kn_convert_to_utf8(&end, text->data, text->size, encoding);
    kn_bytes_commit(&converted, end);
    free(text->data);
    *text = converted;
    if (error == ENOSYS)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s is not in UTF-8, and iconv cannot convert it here; save it as UTF-8",
                       name);
    return error ? refuse_at(name, text->data, text->size, "half a character of UTF-16") : KILN_OK;
}

kiln_status cli_text_to_utf8(kn_bytes *text, const char *name)
{
    if (text->size == 0)
        return KILN_OK;
    if (strncmp(text->data, "PK\3\4", 4) == 0 || strncmp(text->data, "\xD0\xCF\x11\xE0", 4) == 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is a workbook or an archive; save the sheet as CSV", name);
    kn_encoding utf16;
    if (find_utf16(&utf16, text)) {
        KILN_TRY(convert(text, utf16, name));
    } else if (!kn_utf8_is_valid(text->data, text->size)) {
        KILN_TRY(refuse_damaged_utf8(text, name));
        KILN_TRY(convert(text, KN_WINDOWS_1252, name));
    }
    if (strlen(text->data) < text->size)
        return refuse_at(name, text->data, strlen(text->data), "a NUL, so this is not text");
    if (strncmp(text->data, "\xEF\xBB\xBF", 3) == 0)
        kn_bytes_commit(text, (char *)memmove(text->data, text->data + 3, text->size - 3) + text->size - 3);
    return KILN_OK;
}
