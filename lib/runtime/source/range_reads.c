/* Finding the axes on which a kernel could tell a whole launch from the same NDRange in slices. */
#include "runtime/source/analyses.h"

#include "base/arith.h"
#include "runtime/source/call_graph.h"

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

static void visit_definition(void *reads, kn_pp_tokens tokens, kn_pp_symbol *name)
{
    (void)name;
    find_reads(reads, tokens);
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
            has_kernel |= kn_follow_calls(&source, name, visit_definition, &followed);
        if (has_kernel && !source.gave_up)
            *reads = followed;
    }
    return kn_preprocessor_release(&source);
}
