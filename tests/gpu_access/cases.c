/* Runs small cases of each op and of the SVM, in f32 and in the gpu family, as an imitated GPU would be given them:
 *
 *     access_cases desktop|mali [PREFIX...]
 *
 * It prints each case's name before its work. Those of a PREFIX run, or else all that are meant for that GPU. */
#include "runtime/core/context.h"

#include "base/arith.h"

#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                \
    do {                                                           \
        if ((call) != KILN_OK) {                                   \
            fprintf(stderr, "%s: %s\n", #call, kiln_last_error()); \
            exit(EXIT_FAILURE);                                    \
        }                                                          \
    } while (0)

extern const kiln_source planted_cl;

enum {
    BUFFERS = 3, /* Two inputs, and an output. */
    ELEMENTS = 1 << 21,
    COMPUTE_UNITS = 32,
    FILLING_GROUPS = 256,
    MALI_GROUP = 64, /* A Mali allows no more to a kernel that needs many registers. */
    MOST_ROWS = 256,
    MOST_CLASSES = 3,
    SOLVER_ITERATIONS = 2
};

static kiln_context *context;
static kiln_queue *queue;
static kiln_buffer *buffers[BUFFERS];
static float values[ELEMENTS];

typedef struct test_case {
    const char *name;
    void (*run)(const int64_t *numbers);
    int64_t numbers[7]; /* Each run function says what they mean. */
    bool on_mali_too;
} test_case;

static kiln_tensor matrix(int buffer, int64_t rows, int64_t columns, bool is_transposed)
{
    kiln_tensor tensor = kiln_tensor_dense(buffers[buffer], KILN_F32, 2, (int64_t[]){rows, columns});
    if (is_transposed) {
        tensor.strides[0] = 1;
        tensor.strides[1] = rows;
    }
    return tensor;
}

static kiln_tensor rows_of(int buffer, int64_t columns)
{
    return matrix(buffer, ELEMENTS / columns, columns, false);
}

/* The columns; whether the second input has all rows, and all columns; and whether it is transposed. */
static void run_max(const int64_t *numbers)
{
    const kiln_tensor out = rows_of(2, numbers[0]);
    const kiln_tensor a = rows_of(0, numbers[0]);
    const kiln_tensor b = matrix(1, numbers[1] ? a.shape[0] : 1, numbers[2] ? a.shape[1] : 1, numbers[3]);
    CHECK(kiln_elementwise(queue, &out, &a, &b, KILN_OP_MAX));
}

/* The type of the result. */
static void run_convert(const int64_t *numbers)
{
    const kiln_tensor in = rows_of(0, ELEMENTS);
    const kiln_tensor out = kiln_tensor_dense(buffers[2], (kiln_type)numbers[0], in.rank, in.shape);
    CHECK(kiln_convert(queue, &out, &in));
}

/* The columns, the axis and the reduction. */
static void run_reduce(const int64_t *numbers)
{
    const kiln_tensor in = rows_of(0, numbers[0]);
    const int axis = (int)numbers[1];
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axis_count = 1;
    params.axes = &axis;
    kiln_tensor out;
    CHECK(kiln_reduce_check(NULL, &out, &in, (kiln_reduction)numbers[2], &params));
    out.buffer = buffers[2];
    CHECK(kiln_reduce(queue, &out, &in, (kiln_reduction)numbers[2], &params));
}

/* The columns, the axis, and whether it is the gradient. */
static void run_softmax(const int64_t *numbers)
{
    const kiln_tensor out = rows_of(2, numbers[0]);
    const kiln_tensor in = rows_of(0, numbers[0]);
    const kiln_tensor gradient = rows_of(1, numbers[0]);
    int axis = (int)numbers[1];
    CHECK(numbers[2] ? kiln_softmax_gradient(queue, &out, &in, &gradient, axis, 0)
                     : kiln_softmax(queue, &out, &in, axis, 0));
}

/* The bins. */
static void run_histogram(const int64_t *numbers)
{
    const kiln_tensor counts = kiln_tensor_dense(buffers[2], KILN_I64, 1, numbers);
    const kiln_tensor in = rows_of(0, ELEMENTS);
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.range = KILN_HISTOGRAM_RANGE_GIVEN;
    params.low = 0;
    params.high = 1;
    CHECK(kiln_histogram(queue, &counts, &in, &params));
}

/* The bins and the elements. */
static void run_stats(const int64_t *numbers)
{
    const kiln_tensor summary = kiln_tensor_dense(buffers[2], KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH});
    const kiln_tensor in = matrix(0, 1, numbers[1], false);
    kiln_tensor counts = kiln_tensor_dense(buffers[2], KILN_I64, 1, numbers);
    counts.offset = KILN_SUMMARY_LENGTH;
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    params.counts = &counts;
    CHECK(kiln_stats(queue, &summary, &in, &params));
}

/* The rows, the depth and the columns, and whether each input is transposed. */
static void run_matmul(const int64_t *numbers)
{
    const kiln_tensor out = matrix(2, numbers[0], numbers[2], false);
    const kiln_tensor a = matrix(0, numbers[0], numbers[1], numbers[3]);
    const kiln_tensor b = matrix(1, numbers[1], numbers[2], numbers[4]);
    CHECK(kiln_matmul(queue, &out, &a, &b, NULL));
}

/* The algorithm, whether channels come last, the channels in and out, the filter's side, and the groups. */
static void run_conv(const int64_t *numbers)
{
    const int64_t side = 32;
    int64_t shape[] = {4, side, side, side};
    shape[numbers[1] ? 3 : 1] = numbers[2];
    const kiln_tensor in = kiln_tensor_dense(buffers[0], KILN_F32, 4, shape);
    shape[numbers[1] ? 3 : 1] = numbers[3];
    const kiln_tensor out = kiln_tensor_dense(buffers[2], KILN_F32, 4, shape);
    const kiln_tensor filters = kiln_tensor_dense(
        buffers[1], KILN_F32, 4, (int64_t[]){numbers[3], numbers[2] / numbers[5], numbers[4], numbers[4]});
    kiln_conv_params params = KILN_CONV_PARAMS_INIT;
    params.algo = (kiln_conv_algo)numbers[0];
    params.layout = numbers[1] ? KILN_CONV_NHWC : KILN_CONV_NCHW;
    params.groups = numbers[5];
    for (int edge = 0; edge < 4; edge++)
        params.pad[edge] = numbers[4] / 2;
    CHECK(kiln_conv2d(queue, &out, &in, &filters, NULL, &params));
}

/* The SVM's numbers are the rows, the features, the entries of a row, and the classes. */
static kiln_svm_data svm_rows(const int64_t *numbers)
{
    static uint64_t starts[MOST_ROWS + 1];
    static int32_t indices[ELEMENTS];
    size_t rows = (size_t)numbers[0];
    size_t features = (size_t)numbers[1];
    size_t entries = (size_t)numbers[2];
    if (entries == features)
        return kiln_svm_dense(KILN_F32, values, rows, features);
    size_t range = features / entries;
    for (size_t i = 0; i < rows * entries; i++) {
        starts[i / entries + 1] = i + 1;
        indices[i] = (int32_t)(i % entries * range + (size_t)(values[ELEMENTS - 1 - i] * (float)range));
    }
    return kiln_svm_sparse(KILN_F32, values, indices, starts, rows, features);
}

/* With 0 classes it is a regression, whose one block of points takes half the work of two. */
static void run_training(const int64_t *numbers)
{
    const kiln_svm_data data = svm_rows(numbers);
    double labels[MOST_ROWS];
    for (int64_t row = 0; row < MOST_ROWS; row++)
        labels[row] = numbers[3] ? (double)(row % numbers[3]) : (double)values[row];
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = numbers[3] ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
    params.gamma = 1 / (double)numbers[2];
    params.max_iterations = SOLVER_ITERATIONS;
    params.keep_unconverged = true;
    kiln_svm_model *model = NULL;
    CHECK(kiln_svm_train(queue, &model, &data, labels, &params));
    kiln_svm_model_destroy(&model);
}

/* Every row is a support vector. The fifth number is that of the samples, or 0 for the probabilities of as many
 * as there are rows, which are then on the device. */
static void run_prediction(const int64_t *numbers)
{
    const kiln_svm_data data = svm_rows(numbers);
    static double coefficients[MOST_ROWS * MOST_CLASSES];
    for (size_t i = 0; i < KN_COUNT_OF(coefficients); i++)
        coefficients[i] = (double)values[i] - 0.5;
    uint64_t class_size = data.rows / (uint64_t)numbers[3];
    const uint64_t class_sizes[MOST_CLASSES] = {class_size, class_size, class_size};
    const int32_t classes[MOST_CLASSES] = {0, 1, 2};
    kiln_svm_arrays arrays = KILN_SVM_ARRAYS_INIT;
    arrays.gamma = 1 / (double)numbers[2];
    arrays.classes = (size_t)numbers[3];
    arrays.labels = classes;
    arrays.class_sizes = class_sizes;
    arrays.vectors = &data;
    arrays.coefficients = arrays.rho = arrays.probability_a = arrays.probability_b = coefficients;
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    CHECK(kiln_svm_model_create(&model, &arrays, NULL));
    CHECK(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    const kiln_tensor samples = matrix(0, numbers[0], numbers[1], false);
    const kiln_tensor probabilities = matrix(2, numbers[0], numbers[3], false);
    kiln_tensor labels = kiln_tensor_dense(buffers[2], KILN_F32, 1, numbers);
    labels.offset = ELEMENTS / 2;
    double predictions[MOST_ROWS];
    kiln_svm_data few = data;
    few.rows = (uint64_t)numbers[4];
    CHECK(few.rows ? kiln_svm_predict(predictor, predictions, NULL, &few)
                   : kiln_svm_predict_tensor_probabilities(predictor, &labels, &probabilities, &samples));
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
}

static void run_planted(const int64_t *numbers)
{
    (void)numbers;
    kiln_program *program = NULL;
    CHECK(kiln_program_get(context, &program, &planted_cl, NULL));
    const kiln_arg data = kiln_arg_buffer(buffers[2]);
    for (size_t i = 0; i < kiln_program_kernel_count(program); i++)
        CHECK(kiln_launch(queue, kiln_program_kernel_at(program, i), kiln_range_groups(1, 64), &data, 1));
    kiln_program_release(&program);
}

static const test_case cases[] = {
    {"planted", run_planted, {0}, true},
    {"max", run_max, {1024, 1, 1, 0}, true},
    {"max-row", run_max, {1024, 0, 1, 0}, false},
    {"max-short-row", run_max, {3, 0, 1, 0}, false},
    {"max-column", run_max, {1024, 1, 0, 0}, false},
    {"max-transposed", run_max, {1024, 1, 1, 1}, true},
    {"convert-f16", run_convert, {KILN_F16}, false},
    {"sum", run_reduce, {ELEMENTS, 1, KILN_REDUCE_SUM}, true},
    {"sum-rows", run_reduce, {4096, 1, KILN_REDUCE_SUM}, false},
    {"sum-short-rows", run_reduce, {16, 1, KILN_REDUCE_SUM}, false},
    {"sum-tiny-rows", run_reduce, {10, 1, KILN_REDUCE_SUM}, false},
    {"sum-columns", run_reduce, {1024, 0, KILN_REDUCE_SUM}, false},
    {"sum-few-columns", run_reduce, {3, 0, KILN_REDUCE_SUM}, false},
    {"argmax-rows", run_reduce, {4096, 1, KILN_REDUCE_ARGMAX}, false},
    {"softmax", run_softmax, {4096, 1, 0}, true},
    {"softmax-short", run_softmax, {16, 1, 0}, false},
    {"softmax-long", run_softmax, {131072, 1, 0}, false},
    {"softmax-columns", run_softmax, {4096, 0, 0}, false},
    {"softmax-gradient", run_softmax, {4096, 1, 1}, false},
    {"histogram", run_histogram, {256}, true},
    {"stats", run_stats, {20, ELEMENTS}, true},
    {"stats-small", run_stats, {20, 2048}, false},
    {"matmul", run_matmul, {1024, 16, 1024, 0, 0}, true},
    {"matmul-transposed", run_matmul, {256, 16, 256, 1, 1}, true},
    {"matmul-vector", run_matmul, {1024, 1024, 1, 0, 0}, true},
    {"matmul-row", run_matmul, {1, 1024, 1024, 0, 0}, true},
    {"matmul-deep", run_matmul, {4, 65536, 4, 0, 0}, false},
    {"conv-implicit", run_conv, {KILN_CONV_IMPLICIT_GEMM, 0, 2, 32, 3, 1}, true},
    {"conv-implicit-nhwc", run_conv, {KILN_CONV_IMPLICIT_GEMM, 1, 4, 32, 3, 1}, true},
    {"conv-1x1", run_conv, {KILN_CONV_AUTO, 0, 16, 32, 1, 1}, false},
    {"conv-im2col", run_conv, {KILN_CONV_IM2COL, 0, 2, 32, 3, 1}, false},
    {"conv-winograd", run_conv, {KILN_CONV_WINOGRAD, 0, 8, 32, 3, 1}, false},
    {"conv-direct", run_conv, {KILN_CONV_DIRECT, 0, 2, 16, 3, 1}, false},
    {"conv-depthwise", run_conv, {KILN_CONV_DIRECT, 0, 32, 32, 3, 32}, false},
    {"conv-depthwise-nhwc", run_conv, {KILN_CONV_DIRECT, 1, 32, 32, 3, 32}, false},
    {"svm-train-narrow", run_training, {128, 8, 8, 2}, true},
    {"svm-train-dense", run_training, {64, 33, 33, 0}, false},
    {"svm-predict-narrow", run_prediction, {96, 8, 8, 3, 0}, true},
    {"svm-predict-dense-thin", run_prediction, {64, 33, 33, 2, 4}, true},
    {"svm-predict-sparse", run_prediction, {64, 4000, 8, 2, 64}, true},
    {"svm-predict-sparse-thin", run_prediction, {64, 4000, 8, 2, 2}, false},
};

static void open_as(bool is_mali)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = KILN_ISOLATION_OFF;
    params.family = KILN_FAMILY_GPU;
    CHECK(kiln_open(&context, &params));
    queue = kiln_default_queue(context);
    context->device.info.kind = KILN_DEVICE_DISCRETE_GPU;
    context->device.info.has_double = false;
    context->device.info.has_dedicated_local_memory = !is_mali;
    context->device.info.compute_units = COMPUTE_UNITS;
    context->hints.group_size = is_mali ? MALI_GROUP : context->hints.group_size;
    context->hints.filling_groups = FILLING_GROUPS;
    context->hints.slice_elements = 1 << 30;
    context->hints.slice_products = UINT64_C(1) << 40;
    uint32_t state = 1;
    for (size_t i = 0; i < ELEMENTS; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (float)(state >> 8) * 0x1p-24f;
    }
    for (size_t i = 0; i < BUFFERS; i++) {
        CHECK(kiln_buffer_create(context, &buffers[i], sizeof values, NULL));
        CHECK(kiln_write(queue, buffers[i], 0, values, sizeof values));
    }
}

int main(int argc, char **argv)
{
    bool is_mali = argc > 1 && strcmp(argv[1], "mali") == 0;
    open_as(is_mali);
    for (const test_case *each = cases; each < cases + KN_COUNT_OF(cases); each++) {
        bool is_wanted = argc <= 2 && (each->on_mali_too || !is_mali);
        for (int i = 2; i < argc; i++)
            is_wanted = is_wanted || strncmp(each->name, argv[i], strlen(argv[i])) == 0;
        if (!is_wanted)
            continue;
        /* Oclgrind then runs only a launch's first and last groups, so an op can have a real size. The SVM needs its
         * results. */
        setenv("OCLGRIND_QUICK", strncmp(each->name, "svm", 3) == 0 ? "0" : "1", 1);
        printf("%s\n", each->name);
        fflush(stdout);
        each->run(each->numbers);
        CHECK(kiln_finish(queue));
    }
    kiln_close(&context);
    return EXIT_SUCCESS;
}
