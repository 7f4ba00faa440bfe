/* The definitions that the three elementwise programs start from. Each defines `number` and the functions that
 * elementwise/kernels.cl expects, and then includes that file. */
#pragma once

#include "common/base.h"
#include "common/iterator.h"
#include "elementwise/layout.h"

#define OUT ELEMENTWISE_OUT
#define A ELEMENTWISE_A
#define B ELEMENTWISE_B

/* These repeat kiln_elementwise_op and kiln_type, whose values are fixed by the ABI. */
enum {
    OP_MAX = 1,
    OP_MIN,
    OP_FMAX,
    OP_FMIN,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV
};
enum {
    IS_U8 = 1,
    IS_I8,
    IS_U16,
    IS_I16,
    IS_U32,
    IS_I32,
    IS_U64,
    IS_I64,
    IS_F16,
    IS_F32,
    IS_F64
};

#define many(type) PASTE(type, WIDTH)
#define numbers many(number)
/* EACH_VECTOR runs a statement for each j below a count of at most 4. A loop would be left rolled, since the count is
 * constant only after inlining. */
#define NTH_VECTOR(nth, count, statement) \
    if (nth < (count)) {                  \
        const uint j = nth;               \
        statement;                        \
    }
#define EACH_VECTOR(count, statement)                                                                   \
    do {                                                                                                \
        NTH_VECTOR(0, count, statement)                                                                 \
        NTH_VECTOR(1, count, statement) NTH_VECTOR(2, count, statement) NTH_VECTOR(3, count, statement) \
    } while (0)

#define read_one(type, base, at) (((const global type *)(base))[at])
#define write_one(type, value, base, at) (((global type *)(base))[at] = (value))

/* The gpu family's vectors are always aligned. The cpu family's are aligned only when they are streamed. */
#ifdef VEC
#include "common/vector.h"
#define WIDTH ELEMENTWISE_CPU_WIDTH
#define read_many(type, base, at) unaligned(const global, many(type), (const global type *)(base) + (at))
#define write_many(type, values, base, at, streaming)                          \
    ((streaming) ? stream_as(many(type), values, (global type *)(base) + (at)) \
                 : (void)(unaligned(global, many(type), (global type *)(base) + (at)) = (values)))
#else
#define WIDTH 4
#define read_many(type, base, at) (*(const global many(type) *)((const global type *)(base) + (at)))
#define write_many(type, values, base, at, streaming) (*(global many(type) *)((global type *)(base) + (at)) = (values))
#endif
