/* CLBlast takes long to compile, so each of its routines is used for one small problem. */
#include "support/planted.h"
#include "support/programs.h"

#include "ops/matmul/tile_configs.h"
#include "runtime/core/context.h"
#include "runtime/tune/clblast_routines.h"

static char warning[KN_MESSAGE_BYTES];

static kiln_context *open_with(bool use_clblast, const char *path)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.use_clblast = use_clblast;
    params.clblast_path = path;
    params.cache_dir = "off"; /* To give Kiln a binary, PoCL would compile every kernel once more. */
    params.time_kernels = true;
    params.log = keep_warning;
    params.log_user = warning;
    *warning = '\0';
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, &params));
    return context;
}

static kiln_context *open_or_skip(void)
{
    kiln_context *context = open_with(true, NULL);
    if (kn_clblast_check(context) == KILN_OK)
        return context;
    kiln_close(&context);
    skip_because(warning);
}

static bool was_built_without_it(kiln_context *context)
{
    return kn_clblast_check(context) != KILN_OK && strstr(kiln_last_error(), "built without");
}

/* Closes the context. */
static void expect_absent(kiln_context *context, const char *words)
{
    words = was_built_without_it(context) ? "built without" : words;
    assert_fails(kn_clblast_check(context), KILN_ERR_UNSUPPORTED, words);
    assert_fails(kn_clblast_convgemm(kiln_default_queue(context), NULL), KILN_ERR_UNSUPPORTED, words);
    planted plants[] = {{.name = "usual"}, {"clblast", .uses_clblast = true}};
    kiln_find_key key = planted_key("", NULL);
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.store = false;
    kiln_findings *findings = NULL;
    assert_ok(find_planted(context, &findings, &key, plants, 2, &params));
    assert_string_equal(kiln_findings_chosen(findings)->name, "usual");
    assert_int_equal(kiln_findings_at(findings, 1)->outcome, KILN_OUTCOME_UNAVAILABLE);
    assert_non_null(strstr(kiln_findings_at(findings, 1)->reason, words));
    kiln_findings_destroy(&findings);
    kiln_close(&context);
}

static void without_it_the_rows_say_why_and_all_else_works(void **state)
{
    (void)state;
    expect_absent(open_with(false, NULL), "CLBlast was not asked for");
    assert_string_equal(warning, "");
    expect_absent(open_with(true, "/no/such/clblast"), "CLBlast cannot be loaded");
    assert_non_null(strstr(warning, "CLBlast"));
    expect_absent(open_with(true, kn_env("KILN_PLUG_IN_1")), "is not CLBlast");
}

static void bad_calls_never_reach_it(void **state)
{
    (void)state;
    kiln_context *context = open_or_skip();
    kiln_queue *queue = kiln_default_queue(context);
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, 16 * sizeof(float), NULL));
    const kn_clblast_matrix square = {buffer, 0, 4, false};
    const kn_clblast_product good = {4, 4, 4, 1, 0, square, square, square};
#define REFUSED(change, status, words)                                       \
    do {                                                                     \
        kn_clblast_product product = good;                                   \
        change;                                                              \
        assert_fails(kn_clblast_gemm(queue, &product, NULL), status, words); \
    } while (0)
    REFUSED(product.k = 0, KILN_ERR_INVALID_ARGUMENT, "is 0");
    REFUSED(product.b.stride = 3, KILN_ERR_INVALID_ARGUMENT, "stride of 3");
    REFUSED(product.c.offset = 1, KILN_ERR_INVALID_ARGUMENT, "buffer");
    REFUSED(product.a.stride = 1 << 30, KILN_ERR_UNSUPPORTED, "32-bit");
    REFUSED(kiln_queue_set_no_wait(queue, true), KILN_ERR_UNSUPPORTED, "no-wait");
    kiln_queue_set_no_wait(queue, false);

    kn_clblast_convolution convolution = {1,      1,      1,      {4, 4}, {5, 3}, {0, 0}, {1, 1},
                                          {1, 1}, buffer, buffer, buffer, 0,      0,      0};
    assert_fails(kn_clblast_convgemm(queue, &convolution), KILN_ERR_INVALID_ARGUMENT, "filter spans 5");
    convolution.padding[0] = 4;
    convolution.padding[1] = 1;
    assert_fails(kn_clblast_convgemm(queue, &convolution), KILN_ERR_INVALID_ARGUMENT, "buffer");
    assert_int_equal(counters_of(context).launches, 0);
    kiln_close(&context);
}

enum {
    IMAGES = 2,
    CHANNELS = 3,
    FILTERS = 4,
    HEIGHT = 5,
    WIDTH = 7,
    OUT_HEIGHT = 3,
    OUT_WIDTH = 5,
    OUTPUTS = IMAGES * FILTERS * OUT_HEIGHT * OUT_WIDTH
};

/* Of small whole numbers, so that every algorithm's sums are exact. */
static kiln_tensor random_tensor(kiln_context *context, rng *random, int rank, const int64_t *shape)
{
    float values[IMAGES * CHANNELS * HEIGHT * WIDTH];
    for (size_t i = 0; i < KN_COUNT_OF(values); i++)
        values[i] = (float)rng_between(random, -9, 9);
    kiln_tensor tensor;
    assert_ok(kiln_tensor_create(context, &tensor, KILN_F32, rank, shape, values));
    return tensor;
}

static void convolve(float results[OUTPUTS], kiln_context *context, kiln_conv_params params, kiln_conv_algo algo)
{
    rng random = {7};
    bool nhwc = params.layout == KILN_CONV_NHWC;
    kiln_tensor in = random_tensor(context, &random, 4,
                                   nhwc ? (int64_t[]){IMAGES, HEIGHT, WIDTH, CHANNELS}
                                        : (int64_t[]){IMAGES, CHANNELS, HEIGHT, WIDTH});
    kiln_tensor filters = random_tensor(context, &random, 4, (int64_t[]){FILTERS, CHANNELS, 3, 2});
    kiln_tensor bias = random_tensor(context, &random, 1, (int64_t[]){FILTERS});
    kiln_tensor out;
    params.algo = algo;
    assert_ok(kiln_conv2d_check(NULL, &out, &in, &filters, &bias, &params));
    out = random_tensor(context, &random, 4, out.shape);
    assert_int_equal(kiln_buffer_size(out.buffer), OUTPUTS * sizeof(float));
    assert_ok(kiln_conv2d(kiln_default_queue(context), &out, &in, &filters, nhwc ? NULL : &bias, &params));
    assert_ok(kiln_read(kiln_default_queue(context), results, out.buffer, 0, OUTPUTS * sizeof(float)));
}

static void its_convolution_agrees_with_ours_and_frees_the_context(void **state)
{
    (void)state;
    kiln_context *context = open_or_skip();
    kiln_conv_params params = KILN_CONV_PARAMS_INIT;
    params.stride[0] = params.dilation[1] = 2;
    params.pad[0] = params.pad[2] = 1;
    params.relu = true;
    for (int nhwc = 0; nhwc < 2; nhwc++) {
        float theirs[OUTPUTS];
        float ours[OUTPUTS];
        params.layout = nhwc ? KILN_CONV_NHWC : KILN_CONV_NCHW;
        convolve(theirs, context, params, KILN_CONV_CLBLAST);
        convolve(ours, context, params, KILN_CONV_AUTO);
        for (int i = 0; i < OUTPUTS; i++)
            require(theirs[i] == ours[i], "output %d is %g, not %g", i, (double)theirs[i], (double)ours[i]);
    }

    /* An isolated driver's context ends with its process. */
    if (kiln_context_device(context)->is_isolated) {
        kiln_close(&context);
        return;
    }
    const kn_cl *cl = context->cl;
    cl_context handle = context->handle;
    cl_uint references = 0;
    cl->clRetainContext(handle);
    kiln_close(&context);
    cl->clGetContextInfo(handle, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL);
    assert_int_equal(references, 1);
    cl->clReleaseContext(handle);
}

static bool was_launched(kiln_context *context, const char *kernel)
{
    kiln_timing timing = KILN_TIMING_INIT;
    for (size_t i = 0; kiln_context_timing(context, &timing, i) == KILN_OK; i++)
        if (strncmp(timing.kernel, kernel, strlen(kernel)) == 0)
            return true;
    return false;
}

/* out[2, 3] = 2 * a x b - out, with every `step`th column of `a`, and with b stored as its transpose. */
static void expect_product(kiln_context *context, int64_t step)
{
    const float a_values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const float b_values[] = {1, 2, 3, -4, 5, 6};
    float results[] = {1, 1, 1, 1, 1, 1};
    kiln_tensor a, b, out;
    assert_ok(kiln_tensor_create(context, &a, KILN_F32, 2, (int64_t[]){3, 3}, a_values));
    assert_ok(kiln_tensor_create(context, &b, KILN_F32, 2, (int64_t[]){3, 2}, b_values));
    assert_ok(kiln_tensor_create(context, &out, KILN_F32, 2, (int64_t[]){2, 3}, results));
    a.offset = 3;
    a.shape[0] = a.shape[1] = 2;
    a.strides[1] = step;
    kiln_matmul_params params = KILN_MATMUL_PARAMS_INIT;
    params.alpha = 2;
    params.beta = -1;
    params.transpose_b = true;
    assert_ok(kiln_matmul(kiln_default_queue(context), &out, &a, &b, &params));
    assert_ok(kiln_read(kiln_default_queue(context), results, out.buffer, 0, sizeof results));
    for (int64_t i = 0; i < 6; i++) {
        const float *row = &a_values[3 + i / 3 * 3];
        assert_true(results[i] == 2 * (row[0] * b_values[i % 3 * 2] + row[step] * b_values[i % 3 * 2 + 1]) - 1);
    }
}

static void its_product_is_a_candidate_and_serves_the_matrices_that_it_can(void **state)
{
    (void)state;
    kiln_context *context = open_or_skip();
    free(context->isolation.state_dir); /* The tests share the state folder. */
    context->isolation.state_dir = NULL;
    const kiln_find_key key = kn_gemm_key(kn_gemm_class_of((kn_gemm_size){2, 3, 2}));
    kiln_findings *findings = NULL;
    assert_ok(find_planted(context, &findings, &key, &(planted){"clblast", .uses_clblast = true}, 1, NULL));
    kiln_findings_destroy(&findings);
    expect_product(context, 2);
    assert_false(was_launched(context, "CLBlast"));
    expect_product(context, 1);
    assert_true(was_launched(context, "CLBlast"));

    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.seconds = INFINITY;
    assert_ok(kiln_matmul_find(kiln_default_queue(context), &findings, 5, 7, 6, &params));
    bool listed = false;
    for (size_t i = 0; i < kiln_findings_count(findings); i++) {
        const kiln_finding *row = kiln_findings_at(findings, i);
        require(row->outcome == KILN_OUTCOME_OK, "%s: %s", row->name, row->reason);
        listed = listed || strcmp(row->name, "clblast") == 0;
    }
    assert_true(listed);
    kiln_findings_destroy(&findings);
    kiln_close(&context);
}

static void what_it_cannot_convolve_does_not_apply(void **state)
{
    (void)state;
    kiln_context *context = open_or_skip();
    rng random = {7};
    kiln_tensor in = random_tensor(context, &random, 4, (int64_t[]){1, 2, 4, 4});
    kiln_tensor filters = random_tensor(context, &random, 4, (int64_t[]){2, 2, 3, 3});
    kiln_conv_params params = KILN_CONV_PARAMS_INIT;
    params.algo = KILN_CONV_CLBLAST;
    params.pad[3] = 1;
    kiln_conv_plan *plan = NULL;
    kiln_queue *queue = kiln_default_queue(context);
    assert_fails(kiln_conv_plan_create(queue, &plan, &in, &filters, NULL, &params), KILN_ERR_UNSUPPORTED,
                 "clblast does not apply: it pads both sides alike");
    params.groups = 2;
    filters.shape[1] = 1;
    assert_fails(kiln_conv_plan_create(queue, &plan, &in, &filters, NULL, &params), KILN_ERR_UNSUPPORTED, "no groups");
    kiln_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_it_the_rows_say_why_and_all_else_works),
        cmocka_unit_test(bad_calls_never_reach_it),
        cmocka_unit_test(its_convolution_agrees_with_ours_and_frees_the_context),
        cmocka_unit_test(its_product_is_a_candidate_and_serves_the_matrices_that_it_can),
        cmocka_unit_test(what_it_cannot_convolve_does_not_apply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
