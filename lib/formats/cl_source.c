#include "formats/cl_source.h"

#include "base/file.h"
#include "formats/scanner.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 64,
    MAX_EXPANDED_BYTES = 64 << 20
};

typedef struct open_file {
    char *path;
    char *name;
    kn_bytes contents;
    kn_scanner scanner;
    bool in_comment;
    bool has_included;
} open_file;

typedef struct expansion {
    kn_cl_source *source;
    const char *const *include_dirs;
    open_file stack[MAX_DEPTH];
    size_t depth;
} expansion;

static void mark_next_line(expansion *state)
{
    const open_file *file = &state->stack[state->depth - 1];
    kn_bytes *text = &state->source->text;
    kn_bytes_print(text, "#line %" PRIu64 " \"", file->scanner.line_number + 1);
    for (const char *at = file->name; *at; at++)
        kn_bytes_print(text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", (unsigned char)*at < ' ' ? '?' : *at);
    kn_bytes_print(text, "\"\n");
}

/* Takes both strings. */
static kiln_status push(expansion *state, char *path, char *name)
{
    open_file *file = &state->stack[state->depth++];
    *file = (open_file){0};
    file->path = path;
    file->name = name;
    if (!path || !name)
        return KILN_ERR_OUT_OF_MEMORY;
    KN_TRY(kn_load_file(&file->contents, path));
    KN_TRY(kn_scanner_init(&file->scanner, &file->contents, path));
    kn_bytes_append(&state->source->files, path, strlen(path) + 1);
    mark_next_line(state);
    return KILN_OK;
}

static void pop(expansion *state)
{
    open_file *file = &state->stack[--state->depth];
    free(file->path);
    free(file->name);
    free(file->contents.data);
}

static kiln_status fail_with_chain(const expansion *state, kn_word word, const char *cause)
{
    kn_scanner_set_error(&state->stack[state->depth - 1].scanner, word, "%s", cause);
    for (size_t i = state->depth - 1; i-- > 0;)
        kn_set_error("%s\n  included from %s:%" PRIu64, kiln_last_error(), state->stack[i].path,
                     state->stack[i].scanner.line_number);
    return KILN_ERR_BAD_FORMAT;
}

static char *beside(const char *path, kn_word name)
{
    int dir_length = kn_path_is_absolute(name.start) ? 0 : (int)(kn_path_name(path) - path);
    return kn_format("%.*s%.*s", dir_length, path, (int)(name.end - name.start), name.start);
}

static bool is_missing(const char *path)
{
    uint64_t size = 0;
    return path && kn_file_size(path, &size) != 0;
}

static kiln_status include(expansion *state, kn_word name)
{
    open_file *parent = &state->stack[state->depth - 1];
    parent->has_included = true;
    if (state->depth == MAX_DEPTH)
        return fail_with_chain(state, name, "is included without end");
    if (state->source->text.size > MAX_EXPANDED_BYTES)
        return fail_with_chain(state, name, "takes the source past 64 MiB");
    char *path = beside(parent->path, name);
    if (!is_missing(path))
        return push(state, path, beside(parent->name, name));
    for (const char *const *dir = state->include_dirs; dir && *dir; dir++) {
        free(path);
        path = kn_format("%s/%.*s", *dir, (int)(name.end - name.start), name.start);
        if (!is_missing(path))
            return push(state, path, beside("", name));
    }
    free(path);
    return fail_with_chain(state, name, "was not found");
}

/* If the line is this directive, or one that starts with the same letters, gives what follows them. */
static const char *after_directive(const char *line, const char *directive)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    return strncmp(line, directive, strlen(directive)) == 0 ? line + strlen(directive) : NULL;
}

static bool find_included_name(kn_word *name, const char *line)
{
    const char *at = after_directive(line, "include");
    if (!at)
        return false;
    at += strspn(at, " \t");
    if (*at != '"' && *at != '<')
        return false;
    *name = (kn_word){at + 1, at + 1 + strcspn(at + 1, *at == '"' ? "\"\r\n" : ">\r\n")};
    return *name->end == '"' || *name->end == '>';
}

/* Whether a block comment is open at `end`. */
static bool ends_in_comment(const char *at, const char *end, bool in_comment)
{
    for (char quote = 0; at < end; at++) {
        if (in_comment) {
            in_comment = !(at[0] == '*' && at[1] == '/');
            at += !in_comment;
        } else if (quote) {
            quote = (char)(*at == quote ? 0 : quote);
            at += *at == '\\';
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else if (at[0] == '/' && at[1] == '/') {
            break;
        } else if (at[0] == '/' && at[1] == '*') {
            in_comment = true;
            at++;
        }
    }
    return in_comment;
}

static kiln_status expand_line(expansion *state, open_file *file)
{
    const kn_scanner *scanner = &file->scanner;
    kn_bytes *text = &state->source->text;
    bool in_code = !file->in_comment;
    file->in_comment = ends_in_comment(scanner->line, scanner->line_end, file->in_comment);
    kn_word name;
    if (in_code && find_included_name(&name, scanner->line))
        return include(state, name);
    kn_bytes_append(text, scanner->line, (size_t)(scanner->line_end - scanner->line));
    kn_bytes_append(text, "\n", 1);
    /* The compiler skips the #line directives of an include in a branch that is not taken, but counts its lines. */
    bool ends_branch = after_directive(scanner->line, "el") || after_directive(scanner->line, "endif");
    if (in_code && ends_branch && file->has_included && !file->in_comment && scanner->line_end[-1] != '\\')
        mark_next_line(state);
    return KILN_OK;
}

static kiln_status expand_all(expansion *state)
{
    for (;;) {
        open_file *file = &state->stack[state->depth - 1];
        if (kn_scanner_next_raw_line(&file->scanner)) {
            KN_TRY(expand_line(state, file));
            continue;
        }
        pop(state);
        if (state->depth == 0)
            break;
        mark_next_line(state);
        /* The include's own line may have opened a comment. */
        if (state->stack[state->depth - 1].in_comment)
            kn_bytes_print(&state->source->text, "/*");
    }
    KN_TRY(kn_bytes_status(&state->source->files));
    return kn_bytes_status(&state->source->text);
}

kiln_status kn_cl_source_expand(kn_cl_source *source, const char *path, const char *name,
                                const char *const *include_dirs)
{
    *source = (kn_cl_source){0};
    expansion state = {.source = source, .include_dirs = include_dirs};
    kiln_status status = push(&state, kn_format("%s", path), kn_format("%s", name));
    if (status == KILN_OK)
        status = expand_all(&state);
    while (state.depth > 0)
        pop(&state);
    return status;
}

void kn_cl_source_release(kn_cl_source *source)
{
    free(source->text.data);
    free(source->files.data);
    *source = (kn_cl_source){0};
}

size_t kn_identifier_length(const char *text)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *text >= '0' && *text <= '9' ? 0 : strspn(text, allowed);
}
