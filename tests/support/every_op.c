/* An application that runs every op and the SVM, through the shared library alone:
 *
 *     every_op SEED [small]
 *
 * The seed sets the shapes. Unless they are to be small, and all f32, there is every type and every kind of SVM, and
 * some give grids of more than 65536 items, for which PoCL has other code. It prints how its programs came. */
#include <kiln/kiln.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                       \
    do {                                                  \
        if ((call) != KILN_OK) {                          \
            printf("%s: %s\n", #call, kiln_last_error()); \
            exit(EXIT_FAILURE);                           \
        }                                                 \
    } while (0)

enum {
    MOST_VALUES = 1 << 19,
    MOST_SAMPLES = 1000,
    CLASSES = 3
};

static kiln_context *context;
static kiln_queue *queue;
static float values[MOST_VALUES];
static double classes[MOST_SAMPLES];

static kiln_tensor matrix(kiln_type type, int64_t rows, int64_t columns)
{
    kiln_tensor tensor;
    CHECK(kiln_tensor_create(context, &tensor, type, 2, (int64_t[]){rows, columns}, values));
    return tensor;
}

static kiln_tensor transposed(kiln_tensor tensor)
{
    kiln_tensor view = tensor;
    for (int axis = 0; axis < 2; axis++) {
        view.shape[axis] = tensor.shape[1 - axis];
        view.strides[axis] = tensor.strides[1 - axis];
    }
    return view;
}

static void run_reductions(const kiln_tensor *in)
{
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axis_count = 1;
    for (int i = 0; i < 10; i++) {
        kiln_reduction op = (kiln_reduction)(KILN_REDUCE_MAX + i / 2);
        params.axes = (int[]){i % 2};
        kiln_tensor out;
        CHECK(kiln_reduce_check(NULL, &out, in, op, &params));
        CHECK(kiln_tensor_create(context, &out, out.type, out.rank, out.shape, NULL));
        CHECK(kiln_reduce(queue, &out, in, op, &params));
        kiln_buffer_destroy(&out.buffer);
    }
}

static void record(const kiln_tensor *in)
{
    kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
    params.outputs = 0;
    kiln_recorder *recorder = NULL;
    CHECK(kiln_recorder_create(queue, &recorder, NULL, &params));
    CHECK(kiln_recorder_watch(recorder, "row", KILN_ROLE_PARAMETERS, in));
    CHECK(kiln_recorder_report(recorder, 0, NULL));
    CHECK(kiln_recorder_flush(recorder));
    kiln_recorder_destroy(&recorder);
}

static void run_ops(kiln_type type, int64_t rows, int64_t columns)
{
    kiln_tensor floats = matrix(KILN_F32, rows, columns);
    kiln_tensor in = matrix(type, rows, columns);
    kiln_tensor out = matrix(type, rows, columns);
    CHECK(kiln_convert(queue, &in, &floats));
    const kiln_tensor others[] = {in, matrix(type, 1, columns), matrix(type, 1, 1),
                                  transposed(matrix(type, columns, rows))};
    kiln_tensor counts;
    kiln_tensor summary;
    CHECK(kiln_tensor_create(context, &summary, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH}, NULL));
    CHECK(kiln_tensor_create(context, &counts, KILN_I64, 1, &columns, NULL));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        CHECK(kiln_elementwise(queue, &out, &in, &others[i], (kiln_elementwise_op)(KILN_OP_MAX + i)));
        CHECK(kiln_histogram(queue, &counts, &others[i], NULL));
        CHECK(kiln_stats(queue, &summary, &others[i], NULL));
    }
    record(&others[1]);
    run_reductions(&in);
    for (int i = 0; i < 4 && type >= KILN_F16; i++) {
        CHECK(kiln_softmax(queue, &out, &in, i % 2, i < 2 ? 0 : KILN_SOFTMAX_LOG));
        CHECK(kiln_softmax_gradient(queue, &out, &out, &in, i % 2, i < 2 ? 0 : KILN_SOFTMAX_LOG));
    }
    if (type == KILN_U8)
        CHECK(kiln_elementwise_quantized(queue, &(kiln_quantized){out, 1, 0}, &(kiln_quantized){in, 2, 9},
                                         &(kiln_quantized){others[1], 3, 0}, KILN_OP_MIN));
    kiln_tensor product = matrix(KILN_F32, rows, 3);
    kiln_tensor factor = matrix(KILN_F32, columns, 3);
    CHECK(kiln_matmul(queue, &product, &floats, &factor, NULL));
    CHECK(kiln_finish(queue));
}

/* Of `channels` in each group, and as many out. */
static void run_convolutions(kiln_type type, int64_t side, int64_t groups, int64_t channels)
{
    int64_t all = groups * channels;
    kiln_tensor filters;
    kiln_tensor bias;
    CHECK(kiln_tensor_create(context, &filters, type, 4, (int64_t[]){all, channels, 3, 3}, values));
    CHECK(kiln_tensor_create(context, &bias, type, 1, &all, values));
    kiln_conv_params params = KILN_CONV_PARAMS_INIT;
    params.groups = groups;
    params.pad[0] = params.pad[1] = 2;
    for (int i = 0; i < 8; i++) {
        params.layout = i % 2 ? KILN_CONV_NHWC : KILN_CONV_NCHW;
        params.algo = (kiln_conv_algo)(KILN_CONV_DIRECT + i / 2);
        const int64_t shape[] = {1, i % 2 ? side : all, side, i % 2 ? all : side};
        kiln_tensor in;
        kiln_tensor out;
        CHECK(kiln_tensor_create(context, &in, type, 4, shape, values));
        CHECK(kiln_tensor_create(context, &out, type, 4, shape, NULL));
        CHECK(kiln_conv2d(queue, &out, &in, &filters, &bias, &params));
        kiln_buffer_destroy(&in.buffer);
        kiln_buffer_destroy(&out.buffer);
    }
    CHECK(kiln_finish(queue));
}

static void predict_on_device(kiln_svm_predictor *predictor, const kiln_svm_model_info *info, const kiln_svm_data *data)
{
    int64_t rows = (int64_t)data->rows;
    kiln_tensor samples = matrix(KILN_F32, rows, (int64_t)data->columns);
    kiln_tensor decisions = matrix(KILN_F32, rows, (int64_t)info->pairs);
    kiln_tensor probabilities = matrix(KILN_F32, rows, (int64_t)info->classes);
    kiln_tensor labels;
    CHECK(
        kiln_tensor_create(context, &labels, kiln_svm_is_classifier(info->type) ? KILN_I32 : KILN_F32, 1, &rows, NULL));
    CHECK(kiln_svm_predict_tensor(predictor, &labels, &decisions, &samples));
    if (info->has_probabilities)
        CHECK(kiln_svm_predict_tensor_probabilities(predictor, &labels, &probabilities, &samples));
    CHECK(kiln_finish(queue));
}

static void train_and_predict(const kiln_svm_data *data, const kiln_svm_params *params)
{
    static double labels[MOST_SAMPLES];
    static double outputs[CLASSES * MOST_SAMPLES];
    kiln_svm_predictor_params predicting = KILN_SVM_PREDICTOR_PARAMS_INIT;
    predicting.precision = params->precision;
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    CHECK(kiln_svm_train(queue, &model, data, classes, params));
    CHECK(kiln_svm_predictor_create(queue, &predictor, model, &predicting));
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    kiln_svm_data one_row = *data;
    one_row.rows = 1;
    CHECK(kiln_svm_predict(predictor, labels, outputs, data));
    CHECK(kiln_svm_predict(predictor, labels, NULL, &one_row));
    if (info->has_probabilities)
        CHECK(kiln_svm_predict_probabilities(predictor, labels, outputs, data));
    if (!data->indices)
        predict_on_device(predictor, info, data);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
}

/* Three values a row, scattered over the columns. */
static kiln_svm_data sparse_samples(size_t rows, size_t columns)
{
    static uint64_t starts[MOST_SAMPLES + 1];
    static int32_t indices[3 * MOST_SAMPLES];
    for (size_t i = 0; i < 3 * rows; i++) {
        starts[i / 3 + 1] = i + 1;
        indices[i] = (int32_t)(i % 3 * (columns / 3) + i * 7919 % (columns / 3));
    }
    return kiln_svm_sparse(KILN_F32, values, indices, starts, rows, columns);
}

/* The solver picks its kernels by the samples' width and sparsity. */
static void run_every_svm(size_t rows, kiln_svm_precision precision)
{
    const kiln_svm_data sets[] = {kiln_svm_dense(KILN_F32, values, rows, 3),
                                  kiln_svm_dense(KILN_F32, values, rows, 300), sparse_samples(rows, 30000)};
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.precision = precision;
    params.keep_unconverged = true;
    params.tolerance = 0.1;
    for (size_t i = 0; i < 15; i++) {
        params.type = (kiln_svm_type)(i % 5);
        params.kernel = (kiln_svm_kernel)(i % 4);
        params.probability = i < 5;
        train_and_predict(&sets[i % 3], &params);
    }
    params.kernel = KILN_SVM_PRECOMPUTED;
    const kiln_svm_data square = kiln_svm_dense(KILN_F32, values, 40, 40);
    train_and_predict(&square, &params);

    params.type = KILN_SVM_C_SVC;
    params.kernel = KILN_SVM_RBF;
    params.cache_bytes = 1;
    kiln_svm_score scores[2];
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.c = (double[]){1, 2};
    grid.c_count = 2;
    CHECK(kiln_svm_cross_validate(queue, scores, NULL, &sets[1], classes, 2, &params));
    CHECK(kiln_svm_search(queue, scores, &sets[0], classes, &grid, &params));
}

int main(int argc, char **argv)
{
    int64_t seed = argc > 1 ? strtol(argv[1], NULL, 10) % 50 : 0;
    for (uint32_t i = 0; i < MOST_VALUES; i++)
        values[i] = (float)(i * 2654435761u >> 22) / 256;
    for (size_t i = 0; i < MOST_SAMPLES; i++)
        classes[i] = (double)(i % CLASSES);
    CHECK(kiln_open(&context, NULL));
    queue = kiln_default_queue(context);
    run_ops(KILN_F32, 3 + seed, 5 + 7 * seed);
    run_convolutions(KILN_F32, 3 + seed % 9, 1, 2 + seed % 7);
    const kiln_svm_data samples = kiln_svm_dense(KILN_F32, values, 30 + (size_t)seed, 2 + (size_t)seed);
    train_and_predict(&samples, &(kiln_svm_params)KILN_SVM_PARAMS_INIT);
    if (argc < 3) {
        for (kiln_type type = KILN_U8; type <= (kiln_context_device(context)->has_double ? KILN_F64 : KILN_F32);
             type++) {
            run_ops(type, 70001 + seed, 3);
            run_ops(type, 2, 100003 + seed);
            run_ops(type, 100 + seed, 300 - seed);
        }
        for (kiln_type type = KILN_F16; type <= KILN_F32; type++) {
            run_convolutions(type, 90 + seed, 1, 20);
            run_convolutions(type, 90 + seed, 20, 1);
            run_convolutions(type, 4, 3, 1 + seed);
        }
        run_every_svm(100 + (size_t)seed, KILN_SVM_PRECISION_AUTO);
        run_every_svm(700 + (size_t)seed, KILN_SVM_PRECISION_FLOAT_PAIRS);
    }
    kiln_counters counters = KILN_COUNTERS_INIT;
    CHECK(kiln_context_counters(context, &counters));
    printf("compiled %" PRIu64 " spirv %" PRIu64 " loaded %" PRIu64 "\n", counters.programs_compiled,
           counters.programs_from_spirv, counters.programs_loaded);
    kiln_close(&context);
    return EXIT_SUCCESS;
}
