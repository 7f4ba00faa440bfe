#include "runtime/source/call_graph.h"

#include <string.h>

/* A part of the program at file scope that has braces, such as a function. */
typedef struct definition {
    kn_pp_tokens tokens;
    kn_pp_symbol *name; /* NULL unless it is plainly a function. */
    /* The definitions of one name form a list, which starts at the name's note. Both hold an index plus one. */
    size_t overload;
} definition;

/* Reads from `*at` to the end of the next declaration, and gives whether that has braces. */
static bool take_definition(definition *found, kn_pp_tokens tokens, size_t *at)
{
    size_t start = *at;
    size_t depth = 0;
    bool has_braces = false;
    bool has_value = false;
    *found = (definition){0};
    for (bool ended = false; !ended && *at < tokens.count; ++*at) {
        char c = *tokens.at[*at].symbol->text;
        kn_pp_symbol *before = *at > start ? tokens.at[*at - 1].symbol : NULL;
        if (c == '(' && depth == 0 && before && strncmp(before->text, "__attribute", 11) != 0)
            found->name = before->is_identifier ? before : NULL;
        has_value |= c == '=' && depth == 0;
        has_braces |= c == '{';
        depth = depth + (c == '(' || c == '{') - (depth > 0 && (c == ')' || c == '}'));
        ended = depth == 0 && (c == ';' || c == '}');
    }
    found->tokens = (kn_pp_tokens){&tokens.at[start], *at - start};
    if (has_value)
        found->name = NULL;
    return has_braces;
}

/* Moves the definitions of a name, if it still has any, to the list of those that are reached. */
static void reach(kn_bytes *reached, const kn_bytes *all, kn_pp_symbol *name)
{
    while (all->data && name->note > 0) {
        const definition *next = (const definition *)(const void *)all->data + (name->note - 1);
        kn_bytes_append(reached, next, sizeof *next);
        name->note = next->overload;
    }
}

static bool is_called(kn_pp_tokens tokens, size_t index)
{
    while (kn_pp_token_is(tokens, index + 1, ")"))
        index++;
    return kn_pp_token_is(tokens, index + 1, "(");
}

bool kn_follow_calls(kn_preprocessor *source, kn_pp_symbol *kernel, kn_definition_fn visit, void *user)
{
    const kn_pp_tokens tokens = kn_pp_tokens_of(&source->output);
    kn_bytes all = {0};
    kn_bytes reached = {0};
    for (size_t at = 0; at < tokens.count;) {
        definition found;
        if (!take_definition(&found, tokens, &at))
            continue;
        found.overload = found.name ? found.name->note : 0;
        kn_bytes_append(found.name ? &all : &reached, &found, sizeof found);
        if (found.name && !all.failed)
            found.name->note = all.size / sizeof found;
    }
    bool has_kernel = kernel->note > 0;
    reach(&reached, &all, kernel);
    for (size_t i = 0; i < reached.size / sizeof(definition); i++) {
        const definition next = ((const definition *)(const void *)reached.data)[i];
        const kn_pp_tokens body = next.tokens;
        visit(user, body, next.name);
        for (size_t t = 0; t < body.count; t++)
            if (body.at[t].symbol->note > 0 && is_called(body, t))
                reach(&reached, &all, body.at[t].symbol);
    }
    for (size_t i = 0; i < all.size / sizeof(definition); i++)
        ((const definition *)(const void *)all.data)[i].name->note = 0;
    source->symbols.failed |= all.failed || reached.failed;
    free(all.data);
    free(reached.data);
    return has_kernel;
}
