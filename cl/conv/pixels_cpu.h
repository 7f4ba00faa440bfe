/* The cpu family computes on pixels, as vectors whose lanes are channels. These functions move runs of pixels from and
 * to tensors of any strides and either type, and transpose them where the channels do not lie side by side. */
#pragma once

#include "conv/access.h"
#include "conv/layout_cpu.h"

#define WIDTH VEC
#define number float
#define LANE_INTEGER int
typedef floatv numbers;
#include "common/transpose.h"

/* An array of pixels has this many to spare after its last, since they are transposed VEC at a time. */
#define SPARE_PIXELS (VEC - 1)

typedef PASTE(uint, VEC) uintv;
#define as_uintv PASTE(as_uint, VEC)

#ifdef NATIVE_CPU
#define prefetch_to_l2(pointer) __builtin_prefetch((const char *)(size_t)(pointer), 0, 2)
#else
#define prefetch_to_l2(pointer)
#endif

INLINE floatv load_evens(const global float *from)
{
#ifdef NO_INLINING /* Oclgrind crashes on the swizzle below. */
    return shuffle2(loadv(from), loadv(from + VEC), 2 * as_uintv(LANES));
#else
    return (floatv)(loadv(from).even, loadv(from + VEC).even);
#endif
}

/* Lanes in [begin, end) come from the input. The others may hold anything. */
INLINE floatv load_input(const global float *in, const conv_shape *shape, long at, long stride, int begin, int end)
{
    if (!shape->is_half && at >= shape->in.first) {
        if (stride == 1 && at + VEC <= shape->in.end)
            return loadv(in + at);
        if (stride == 2 && at + 2 * VEC <= shape->in.end)
            return load_evens(in + at);
    }
    return gather(in, at, stride, begin, end, shape->is_half);
}

/* Gathers the wanted lanes. It also reads the lanes that lie between them. */
OUT_OF_LINE floatv gather_wanted(const global float *in, long at, long stride, intv wanted, bool is_half)
{
    int flags[VEC];
    storev(wanted, flags);
    int begin = 0;
    int end = VEC;
    while (begin < end && !flags[begin])
        begin++;
    while (begin < end && !flags[end - 1])
        end--;
    return gather(in, at, stride, begin, end, is_half);
}

OUT_OF_LINE void scatter(floatv value, global float *to, long at, long stride, int count, bool is_half)
{
    count = min(count, VEC);
    if (is_half) {
        ushort halves[VEC];
        PASTE(PASTE(vstore_half, VEC), _rte)(value, 0, (half *)halves);
        PLAIN_LOOP
        for (int i = 0; i < count; i++)
            ((global ushort *)to)[at + i * stride] = halves[i];
        return;
    }
    float values[VEC];
    storev(value, values);
    int i = 0;
    PLAIN_LOOP
    for (; stride == 1 && i + 4 <= count; i += 4)
        unaligned(global, float4, to + at + i) = unaligned(private, float4, values + i);
    PLAIN_LOOP
    for (; i < count; i++)
        to[at + i * stride] = values[i];
}

INLINE void store_first(floatv value, global float *to, long at, long stride, int count, bool is_half)
{
    if (!is_half && stride == 1 && count >= VEC)
        storev(value, to + at);
    else
        scatter(value, to, at, stride, count, is_half);
}

/* Input pixels of one row, `step` apart, which may reach into the padding. */
typedef struct run {
    uint image;
    uint channel;
    uint channels; /* the channels from that one to the end of its group */
    long row;
    long column;
    uint step;
    uint count;
} run;

INLINE long first_input(const conv_axis *axis, uint output)
{
    return (long)output * axis->stride - axis->pad;
}

/* Of `count` coordinates that are `step` apart, gives the range, [.x, .y), of those that lie in [0, extent). */
INLINE uint2 inside_range(long first, uint step, uint count, uint extent)
{
    uint before = (uint)max(-first, 0L);
    uint through = (uint)max(extent - first, 0L);
    if (step > 1) {
        before = divide_up(before, step);
        through = divide_up(through, step);
    }
    return (uint2)(min(before, count), min(through, count));
}

/* Gives the range of a run's pixels, [.x, .y), that are not padding. */
INLINE uint2 inside_part(const conv_shape *shape, const run *from)
{
    return (ulong)from->row < shape->y.in ? inside_range(from->column, from->step, from->count, shape->x.in) : 0;
}

INLINE void read_planes(floatv *to, const global float *in, const conv_shape *shape, long at, long step, int count,
                        uint channels)
{
    if (channels < VEC) {
#pragma unroll
        for (int i = 0; i < VEC; i++)
            to[i] = 0.0f;
    }
    PLAIN_LOOP
    for (uint c = 0; c < min(channels, (uint)VEC); c += 4) {
        floatv planes[4];
#pragma unroll
        for (uint i = 0; i < 4; i++)
            planes[i] =
                c + i < channels ? load_input(in, shape, at + (c + i) * shape->in.channel, step, 0, count) : 0.0f;
        write_columns((float *)to + c, planes, VEC);
    }
}

/* Reads a run's pixels, with zeros for the padding. It may overwrite the spare pixels. */
OUT_OF_LINE void read_pixels(floatv *to, const global float *in, const conv_shape *shape, const run *from)
{
    uint2 inside = inside_part(shape, from);
    long at = element_at(&shape->in, from->image, from->channel, from->row, from->column);
    long step = from->step * shape->in.column;
    if (shape->in.channel != 1) {
        for (uint i = inside.x; i < inside.y; i += VEC)
            read_planes(to + i, in, shape, at + i * step, step, inside.y - i, from->channels);
    } else if (!shape->is_half && step >= 0 && at + (inside.y - 1L) * step + VEC <= shape->in.end) {
        PLAIN_LOOP
        for (long i = inside.x; i < inside.y; i++)
            to[i] = loadv(in + at + i * step);
    } else {
        PLAIN_LOOP
        for (long i = inside.x; i < inside.y; i++)
            to[i] = load_input(in, shape, at + i * step, 1, 0, from->channels);
    }
    PLAIN_LOOP
    for (uint i = 0; i < inside.x; i++)
        to[i] = 0.0f;
    PLAIN_LOOP
    for (uint i = inside.y; i < from->count; i++)
        to[i] = 0.0f;
}

/* Writes output pixels that lie a column's stride apart, from element `at` on. It may read the spare pixels. */
OUT_OF_LINE void write_pixels(global float *out, const conv_shape *shape, long at, const floatv *from, uint count,
                              uint channels)
{
    const long step = shape->out.column;
    const long plane = shape->out.channel;
    const bool is_half = shape->is_half;
    if (plane == 1) {
        PLAIN_LOOP
        for (long i = 0; i < count; i++)
            store_first(from[i], out, at + i * step, 1, channels, is_half);
        return;
    }
    for (uint c = 0; c < min(channels, (uint)VEC); c += 4) {
        PLAIN_LOOP
        for (uint i = 0; i < count; i += VEC) {
            floatv planes[4];
            read_columns(planes, (const float *)(from + i) + c, VEC);
#pragma unroll
            for (uint j = 0; j < 4; j++)
                if (c + j < channels)
                    store_first(planes[j], out, at + i * step + (c + j) * plane, step, count - i, is_half);
        }
    }
}

/* A coordinate in the depth: a tap, and the first of a vector of channels. */
typedef struct depth_coordinate {
    uint down;
    uint across;
    uint channel;
} depth_coordinate;

/* Advances by this many channels, or to the start of the next tap. */
INLINE void advance_depth(depth_coordinate *at, const conv_shape *shape, uint channels)
{
    at->channel = at->channel + channels < shape->in_channels ? at->channel + channels : 0;
    at->across += at->channel == 0;
    if (at->across == shape->x.taps) {
        at->across = 0;
        at->down++;
    }
}
