#include "runtime/preprocessor/choices.h"

size_t kn_cl_choose(kn_cl_choices *choices, kn_cl_symbol *question, size_t answer_count)
{
    for (size_t i = 0; i < choices->count; i++)
        if (choices->made[i].question == question)
            return choices->made[i].answer;
    if (choices->count == KN_CL_MAX_QUESTIONS)
        choices->overflowed = true;
    else
        choices->made[choices->count++] = (kn_cl_choice){question, 0, answer_count};
    return 0;
}

bool kn_cl_choices_next(kn_cl_choices *choices)
{
    for (; choices->count > 0; choices->count--) {
        kn_cl_choice *last = &choices->made[choices->count - 1];
        if (++last->answer < last->answer_count)
            return true;
    }
    return false;
}
