#include "runtime/preprocessor/predefined.h"

#include "base/arith.h"
#include "runtime/preprocessor/file_access.h"
#include "runtime/preprocessor/lines.h"
#include "runtime/preprocessor/macros.h"

#include <string.h>

/* In these lists a pattern may have one *, which stands for any text. */

static const char *const version_names[] = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__", NULL};

/* These are include guards, and the macros of other languages, for which a header may also be written. */
static const char *const own_names[] = {"*_H",         "*_H_",         "*_H__",       "*_h",        "*_h_",
                                        "*_h__",       "*_CL",         "*_CL_",       "*_CL__",     "*_INCLUDED",
                                        "*_INCLUDED_", "*_INCLUDED__", "__cplusplus", "__CUDACC__", "__CUDA_ARCH__",
                                        "__HIPCC__",   "__METAL_*",    NULL};

static const char *const standard_names[] = {
    "CL_VERSION_1_*", "M_*_F",  "FLT_*",    "CHAR_*",  "SCHAR_M*",  "UCHAR_MAX", "SHRT_M*",
    "USHRT_MAX",      "INT_M*", "UINT_MAX", "LONG_M*", "ULONG_MAX", "MAXFLOAT",  "HUGE_VALF",
    "INFINITY",       "NAN",    "true",     "false",   "__LINE__",  NULL};

static const char *const device_names[] = {
    "_*",       "CL_*",     "CLK_*", "FP_*",         "M_PI*",   "M_E",      "M_LOG*",       "M_LN*",
    "M_SQRT*",  "M_1_PI",   "M_2_*", "DBL_*",        "HALF_M*", "HALF_DIG", "HALF_EPSILON", "HALF_RADIX",
    "HUGE_VAL", "ATOMIC_*", "NULL",  "MAX_WORK_DIM", "POCL_*",  "LLVM_*",   "CLANG_*",      "AMD_*",
    "NV_*",     "INTEL_*",  "WIN32", "WIN64",        NULL};

/* Outside a condition, only the macros whose values differ between devices matter. */
static const char *const device_values[] = {"__*",        "cl_khr_*", "cl_ext_*",    "cl_intel_*", "cl_amd_*",
                                            "cl_nv_*",    "cl_arm_*", "cl_qcom_*",   "cl_img_*",   "cl_APPLE_*",
                                            "cl_clang_*", "cles_*",   "CL_DEVICE_*", "FP_FAST_*",  "FP_ILOGB*",
                                            "POCL_*",     NULL};

static const char *const keywords[] = {
    "__kernel*",    "__global",         "__local",       "__constant",  "__private",  "__generic",        "__read_*",
    "__write_only", "__attribute*",     "__inline*",     "__restrict*", "__const",    "__const__",        "__volatile*",
    "__typeof*",    "__alignof*",       "__extension__", "__builtin_*", "__VA_*",     "__FILE__",         "__func__",
    "__FUNCTION__", "__always_inline*", "__aligned__",   "__packed__",  "__unused__", "__overloadable__", NULL};

static bool matches(const char *name, const char *const *patterns)
{
    size_t length = strlen(name);
    for (; *patterns; patterns++) {
        size_t head = strcspn(*patterns, "*");
        const char *tail = *patterns + head + ((*patterns)[head] == '*');
        if (strncmp(name, *patterns, head) == 0 && length >= head + strlen(tail) &&
            strcmp(name + ((*patterns)[head] ? length - strlen(tail) : head), tail) == 0)
            return true;
    }
    return false;
}

/* Extensions have names in lower case, and some drivers make macros of the built-in functions. */
kn_pp_name_kind kn_pp_kind_of_name(const char *name)
{
    if (matches(name, version_names))
        return KN_PP_VERSION_NAME;
    if (matches(name, standard_names))
        return KN_PP_STANDARD_NAME;
    if (matches(name, own_names) && strncmp(name, "_OPENCL", 7) != 0 && strncmp(name, "M_", 2) != 0)
        return KN_PP_OWN_NAME;
    return (*name >= 'a' && *name <= 'z') || matches(name, device_names) ? KN_PP_DEVICE_NAME : KN_PP_OWN_NAME;
}

enum {
    /* These are the bits of a symbol's note. */
    GIVEN = 1,
    TESTED = 2,

    OLDEST_VERSION = 120 /* Kiln uses no older device. */
};

typedef struct analysis {
    kn_pp_symbols symbols;
    kn_bytes tested; /* This has a token for each name whose definitions are yet to be read. */
    size_t depth;
    bool past_defines;
    bool is_vouched_for;
    char *found;
} analysis;

static void find(analysis *state, const char *name)
{
    if (!*state->found)
        snprintf(state->found, KN_PP_NAME_BYTES, "%s", name);
}

static bool is_one_of(kn_pp_tokens tokens, size_t index, const char *a, const char *b, const char *c)
{
    return index >= tokens.count || kn_pp_token_is(tokens, index, a) || kn_pp_token_is(tokens, index, b) ||
           kn_pp_token_is(tokens, index, c);
}

/* Tells whether the version macro at `index` is only compared with a version that every device has. */
static bool asks_for_old_version(kn_pp_tokens tokens, size_t index)
{
    if (!kn_pp_token_is(tokens, index, "__OPENCL_VERSION__") || index + 2 >= tokens.count ||
        !(kn_pp_token_is(tokens, index + 1, ">=") || kn_pp_token_is(tokens, index + 1, "<")))
        return false;
    const char *version = tokens.at[index + 2].symbol->text;
    bool is_old = strncmp(version, "CL_VERSION_1_", 13) == 0 ||
                  (strlen(version) == 3 && *version == '1' && strtol(version, NULL, 10) <= OLDEST_VERSION);
    return is_old && is_one_of(tokens, index - 1, "(", "&&", "||") && is_one_of(tokens, index + 3, ")", "&&", "||");
}

/* Reads a condition, or the body of a macro that a condition uses. */
static void read_condition(analysis *state, kn_pp_tokens tokens, const kn_pp_macro *within, bool tests_existence)
{
    for (size_t i = 0; i < tokens.count; i++) {
        kn_pp_symbol *name = tokens.at[i].symbol;
        if (kn_pp_token_is(tokens, i, "##"))
            find(state, within ? within->name->text : name->text);
        if (!name->is_identifier || kn_pp_token_is(tokens, i, "defined") ||
            (within && kn_pp_macro_parameter(within, name) < within->parameters.count))
            continue;
        bool is_operand = tests_existence || kn_pp_token_is(tokens, i - 1, "defined") ||
                          (kn_pp_token_is(tokens, i - 1, "(") && kn_pp_token_is(tokens, i - 2, "defined"));
        kn_pp_name_kind kind = name->note & GIVEN ? KN_PP_OWN_NAME : kn_pp_kind_of_name(name->text);
        if (kind == KN_PP_DEVICE_NAME ||
            (kind == KN_PP_VERSION_NAME && !is_operand && !asks_for_old_version(tokens, i)))
            find(state, name->text);
        if (!is_operand && !(name->note & TESTED)) {
            name->note |= TESTED;
            kn_bytes_append(&state->tested, &tokens.at[i], sizeof *tokens.at);
        }
    }
}

/* Most of a source is such code, so only the few names that could match become symbols. */
static void read_code(analysis *state, const char *code)
{
    if (!strchr(code, '_'))
        return;
    for (size_t length = 0; (length = kn_pp_token_length(code)) > 0; code += length) {
        if (length < 3 || !strchr("_cCFP", *code) || !memchr(code, '_', KN_MIN(length, 5)))
            continue;
        const kn_pp_symbol *name = kn_pp_intern(&state->symbols, code, length);
        if (!(name->note & GIVEN) && matches(name->text, device_values) && !matches(name->text, keywords) &&
            kn_pp_kind_of_name(name->text) >= KN_PP_VERSION_NAME)
            find(state, name->text);
    }
}

static void read_definition(analysis *state, const char *code)
{
    kn_pp_macro *macro = kn_pp_macro_parse(&state->symbols, code, true);
    if (!macro)
        return;
    macro->earlier = macro->name->macro;
    macro->name->macro = macro;
    macro->name->note |= state->past_defines ? 0 : GIVEN;
    state->is_vouched_for |= state->depth == 0 && strcmp(macro->name->text, KN_PP_ALLOW_SPIRV) == 0;
    read_code(state, code + kn_pp_token_length(code));
}

static void read_line(analysis *state, const kn_pp_line *line)
{
    const char *code = NULL;
    kn_pp_line_kind kind = kn_pp_line_classify(line, &code);
    state->past_defines |= kind != KN_PP_DEFINE;
    state->depth += kn_pp_opens_conditional(line);
    state->depth -= kind == KN_PP_ENDIF && state->depth > 0;
    if (kind == KN_PP_CODE) {
        read_code(state, code);
    } else if (kind == KN_PP_DEFINE) {
        read_definition(state, code);
    } else if (kind >= KN_PP_IF && kind < KN_PP_ELSE) {
        kn_bytes tokens = {0};
        kn_pp_tokenize(&tokens, &state->symbols, code);
        read_condition(state, kn_pp_tokens_of(&tokens), NULL, kind != KN_PP_IF && kind != KN_PP_ELIF);
        free(tokens.data);
    }
}

kiln_status kn_pp_find_device_macro(char name[KN_PP_NAME_BYTES], const char *text, size_t length)
{
    *name = '\0';
    analysis state = {.found = name};
    kn_bytes copy = {0};
    kn_pp_line line = {0};
    kn_scanner scanner = kn_pp_scan(&copy, text, length);
    bool may_vouch = kn_text_has(text, length, KN_PP_ALLOW_SPIRV);
    while (!state.is_vouched_for && (may_vouch || !*name) && kn_pp_line_read(&line, &scanner))
        read_line(&state, &line);
    for (size_t i = 0; i < kn_pp_tokens_of(&state.tested).count; i++)
        for (const kn_pp_macro *macro = kn_pp_tokens_of(&state.tested).at[i].symbol->macro; macro;
             macro = macro->earlier)
            read_condition(&state, macro->body, macro, false);
    if (state.is_vouched_for)
        *name = '\0';
    state.symbols.failed |= kn_pp_line_release(&line) != KILN_OK || copy.failed || state.tested.failed;
    free(copy.data);
    free(state.tested.data);
    return kn_pp_symbols_release(&state.symbols);
}
