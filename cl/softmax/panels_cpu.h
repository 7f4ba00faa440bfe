/* Long rows, and rows that lie side by side. A work-item owns some segments of panels, and reads each twice: to sum it,
 * and to write it.
 *
 * A panel is a few neighbouring rows, read in lines that have `repeats` consecutive elements of each. Many rows side by
 * side make a wide line with no repeats. One row, or a few that interleave, repeat until the line fills its vectors.
 * Each column of the lines is summed by itself. */

#define READ_AHEAD 4096 /* bytes, in a panel whose lines follow each other */

typedef struct panel {
    tensors start;
    long step[3];  /* from one column to the next */
    long pitch[3]; /* from one line to the next */
    long ahead[3]; /* from an element to one that will be wanted soon */
    long lines;
    long count; /* of elements; the last line may be short */
    int rows;
    int width;
    int depth; /* lines that are summed in one step */
    bool held;
    bool unit;       /* every step is 1 */
    bool continuous; /* and each line starts where the one before ends */
} panel;

/* For each column, and a margin: at first its top and its sum, and in the end its row's shift and factor. */
typedef struct totals {
    number tops[SOFTMAX_PANEL + 2 * WIDTH];
    number sums[SOFTMAX_PANEL + 2 * WIDTH];
    number own_tops[SOFTMAX_PANEL + 2 * WIDTH]; /* stays as it is at first */
} totals;

/* The first `count` lanes come from memory, and the rest are padding. */
INLINE numbers load_lanes(const global element *from, long step, long count)
{
    element lanes[WIDTH];
    *(loose_elements *)lanes = to_element(WIDTH, (numbers)PADDING);
    ROLLED
    for (long i = 0; i < min(count, (long)WIDTH); i++)
        lanes[i] = from[i * step];
    return to_number(WIDTH, *(loose_elements *)lanes);
}

INLINE void store_lanes(numbers values, global element *to, long step, long count)
{
    element lanes[WIDTH];
    *(loose_elements *)lanes = to_element(WIDTH, values);
    ROLLED
    for (long i = 0; i < count; i++)
        to[i * step] = lanes[i];
}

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
                fetch_ahead(next);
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

/* Leaves each row's total in its first column. Rows that repeat are fewer than a vector's lanes. */
INLINE void merge_repeats(totals *found, const panel *of)
{
    summary rows;
    if (of->rows == 1 && of->width == WIDTH) {
        numbers tops = numbers_at(found->tops);
        rows.top = fold_lanes(larger, tops);
        numbers sums = numbers_at(found->sums) * rescaling(tops, rows.top);
        rows.sum = fold_lanes(plus, sums);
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

/* Gives the columns from `first` on the value that is `period` columns before. */
INLINE void repeat_columns(number *columns, int first, int end, int period)
{
    if (period == 1) {
        numbers_at(columns + WIDTH) = numbers_at(columns) = (numbers)columns[0];
        return;
    }
    int column = first;
    ROLLED
    for (; period >= WIDTH && column < end; column += WIDTH)
        numbers_at(columns + column) = numbers_at(columns + column - period);
    ROLLED
    for (; column < end; column++)
        columns[column] = columns[column - period];
}

INLINE void settle_totals(totals *found, const panel *of, const softmax_job *job)
{
    if (of->rows > WIDTH) {
        numbers_at(found->tops + of->rows) = 0;
        numbers_at(found->sums + of->rows) = 1;
    }
    ROLLED
    for (int column = 0; column < of->rows; column += WIDTH) {
        numbers_at(found->tops + column) = shift_for(numbers_at(found->tops + column));
        numbers_at(found->sums + column) = factor_for(numbers_at(found->sums + column), job);
    }
    repeat_columns(found->tops, of->rows, of->width + WIDTH, of->rows);
    repeat_columns(found->sums, of->rows, of->width + WIDTH, of->rows);
    if (!of->held || !scales_terms(job) || of->rows == of->width)
        return;
    /* Each column's terms are relative to its own top. */
    numbers_at(found->own_tops + of->width) = LOWEST;
    ROLLED
    for (int column = 0; column < of->width; column += WIDTH)
        numbers_at(found->sums + column) *=
            rescaling(numbers_at(found->own_tops + column), numbers_at(found->tops + column));
    repeat_columns(found->sums, of->width, of->width + WIDTH, of->width);
}

INLINE int next_column(int column, int count, int width)
{
    return column + count - (column + count >= width ? width : 0);
}

/* Whole vectors of a run, from `i` to `end`. Gives the column that follows. */
APART int write_vectors(const tensors *at, const number *terms, const panel *of, long i, long end, int column,
                        const totals *found, bool logarithmic, bool streaming)
{
    const tensors run = *at;
    const int width = of->width;
    const long ahead[] = {0, of->ahead[IN], of->ahead[DY]};
    ROLLED
    for (; terms && i < end; i += WIDTH, column = next_column(column, WIDTH, width))
        store_numbers(numbers_at(terms + i) * numbers_at(found->sums + column), run.out + i, streaming);
    ROLLED
    for (; i < end; i += WIDTH, column = next_column(column, WIDTH, width)) {
        fetch_inputs(&run, i + ahead[IN], i + ahead[DY]);
        store_numbers(result_of(load_numbers(run.in + i), GRADIENT ? load_numbers(run.dy + i) : 0,
                                numbers_at(found->tops + column), numbers_at(found->sums + column), logarithmic),
                      run.out + i, streaming);
    }
    return column;
}

/* One line, or all of a continuous panel. `terms` is NULL unless they are held. */
INLINE void write_run(const tensors *run, const number *terms, const panel *of, long count, const totals *found,
                      bool logarithmic, bool streaming)
{
    body whole = body_of(run->out, of->unit ? count : 0, streaming);
    int column = 0;
    ROLLED
    for (long i = 0; i < count;) {
        if (i == whole.first && i < whole.end) {
            column = write_vectors(run, terms, of, i, whole.end, column, found, logarithmic, streaming);
            i = whole.end;
            continue;
        }
        long few = min((i < whole.first ? whole.first : count) - i, (long)WIDTH);
        numbers results = numbers_at(found->sums + column);
        if (terms)
            results *= numbers_at(terms + i);
        else
            results = result_of(load_lanes(run->in + i * of->step[IN], of->step[IN], few),
                                GRADIENT ? load_lanes(run->dy + i * of->step[DY], of->step[DY], few) : 0,
                                numbers_at(found->tops + column), results, logarithmic);
        store_lanes(results, run->out + i * of->step[OUT], of->step[OUT], few);
        i += few;
        column = next_column(column, few, of->width);
    }
}

INLINE void write_panel(const panel *of, const number *stage, const totals *found, const softmax_job *job,
                        bool streaming)
{
    long run_length = of->continuous ? of->count : of->width;
    const number *terms = of->held && scales_terms(job) ? stage : 0;
    tensors run = of->start;
    ROLLED
    for (long left = of->count; left > 0; left -= run_length) {
        write_run(&run, terms, of, min(left, run_length), found, job->logarithmic, streaming);
        run.out += of->pitch[OUT];
        run.in += of->pitch[IN];
        run.dy += of->pitch[DY];
        terms += terms ? max(of->width, WIDTH) : 0;
    }
}

INLINE void find_panel(panel *found, const tensors *all, const kn_walk *rows, uint row, uint segment,
                       const softmax_job *job, const softmax_cpu_shape *shape)
{
    place at = locate(rows, row);
    long first = segment * job->segment_length;
    found->rows = min(shape->rows, at.run);
    found->width = found->rows * shape->repeats;
    found->count = min(job->segment_length, job->length - first) * found->rows;
    found->lines = (min(job->segment_length, job->length - first) + shape->repeats - 1) / shape->repeats;
    found->held = shape->depth == 0;
    found->depth = found->held ? found->lines : shape->depth;
    found->unit = true;
    found->continuous = found->width >= WIDTH;
#pragma unroll
    for (int operand = OUT; operand <= DY; operand++) {
        at.offset[operand] += first * job->stride[operand];
        found->step[operand] = shape->rows == 1 ? job->stride[operand] : rows->stride[0].of[operand];
        found->pitch[operand] = shape->repeats * job->stride[operand];
        long to_next_panel = at.run > found->rows || rows->rank == 1
                                 ? found->rows * rows->stride[0].of[operand]
                                 : rows->stride[1].of[operand] - (rows->size[0] - at.run) * rows->stride[0].of[operand];
        found->ahead[operand] =
            found->held ? to_next_panel
                        : found->pitch[operand] * max(found->depth, READ_AHEAD / ELEMENT_BYTES / found->width);
        found->unit &= found->step[operand] == 1;
        found->continuous &= found->pitch[operand] == found->width * found->step[operand];
    }
    found->start.out = all->out + at.offset[OUT];
    found->start.in = all->in + at.offset[IN];
    found->start.dy = all->dy + at.offset[DY];
}

GROUP_KERNEL void softmax_long(global element *out, const global element *in, const global element *dy, kn_walk rows,
                               softmax_job job, softmax_cpu_shape shape, global number *partials)
{
    __attribute__((aligned(64))) totals found;
    __attribute__((aligned(64))) number stage[SOFTMAX_HELD + 2 * WIDTH];
    const tensors all = {out, in, dy};
    uint across = (rows.size[0] + shape.rows - 1) / shape.rows;
    uint tasks = rows.count / rows.size[0] * across * job.segments;
    uint first = get_global_id(0) * shape.per_item;
    ROLLED
    for (uint task = first; task < min(first + shape.per_item, tasks); task++) {
        uint band = task / across;
        uint segment = band % job.segments;
        uint row = band / job.segments * rows.size[0] + task % across * shape.rows;
        panel part;
        find_panel(&part, &all, &rows, row, segment, &job, &shape);
        if (job.phases & SOFTMAX_SUM) {
            sum_columns(&found, stage, &part, job.logarithmic);
            if (shape.repeats > 1)
                merge_repeats(&found, &part);
        } else {
            merge_segments(&found, &part, partials + row, rows.count, job.segments);
        }
        if (job.phases & SOFTMAX_WRITE) {
            settle_totals(&found, &part, &job);
            write_panel(&part, stage, &found, &job, shape.streaming);
            continue;
        }
        ROLLED
        for (int i = 0; i < part.rows; i++) {
            partials[2L * segment * rows.count + row + i] = found.tops[i];
            partials[(2L * segment + 1) * rows.count + row + i] = found.sums[i];
        }
    }
    end_streaming();
}
