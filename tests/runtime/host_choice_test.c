/* What a context on the host device offers, and what it refuses. cli/test_host_preferred.py covers when it is taken. */
#include "support/programs.h"

#include "runtime/core/context.h"

#include <kiln/interop.h>

static kiln_open_params host_params(void)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "host";
    params.state_dir = "off";
    return params;
}

static kiln_context *open_with(kiln_open_params params)
{
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, &params));
    return context;
}

static void it_is_a_cpu_with_the_cpu_family_and_no_compiler(void **state)
{
    (void)state;
    kiln_open_params params = host_params();
    params.family = KILN_FAMILY_GPU;
    params.require = KILN_REQUIRE_IMAGES | KILN_REQUIRE_DOUBLE;
    kiln_context *context = open_with(params);
    const kiln_device_info *device = kiln_context_device(context);
    assert_string_equal(device->id, "host");
    assert_true(device->kind == KILN_DEVICE_CPU && !device->has_compiler);
    assert_int_equal(kiln_context_hints(context)->family, KILN_FAMILY_CPU);
    int32_t answer = 0;
    assert_fails(ask(kiln_default_queue(context), &answer, answer_text, NULL), KILN_ERR_NO_DEVICE,
                 "KILN_REQUIRE_COMPILER");
    kiln_close(&context);
    params.require = KILN_REQUIRE_COMPILER;
    assert_fails(kiln_open(&context, &params), KILN_ERR_NO_DEVICE, "has no compiler");
    params.require = KILN_REQUIRE_GPU;
    assert_fails(kiln_open(&context, &params), KILN_ERR_NO_DEVICE, "is not a GPU");
}

static uint32_t units_with(uint32_t host_threads, const char *variable)
{
    kiln_open_params params = host_params();
    params.host_threads = host_threads;
    kn_env_set("KILN_HOST_THREADS", variable);
    kiln_device_list *list = NULL;
    assert_ok(kiln_device_list_create(&list, &params));
    kiln_context *context = open_with(params);
    uint32_t units = kiln_context_device(context)->compute_units;
    assert_int_equal(kiln_device_list_count(list), 1);
    assert_int_equal(kiln_device_list_at(list, 0)->compute_units, units);
    kiln_close(&context);
    kiln_device_list_destroy(&list);
    return units;
}

static void its_compute_units_follow_the_cap_on_threads(void **state)
{
    (void)state;
    uint32_t all = units_with(0, "");
    assert_int_equal(units_with(1, ""), 1);
    assert_int_equal(units_with(0, "1"), 1);
    assert_int_equal(units_with(UINT32_MAX, "1"), all);
    assert_int_equal(units_with(0, "99999999999"), all);
    static const char *const bad[] = {"0", "-1", "two", "1.5"};
    const kiln_open_params params = host_params();
    for (size_t i = 0; i < KN_COUNT_OF(bad); i++) {
        kn_env_set("KILN_HOST_THREADS", bad[i]);
        assert_fails(kiln_open(&(kiln_context *){NULL}, &params), KILN_ERR_INVALID_ARGUMENT, "KILN_HOST_THREADS is");
    }
    kn_env_set("KILN_HOST_THREADS", "");
}

static void none_of_its_objects_reaches_opencl(void **state)
{
    (void)state;
    char warning[KN_MESSAGE_BYTES] = "";
    kiln_open_params params = host_params();
    params.use_clblast = true;
    params.log = keep_warning;
    params.log_user = warning;
    kiln_context *context = open_with(params);
    require(strstr(warning, "CLBlast is not loaded"), "the warning is \"%s\"", warning);
    kiln_buffer *buffer = NULL;
    kiln_image *image = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, 4, NULL));
    assert_ok(
        kiln_image_create_2d(context, &image, (kiln_image_format){KILN_CHANNELS_RGBA, KILN_CHANNEL_F32}, 2, 2, NULL));
    assert_false(kiln_cl_context(context) || kiln_cl_device(context) || kiln_cl_queue(kiln_default_queue(context)) ||
                 kiln_cl_buffer(buffer) || kiln_cl_image(image));
    void *foreign = warning;
    assert_fails(kiln_adopt_queue(context, &(kiln_queue *){NULL}, foreign), KILN_ERR_UNSUPPORTED, "host device");
    assert_fails(kiln_adopt_buffer(context, &buffer, foreign), KILN_ERR_UNSUPPORTED, "host device");
    assert_fails(kiln_adopt_image(context, &image, foreign), KILN_ERR_UNSUPPORTED, "host device");
    kiln_close(&context);
}

static void nothing_is_compiled_or_waited_for(void **state)
{
    (void)state;
    kiln_context *context = open_with(host_params());
    kiln_queue *queue = kiln_default_queue(context);
    kiln_tensor scores;
    assert_ok(kiln_tensor_create(context, &scores, KILN_F32, 1, (int64_t[]){2}, (float[]){1, 1}));
    kiln_queue_set_no_wait(queue, true);
    assert_ok(kiln_softmax(queue, &scores, &scores, -1, 0));
    assert_ok(kiln_warm_up(context));
    assert_ok(kiln_context_wait_builds(context, NULL));
    assert_ok(kiln_context_flush_cache(context));
    kiln_counters counters = counters_of(context);
    assert_int_equal(counters.programs_compiled + counters.background_builds, 0);
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_fails(kiln_bundle_compile_builtin(bundle, context, NULL), KILN_ERR_NO_DEVICE, "has no compiler");
    kiln_bundle_destroy(&bundle);
    kiln_close(&context);
}

static void tuning_leaves_out_the_tiles_that_have_no_host_code(void **state)
{
    (void)state;
    kiln_context *context = open_with(host_params());
    kiln_findings *findings = NULL;
    assert_ok(kiln_matmul_find(kiln_default_queue(context), &findings, 20, 20, 20, NULL));
    assert_int_equal(kiln_findings_count(findings), 2);
    const kiln_finding *best = kiln_findings_at(findings, 0);
    assert_true(best->is_default && best->outcome == KILN_OUTCOME_OK);
    assert_string_equal(kiln_findings_at(findings, 1)->name, "clblast");
    kiln_findings_destroy(&findings);
    kiln_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_a_cpu_with_the_cpu_family_and_no_compiler),
        cmocka_unit_test(its_compute_units_follow_the_cap_on_threads),
        cmocka_unit_test(none_of_its_objects_reaches_opencl),
        cmocka_unit_test(nothing_is_compiled_or_waited_for),
        cmocka_unit_test(tuning_leaves_out_the_tiles_that_have_no_host_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
