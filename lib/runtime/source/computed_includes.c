#include "runtime/source/computed_includes.h"

#include "runtime/preprocessor/assumptions.h"
#include "runtime/preprocessor/defines.h"
#include "runtime/preprocessor/macros.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAMES_A_FILE = 1,       /* This is the note of a symbol that a computed include has depended on. */
    NAME_BUDGET = 1 << 15,  /* One name may take this many steps to expand. */
    SOURCE_BUDGET = 1 << 24 /* All of a source's names together may take this many. */
};

typedef struct search {
    kn_include_macros *definitions;
    const kn_pp_branches *branches;
    kn_pp_assumptions assumptions;
} search;

/* A definition hides the earlier ones of its own branch and of the branches within that, which have later numbers. */
static void add(kn_pp_macro *macro, const char *code, size_t branch)
{
    macro->fingerprint = macro->is_defined ? kn_pp_fingerprint(code) : 0;
    macro->branch = branch;
    macro->earlier = macro->name->macro;
    while (macro->earlier && macro->earlier->branch >= branch)
        macro->earlier = macro->earlier->earlier;
    macro->name->macro = macro;
}

kiln_status kn_include_macros_start(kn_include_macros *definitions, const char *const *defines)
{
    *definitions = (kn_include_macros){.symbols = definitions->symbols};
    kn_pp_symbols_forget_macros(&definitions->symbols);
    for (; defines && *defines; defines++) {
        KILN_TRY(kn_pp_define_check("read source", *defines, strlen(*defines)));
        kn_bytes code = {0};
        kn_pp_define_print(&code, *defines, strlen(*defines), ' ');
        kn_pp_macro *macro = code.failed ? NULL : kn_pp_macro_parse(&definitions->symbols, code.data, true);
        if (macro) {
            macro->is_given = true;
            add(macro, code.data, 0);
        }
        free(code.data);
        KILN_TRY(kn_bytes_status(&code));
    }
    return KILN_OK;
}

bool kn_include_macros_follow(kn_include_macros *definitions, kn_bytes *text, const kn_pp_line *line,
                              const kn_pp_branches *branches)
{
    definitions->has_popped |= line->code.size > 0 && strstr(line->code.data, "pop_macro");
    const char *defined = kn_pp_directive(line, "define");
    const char *code = defined ? defined : kn_pp_directive(line, "undef");
    kn_pp_macro *macro = code ? kn_pp_macro_parse(&definitions->symbols, code, defined != NULL) : NULL;
    if (!macro)
        return false;
    add(macro, code, kn_pp_branch_number(branches));
    if (macro->name->note != NAMES_A_FILE)
        return false;
    kn_bytes_print(text, "#undef " KN_PP_FINGERPRINT_PREFIX "%s\n", macro->name->text);
    if (defined)
        kn_pp_fingerprint_print(text, code);
    return true;
}

/* Lists the different definitions that a name may have here, the latest first. NULL stands for none. */
static size_t list_definitions(const kn_pp_macro *found[KN_MAX_INCLUDE_TARGETS], search *state,
                               const kn_pp_symbol *name)
{
    size_t count = 0;
    for (const kn_pp_macro *macro = name->macro;; macro = macro->earlier) {
        const kn_pp_macro *meant = macro && macro->is_defined ? macro : NULL;
        size_t i = 0;
        while (i < count && (found[i] ? found[i]->fingerprint : 0) != (meant ? meant->fingerprint : 0))
            i++;
        state->assumptions.overflowed |= i == KN_MAX_INCLUDE_TARGETS || ++state->definitions->work > SOURCE_BUDGET;
        if (i < KN_MAX_INCLUDE_TARGETS)
            found[i] = meant;
        count += i == count && i < KN_MAX_INCLUDE_TARGETS;
        if (!macro || state->assumptions.overflowed || kn_pp_branch_is_open(state->branches, macro->branch))
            return count;
    }
}

static const kn_pp_macro *choose_definition(void *user, kn_pp_symbol *name)
{
    search *state = user;
    const kn_pp_macro *found[KN_MAX_INCLUDE_TARGETS];
    size_t count = list_definitions(found, state, name);
    state->definitions->needs_another_pass |= name->note != NAMES_A_FILE && name->macro && !name->macro->is_given;
    name->note = NAMES_A_FILE;
    size_t index = kn_pp_assume(&state->assumptions, name, count);
    return index < count ? found[index] : NULL;
}

/* A build need not repeat a define that the expansion was given. */
static void print_condition(kn_bytes *out, search *state)
{
    for (size_t i = 0; i < state->assumptions.count; i++) {
        kn_pp_symbol *name = state->assumptions.made[i].question;
        const kn_pp_macro *macro = choose_definition(state, name);
        kn_bytes_print(out, "%s", i > 0 ? " && " : out->size > 0 ? " || " : "");
        if (!macro)
            kn_bytes_print(out, "!defined(" KN_PP_FINGERPRINT_PREFIX "%s)", name->text);
        else if (macro->is_given)
            kn_bytes_print(out, "(!defined(%s) || " KN_PP_FINGERPRINT_PREFIX "%s == 0x%" PRIx64 ")", name->text,
                           name->text, macro->fingerprint);
        else
            kn_bytes_print(out, KN_PP_FINGERPRINT_PREFIX "%s == 0x%" PRIx64, name->text, macro->fingerprint);
    }
}

/* Tokens that are no name in quotes or brackets add nothing. */
static void add_target(kn_include_targets *targets, search *state, kn_pp_tokens tokens)
{
    kn_bytes text = {0};
    kn_pp_tokens_print(&text, tokens);
    bool *failed = &state->definitions->symbols.failed;
    *failed |= text.failed;
    const char *end = *failed || text.size == 0 ? NULL : strchr(text.data + 1, *text.data == '<' ? '>' : '"');
    if (end && !end[1] && strchr("\"<", *text.data)) {
        memmove(text.data, text.data + 1, text.size - 2);
        text.data[text.size - 2] = '\0';
        kn_include_target *target = targets->at;
        while (target < targets->at + targets->count && strcmp(target->name, text.data) != 0)
            target++;
        if (target == targets->at + targets->count) {
            targets->at[targets->count++] = (kn_include_target){.name = text.data};
            text.data = NULL;
        }
        print_condition(&target->condition, state);
        *failed |= target->condition.failed;
    }
    free(text.data);
}

/* Returns false if a limit was reached. */
static bool try_combinations(kn_include_targets *targets, search *state, kn_pp_tokens written)
{
    kn_include_macros *definitions = state->definitions;
    for (size_t tried = 0; tried < KN_MAX_INCLUDE_TARGETS && definitions->work <= SOURCE_BUDGET; tried++) {
        kn_pp_expander expander = {&definitions->symbols, choose_definition, state, NAME_BUDGET, false};
        kn_bytes expanded = {0};
        kn_pp_expand(&expanded, &expander, written);
        definitions->work += NAME_BUDGET - expander.budget;
        if (!expander.gave_up && state->assumptions.count > 0)
            add_target(targets, state, kn_pp_tokens_of(&expanded));
        free(expanded.data);
        if (expander.budget == 0 || state->assumptions.overflowed)
            return false;
        if (!kn_pp_assumptions_next(&state->assumptions))
            return true;
    }
    return false;
}

const char *kn_include_targets_find(kn_include_targets *targets, kn_include_macros *definitions, const char *code,
                                    const kn_pp_branches *branches)
{
    targets->count = 0;
    if (definitions->has_popped)
        return "comes after a #pragma pop_macro, so the file that it names is not known";
    kn_bytes written = {0};
    kn_pp_tokenize(&written, &definitions->symbols, code);
    bool whole = try_combinations(targets, &(search){.definitions = definitions, .branches = branches},
                                  kn_pp_tokens_of(&written));
    free(written.data);
    if (!whole || definitions->symbols.failed)
        return "has too many or too long definitions for its file to be found";
    return targets->count > 0 ? NULL
                              : "does not expand to a file's name; give its macros to kiln-embed or kiln compile "
                                "with -D, or in kiln_source_params";
}

void kn_include_targets_release(kn_include_targets *targets)
{
    for (size_t i = 0; i < targets->count; i++) {
        free(targets->at[i].name);
        free(targets->at[i].condition.data);
    }
}
