/* The value of an #if, as far as it can be known without the device's compiler. */
#ifndef KN_RUNTIME_PREPROCESSOR_CONDITION_H
#define KN_RUNTIME_PREPROCESSOR_CONDITION_H

#include "runtime/preprocessor/tokens.h"

/* Takes tokens whose macros have been expanded. Gives false if the value is not known: where it rests on a macro of the
 * compiler, on the width of its arithmetic, or on anything else than integers. */
bool kn_pp_evaluate(int64_t *result, kn_pp_tokens tokens);

#endif
