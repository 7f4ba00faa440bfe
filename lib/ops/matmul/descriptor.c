/* The descriptor of the matrix product, with its self-test and its tuning problems. */
#include "ops/common/op.h"
#include "ops/matmul/gpu.h"
#include "ops/matmul/reference.h"

typedef struct product {
    int64_t m;
    int64_t k;
    int64_t n;
    bool transpose_a;
    bool transpose_b;
    bool accumulates;
} product;

static const product products[] = {
    /* Each class may have a tile configuration of its own: small, few columns, few rows, large. */
    {131, 67, 133, false, false, false},
    {259, 36, 20, true, false, true},
    {17, 531, 69, false, true, true},
    {1028, 5, 1021, false, false, false},
    /* A GPU splits the depth of these: a tile, a matrix by a vector, a few rows by a matrix, and a dot product. */
    {20, 1100, 24, true, true, true},
    {11, 8200, 1, false, false, false},
    {7, 1300, 68, false, false, true},
    {1, 40001, 1, false, false, false},
    /* This thin product is not split. */
    {1030, 20, 6, true, false, true}};

static kiln_status make_factor(kn_case *test, kn_array *factor, int64_t rows, int64_t columns, bool transposed)
{
    return kn_array_input(test, factor, KILN_F32, 2,
                          (int64_t[]){transposed ? columns : rows, transposed ? rows : columns}, -1, 1);
}

static kiln_status check_matmul(kn_case *test)
{
    const double old = 0.75;
    const product *size = &products[test->index];
    kn_case_describe(test, "[%d, %d] by [%d, %d]", (int)size->m, (int)size->k, (int)size->k, (int)size->n);
    kiln_matmul_params params = KILN_MATMUL_PARAMS_INIT;
    params.transpose_a = size->transpose_a;
    params.transpose_b = size->transpose_b;
    kn_array a;
    kn_array b;
    kn_array out;
    KILN_TRY(make_factor(test, &a, size->m, size->k, size->transpose_a));
    KILN_TRY(make_factor(test, &b, size->k, size->n, size->transpose_b));
    if (size->accumulates) {
        params.alpha = 0.5f;
        params.beta = -2;
        KILN_TRY(kn_array_input(test, &out, KILN_F32, 2, (int64_t[]){size->m, size->n}, old, old));
    } else {
        KILN_TRY(kn_array_output(test, &out, KILN_F32, 2, (int64_t[]){size->m, size->n}));
    }
    KILN_TRY(kiln_matmul(test->queue, &out.tensor, &a.tensor, &b.tensor, &params));
    KILN_TRY(kn_array_download(test, &out));
    for (size_t i = 0; i < out.count; i++)
        kn_expect_element(test, "element", &out, i,
                          kn_matmul_reference(i, &a.tensor, a.values, &b.tensor, b.values, old, &params));
    return KILN_OK;
}

static kiln_status tune(kiln_queue *queue, kiln_findings **findings, size_t problem, const kiln_find_params *params)
{
    kn_gemm_size size = kn_gemm_classes[problem].example;
    return kiln_matmul_find(queue, findings, (int64_t)size.rows, (int64_t)size.depth, (int64_t)size.columns, params);
}

static const kn_selftest_check check = {"matmul", check_matmul, KN_COUNT_OF(products), 0, KN_TYPE_BIT(KILN_F32)};
static const kn_op_program programs[] = {
    {.op = "matmul", .builtin = &kn_gemm_thin_program},
    {.op = "matmul", .builtin = &kn_gemm_program, .classes = kn_gemm_classes, .class_count = KN_GEMM_CLASS_COUNT}};

const kn_op kn_matmul_op = {programs, KN_COUNT_OF(programs), &check, 1, {tune, KN_GEMM_CLASS_COUNT, false}};
