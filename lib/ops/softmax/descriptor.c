/* The descriptor of softmax and its gradient, with their self-test. A check's `op` holds the flags. */
#include "ops/common/op.h"
#include "ops/softmax/reference.h"

static kiln_status expect_rows(kn_case *test, kn_array *out, const kn_array *in, const void *dy, int axis)
{
    kn_expected *expected = NULL;
    KILN_TRY(KN_CASE_NEW(test, expected, out->count));
    KILN_TRY(kn_array_download(test, out));
    kn_softmax_reference(expected, &in->tensor, in->values, dy, axis, (unsigned)test->op);
    for (size_t i = 0; i < out->count; i++)
        kn_expect_element(test, "element", out, i, expected[i]);
    return KILN_OK;
}

/* The inputs are so large that their own exponentials would overflow a float. */
static kiln_status check_softmax(kn_case *test)
{
    int axis = 0;
    kn_array in;
    kn_array out;
    KILN_TRY(kn_array_rows(test, &in, &axis, 84, 100));
    if (in.tensor.shape[1 - axis] > 30) /* Most rows then stay finite. */
        kn_array_add_specials(test, &in);
    KILN_TRY(kn_array_upload(test, &in));
    KILN_TRY(kn_array_output(test, &out, test->type, 2, in.tensor.shape));
    KILN_TRY(kiln_softmax(test->queue, &out.tensor, &in.tensor, axis, (unsigned)test->op));
    return expect_rows(test, &out, &in, NULL, axis);
}

static kiln_status check_gradient(kn_case *test)
{
    int axis = 0;
    kn_array y;
    kn_array dy;
    kn_array dx;
    KILN_TRY(kn_array_rows(test, &dy, &axis, -1, 3));
    KILN_TRY(kn_array_upload(test, &dy));
    double mean = 1 / (double)dy.tensor.shape[axis];
    KILN_TRY(kn_array_input(test, &y, test->type, 2, dy.tensor.shape, test->op ? log(mean) - 2 : 0,
                            test->op ? log(mean) + 1 : 2 * mean));
    KILN_TRY(kn_array_output(test, &dx, test->type, 2, dy.tensor.shape));
    KILN_TRY(kiln_softmax_gradient(test->queue, &dx.tensor, &y.tensor, &dy.tensor, axis, (unsigned)test->op));
    return expect_rows(test, &dx, &y, dy.values, axis);
}

#define FLOATS (KN_TYPE_BIT(KILN_F16) | KN_TYPE_BIT(KILN_F32) | KN_TYPE_BIT(KILN_F64))

static const kn_selftest_check checks[] = {
    {"softmax", check_softmax, KN_ROW_CASES, 0, FLOATS},
    {"softmax-gradient", check_gradient, KN_ROW_CASES, 0, FLOATS},
    {"log-softmax", check_softmax, KN_ROW_CASES, KILN_SOFTMAX_LOG, FLOATS},
    {"log-softmax-gradient", check_gradient, KN_ROW_CASES, KILN_SOFTMAX_LOG, FLOATS}};

extern const kn_builtin kn_softmax_program;
static const kn_op_program program = {.op = "softmax", .builtin = &kn_softmax_program};

const kn_op kn_softmax_op = {&program, 1, checks, KN_COUNT_OF(checks), {0}};
