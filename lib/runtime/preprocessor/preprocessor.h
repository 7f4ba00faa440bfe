/* Preprocesses OpenCL C that has no includes left. Where a condition depends on the device's compiler, the text has
 * several configurations, and the preprocessor yields each in turn. */
#ifndef KN_RUNTIME_PREPROCESSOR_PREPROCESSOR_H
#define KN_RUNTIME_PREPROCESSOR_PREPROCESSOR_H

#include "runtime/preprocessor/assumptions.h"
#include "runtime/preprocessor/macros.h"

typedef struct kn_preprocessor {
    kn_pp_symbols symbols;
    kn_bytes written; /* The tokens of the whole text, directives included, with nothing expanded. */
    kn_bytes output;  /* The tokens of the current configuration. */
    bool gave_up;     /* Some configurations are missing, since there were too many or one could not be made. */

    kn_bytes lines;
    kn_bytes branches;
    kn_bytes unexpanded;
    kn_pp_assumptions assumptions;
    kn_pp_expander expander;
    size_t configurations;
    size_t work;
} kn_preprocessor;

void kn_preprocessor_init(kn_preprocessor *preprocessor, const char *text, size_t length);

/* Makes the next configuration that reaches no #error. It returns false after the last, or on giving up. */
bool kn_preprocessor_next(kn_preprocessor *state);

/* Fails if memory ran out at any time. */
kiln_status kn_preprocessor_release(kn_preprocessor *preprocessor);

/* condition.c: evaluates tokens whose macros have been expanded. It returns false if the value depends on a macro of
 * the compiler, on the width of its arithmetic, or on anything other than integers. */
bool kn_pp_evaluate(int64_t *result, kn_pp_tokens tokens);

#endif
