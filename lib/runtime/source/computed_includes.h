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
    KN_MAX_INCLUDE_TARGETS = 64 /* This limits the combinations of definitions that one include may have. */
};

/* Start from {0}, and release the symbols. */
typedef struct kn_include_macros {
    kn_pp_symbols symbols;
    size_t work;
    bool has_popped; /* A #pragma pop_macro has been read, which no fingerprint follows. */
    /* A macro turned out to name a file after its definition was written without a fingerprint. */
    bool needs_another_pass;
} kn_include_macros;

typedef struct kn_include_target {
    char *name;
    kn_bytes condition;
} kn_include_target;

typedef struct kn_include_targets {
    kn_include_target at[KN_MAX_INCLUDE_TARGETS];
    size_t count;
} kn_include_targets;

/* Starts a pass over the text, with only these defined. The list is NULL, or ends with NULL. */
kiln_status kn_include_macros_start(kn_include_macros *definitions, const char *const *defines);

/* Follows a line that has just been written to `text`. Gives true if it added lines there. */
bool kn_include_macros_follow(kn_include_macros *definitions, kn_bytes *text, const kn_pp_line *line,
                              const kn_pp_branches *branches);

/* Finds the files that the code after an #include may name. It returns NULL, or the reason why there are none. Release
 * the targets in either case. */
const char *kn_include_targets_find(kn_include_targets *targets, kn_include_macros *definitions, const char *code,
                                    const kn_pp_branches *branches);
void kn_include_targets_release(kn_include_targets *targets);

#endif
