/* Verification of the ops, in both families. */
#include "runtime/verify_rig.h"

#include "support/fake.h"
#include "support/models.h"
#include "support/programs.h"
#include "svm/predict/predictor.h"

static kiln_status run_op(const rig *on, kiln_queue *own_queue, size_t op)
{
    const kiln_tensor in = kiln_tensor_dense(on->in, KILN_F32, 2, (int64_t[]){16, 16});
    const kiln_tensor out = kiln_tensor_dense(on->out, KILN_F32, 2, in.shape);
    const kiln_tensor row = kiln_tensor_dense(on->out, KILN_F32, 1, in.shape);
    const kiln_tensor counts = kiln_tensor_dense(on->out, KILN_I64, 1, in.shape);
    const kiln_tensor summary = kiln_tensor_dense(on->out, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH});
    const kiln_tensor picture = kiln_tensor_dense(on->in, KILN_F32, 4, (int64_t[]){1, 2, 8, 8});
    const kiln_tensor filters = kiln_tensor_dense(on->in, KILN_F32, 4, (int64_t[]){3, 2, 3, 3});
    const kiln_tensor features = kiln_tensor_dense(on->out, KILN_F32, 4, (int64_t[]){1, 3, 6, 6});
    kiln_tensor transposed = in;
    transposed.strides[0] = 1;
    transposed.strides[1] = 16;
    kiln_reduce_params columns = KILN_REDUCE_PARAMS_INIT;
    columns.axes = (int[]){0};
    columns.axis_count = 1;
    switch (op) {
    case 0:
        return kiln_elementwise(own_queue, &out, &in, &transposed, KILN_OP_DIV);
    case 1:
        return kiln_convert(own_queue, &out, &transposed);
    case 2:
        return kiln_reduce(own_queue, &row, &in, KILN_REDUCE_SUM, &columns);
    case 3:
        return kiln_softmax(own_queue, &out, &in, 1, 0);
    case 4:
        return kiln_histogram(own_queue, &counts, &in, NULL);
    case 5:
        return kiln_stats(own_queue, &summary, &in, NULL);
    case 6:
        return kiln_matmul(own_queue, &out, &in, &transposed, NULL);
    case 7:
        return kiln_conv2d(own_queue, &features, &picture, &filters, NULL, NULL);
    default:
        break;
    }
    kiln_conv_plan *plan = NULL;
    KILN_TRY(kiln_conv_plan_create(own_queue, &plan, &picture, &filters, NULL, NULL));
    kiln_status status = kiln_conv_plan_run(own_queue, plan, &features, &picture, NULL);
    kiln_conv_plan_destroy(&plan);
    return status;
}

static kiln_status predict(const rig *on, kiln_svm_predictor *predictor, bool from_tensor)
{
    static const float rows[3][2] = {{0.5f, 0}, {-1, 0.25f}, {0, 2}};
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, rows, 3, 2);
    const kiln_tensor in = kiln_tensor_dense(on->in, KILN_F32, 2, (int64_t[]){3, 2});
    const kiln_tensor out = kiln_tensor_dense(on->out, KILN_F32, 1, in.shape);
    double labels[3];
    return from_tensor ? kiln_svm_predict_tensor(predictor, &out, NULL, &in)
                       : kiln_svm_predict(predictor, labels, NULL, &data);
}

static void check_prediction(const rig *on, bool from_tensor)
{
    kiln_svm_model *model = parsed_model("svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0.1\n"
                                         "label 1 2\nnr_sv 1 1\nSV\n1 1:1\n-1 2:1\n");
    kiln_queue *own_queue = NULL;
    kiln_svm_predictor *predictor = NULL;
    assert_ok(kiln_queue_create(on->context, &own_queue));
    assert_ok(kiln_svm_predictor_create(own_queue, &predictor, model, NULL));
    uint64_t before = counters_of(on->context).verified;
    assert_ok(predict(on, predictor, from_tensor));
    assert_int_equal(counters_of(on->context).verified, before + 1);
    if (fake) {
        scribble_on(predictor->sums);
        kiln_status status = predict(on, predictor, from_tensor);
        scribble_on(NULL);
        assert_fails(status, KILN_ERR_MISMATCH, "svm predict: decisions[1, 0]");
    }
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
}

static void check_family(kiln_family family)
{
    static const char *const messages[] = {"div: out (f32 [16, 16]) has 785.06665 at index 2",
                                           "convert: out",
                                           "reduce sum: out",
                                           "softmax: out",
                                           "histogram: counts (i64 [16]) has 4919131752989213764 at index 1",
                                           "stats: summary",
                                           "matmul: out",
                                           "conv2d: out",
                                           "conv2d: out"};
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.verify_every = 1;
    params.family = family;
    rig on;
    open_rig(&on, &params);
    for (size_t op = 0; op < KN_COUNT_OF(messages); op++)
        assert_ok(run_op(&on, on.queue, op));
    assert_int_equal(counters_of(on.context).verified, KN_COUNT_OF(messages));
    assert_int_equal(counters_of(on.context).verifications_skipped, 0);
    for (size_t op = 0; fake && op < KN_COUNT_OF(messages); op++) {
        kiln_queue *own_queue = NULL;
        assert_ok(kiln_queue_create(on.context, &own_queue));
        scribble_on(on.out);
        kiln_status status = run_op(&on, own_queue, op);
        scribble_on(NULL);
        assert_fails(status, KILN_ERR_MISMATCH, messages[op]);
        assert_fails(kiln_finish(own_queue), KILN_ERR_MISMATCH, messages[op]);
    }
    check_prediction(&on, false);
    check_prediction(&on, true);
    kiln_close(&on.context);
    skip_without_pocl();
}

static void a_wrong_result_of_each_op_is_caught_in_the_cpu_family(void **state)
{
    (void)state;
    check_family(KILN_FAMILY_CPU);
}

static void a_wrong_result_of_each_op_is_caught_in_the_gpu_family(void **state)
{
    (void)state;
    check_family(KILN_FAMILY_GPU);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(a_wrong_result_of_each_op_is_caught_in_the_cpu_family),
    cmocka_unit_test(a_wrong_result_of_each_op_is_caught_in_the_gpu_family),
};
TEST_LIST(op_tests, tests)
