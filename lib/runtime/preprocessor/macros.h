/* The macros of OpenCL C: their definitions, and their expansion with arguments, # and ##. */
#ifndef KN_RUNTIME_PREPROCESSOR_MACROS_H
#define KN_RUNTIME_PREPROCESSOR_MACROS_H

#include "runtime/preprocessor/tokens.h"

typedef struct kn_pp_macro {
    kn_pp_symbol *name;
    bool is_defined; /* False for an #undef. */
    bool is_function_like;
    bool is_variadic;
    kn_pp_tokens parameters;
    kn_pp_tokens body;

    /* These are for a reader that follows every branch, and so keeps several definitions of a name. */
    struct kn_pp_macro *earlier;
    uint64_t fingerprint;
    size_t branch;
    bool is_given; /* It comes from the caller's defines, not from the text. */
} kn_pp_macro;

/* Reads what follows #define, or #undef if not `is_defined`. The result lasts as long as the symbols. It is NULL if the
 * code is no definition. */
kn_pp_macro *kn_pp_macro_parse(kn_pp_symbols *symbols, const char *code, bool is_defined);

/* Returns the index of the parameter with this name, or else the number of parameters. */
size_t kn_pp_macro_parameter(const kn_pp_macro *macro, const kn_pp_symbol *name);

typedef struct kn_pp_expander {
    kn_pp_symbols *symbols;
    /* Gives the definition that counts for a name, or NULL. Without this, the latest counts. */
    const kn_pp_macro *(*find)(void *user, kn_pp_symbol *name);
    void *user;
    size_t budget; /* Each token and each byte that an expansion makes takes one from this. */
    bool gave_up;  /* The budget ran out, or a macro's arguments were wrong. */
} kn_pp_expander;

/* Appends the tokens to `out`, with their macros expanded. */
void kn_pp_expand(kn_bytes *out, kn_pp_expander *expander, kn_pp_tokens tokens);

#endif
