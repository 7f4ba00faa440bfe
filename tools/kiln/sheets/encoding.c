/* Converting the encodings in which spreadsheets save text to UTF-8, with iconv. A statistical detector such as
 * uchardet cannot choose among them: it takes short UTF-8 for a code page, and misses UTF-16 that has no mark. */
#include "csv.h"

#include "base/arith.h"
#include "base/scanner.h"

#include <iconv.h>
#include <inttypes.h>

enum {
    SAMPLE_BYTES = 4096,
    CHUNK_BYTES = 4096,
    ROOM_BYTES = 3 * CHUNK_BYTES /* The euro sign is one byte in Windows-1252, and three in UTF-8. */
};

static const char windows_1252[] = "CP1252";

/* The message names the line on which the `size` bytes of `text` end. */
static kiln_status refuse_at(const char *name, const char *text, size_t size, const char *cause)
{
    uint64_t line = 1;
    for (size_t i = 0; i < size; i++)
        line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s:%" PRIu64 ": %s", name, line, cause);
}

/* Gives NULL for other text. Without a byte-order mark, UTF-16 shows by the zero in each digit and ASCII letter. */
static const char *find_utf16(const kn_bytes *text)
{
    size_t size = KN_MIN(text->size, SAMPLE_BYTES);
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += text->data[i] == 0;
    bool has_mark = kn_has_utf16_mark(text);
    bool is_little = has_mark ? text->data[0] == '\xFF' : zeros[1] > zeros[0];
    if (!has_mark && (zeros[is_little] <= size / 8 || zeros[!is_little] >= zeros[is_little] / 8))
        return NULL;
    return is_little ? "UTF-16LE" : "UTF-16BE";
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

/* It goes in chunks, because win-iconv counts in int. A chunk may end within a character, which starts the next. */
static kiln_status convert_with(iconv_t converter, kn_bytes *to, kn_bytes from, const char *encoding, const char *name)
{
    for (char *end; from.size > 0 && (end = kn_bytes_reserve(to, ROOM_BYTES));) {
        char *start = from.data;
        /* Some systems declare the input as constant, and others do not. */
        iconv(converter, (void *)&from.data, &(size_t){KN_MIN(from.size, CHUNK_BYTES)}, &end, &(size_t){ROOM_BYTES});
        kn_bytes_commit(to, end);
        if (from.data == start && encoding != windows_1252)
            return refuse_at(name, to->data, to->size, "half a character of UTF-16");
        /* glibc stops at the five bytes that Windows-1252 leaves unassigned. On Windows they stand for themselves. */
        if (from.data == start)
            kn_utf8_append(to, (unsigned char)*from.data++);
        from.size -= (size_t)(from.data - start);
    }
    return kn_bytes_status(to);
}

static kiln_status convert(kn_bytes *text, const char *encoding, const char *name)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s is in %s, which iconv cannot convert here; save it as UTF-8", name,
                       encoding);
    kn_bytes converted = {0};
    kiln_status status = convert_with(converter, &converted, *text, encoding, name);
    iconv_close(converter);
    free(text->data);
    *text = converted;
    return status;
}

kiln_status cli_text_to_utf8(kn_bytes *text, const char *name)
{
    if (text->size == 0)
        return KILN_OK;
    if (strncmp(text->data, "PK\3\4", 4) == 0 || strncmp(text->data, "\xD0\xCF\x11\xE0", 4) == 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is a workbook or an archive; save the sheet as CSV", name);
    const char *encoding = find_utf16(text);
    if (!encoding && !kn_utf8_is_valid(text->data, text->size)) {
        KILN_TRY(refuse_damaged_utf8(text, name));
        encoding = windows_1252;
    }
    if (encoding)
        KILN_TRY(convert(text, encoding, name));
    if (strlen(text->data) < text->size)
        return refuse_at(name, text->data, strlen(text->data), "a NUL, so this is not text");
    if (strncmp(text->data, "\xEF\xBB\xBF", 3) == 0)
        kn_bytes_commit(text, (char *)memmove(text->data, text->data + 3, text->size - 3) + text->size - 3);
    return KILN_OK;
}
