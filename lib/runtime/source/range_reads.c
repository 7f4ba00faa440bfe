/* Finding the axes on which a kernel could tell a whole launch from the same NDRange in slices. */
#include "runtime/source/analyses.h"

#include "base/arith.h"
#include "runtime/preprocessor/preprocessor.h"

#include <string.h>

enum {
    MAX_AXIS_TOKENS = 32
};

/* The first four take an axis. A name that ends with an underscore is the start of a vendor's intrinsics. */
static const char *const range_functions[] = {"get_global_size",
                                              "get_num_groups",
                                              "get_group_id",
                                              "get_global_offset",
                                              "get_global_linear_id",
                                              "__builtin_amdgcn_workgroup_id_",
                                              "__builtin_amdgcn_grid_size_",
                                              "__nvvm_read_ptx_sreg_",
                                              "__builtin_IB_get_",
                                              "__ockl_get_",
                                              "__spirv_"};

enum {
    FUNCTIONS_WITH_AN_AXIS = 4
};

/* A part of the program at file scope that has braces, such as a function. */
typedef struct definition {
    kn_pp_tokens tokens;
    kn_pp_symbol *name; /* NULL unless it is plainly a function. */
    /* The definitions of one name form a list, which starts at the name's note. Both hold an index plus one. */
    size_t overload;
} definition;

static void note_read(kn_range_reads *reads, const char *function, bool is_known, int64_t axis)
{
    for (int64_t i = 0; i < 3; i++)
        if ((!is_known || i == axis) && !reads->function[i])
            reads->function[i] = function;
}

/* `call` is the index of the function's name. Unlike in an #if, no name has a known value here. */
static bool read_axis(int64_t *axis, kn_pp_tokens tokens, size_t call)
{
    size_t depth = 0;
    for (size_t i = call + 1; i < KN_MIN(tokens.count, call + MAX_AXIS_TOKENS); i++) {
        depth = depth + kn_pp_token_is(tokens, i, "(") - kn_pp_token_is(tokens, i, ")");
        if (tokens.at[i].symbol->is_identifier)
            return false;
        if (depth == 0)
            return i > call + 1 && kn_pp_evaluate(axis, (kn_pp_tokens){&tokens.at[call + 1], i - call}) && *axis >= 0 &&
                   *axis <= UINT32_MAX;
    }
    return false;
}

static void find_reads(kn_range_reads *reads, kn_pp_tokens tokens)
{
    for (size_t i = 0; i < tokens.count; i++) {
        const char *text = tokens.at[i].symbol->text;
        if (*text == '"' && (strstr(text, "ctaid") || strstr(text, "envreg")))
            note_read(reads, "a register of the grid in PTX", false, 0);
        for (size_t f = 0; f < KN_COUNT_OF(range_functions) && (*text == 'g' || *text == '_'); f++) {
            const char *function = range_functions[f];
            size_t length = strlen(function);
            if (strncmp(text, function, length) != 0 || (text[length] && function[length - 1] != '_'))
                continue;
            int64_t axis = 0;
            bool is_known = f < FUNCTIONS_WITH_AN_AXIS && read_axis(&axis, tokens, i);
            note_read(reads, function, is_known, axis);
        }
    }
}

/* This is for text whose macros are not expanded, where ## may build a function's name from its start. */
static void find_all_reads(kn_range_reads *reads, kn_pp_tokens tokens)
{
    find_reads(reads, tokens);
    bool pastes = false;
    for (size_t i = 0; i < tokens.count; i++)
        pastes |= kn_pp_token_is(tokens, i, "##");
    for (size_t i = 0; pastes && i < tokens.count; i++) {
        const char *text = tokens.at[i].symbol->text;
        for (size_t f = 0; *text == 'g' && f <= FUNCTIONS_WITH_AN_AXIS; f++)
            if (strlen(text) < strlen(range_functions[f]) && strncmp(text, range_functions[f], strlen(text)) == 0)
                note_read(reads, range_functions[f], false, 0);
    }
}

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

/* OpenCL C has no pointers to functions, so calls show all that a kernel reaches. Whatever has no plain name counts for
 * every kernel. This returns false if the current configuration lacks the kernel. */
static bool follow_calls(kn_range_reads *reads, kn_preprocessor *source, kn_pp_symbol *kernel)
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
        const kn_pp_tokens body = ((const definition *)(const void *)reached.data)[i].tokens;
        find_reads(reads, body);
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

static bool reads_any(const kn_range_reads *reads)
{
    return reads->function[0] || reads->function[1] || reads->function[2];
}

kiln_status kn_find_range_reads(kn_range_reads *reads, const char *text, size_t length, const char *kernel)
{
    kn_preprocessor source;
    kn_preprocessor_init(&source, text, length);
    *reads = (kn_range_reads){0};
    find_all_reads(reads, kn_pp_tokens_of(&source.written));
    if (kernel && reads_any(reads)) {
        kn_pp_symbol *name = kn_pp_intern(&source.symbols, kernel, strlen(kernel));
        kn_range_reads followed = {0};
        bool has_kernel = false;
        while (kn_preprocessor_next(&source))
            has_kernel |= follow_calls(&followed, &source, name);
        if (has_kernel && !source.gave_up)
            *reads = followed;
    }
    return kn_preprocessor_release(&source);
}
