/* Reductions. The lanes of a vector run either along the elements of one output or across neighbouring outputs, as the
 * input's layout suits. In the cpu family an item owns whole tasks, with long vectors. In the gpu family neighbouring
 * items own neighbouring quads. The host defines SUM or INDEXED, or neither for max and min. */
#include "common/base.h"
#include "common/element.h"
#include "common/fold.h"
#include "common/iterator.h"
#include "reduce/layout.h"

#define many(type) PASTE(type, WIDTH)
#define terms many(term)
#define totals many(total)
#define EACH_4(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)

#ifdef VEC
#include "common/vector.h"
#define WIDTH REDUCE_CPU_WIDTH
#define BLOCK_VECTORS (REDUCE_CPU_COLUMNS / WIDTH)
#define EACH_LANE(f) EACH_4(f, 0), EACH_4(f, 4), EACH_4(f, 8), EACH_4(f, 12)
#define FOLD_QUADS(op, quads) op(op(quads[0], quads[2]), op(quads[1], quads[3]))
#define load_whole(pointer) unaligned(const global, many(element), pointer)
#else
#define WIDTH REDUCE_GPU_WIDTH
#define BLOCK_VECTORS 1
#define EACH_LANE(f) EACH_4(f, 0)
#define FOLD_QUADS(op, quads) quads[0]
#define load_whole(pointer) (*(const global many(element) *)(pointer))
#define prefetch_line(pointer)
#endif

/* Defines fold_vector, which combines a vector's lanes pairwise. Oclgrind misreads the halves of a long vector. */
#define DEFINE_FOLD(op)                                     \
    INLINE total fold_vector(totals all)                    \
    {                                                       \
        union {                                             \
            totals all;                                     \
            PASTE(total, 4) quads[WIDTH / 4];               \
        } parts = {all};                                    \
        PASTE(total, 4) four = FOLD_QUADS(op, parts.quads); \
        return FOLD_4(op, four);                            \
    }

#ifdef SUM
#include "reduce/sum.h"
#else
#include "reduce/extreme.h"
#endif

#ifdef INDEXED
#define EXTRA_AT(position) (position)
#else
#define EXTRA_AT(position) (totals)0
#endif

#define ITSELF(i) i
#define LANE_NUMBERS (many(int))(EACH_LANE(ITSELF))
#define AHEAD (2048 / ELEMENT_BYTES) /* far enough to cover the latency of memory */

#ifdef VEC
#define FIRST_TASK(plan) ((uint)get_global_id(0) * (plan).tasks_per_item)
#define TASKS_PER_ITEM(plan) min((plan).tasks_per_item, (plan).tasks - FIRST_TASK(plan))
#define LANE_COUNT(plan) 1u
#define OWN_LANE(plan) 0u
#define merge_lanes(cells, mine, count, spacing) (mine)
#else
#include "common/reduce.h"
#define FIRST_TASK(plan) ((uint)get_group_id(0) * (GROUP >> (plan).cluster_log2) + (item_id() >> (plan).cluster_log2))
#define TASKS_PER_ITEM(plan) 1u
#define LANE_COUNT(plan) (1u << (plan).cluster_log2)
#define OWN_LANE(plan) (item_id() & (LANE_COUNT(plan) - 1))

#ifdef SHUFFLE_XOR
/* Of the other side of a merge, only an index is read besides the value. There is no shuffle of narrow types, so
 * the plus promotes them. */
INLINE partial shuffle_partial(partial own, uint step)
{
    own.value = (total)SHUFFLE_XOR(+own.value, step);
#ifdef INDEXED
    own.extra = SHUFFLE_XOR(own.extra, step);
#endif
    return own;
}
#endif

DEFINE_SHUFFLED_REDUCE(merge_lanes, partial, merge, shuffle_partial)
#endif

/* Lanes past `count` add nothing: they are zero, or repeat the last. */
#ifndef VEC
INLINE terms load(const global element *in, long stride, uint count, bool vector_loads, const reduce_job *job)
{
    if (vector_loads && count >= WIDTH)
        return terms_of(load_whole(in), job);
    many(element) elements = 0;
#pragma unroll
    for (uint i = 0; i < WIDTH; i++) {
        element next = *in;
        elements = (many(element))(elements.yzw, i < count ? next : (element)PADDING(next));
        in += i + 1 < count ? stride : 0;
    }
    return terms_of(elements, job);
}
#else
INLINE terms load(const global element *in, long stride, uint count, bool vector_loads, const reduce_job *job)
{
#define STRIDED(i) in[(i)*stride]
#define GATHERED(i) some[i]
    many(element) elements;
    if (count >= WIDTH) {
        elements = vector_loads ? load_whole(in) : (many(element))(EACH_LANE(STRIDED));
    } else {
        element some[WIDTH];
        element padding = PADDING(in[(count - 1) * stride]);
        SHORT_LOOP
        for (uint i = 0; i < WIDTH; i++)
            some[i] = i < count ? in[i * stride] : padding;
        elements = (many(element))(EACH_LANE(GATHERED));
    }
    return terms_of(elements, job);
}
#endif

INLINE void start_lanes(lanes *state, uint first_position)
{
    state->value = NOTHING;
    state->extra = EXTRA_AT(first_position);
}

INLINE void write_result(global result *out, partial all, const reduce_job *job)
{
    *out = results_of((totals)all.value, (many(long))all.extra, job).s0;
}

/* Four vectors, `spacing` elements and `step` positions apart, of `count` lanes each. Whichever way they are loaded,
 * they are added in the same order. */
INLINE void take_vectors(lanes *state, const global element *in, long stride, long spacing, uint count,
                         bool vector_loads, bool across, many(int) positions, int step, const reduce_job *job)
{
#ifdef INDEXED
    int first = job->ties_win ? 3 : 0;
    in += first * spacing;
    positions += first * step;
    spacing = first ? -spacing : spacing;
    step = first ? -step : step;
#endif
    terms whole[4];
    if (vector_loads && count >= WIDTH) {
#pragma unroll
        for (uint j = 0; j < 4; j++)
            whole[j] = terms_of(load_whole(in + j * spacing), job);
        take_four(state, whole[0], whole[1], whole[2], whole[3], positions, step, job);
#ifndef VEC
    } else if (across) {
        /* Unrolled, this has sixteen addresses kept in registers, and halves the occupancy of the wide loads too. */
        terms a = 0, b = 0, c = 0, d = 0;
#pragma nounroll
        for (uint j = 0; j < 4; j++, in += spacing) {
            a = b;
            b = c;
            c = d;
            d = load(in, stride, count, false, job);
        }
        take_four(state, a, b, c, d, positions, step, job);
#endif
    } else {
        terms gathered[4];
        SHORT_LOOP
        for (uint j = 0; j < 4; j++)
            gathered[j] = load(in + j * spacing, stride, count, false, job);
        take_four(state, gathered[0], gathered[1], gathered[2], gathered[3], positions, step, job);
    }
}

#include "reduce/across.h"
#include "reduce/along.h"

/* A task is one output, and merges the partial results of its parts. There are no more lanes than parts. */
GROUP_KERNEL void reduce_parts(global result *out, const global partial *partials, kn_iterator kept, reduce_job job,
                               reduce_plan plan)
{
    local partial cells[GROUP];
    uint lane = OWN_LANE(plan);
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan); nth++) {
        uint output = min(FIRST_TASK(plan) + nth, kept.count - 1);
        partial all = partials[(ulong)lane * kept.count + output];
        for (uint part = lane + LANE_COUNT(plan); part < plan.parts; part += LANE_COUNT(plan))
            all = merge(all, partials[(ulong)part * kept.count + output]);
        all = merge_lanes(cells, all, LANE_COUNT(plan), 1);
        if (lane == 0 && FIRST_TASK(plan) + nth < kept.count)
            write_result(out + locate(&kept, output).offset[REDUCE_OUT], all, &job);
    }
}
