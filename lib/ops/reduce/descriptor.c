/* The descriptor of the reductions, with their self-test. */
#include "ops/common/op.h"
#include "ops/reduce/reference.h"

static kiln_status check_reduce(kn_case *test)
{
    kiln_reduction op = (kiln_reduction)test->op;
    int axis = 0;
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axes = &axis;
    params.axis_count = 1;
    params.last_tie = op >= KILN_REDUCE_ARGMAX && test->index % 2;
    kn_array in;
    kn_array out;
    kiln_tensor result;
    KILN_TRY(kn_array_rows(test, &in, &axis, -4, 4));
    if (in.tensor.shape[1 - axis] > 30) /* Most rows then stay finite. */
        kn_array_add_specials(test, &in);
    KILN_TRY(kn_array_upload(test, &in));
    KILN_TRY(kiln_reduce_check(NULL, &result, &in.tensor, op, &params));
    KILN_TRY(kn_array_output(test, &out, result.type, result.rank, result.shape));
    KILN_TRY(kiln_reduce(test->queue, &out.tensor, &in.tensor, op, &params));
    KILN_TRY(kn_array_download(test, &out));
    const char *what = op == KILN_REDUCE_SUM ? "sum" : op >= KILN_REDUCE_ARGMAX ? "index" : "element";
    for (size_t i = 0; i < out.count; i++)
        kn_expect_element(test, what, &out, i,
                          kn_reduce_reference(i, &in.tensor, in.values, 1u << axis, op, params.last_tie));
    return KILN_OK;
}

static const kn_selftest_check checks[] = {{"reduce-max", check_reduce, KN_ROW_CASES, KILN_REDUCE_MAX, KN_ALL_TYPES},
                                           {"reduce-min", check_reduce, KN_ROW_CASES, KILN_REDUCE_MIN, KN_ALL_TYPES},
                                           {"reduce-sum", check_reduce, KN_ROW_CASES, KILN_REDUCE_SUM, KN_ALL_TYPES},
                                           {"argmax", check_reduce, KN_ROW_CASES, KILN_REDUCE_ARGMAX, KN_ALL_TYPES},
                                           {"argmin", check_reduce, KN_ROW_CASES, KILN_REDUCE_ARGMIN, KN_ALL_TYPES}};

extern const kn_builtin kn_reduce_program;
static const kn_op_program program = {.op = "reduce", .builtin = &kn_reduce_program};

const kn_op kn_reduce_op = {&program, 1, checks, KN_COUNT_OF(checks), {0}};
