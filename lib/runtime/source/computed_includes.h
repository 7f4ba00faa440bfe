/* Computed includes, whose file a macro names.
 *
 * Only the device's compiler knows which way an #if goes, and a build may have other defines than the expansion had. So
 * every definition that may be in force is tried. Each file that comes of one gets a condition, which is true for the
 * compiler just when those definitions are. */
#ifndef KN_RUNTIME_SOURCE_COMPUTED_INCLUDES_H
#define KN_RUNTIME_SOURCE_COMPUTED_INCLUDES_H

#include "runtime/preprocessor/branches.h"
#include "runtime/preprocessor/lines.h"
#include "runtime/preprocessor/tokens.h"

enum {
    KN_CL_MAX_COMBINATIONS = 64 /* This limits the combinations of definitions that one include may have. */
};

/* Start from {0}, and release the symbols. */
typedef struct kn_cl_definitions {
    kn_cl_symbols symbols;
    size_t work;
    bool has_popped; /* A #pragma pop_macro has been read, which no fingerprint follows. */
    /* A macro turned out to name a file after its definition was written without a fingerprint. */
    bool needs_another_pass;
} kn_cl_definitions;

typedef struct kn_cl_candidate {
    char *name;
    kn_bytes condition;
} kn_cl_candidate;

typedef struct kn_cl_candidates {
    kn_cl_candidate at[KN_CL_MAX_COMBINATIONS];
    size_t count;
} kn_cl_candidates;

/* Starts a pass over the text, with only these defined. The list is NULL, or ends with NULL. */
kiln_status kn_cl_definitions_start(kn_cl_definitions *definitions, const char *const *defines);

/* Follows a line that has just been written to `text`. Gives true if it added lines there. */
bool kn_cl_definitions_follow(kn_cl_definitions *definitions, kn_bytes *text, const kn_cl_line *line,
                              const kn_cl_branches *branches);

/* Finds the files that the code after an #include may name. Gives NULL, or why there are none. Release the candidates
 * in either case. */
const char *kn_cl_candidates_find(kn_cl_candidates *candidates, kn_cl_definitions *definitions, const char *code,
                                  const kn_cl_branches *branches);
void kn_cl_candidates_release(kn_cl_candidates *candidates);

#endif
