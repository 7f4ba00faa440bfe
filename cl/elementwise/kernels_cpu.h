/* A work-item owns some consecutive tiles, and computes each line of a tile in vectors. An operand that has no
 * consecutive elements along a line is first gathered; so short rows still make long lines, and a transposed input is
 * read a cache line at a time. The op is switched on for each vector, which costs nothing beside its memory. */

/* One operand, along the line in hand. */
typedef struct cursor {
    long at;
    number *staged;
    uint mask; /* of an index into `staged`: 0 for a splat */
    bool direct;
} cursor;

typedef struct tile {
    place start;
    uint columns;
    uint rows;
} tile;

INLINE tile tile_at(const kn_walk *walk, const elementwise_tiling *tiling, uint index)
{
    uint height = walk->rank > 1 ? walk->size[1] : 1;
    uint band = index / tiling->across;
    uint column = (index - band * tiling->across) * tiling->columns;
    uint plane = band / tiling->down;
    uint row = (band - plane * tiling->down) * tiling->rows;
    tile found = {locate(walk, (plane * height + row) * walk->size[0] + column),
                  min(tiling->columns, walk->size[0] - column), min(tiling->rows, height - row)};
    return found;
}

/* Goes the way in which the input's elements are closer. */
INLINE void gather(number *stage, const global void *in, const tile *part, const kn_walk *walk,
                   const elementwise_job *job, int operand)
{
    long along = walk->stride[0].of[operand];
    long down = walk->stride[1].of[operand];
    bool by_columns = down != 0 && (abs(down) < abs(along) || part->columns < 8);
    uint inner_count = by_columns ? part->rows : part->columns;
    uint inner_step = by_columns ? part->columns : 1;
    long inner_stride = by_columns ? down : along;
    for (uint outer = 0; outer < (by_columns ? part->columns : part->rows); outer++) {
        number *to = stage + outer * (by_columns ? 1 : part->columns);
        long from = part->start.offset[operand] + outer * (by_columns ? along : down);
        for (uint i = 0; i < inner_count; i++)
            to[i * inner_step] = load_one(in, from + i * inner_stride, job, operand);
    }
}

INLINE void scatter(global void *out, const number *stage, const tile *part, const kn_walk *walk,
                    const elementwise_job *job)
{
    for (uint row = 0; row < part->rows; row++)
        for (uint i = 0; i < part->columns; i++)
            store_one(out, part->start.offset[OUT] + row * walk->stride[1].of[OUT] + i * walk->stride[0].of[OUT],
                      *stage++, job);
}

INLINE cursor start_line(number *stage, const global void *base, const tile *part, uint row, const kn_walk *walk,
                         uint access, const elementwise_job *job, int operand)
{
    cursor line = {part->start.offset[operand] + row * walk->stride[1].of[operand], stage, 0,
                   access == ELEMENTWISE_DIRECT};
    if (access == ELEMENTWISE_STAGED) {
        line.staged += row * part->columns;
        line.mask = UINT_MAX;
    } else if (access == ELEMENTWISE_SPLAT && operand != OUT) {
        vstore16((numbers)load_one(base, line.at, job, operand), 0, stage);
    }
    return line;
}

INLINE numbers fetch(const global void *in, const cursor *line, uint i, const elementwise_job *job, int operand)
{
    return line->direct ? load_many(in, line->at + i, job, operand) : vload16(0, line->staged + (i & line->mask));
}

/* Fewer elements than a vector has. */
INLINE void compute_few(global void *out, const global void *a, const global void *b, const cursor *lines, uint first,
                        uint count, const elementwise_job *job)
{
    number lanes[3][WIDTH] = {{0}};
#pragma unroll
    for (int operand = A; operand <= INPUTS; operand++) {
        const cursor *line = &lines[operand];
        for (uint i = 0; i < count; i++)
            lanes[operand][i] = line->direct ? load_one(operand == A ? a : b, line->at + first + i, job, operand)
                                             : line->staged[(first + i) & line->mask];
    }
    vstore16(combine(vload16(0, lanes[A]), vload16(0, lanes[B]), job), 0, lanes[OUT]);
    for (uint i = 0; i < count; i++) {
        if (lines[OUT].direct)
            store_one(out, lines[OUT].at + first + i, lanes[OUT][i], job);
        else
            lines[OUT].staged[first + i] = lanes[OUT][i];
    }
}

INLINE void compute_line(global void *out, const global void *a, const global void *b, const cursor *lines, uint length,
                         const elementwise_job *job, bool streaming)
{
    uint i = 0;
    /* A streamed line starts with the few elements before an aligned address. */
    uint few = streaming ? min(length, (uint)(0 - (size_t)out / OUT_BYTES(job) - lines[OUT].at) % WIDTH) : 0;
    do {
        if (few > 0)
            compute_few(out, a, b, lines, i, few, job);
        for (i += few; i + WIDTH <= length; i += WIDTH) {
            numbers result = combine(fetch(a, &lines[A], i, job, A), fetch(b, &lines[B], i, job, B), job);
            if (lines[OUT].direct)
                store_many(out, lines[OUT].at + i, result, job, streaming);
            else
                vstore16(result, 0, lines[OUT].staged + i);
        }
        few = length - i;
    } while (few > 0);
}

GROUP_KERNEL void elementwise_tiles(global uchar *out, const global uchar *a, const global uchar *b, kn_walk walk,
                                    elementwise_job job, elementwise_tiling tiling)
{
    number stages[3][ELEMENTWISE_STAGE];
    tile gathered = {0};
    uint first = get_global_id(0) * tiling.per_item;
    for (uint index = first; index < min(first + tiling.per_item, tiling.count); index++) {
        tile part = tile_at(&walk, &tiling, index);
        /* A row that is broadcast is gathered once. */
#pragma unroll
        for (int operand = A; operand <= INPUTS; operand++)
            if (tiling.access[operand] == ELEMENTWISE_STAGED &&
                (part.start.offset[operand] != gathered.start.offset[operand] || part.rows != gathered.rows ||
                 part.columns != gathered.columns))
                gather(stages[operand], operand == A ? a : b, &part, &walk, &job, operand);
        gathered = part;

        for (uint row = 0; row < (tiling.one_line ? 1 : part.rows); row++) {
            cursor lines[3];
#pragma unroll
            for (int operand = OUT; operand <= INPUTS; operand++)
                lines[operand] = start_line(stages[operand], operand == A ? a : b, &part, row, &walk,
                                            tiling.access[operand], &job, operand);
            compute_line(out, a, b, lines, tiling.one_line ? part.rows * part.columns : part.columns, &job,
                         tiling.streaming);
        }
        if (tiling.access[OUT] == ELEMENTWISE_STAGED)
            scatter(out, stages[OUT], &part, &walk, &job);
    }
    end_streaming();
}
