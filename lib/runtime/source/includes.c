/* Only the device's compiler knows which way an #if goes, so every branch is expanded, but for those whose guard is
 * sure to be defined. An include that fails inside a branch becomes an #error there. */
#include "runtime/source/includes.h"

#include "base/file.h"
#include "runtime/preprocessor/file_access.h"
#include "runtime/source/computed_includes.h"
#include "runtime/source/include_search.h"
#include "runtime/source/supplied_headers.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 200, /* This is clang's limit. */
    MAX_FILES = 2048,
    MAX_INCLUDES = 50000,
    MAX_EXPANDED_BYTES = 64 << 20,
    /* A file without a guard may always include itself once, and a few times more while the source is small. */
    MAX_RECURSION = 8,
    RECURSION_BYTES = 128 << 10
};

typedef struct known_file {
    char *path; /* This is NULL for text that is in no file. */
    kn_bytes contents;
    kn_scanner start;
    bool is_guarded;
    char once[32]; /* The macro that stands for the file's #pragma once, or an empty string. */
    unsigned times_open;
} known_file;

typedef struct open_file {
    known_file *file;
    char *path;
    char *name;
    kn_scanner scanner;
    size_t outer_conditionals;
    bool lines_differ; /* Line numbers differ between the file and the expanded text. */
} open_file;

typedef struct expansion {
    kn_expanded_source *source;
    const kn_source_origin *origin;
    kn_include_macros *definitions;
    known_file files[MAX_FILES];
    size_t file_count;
    open_file stack[MAX_DEPTH];
    size_t depth;
    size_t includes;
    size_t pieces_begun;
    kn_pp_branches branches;
    kn_pp_line line;
} expansion;

static open_file *current(expansion *state)
{
    return &state->stack[state->depth - 1];
}

static void mark_next_line(expansion *state)
{
    kn_bytes *text = &state->source->text;
    kn_bytes_print(text, "#line %" PRIu64 " ", current(state)->scanner.line_number + 1);
    kn_pp_print_string(text, current(state)->name);
    kn_bytes_append(text, "\n", 1);
}

static kiln_status learn_file(expansion *state, known_file **learnt, const char *path, const char *text)
{
    if (state->file_count == MAX_FILES)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s takes the source past %d files", path, MAX_FILES);
    known_file *file = *learnt = &state->files[state->file_count++];
    if (text) {
        kn_bytes_append(&file->contents, text, strlen(text));
        KILN_TRY(kn_bytes_status(&file->contents));
    } else {
        KILN_TRY(kn_copy_text(&file->path, path));
        KILN_TRY(kn_file_status(kn_file_read(path, MAX_EXPANDED_BYTES, &file->contents.data, &file->contents.size),
                                "read", path));
        kn_bytes_append(&state->source->files, path, strlen(path) + 1);
    }
    KILN_TRY(kn_scanner_init(&file->start, &file->contents, path));
    bool has_pragma_once = false;
    KILN_TRY(kn_pp_find_guards(&file->is_guarded, &has_pragma_once, file->start));
    if (has_pragma_once)
        snprintf(file->once, sizeof file->once, "KILN_ONCE_%zu", state->file_count);
    return KILN_OK;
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
    *opened = (open_file){.file = file, .scanner = file->start};
    KILN_TRY(kn_copy_text(&opened->path, path));
    KILN_TRY(kn_copy_text(&opened->name, state->origin->name ? name : path));
    opened->scanner.name = opened->path;
    file->times_open++;
    opened->outer_conditionals = kn_pp_branch_depth(&state->branches);
    mark_next_line(state);
    return KILN_OK;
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
    const kn_scanner *position = &state->line.position;
    const char *start = position->at + strcspn(position->at, "\"<\r\n");
    start = *start == '"' || *start == '<' ? start + 1 : position->at;
    kn_set_error("%s:%" PRIu64 ":%td: \"%s\" %s", position->name, position->line_number, start - position->line + 1,
                 name, cause);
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
    kn_bytes_print(text, "#line %" PRIu64 "\n#error ", state->line.position.line_number);
    kn_pp_print_string(text, message.failed ? cause : message.data);
    kn_bytes_append(text, "\n", 1);
    free(message.data);
}

static kiln_status fail_if_reached(expansion *state, const char *name, const char *cause)
{
    if (kn_pp_only_files_are_guarded(&state->branches))
        return fail_with_chain(state, name, cause);
    leave_error(state, name, cause);
    return KILN_OK;
}

static bool may_open_again(const expansion *state, const known_file *file)
{
    return state->depth < MAX_DEPTH &&
           (file->times_open < 2 || *file->once ||
            (file->times_open < MAX_RECURSION && state->source->text.size < RECURSION_BYTES));
}

/* Returns false if the branch's text is to be left out. */
static bool open_branch(expansion *state, const char *macro, bool guards_a_file)
{
    kn_pp_reachability reachability = kn_pp_branch_open(&state->branches, macro, guards_a_file);
    if (reachability == KN_PP_GIVEN_UP)
        leave_error(state, "this", "was hidden by the guards of the headers that include it; include it first");
    return reachability == KN_PP_LIVE;
}

static bool begin_once(expansion *state, const known_file *file)
{
    if (*file->once)
        kn_bytes_print(&state->source->text, "#ifndef %s\n", file->once);
    return !*file->once || open_branch(state, file->once, true);
}

static void end_once(expansion *state, const known_file *file)
{
    if (*file->once) {
        kn_bytes_print(&state->source->text, "#endif\n");
        kn_pp_branch_close(&state->branches);
    }
}

static kiln_status include_found(expansion *state, const char *included, const char *path, const char *name)
{
    known_file *file = NULL;
    KILN_TRY(find_file(state, &file, path));
    if (state->source->text.size > MAX_EXPANDED_BYTES)
        return fail_with_chain(state, included, "takes the source past 64 MiB");
    if (++state->includes > MAX_INCLUDES)
        return fail_with_chain(state, included, "takes the source past 50000 includes");
    bool live = begin_once(state, file);
    if (live && may_open_again(state, file))
        return push(state, file, path, name);
    kiln_status status = live ? fail_if_reached(state, included, "is included without end") : KILN_OK;
    end_once(state, file);
    return status;
}

static kn_include_search search_from(expansion *state, kn_bytes *watched)
{
    const open_file *parent = current(state);
    return (kn_include_search){parent->file->path ? parent->path : NULL, state->origin->include_dirs, watched};
}

static kiln_status include(expansion *state, const char *included)
{
    open_file *parent = current(state);
    parent->lines_differ = true;
    kn_bytes path = {0};
    kn_bytes name = {0};
    const kn_include_search search = search_from(state, NULL);
    kn_include_location found = kn_include_find(&path, &search, included);
    kn_include_print_path(&name, found == KN_INCLUDE_BESIDE ? parent->name : "", included);
    kiln_status status = kn_bytes_status(path.failed ? &path : &name);
    if (status == KILN_OK && found != KN_INCLUDE_NOT_FOUND)
        status = include_found(state, included, path.data, name.data);
    else if (status == KILN_OK &&
             !kn_supplied_header_print(&state->source->text, included, state->origin->driver_headers))
        status = fail_if_reached(state, included, "was not found");
    if (status == KILN_OK && current(state) == parent)
        mark_next_line(state);
    free(path.data);
    free(name.data);
    return status;
}

static kiln_status refuse_line(expansion *state, const char *name, const char *cause)
{
    current(state)->lines_differ = true;
    KILN_TRY(fail_if_reached(state, name, cause));
    mark_next_line(state);
    return KILN_OK;
}

/* NOLINTBEGIN(misc-no-recursion): a computed include may hold another, at most MAX_DEPTH deep. */
static kiln_status expand_down_to(expansion *state, size_t depth);

/* Each file stands in a branch of its own, and the compiler takes the one that its definitions name. */
static kiln_status include_each(expansion *state, const kn_include_targets *targets)
{
    const kn_scanner position = state->line.position;
    size_t depth = state->depth;
    kn_bytes *text = &state->source->text;
    for (size_t i = 0; i < targets->count; i++) {
        kn_bytes_print(text, "#%s %s\n", i > 0 ? "elif" : "if", targets->at[i].condition.data);
        open_branch(state, NULL, false);
        KILN_TRY(include(state, targets->at[i].name));
        KILN_TRY(expand_down_to(state, depth));
        kn_pp_branch_close(&state->branches);
        state->line.position = position;
    }
    return KILN_OK;
}

/* A single target comes after its test and not inside it, so that what its guards define stays known. */
static kiln_status include_targets(expansion *state, const kn_include_targets *targets, const char *written)
{
    kn_bytes *text = &state->source->text;
    if (targets->count == 1)
        kn_bytes_print(text, "#if %s\n", targets->at[0].condition.data);
    else
        KILN_TRY(include_each(state, targets));
    kn_bytes_print(text, "#else\n");
    mark_next_line(state);
    leave_error(state, written,
                "does not name the file that it did when the includes were expanded; give the expansion and the build "
                "the same defines");
    kn_bytes_print(text, "#endif\n");
    if (targets->count == 1)
        return include(state, targets->at[0].name);
    mark_next_line(state);
    return KILN_OK;
}

static kiln_status include_computed(expansion *state, const char *code)
{
    char *written = NULL;
    KILN_TRY(kn_copy_text(&written, code));
    kn_include_targets targets;
    const char *fault = kn_include_targets_find(&targets, state->definitions, written, &state->branches);
    kiln_status status = fault ? refuse_line(state, written, fault) : include_targets(state, &targets, written);
    kn_include_targets_release(&targets);
    free(written);
    return status;
}

/* Leaves the scanner before the line that ends the branch. */
static void skip_branch(expansion *state)
{
    open_file *opened = current(state);
    kn_pp_line *line = &state->line;
    opened->lines_differ = true;
    size_t depth = 0;
    for (kn_scanner ahead = opened->scanner; kn_pp_line_read(line, &ahead); opened->scanner = ahead) {
        bool ends = kn_pp_directive(line, "endif") != NULL;
        if (depth == 0 && (ends || kn_pp_starts_next_branch(line)))
            break;
        depth = depth + kn_pp_opens_conditional(line) - ends;
    }
}

static kiln_status expand_line(expansion *state)
{
    kn_pp_line *line = &state->line;
    kn_pp_branches *branches = &state->branches;
    open_file *opened = current(state);
    const char *operand = kn_pp_directive(line, "include");
    const char *included = kn_include_cut_name(line, operand);
    if (operand)
        return included ? include(state, included) : include_computed(state, operand);
    if (kn_pp_file_directive(line))
        return refuse_line(state, kn_pp_file_directive(line), "is not OpenCL C, and is not expanded; use #include");
    if (kn_pp_is_pragma_once(line)) {
        kn_bytes_print(&state->source->text, "#define %s\n", opened->file->once);
        kn_pp_note_define(branches, opened->file->once);
        kn_pp_note_likely(branches, opened->file->once, opened->outer_conditionals);
        return KILN_OK;
    }
    if (kn_pp_directive(line, "define"))
        kn_pp_note_define(branches, kn_pp_directive(line, "define"));
    if (kn_pp_directive(line, "undef"))
        kn_pp_note_undef(branches, kn_pp_directive(line, "undef"));
    const kn_include_search search = search_from(state, &state->source->watched);
    if ((kn_pp_directive(line, "if") || kn_pp_directive(line, "elif")) && strstr(line->code.data, "__has_include"))
        KILN_TRY(kn_answer_has_include(&state->source->text, line, &search));
    else
        kn_bytes_append(&state->source->text, line->text.data, line->text.size);
    if (kn_include_macros_follow(state->definitions, &state->source->text, line, branches)) {
        opened->lines_differ = true;
        mark_next_line(state);
    }

    bool inside = kn_pp_branch_depth(branches) > opened->outer_conditionals;
    bool starts_next = inside && kn_pp_starts_next_branch(line);
    if (starts_next || (inside && kn_pp_directive(line, "endif"))) {
        kn_pp_branch_close(branches);
        /* The compiler skips the #line directives in a branch that is not taken, but counts its lines. */
        if (opened->lines_differ)
            mark_next_line(state);
    }
    if ((starts_next || kn_pp_opens_conditional(line)) &&
        !open_branch(state, kn_pp_tested_macro(line), !inside && opened->file->is_guarded))
        skip_branch(state);
    return kn_pp_branches_status(branches);
}

static void end_file(expansion *state)
{
    end_once(state, current(state)->file);
    pop(state);
    if (state->depth > 0)
        mark_next_line(state);
}

/* If the first file's next line starts in a later piece, the file takes on that piece's name and line numbers. */
static kiln_status follow_pieces(expansion *state)
{
    const kn_source_origin *origin = state->origin;
    open_file *first = &state->stack[0];
    const char *text = first->file->contents.data;
    size_t begun = state->pieces_begun;
    while (begun < origin->piece_count && text + origin->piece_starts[begun] <= first->scanner.next_line)
        begun++;
    if (state->depth > 1 || begun == state->pieces_begun)
        return KILN_OK;
    state->pieces_begun = begun;
    kn_scanner piece = {.next_line = text + origin->piece_starts[begun - 1], .end = first->scanner.end};
    while (piece.next_line < first->scanner.next_line)
        kn_scanner_next_raw_line(&piece);
    free(first->path);
    free(first->name);
    first->scanner.name = first->path = kn_format("%s[%zu]", origin->name, begun - 1);
    first->name = kn_format("%s[%zu]", origin->name, begun - 1);
    if (!first->path || !first->name)
        return KILN_ERR_OUT_OF_MEMORY;
    first->scanner.line_number = piece.line_number;
    first->lines_differ = true;
    mark_next_line(state);
    return KILN_OK;
}

static kiln_status expand_down_to(expansion *state, size_t depth)
{
    while (state->depth > depth) {
        KILN_TRY(follow_pieces(state));
        if (kn_pp_line_read(&state->line, &current(state)->scanner))
            KILN_TRY(expand_line(state));
        else
            end_file(state);
    }
    return KILN_OK;
}
/* NOLINTEND(misc-no-recursion) */

static kiln_status expand_all(expansion *state)
{
    const kn_source_origin *origin = state->origin;
    const char *path = origin->text ? origin->name : origin->path;
    known_file *first = NULL;
    KILN_TRY(kn_include_macros_start(state->definitions, origin->defines));
    KILN_TRY(learn_file(state, &first, path, origin->text));
    begin_once(state, first);
    KILN_TRY(push(state, first, path, origin->name));
    KILN_TRY(expand_down_to(state, 0));
    KILN_TRY(kn_pp_line_release(&state->line));
    KILN_TRY(kn_pp_branches_status(&state->branches));
    KILN_TRY(kn_bytes_status(&state->source->files));
    KILN_TRY(kn_bytes_status(&state->source->watched));
    return kn_bytes_status(&state->source->text);
}

static kiln_status run_pass(kn_expanded_source *source, const kn_source_origin *origin, kn_include_macros *definitions)
{
    expansion *state = NULL;
    KILN_TRY(KN_NEW(state, 1));
    state->source = source;
    state->origin = origin;
    state->definitions = definitions;
    kiln_status status = expand_all(state);
    while (state->depth > 0)
        pop(state);
    for (known_file *file = state->files; file < state->files + state->file_count; file++) {
        free(file->path);
        free(file->contents.data);
    }
    kn_pp_line_release(&state->line);
    kn_pp_branches_release(&state->branches);
    free(state);
    return status;
}

kiln_status kn_source_expand(kn_expanded_source *source, const kn_source_origin *origin)
{
    *source = (kn_expanded_source){0};
    KILN_TRY(kn_driver_headers_check(origin->driver_headers));
    kn_include_macros definitions = {0};
    kiln_status status = run_pass(source, origin, &definitions);
    while (status == KILN_OK && definitions.needs_another_pass) {
        kn_expanded_source_release(source);
        status = run_pass(source, origin, &definitions);
    }
    KILN_TRY(kn_pp_symbols_release(&definitions.symbols));
    return status;
}

void kn_expanded_source_release(kn_expanded_source *source)
{
    free(source->text.data);
    free(source->files.data);
    free(source->watched.data);
    *source = (kn_expanded_source){0};
}
