/* Preprocesses OpenCL C that has no includes left. Where a condition rests on the device's compiler, the text has
 * several readings, and this gives each in turn. */
#ifndef KN_RUNTIME_PREPROCESSOR_PREPROCESSOR_H
#define KN_RUNTIME_PREPROCESSOR_PREPROCESSOR_H

#include "runtime/preprocessor/assumptions.h"
#include "runtime/preprocessor/macros.h"

typedef struct kn_preprocessor {
    kn_pp_symbols symbols;
    kn_bytes written; /* This has the tokens of the whole text, directives too, with nothing expanded. */
    kn_bytes output;  /* This has those of the current reading. */
    bool gave_up;     /* Some readings are missing, since there were too many or one could not be made. */

    kn_bytes lines;
    kn_bytes branches;
    kn_bytes unexpanded;
    kn_pp_assumptions assumptions;
    kn_pp_expander expander;
    size_t readings;
    size_t work;
} kn_preprocessor;

void kn_preprocessor_init(kn_preprocessor *preprocessor, const char *text, size_t length);

/* Makes the next reading that reaches no #error. False after the last, or on giving up. */
bool kn_preprocessor_next(kn_preprocessor *preprocessor);

/* Fails if memory ran out at any time. */
kiln_status kn_preprocessor_release(kn_preprocessor *preprocessor);

#endif
