#include "formats/cl_lines.h"

#include <string.h>

#define BLANKS " \t\f\v"

typedef struct lexer {
    bool in_block_comment;
    bool in_line_comment;
    char quote;
} lexer;

size_t kn_identifier_length(const char *text)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *text >= '0' && *text <= '9' ? 0 : strspn(text, allowed);
}

void kn_cl_print_string(kn_bytes *out, const char *text)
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

static void add_code(kn_cl_line *line, const kn_scanner *scanner, const char *at, size_t count)
{
    if (line->code.size == 0 && strchr(BLANKS, *at))
        return;
    if (line->code.size == 0) {
        line->place = *scanner;
        line->place.at = at;
    }
    kn_bytes_append(&line->code, at, count);
}

static void strip_comments(kn_cl_line *line, lexer *state, const kn_scanner *scanner, const char *end)
{
    for (const char *at = scanner->line; at < end && !state->in_line_comment;) {
        size_t step = 1;
        if (state->in_block_comment) {
            state->in_block_comment = !(at[0] == '*' && at[1] == '/');
            step += !state->in_block_comment;
        } else if (!state->quote && at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            *(at[1] == '/' ? &state->in_line_comment : &state->in_block_comment) = true;
            add_code(line, scanner, " ", 1);
            step = 2;
        } else {
            step += state->quote && *at == '\\' && at + 1 < end;
            if (*at == state->quote)
                state->quote = 0;
            else if (!state->quote && (*at == '"' || *at == '\''))
                state->quote = *at;
            add_code(line, scanner, at, step);
        }
        at += step;
    }
}

bool kn_cl_line_read(kn_cl_line *line, kn_scanner *scanner)
{
    line->text.size = 0;
    line->code.size = 0;
    lexer state = {0};
    for (bool joined = true; joined && kn_scanner_next_raw_line(scanner);) {
        kn_bytes_append(&line->text, scanner->line, (size_t)(scanner->line_end - scanner->line));
        kn_bytes_append(&line->text, "\n", 1);
        const char *end = scanner->line_end;
        while (end > scanner->line && strchr(BLANKS, end[-1]))
            end--;
        bool spliced = end > scanner->line && end[-1] == '\\';
        strip_comments(line, &state, scanner, end - spliced);
        joined = spliced || state.in_block_comment;
        /* A backslash at the end of a file must not join what comes after the file. */
        if (spliced && scanner->next_line == scanner->end)
            kn_bytes_append(&line->text, "\n", 1);
    }
    return line->text.size > 0 && !line->text.failed && !line->code.failed;
}

kiln_status kn_cl_line_release(kn_cl_line *line)
{
    kiln_status status = kn_bytes_status(line->text.failed ? &line->text : &line->code);
    free(line->text.data);
    free(line->code.data);
    *line = (kn_cl_line){0};
    return status;
}

/* What follows `token` and its blanks, or NULL if the text is NULL or starts otherwise. */
static const char *after(const char *text, const char *token)
{
    size_t length = strlen(token);
    if (!text || strncmp(text, token, length) != 0 ||
        (kn_identifier_length(token) && kn_identifier_length(text) > length))
        return NULL;
    return text + length + strspn(text + length, BLANKS);
}

const char *kn_cl_directive(const kn_cl_line *line, const char *name)
{
    return line->code.size ? after(after(line->code.data, "#"), name) : NULL;
}

bool kn_cl_opens_conditional(const kn_cl_line *line)
{
    return kn_cl_directive(line, "if") || kn_cl_directive(line, "ifdef") || kn_cl_directive(line, "ifndef");
}

bool kn_cl_starts_next_branch(const kn_cl_line *line)
{
    return kn_cl_directive(line, "else") || kn_cl_directive(line, "elif") || kn_cl_directive(line, "elifdef") ||
           kn_cl_directive(line, "elifndef");
}

bool kn_cl_is_pragma_once(const kn_cl_line *line)
{
    return after(kn_cl_directive(line, "pragma"), "once") != NULL;
}

const char *kn_cl_tested_macro(const kn_cl_line *line)
{
    const char *name = kn_cl_directive(line, "ifndef");
    if (!name)
        name = after(after(kn_cl_directive(line, "if"), "!"), "defined");
    name = after(name, "(") ? after(name, "(") : name;
    if (!name || kn_identifier_length(name) == 0)
        return NULL;
    const char *rest = name + kn_identifier_length(name);
    return rest[strspn(rest, BLANKS ")")] == '\0' ? name : NULL;
}

kiln_status kn_cl_survey(bool *is_guarded, bool *has_pragma_once, kn_scanner scanner)
{
    kn_cl_line line = {0};
    kn_bytes name = {0};
    bool guarded = true;
    size_t code_lines = 0;
    size_t depth = 0;
    *has_pragma_once = false;
    while (kn_cl_line_read(&line, &scanner)) {
        *has_pragma_once |= kn_cl_is_pragma_once(&line);
        if (line.code.size == 0 || kn_cl_directive(&line, "pragma"))
            continue;
        const char *tested = ++code_lines == 1 ? kn_cl_tested_macro(&line) : NULL;
        if (tested)
            kn_bytes_append(&name, tested, kn_identifier_length(tested));
        else if (code_lines == 2)
            guarded = name.data && after(kn_cl_directive(&line, "define"), name.data);
        else if (depth == 0 || (depth == 1 && kn_cl_starts_next_branch(&line)))
            guarded = false;
        depth += kn_cl_opens_conditional(&line);
        depth -= depth > 0 && kn_cl_directive(&line, "endif");
    }
    *is_guarded = guarded && code_lines > 2 && depth == 0;
    free(name.data);
    KILN_TRY(kn_cl_line_release(&line));
    return kn_bytes_status(&name);
}
