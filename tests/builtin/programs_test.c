/* Warming up, and the list of built-in programs. */
#include "runtime/core/context.h"
#include "support/programs.h"
#include "support/variants.h"

#include "os/os.h"

static void after_a_warm_up_no_op_waits_for_a_program(void **state)
{
    (void)state;
    assert_ok(kiln_warm_up(context));
    kiln_counters before = counters_of(context);
    assert_true(before.background_builds > 0);
    for (; before.background_builds_done < before.background_builds; before = counters_of(context))
        kn_sleep(0.01);
    kiln_queue_set_no_wait(queue, true);

    kiln_tensor in;
    kiln_tensor out;
    kiln_tensor counts;
    const float values[] = {1, 2, 3, 4};
    assert_ok(kiln_tensor_create(context, &in, KILN_F32, 2, (int64_t[]){2, 2}, values));
    assert_ok(kiln_tensor_create(context, &out, KILN_F32, 2, (int64_t[]){2, 2}, NULL));
    assert_ok(kiln_tensor_create(context, &counts, KILN_I64, 1, (int64_t[]){2}, NULL));
    assert_ok(kiln_elementwise(queue, &out, &in, &in, KILN_OP_MAX));
    assert_ok(kiln_softmax(queue, &out, &in, 0, 0));
    assert_ok(kiln_matmul(queue, &out, &in, &in, NULL));
    assert_ok(kiln_histogram(queue, &counts, &in, NULL));
    assert_ok(kiln_convert(queue, &out, &in));
    kiln_tensor summary;
    assert_ok(kiln_tensor_create(context, &summary, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH}, NULL));
    assert_ok(kiln_stats(queue, &summary, &in, NULL));
    kiln_reduce_params rows = KILN_REDUCE_PARAMS_INIT;
    rows.axes = (int[]){1};
    rows.axis_count = 1;
    const kiln_tensor totals = kiln_tensor_dense(out.buffer, KILN_F32, 1, (int64_t[]){2});
    for (kiln_reduction op = KILN_REDUCE_MAX; op <= KILN_REDUCE_ARGMIN; op++)
        assert_ok(kiln_reduce(queue, op < KILN_REDUCE_ARGMAX ? &totals : &counts, &in, op, &rows));
    const kiln_tensor image = kiln_tensor_dense(in.buffer, KILN_F32, 4, (int64_t[]){1, 1, 2, 2});
    const kiln_tensor filtered = kiln_tensor_dense(out.buffer, KILN_F32, 4, image.shape);
    kiln_tensor filter;
    assert_ok(kiln_tensor_create(context, &filter, KILN_F32, 4, (int64_t[]){1, 1, 3, 3}, (float[9]){1}));
    kiln_conv_params conv = KILN_CONV_PARAMS_INIT;
    conv.pad[0] = conv.pad[1] = 2;
    for (conv.algo = KILN_CONV_AUTO; conv.algo < KILN_CONV_CLBLAST; conv.algo++)
        assert_ok(kiln_conv2d(queue, &filtered, &image, &filter, NULL, &conv));
    kiln_svm_model *model = NULL;
    kiln_svm_data data = kiln_svm_dense(KILN_F32, values, 2, 2);
    assert_ok(kiln_svm_train(queue, &model, &data, (double[]){0, 1}, NULL));
    kiln_svm_model_destroy(&model);

    kiln_counters after = counters_of(context);
    assert_int_equal(after.programs_compiled + after.programs_loaded,
                     before.programs_compiled + before.programs_loaded);
}

/* Waits for the builds, and gives the number that have been started so far. */
static uint64_t finish_builds(kiln_context *of)
{
    while (counters_of(of).background_builds_done < counters_of(of).background_builds)
        kn_sleep(0.01);
    return counters_of(of).background_builds;
}

static void a_chosen_warm_up_builds_what_its_ops_need_and_no_more(void **state)
{
    (void)state;
    kiln_context *own = NULL;
    assert_ok(kiln_open(&own, NULL));
    kiln_op_spec ops[] = {{"elementwise", KILN_U8}, {"stats", KILN_I16}, {"matmul", KILN_I32}};
    assert_fails(kiln_warm_up_ops(own, ops, 3), KILN_ERR_UNSUPPORTED, "matmul does not take i32");
    ops[2] = (kiln_op_spec){"sort", KILN_F32};
    assert_fails(kiln_warm_up_ops(own, ops, 3), KILN_ERR_INVALID_ARGUMENT, "no op \"sort\"; there are elementwise, ");
    ops[2] = (kiln_op_spec){"reduce", (kiln_type)99};
    assert_fails(kiln_warm_up_ops(own, ops, 3), KILN_ERR_INVALID_ARGUMENT, "reduce is 99");
    ops[2].op = NULL;
    assert_fails(kiln_warm_up_ops(own, ops, 3), KILN_ERR_INVALID_ARGUMENT, "op is NULL");
    assert_ok(kiln_warm_up_ops(own, NULL, 0));
    assert_int_equal(finish_builds(own), 0);

    /* The third program is the histogram, which the statistics use. */
    assert_ok(kiln_warm_up_ops(own, ops, 2));
    assert_int_equal(finish_builds(own), 3);
    kiln_queue *on = kiln_default_queue(own);
    kiln_queue_set_no_wait(on, true);
    kiln_tensor bytes;
    kiln_tensor shorts;
    kiln_tensor summary;
    kiln_tensor counts;
    assert_ok(kiln_tensor_create(own, &bytes, KILN_U8, 1, (int64_t[]){2}, (uint8_t[]){1, 2}));
    assert_ok(kiln_tensor_create(own, &shorts, KILN_I16, 1, (int64_t[]){2}, (int16_t[]){1, 2}));
    assert_ok(kiln_tensor_create(own, &summary, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH}, NULL));
    assert_ok(kiln_tensor_create(own, &counts, KILN_I64, 1, (int64_t[]){2}, NULL));
    assert_ok(kiln_elementwise(on, &bytes, &bytes, &bytes, KILN_OP_ADD));
    assert_ok(kiln_stats(on, &summary, &shorts, NULL));
    assert_ok(kiln_histogram(on, &counts, &shorts, NULL));
    assert_int_equal(kiln_elementwise(on, &shorts, &shorts, &shorts, KILN_OP_ADD), KILN_ERR_NOT_READY);
    kiln_close(&own);
}

static void a_device_without_double_warms_up_no_op_for_f64_tensors(void **state)
{
    (void)state;
    static const char *const names[] = {"elementwise", "convert", "reduce", "histogram", "stats"};
    kiln_context *own = NULL;
    assert_ok(kiln_open(&own, NULL));
    own->device.info.has_double = false;
    for (size_t i = 0; i < KN_COUNT_OF(names); i++)
        assert_fails(kiln_warm_up_ops(own, &(kiln_op_spec){names[i], KILN_F64}, 1), KILN_ERR_UNSUPPORTED,
                     "does not take f64");
    /* The SVM passes the check, so the second op is the one that is refused. */
    assert_fails(kiln_warm_up_ops(own, (kiln_op_spec[]){{"svm", KILN_F64}, {"reduce", KILN_F64}}, 2),
                 KILN_ERR_UNSUPPORTED, "reduce does not take f64");
    assert_int_equal(finish_builds(own), 0);
    kiln_close(&own);
}

/* Checks the list for one set of hints, and gives the number of its programs that need sub-groups. */
static size_t check_list(kiln_family family, uint32_t size, kiln_sub_groups sub_groups, const char *define)
{
    kiln_builtin_list *list = NULL;
    assert_ok(kiln_builtin_list_create(&list, family, size, sub_groups));
    size_t count = kiln_builtin_list_count(list);
    size_t with_double = 0;
    size_t with_sub_groups = 0;
    for (size_t i = 0; i < count; i++) {
        const kiln_builtin_program *program = kiln_builtin_list_at(list, i);
        const char *options = program->spec.params->options;
        assert_non_null(program->spec.source);
        bool has_small_tile = size == 256 && strstr(options, "-DGROUP=64 ") && strstr(options, "-DITEM_ROWS=");
        assert_true(strstr(options, define) || has_small_tile);
        assert_int_equal(program->needs_sub_groups, strstr(options, "-DSUB_GROUPS") != NULL);
        assert_true(program->needs_double || !strstr(options, "-DTYPE_F64"));
        with_double += program->needs_double;
        with_sub_groups += program->needs_sub_groups;
    }
    assert_in_range(with_double, 1, count - 1);
    assert_null(kiln_builtin_list_at(list, count));
    kiln_builtin_list_destroy(&list);
    assert_null(list);
    return with_sub_groups;
}

static void the_programs_are_listed_with_what_each_needs(void **state)
{
    (void)state;
    assert_int_equal(check_list(KILN_FAMILY_CPU, 8, KILN_SUB_GROUPS_INTEL, "-DVEC=8 "), 0);
    assert_int_equal(check_list(KILN_FAMILY_GPU, 64, KILN_SUB_GROUPS_NONE, "-DGROUP=64 "), 0);
    assert_true(check_list(KILN_FAMILY_GPU, 256, KILN_SUB_GROUPS_INTEL, "-DGROUP=256 ") > 0);
}

static void a_list_is_refused_for_hints_that_no_context_has(void **state)
{
    (void)state;
    kiln_builtin_list *list = NULL;
    const kiln_sub_groups none = KILN_SUB_GROUPS_NONE;
    assert_fails(kiln_builtin_list_create(NULL, KILN_FAMILY_CPU, 8, none), KILN_ERR_INVALID_ARGUMENT, "list is NULL");
    assert_fails(kiln_builtin_list_create(&list, KILN_FAMILY_AUTO, 16, none), KILN_ERR_INVALID_ARGUMENT, "cpu or gpu");
    assert_fails(kiln_builtin_list_create(&list, KILN_FAMILY_CPU, 64, none), KILN_ERR_INVALID_ARGUMENT,
                 "vector width is 64");
    assert_fails(kiln_builtin_list_create(&list, KILN_FAMILY_GPU, 8, none), KILN_ERR_INVALID_ARGUMENT,
                 "group size is 8");
    assert_fails(kiln_builtin_list_create(&list, KILN_FAMILY_GPU, 64, (kiln_sub_groups)4), KILN_ERR_INVALID_ARGUMENT,
                 "kiln_sub_groups");
    assert_int_equal(kiln_builtin_list_count(list), 0);
    assert_null(kiln_builtin_list_at(list, 0));
    kiln_builtin_list_destroy(&list);
    kiln_builtin_list_destroy(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(after_a_warm_up_no_op_waits_for_a_program),
                                       cmocka_unit_test(a_chosen_warm_up_builds_what_its_ops_need_and_no_more),
                                       cmocka_unit_test(a_device_without_double_warms_up_no_op_for_f64_tensors),
                                       cmocka_unit_test(the_programs_are_listed_with_what_each_needs),
                                       cmocka_unit_test(a_list_is_refused_for_hints_that_no_context_has)};
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
