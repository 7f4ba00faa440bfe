#include "runtime/source/pieces.h"

#include "base/arith.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Messages can name a piece's first line only if that starts a line of the text. So a line end is added where it cannot
 * change the meaning: after a statement or a brace, in a line that is no part of a directive, a string or a comment
 * that ends with the line. */
static bool may_end_line(const kn_bytes *text)
{
    static const char *const signs_of_doubt[] = {"#", "%:", "\"", "'", "//", "*/", "\\", "??"};
    const char *end = text->data + text->size;
    const char *line = end;
    while (line > text->data && !strchr("\r\n", line[-1]))
        line--;
    while (end > line && strchr(" \t", end[-1]))
        end--;
    if (end == line || !strchr(";{}", end[-1]))
        return false;
    /* The line before may be continued by a backslash, or by the trigraph for one. */
    while (line > text->data && strchr(" \t\r\n", line[-1]))
        line--;
    if (line > text->data && (line[-1] == '\\' || (line - text->data > 1 && line[-1] == '/' && line[-2] == '?')))
        return false;
    for (size_t i = 0; i < KN_COUNT_OF(signs_of_doubt); i++)
        if (strstr(line, signs_of_doubt[i]))
            return false;
    return true;
}

static void append_piece(kn_bytes *text, const char *piece, size_t length)
{
    const char *nul = memchr(piece, '\0', length);
    length = nul ? (size_t)(nul - piece) : length;
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t skipped = length >= mark && memcmp(piece, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    kn_bytes_append(text, piece + skipped, length - skipped);
}

kiln_status kn_pieces_join(kn_bytes *text, kn_bytes *starts, const char *const *pieces, const size_t *lengths,
                           size_t count)
{
    for (size_t i = 0; i < count && !text->failed; i++) {
        if (!pieces[i])
            return KN_INVALID("create source: piece %zu is NULL", i);
        if (i > 0 && may_end_line(text))
            kn_bytes_append(text, "\n", 1);
        kn_bytes_append(starts, &text->size, sizeof text->size);
        append_piece(text, pieces[i], lengths && lengths[i] ? lengths[i] : strlen(pieces[i]));
    }
    return kn_bytes_status(text->failed ? text : starts);
}
