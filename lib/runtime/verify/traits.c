#include "runtime/verify/traits.h"

#include "base/arith.h"
#include "runtime/source/call_graph.h"

static const struct {
    const char *start;
    unsigned trait;
} names[] = {{"native_", KN_HAS_ROUGH_MATHS},     {"half_cos", KN_HAS_ROUGH_MATHS},   {"half_sin", KN_HAS_ROUGH_MATHS},
             {"half_tan", KN_HAS_ROUGH_MATHS},    {"half_exp", KN_HAS_ROUGH_MATHS},   {"half_log", KN_HAS_ROUGH_MATHS},
             {"half_powr", KN_HAS_ROUGH_MATHS},   {"half_recip", KN_HAS_ROUGH_MATHS}, {"half_sqrt", KN_HAS_ROUGH_MATHS},
             {"half_divide", KN_HAS_ROUGH_MATHS}, {"half_rsqrt", KN_HAS_ROUGH_MATHS}, {"fast_", KN_HAS_ROUGH_MATHS},
             {"read_image", KN_READS_IMAGES},     {"atomic_", KN_USES_ATOMICS},       {"atom_", KN_USES_ATOMICS}};

static const char *const relaxing_options[] = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations",
                                               "-cl-finite-math-only"};

static bool starts_statement(kn_pp_tokens tokens, size_t at)
{
    static const char *const ends[] = {";", "{", "}", ")", "else"};
    bool starts = false;
    for (size_t i = 0; at > 0 && i < KN_COUNT_OF(ends); i++)
        starts |= kn_pp_token_is(tokens, at - 1, ends[i]);
    /* A parenthesis may also end a cast. */
    bool follows_cast = at > 3 && kn_pp_token_is(tokens, at - 1, ")") && kn_pp_token_is(tokens, at - 3, "(") &&
                        !kn_pp_token_is(tokens, at - 4, "if");
    return starts && !follows_cast;
}

static void visit_definition(void *user, kn_pp_tokens tokens, kn_pp_symbol *name)
{
    (void)name;
    unsigned *traits = user;
    for (size_t i = 0; i < tokens.count; i++) {
        for (size_t n = 0; kn_pp_token_is(tokens, i + 1, "(") && n < KN_COUNT_OF(names); n++) {
            const char *called = tokens.at[i].symbol->text;
            if (strncmp(called, names[n].start, strlen(names[n].start)) != 0)
                continue;
            *traits |= names[n].trait;
            if (names[n].trait == KN_USES_ATOMICS && (strstr(called, "xchg") || !starts_statement(tokens, i)))
                *traits |= KN_SEES_ORDER_OF_ATOMICS;
        }
    }
}

/* Where the calls cannot be followed, every mention in the program counts. */
static kiln_status follow_calls(unsigned *traits, const kn_bytes *text, const char *kernel, bool can_follow)
{
    kn_preprocessor source;
    kn_preprocessor_init(&source, text->data, text->size);
    kn_pp_symbol *name = kn_pp_intern(&source.symbols, kernel, strlen(kernel));
    bool has_kernel = false;
    while (can_follow && kn_preprocessor_next(&source))
        has_kernel |= kn_follow_calls(&source, name, visit_definition, traits);
    for (size_t n = 0; (!has_kernel || source.gave_up) && n < KN_COUNT_OF(names); n++)
        *traits |= strstr(text->data, names[n].start) ? names[n].trait : 0;
    if ((!has_kernel || source.gave_up) && (*traits & KN_USES_ATOMICS))
        *traits |= KN_SEES_ORDER_OF_ATOMICS;
    return kn_preprocessor_release(&source);
}

static kiln_status read_text(unsigned *traits, kn_bytes *text, const kiln_kernel *kernel)
{
    const kn_build_key *build_key = &kernel->program->build_key;
    bool can_follow = kn_build_key_print_for_analysis(text, build_key, kernel->context->device.info.platform);
    KILN_TRY(kn_bytes_status(text));
    KILN_TRY(follow_calls(traits, text, kernel->name, can_follow));
    bool ignores_groups = false;
    if (can_follow)
        KILN_TRY(kn_can_run_in_loop(&ignores_groups, text->data, text->size, kernel->name));
    *traits |= ignores_groups ? KN_IGNORES_GROUPS : 0;
    *traits |= strstr(text->data, "CLK_FILTER_LINEAR") ? KN_NAMES_LINEAR_FILTER : 0;
    for (size_t i = 0; i < KN_COUNT_OF(relaxing_options); i++)
        *traits |= strstr(build_key->options, relaxing_options[i]) ? KN_HAS_ROUGH_MATHS : 0;
    return KILN_OK;
}

kiln_status kn_kernel_traits(unsigned *traits, kiln_kernel *kernel)
{
    *traits = kernel->traits;
    if (*traits)
        return KILN_OK;
    kn_bytes text = {0};
    *traits = KN_TRAITS_KNOWN;
    kiln_status status = read_text(traits, &text, kernel);
    free(text.data);
    if (status == KILN_OK)
        kernel->traits = *traits;
    return status;
}
