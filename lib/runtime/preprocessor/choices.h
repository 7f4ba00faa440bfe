/* Runs a reader once for each combination of the things that it cannot know, such as which way an #if goes. The reader
 * must ask the same questions for as long as it gets the same answers. */
#ifndef KN_RUNTIME_PREPROCESSOR_CHOICES_H
#define KN_RUNTIME_PREPROCESSOR_CHOICES_H

#include "runtime/preprocessor/tokens.h"

typedef struct kn_cl_choice {
    kn_cl_symbol *question;
    size_t answer;
    size_t answer_count;
} kn_cl_choice;

enum {
    KN_CL_MAX_QUESTIONS = 256
};

/* Start from {0}. */
typedef struct kn_cl_choices {
    kn_cl_choice made[KN_CL_MAX_QUESTIONS];
    size_t count;
    bool overflowed; /* A run had too many questions, so some combinations are missed. */
} kn_cl_choices;

/* Gives an answer below `answer_count`, which stays the same for this question until kn_cl_choices_next. */
size_t kn_cl_choose(kn_cl_choices *choices, kn_cl_symbol *question, size_t answer_count);

/* Moves to the next combination. False after the last. */
bool kn_cl_choices_next(kn_cl_choices *choices);

#endif
