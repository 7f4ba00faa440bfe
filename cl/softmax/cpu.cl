/* Softmax and its gradient. Both kernels give a vector's lanes independent work, so neither combines lanes in a loop.
 */
#include "common/base.h"
#include "common/vector.h"

/* A vector is a cache line of numbers, whatever VEC is. Where that takes several registers, their instructions
 * alternate, which hides the long chain of dependent ones in an exponential. */
#ifdef TYPE_F64
#define WIDTH 8
#else
#define WIDTH 16
#endif
#include "softmax/maths.h"

#include "common/transpose.h"

#define PLAIN_TERMS 32 /* the most that one sum takes in turn; each may cost it a rounding */

/* The elements that a run of streaming stores starts at a multiple of, and covers a multiple of. A cache line that gets
 * both kinds of store is slow. */
#define STREAM_UNIT (64 / ELEMENT_BYTES)

/* Before a loop that gains nothing from a compiler's copies of it, which take long to compile. */
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")

/* Vectors at any element's address. PoCL's vload and vstore go by lanes, and are not always joined up again. */
typedef elements __attribute__((aligned(ELEMENT_BYTES))) loose_elements;
typedef numbers __attribute__((aligned(sizeof(number)))) loose_numbers;
#define numbers_at(pointer) (*(loose_numbers *)(pointer))

/* In place of swizzles that change a vector's width, which Oclgrind cannot follow. */
typedef struct tensors {
    global element *out;
    const global element *in;
    const global element *dy;
} tensors;

INLINE numbers load_numbers(const global element *from)
{
    return to_number(WIDTH, *(const global loose_elements *)from);
}

INLINE void store_numbers(numbers values, global element *to, bool streaming)
{
    if (streaming)
        stream_as(elements, to_element(WIDTH, values), to);
    else
        *(global loose_elements *)to = to_element(WIDTH, values);
}

/* Which of `count` consecutive elements to store in whole vectors. */
typedef struct body {
    long first;
    long end;
} body;

INLINE body body_of(const global element *to, long count, bool streaming)
{
    long unit = streaming ? STREAM_UNIT : WIDTH;
    long first = streaming ? min(count, (long)(0 - (size_t)to / ELEMENT_BYTES) & (unit - 1)) : 0;
    body whole = {first, first + ((count - first) & -unit)};
    return whole;
}

INLINE void fetch_inputs(const tensors *from, long in, long dy)
{
    prefetch_line(from->in + in);
    if (GRADIENT)
        prefetch_line(from->dy + dy);
}

#include "softmax/panels_cpu.h"
#include "softmax/short_cpu.h"

GROUP_KERNEL void softmax_short(global element *out, const global element *in, const global element *dy,
                                kn_iterator rows, softmax_job job, softmax_cpu_shape shape)
{
    const tensors all = {out, in, dy};
    run_blocks(get_global_id(0), &all, &rows, &job, &shape);
    end_streaming();
}

GROUP_KERNEL void softmax_long(global element *out, const global element *in, const global element *dy,
                               kn_iterator rows, softmax_job job, softmax_cpu_shape shape, global number *partials)
{
    const tensors all = {out, in, dy};
    run_panels(get_global_id(0), &all, &rows, &job, &shape, partials);
    end_streaming();
}
