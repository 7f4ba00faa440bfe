/* An application that runs every op and the SVM, through the shared library alone:
 *
 *     every_op SEED [small]
 *
 * The seed sets the shapes. Unless they are to be small, and all f32, there is every type, and some give grids of more
 * than 65536 items, for which PoCL has other code. It prints how its programs came. */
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
    MOST_VALUES = 1 << 19
};

static kiln_context *context;
static kiln_queue *queue;
static float values[MOST_VALUES];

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

static void run_ops(kiln_type type, int64_t rows, int64_t columns)
{
    kiln_tensor floats = matrix(KILN_F32, rows, columns);
    kiln_tensor in = matrix(type, rows, columns);
    kiln_tensor out = matrix(type, rows, columns);
    CHECK(kiln_convert(queue, &in, &floats));
    const kiln_tensor others[] = {in, matrix(type, 1, columns), matrix(type, 1, 1),
                                  transposed(matrix(type, columns, rows))};
    kiln_tensor counts;
    CHECK(kiln_tensor_create(context, &counts, KILN_I64, 1, &columns, NULL));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        CHECK(kiln_elementwise(queue, &out, &in, &others[i], (kiln_elementwise_op)(KILN_OP_MAX + i)));
        CHECK(kiln_histogram(queue, &counts, &others[i], NULL));
    }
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

static void run_svm(size_t rows, size_t features, kiln_svm_precision precision)
{
    double *labels = calloc(rows, sizeof *labels);
    for (size_t i = 0; labels && i < rows; i++)
        labels[i] = (double)(i % 3);
    kiln_svm_data data = kiln_svm_dense(KILN_F32, values, rows, features);
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.precision = precision;
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    CHECK(kiln_svm_train(queue, &model, &data, labels, &params));
    CHECK(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    CHECK(kiln_svm_predict(predictor, labels, NULL, &data));
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    free(labels);
}

int main(int argc, char **argv)
{
    int64_t seed = argc > 1 ? strtol(argv[1], NULL, 10) % 50 : 0;
    for (uint32_t i = 0; i < MOST_VALUES; i++)
        values[i] = (float)(i * 2654435761u >> 22) / 256;
    CHECK(kiln_open(&context, NULL));
    queue = kiln_default_queue(context);
    run_ops(KILN_F32, 3 + seed, 5 + 7 * seed);
    run_svm(30 + (size_t)seed, 2 + (size_t)seed, KILN_SVM_PRECISION_AUTO);
    if (argc < 3) {
        for (kiln_type type = KILN_U8; type <= (kiln_context_device(context)->has_double ? KILN_F64 : KILN_F32);
             type++) {
            run_ops(type, 70001 + seed, 3);
            run_ops(type, 2, 100003 + seed);
            run_ops(type, 100 + seed, 300 - seed);
        }
        run_svm(700 + (size_t)seed, 9, KILN_SVM_PRECISION_FLOAT_PAIRS);
    }
    kiln_counters counters = KILN_COUNTERS_INIT;
    CHECK(kiln_context_counters(context, &counters));
    printf("compiled %" PRIu64 " spirv %" PRIu64 " loaded %" PRIu64 "\n", counters.programs_compiled,
           counters.programs_from_spirv, counters.programs_loaded);
    kiln_close(&context);
    return EXIT_SUCCESS;
}
