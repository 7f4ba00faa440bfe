#include "runtime/preprocessor/preprocessor.h"

#include "base/arith.h"
#include "runtime/preprocessor/lines.h"
#include "runtime/preprocessor/predefined.h"

#include <string.h>

enum {
    MAX_CONFIGURATIONS = 1024,
    /* One configuration may take this many steps of expansion for each token of the text, up to a limit on memory. */
    STEPS_PER_TOKEN = 256,
    MAX_STEPS = 1 << 24,
    MAX_WORK = 1 << 26 /* No further configuration starts after this many steps in all. */
};

typedef struct text_line {
    kn_pp_line_kind kind;
    size_t first; /* This is the index in `written` of what follows the directive's name. */
    size_t count;
    kn_pp_macro *macro;
} text_line;

/* Each open conditional has one of these in `branches`, as a byte. */
enum {
    TAKING,
    SEEKING, /* No branch has been taken so far. */
    DONE     /* An earlier branch was taken, or the whole conditional is skipped. */
};

static void add_line(kn_preprocessor *state, const kn_pp_line *line)
{
    const char *code = NULL;
    text_line added = {.kind = kn_pp_line_classify(line, &code), .first = kn_pp_tokens_of(&state->written).count};
    kn_pp_tokenize(&state->written, &state->symbols, code);
    added.count = kn_pp_tokens_of(&state->written).count - added.first;
    if (added.kind == KN_PP_DEFINE || added.kind == KN_PP_UNDEF)
        added.macro = kn_pp_macro_parse(&state->symbols, code, added.kind == KN_PP_DEFINE);
    state->gave_up |= strstr(code, "pop_macro") != NULL;
    kn_bytes_append(&state->lines, &added, sizeof added);
}

void kn_preprocessor_init(kn_preprocessor *preprocessor, const char *text, size_t length)
{
    *preprocessor = (kn_preprocessor){0};
    kn_bytes copy = {0};
    kn_pp_line line = {0};
    kn_scanner scanner = kn_pp_scan(&copy, text, length);
    while (kn_pp_line_read(&line, &scanner))
        if (line.code.size > 0)
            add_line(preprocessor, &line);
    preprocessor->symbols.failed |= kn_pp_line_release(&line) != KILN_OK || copy.failed || preprocessor->lines.failed;
    free(copy.data);
}

/* Appends 1 or 0 for whether the name is defined. If only the compiler knows, it appends a name that no evaluation
 * knows either, and that differs for each name asked about. */
static void append_whether_defined(kn_bytes *out, kn_pp_symbols *symbols, const kn_pp_symbol *name)
{
    kn_pp_name_kind kind = kn_pp_kind_of_name(name->text);
    kn_bytes code = {0};
    if (name->macro || kind == KN_PP_OWN_NAME || kind == KN_PP_VERSION_NAME)
        kn_bytes_print(&code, " %d", name->macro ? name->macro->is_defined : kind == KN_PP_VERSION_NAME);
    else
        kn_bytes_print(&code, " __is_%s_defined", name->text);
    symbols->failed |= code.failed;
    kn_pp_tokenize(out, symbols, code.failed ? "" : code.data);
    free(code.data);
}

static void replace_defined(kn_bytes *out, kn_pp_symbols *symbols, kn_pp_tokens tokens)
{
    for (size_t i = 0; i < tokens.count; i++) {
        size_t parentheses = kn_pp_token_is(tokens, i + 1, "(");
        if (kn_pp_token_is(tokens, i, "defined") && i + 1 + parentheses < tokens.count) {
            append_whether_defined(out, symbols, tokens.at[i + 1 + parentheses].symbol);
            i += 1 + 2 * parentheses;
        } else {
            kn_bytes_append(out, &tokens.at[i], sizeof *tokens.at);
        }
    }
}

/* Conditions that expand to the same text go the same way. */
static bool decide(kn_preprocessor *state, kn_pp_tokens expanded)
{
    int64_t value = 0;
    if (kn_pp_evaluate(&value, expanded))
        return value != 0;
    kn_bytes text = {0};
    kn_pp_tokens_print(&text, expanded);
    kn_pp_symbol *question = kn_pp_intern(&state->symbols, text.data, text.size);
    state->symbols.failed |= text.failed;
    free(text.data);
    return kn_pp_assume(&state->assumptions, question, 2) != 0;
}

static bool is_true(kn_preprocessor *state, kn_pp_line_kind kind, kn_pp_tokens tokens)
{
    if (kind == KN_PP_ELSE)
        return true;
    kn_bytes plain = {0};
    kn_bytes expanded = {0};
    if (kind == KN_PP_IF || kind == KN_PP_ELIF)
        replace_defined(&plain, &state->symbols, tokens);
    else if (tokens.count > 0)
        append_whether_defined(&plain, &state->symbols, tokens.at[0].symbol);
    state->symbols.failed |= plain.failed;
    kn_pp_expand(&expanded, &state->expander, kn_pp_tokens_of(&plain));
    bool result = decide(state, kn_pp_tokens_of(&expanded)) != (kind == KN_PP_IFNDEF || kind == KN_PP_ELIFNDEF);
    free(plain.data);
    free(expanded.data);
    return result;
}

static bool is_taking(const kn_preprocessor *state)
{
    return state->branches.size == 0 || state->branches.data[state->branches.size - 1] == TAKING;
}

static void follow_conditional(kn_preprocessor *state, kn_pp_line_kind kind, kn_pp_tokens tokens)
{
    kn_bytes *branches = &state->branches;
    if (kind < KN_PP_ELIF)
        kn_bytes_append(branches, &(char){is_taking(state) ? SEEKING : DONE}, 1);
    state->gave_up |= branches->size == 0;
    if (state->gave_up)
        return;
    char *innermost = &branches->data[branches->size - 1];
    if (kind == KN_PP_ENDIF)
        branches->size--;
    else if (*innermost != SEEKING)
        *innermost = DONE;
    else if (is_true(state, kind, tokens))
        *innermost = TAKING;
}

/* Code is gathered until a definition changes, since a macro's arguments may span lines. */
static void expand_code(kn_preprocessor *state)
{
    kn_pp_expand(&state->output, &state->expander, kn_pp_tokens_of(&state->unexpanded));
    state->unexpanded.size = 0;
}

/* Returns false if it reaches an #error. */
static bool read_lines(kn_preprocessor *state)
{
    const text_line *lines = (const void *)state->lines.data;
    for (size_t i = 0; i < state->lines.size / sizeof *lines && !state->gave_up; i++) {
        const text_line *line = &lines[i];
        const kn_pp_tokens tokens = {line->count ? kn_pp_tokens_of(&state->written).at + line->first : NULL,
                                     line->count};
        if (line->kind >= KN_PP_IF) {
            follow_conditional(state, line->kind, tokens);
        } else if (!is_taking(state)) {
            continue;
        } else if (line->kind == KN_PP_ERROR) {
            return false;
        } else if (line->kind == KN_PP_CODE) {
            kn_bytes_append(&state->unexpanded, tokens.at, tokens.count * sizeof *tokens.at);
        } else if (line->macro) {
            expand_code(state);
            line->macro->name->macro = line->macro;
        }
    }
    expand_code(state);
    return true;
}

bool kn_preprocessor_next(kn_preprocessor *state)
{
    size_t written = kn_pp_tokens_of(&state->written).count;
    size_t steps = (size_t)KN_MIN(((uint64_t)written + 1) * STEPS_PER_TOKEN, MAX_STEPS);
    bool builds = false;
    while (!builds && !state->gave_up && (state->configurations == 0 || kn_pp_assumptions_next(&state->assumptions))) {
        state->gave_up = ++state->configurations > MAX_CONFIGURATIONS || state->work > MAX_WORK;
        state->expander = (kn_pp_expander){.symbols = &state->symbols, .budget = steps};
        state->output.size = state->branches.size = state->unexpanded.size = 0;
        kn_pp_symbols_forget_macros(&state->symbols);
        builds = read_lines(state);
        state->work += written + steps - state->expander.budget;
        state->symbols.failed |= state->branches.failed || state->unexpanded.failed;
        state->gave_up |= state->expander.gave_up || state->assumptions.overflowed || state->symbols.failed;
    }
    return builds && !state->gave_up;
}

kiln_status kn_preprocessor_release(kn_preprocessor *preprocessor)
{
    free(preprocessor->written.data);
    free(preprocessor->output.data);
    free(preprocessor->lines.data);
    free(preprocessor->branches.data);
    free(preprocessor->unexpanded.data);
    return kn_pp_symbols_release(&preprocessor->symbols);
}
