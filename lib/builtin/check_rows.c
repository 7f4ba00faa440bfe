/* The self-test of the ops that work along an axis: reductions, softmax and its gradient. */
#include "builtin/checks.h"

typedef struct rows {
    int64_t shape[2];
    int axis;
} rows;

/* Rows that share a group or a vector; in whole quads; that fill a group; columns, many and few; and one that spans
 * groups, and a cpu item's chunk. */
static const rows all_rows[] = {{{267, 10}, 1}, {{19, 260}, 1}, {{3, 4099}, 1},
                                {{131, 37}, 0}, {{2063, 3}, 0}, {{1, 70001}, 1}};

/* One row's places in a dense matrix. */
typedef struct row {
    size_t first;
    size_t step;
    size_t length;
} row;

static size_t row_count(const rows *of)
{
    return (size_t)of->shape[1 - of->axis];
}

static row row_at(const rows *of, size_t index)
{
    size_t width = (size_t)of->shape[1];
    return of->axis == 1 ? (row){index * width, 1, width} : (row){index, width, (size_t)of->shape[0]};
}

static size_t place_in(row line, size_t index)
{
    return line.first + index * line.step;
}

static kiln_status make_rows(kn_exam *exam, kn_array *array, double low, double high)
{
    const rows *of = &all_rows[exam->number];
    KILN_TRY(kn_array_random(exam, array, exam->type, 2, of->shape, low, high));
    kn_exam_describe(exam, "%s along axis %d", kn_shape_of(&array->tensor).text, of->axis);
    return KILN_OK;
}

/* Reductions */

static void expect_sum(kn_exam *exam, const kn_array *out, size_t index, const kn_array *in, row line)
{
    kn_exact_sum sum = {0};
    double magnitudes = 0;
    uint64_t integer = 0;
    for (size_t i = 0; i < line.length; i++) {
        kn_exact_add(&sum, in->numbers[place_in(line, i)]);
        magnitudes += fabs(in->numbers[place_in(line, i)]);
        integer += in->integers[place_in(line, i)];
    }
    if (kn_is_float(exam->type)) /* within the bound of a pairwise sum */
        kn_expect_number(exam, "sum", out, index, isfinite(sum.high) ? kn_exact_total(sum) : sum.high,
                         kn_log2_up(line.length) * kn_roundoff(exam->type) * magnitudes);
    else
        kn_expect_integer(exam, "sum", out, index, integer);
}

static void expect_extreme(kn_exam *exam, const kn_array *out, size_t index, const kn_array *in, row line,
                           bool last_tie)
{
    int direction = exam->op == KILN_REDUCE_MAX || exam->op == KILN_REDUCE_ARGMAX ? 1 : -1;
    size_t best = 0;
    for (size_t i = 1; i < line.length; i++) {
        size_t here = place_in(line, i);
        size_t there = place_in(line, best);
        int lead = direction * kn_compare_elements(in, here, in, there) + (isnan(in->numbers[here]) != 0) -
                   (isnan(in->numbers[there]) != 0);
        if (lead > 0 || (lead == 0 && last_tie))
            best = i;
    }
    if (exam->op >= KILN_REDUCE_ARGMAX)
        kn_expect_integer(exam, "index", out, index, best);
    else if (kn_is_float(exam->type))
        kn_expect_number(exam, "element", out, index, in->numbers[place_in(line, best)], 0);
    else
        kn_expect_integer(exam, "element", out, index, in->integers[place_in(line, best)]);
}

static kiln_status check_reduce(kn_exam *exam)
{
    const rows *of = &all_rows[exam->number];
    kiln_reduction op = (kiln_reduction)exam->op;
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axes = &of->axis;
    params.axis_count = 1;
    params.last_tie = op >= KILN_REDUCE_ARGMAX && exam->number % 2;
    kn_array in;
    kn_array out;
    kiln_tensor result;
    KILN_TRY(make_rows(exam, &in, -4, 4));
    if (row_count(of) > 30) /* so that most rows have none */
        kn_array_add_specials(exam, &in);
    KILN_TRY(kn_array_upload(exam, &in));
    KILN_TRY(kiln_reduce_check(NULL, &result, &in.tensor, op, &params));
    KILN_TRY(kn_array_output(exam, &out, result.type, result.rank, result.shape));
    KILN_TRY(kiln_reduce(exam->queue, &out.tensor, &in.tensor, op, &params));
    KILN_TRY(kn_array_download(exam, &out));
    for (size_t i = 0; i < out.count; i++) {
        if (op == KILN_REDUCE_SUM)
            expect_sum(exam, &out, i, &in, row_at(of, i));
        else
            expect_extreme(exam, &out, i, &in, row_at(of, i), params.last_tie);
    }
    return KILN_OK;
}

const kn_cases kn_reduce_cases = {check_reduce, KN_COUNT_OF(all_rows)};

/* Softmax */

/* As softmax.h states it. */
static double softmax_tolerance(kiln_type type, double size)
{
    return type == KILN_F64 ? 1e-13 * size + 1e-307 : 1e-5 * size + 1e-37;
}

static void expect_softmax(kn_exam *exam, const kn_array *out, const kn_array *in, row line)
{
    double top = -HUGE_VAL;
    kn_exact_sum sum = {0};
    for (size_t i = 0; i < line.length; i++)
        top = fmax(top, in->numbers[place_in(line, i)]);
    for (size_t i = 0; i < line.length; i++)
        kn_exact_add(&sum, exp(in->numbers[place_in(line, i)] - top));
    double log_sum = log(kn_exact_total(sum));
    for (size_t i = 0; i < line.length; i++) {
        double logarithm = in->numbers[place_in(line, i)] - top - log_sum;
        double y = exam->op ? logarithm : exp(logarithm);
        kn_expect_number(exam, "element", out, place_in(line, i), y,
                         softmax_tolerance(exam->type, exam->op ? fmax(fabs(y), 1) : y));
    }
}

/* The inputs' own exponentials would overflow a float. */
static kiln_status check_softmax(kn_exam *exam)
{
    const rows *of = &all_rows[exam->number];
    kn_array in;
    kn_array out;
    KILN_TRY(make_rows(exam, &in, 84, 100));
    if (row_count(of) > 30)
        kn_array_add_specials(exam, &in);
    KILN_TRY(kn_array_upload(exam, &in));
    KILN_TRY(kn_array_output(exam, &out, exam->type, 2, of->shape));
    KILN_TRY(kiln_softmax(exam->queue, &out.tensor, &in.tensor, of->axis, (unsigned)exam->op));
    KILN_TRY(kn_array_download(exam, &out));
    for (size_t i = 0; i < row_count(of); i++)
        expect_softmax(exam, &out, &in, row_at(of, i));
    return KILN_OK;
}

const kn_cases kn_softmax_cases = {check_softmax, KN_COUNT_OF(all_rows)};

/* Both gradients are term - probability * sum(term), where the term is dy, or without the logarithm y * dy. */
static void expect_gradient(kn_exam *exam, const kn_array *dx, const kn_array *y, const kn_array *dy, row line)
{
    kn_exact_sum sum = {0};
    double magnitudes = 0;
    for (size_t i = 0; i < line.length; i++) {
        size_t at = place_in(line, i);
        double term = dy->numbers[at] * (exam->op ? 1 : y->numbers[at]);
        kn_exact_add(&sum, term);
        magnitudes += fabs(term);
    }
    for (size_t i = 0; i < line.length; i++) {
        size_t at = place_in(line, i);
        double term = dy->numbers[at] * (exam->op ? 1 : y->numbers[at]);
        double probability = exam->op ? exp(y->numbers[at]) : y->numbers[at];
        kn_expect_number(exam, "element", dx, at, term - probability * kn_exact_total(sum),
                         softmax_tolerance(exam->type, fabs(term) + probability * magnitudes));
    }
}

static kiln_status check_gradient(kn_exam *exam)
{
    const rows *of = &all_rows[exam->number];
    double mean = 1 / (double)of->shape[of->axis];
    kn_array y;
    kn_array dy;
    kn_array dx;
    KILN_TRY(make_rows(exam, &y, exam->op ? log(mean) - 2 : 0, exam->op ? log(mean) + 1 : 2 * mean));
    KILN_TRY(kn_array_upload(exam, &y));
    KILN_TRY(kn_array_input(exam, &dy, exam->type, 2, of->shape, -1, 3));
    KILN_TRY(kn_array_output(exam, &dx, exam->type, 2, of->shape));
    KILN_TRY(kiln_softmax_gradient(exam->queue, &dx.tensor, &y.tensor, &dy.tensor, of->axis, (unsigned)exam->op));
    KILN_TRY(kn_array_download(exam, &dx));
    for (size_t i = 0; i < row_count(of); i++)
        expect_gradient(exam, &dx, &y, &dy, row_at(of, i));
    return KILN_OK;
}

const kn_cases kn_gradient_cases = {check_gradient, KN_COUNT_OF(all_rows)};
