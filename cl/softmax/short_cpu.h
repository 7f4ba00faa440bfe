/* Short rows. A work-item owns some blocks of rows. It packs a block into a stage, whatever its strides, and transposes
 * WIDTH rows at a time, so that each has a lane. */

/* A quad may reach past the last row. The margin keeps the next stage aligned. */
#define STAGE (SOFTMAX_BLOCK * SOFTMAX_SHORT + 16)

typedef number4 __attribute__((aligned(sizeof(number)))) loose_quad;
#define quad_at(pointer) (*(loose_quad *)(pointer))

/* PAIRS takes, within each four lanes, two of `a` and two of `b`. The others go between a vector and the quads of every
 * fourth row. */
#define FOUR_LANES(at) at, at + 2, WIDTH + at, WIDTH + at + 2
#if WIDTH == 8
#define PAIRS(a, b, odd) __builtin_shufflevector(a, b, FOUR_LANES(odd), FOUR_LANES(odd + 4))
#define QUADS(get) (numbers)(get(0), get(4))
#define EACH_QUAD(put, v) put(0, (v).lo), put(4, (v).hi)
#else
#define PAIRS(a, b, odd) \
    __builtin_shufflevector(a, b, FOUR_LANES(odd), FOUR_LANES(odd + 4), FOUR_LANES(odd + 8), FOUR_LANES(odd + 12))
#define QUADS(get) (numbers)((float8)(get(0), get(4)), (float8)(get(8), get(12)))
#define EACH_QUAD(put, v) put(0, (v).s0123), put(4, (v).s4567), put(8, (v).s89ab), put(12, (v).scdef)
#endif

/* Transposes each 4 x 4 square of four vectors. */
INLINE void transpose(numbers *to, const numbers *from)
{
    numbers evens[2] = {PAIRS(from[0], from[1], 0), PAIRS(from[2], from[3], 0)};
    numbers odds[2] = {PAIRS(from[0], from[1], 1), PAIRS(from[2], from[3], 1)};
    to[0] = PAIRS(evens[0], evens[1], 0);
    to[1] = PAIRS(odds[0], odds[1], 0);
    to[2] = PAIRS(evens[0], evens[1], 1);
    to[3] = PAIRS(odds[0], odds[1], 1);
}

/* Four columns of WIDTH packed rows. */
INLINE void read_columns(numbers *columns, const number *rows, long length)
{
    numbers quads[4];
#define GET_QUAD(row) quad_at(rows + (row + i) * length)
#pragma unroll
    for (int i = 0; i < 4; i++)
        quads[i] = QUADS(GET_QUAD);
    transpose(columns, quads);
}

/* In order, so that each row overwrites what one of fewer than four elements spilled into it. */
INLINE void write_columns(number *rows, const numbers *columns, long length)
{
    numbers quads[4];
    number4 by_row[WIDTH];
    transpose(quads, columns);
#define PUT_QUAD(row, quad) by_row[row + i] = quad
#pragma unroll
    for (int i = 0; i < 4; i++)
        EACH_QUAD(PUT_QUAD, quads[i]);
#pragma unroll
    for (int row = 0; row < WIDTH; row++)
        quad_at(rows + row * length) = by_row[row];
}

/* `next` is where as many inputs again will be wanted from. Memory would idle meanwhile, so they are fetched. */
INLINE numbers sum_terms(numbers *values, const numbers *slopes, long length, numbers shift, const tensors *next,
                         const softmax_job *job)
{
    numbers sum = 0;
    ROLLED
    for (long first = 0; first < length; first += PLAIN_TERMS) {
        numbers part = 0;
        ROLLED
        for (long i = first; i < min(first + PLAIN_TERMS, length); i++) {
            fetch_inputs(next, i * WIDTH, i * WIDTH);
            numbers term = term_of(values[i], GRADIENT ? slopes[i] : 0, shift, job->logarithmic);
            part += term;
            if (scales_terms(job))
                values[i] = term;
        }
        sum += part;
    }
    return sum;
}

APART void compute_rows(number *out, const number *in, const number *dy, const tensors *next, const softmax_job *job)
{
    numbers values[SOFTMAX_SHORT];
    numbers slopes[GRADIENT ? SOFTMAX_SHORT : 1];
    long length = job->length;
    /* The last quad overlaps the one before. */
    long last = max(length - 4, 0L);
    numbers top = LOWEST;
    ROLLED
    for (long i = 0; i < length; i += 4) {
        long at = min(i, last);
        numbers *quad = values + at;
        read_columns(quad, in + at, length);
        if (GRADIENT)
            read_columns(slopes + at, dy + at, length);
        else if (length >= 4)
            top = larger(larger(larger(quad[0], quad[1]), larger(quad[2], quad[3])), top);
    }
    ROLLED
    for (long i = 0; length < 4 && i < length; i++)
        top = larger(values[i], top);

    numbers shift = shift_for(top);
    numbers factor = factor_for(sum_terms(values, slopes, length, shift, next, job), job);
    ROLLED
    for (long i = 0; !scales_terms(job) && i < length; i++)
        values[i] = result_of(values[i], GRADIENT ? slopes[i] : 0, shift, factor, job->logarithmic);

    numbers scale = scales_terms(job) ? factor : (numbers)1;
    ROLLED
    for (long i = 0; i < length; i += 4) {
        long at = min(i, last);
        numbers quad[4] = {values[at] * scale, values[at + 1] * scale, values[at + 2] * scale, values[at + 3] * scale};
        write_columns(out + at, quad, length);
    }
}

INLINE void copy_in(number *to, const global element *from, long stride, long count)
{
    long i = 0;
    ROLLED
    for (; stride == 1 && i + WIDTH <= count; i += WIDTH)
        numbers_at(to + i) = load_numbers(from + i);
    ROLLED
    for (; i < count; i++)
        to[i] = to_number(, from[i * stride]);
}

INLINE void copy_out(global element *to, const number *from, long stride, long count, bool streaming)
{
    body whole = body_of(to, stride == 1 ? count : 0, streaming);
    ROLLED
    for (long i = 0; i < whole.first; i++)
        to[i] = to_element(, from[i]);
    ROLLED
    for (long i = whole.first; i < whole.end; i += WIDTH)
        store_numbers(numbers_at(from + i), to + i, streaming);
    ROLLED
    for (long i = whole.end; i < count; i++)
        to[i * stride] = to_element(, from[i]);
}

/* Copies rows between an operand and its stage. Gives the offset at which the next rows are likely to be. */
INLINE long move_rows(number *stage, const tensors *all, int operand, const kn_walk *rows, uint row, uint end,
                      const softmax_job *job, bool streaming)
{
    long stride = job->stride[operand];
    long step = rows->stride[0].of[operand];
    bool packed = stride == 1 && step == job->length;
    long at = 0;
    ROLLED
    while (row < end) {
        place start = locate(rows, row);
        uint run_end = row + min(start.run, end - row);
        uint together = packed ? run_end - row : 1;
        long count = together * job->length;
        ROLLED
        for (at = start.offset[operand]; row < run_end; row += together, at += together * step, stage += count) {
            if (operand == OUT)
                copy_out(all->out + at, stage, stride, count, streaming && packed);
            else
                copy_in(stage, (operand == IN ? all->in : all->dy) + at, stride, count);
        }
    }
    return at;
}

GROUP_KERNEL void softmax_short(global element *out, const global element *in, const global element *dy, kn_walk rows,
                                softmax_job job, softmax_cpu_shape shape)
{
    __attribute__((aligned(64))) number stages[2 + GRADIENT][STAGE];
    const tensors all = {out, in, dy};
    uint first = get_global_id(0) * shape.per_item * shape.rows;
    uint end = min(first + shape.per_item * shape.rows, rows.count);
    ROLLED
    for (uint row = first; row < end; row += shape.rows) {
        uint count = min(shape.rows, end - row);
        long filled = count * job.length;
        long next[3] = {0, 0, 0};
        ROLLED
        for (int operand = IN; operand <= IN + GRADIENT; operand++) {
            next[operand] = move_rows(stages[operand], &all, operand, &rows, row, row + count, &job, false);
            ROLLED
            for (long i = filled; i < ((count + WIDTH - 1) & -WIDTH) * job.length + 4; i += 4)
                quad_at(stages[operand] + i) = (number4)0;
        }
        ROLLED
        for (long at = 0; at < filled; at += WIDTH * job.length) {
            const tensors upcoming = {out, in + next[IN] + at, dy + next[DY] + at};
            compute_rows(stages[OUT] + at, stages[IN] + at, stages[IN + GRADIENT] + at, &upcoming, &job);
        }
        move_rows(stages[OUT], &all, OUT, &rows, row, row + count, &job, shape.streaming);
    }
    end_streaming();
}
