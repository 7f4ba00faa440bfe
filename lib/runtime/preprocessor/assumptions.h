/* Enumerates the combinations of what the preprocessor cannot know, such as which way an #if goes. The caller makes one
 * pass for each combination, and must ask the same questions for as long as it gets the same answers. */
#ifndef KN_RUNTIME_PREPROCESSOR_ASSUMPTIONS_H
#define KN_RUNTIME_PREPROCESSOR_ASSUMPTIONS_H

#include "runtime/preprocessor/tokens.h"

typedef struct kn_pp_assumption {
    kn_pp_symbol *question;
    size_t answer;
    size_t answer_count;
} kn_pp_assumption;

enum {
    KN_PP_MAX_QUESTIONS = 256
};

/* Start from {0}. */
typedef struct kn_pp_assumptions {
    kn_pp_assumption made[KN_PP_MAX_QUESTIONS];
    size_t count;
    bool overflowed; /* A run had too many questions, so some combinations are missed. */
} kn_pp_assumptions;

/* Returns an answer below `answer_count`, which stays the same for this question until kn_pp_assumptions_next. */
size_t kn_pp_assume(kn_pp_assumptions *assumptions, kn_pp_symbol *question, size_t answer_count);

/* Moves to the next combination, or returns false after the last. */
bool kn_pp_assumptions_next(kn_pp_assumptions *assumptions);

#endif
