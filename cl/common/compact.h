/* Attributes that keep code small. A CPU driver generates each kernel's code several times while its user waits, so
 * there a function stays out of line and a loop stays rolled wherever speed does not depend on it. On a GPU a call or
 * an indexed array would need scratch memory. */
#pragma once

#include "common/base.h"

#ifdef NATIVE_CPU
#define OUT_OF_LINE static __attribute__((noinline))
#define UNROLL_ON_GPU _Pragma("nounroll")
#define PLAIN_LOOP _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define OUT_OF_LINE INLINE
#define UNROLL_ON_GPU _Pragma("unroll")
#define PLAIN_LOOP _Pragma("nounroll")
#endif
