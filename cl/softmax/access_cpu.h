/* The loads and stores that the cpu family's two softmax kernels share. */
#pragma once

#include "softmax/maths.h"

/* This is a template, which takes the types above. */
#include "common/transpose.h"

#define UNCOMPENSATED_TERMS 32 /* the most terms that one plain sum takes, since each may cost it a rounding */

/* A run of streaming stores starts at a multiple of this many elements, and covers a multiple of it. A cache line that
 * gets both kinds of store is slow. */
#define STREAM_UNIT (64 / ELEMENT_BYTES)

/* ROLLED stands before a loop that gains nothing from being unrolled or vectorised, which takes long to compile. */
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")

/* These vectors may lie at any element's address. PoCL's vload and vstore go by lanes, and are not always joined up
 * again. */
typedef elements __attribute__((aligned(ELEMENT_BYTES))) unaligned_elements;
typedef numbers __attribute__((aligned(sizeof(number)))) unaligned_numbers;
#define numbers_at(pointer) (*(unaligned_numbers *)(pointer))

typedef struct tensors {
    global element *out;
    const global element *in;
    const global element *dy;
} tensors;

INLINE numbers load_numbers(const global element *from)
{
    return to_number(WIDTH, *(const global unaligned_elements *)from);
}

INLINE void store_numbers(numbers values, global element *to, bool streaming)
{
    if (streaming)
        stream_as(elements, to_element(WIDTH, values), to);
    else
        *(global unaligned_elements *)to = to_element(WIDTH, values);
}

/* The part of some consecutive elements that is stored in whole vectors. */
typedef struct vector_range {
    long first;
    long end;
} vector_range;

INLINE vector_range whole_vectors(const global element *to, long count, bool streaming)
{
    long unit = streaming ? STREAM_UNIT : WIDTH;
    long first = streaming ? min(count, (long)(0 - (size_t)to / ELEMENT_BYTES) & (unit - 1)) : 0;
    vector_range whole = {first, first + ((count - first) & -unit)};
    return whole;
}

INLINE void prefetch_inputs(const tensors *from, long in, long dy)
{
    prefetch_line(from->in + in);
    if (GRADIENT)
        prefetch_line(from->dy + dy);
}
