#include "runtime/preprocessor/lines.h"

#include "base/arith.h"

#include <string.h>

#define BLANKS " \t\f\v"

typedef struct lexer {
    bool in_block_comment;
    bool in_line_comment;
    char quote;
    char last; /* This is the character before, unless that ended a pair such as a comment's start. */
} lexer;

size_t kn_identifier_length(const char *text)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *text >= '0' && *text <= '9' ? 0 : strspn(text, allowed);
}

void kn_pp_print_string(kn_bytes *out, const char *text)
{
    kn_bytes_append(out, "\"", 1);
    for (; *text; text++) {
        /* Two question marks could start a trigraph. */
        if (*text == '"' || *text == '\\' || *text == '?')
            kn_bytes_append(out, "\\", 1);
        kn_bytes_append(out, (unsigned char)*text < ' ' ? " " : text, 1);
    }
    kn_bytes_append(out, "\"", 1);
}

void kn_pp_print_line_ends(kn_bytes *out, const kn_pp_line *line)
{
    for (const char *at = line->text.data; (at = strchr(at, '\n')); at++)
        kn_bytes_append(out, "\n", 1);
}

kn_scanner kn_pp_scan(kn_bytes *copy, const char *text, size_t length)
{
    kn_bytes_append(copy, text, length);
    for (char *at = copy->data; at && (at = memchr(at, '\0', copy->size - (size_t)(at - copy->data)));)
        *at = ' ';
    const char *start = copy->data ? copy->data : "";
    return (kn_scanner){.name = "", .end = start + copy->size, .next_line = start};
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static char take_character(const char **at, const char *end)
{
    static const char trigraphs[] = "=/'()!<>-";
    const char *third = **at == '?' && end - *at >= 3 && (*at)[1] == '?' ? strchr(trigraphs, (*at)[2]) : NULL;
    *at += third ? 3 : 1;
    return *(third ? &"#\\^[]|{}~"[third - trigraphs] : *at - 1);
}

/* A backslash may split any pair of characters, so the state has the first of them. */
static void strip_comments(kn_pp_line *line, lexer *state, const kn_scanner *scanner, const char *end)
{
    char *out = kn_bytes_reserve(&line->code, (size_t)(end - scanner->line));
    if (!out)
        return;
    for (const char *at = scanner->line; at < end && !state->in_line_comment;) {
        const char *start = at;
        char last = state->last;
        char c = state->last = take_character(&at, end);
        if (state->in_block_comment) {
            state->in_block_comment = last != '*' || c != '/';
            if (!state->in_block_comment)
                state->last = ' ';
            continue;
        }
        if (state->quote && last == '\\') {
            state->last = ' ';
        } else if (state->quote) {
            if (c == state->quote)
                state->quote = '\0';
        } else if (last == '/' && (c == '/' || c == '*')) {
            *(c == '/' ? &state->in_line_comment : &state->in_block_comment) = true;
            c = state->last = ' ';
            out--;
        } else if (c == '"' || c == '\'') {
            state->quote = c;
        }
        if (out == line->code.data && is_blank(c))
            continue;
        if (out == line->code.data) {
            line->position = *scanner;
            line->position.at = start;
        }
        *out++ = c;
    }
    kn_bytes_commit(&line->code, out);
}

/* Returns the length of the backslash that ends a line, in either spelling, or 0. */
static size_t splice_length(const char *start, const char *end)
{
    if (end - start >= 3 && memcmp(end - 3, "?\?/", 3) == 0)
        return 3;
    return end > start && end[-1] == '\\';
}

bool kn_pp_line_read(kn_pp_line *line, kn_scanner *scanner)
{
    line->text.size = 0;
    line->code.size = 0;
    lexer state = {0};
    for (bool joined = true; joined && kn_scanner_next_raw_line(scanner);) {
        kn_bytes_append(&line->text, scanner->line, (size_t)(scanner->line_end - scanner->line));
        kn_bytes_append(&line->text, "\n", 1);
        const char *end = scanner->line_end;
        while (end > scanner->line && is_blank(end[-1]))
            end--;
        size_t splice = splice_length(scanner->line, end);
        bool spliced = splice > 0;
        strip_comments(line, &state, scanner, end - splice);
        if (!spliced)
            state.last = ' ';
        joined = spliced || state.in_block_comment;
        /* A backslash at the end of a file must not join what comes after the file. */
        if (spliced && scanner->next_line == scanner->end)
            kn_bytes_append(&line->text, "\n", 1);
    }
    return line->text.size > 0 && !line->text.failed && !line->code.failed;
}

kiln_status kn_pp_line_release(kn_pp_line *line)
{
    kiln_status status = kn_bytes_status(line->text.failed ? &line->text : &line->code);
    free(line->text.data);
    free(line->code.data);
    *line = (kn_pp_line){0};
    return status;
}

/* Returns what follows `token` and its blanks, or NULL if the text is NULL or starts otherwise. */
static const char *after(const char *text, const char *token)
{
    size_t length = strlen(token);
    if (!text || strncmp(text, token, length) != 0 ||
        (kn_identifier_length(token) && kn_identifier_length(text) > length))
        return NULL;
    return text + length + strspn(text + length, BLANKS);
}

/* Clang also takes Unicode's spaces as blanks. */
static const char *skip_blanks(const char *text)
{
    while (is_blank(*text) || (unsigned char)*text > 127)
        text++;
    return text;
}

/* Returns where the name of the line's directive starts, or NULL if the line is no directive. */
static const char *directive_name(const kn_pp_line *line)
{
    const char *start = skip_blanks(line->code.size ? line->code.data : "");
    size_t sign = *start == '#' ? 1 : start[0] == '%' && start[1] == ':' ? 2 : 0;
    return sign ? skip_blanks(start + sign) : NULL;
}

const char *kn_pp_directive(const kn_pp_line *line, const char *name)
{
    return after(directive_name(line), name);
}

kn_pp_line_kind kn_pp_line_classify(const kn_pp_line *line, const char **rest)
{
    static const char *const names[] = {
        [KN_PP_DEFINE] = "define",     [KN_PP_UNDEF] = "undef",   [KN_PP_ERROR] = "error", [KN_PP_IF] = "if",
        [KN_PP_IFDEF] = "ifdef",       [KN_PP_IFNDEF] = "ifndef", [KN_PP_ELIF] = "elif",   [KN_PP_ELIFDEF] = "elifdef",
        [KN_PP_ELIFNDEF] = "elifndef", [KN_PP_ELSE] = "else",     [KN_PP_ENDIF] = "endif"};
    const char *name = directive_name(line);
    for (size_t kind = KN_PP_DEFINE; name && kind < KN_COUNT_OF(names); kind++) {
        *rest = after(name, names[kind]);
        if (*rest)
            return (kn_pp_line_kind)kind;
    }
    *rest = name ? name : line->code.size ? line->code.data : "";
    return name ? KN_PP_OTHER_DIRECTIVE : KN_PP_CODE;
}

static bool is_between(const kn_pp_line *line, kn_pp_line_kind first, kn_pp_line_kind last)
{
    kn_pp_line_kind kind = kn_pp_line_classify(line, &(const char *){NULL});
    return kind >= first && kind <= last;
}

bool kn_pp_opens_conditional(const kn_pp_line *line)
{
    return is_between(line, KN_PP_IF, KN_PP_IFNDEF);
}

bool kn_pp_starts_next_branch(const kn_pp_line *line)
{
    return is_between(line, KN_PP_ELIF, KN_PP_ELSE);
}

bool kn_pp_is_pragma_once(const kn_pp_line *line)
{
    return after(kn_pp_directive(line, "pragma"), "once") != NULL;
}

const char *kn_pp_tested_macro(const kn_pp_line *line)
{
    const char *name = kn_pp_directive(line, "ifndef");
    if (!name)
        name = after(after(kn_pp_directive(line, "if"), "!"), "defined");
    name = after(name, "(") ? after(name, "(") : name;
    if (!name || kn_identifier_length(name) == 0)
        return NULL;
    const char *rest = name + kn_identifier_length(name);
    return rest[strspn(rest, BLANKS ")")] == '\0' ? name : NULL;
}

kiln_status kn_pp_find_guards(bool *is_guarded, bool *has_pragma_once, kn_scanner scanner)
{
    kn_pp_line line = {0};
    kn_bytes name = {0};
    bool guarded = true;
    size_t code_lines = 0;
    size_t depth = 0;
    *has_pragma_once = false;
    while (kn_pp_line_read(&line, &scanner)) {
        *has_pragma_once |= kn_pp_is_pragma_once(&line);
        if (line.code.size == 0 || kn_pp_directive(&line, "pragma"))
            continue;
        const char *tested = ++code_lines == 1 ? kn_pp_tested_macro(&line) : NULL;
        if (tested)
            kn_bytes_append(&name, tested, kn_identifier_length(tested));
        else if (code_lines == 2)
            guarded = name.data && after(kn_pp_directive(&line, "define"), name.data);
        else if (depth == 0 || (depth == 1 && kn_pp_starts_next_branch(&line)))
            guarded = false;
        depth += kn_pp_opens_conditional(&line);
        depth -= depth > 0 && kn_pp_directive(&line, "endif");
    }
    *is_guarded = guarded && code_lines > 2 && depth == 0;
    free(name.data);
    KILN_TRY(kn_pp_line_release(&line));
    return kn_bytes_status(&name);
}
