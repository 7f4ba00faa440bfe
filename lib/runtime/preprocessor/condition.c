/* The value of an #if, as far as it can be known without the device's compiler. */
#include "runtime/preprocessor/preprocessor.h"

#include "base/arith.h"
#include "runtime/preprocessor/predefined.h"

#include <string.h>

enum {
    MAX_NESTING = 200
};

/* Two numbers below the first limit can be added without overflow, and two below the second multiplied. */
#define LARGEST ((int64_t)1 << 61)
#define LARGEST_FACTOR ((int64_t)1 << 30)

typedef struct value {
    int64_t number;
    bool is_known;
    bool is_unsigned;
} value;

typedef struct parser {
    kn_pp_tokens tokens;
    size_t at;
    bool failed;
} parser;

static const value unknown = {0, false, false};

static value truth(bool is_true)
{
    return (value){is_true, true, false};
}

/* What an unsigned number wraps to depends on the compiler's width. */
static value checked(int64_t number, bool is_unsigned)
{
    return number > LARGEST || number < (is_unsigned ? 0 : -LARGEST) ? unknown : (value){number, true, is_unsigned};
}

static bool take(parser *state, const char *text)
{
    bool found = kn_pp_token_is(state->tokens, state->at, text);
    state->at += found;
    return found;
}

static value read_operand(const kn_pp_symbol *symbol)
{
    if (symbol->is_identifier)
        return kn_pp_kind_of_name(symbol->text) == KN_PP_OWN_NAME ? truth(false) : unknown;
    char *suffix = NULL;
    unsigned long long number = strtoull(symbol->text, &suffix, 0);
    if (suffix == symbol->text || suffix[strspn(suffix, "uUlL")] || number > (unsigned long long)LARGEST)
        return unknown;
    return checked((int64_t)number, strpbrk(suffix, "uU") != NULL);
}

/* Returns the precedence of the next token, which is higher for an operator that binds tighter, and 0 for no
 * operator. */
static unsigned level_of(const parser *state)
{
    static const char *const levels[][4] = {
        {"||"},       {"&&"},     {"|"},          {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
        {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
    for (unsigned level = 0; level < KN_COUNT_OF(levels); level++)
        for (size_t i = 0; i < KN_COUNT_OF(*levels) && levels[level][i]; i++)
            if (kn_pp_token_is(state->tokens, state->at, levels[level][i]))
                return level + 1;
    return 0;
}

static value shift(int64_t a, bool to_the_left, int64_t b, bool is_unsigned)
{
    if (a < 0 || b < 0 || b > 60 || (to_the_left && a > LARGEST >> b))
        return unknown;
    return checked(to_the_left ? a << b : a >> b, is_unsigned);
}

static value calculate(int64_t a, char sign, int64_t b, bool is_unsigned)
{
    switch (sign) {
    case '|':
        return checked(a | b, is_unsigned);
    case '^':
        return checked(a ^ b, is_unsigned);
    case '&':
        return checked(a & b, is_unsigned);
    case '+':
        return checked(a + b, is_unsigned);
    case '-':
        return checked(a - b, is_unsigned);
    case '*':
        return llabs(a) > LARGEST_FACTOR || llabs(b) > LARGEST_FACTOR ? unknown : checked(a * b, is_unsigned);
    default:
        return b == 0 ? unknown : checked(sign == '/' ? a / b : a % b, is_unsigned);
    }
}

static value apply(value left, const char *sign, value right)
{
    bool is_doubled = sign[1] == *sign;
    if (is_doubled && (*sign == '|' || *sign == '&')) {
        bool decisive = *sign == '|';
        if ((left.is_known && (left.number != 0) == decisive) || (right.is_known && (right.number != 0) == decisive))
            return truth(decisive);
        return left.is_known && right.is_known ? truth(!decisive) : unknown;
    }
    int64_t a = left.number;
    int64_t b = right.number;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    if (!left.is_known || !right.is_known || (is_unsigned && (a < 0 || b < 0)))
        return unknown;
    if (*sign == '=' || *sign == '!')
        return truth((a == b) == (*sign == '='));
    if (*sign != '<' && *sign != '>')
        return calculate(a, *sign, b, is_unsigned);
    if (is_doubled)
        return shift(a, *sign == '<', b, left.is_unsigned);
    return truth(a == b ? sign[1] == '=' : (a < b) == (*sign == '<'));
}

/* NOLINTBEGIN(misc-no-recursion): an expression nests, at most MAX_NESTING deep. */
static value parse_conditional(parser *state, unsigned nesting);

static value parse_unary(parser *state, unsigned nesting)
{
    state->failed |= nesting > MAX_NESTING || state->at == state->tokens.count;
    if (state->failed)
        return unknown;
    if (take(state, "(")) {
        value inner = parse_conditional(state, nesting + 1);
        state->failed |= !take(state, ")");
        return inner;
    }
    const kn_pp_symbol *symbol = state->tokens.at[state->at++].symbol;
    char sign = *symbol->text;
    if (!sign || !strchr("+-~!", sign) || symbol->text[1])
        return read_operand(symbol);
    value operand = parse_unary(state, nesting + 1);
    if (!operand.is_known || sign == '+')
        return operand;
    return sign == '!' ? truth(!operand.number) : checked(-operand.number - (sign == '~'), operand.is_unsigned);
}

static value parse_binary(parser *state, unsigned least_level, unsigned nesting)
{
    value left = parse_unary(state, nesting);
    for (unsigned level = level_of(state); level >= least_level && !state->failed; level = level_of(state)) {
        const char *sign = state->tokens.at[state->at++].symbol->text;
        left = apply(left, sign, parse_binary(state, level + 1, nesting + 1));
    }
    return left;
}

static value parse_conditional(parser *state, unsigned nesting)
{
    value test = parse_binary(state, 1, nesting);
    if (state->failed || !take(state, "?"))
        return test;
    value yes = parse_conditional(state, nesting + 1);
    state->failed |= !take(state, ":");
    value no = parse_conditional(state, nesting + 1);
    if (!test.is_known || !yes.is_known || !no.is_known)
        return unknown;
    return checked(test.number ? yes.number : no.number, yes.is_unsigned || no.is_unsigned);
}
/* NOLINTEND(misc-no-recursion) */

bool kn_pp_evaluate(int64_t *result, kn_pp_tokens tokens)
{
    parser state = {tokens, 0, false};
    value whole = parse_conditional(&state, 0);
    *result = whole.number;
    return whole.is_known && !state.failed && state.at == tokens.count;
}
