/* Verification catches a driver that computes wrongly, and tells the application. */
#include "runtime/verify_rig.h"

#include "runtime/driver/opencl.h"
#include "support/fake.h"
#include "support/programs.h"

#include <string.h>

extern const kiln_source verify_wrong_cl;

static void count_message(void *user, kiln_log_level level, const char *message)
{
    if (strstr(message, "not verified") || strstr(message, "the host has"))
        ((rig *)user)->logged[level]++;
}

void open_rig(rig *made, const kiln_open_params *params)
{
    *made = (rig){0};
    kiln_open_params own = KILN_OPEN_PARAMS_INIT;
    own.verify_every = 1;
    own = params ? *params : own;
    own.log = count_message;
    own.log_user = made;
    assert_ok(kiln_open(&made->context, &own));
    made->queue = kiln_default_queue(made->context);
    float values[ITEMS];
    rng random = {7};
    for (size_t i = 0; i < ITEMS; i++)
        values[i] = (float)rng_uniform(&random, -1, 1);
    kiln_buffer_params filled = KILN_BUFFER_PARAMS_INIT;
    filled.contents = values;
    assert_ok(kiln_buffer_create(made->context, &made->in, sizeof values, &filled));
    assert_ok(kiln_buffer_create(made->context, &made->out, 4 * sizeof values, NULL));
    assert_ok(kiln_buffer_create(made->context, &made->state, 16, NULL));
    assert_ok(kiln_fill(made->queue, made->out, 0, 4 * sizeof values, &(char){0}, 1));
    assert_ok(kiln_fill(made->queue, made->state, 0, 16, &(char){0}, 1));
    const kiln_arg args[] = {kiln_arg_buffer(made->out), kiln_arg_buffer(made->in), kiln_arg_buffer(made->state),
                             kiln_arg_f32(0.7F)};
    memcpy(made->args, args, sizeof args);
}

kiln_kernel *kernel_of(const rig *on, const kiln_source *source, const char *name)
{
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(on->context, &kernel, source, name));
    return kernel;
}

static kiln_status launch(const rig *on, const char *name)
{
    return kiln_launch(on->queue, kernel_of(on, &verify_wrong_cl, name), kiln_range_groups(16, 64), on->args, 4);
}

static kiln_status launch_verified(const rig *on, const char *name, const kiln_verify_params *params)
{
    return kiln_launch_verified(on->queue, kernel_of(on, &verify_wrong_cl, name), kiln_range_groups(16, 64), on->args,
                                4, params);
}

static void a_miscompiled_kernel_fails_its_queue_and_the_work_moves_to_the_host(void **state)
{
    (void)state;
    skip_without_pocl();
    rig device;
    open_rig(&device, NULL);
    assert_ok(kiln_fill(device.queue, device.in, 0, ITEMS * sizeof(float), &(float){0.5F}, sizeof(float)));
    device.args[3] = kiln_arg_f32(3);
    assert_ok(launch(&device, "sound"));
    const char *words = "launch brighten: argument 0 (float* out) has 1.625 at index 77, where the host has 1.5; 1 of";
    assert_fails(launch(&device, "brighten"), KILN_ERR_MISMATCH, words);
    float values[ITEMS];
    assert_fails(kiln_read(device.queue, values, device.out, 0, sizeof values), KILN_ERR_MISMATCH, words);
    assert_fails(kiln_finish(device.queue), KILN_ERR_MISMATCH, words);
    assert_int_equal(device.logged[KILN_LOG_ERROR], 1);
    assert_int_equal(counters_of(device.context).verified, 2);
    assert_int_equal(counters_of(device.context).launches, 2);

    kiln_queue *rescue = NULL;
    assert_ok(kiln_queue_create(device.context, &rescue));
    assert_ok(kiln_read(rescue, values, device.in, 0, sizeof values));
    kiln_close(&device.context);
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "host";
    params.verify_every = 1;
    rig host;
    open_rig(&host, &params);
    host.args[3] = kiln_arg_f32(3);
    assert_ok(kiln_write(host.queue, host.in, 0, values, sizeof values));
    assert_ok(launch_verified(&host, "brighten", NULL));
    assert_ok(launch(&host, "brighten"));
    assert_ok(kiln_read(host.queue, values, host.out, 0, sizeof values));
    assert_true(values[77] == 1.5F);
    assert_int_equal(counters_of(host.context).verified, 0);
    kiln_close(&host.context);
}

static void wrong_values_of_every_kind_are_named(void **state)
{
    (void)state;
    skip_without_pocl();
    static const char *const cases[][2] = {
        {"off_by_one", "(long* out) has 1152921504606847877 at index 900, where the host has 1152921504606847876"},
        {"swizzle", "(uchar4* out) has 63 at index 0, lane 2, where the host has 7"},
        {"lose_store", "nan at index 63"},
        {"miscount", "argument 2 (uint* state) has 342 at index 1, where the host has 341"},
        {"mirror", "(point* out) has 0x"}};
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    for (int debug = 0; debug < 2; debug++) {
        rig on;
        params.debug = debug;
        open_rig(&on, &params);
        for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
            assert_fails(launch_verified(&on, cases[i][0], NULL), KILN_ERR_MISMATCH, cases[i][1]);
        kiln_image *image = NULL;
        assert_ok(kiln_image_create_2d(on.context, &image, (kiln_image_format){KILN_CHANNELS_RGBA, KILN_CHANNEL_UNORM8},
                                       8, 4, NULL));
        assert_fails(kiln_launch_verified(on.queue, kernel_of(&on, &verify_wrong_cl, "paint"), kiln_range_2d(8, 4),
                                          (kiln_arg[]){kiln_arg_image(image)}, 1, NULL),
                     KILN_ERR_MISMATCH, "has 255 at pixel (3, 2, 0), channel 1, where the host has 102");
        assert_ok(kiln_finish(on.queue));
        kiln_close(&on.context);
    }
}

static void tolerances_are_set_for_a_context_or_a_call(void **state)
{
    (void)state;
    skip_without_pocl();
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.verify_every = 1;
    params.verify_absolute = 0.2;
    rig on;
    open_rig(&on, &params);
    assert_ok(launch(&on, "brighten"));
    kiln_verify_params own = KILN_VERIFY_PARAMS_INIT;
    assert_ok(launch_verified(&on, "brighten", &own));
    own.absolute = 0.1;
    assert_fails(launch_verified(&on, "brighten", &own), KILN_ERR_MISMATCH, "index 77");
    own.relative = 0.1;
    assert_ok(launch_verified(&on, "brighten", &own));
    own.absolute = own.relative = 0;
    assert_ok(launch_verified(&on, "sound", &own));
    own.relative = (double)NAN;
    assert_fails(launch_verified(&on, "sound", &own), KILN_ERR_INVALID_ARGUMENT, "the relative tolerance is");
    kiln_close(&on.context);
    params.verify_absolute = -2;
    assert_fails(kiln_open(&on.context, &params), KILN_ERR_INVALID_ARGUMENT, "verify_absolute is -2");
}

static void the_variable_samples_each_kernel_from_its_first_launch(void **state)
{
    (void)state;
    skip_without_pocl();
    rig on;
    kn_env_set("KILN_VERIFY", "often");
    assert_fails(kiln_open(&on.context, NULL), KILN_ERR_INVALID_ARGUMENT, "KILN_VERIFY is \"often\"");
    kn_env_set("KILN_VERIFY", "4");
    open_rig(&on, &(kiln_open_params)KILN_OPEN_PARAMS_INIT);
    kn_env_set("KILN_VERIFY", "0");
    for (int i = 0; i < 9; i++)
        assert_ok(launch(&on, "sound"));
    assert_int_equal(counters_of(on.context).verified, 3);
    assert_int_equal(counters_of(on.context).reads, 0);
    assert_fails(launch(&on, "brighten"), KILN_ERR_MISMATCH, "index 77");
    kiln_close(&on.context);

    open_rig(&on, &(kiln_open_params)KILN_OPEN_PARAMS_INIT);
    assert_ok(launch(&on, "brighten"));
    assert_int_equal(counters_of(on.context).verified, 0);
    kiln_close(&on.context);
}

static void a_program_without_host_code_is_skipped_with_one_warning(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    const kiln_source source = source_of(answer_text);
    kiln_kernel *kernel = kernel_of(&on, &source, "answer");
    for (int i = 0; i < 3; i++)
        assert_ok(kiln_launch(on.queue, kernel, kiln_range_groups(1, 1), on.args, 1));
    assert_fails(kiln_launch_verified(on.queue, kernel, kiln_range_groups(1, 1), on.args, 1, NULL), KILN_ERR_NO_DEVICE,
                 "has no host code");
    assert_int_equal(on.logged[KILN_LOG_WARN], 1);
    assert_int_equal(counters_of(on.context).verifications_skipped, 3);
    assert_int_equal(counters_of(on.context).launches, 3);

    kiln_program *program = NULL;
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_verify = true;
    assert_ok(kiln_program_get(on.context, &program, &verify_wrong_cl, &params));
    assert_ok(launch(&on, "brighten"));
    assert_int_equal(counters_of(on.context).verified, 0);
    kiln_close(&on.context);
}

static void an_application_checks_a_step_of_its_own(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    assert_fails(kiln_verify_end(on.queue, KILN_OK), KILN_ERR_INVALID_ARGUMENT, "has begun no check");
    assert_true(kiln_verify_begin(on.queue, "step"));
    assert_false(kiln_verify_begin(on.queue, "inner step"));
    assert_ok(launch(&on, "brighten"));
    float value = 0;
    assert_ok(kiln_verify_read(on.queue, &value, on.out, 0, sizeof value));
    assert_true(value != 0);
    assert_fails(kiln_verify_end(on.queue, kiln_fail(KILN_ERR_MISMATCH, "too dark")), KILN_ERR_MISMATCH, "too dark");
    assert_fails(kiln_finish(on.queue), KILN_ERR_MISMATCH, "too dark");
    assert_int_equal(counters_of(on.context).verified, 1);
    kiln_close(&on.context);
}

/* The tests run on the machine's own driver if one has been named, or if the fake one has no PoCL behind it. */
static int choose_driver(void **state)
{
    kn_env_set("KILN_HOST", "on");
    kn_env_set("KILN_VERIFY", "0");
    kn_env_set("FAKE_FAULTS", "miscompile");
    return kn_env("OCL_ICD_VENDORS") || !kn_library_open(FAKE_POCL) ? 0 : load_fake_driver(state);
}

int main(void)
{
    static const struct CMUnitTest own[] = {
        cmocka_unit_test(a_miscompiled_kernel_fails_its_queue_and_the_work_moves_to_the_host),
        cmocka_unit_test(wrong_values_of_every_kind_are_named),
        cmocka_unit_test(tolerances_are_set_for_a_context_or_a_call),
        cmocka_unit_test(the_variable_samples_each_kernel_from_its_first_launch),
        cmocka_unit_test(a_program_without_host_code_is_skipped_with_one_warning),
        cmocka_unit_test(an_application_checks_a_step_of_its_own),
    };
    const test_list lists[] = {{own, KN_COUNT_OF(own)}, sound_tests(), op_tests()};
    struct CMUnitTest all[32];
    size_t count = join_tests(all, KN_COUNT_OF(all), lists, KN_COUNT_OF(lists));
    return _cmocka_run_group_tests("verify", all, count, choose_driver, NULL);
}
