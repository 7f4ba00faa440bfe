/* The preprocessing tokens of OpenCL C. Each spelling is stored once, so equal tokens share a symbol. */
#ifndef KN_RUNTIME_PREPROCESSOR_TOKENS_H
#define KN_RUNTIME_PREPROCESSOR_TOKENS_H

#include "base/memory.h"

typedef struct kn_pp_symbol {
    struct kn_pp_symbol *next;
    const char *text;
    bool is_identifier;
    bool expanding;            /* True while the expansion of its macro is being read. */
    struct kn_pp_macro *macro; /* The latest #define or #undef of this name, or NULL. */
    size_t note;               /* The table's owner may use this freely. It starts as 0. */
} kn_pp_symbol;

/* Start from {0}. Once memory has run out, every new symbol is the empty one, so one check at the end is enough. */
typedef struct kn_pp_symbols {
    kn_pp_symbol **buckets;
    size_t bucket_count;
    size_t count;
    kn_bytes allocations;
    kn_pp_symbol empty;
    bool failed;
} kn_pp_symbols;

typedef struct kn_pp_token {
    kn_pp_symbol *symbol;
    bool spaced;         /* A blank comes before it. */
    bool inert;          /* It was met within its own macro, and so is never expanded. */
    bool ends_expansion; /* It is no token, but marks where the expansion of its symbol ends. */
} kn_pp_token;

typedef struct kn_pp_tokens {
    const kn_pp_token *at;
    size_t count;
} kn_pp_tokens;

kn_pp_symbol *kn_pp_intern(kn_pp_symbols *symbols, const char *text, size_t length);

/* Gives zeroed memory that lasts as long as the table, or NULL. */
void *kn_pp_symbols_allocate(kn_pp_symbols *symbols, size_t size);

/* Makes every name undefined again. */
void kn_pp_symbols_forget_macros(kn_pp_symbols *symbols);

/* Fails if memory ran out at any time. */
kiln_status kn_pp_symbols_release(kn_pp_symbols *symbols);

/* Returns the length of the first token of the code, which must have no comments. */
size_t kn_pp_token_length(const char *code);

/* Appends a kn_pp_token for each token of the code. */
void kn_pp_tokenize(kn_bytes *tokens, kn_pp_symbols *symbols, const char *code);

kn_pp_tokens kn_pp_tokens_of(const kn_bytes *tokens);

/* Returns false for an index past the end. */
bool kn_pp_token_is(kn_pp_tokens tokens, size_t index, const char *text);

/* Appends the tokens as text, with one space wherever there were blanks between two. */
void kn_pp_tokens_print(kn_bytes *out, kn_pp_tokens tokens);

#endif
