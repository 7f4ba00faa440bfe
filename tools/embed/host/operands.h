/* Rewriting the names and the operands within a line of IR. */
#ifndef EMBED_HOST_OPERANDS_H
#define EMBED_HOST_OPERANDS_H

#include "module.h"

#define EMBED_ITEM_PARAMETER "i8* %kiln.item"

typedef struct embed_rewriting {
    const embed_module *module;
    kn_bytes *out;
    kn_bytes body;    /* The instructions of the current function. */
    kn_bytes hoisted; /* Instructions that go before those. */
    unsigned values;  /* This numbers the values that the rewriting adds. */
} embed_rewriting;

static inline void embed_append(kn_bytes *out, const char *start, const char *end)
{
    kn_bytes_append(out, start, (size_t)(end - start));
}

static inline bool embed_is_one_of(kn_word word, const char *const *list)
{
    while (*list && !kn_word_is(word, *list))
        list++;
    return *list != NULL;
}

/* Prints the text with new names, with the work-item in the calls that need it, and with the address of each local
 * variable as a value. What has to be computed from such an address goes to `hoisted`. */
void embed_print_tokens(embed_rewriting *state, kn_bytes *out, kn_word text);

/* Prints a list of arguments or of parameters with the work-item added, before any variadic ones. `fixed` counts those
 * that come before it. */
void embed_print_with_item(embed_rewriting *state, kn_bytes *out, kn_word list, size_t fixed, const char *item);

/* Counts a function's parameters, without the variadic ones. */
size_t embed_count_fixed(const embed_symbol *function);

#endif
