/* Estimating how much private memory a work-item needs, for drivers that do not say. */
#include "runtime/source/analyses.h"

#include "base/arith.h"
#include "base/scanner.h"
#include "runtime/source/call_graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCALAR_BYTES = 8,
    WIDEST_VECTOR_BYTES = 128,
    UNKNOWN_LENGTH = 32768,
    MAX_LENGTH_TOKENS = 32,
    MAX_LOOKUPS = 256, /* Each look-up of a constant reads the whole program. */
    MAX_CALL_DEPTH = 64
};

static const char *const scalar_types[] = {"bool", "char",  "uchar", "short", "ushort", "int",      "uint",
                                           "long", "ulong", "half",  "float", "double", "unsigned", "size_t"};
static const char *const shared_spaces[] = {"local", "__local", "constant", "__constant"};
static const char *const before_expressions[] = {"return", "else", "do", "case", "sizeof", "goto"};

typedef struct tally {
    kn_pp_tokens program;
    unsigned lookups;
    double in_types; /* The arrays of all structs and typedefs so far, which a named type may hold. */
} tally;

/* A function that the kernel reaches. */
typedef struct function {
    kn_pp_tokens tokens;
    kn_pp_symbol *name;
    double own_bytes;
    double bytes; /* With those of each call that it makes. For overloads, the first has the largest. */
} function;

#define IS_ONE_OF(text, words) \
    (kn_word_index((kn_word){text, strchr(text, 0)}, words, KN_COUNT_OF(words)) < KN_COUNT_OF(words))

/* Returns 0 for a name that is no built-in type. */
static double bytes_of_type(const char *name)
{
    size_t letters = strcspn(name, "0123456789");
    for (size_t i = 0; i < KN_COUNT_OF(scalar_types); i++)
        if (strlen(scalar_types[i]) == letters && strncmp(name, scalar_types[i], letters) == 0)
            return SCALAR_BYTES * fmax((double)strtoul(name + letters, NULL, 10), 1);
    return 0;
}

/* Returns the one token that a constant or an enumerator is set to wherever it is set, or NULL. */
static const kn_pp_token *value_of(const kn_pp_symbol *name, tally *sums)
{
    const kn_pp_tokens all = sums->program;
    const kn_pp_token *value = NULL;
    if (++sums->lookups > MAX_LOOKUPS)
        return NULL;
    for (size_t i = 0; i + 3 < all.count; i++) {
        if (all.at[i].symbol != name || !kn_pp_token_is(all, i + 1, "="))
            continue;
        if (!strchr(";,}", *all.at[i + 3].symbol->text) || (value && value->symbol != all.at[i + 2].symbol))
            return NULL;
        value = &all.at[i + 2];
    }
    return value;
}

static int64_t evaluate_length(kn_pp_tokens length, tally *sums)
{
    kn_pp_token plain[MAX_LENGTH_TOKENS];
    if (length.count > MAX_LENGTH_TOKENS)
        return UNKNOWN_LENGTH;
    for (size_t i = 0; i < length.count; i++) {
        const kn_pp_token *token =
            length.at[i].symbol->is_identifier ? value_of(length.at[i].symbol, sums) : &length.at[i];
        if (!token || token->symbol->is_identifier)
            return UNKNOWN_LENGTH;
        plain[i] = *token;
    }
    int64_t value = 1;
    return length.count == 0 || kn_pp_evaluate(&value, (kn_pp_tokens){plain, length.count}) ? value : UNKNOWN_LENGTH;
}

/* Reads the brackets that start at `*at`, and moves past them. */
static double count_elements(kn_pp_tokens tokens, size_t *at, tally *sums)
{
    double elements = 1;
    while (kn_pp_token_is(tokens, *at, "[")) {
        size_t first = ++*at;
        while (*at < tokens.count && !kn_pp_token_is(tokens, *at, "]"))
            ++*at;
        elements *= fmax((double)evaluate_length((kn_pp_tokens){&tokens.at[first], *at - first}, sums), 1);
        ++*at;
    }
    return elements;
}

static size_t end_of_parentheses(kn_pp_tokens tokens, size_t at)
{
    for (size_t depth = 0; at < tokens.count; at++) {
        depth = depth + kn_pp_token_is(tokens, at, "(") - kn_pp_token_is(tokens, at, ")");
        if (depth == 0)
            break;
    }
    return at;
}

/* A statement declares something if it starts with two names. Its arrays are the names that are followed by a bracket
 * and come after the type or a comma. A variable of a named type may hold arrays too. */
static double bytes_declared(kn_pp_tokens statement, tally *so_far)
{
    double element = 0;
    bool is_pointer = false;
    size_t at = 0;
    for (; at < statement.count && (statement.at[at].symbol->is_identifier || kn_pp_token_is(statement, at, "*"));
         at++) {
        const char *text = statement.at[at].symbol->text;
        if (IS_ONE_OF(text, shared_spaces) || IS_ONE_OF(text, before_expressions))
            return 0;
        element = fmax(element, bytes_of_type(text));
        is_pointer |= *text == '*';
        if (strncmp(text, "__attribute", 11) == 0)
            at = end_of_parentheses(statement, at + 1);
    }
    if (at < 2 || !statement.at[0].symbol->is_identifier)
        return 0;
    bool is_variable = !is_pointer && !kn_pp_token_is(statement, at, "(") && !kn_pp_token_is(statement, at, "[");
    double bytes = element == 0 && is_variable ? so_far->in_types : 0;
    element = element > 0 ? element : WIDEST_VECTOR_BYTES + so_far->in_types;
    bool in_value = false;
    for (size_t depth = 0; at < statement.count;) {
        char c = *statement.at[at].symbol->text;
        if (c == '[' && depth == 0 && !in_value) {
            bytes += element * count_elements(statement, &at, so_far);
            continue;
        }
        depth = depth + (c == '(') - (depth > 0 && c == ')');
        in_value = depth == 0 && (c == '=' || c == ',') ? c == '=' : in_value;
        at++;
    }
    return bytes;
}

/* Returns the bytes of the arrays that are in no type, and adds the others to `sums`. A type within a function may
 * declare a variable at once, so there it counts in both. */
static double add_up_arrays(kn_pp_tokens tokens, tally *sums)
{
    double total = 0;
    size_t depth = 0;
    size_t type_depth = SIZE_MAX; /* The depth of braces around the current struct or typedef. */
    for (size_t start = 0, at = 0; at < tokens.count; at++) {
        const char *text = tokens.at[at].symbol->text;
        bool is_record = strcmp(text, "struct") == 0 || strcmp(text, "union") == 0;
        bool has_body = kn_pp_token_is(tokens, at + 1, "{") || kn_pp_token_is(tokens, at + 2, "{") ||
                        (at + 1 < tokens.count && strncmp(tokens.at[at + 1].symbol->text, "__attribute", 11) == 0);
        bool starts_type = strcmp(text, "typedef") == 0 || (is_record && has_body);
        type_depth = starts_type ? KN_MIN(type_depth, depth) : type_depth;
        if (*text != ';' && *text != '{' && *text != '}')
            continue;
        double bytes = *text == '{' && !kn_pp_token_is(tokens, at - 1, "=")
                           ? 0
                           : bytes_declared((kn_pp_tokens){&tokens.at[start], at - start}, sums);
        total += type_depth != 0 ? bytes : 0;
        sums->in_types += type_depth != SIZE_MAX ? bytes : 0;
        depth = depth + (*text == '{') - (depth > 0 && *text == '}');
        type_depth = *text != '{' && depth <= type_depth ? SIZE_MAX : type_depth;
        start = at + 1;
    }
    return total;
}

static void keep_function(void *functions, kn_pp_tokens tokens, kn_pp_symbol *name)
{
    kn_bytes_append(functions, &(function){tokens, name, 0, 0}, sizeof(function));
}

/* Each pass takes in one more level of calls. Returns whether anything grew. */
static bool add_calls(function *functions, size_t count)
{
    bool grew = false;
    for (function *caller = functions + count; caller-- > functions;) {
        double bytes = caller->own_bytes;
        for (size_t i = 0; i < caller->tokens.count; i++) {
            const kn_pp_symbol *callee = caller->tokens.at[i].symbol;
            if (callee->note > 0 && callee != caller->name && kn_pp_token_is(caller->tokens, i + 1, "("))
                bytes += functions[callee->note - 1].bytes;
        }
        function *first = caller->name ? &functions[caller->name->note - 1] : caller;
        grew |= bytes > first->bytes;
        first->bytes = fmax(first->bytes, bytes);
    }
    return grew;
}

/* Calls are inlined, so a function's arrays count once for each place that calls it. */
static double add_up_calls(function *functions, size_t count, const kn_pp_symbol *kernel, const tally *whole)
{
    tally sums = *whole;
    sums.lookups = 0;
    for (size_t i = count; i-- > 0;) {
        sums.in_types = whole->in_types;
        functions[i].own_bytes = add_up_arrays(functions[i].tokens, &sums);
        if (functions[i].name)
            functions[i].name->note = i + 1;
    }
    for (int pass = 0; pass < MAX_CALL_DEPTH && add_calls(functions, count); pass++)
        continue;
    double bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += !functions[i].name || functions[i].name == kernel ? functions[i].bytes : 0;
        if (functions[i].name)
            functions[i].name->note = 0;
    }
    return bytes;
}

static double add_up_reached(kn_preprocessor *source, const char *kernel)
{
    tally whole = {.program = kn_pp_tokens_of(&source->output)};
    double bytes = add_up_arrays(whole.program, &whole);
    kn_pp_symbol *name = kernel && bytes > 0 ? kn_pp_intern(&source->symbols, kernel, strlen(kernel)) : NULL;
    kn_bytes functions = {0};
    if (name && kn_follow_calls(source, name, keep_function, &functions) && functions.data)
        bytes = add_up_calls((function *)(void *)functions.data, functions.size / sizeof(function), name, &whole);
    source->symbols.failed |= functions.failed;
    free(functions.data);
    return bytes;
}

kiln_status kn_estimate_private_bytes(double *bytes, const char *text, size_t length, const char *kernel)
{
    kn_preprocessor source;
    kn_preprocessor_init(&source, text, length);
    *bytes = 0;
    while (kn_preprocessor_next(&source))
        *bytes = fmax(*bytes, add_up_reached(&source, kernel));
    tally written = {.program = kn_pp_tokens_of(&source.written)};
    if (source.gave_up && add_up_arrays(written.program, &written) + written.in_types > 0)
        *bytes = fmax(*bytes, SCALAR_BYTES * UNKNOWN_LENGTH);
    return kn_preprocessor_release(&source);
}
