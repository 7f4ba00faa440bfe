/* Reading what a plain typedef stands for, which saves asking the compiler. */
#include "runtime/source/analyses.h"

#include "runtime/preprocessor/preprocessor.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_INT_DIGITS = 9 /* A literal of this length fits an int, in any base. */
};

/* Tells whether a token could give an enum another size than that of an int. Only its own new names are safe. */
static bool may_resize(kn_pp_tokens definition, size_t at)
{
    const kn_pp_symbol *symbol = definition.at[at].symbol;
    if (isdigit((unsigned char)*symbol->text))
        return strlen(symbol->text) > MAX_INT_DIGITS || strpbrk(symbol->text, "lL");
    bool is_tag = at == 1 && kn_pp_token_is(definition, 2, "{");
    return symbol->is_identifier && !is_tag && !kn_pp_token_is(definition, at - 1, "{") &&
           !kn_pp_token_is(definition, at - 1, ",");
}

/* `definition` is what stands between `typedef` and the name. */
static const char *meaning_of(kn_pp_tokens definition)
{
    if (definition.count == 1)
        return definition.at[0].symbol->text;
    if (!kn_pp_token_is(definition, 0, "enum") || !kn_pp_token_is(definition, definition.count - 1, "}"))
        return "";
    for (size_t i = 1; i < definition.count; i++)
        if (may_resize(definition, i))
            return "";
    return "int";
}

static const char *find_in_configuration(kn_pp_tokens tokens, const kn_pp_symbol *name)
{
    size_t depth = 0;
    for (size_t start = 0, at = 0; at < tokens.count; at++) {
        char c = *tokens.at[at].symbol->text;
        depth = depth + (c == '{') - (depth > 0 && c == '}');
        bool ends_function = c == '}' && !kn_pp_token_is(tokens, start, "typedef");
        if (depth > 0 || (c != ';' && !ends_function))
            continue;
        if (kn_pp_token_is(tokens, start, "typedef") && at > start + 2 && tokens.at[at - 1].symbol == name)
            return meaning_of((kn_pp_tokens){&tokens.at[start + 1], at - start - 2});
        start = at + 1;
    }
    return "";
}

kiln_status kn_find_typedef(char *word, size_t capacity, const char *text, size_t length, const char *name)
{
    kn_preprocessor source;
    kn_preprocessor_init(&source, text, length);
    const kn_pp_symbol *symbol = kn_pp_intern(&source.symbols, name, strlen(name));
    const char *agreed = NULL;
    while ((!agreed || *agreed) && kn_preprocessor_next(&source)) {
        const char *found = find_in_configuration(kn_pp_tokens_of(&source.output), symbol);
        agreed = !agreed || strcmp(agreed, found) == 0 ? found : "";
    }
    snprintf(word, capacity, "%s", agreed && !source.gave_up ? agreed : "");
    return kn_preprocessor_release(&source);
}
