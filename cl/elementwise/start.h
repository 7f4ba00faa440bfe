/* What the three elementwise programs start from. Each defines, for its `number`:
 *
 *   load_one, load_many    an input's element, or WIDTH consecutive ones
 *   combine                the result, from vectors of both inputs
 *   store_one, store_many
 *   INPUTS                 1 or 2
 *
 * and then includes kernels.h, which walks the tensors. */
#include "common/base.h"
#include "common/walk.h"
#include "elementwise/layout.h"

#define OUT ELEMENTWISE_OUT
#define A ELEMENTWISE_A
#define B ELEMENTWISE_B

/* kiln_elementwise_op and kiln_type, whose values are fixed by the ABI. */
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
#define read_one(type, base, at) (((const global type *)(base))[at])
#define write_one(type, value, base, at) (((global type *)(base))[at] = (value))

/* The gpu family's vectors are aligned; the cpu family's only when they are streamed. */
#ifdef VEC
#include "common/vector.h"
#define WIDTH ELEMENTWISE_CPU_WIDTH
#define read_many(type, base, at) many(vload)(0, (const global type *)(base) + (at))
#define write_many(type, values, base, at, streaming)                          \
    ((streaming) ? stream_as(many(type), values, (global type *)(base) + (at)) \
                 : many(vstore)(values, 0, (global type *)(base) + (at)))
#else
#define WIDTH 4
#define read_many(type, base, at) (*(const global many(type) *)((const global type *)(base) + (at)))
#define write_many(type, values, base, at, streaming) (*(global many(type) *)((global type *)(base) + (at)) = (values))
#endif
