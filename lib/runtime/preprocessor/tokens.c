#include "runtime/preprocessor/tokens.h"

#include "base/arith.h"
#include "base/number.h"

#include <string.h>

enum {
    FIRST_BUCKETS = 256
};

/* Compilers also take a dollar sign and UTF-8 in a name. */
static bool is_letter(char c)
{
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$' || (unsigned char)c > 127;
}

void *kn_pp_symbols_allocate(kn_pp_symbols *symbols, size_t size)
{
    void *memory = kn_blocks_add(&symbols->allocations, kn_allocate(1, size));
    symbols->failed |= !memory;
    return memory;
}

/* The hash is FNV-1a. */
static kn_pp_symbol **bucket_of(const kn_pp_symbols *symbols, const char *text, size_t length)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619u;
    return &symbols->buckets[hash % symbols->bucket_count];
}

static void insert(const kn_pp_symbols *symbols, kn_pp_symbol *symbol)
{
    kn_pp_symbol **bucket = bucket_of(symbols, symbol->text, strlen(symbol->text));
    symbol->next = *bucket;
    *bucket = symbol;
}

static bool make_room(kn_pp_symbols *symbols)
{
    size_t old_count = symbols->bucket_count;
    if (symbols->count < old_count)
        return true;
    kn_pp_symbol **old = symbols->buckets;
    size_t count = KN_MAX(4 * old_count, FIRST_BUCKETS);
    kn_pp_symbol **buckets = kn_pp_symbols_allocate(symbols, count * sizeof(kn_pp_symbol *));
    if (!buckets)
        return false;
    symbols->buckets = buckets;
    symbols->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            kn_pp_symbol *moved = old[i];
            old[i] = moved->next;
            insert(symbols, moved);
        }
    }
    return true;
}

kn_pp_symbol *kn_pp_intern(kn_pp_symbols *symbols, const char *text, size_t length)
{
    symbols->empty.text = "";
    if (length == 0 || !make_room(symbols))
        return &symbols->empty;
    for (kn_pp_symbol *known = *bucket_of(symbols, text, length); known; known = known->next)
        if (strncmp(known->text, text, length) == 0 && known->text[length] == '\0')
            return known;
    kn_pp_symbol *added = kn_pp_symbols_allocate(symbols, sizeof *added + length + 1);
    if (!added)
        return &symbols->empty;
    added->text = memcpy(added + 1, text, length);
    added->is_identifier = is_letter(*text);
    insert(symbols, added);
    symbols->count++;
    return added;
}

void kn_pp_symbols_forget_macros(kn_pp_symbols *symbols)
{
    for (size_t i = 0; i < symbols->bucket_count; i++)
        for (kn_pp_symbol *symbol = symbols->buckets[i]; symbol; symbol = symbol->next)
            symbol->macro = NULL;
}

kiln_status kn_pp_symbols_release(kn_pp_symbols *symbols)
{
    bool failed = symbols->failed;
    kn_blocks_free(&symbols->allocations);
    *symbols = (kn_pp_symbols){0};
    return failed ? KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory while reading OpenCL C") : KILN_OK;
}

static size_t quoted_length(const char *code)
{
    size_t length = 1;
    while (code[length] && code[length] != *code)
        length += code[length] == '\\' && code[length + 1] ? 2 : 1;
    return length + (code[length] != '\0');
}

static size_t number_length(const char *code)
{
    size_t length = 1;
    while (is_letter(code[length]) || kn_is_digit(code[length]) || code[length] == '.' ||
           ((code[length] == '+' || code[length] == '-') && strchr("eEpP", code[length - 1])))
        length++;
    return length;
}

/* Only the punctuators that mean something to the preprocessor are kept whole. */
static size_t punctuator_length(const char *code)
{
    static const char *const long_ones[] = {"...", "%:%:", "##", "%:", "<%", "%>", "<<",
                                            ">>",  "<=",   ">=", "==", "!=", "&&", "||"};
    for (size_t i = 0; i < KN_COUNT_OF(long_ones) && strchr(".%#<>=!&|", *code); i++)
        if (*code == *long_ones[i] && strncmp(code, long_ones[i], strlen(long_ones[i])) == 0)
            return strlen(long_ones[i]);
    return 1;
}

size_t kn_pp_token_length(const char *code)
{
    size_t length = 0;
    while (is_letter(code[length]) || (length > 0 && kn_is_digit(code[length])))
        length++;
    if (length > 0 || !*code)
        return length;
    if (*code == ' ')
        return 1;
    if (kn_is_digit(code[*code == '.']))
        return number_length(code);
    return *code == '"' || *code == '\'' ? quoted_length(code) : punctuator_length(code);
}

static kn_pp_symbol *intern_token(kn_pp_symbols *symbols, const char *code, size_t length)
{
    static const char *const digraphs[][2] = {{"%:%:", "##"}, {"%:", "#"}, {"<%", "{"}, {"%>", "}"}};
    for (size_t i = 0; i < KN_COUNT_OF(digraphs); i++)
        if (*code == *digraphs[i][0] && length == strlen(digraphs[i][0]) && memcmp(code, digraphs[i][0], length) == 0)
            return kn_pp_intern(symbols, digraphs[i][1], strlen(digraphs[i][1]));
    return kn_pp_intern(symbols, code, length);
}

void kn_pp_tokenize(kn_bytes *tokens, kn_pp_symbols *symbols, const char *code)
{
    for (;;) {
        size_t blanks = strspn(code, " \t\f\v");
        size_t length = kn_pp_token_length(code + blanks);
        if (length == 0)
            break;
        const kn_pp_token token = {.symbol = intern_token(symbols, code + blanks, length), .spaced = blanks > 0};
        kn_bytes_append(tokens, &token, sizeof token);
        code += blanks + length;
    }
    symbols->failed |= tokens->failed;
}

kn_pp_tokens kn_pp_tokens_of(const kn_bytes *tokens)
{
    return (kn_pp_tokens){(const void *)tokens->data, tokens->size / sizeof(kn_pp_token)};
}

bool kn_pp_token_is(kn_pp_tokens tokens, size_t index, const char *text)
{
    return index < tokens.count && *tokens.at[index].symbol->text == *text &&
           strcmp(tokens.at[index].symbol->text, text) == 0;
}

void kn_pp_tokens_print(kn_bytes *out, kn_pp_tokens tokens)
{
    kn_bytes_append(out, "", 0);
    for (size_t i = 0; i < tokens.count; i++) {
        kn_bytes_append(out, " ", i > 0 && tokens.at[i].spaced);
        kn_bytes_append(out, tokens.at[i].symbol->text, strlen(tokens.at[i].symbol->text));
    }
}
