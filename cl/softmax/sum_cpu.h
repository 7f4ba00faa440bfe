/* The first pass over a panel: from its elements to each row's top and sum. */

/* The last vector of a line overlaps the one before. */
INLINE int column_of(int vector, int width)
{
    return max(min(vector * WIDTH, width - WIDTH), 0);
}

/* Puts a vector from each of `depth` lines in the stage, and gives their greatest. A gradient's are its terms. */
INLINE numbers stage_lines(number *stage, long stage_pitch, tensors from, const panel *of, int column, int depth,
                           long left, bool logarithmic)
{
    int whole = of->unit && of->width >= WIDTH ? depth - (left < depth * of->width) : 0;
    numbers top = LOWEST;
    int i = 0;
    ROLLED
    for (; i < whole; i++, stage += stage_pitch, from.in += of->pitch[IN], from.dy += of->pitch[DY]) {
        numbers in = load_numbers(from.in);
        top = larger(in, top);
        if (GRADIENT)
            fetch_inputs(&from, of->ahead[IN], of->ahead[DY]);
        numbers_at(stage) = GRADIENT ? term_of(in, load_numbers(from.dy), 0, logarithmic) : in;
    }
    ROLLED
    for (; i < depth; i++, stage += stage_pitch, from.in += of->pitch[IN], from.dy += of->pitch[DY]) {
        long count = min(left - i * of->width, (long)of->width) - column;
        numbers in = load_lanes(from.in, of->step[IN], count);
        top = larger(in, top);
        numbers_at(stage) = GRADIENT ? term_of(in, load_lanes(from.dy, of->step[DY], count), 0, logarithmic) : in;
    }
    return top;
}

/* Turns staged values into terms, and adds them to the summary. Memory would idle meanwhile, so `next` is fetched. */
APART void sum_staged(summary *columns, number *stage, long stage_pitch, int depth, const global element *next,
                      long pitch)
{
    numbers shift = shift_for(columns->top);
    ROLLED
    for (; depth > 0; depth -= PLAIN_TERMS) {
        numbers sum = 0;
        ROLLED
        for (int i = min(depth, PLAIN_TERMS); i > 0; i--, stage += stage_pitch, next += pitch) {
            if (!GRADIENT) {
                prefetch_line(next);
                numbers_at(stage) = exponential(numbers_at(stage) - shift);
            }
            sum += numbers_at(stage);
        }
        add_terms(columns, sum);
    }
}

/* A panel that is held takes one step, and leaves its terms in the stage, line after line. */
INLINE void sum_columns(totals *found, number *stage, const panel *of, bool logarithmic)
{
    summary summaries[SOFTMAX_PANEL / WIDTH];
    int vectors = (of->width + WIDTH - 1) / WIDTH;
    long stage_pitch = of->held ? max(of->width, WIDTH) : WIDTH;
    ROLLED
    for (long line = 0; line < of->lines; line += of->depth) {
        int depth = min(of->lines - line, (long)of->depth);
        ROLLED
        for (int i = 0; i < vectors; i++) {
            int column = column_of(i, of->width);
            number *staged = stage + (of->held ? column : 0);
            tensors from = {0, of->start.in + line * of->pitch[IN] + column * of->step[IN],
                            of->start.dy + line * of->pitch[DY] + column * of->step[DY]};
            numbers top =
                stage_lines(staged, stage_pitch, from, of, column, depth, of->count - line * of->width, logarithmic);
            if (line > 0) {
                raise_top(&summaries[i], top);
            } else {
                start_summary(&summaries[i]);
                summaries[i].top = top;
            }
            sum_staged(&summaries[i], staged, stage_pitch, depth, from.in + of->ahead[IN], of->pitch[IN]);
        }
    }
    ROLLED
    for (int i = 0; i < vectors; i++) {
        numbers_at(found->tops + column_of(i, of->width)) = summaries[i].top;
        numbers_at(found->sums + column_of(i, of->width)) = summaries[i].sum;
        numbers_at(found->own_tops + column_of(i, of->width)) = summaries[i].top;
    }
}

#define COMBINE(a, b) (greatest ? larger(a, b) : (a) + (b))

/* The greatest of a vector's lanes, or their sum. */
INLINE number fold_lanes(numbers lanes, bool greatest)
{
    quad_view parts = {lanes};
    number4 four = parts.quads[0];
#pragma unroll
    for (int i = 1; i < WIDTH / 4; i++)
        four = COMBINE(four, parts.quads[i]);
    return COMBINE(COMBINE(four.x, four.y), COMBINE(four.z, four.w));
}

/* Leaves each row's total in its first column. Rows that repeat are fewer than a vector's lanes. */
INLINE void merge_repeats(totals *found, const panel *of)
{
    summary rows;
    if (of->rows == 1 && of->width == WIDTH) {
        numbers tops = numbers_at(found->tops);
        rows.top = fold_lanes(tops, true);
        numbers sums = numbers_at(found->sums) * rescaling(tops, rows.top);
        rows.sum = fold_lanes(sums, false);
    } else {
        numbers_at(found->tops + of->width) = (numbers)0;
        numbers_at(found->sums + of->width) = (numbers)0;
        start_summary(&rows);
        ROLLED
        for (int column = 0; column < of->width; column += of->rows)
            merge(&rows, numbers_at(found->tops + column), numbers_at(found->sums + column));
    }
    numbers_at(found->tops) = rows.top;
    numbers_at(found->sums) = rows.sum;
}

/* The partial results are a line of tops and a line of sums for each segment. */
INLINE void merge_segments(totals *found, const panel *of, const global number *partials, long line, uint segments)
{
    ROLLED
    for (int column = 0; column < of->rows; column += WIDTH) {
        summary rows;
        start_summary(&rows);
        number lanes[2][WIDTH] = {{0}};
        ROLLED
        for (uint i = 0; i < segments; i++) {
            ROLLED
            for (int lane = 0; lane < min(of->rows - column, WIDTH); lane++) {
                lanes[0][lane] = partials[2 * i * line + column + lane];
                lanes[1][lane] = partials[(2 * i + 1) * line + column + lane];
            }
            merge(&rows, numbers_at(lanes[0]), numbers_at(lanes[1]));
        }
        numbers_at(found->tops + column) = rows.top;
        numbers_at(found->sums + column) = rows.sum;
    }
}
