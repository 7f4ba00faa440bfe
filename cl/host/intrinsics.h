/* Square roots and fused multiply-adds of vectors, for which clang 14 has no built-in. */
#pragma once

#include "host/define.h"

/* A label can name one of LLVM's intrinsics only where the calling convention passes the vector as it is, which is in
 * one whole register. Other vectors are padded or halved. */
#define IN_REGISTER(name, T, n, suffix, intrinsic, PARAMETERS, ARGUMENTS) \
    __attribute__((overloadable, const)) T##n name(PARAMETERS(T##n)) __asm__("llvm." #intrinsic ".v" #n #suffix);
#define COMPOSED(name, type, PARAMETERS, value) \
    static BUILTIN type name(PARAMETERS(type))  \
    {                                           \
        return value;                           \
    }
#define HALVED(name, T, n, suffix, intrinsic, PARAMETERS, ARGUMENTS) \
    COMPOSED(name, T##n, PARAMETERS, (T##n)(name(ARGUMENTS(.lo)), name(ARGUMENTS(.hi))))

#ifdef __AVX__
#define IN_32_BYTES IN_REGISTER
#else
#define IN_32_BYTES HALVED
#endif
#ifdef __AVX512F__
#define IN_64_BYTES IN_REGISTER
#else
#define IN_64_BYTES HALVED
#endif

#define INTRINSIC(name, intrinsic, PARAMETERS, ARGUMENTS)                    \
    COMPOSED(name, float, PARAMETERS, __builtin_##intrinsic##f(ARGUMENTS())) \
    COMPOSED(name, double, PARAMETERS, __builtin_##intrinsic(ARGUMENTS()))   \
    IN_REGISTER(name, float, 4, f32, intrinsic, PARAMETERS, ARGUMENTS)       \
    IN_REGISTER(name, double, 2, f64, intrinsic, PARAMETERS, ARGUMENTS)      \
    IN_32_BYTES(name, float, 8, f32, intrinsic, PARAMETERS, ARGUMENTS)       \
    IN_32_BYTES(name, double, 4, f64, intrinsic, PARAMETERS, ARGUMENTS)      \
    IN_64_BYTES(name, float, 16, f32, intrinsic, PARAMETERS, ARGUMENTS)      \
    IN_64_BYTES(name, double, 8, f64, intrinsic, PARAMETERS, ARGUMENTS)      \
    HALVED(name, double, 16, f64, intrinsic, PARAMETERS, ARGUMENTS)          \
    COMPOSED(name, float2, PARAMETERS, name(ARGUMENTS(.xyxy)).xy)            \
    COMPOSED(name, float3, PARAMETERS, name(ARGUMENTS(.xyzz)).xyz)           \
    COMPOSED(name, double3, PARAMETERS, name(ARGUMENTS(.xyzz)).xyz)

#define ONE_PARAMETER(type) type x
#define ONE_ARGUMENT(lanes) x lanes
INTRINSIC(square_root, sqrt, ONE_PARAMETER, ONE_ARGUMENT)
