#include "formats/encoding.h"

#include "base/arith.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

enum {
    BYTE_ORDER_MARK = 0xFEFF,
    SAMPLE_BYTES = 4096
};

/* The characters of the bytes 0x80 to 0x9F; the five that have none stand for themselves, as on Windows. */
static const uint16_t windows_1252[32] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                          0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                          0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                          0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

static kiln_status refuse_at(const char *name, const char *text, size_t size, const char *cause)
{
    uint64_t line = 1;
    for (size_t i = 0; i < size; i++)
        line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s:%" PRIu64 ": %s", name, line, cause);
}

/* The place of the high byte in a unit of UTF-16, or -1. With no mark, it is the one that digits leave 0. */
static int high_byte_of(const unsigned char *bytes, size_t size)
{
    if (size >= 2 && bytes[0] + bytes[1] == 0xFE + 0xFF)
        return bytes[1] == 0xFE;
    size_t zeros[2] = {0, 0};
    size = KN_MIN(size, SAMPLE_BYTES);
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += bytes[i] == 0;
    int high = zeros[1] > zeros[0];
    return zeros[high] > size / 8 && zeros[!high] < zeros[high] / 8 ? high : -1;
}

static kiln_status from_utf16(kn_bytes *to, const kn_bytes *from, int high, const char *name)
{
    const unsigned char *bytes = (const void *)from->data;
    uint32_t waiting = 0; /* the first half of a surrogate pair */
    size_t at = 0;
    for (; at + 2 <= from->size; at += 2) {
        uint32_t unit = 256U * bytes[at + (size_t)high] + bytes[at + !high];
        if ((unit >> 10 == 0x37) != (waiting != 0))
            break;
        if (unit >> 10 != 0x36)
            kn_utf8_append(to, waiting ? 0x10000 + ((waiting & 0x3FF) << 10 | (unit & 0x3FF)) : unit);
        waiting = unit >> 10 == 0x36 ? unit : 0;
    }
    return at == from->size && !waiting ? KILN_OK : refuse_at(name, to->data, to->size, "half a character of UTF-16");
}

/* Two or more letters in a row of Windows-1252 are hardly ever a character of UTF-8. */
static kiln_status from_windows_1252(kn_bytes *to, const kn_bytes *from, const char *name)
{
    size_t wide = 0;
    size_t broken = 0;
    size_t first_broken = 0;
    for (const char *at = from->data, *end = at + from->size; at < end;) {
        size_t offset = (size_t)(at - from->data);
        uint32_t character = kn_utf8_take(&at, end);
        wide += character >= 0x80 && character != KN_NO_CHARACTER;
        if (character == KN_NO_CHARACTER && broken++ == 0)
            first_broken = offset;
    }
    if (wide >= broken)
        return refuse_at(name, from->data, first_broken, "this line is not UTF-8, though other text in the file is");
    for (size_t i = 0; i < from->size; i++) {
        unsigned byte = (unsigned char)from->data[i];
        kn_utf8_append(to, byte - 0x80 < KN_COUNT_OF(windows_1252) ? windows_1252[byte - 0x80] : byte);
    }
    return KILN_OK;
}

static kiln_status convert(kn_bytes *text, const char *name)
{
    int high = high_byte_of((const void *)text->data, text->size);
    if (high < 0 && kn_utf8_is_valid(text->data, text->size))
        return KILN_OK;
    kn_bytes converted = {0};
    kiln_status status =
        high < 0 ? from_windows_1252(&converted, text, name) : from_utf16(&converted, text, high, name);
    free(text->data);
    *text = converted;
    return status == KILN_OK ? kn_bytes_status(text) : status;
}

kiln_status kn_text_to_utf8(kn_bytes *text, const char *name)
{
    if (text->size == 0)
        return KILN_OK;
    if (strncmp(text->data, "PK\3\4", 4) == 0 || strncmp(text->data, "\xD0\xCF\x11\xE0", 4) == 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is a workbook or an archive; save the sheet as CSV", name);
    KILN_TRY(convert(text, name));
    if (strlen(text->data) < text->size)
        return refuse_at(name, text->data, strlen(text->data), "a NUL, so this is not text");
    const char *rest = text->data;
    if (kn_utf8_take(&rest, text->data + text->size) == BYTE_ORDER_MARK) {
        size_t size = text->size - (size_t)(rest - text->data);
        kn_bytes_commit(text, (char *)memmove(text->data, rest, size) + size);
    }
    return KILN_OK;
}
