/* Only the device's compiler knows which way an #if goes, so every branch is expanded. An include that fails inside a
 * branch becomes an #error there, and a guarded header is left out only where its guard is sure to be defined. */
#include "formats/cl_source.h"

#include "base/arith.h"
#include "base/file.h"
#include "formats/cl_lines.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 200, /* clang's */
    MAX_FILES = 2048,
    MAX_EXPANDED_BYTES = 64 << 20,
    MAX_SPARE_COPIES = 3, /* of a header, against the chance that another header's guard hid an earlier one */
    /* A file without a guard may always include itself once, and a few times more while the source is small. */
    MAX_RECURSION = 8,
    RECURSION_BYTES = 128 << 10
};

#define NOWHERE SIZE_MAX

typedef struct known_file {
    char *path; /* NULL for text that is in no file */
    kn_bytes contents;
    kn_scanner start;
    char *guard;
    bool guard_is_ours; /* it stands for #pragma once */
    unsigned copies;
    unsigned times_open;
    /* While this many conditionals stay open, the file has been included: surely, and if guards are no obstacle. */
    size_t sure_within;
    size_t likely_within;
} known_file;

typedef struct open_file {
    known_file *file;
    char *path;
    char *name;
    kn_scanner scanner;
    size_t outer_conditionals;
    bool has_included;
} open_file;

typedef struct expansion {
    kn_cl_source *source;
    const kn_cl_origin *origin;
    known_file files[MAX_FILES];
    size_t file_count;
    open_file stack[MAX_DEPTH];
    size_t depth;
    kn_bytes conditionals; /* a byte for each that is open, which says whether it is a guard */
    kn_cl_line line;
} expansion;

static open_file *current(expansion *state)
{
    return &state->stack[state->depth - 1];
}

static void mark_next_line(expansion *state)
{
    kn_bytes *text = &state->source->text;
    kn_bytes_print(text, "#line %" PRIu64 " ", current(state)->scanner.line_number + 1);
    kn_cl_print_string(text, current(state)->name);
    kn_bytes_append(text, "\n", 1);
}

static void open_conditional(expansion *state, bool is_guard)
{
    kn_bytes_append(&state->conditionals, &(char){(char)is_guard}, 1);
}

static void close_conditional(expansion *state)
{
    size_t open = state->conditionals.size--;
    bool was_guard = state->conditionals.data[open - 1];
    for (known_file *file = state->files; file < state->files + state->file_count; file++) {
        if (file->sure_within == open)
            file->sure_within = NOWHERE;
        if (file->likely_within == open)
            file->likely_within = was_guard ? open - 1 : NOWHERE;
    }
}

static kiln_status learn_file(expansion *state, known_file **learnt, const char *path, const char *text)
{
    if (state->file_count == MAX_FILES)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s takes the source past %d files", path, MAX_FILES);
    known_file *file = *learnt = &state->files[state->file_count++];
    file->sure_within = file->likely_within = NOWHERE;
    if (text) {
        kn_bytes_append(&file->contents, text, strlen(text));
        KN_TRY(kn_bytes_status(&file->contents));
    } else {
        file->path = kn_format("%s", path);
        if (!file->path)
            return KILN_ERR_OUT_OF_MEMORY;
        KN_TRY(kn_file_status(kn_file_read(path, MAX_EXPANDED_BYTES, &file->contents.data, &file->contents.size),
                              "read", path));
        kn_bytes_append(&state->source->files, path, strlen(path) + 1);
    }
    KN_TRY(kn_scanner_init(&file->start, &file->contents, path));
    KN_TRY(kn_cl_find_guard(&file->guard, &file->guard_is_ours, file->start));
    if (!file->guard_is_ours)
        return KILN_OK;
    free(file->guard);
    file->guard = kn_format("KILN_ONCE_%zu", state->file_count);
    return file->guard ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static kiln_status find_file(expansion *state, known_file **found, const char *path)
{
    for (*found = state->files; *found < state->files + state->file_count; ++*found)
        if ((*found)->path && kn_file_is_same((*found)->path, path))
            return KILN_OK;
    return learn_file(state, found, path, NULL);
}

static kiln_status push(expansion *state, known_file *file, const char *path, const char *name)
{
    open_file *opened = &state->stack[state->depth++];
    *opened = (open_file){.file = file,
                          .path = kn_format("%s", path),
                          .name = kn_format("%s", state->origin->name ? name : path),
                          .scanner = file->start};
    if (!opened->path || !opened->name)
        return KILN_ERR_OUT_OF_MEMORY;
    opened->scanner.name = opened->path;
    file->copies++;
    file->times_open++;
    file->sure_within = KN_MIN(file->sure_within, state->conditionals.size);
    file->likely_within = KN_MIN(file->likely_within, state->conditionals.size);
    if (file->guard_is_ours) {
        kn_bytes_print(&state->source->text, "#ifndef %s\n#define %s\n", file->guard, file->guard);
        open_conditional(state, true);
    }
    opened->outer_conditionals = state->conditionals.size;
    mark_next_line(state);
    return kn_bytes_status(&state->conditionals);
}

static void pop(expansion *state)
{
    open_file *closed = &state->stack[--state->depth];
    closed->file->times_open--;
    free(closed->path);
    free(closed->name);
}

static kiln_status fail_with_chain(expansion *state, const char *name, const char *cause)
{
    const kn_scanner *place = &state->line.place;
    const char *start = place->at + strcspn(place->at, "\"<\r\n");
    kn_set_error("%s:%" PRIu64 ":%td: \"%s\" %s", place->name, place->line_number, start - place->line + 2, name,
                 cause);
    for (size_t i = state->depth - 1; i-- > 0;)
        kn_set_error("%s\n  included from %s:%" PRIu64, kiln_last_error(), state->stack[i].path,
                     state->stack[i].scanner.line_number);
    return KILN_ERR_BAD_FORMAT;
}

/* The message has no folder in it, since it is part of the program's key. */
static void leave_error(expansion *state, const char *name, const char *cause)
{
    kn_bytes message = {0};
    kn_bytes_print(&message, "%s %s", name, cause);
    for (size_t i = state->depth; i-- > 0;)
        kn_bytes_print(&message, "; included from %s:%" PRIu64, kn_path_name(state->stack[i].path),
                       state->stack[i].scanner.line_number);
    kn_bytes *text = &state->source->text;
    kn_bytes_print(text, "#line %" PRIu64 "\n#error ", state->line.place.line_number);
    kn_cl_print_string(text, message.failed ? cause : message.data);
    kn_bytes_append(text, "\n", 1);
    free(message.data);
}

static kiln_status fail_if_reached(expansion *state, const char *name, const char *cause)
{
    if (state->conditionals.size == 0 || !memchr(state->conditionals.data, false, state->conditionals.size))
        return fail_with_chain(state, name, cause);
    leave_error(state, name, cause);
    return KILN_OK;
}

static bool may_open_again(const expansion *state, const known_file *file)
{
    return state->depth < MAX_DEPTH &&
           (file->times_open < 2 || (file->times_open < MAX_RECURSION && state->source->text.size < RECURSION_BYTES));
}

static kiln_status include_found(expansion *state, const char *included, const char *path, const char *name)
{
    known_file *file = NULL;
    KN_TRY(find_file(state, &file, path));
    if (file->guard && file->sure_within != NOWHERE)
        return KILN_OK;
    if (file->guard && file->likely_within != NOWHERE && file->copies >= MAX_SPARE_COPIES) {
        kn_bytes_print(&state->source->text, "#ifndef %s\n", file->guard);
        leave_error(state, included, "was hidden by the guards of the headers that include it; include it first");
        kn_bytes_print(&state->source->text, "#endif\n");
        return KILN_OK;
    }
    if (!may_open_again(state, file))
        return fail_if_reached(state, included, "is included without end");
    if (state->source->text.size > MAX_EXPANDED_BYTES)
        return fail_with_chain(state, included, "takes the source past 64 MiB");
    return push(state, file, path, name);
}

static bool is_file(const kn_bytes *path)
{
    uint64_t size = 0;
    return !path->failed && kn_file_size(path->data, &size) == 0;
}

static void print_beside(kn_bytes *out, const char *neighbour, const char *name)
{
    kn_bytes_print(out, "%.*s%s", kn_path_is_absolute(name) ? 0 : (int)(kn_path_name(neighbour) - neighbour), neighbour,
                   name);
}

static kiln_status include(expansion *state, const char *included)
{
    open_file *parent = current(state);
    parent->has_included = true;
    kn_bytes path = {0};
    kn_bytes name = {0};
    print_beside(&path, parent->path, included);
    bool found = (parent->file->path || kn_path_is_absolute(included)) && is_file(&path);
    print_beside(&name, found ? parent->name : "", included);
    for (const char *const *dir = state->origin->include_dirs; !found && dir && *dir; dir++) {
        path.size = 0;
        kn_bytes_print(&path, "%s/%s", *dir, included);
        found = is_file(&path);
    }
    kiln_status status = kn_bytes_status(path.failed ? &path : &name);
    if (status == KILN_OK)
        status = found ? include_found(state, included, path.data, name.data)
                       : fail_if_reached(state, included, "was not found");
    if (status == KILN_OK && current(state) == parent)
        mark_next_line(state);
    free(path.data);
    free(name.data);
    return status;
}

/* Cuts the name out of the line. An include that a macro names is left to the compiler. */
static const char *included_name(kn_cl_line *line)
{
    const char *operand = kn_cl_directive(line, "include");
    if (!operand || (*operand != '"' && *operand != '<'))
        return NULL;
    char *name = line->code.data + (operand - line->code.data) + 1;
    char *end = strchr(name, *operand == '"' ? '"' : '>');
    if (end)
        *end = '\0';
    return end ? name : NULL;
}

static void forget_guard(expansion *state, const char *macro)
{
    size_t length = kn_identifier_length(macro);
    for (known_file *file = state->files; file < state->files + state->file_count; file++)
        if (file->guard && strlen(file->guard) == length && strncmp(file->guard, macro, length) == 0)
            file->sure_within = file->likely_within = NOWHERE;
}

static kiln_status expand_line(expansion *state)
{
    kn_cl_line *line = &state->line;
    const open_file *opened = current(state);
    const char *included = included_name(line);
    if (included)
        return include(state, included);
    if (kn_cl_is_pragma_once(line) && opened->file->guard_is_ours) {
        mark_next_line(state);
        return KILN_OK;
    }
    kn_bytes_append(&state->source->text, line->text.data, line->text.size);
    if (kn_cl_directive(line, "undef"))
        forget_guard(state, kn_cl_directive(line, "undef"));

    bool inside = state->conditionals.size > opened->outer_conditionals;
    bool ends_branch = inside && (kn_cl_starts_next_branch(line) || kn_cl_directive(line, "endif"));
    if (ends_branch)
        close_conditional(state);
    if (kn_cl_opens_conditional(line) || (ends_branch && kn_cl_starts_next_branch(line)))
        open_conditional(state, !inside && opened->file->guard && !opened->file->guard_is_ours);
    /* The compiler skips the #line directives of an include in a branch that is not taken, but counts its lines. */
    if (ends_branch && opened->has_included)
        mark_next_line(state);
    return kn_bytes_status(&state->conditionals);
}

static void end_file(expansion *state)
{
    if (current(state)->file->guard_is_ours) {
        kn_bytes_print(&state->source->text, "#endif\n");
        close_conditional(state);
    }
    pop(state);
    if (state->depth > 0)
        mark_next_line(state);
}

static kiln_status expand_all(expansion *state)
{
    const kn_cl_origin *origin = state->origin;
    const char *path = origin->text ? origin->name : origin->path;
    known_file *first = NULL;
    KN_TRY(learn_file(state, &first, path, origin->text));
    KN_TRY(push(state, first, path, origin->name));
    while (state->depth > 0) {
        if (kn_cl_line_read(&state->line, &current(state)->scanner))
            KN_TRY(expand_line(state));
        else
            end_file(state);
    }
    KN_TRY(kn_cl_line_release(&state->line));
    KN_TRY(kn_bytes_status(&state->source->files));
    return kn_bytes_status(&state->source->text);
}

kiln_status kn_cl_source_expand(kn_cl_source *source, const kn_cl_origin *origin)
{
    *source = (kn_cl_source){0};
    expansion *state = NULL;
    KN_TRY(KN_NEW(state, 1));
    state->source = source;
    state->origin = origin;
    kiln_status status = expand_all(state);
    while (state->depth > 0)
        pop(state);
    for (known_file *file = state->files; file < state->files + state->file_count; file++) {
        free(file->path);
        free(file->contents.data);
        free(file->guard);
    }
    kn_cl_line_release(&state->line);
    free(state->conditionals.data);
    free(state);
    return status;
}

void kn_cl_source_release(kn_cl_source *source)
{
    free(source->text.data);
    free(source->files.data);
    *source = (kn_cl_source){0};
}
