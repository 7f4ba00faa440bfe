/* The maths functions that work lane by lane, on top of the C library. */
#pragma once

#include "host/define.h"

/* kiln-embed strips the prefix after linking, so that a kernel may have functions of these names. */
#define C(name) __kiln_c_##name
#define BY_LANE(T, n, head, value)            \
    BUILTIN T##n head                         \
    {                                         \
        T##n result = 0;                      \
        EACH_LANE(n) LANE(n, result) = value; \
        return result;                        \
    }
#define FROM_C_1(T, I, U, n, name, function) \
    __attribute__((const)) T function(T);    \
    BY_LANE(T, n, name(T##n x), function(LANE(n, x)))
#define FROM_C(name, form) DEFINE(name, FLOAT, form, C(name##f)) DEFINE(name, DOUBLE, form, C(name))
FROM_C(exp, FROM_C_1)
FROM_C(exp2, FROM_C_1)
FROM_C(log, FROM_C_1)
FROM_C(log2, FROM_C_1)
FROM_C(tanh, FROM_C_1)
FROM_C(atanh, FROM_C_1)
