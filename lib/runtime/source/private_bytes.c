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
    UNKNOWN_LENGTH = 32768
};

static const char *const scalar_types[] = {"bool", "char",  "uchar", "short", "ushort", "int",      "uint",
                                           "long", "ulong", "half",  "float", "double", "unsigned", "size_t"};
static const char *const shared_spaces[] = {"local", "__local", "constant", "__constant"};
static const char *const before_expressions[] = {"return", "else", "do", "case", "sizeof"};

typedef struct tally {
    double in_types; /* The arrays of all structs and typedefs so far, which a named type may hold. */
    double total;
} tally;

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

/* Reads the brackets that start at `*at`, and moves past them. */
static double count_elements(kn_pp_tokens tokens, size_t *at)
{
    double elements = 1;
    while (kn_pp_token_is(tokens, *at, "[")) {
        size_t first = ++*at;
        bool is_plain = true;
        for (; *at < tokens.count && !kn_pp_token_is(tokens, *at, "]"); ++*at)
            is_plain = is_plain && !tokens.at[*at].symbol->is_identifier;
        int64_t length = 1;
        if (*at > first && !(is_plain && kn_pp_evaluate(&length, (kn_pp_tokens){&tokens.at[first], *at - first})))
            length = UNKNOWN_LENGTH;
        elements *= (double)KN_MAX(length, 1);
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
 * and come after the type or a comma. */
static double bytes_declared(kn_pp_tokens statement, const tally *so_far)
{
    double element = 0;
    size_t at = 0;
    for (; at < statement.count && (statement.at[at].symbol->is_identifier || kn_pp_token_is(statement, at, "*"));
         at++) {
        const char *text = statement.at[at].symbol->text;
        if (IS_ONE_OF(text, shared_spaces) || IS_ONE_OF(text, before_expressions))
            return 0;
        element = fmax(element, bytes_of_type(text));
        if (strncmp(text, "__attribute", 11) == 0)
            at = end_of_parentheses(statement, at + 1);
    }
    if (at < 2 || !statement.at[0].symbol->is_identifier)
        return 0;
    element = element > 0 ? element : WIDEST_VECTOR_BYTES + so_far->in_types;
    double bytes = 0;
    bool in_value = false;
    for (size_t depth = 0; at < statement.count;) {
        char c = *statement.at[at].symbol->text;
        if (c == '[' && depth == 0 && !in_value) {
            bytes += element * count_elements(statement, &at);
            continue;
        }
        depth = depth + (c == '(') - (depth > 0 && c == ')');
        in_value = depth == 0 && (c == '=' || c == ',') ? c == '=' : in_value;
        at++;
    }
    return bytes;
}

static tally add_up_arrays(kn_pp_tokens tokens, tally sums)
{
    size_t depth = 0;
    size_t type_depth = SIZE_MAX; /* The depth of braces around the current struct or typedef. */
    for (size_t start = 0, at = 0; at < tokens.count; at++) {
        const char *text = tokens.at[at].symbol->text;
        bool starts_type = strcmp(text, "typedef") == 0 || strcmp(text, "struct") == 0 || strcmp(text, "union") == 0;
        type_depth = starts_type ? KN_MIN(type_depth, depth) : type_depth;
        if (*text != ';' && *text != '{' && *text != '}')
            continue;
        double bytes = bytes_declared((kn_pp_tokens){&tokens.at[start], at - start}, &sums);
        sums.total += bytes;
        sums.in_types += type_depth != SIZE_MAX ? bytes : 0;
        depth = depth + (*text == '{') - (depth > 0 && *text == '}');
        type_depth = *text != '{' && depth <= type_depth ? SIZE_MAX : type_depth;
        start = at + 1;
    }
    return sums;
}

static void visit_definition(void *user, kn_pp_tokens tokens, const kn_pp_symbol *name)
{
    tally *sums = user;
    (void)name;
    sums->total = add_up_arrays(tokens, *sums).total;
}

/* A variable of a struct's type has no brackets of its own, so the arrays of all types count once in any case. */
static double add_up_reached(kn_preprocessor *source, const char *kernel)
{
    tally whole = add_up_arrays(kn_pp_tokens_of(&source->output), (tally){0, 0});
    tally reached = {whole.in_types, whole.in_types};
    bool followed =
        kernel && whole.total > 0 &&
        kn_follow_calls(source, kn_pp_intern(&source->symbols, kernel, strlen(kernel)), visit_definition, &reached);
    return followed ? reached.total : whole.total;
}

kiln_status kn_estimate_private_bytes(double *bytes, const char *text, size_t length, const char *kernel)
{
    kn_preprocessor source;
    kn_preprocessor_init(&source, text, length);
    *bytes = 0;
    while (kn_preprocessor_next(&source))
        *bytes = fmax(*bytes, add_up_reached(&source, kernel));
    if (source.gave_up && add_up_arrays(kn_pp_tokens_of(&source.written), (tally){0, 0}).total > 0)
        *bytes = fmax(*bytes, SCALAR_BYTES * UNKNOWN_LENGTH);
    return kn_preprocessor_release(&source);
}
