/* The self-test of the matrix product and of convolution. */
#include "builtin/checks.h"

#include "runtime/tune/clblast_routines.h"

#include <string.h>

/* Along each axis, Winograd's transforms make a product up to 88/3 times as large before it is rounded. */
#define WINOGRAD_GROWTH (88.0 / 3 * 88.0 / 3)

typedef struct dot_product {
    double sum;
    double magnitudes;
} dot_product;

static void add_term(dot_product *dot, double term)
{
    dot->sum += term;
    dot->magnitudes += fabs(term);
}

/* The bound of docs/ops.md, for a sum in floats of this many products and one more term. */
static double sum_tolerance(dot_product dot, int64_t products)
{
    return (double)(products + 2) * kn_roundoff(KILN_F32) * dot.magnitudes;
}

typedef struct product {
    int64_t m;
    int64_t k;
    int64_t n;
    bool transpose_a;
    bool transpose_b;
    bool accumulates;
} product;

/* One of each class, since each may have a form of its own: small, few columns, few rows and large. */
static const product products[] = {{131, 67, 133, false, false, false},
                                   {259, 36, 20, true, false, true},
                                   {7, 531, 69, false, true, true},
                                   {1028, 5, 1021, false, false, false}};

static kiln_status make_factor(kn_exam *exam, kn_array *factor, int64_t rows, int64_t columns, bool transposed)
{
    return kn_array_input(exam, factor, KILN_F32, 2,
                          (int64_t[]){transposed ? columns : rows, transposed ? rows : columns}, -1, 1);
}

static double entry_of(const kn_array *factor, int64_t row, int64_t column, bool transposed)
{
    return factor->numbers[transposed ? kn_array_place(factor, column, row) : kn_array_place(factor, row, column)];
}

static kiln_status check_matmul(kn_exam *exam)
{
    const product *size = &products[exam->number];
    kn_exam_describe(exam, "[%d, %d] by [%d, %d]", (int)size->m, (int)size->k, (int)size->k, (int)size->n);
    kiln_matmul_params params = KILN_MATMUL_PARAMS_INIT;
    params.transpose_a = size->transpose_a;
    params.transpose_b = size->transpose_b;
    kn_array a;
    kn_array b;
    kn_array out;
    KILN_TRY(make_factor(exam, &a, size->m, size->k, size->transpose_a));
    KILN_TRY(make_factor(exam, &b, size->k, size->n, size->transpose_b));
    if (size->accumulates) {
        params.alpha = 0.5f;
        params.beta = -2;
        KILN_TRY(kn_array_input(exam, &out, KILN_F32, 2, (int64_t[]){size->m, size->n}, 0.75, 0.75));
    } else {
        KILN_TRY(kn_array_output(exam, &out, KILN_F32, 2, (int64_t[]){size->m, size->n}));
    }
    double before = out.numbers[0];
    KILN_TRY(kiln_matmul(exam->queue, &out.tensor, &a.tensor, &b.tensor, &params));
    KILN_TRY(kn_array_download(exam, &out));
    for (int64_t i = 0; i < size->m * size->n; i++) {
        dot_product dot = {0};
        add_term(&dot, (double)params.beta * before);
        for (int64_t step = 0; step < size->k; step++)
            add_term(&dot, (double)params.alpha * entry_of(&a, i / size->n, step, size->transpose_a) *
                               entry_of(&b, step, i % size->n, size->transpose_b));
        kn_expect_number(exam, "element", &out, (size_t)i, dot.sum, sum_tolerance(dot, size->k));
    }
    return KILN_OK;
}

const kn_cases kn_matmul_cases = {check_matmul, KN_COUNT_OF(products)};

/* Convolution */

typedef struct layer {
    int64_t batch;
    int64_t channels;
    int64_t outputs;
    int64_t height;
    int64_t width;
    int64_t taps; /* along each axis */
    int64_t stride;
    int64_t dilation;
    int64_t groups;
} layer;

/* Plain, depthwise, grouped, pointwise, a stem, dilated, and depthwise with a stride. Each runs in both layouts. */
static const layer layers[] = {{2, 19, 21, 13, 18, 3, 1, 1, 1}, {1, 18, 18, 19, 37, 3, 1, 1, 18},
                               {1, 6, 10, 9, 7, 3, 1, 1, 2},    {2, 36, 70, 9, 12, 1, 1, 1, 1},
                               {1, 3, 17, 29, 35, 7, 2, 1, 1},  {1, 5, 7, 11, 13, 3, 1, 2, 1},
                               {2, 9, 9, 15, 21, 5, 2, 1, 9}};

typedef struct convolution {
    const layer *size;
    kiln_conv_params params;
    kn_array in;
    kn_array filters;
    kn_array bias;
    kn_array out;
} convolution;

static bool applies(kiln_conv_algo algo, const layer *size)
{
    if (algo == KILN_CONV_WINOGRAD)
        return size->taps == 3 && size->stride == 1 && size->dilation == 1;
    return algo != KILN_CONV_CLBLAST || size->groups == 1;
}

/* The image, channel, row and column, as axes of the layout. */
static const int *axes_of(const convolution *work)
{
    static const int axes[][4] = {[KILN_CONV_NCHW] = {0, 1, 2, 3}, [KILN_CONV_NHWC] = {0, 3, 1, 2}};
    return axes[work->params.layout];
}

static void expect_output(kn_exam *exam, const convolution *work, size_t index)
{
    const layer *size = work->size;
    int64_t place[4];
    int64_t steps[4];
    for (int i = 0; i < 4; i++) {
        int axis = axes_of(work)[i];
        place[i] = (int64_t)index / work->out.tensor.strides[axis] % work->out.tensor.shape[axis];
        steps[i] = work->in.tensor.strides[axis];
    }
    int64_t depth = size->channels / size->groups;
    int64_t area = size->taps * size->taps;
    int64_t first = place[0] * steps[0] + place[1] / (size->outputs / size->groups) * depth * steps[1];
    double weights = 0;
    dot_product dot = {0};
    add_term(&dot, work->bias.numbers[place[1]]);
    for (int64_t tap = 0; tap < area; tap++) {
        int64_t y = place[2] * size->stride + tap / size->taps * size->dilation - work->params.pad[0];
        int64_t x = place[3] * size->stride + tap % size->taps * size->dilation - work->params.pad[1];
        bool inside = y >= 0 && y < size->height && x >= 0 && x < size->width;
        for (int64_t channel = 0; channel < depth; channel++) {
            double weight = work->filters.numbers[(place[1] * depth + channel) * area + tap];
            weights += fabs(weight);
            if (inside)
                add_term(&dot, weight * work->in.numbers[first + channel * steps[1] + y * steps[2] + x * steps[3]]);
        }
    }
    /* No input or bias is larger than 1. */
    double tolerance = work->params.algo == KILN_CONV_WINOGRAD ? kn_roundoff(KILN_F32) * (WINOGRAD_GROWTH * weights + 4)
                                                               : sum_tolerance(dot, depth * area);
    kn_expect_number(exam, "element", &work->out, index, work->params.relu ? fmax(dot.sum, 0) : dot.sum, tolerance);
}

static kiln_status make_convolution(kn_exam *exam, convolution *work)
{
    const layer *size = work->size;
    kiln_conv_params *params = &work->params;
    params->algo = (kiln_conv_algo)exam->op;
    params->layout = exam->number % 2 ? KILN_CONV_NHWC : KILN_CONV_NCHW;
    params->relu = exam->number % 3 == 2;
    params->groups = size->groups;
    for (int axis = 0; axis < 2; axis++) {
        params->stride[axis] = size->stride;
        params->dilation[axis] = size->dilation;
        params->pad[axis] = params->pad[2 + axis] = size->taps / 2;
    }
    int64_t shape[4];
    for (int i = 0; i < 4; i++)
        shape[axes_of(work)[i]] = (int64_t[]){size->batch, size->channels, size->height, size->width}[i];
    KILN_TRY(kn_array_input(exam, &work->in, exam->type, 4, shape, -1, 1));
    KILN_TRY(kn_array_input(exam, &work->filters, exam->type, 4,
                            (int64_t[]){size->outputs, size->channels / size->groups, size->taps, size->taps}, -1, 1));
    kn_exam_describe(exam, "%s %s with filters %s, stride %d, dilation %d", exam->number % 2 ? "NHWC" : "NCHW",
                     kn_shape_of(&work->in.tensor).text, kn_shape_of(&work->filters.tensor).text, (int)size->stride,
                     (int)size->dilation);
    KILN_TRY(kn_array_input(exam, &work->bias, exam->type, 1, &size->outputs, -1, 1));
    kiln_tensor out;
    KILN_TRY(kiln_conv2d_check(NULL, &out, &work->in.tensor, &work->filters.tensor, &work->bias.tensor, params));
    return kn_array_output(exam, &work->out, exam->type, 4, out.shape);
}

static kiln_status check_conv(kn_exam *exam)
{
    convolution work = {.size = &layers[exam->number / 2], .params = KILN_CONV_PARAMS_INIT};
    if (exam->op == KILN_CONV_CLBLAST)
        KILN_TRY(kn_clblast_check(kiln_queue_context(exam->queue)));
    if (!applies((kiln_conv_algo)exam->op, work.size))
        return KILN_OK;
    KILN_TRY(make_convolution(exam, &work));
    kiln_status status = kiln_conv2d(exam->queue, &work.out.tensor, &work.in.tensor, &work.filters.tensor,
                                     &work.bias.tensor, &work.params);
    /* The limit is the device's largest buffer. */
    if (status == KILN_ERR_OUT_OF_MEMORY && strstr(kiln_last_error(), "too little workspace"))
        return KILN_ERR_UNSUPPORTED;
    KILN_TRY(status);
    KILN_TRY(kn_array_download(exam, &work.out));
    for (size_t i = 0; i < work.out.count; i++)
        expect_output(exam, &work, i);
    return KILN_OK;
}

const kn_cases kn_conv_cases = {check_conv, 2 * KN_COUNT_OF(layers)};
