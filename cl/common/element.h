/* The element type that a program is built for. The host defines one of TYPE_U8 to TYPE_F64.
 *
 * `element` is what memory holds, `number` is what is computed with, and `bits` and `signed_bits` are the integers of
 * an element's size. They are macros because vector types and conversions are pasted from them. f16 is only stored, so
 * it needs no extension. */
#pragma once

#include "common/base.h"

#if defined(TYPE_U8) || defined(TYPE_I8)
#define ELEMENT_BYTES 1
#define bits uchar
#define signed_bits char
#elif defined(TYPE_U16) || defined(TYPE_I16) || defined(TYPE_F16)
#define ELEMENT_BYTES 2
#define bits ushort
#define signed_bits short
#elif defined(TYPE_U32) || defined(TYPE_I32) || defined(TYPE_F32)
#define ELEMENT_BYTES 4
#define bits uint
#define signed_bits int
#else
#define ELEMENT_BYTES 8
#define bits ulong
#define signed_bits long
#endif

#if defined(TYPE_F16)
#define element ushort
#define number float
#elif defined(TYPE_F32)
#define element float
#elif defined(TYPE_F64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define element double
#elif defined(TYPE_I8) || defined(TYPE_I16) || defined(TYPE_I32) || defined(TYPE_I64)
#define element signed_bits
#define IS_SIGNED_INTEGER
#else
#define element bits
#endif

#if defined(TYPE_F16) || defined(TYPE_F32) || defined(TYPE_F64)
#define IS_FLOAT
#endif

/* Defines widen_WIDTH and narrow_WIDTH. */
#define DEFINE_HALVES(width)                                 \
    INLINE float##width widen_##width(ushort##width stored)  \
    {                                                        \
        return vload_half##width(0, (const half *)&stored);  \
    }                                                        \
    INLINE ushort##width narrow_##width(float##width value)  \
    {                                                        \
        ushort##width stored;                                \
        vstore_half##width##_rte(value, 0, (half *)&stored); \
        return stored;                                       \
    }

/* to_number and to_element convert a vector of `width` lanes, or a scalar if the width is left empty. */
#ifdef TYPE_F16
DEFINE_HALVES()
DEFINE_HALVES(4)
DEFINE_HALVES(8)
DEFINE_HALVES(16)
#define to_number(width, stored) PASTE(widen_, width)(stored)
#define to_element(width, value) PASTE(narrow_, width)(value)
#else
#define number element
#define to_number(width, stored) (stored)
#define to_element(width, value) (value)
#endif

/* These move one number or an aligned quad between registers and global memory. They take halves there
 * directly, since Mesa puts those of to_number and to_element in scratch memory. */
#ifdef TYPE_F16
#define read_number(from) vload_half(0, (const global half *)(from))
#define read_numbers(from) vloada_half4(0, (const global half *)(from))
#define write_number(value, to) vstore_half_rte(value, 0, (global half *)(to))
#define write_numbers(values, to) vstorea_half4_rte(values, 0, (global half *)(to))
#else
#define read_number(from) (*(from))
#define read_numbers(from) (*(const global PASTE(element, 4) *)(from))
#define write_number(value, to) (void)(*(to) = (value))
#define write_numbers(values, to) (void)(*(global PASTE(element, 4) *)(to) = (values))
#endif
