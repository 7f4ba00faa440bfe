/* Finding whether a kernel's work-items can run one after another, in a loop that gives them their ids. */
#include "runtime/source/analyses.h"

#include "base/arith.h"
#include "runtime/source/call_graph.h"

#include <string.h>

/* A name that contains one of these concerns a work-group or a sub-group, or could tell a loop from a launch. */
static const char *const group_words[] = {"barrier",    "get_local_", "get_enqueued_", "get_group_id", "get_num_groups",
                                          "work_group", "sub_group",  "wait_group",    "enqueue_",     "_linear_id",
                                          "__spirv_",   "__func",     "_FUNCTION__",   "__asm",        "kiln_"};

/* A loop replaces these with its own variables, which only the kernel's body can see. */
static const char *const range_words[] = {"get_global_id", "get_global_size", "get_global_offset", "get_work_dim"};

typedef struct search {
    const kn_pp_symbol *kernel;
    bool found;
} search;

static bool has_word(const char *name, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

static void visit_definition(void *user, kn_pp_tokens tokens, kn_pp_symbol *name)
{
    search *state = user;
    for (size_t i = 0; i < tokens.count && !state->found; i++) {
        const kn_pp_symbol *symbol = tokens.at[i].symbol;
        bool is_replaced = name == state->kernel && kn_pp_token_is(tokens, i + 1, "(");
        state->found = symbol->is_identifier && !strstr(symbol->text, "work_group_size") &&
                       (has_word(symbol->text, group_words, KN_COUNT_OF(group_words)) ||
                        (!is_replaced && has_word(symbol->text, range_words, KN_COUNT_OF(range_words))));
    }
}

/* Counts the kernel's definition, its prototypes and the calls of it. */
static size_t count_mentions(kn_pp_tokens tokens, const kn_pp_symbol *kernel)
{
    size_t count = 0;
    for (size_t i = 0; i < tokens.count; i++)
        count += tokens.at[i].symbol == kernel && kn_pp_token_is(tokens, i + 1, "(");
    return count;
}

/* The loop's own macros would give way to the source's. */
static bool redefines_range_words(kn_preprocessor *source)
{
    for (size_t i = 0; i < KN_COUNT_OF(range_words); i++)
        if (kn_pp_intern(&source->symbols, range_words[i], strlen(range_words[i]))->macro)
            return true;
    return false;
}

kiln_status kn_can_run_in_loop(bool *can, const char *text, size_t length, const char *kernel)
{
    kn_preprocessor source;
    kn_preprocessor_init(&source, text, length);
    kn_pp_symbol *name = kn_pp_intern(&source.symbols, kernel, strlen(kernel));
    search state = {name, false};
    bool has_kernel = false;
    while (!state.found && kn_preprocessor_next(&source)) {
        has_kernel |= kn_follow_calls(&source, name, visit_definition, &state);
        state.found |= count_mentions(kn_pp_tokens_of(&source.output), name) > 1 || redefines_range_words(&source);
    }
    *can = has_kernel && !state.found && !source.gave_up;
    return kn_preprocessor_release(&source);
}
