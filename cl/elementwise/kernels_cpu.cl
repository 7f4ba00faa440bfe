/* The cpu family's elementwise kernel. It computes a tile in lines, which are runs of results that go through vectors.
 * An operand that has no consecutive elements along a line is first gathered into a staging array. So short rows still
 * make long lines, and a transposed input is read a cache line at a time. The kernel switches on the op and on each
 * operand's access once for each burst of vectors, which costs little beside the burst's memory traffic, and keeps the
 * program small.
 *
 * Expects the same as elementwise/kernels.cl. */
#pragma once

#include "elementwise/start.h"

#ifndef BURST
#define BURST 1
#endif
#define PREFETCH_BYTES 1536 /* This is far enough ahead to cover the latency of memory. */
#define PREFETCH_COLUMNS 6
#define vector_at(pointer) unaligned(private, numbers, pointer)

/* One operand's position along the current line. */
typedef struct cursor {
    long at;
    number *staged;
    uint mask; /* This masks an index into `staged`, and is 0 for a splat. */
    bool direct;
} cursor;

typedef struct tile {
    location start;
    uint columns;
    uint rows;
} tile;

INLINE tile tile_at(const kn_iterator *iterator, const elementwise_tiling *tiling, uint index)
{
    uint height = iterator->rank > 1 ? iterator->size[1] : 1;
    uint band = index / tiling->across;
    uint column = (index - band * tiling->across) * tiling->columns;
    uint plane = band / tiling->down;
    uint row = (band - plane * tiling->down) * tiling->rows;
    tile found = {locate(iterator, (plane * height + row) * iterator->size[0] + column),
                  min(tiling->columns, iterator->size[0] - column), min(tiling->rows, height - row)};
    return found;
}

/* Copies a tile of an input into `stage`. The inner loop takes the axis on which the input's elements are closer. */
INLINE void gather(number *stage, const global void *in, const tile *part, const kn_iterator *iterator,
                   const elementwise_job *job, int operand)
{
    long along = iterator->stride[0].of[operand];
    long down = iterator->stride[1].of[operand];
    bool by_columns = down != 0 && (abs(down) < abs(along) || part->columns < 8);
    uint inner_count = by_columns ? part->rows : part->columns;
    uint inner_step = by_columns ? part->columns : 1;
    long inner_stride = by_columns ? down : along;
    for (uint outer = 0; outer < (by_columns ? part->columns : part->rows); outer++) {
        number *to = stage + outer * (by_columns ? 1 : part->columns);
        long from = part->start.offset[operand] + outer * (by_columns ? along : down);
        /* No hardware prefetcher follows a transposed input from page to page. */
        const global uchar *upcoming =
            (const global uchar *)in + (from + PREFETCH_COLUMNS * along) * job->bytes[operand];
        for (uint byte = 0; by_columns && abs(down) == 1 && byte <= inner_count * job->bytes[operand]; byte += 64)
            prefetch_line(upcoming + byte * down);
        SHORT_LOOP
        for (uint i = 0; i < inner_count; i++)
            to[i * inner_step] = load_one(in, from + i * inner_stride, job, operand);
    }
}

INLINE void scatter(global void *out, const number *stage, const tile *part, const kn_iterator *iterator,
                    const elementwise_job *job)
{
    for (uint row = 0; row < part->rows; row++) {
        long first = part->start.offset[OUT] + row * iterator->stride[1].of[OUT];
        SHORT_LOOP
        for (uint i = 0; i < part->columns; i++)
            store_one(out, first + i * iterator->stride[0].of[OUT], *stage++, job);
    }
}

INLINE cursor start_line(number *stage, const global void *base, const tile *part, uint row,
                         const kn_iterator *iterator, uint access, const elementwise_job *job, int operand)
{
    cursor line = {part->start.offset[operand] + row * iterator->stride[1].of[operand], stage, 0,
                   access == ELEMENTWISE_DIRECT};
    if (access == ELEMENTWISE_STAGED) {
        line.staged += row * part->columns;
        line.mask = UINT_MAX;
    } else if (access == ELEMENTWISE_SPLAT && operand != OUT) {
        number value = load_one(base, line.at, job, operand);
        EACH_VECTOR(BURST, vector_at(stage + j * WIDTH) = value);
    }
    return line;
}

/* Loads `count` vectors, which is 1 or BURST. */
INLINE void load_vectors(numbers *values, uint count, const global void *in, const cursor *line, uint i,
                         const elementwise_job *job, int operand)
{
    if (line->direct) {
        const global uchar *upcoming = (const global uchar *)in + (line->at + i) * job->bytes[operand] + PREFETCH_BYTES;
        EACH_VECTOR(count, values[j] = load_many(in, line->at + i + j * WIDTH, job, operand));
        EACH_VECTOR(count * sizeof(numbers) / 64 + (count == 1), prefetch_line(upcoming + 64 * j));
    } else {
        EACH_VECTOR(count, values[j] = vector_at(line->staged + (i & line->mask) + j * WIDTH));
    }
}

INLINE void store_vectors(global void *out, const numbers *values, uint count, const cursor *line, uint i,
                          const elementwise_job *job, bool streaming)
{
    if (streaming) {
        EACH_VECTOR(count, store_many(out, line->at + i + j * WIDTH, values[j], job, true));
    } else if (line->direct) {
        EACH_VECTOR(count, store_many(out, line->at + i + j * WIDTH, values[j], job, false));
    } else {
        EACH_VECTOR(count, vector_at(line->staged + i + j * WIDTH) = values[j]);
    }
}

/* Computes at most one vector of elements. */
INLINE void compute_few(global void *out, const global void *a, const global void *b, const cursor *lines, uint first,
                        uint count, const elementwise_job *job, bool streaming)
{
    numbers values[3] = {0, 0, 0};
#pragma unroll
    for (int operand = A; operand <= INPUTS; operand++) {
        const global void *in = operand == A ? a : b;
        if (BURST > 1 && count == WIDTH) {
            load_vectors(&values[operand], 1, in, &lines[operand], first, job, operand);
            continue;
        }
        SHORT_LOOP
        for (uint i = 0; i < count; i++)
            ((number *)&values[operand])[i] = lines[operand].direct
                                                  ? load_one(in, lines[operand].at + first + i, job, operand)
                                                  : lines[operand].staged[(first + i) & lines[operand].mask];
    }
    combine(&values[OUT], &values[A], &values[B], 1, job);
    if (BURST > 1 && count == WIDTH) {
        store_vectors(out, &values[OUT], 1, &lines[OUT], first, job, streaming);
        return;
    }
    SHORT_LOOP
    for (uint i = 0; i < count; i++) {
        if (lines[OUT].direct)
            store_one(out, lines[OUT].at + first + i, ((number *)&values[OUT])[i], job);
        else
            lines[OUT].staged[first + i] = ((number *)&values[OUT])[i];
    }
}

INLINE void compute_line(global void *out, const global void *a, const global void *b, const cursor *lines, uint length,
                         const elementwise_job *job, bool streaming)
{
    uint i = 0;
    /* A streamed line starts with the few elements before an aligned address. */
    uint few = streaming ? min(length, (uint)(0 - (size_t)out / job->bytes[OUT] - lines[OUT].at) % WIDTH) : 0;
    do {
        if (few > 0)
            compute_few(out, a, b, lines, i, few, job, streaming);
        for (i += few; i + BURST * WIDTH <= length; i += BURST * WIDTH) {
            numbers values[3][BURST];
#pragma unroll
            for (int operand = A; operand <= INPUTS; operand++)
                load_vectors(values[operand], BURST, operand == A ? a : b, &lines[operand], i, job, operand);
            combine(values[OUT], values[A], values[B], BURST, job);
            store_vectors(out, values[OUT], BURST, &lines[OUT], i, job, streaming);
        }
        few = min(length - i, (uint)WIDTH);
    } while (few > 0);
}

/* A group is one work-item, which owns `tiling.per_item` consecutive tiles of the iterator's two innermost axes. The
 * operands may have any strides, and `tiling.access` says how each is reached. */
GROUP_KERNEL void elementwise_tiles(global uchar *out, const global uchar *a, const global uchar *b,
                                    kn_iterator iterator, elementwise_job job, elementwise_tiling tiling)
{
    number stages[3][ELEMENTWISE_STAGE] __attribute__((aligned(64)));
    tile gathered = {0};
    uint first = get_global_id(0) * tiling.per_item;
    for (uint index = first; index < min(first + tiling.per_item, tiling.count); index++) {
        tile part = tile_at(&iterator, &tiling, index);
        /* A row that is broadcast is gathered once. */
#pragma unroll
        for (int operand = A; operand <= INPUTS; operand++)
            if (tiling.access[operand] == ELEMENTWISE_STAGED &&
                (part.start.offset[operand] != gathered.start.offset[operand] || part.rows != gathered.rows ||
                 part.columns != gathered.columns))
                gather(stages[operand], operand == A ? a : b, &part, &iterator, &job, operand);
        gathered = part;

        for (uint row = 0; row < (tiling.one_line ? 1 : part.rows); row++) {
            cursor lines[3];
#pragma unroll
            for (int operand = OUT; operand <= INPUTS; operand++)
                lines[operand] = start_line(stages[operand], operand == A ? a : b, &part, row, &iterator,
                                            tiling.access[operand], &job, operand);
            compute_line(out, a, b, lines, tiling.one_line ? part.rows * part.columns : part.columns, &job,
                         tiling.streaming && can_stream(out, job.bytes[OUT]));
        }
        if (tiling.access[OUT] == ELEMENTWISE_STAGED)
            scatter(out, stages[OUT], &part, &iterator, &job);
    }
    end_streaming();
}
