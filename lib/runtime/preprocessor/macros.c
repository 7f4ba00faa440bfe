#include "runtime/preprocessor/macros.h"

#include "base/arith.h"

#include <string.h>

enum {
    MAX_PARAMETERS = 256,
    MAX_NESTING = 100 /* This limits the calls within a macro's arguments, and so the use of the stack. */
};

/* The arguments of one call. The nth is the tokens from starts[n] up to starts[n + 1]. */
typedef struct arguments {
    kn_bytes tokens;
    kn_bytes starts;
} arguments;

/* Writes the names over the list that starts at tokens[1]. Gives where the body starts, or 0 if the list is wrong. */
static size_t parse_parameters(kn_pp_macro *macro, kn_pp_symbols *symbols, kn_pp_token *tokens, size_t count)
{
    const kn_pp_tokens all = {tokens, count};
    macro->parameters.at = tokens;
    size_t at = 2;
    while (at < count && !kn_pp_token_is(all, at, ")") && macro->parameters.count < MAX_PARAMETERS) {
        kn_pp_token name = tokens[at];
        at += name.symbol->is_identifier;
        macro->is_variadic = kn_pp_token_is(all, at, "...");
        if (!name.symbol->is_identifier && !macro->is_variadic)
            return 0;
        if (!name.symbol->is_identifier)
            name.symbol = kn_pp_intern(symbols, "__VA_ARGS__", strlen("__VA_ARGS__"));
        at += macro->is_variadic || kn_pp_token_is(all, at, ",");
        tokens[macro->parameters.count++] = name;
    }
    return kn_pp_token_is(all, at, ")") ? at + 1 : 0;
}

kn_pp_macro *kn_pp_macro_parse(kn_pp_symbols *symbols, const char *code, bool is_defined)
{
    kn_bytes list = {0};
    kn_pp_tokenize(&list, symbols, code);
    kn_pp_tokens read = kn_pp_tokens_of(&list);
    bool has_name = read.count > 0 && read.at[0].symbol->is_identifier;
    kn_pp_macro *macro = has_name ? kn_pp_symbols_allocate(symbols, sizeof *macro + list.size) : NULL;
    size_t body = 0;
    if (macro) {
        kn_pp_token *tokens = memcpy(macro + 1, list.data, list.size);
        macro->name = tokens[0].symbol;
        macro->is_defined = is_defined;
        macro->is_function_like = kn_pp_token_is(read, 1, "(") && !tokens[1].spaced;
        body = macro->is_function_like ? parse_parameters(macro, symbols, tokens, read.count) : 1;
        macro->body = (kn_pp_tokens){tokens + body, read.count - body};
    }
    free(list.data);
    return body ? macro : NULL;
}

size_t kn_pp_macro_parameter(const kn_pp_macro *macro, const kn_pp_symbol *name)
{
    size_t index = 0;
    while (index < macro->parameters.count && macro->parameters.at[index].symbol != name)
        index++;
    return index;
}

static bool spend(kn_pp_expander *expander, size_t cost)
{
    expander->gave_up |= cost > expander->budget || expander->symbols->failed;
    expander->budget -= KN_MIN(cost, expander->budget);
    return !expander->gave_up;
}

static void append(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens tokens)
{
    if (spend(expander, tokens.count))
        kn_bytes_append(out, tokens.at, tokens.count * sizeof *tokens.at);
    expander->symbols->failed |= out->failed;
}

static kn_pp_token *token_at(const kn_bytes *tokens, size_t index)
{
    return (kn_pp_token *)(void *)tokens->data + index;
}

/* The input is a stack, so that an expansion can be put before what follows it. */
static void push(kn_bytes *input, kn_pp_expander *expander, kn_pp_tokens tokens)
{
    for (size_t i = tokens.count; i-- > 0;)
        append(input, expander, (kn_pp_tokens){&tokens.at[i], 1});
}

/* Gives the next token and leaves it in the input, or gives NULL at the end. */
static kn_pp_token *peek(kn_bytes *input)
{
    for (; input->size > 0; input->size -= sizeof(kn_pp_token)) {
        kn_pp_token *top = token_at(input, kn_pp_tokens_of(input).count - 1);
        if (!top->ends_expansion)
            return top;
        top->symbol->expanding = false;
    }
    return NULL;
}

static bool pop(kn_pp_token *token, kn_bytes *input)
{
    const kn_pp_token *top = peek(input);
    if (!top)
        return false;
    *token = *top;
    token->inert |= token->symbol->expanding;
    input->size -= sizeof *token;
    return true;
}

static void end_argument(arguments *call)
{
    kn_bytes_append(&call->starts, &(size_t){kn_pp_tokens_of(&call->tokens).count}, sizeof(size_t));
}

/* The input starts with the call's opening parenthesis. */
static void take_arguments(arguments *call, kn_pp_expander *expander, kn_bytes *input, const kn_pp_macro *macro)
{
    size_t count = 1;
    size_t depth = 0;
    kn_pp_token token;
    while (pop(&token, input)) {
        char c = *token.symbol->text;
        depth = depth + (c == '(') - (c == ')');
        bool separates = c == ',' && depth == 1 && !(macro->is_variadic && count == macro->parameters.count);
        count += separates;
        if (separates || depth == 0 || (c == '(' && depth == 1))
            end_argument(call);
        else
            append(&call->tokens, expander, (kn_pp_tokens){&token, 1});
        if (depth == 0)
            break;
    }
    if (macro->is_variadic && count + 1 == macro->parameters.count) {
        end_argument(call);
        count++;
    }
    expander->symbols->failed |= call->starts.failed;
    expander->gave_up |= depth > 0 || count != KN_MAX(macro->parameters.count, 1) || call->starts.failed;
}

static kn_pp_tokens argument_at(const arguments *call, size_t index)
{
    const size_t *starts = (const void *)call->starts.data;
    size_t count = starts[index + 1] - starts[index];
    return (kn_pp_tokens){count ? token_at(&call->tokens, starts[index]) : NULL, count};
}

/* Appends the tokens of the text, and frees it. */
static void append_text(kn_bytes *out, kn_pp_expander *expander, kn_bytes *text)
{
    expander->symbols->failed |= text->failed;
    if (spend(expander, text->size))
        kn_pp_tokenize(out, expander->symbols, text->data);
    free(text->data);
}

static void stringify(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens tokens)
{
    kn_bytes text = {0};
    kn_bytes_append(&text, "\"", 1);
    for (size_t i = 0; i < tokens.count && text.size <= expander->budget; i++) {
        const char *spelling = tokens.at[i].symbol->text;
        kn_bytes_append(&text, " ", i > 0 && tokens.at[i].spaced);
        for (const char *at = spelling; *at; at++) {
            kn_bytes_append(&text, "\\", strchr("\"'", *spelling) && strchr("\"\\", *at));
            kn_bytes_append(&text, at, 1);
        }
    }
    kn_bytes_append(&text, "\"", 1);
    append_text(out, expander, &text);
}

/* Joins the last token of `out` and the first of `right`, and appends the rest. */
static void paste(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens right)
{
    const kn_pp_token *left = token_at(out, kn_pp_tokens_of(out).count - 1);
    kn_bytes text = {0};
    kn_bytes_print(&text, "%s%s%s", left->spaced ? " " : "", left->symbol->text, right.at[0].symbol->text);
    out->size -= sizeof *left;
    append_text(out, expander, &text);
    append(out, expander, (kn_pp_tokens){right.at + 1, right.count - 1});
}

/* NOLINTBEGIN(misc-no-recursion): an argument is expanded before it is put in place, at most MAX_NESTING deep. */
static void expand(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens tokens, unsigned nesting);

/* Fills `piece` with what the body's token at `index` stands for, and gives the index of the next. */
static size_t replace(kn_bytes *piece, kn_pp_expander *expander, const kn_pp_macro *macro, const arguments *call,
                      size_t index, unsigned nesting)
{
    const kn_pp_tokens body = macro->body;
    bool quoted = macro->is_function_like && kn_pp_token_is(body, index, "#") && index + 1 < body.count;
    size_t parameter = kn_pp_macro_parameter(macro, body.at[index + quoted].symbol);
    piece->size = 0;
    if (parameter == macro->parameters.count)
        append(piece, expander, (kn_pp_tokens){&body.at[index], 1 + (size_t)quoted});
    else if (quoted)
        stringify(piece, expander, argument_at(call, parameter));
    else if (kn_pp_token_is(body, index + 1, "##") || kn_pp_token_is(body, index - 1, "##"))
        append(piece, expander, argument_at(call, parameter));
    else
        expand(piece, expander, argument_at(call, parameter), nesting + 1);
    if (piece->size > 0)
        token_at(piece, 0)->spaced = body.at[index].spaced;
    return index + 1 + quoted;
}

static void substitute(kn_bytes *out, kn_pp_expander *expander, const kn_pp_macro *macro, const arguments *call,
                       unsigned nesting)
{
    kn_bytes piece = {0};
    bool has_left = false;
    for (size_t i = 0; i < macro->body.count && spend(expander, 1);) {
        bool pastes = kn_pp_token_is(macro->body, i, "##") && i + 1 < macro->body.count;
        i = replace(&piece, expander, macro, call, i + pastes, nesting);
        if (pastes && has_left && piece.size > 0 && out->size > 0)
            paste(out, expander, kn_pp_tokens_of(&piece));
        else
            append(out, expander, kn_pp_tokens_of(&piece));
        has_left = piece.size > 0 || (pastes && has_left);
    }
    free(piece.data);
}

static void call_macro(kn_bytes *input, kn_pp_expander *expander, const kn_pp_macro *macro, bool spaced,
                       unsigned nesting)
{
    arguments call = {0};
    kn_bytes result = {0};
    if (macro->is_function_like)
        take_arguments(&call, expander, input, macro);
    substitute(&result, expander, macro, &call, nesting);
    if (result.size > 0)
        token_at(&result, 0)->spaced = spaced;
    size_t before = input->size;
    push(input, expander, (kn_pp_tokens){&(kn_pp_token){.symbol = macro->name, .ends_expansion = true}, 1});
    macro->name->expanding = input->size > before;
    push(input, expander, kn_pp_tokens_of(&result));
    free(result.data);
    free(call.tokens.data);
    free(call.starts.data);
}

static void expand(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens tokens, unsigned nesting)
{
    kn_bytes input = {0};
    expander->gave_up |= nesting > MAX_NESTING;
    push(&input, expander, tokens);
    for (kn_pp_token token; pop(&token, &input);) {
        const kn_pp_macro *macro = NULL;
        if (token.symbol->is_identifier && !token.inert && !expander->gave_up)
            macro = expander->find ? expander->find(expander->user, token.symbol) : token.symbol->macro;
        const kn_pp_token *next = macro && macro->is_function_like ? peek(&input) : NULL;
        if (macro && macro->is_defined && (!macro->is_function_like || (next && *next->symbol->text == '(')))
            call_macro(&input, expander, macro, token.spaced, nesting);
        else
            append(out, expander, (kn_pp_tokens){&token, 1});
    }
    free(input.data);
}
/* NOLINTEND(misc-no-recursion) */

void kn_pp_expand(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens tokens)
{
    expand(out, expander, tokens, 0);
}
