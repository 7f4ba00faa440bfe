/* Verification never accuses a sound driver. */
#include "runtime/verify_rig.h"

#include "os/os.h"
#include "support/programs.h"

extern const kiln_source verify_sound_cl;

static void run_each(const char *options, const char *const *names, size_t count)
{
    rig on;
    open_rig(&on, NULL);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_program *program = NULL;
    assert_ok(kiln_program_get(on.context, &program, &verify_sound_cl, &params));
    for (size_t i = 0; i < count; i++) {
        kiln_kernel *kernel = NULL;
        assert_ok(kiln_program_kernel(program, &kernel, names[i]));
        assert_ok(kiln_fill(on.queue, on.state, 0, 16, &(char){0}, 1));
        assert_ok(kiln_launch(on.queue, kernel, kiln_range_groups(ITEMS / 64, 64), on.args, 4));
    }
    assert_int_equal(counters_of(on.context).verified, count);
    kiln_close(&on.context);
}

static void what_opencl_leaves_open_is_no_mismatch(void **state)
{
    (void)state;
    static const char *const names[] = {"compact", "compact_in_group", "float_sum",       "last_writer", "cancel",
                                        "fuse",    "threshold",        "tie_of_integers", "truncate",    "pack",
                                        "escape",  "natives",          "denormals",       "not_finite",  "padded",
                                        "records", "floats_as_bytes",  "halves",          "every_other", "series"};
    run_each("", names, KN_COUNT_OF(names));
}

static void the_winner_of_a_race_within_a_group_is_no_mismatch(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    assert_ok(kiln_launch(on.queue, kernel_of(&on, &verify_sound_cl, "elect"), kiln_range_groups(16, 64), on.args, 4));
    assert_int_equal(counters_of(on.context).verified + counters_of(on.context).verifications_skipped, 1);
    kiln_close(&on.context);
}

static void varying_the_inputs_leaves_an_exact_step_alone(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    const kiln_arg args[] = {on.args[0], on.args[1], kiln_arg_f32(0.25f)};
    assert_ok(kiln_launch(on.queue, kernel_of(&on, &verify_sound_cl, "exact_steps"), kiln_range_1d(ITEMS), args,
                          KN_COUNT_OF(args)));
    assert_int_equal(counters_of(on.context).verified, 1);
    kiln_close(&on.context);
}

static void relaxed_maths_is_no_mismatch(void **state)
{
    (void)state;
    static const char *const names[] = {"cancel", "threshold", "escape", "denormals"};
    run_each("-cl-fast-relaxed-math -cl-denorms-are-zero", names, KN_COUNT_OF(names));
}

static void the_driver_may_pick_any_local_size(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    kiln_kernel *kernel = kernel_of(&on, &verify_sound_cl, "local_size");
    kiln_range range = kiln_range_1d(1000);
    assert_ok(kiln_launch(on.queue, kernel, range, on.args, 4));
    range.group[0] = KILN_GROUP_DRIVER;
    assert_ok(kiln_launch(on.queue, kernel, range, on.args, 4));
    assert_int_equal(counters_of(on.context).verified, 2);
    assert_int_equal(counters_of(on.context).launches, 2);
    kiln_close(&on.context);
}

static void a_linear_filter_may_be_coarse(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    kiln_image *in = NULL;
    kiln_image *out = NULL;
    kiln_sampler *sampler = NULL;
    kiln_sampler_params params = KILN_SAMPLER_PARAMS_INIT;
    params.flags = KILN_SAMPLE_LINEAR;
    assert_ok(kiln_sampler_create(on.context, &sampler, &params));
    assert_ok(
        kiln_image_create_2d(on.context, &in, (kiln_image_format){KILN_CHANNELS_RGBA, KILN_CHANNEL_F32}, 16, 16, NULL));
    assert_ok(kiln_image_copy_from_buffer(on.queue, in, NULL, on.in, NULL));
    const kiln_channel_type types[] = {KILN_CHANNEL_F32, KILN_CHANNEL_UNORM8, KILN_CHANNEL_UNORM16};
    for (size_t i = 0; i < KN_COUNT_OF(types); i++) {
        assert_ok(
            kiln_image_create_2d(on.context, &out, (kiln_image_format){KILN_CHANNELS_RGBA, types[i]}, 21, 19, NULL));
        const kiln_arg args[] = {kiln_arg_image(out), kiln_arg_image(in), kiln_arg_sampler(sampler)};
        assert_ok(kiln_launch(on.queue, kernel_of(&on, &verify_sound_cl, "resample"), kiln_range_2d(21, 19), args, 3));
    }
    assert_int_equal(counters_of(on.context).verified, KN_COUNT_OF(types));
    kiln_close(&on.context);
}

static void aliases_offsets_and_slices_keep_their_results(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    int32_t values[4 * ITEMS];
    for (int32_t i = 0; i < 4 * ITEMS; i++)
        values[i] = i;
    kiln_buffer *whole = NULL;
    kiln_buffer *view = NULL;
    assert_ok(kiln_buffer_wrap(on.context, &whole, values, sizeof values));
    assert_ok(kiln_buffer_create_view(whole, &view, sizeof values / 2, sizeof values / 2));
    const kiln_arg args[] = {kiln_arg_buffer(view), kiln_arg_buffer(whole), kiln_arg_buffer(NULL),
                             kiln_arg_local(64 * sizeof(int32_t)), kiln_arg_value((int32_t[]){0, 0, 0, 5}, 16)};
    kiln_range range = kiln_range_groups(31, 64);
    range.offset[0] = 64;
    assert_ok(kiln_launch_sliced(on.queue, kernel_of(&on, &verify_sound_cl, "plumbing"), range, args, 5, NULL));
    int32_t result[2 * ITEMS];
    assert_ok(kiln_read(on.queue, result, view, 0, sizeof result));
    for (int32_t i = 0; i < 2 * ITEMS; i++)
        assert_int_equal(result[i], 2 * ITEMS + i + (i < 64 ? 0 : (i ^ 63) + 5));
    assert_int_equal(counters_of(on.context).verified, counters_of(on.context).launches);
    kiln_close(&on.context);
}

enum {
    THREADS = 3,
    ROUNDS = 40
};

static void *count_often(void *user)
{
    const rig *on = user;
    kiln_kernel *kernel = NULL;
    kiln_status status = kiln_kernel_get(on->context, &kernel, &verify_sound_cl, "count");
    for (int i = 0; i < ROUNDS && status == KILN_OK; i++)
        status = kiln_launch(on->queue, kernel, kiln_range_groups(1, 64), &on->args[2], 1);
    return NULL;
}

static void threads_may_change_a_buffer_during_a_check(void **state)
{
    (void)state;
    rig on;
    open_rig(&on, NULL);
    kn_thread threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(kn_thread_start(&threads[i], count_often, &on), 0);
    for (int i = 0; i < THREADS; i++)
        kn_thread_join(threads[i]);
    uint32_t total = 0;
    assert_ok(kiln_read(on.queue, &total, on.state, 0, sizeof total));
    assert_int_equal(total, THREADS * ROUNDS * 64);
    assert_int_equal(counters_of(on.context).verified, THREADS * ROUNDS);
    kiln_close(&on.context);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(what_opencl_leaves_open_is_no_mismatch),
    cmocka_unit_test(the_winner_of_a_race_within_a_group_is_no_mismatch),
    cmocka_unit_test(varying_the_inputs_leaves_an_exact_step_alone),
    cmocka_unit_test(relaxed_maths_is_no_mismatch),
    cmocka_unit_test(the_driver_may_pick_any_local_size),
    cmocka_unit_test(a_linear_filter_may_be_coarse),
    cmocka_unit_test(aliases_offsets_and_slices_keep_their_results),
    cmocka_unit_test(threads_may_change_a_buffer_during_a_check),
};
TEST_LIST(sound_tests, tests)
