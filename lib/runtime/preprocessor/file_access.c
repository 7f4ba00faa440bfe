#include "runtime/preprocessor/file_access.h"

#include "base/arith.h"
#include "base/number.h"
#include "runtime/preprocessor/tokens.h"

#include <string.h>

#define HAS_INCLUDE "__has_include"
#define HAS_EMBED "__has_embed"

static const char *const file_directives[] = {"include", "include_next", "import", "embed", "__include_macros"};

const char *kn_pp_file_directive(const kn_pp_line *line)
{
    for (size_t i = 0; i < KN_COUNT_OF(file_directives); i++)
        if (kn_pp_directive(line, file_directives[i]))
            return file_directives[i];
    return NULL;
}

/* Looks for two words at once, of which the first is not the longer. Wherever one stands, it covers one of the triples
 * of bytes that are looked at. */
static bool has_either(const char *text, size_t length, const char *const words[2])
{
    const size_t sizes[] = {strlen(words[0]), strlen(words[1])};
    uint64_t places[256] = {0};
    for (size_t w = 0; w < 2; w++)
        for (size_t i = 0; i < sizes[w]; i++)
            places[(unsigned char)words[w][i]] |= (uint64_t)1 << (32 * w + i);
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t at = 0; at + 2 < length; at += sizes[0] - 2) {
        uint64_t fits = places[bytes[at]] & places[bytes[at + 1]] >> 1 & places[bytes[at + 2]] >> 2;
        for (size_t bit = 0; fits != 0; bit++, fits >>= 1)
            if (fits & 1 && bit % 32 <= at && at - bit % 32 + sizes[bit / 32] <= length &&
                memcmp(text + at - bit % 32, words[bit / 32], sizes[bit / 32]) == 0)
                return true;
    }
    return false;
}

bool kn_text_has(const char *text, size_t length, const char *word)
{
    return has_either(text, length, (const char *[]){word, word});
}

bool kn_pp_mentions_file_query(const char *text, size_t length)
{
    return has_either(text, length, (const char *[]){HAS_EMBED, HAS_INCLUDE});
}

static bool is_name_part(char c)
{
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_';
}

bool kn_pp_is_driver_header_name(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool is_sign = name[i] != '\0' && strchr("-+./", name[i]);
        if (!(is_name_part(name[i]) || kn_is_digit(name[i]) || is_sign) ||
            (i > 0 && name[i] == '.' && name[i - 1] == '.'))
            return false;
    }
    return length > 0 && length < KN_PP_DRIVER_HEADER_BYTES && *name != '/';
}

bool kn_pp_is_driver_include(kn_word *name, kn_word line)
{
    const size_t before = strlen(KN_PP_DRIVER_INCLUDE_START);
    const size_t after = strlen(KN_PP_DRIVER_INCLUDE_END);
    if ((size_t)(line.end - line.start) < before + after ||
        memcmp(line.start, KN_PP_DRIVER_INCLUDE_START, before) != 0 ||
        memcmp(line.end - after, KN_PP_DRIVER_INCLUDE_END, after) != 0)
        return false;
    *name = (kn_word){line.start + before, line.end - after};
    return kn_pp_is_driver_header_name(name->start, (size_t)(name->end - name->start));
}

/* Each of these three says whether the byte at `at` may be part of something that opens a file. */

static bool follows_number_sign(const char *at, const char *end)
{
    for (at++; at < end && (*at == ' ' || *at == '\t');)
        at++;
    if (end - at < 3)
        return false;
    if (!is_name_part(*at))
        return *at == '/' || *at == '\\' || (*at != '\n' && *at != '\r' && (*at < ' ' || *at > '~'));
    for (size_t i = 0; i < KN_COUNT_OF(file_directives); i++)
        if (memcmp(at, file_directives[i], 3) == 0)
            return true;
    return false;
}

static bool starts_other_spelling(const char *at, const char *end)
{
    if (end - at < 3)
        return false;
    return *at == '%' ? at[1] == ':' || at[1] == '\\' : at[1] == '?' && (at[2] == '=' || at[2] == '/');
}

static bool splits_a_name(const char *at, const char *end)
{
    if (!is_name_part(at[-1]))
        return false;
    for (at++; at < end && strchr(" \t\f\v", *at);)
        at++;
    return at < end && (*at == '\n' || *at == '\r');
}

static bool any_byte(const char *at, const char *end, char byte, bool (*matters)(const char *at, const char *end))
{
    for (; at < end && (at = memchr(at, byte, (size_t)(end - at))); at++)
        if (matters(at, end))
            return true;
    return false;
}

/* This quick test knows no comments or strings, so it errs, but only towards true. */
static bool may_open_files(const char *text, size_t length)
{
    const char *end = text + length;
    return length > 0 &&
           (any_byte(text, end, '#', follows_number_sign) || any_byte(text, end, '%', starts_other_spelling) ||
            any_byte(text, end, '?', starts_other_spelling) || any_byte(text + 1, end, '\\', splits_a_name) ||
            kn_pp_mentions_file_query(text, length));
}

/* Renames each query about a file to a name that no compiler knows, so that it is an error if it is reached. Testing
 * whether the operator exists, and defining a stand-in for it, stay as they are. Returns whether it renamed any. */
static bool rename_file_queries(kn_bytes *out, const kn_pp_line *line)
{
    const char *defined = kn_pp_directive(line, "define");
    if (!defined && !kn_pp_directive(line, "if") && !kn_pp_directive(line, "elif"))
        return false;
    bool renamed = false;
    bool is_operand = false;
    for (const char *at = line->code.data; *at;) {
        size_t length = kn_pp_token_length(at);
        const kn_word token = {at, at + length};
        bool asks =
            kn_word_is(token, HAS_INCLUDE) || kn_word_is(token, HAS_INCLUDE "_next") || kn_word_is(token, HAS_EMBED);
        if (asks && !is_operand && at != defined) {
            kn_bytes_print(out, "kiln_lets_no_driver_answer");
            renamed = true;
        }
        is_operand = kn_word_is(token, "defined") || (is_operand && strchr("( \t", *at));
        kn_bytes_append(out, at, length);
        at += length;
    }
    return renamed;
}

/* Appends what takes the line's place, and gives true; or gives false if the line is harmless. */
static bool block_line(kn_bytes *out, const kn_pp_line *line)
{
    const char *directive = kn_pp_file_directive(line);
    if (!directive)
        return rename_file_queries(out, line);
    const char *text = line->text.data;
    if (!line->text.failed && kn_pp_is_driver_include(&(kn_word){0}, (kn_word){text, text + strcspn(text, "\n")}))
        return false;
    kn_bytes message = {0};
    kn_bytes_print(&message,
                   "#%s %s was not expanded, and Kiln lets no driver open a file; give the text to "
                   "kiln_source_create, or embed it again",
                   directive, kn_pp_directive(line, directive));
    kn_bytes_print(out, "#error ");
    kn_pp_print_string(out, message.failed ? directive : message.data);
    free(message.data);
    return true;
}

/* A changed line is followed by as many line ends as it had, so later lines keep their numbers. */
static kiln_status block_lines(kn_bytes *blocked, bool *changed, const char *text, size_t length)
{
    kn_bytes copy = {0};
    kn_pp_line line = {0};
    kn_scanner scanner = kn_pp_scan(&copy, text, length);
    while (kn_pp_line_read(&line, &scanner)) {
        size_t start = blocked->size;
        if (block_line(blocked, &line)) {
            *changed = true;
            kn_pp_print_line_ends(blocked, &line);
        } else {
            blocked->size = start;
            kn_bytes_append(blocked, line.text.data, line.text.size);
        }
    }
    free(copy.data);
    KILN_TRY(kn_pp_line_release(&line));
    return kn_bytes_status(copy.failed ? &copy : blocked);
}

kiln_status kn_pp_block_files(kn_bytes *blocked, const char *text, size_t length)
{
    bool changed = false;
    if (may_open_files(text, length))
        KILN_TRY(block_lines(blocked, &changed, text, length));
    if (!changed) {
        free(blocked->data);
        *blocked = (kn_bytes){0};
    }
    return KILN_OK;
}
