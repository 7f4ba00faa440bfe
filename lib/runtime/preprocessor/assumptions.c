#include "runtime/preprocessor/assumptions.h"

size_t kn_pp_assume(kn_pp_assumptions *assumptions, kn_pp_symbol *question, size_t answer_count)
{
    for (size_t i = 0; i < assumptions->count; i++)
        if (assumptions->made[i].question == question)
            return assumptions->made[i].answer;
    if (assumptions->count == KN_PP_MAX_QUESTIONS)
        assumptions->overflowed = true;
    else
        assumptions->made[assumptions->count++] = (kn_pp_assumption){question, 0, answer_count};
    return 0;
}

bool kn_pp_assumptions_next(kn_pp_assumptions *assumptions)
{
    for (; assumptions->count > 0; assumptions->count--) {
        kn_pp_assumption *last = &assumptions->made[assumptions->count - 1];
        if (++last->answer < last->answer_count)
            return true;
    }
    return false;
}
