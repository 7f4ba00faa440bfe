/* KILN_DEBUG, and the warning of a missing helper. The fake driver takes part if there is PoCL. */
#include "support/fake.h"
#include "support/programs.h"
#include "support/variants.h"

#include "os/os.h"

#include <kiln/interop.h>

static const char text[] =
    "kernel void poke(long at, global uchar *bytes) { bytes[at] = 1; }\n"
    "kernel void copy(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0)]; }\n"
    "kernel void nudge(global float *x) { x[get_global_id(0)] += 1; }\n"
    "kernel void relay(global int *a, global int *b, long i, long j) { a[i] = 7; b[j] = b[0] + 1; }\n";

static kiln_kernel *poke_kernel;
static char logged_error[KN_MESSAGE_BYTES];

static void keep_error(void *user, kiln_log_level level, const char *message)
{
    if (level == KILN_LOG_ERROR)
        snprintf(user, KN_MESSAGE_BYTES, "%s", message);
}

static kiln_kernel *kernel_named(const char *name)
{
    const kiln_source source = source_of(text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, name));
    return kernel;
}

static int open_with(kiln_isolation isolation)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = isolation;
    params.debug = true;
    params.log = keep_error;
    params.log_user = logged_error;
    assert_ok(kiln_open(&context, &params));
    queue = kiln_default_queue(context);
    poke_kernel = kernel_named("poke");
    return 0;
}

static int open_debugging(void **state)
{
    (void)state;
    return open_with(KILN_ISOLATION_AUTO);
}

static int open_in_process(void **state)
{
    (void)state;
    return open_with(KILN_ISOLATION_OFF);
}

static int close_debugging(void **state)
{
    (void)state;
    kiln_close(&context);
    return fake && fake->references != 0;
}

static kiln_buffer *zeros(size_t bytes)
{
    kiln_buffer *buffer = NULL;
    void *contents = test_alloc(bytes, 1);
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = contents;
    assert_ok(kiln_buffer_create(context, &buffer, bytes, &params));
    free(contents);
    return buffer;
}

static kiln_buffer *view_of(kiln_buffer *buffer, uint64_t offset, uint64_t bytes)
{
    kiln_buffer *view = NULL;
    assert_ok(kiln_buffer_create_view(buffer, &view, offset, bytes));
    return view;
}

static size_t alignment(void)
{
    return kiln_context_device(context)->buffer_alignment;
}

static kiln_status poke(kiln_queue *on, kiln_buffer *buffer, int64_t at)
{
    return kiln_launch(on, poke_kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_i64(at), kiln_arg_buffer(buffer)}, 2);
}

/* Writes to the first and the last byte pass, and leave a 1 there. Those next to them, or far out, are reported. */
static void assert_guarded(kiln_buffer *buffer)
{
    long bytes = (long)kiln_buffer_size(buffer);
    const long outside[] = {-1, bytes, -10000, bytes + 10000};
    for (size_t i = 0; i < KN_COUNT_OF(outside); i++) {
        char words[200];
        snprintf(
            words, sizeof words,
            "launch poke: the kernel wrote %s of argument 1 (uchar* bytes), which has %ld bytes, at offsets %ld to %ld",
            outside[i] < 0 ? "before the start" : "past the end", bytes, outside[i], outside[i]);
        assert_fails(poke(queue, buffer, outside[i]), KILN_ERR_INVALID_ARGUMENT, words);
        assert_string_equal(logged_error, words);
    }
    for (long end = 0; end < 2 && bytes > 0; end++) {
        unsigned char got = 0;
        assert_ok(poke(queue, buffer, end * (bytes - 1)));
        assert_ok(kiln_read(queue, &got, buffer, (uint64_t)(end * (bytes - 1)), 1));
        assert_int_equal(got, 1);
    }
}

static size_t count_nonzero(kiln_buffer *buffer)
{
    size_t bytes = (size_t)kiln_buffer_size(buffer);
    size_t count = 0;
    unsigned char *got = test_alloc(bytes, 1);
    assert_ok(kiln_read(queue, got, buffer, 0, bytes));
    for (size_t i = 0; i < bytes; i++)
        count += got[i] != 0;
    free(got);
    return count;
}

static void a_write_outside_a_buffer_of_any_size_is_named(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 3, 127, 128, 4097, 3000001};
    for (size_t i = 0; i < KN_COUNT_OF(sizes); i++) {
        kiln_buffer *buffer = zeros(sizes[i]);
        assert_guarded(buffer);
        assert_int_equal(count_nonzero(buffer), KN_MIN(sizes[i], 2));
    }
}

static void a_write_outside_a_view_is_named_and_spares_its_neighbours(void **state)
{
    (void)state;
    kiln_buffer *whole = zeros(10 * alignment());
    assert_guarded(view_of(view_of(whole, alignment(), 5 * alignment()), alignment(), 33));
    assert_int_equal(count_nonzero(whole), 2);
    assert_guarded(view_of(whole, 0, 0));
    assert_int_equal(counters_of(context).buffer_bytes, 10 * alignment());
}

static void wrapped_and_scratch_memory_have_guards(void **state)
{
    (void)state;
    char *block = test_alloc(2, KILN_HOST_ALIGNMENT);
    kiln_buffer *buffer = NULL;
    assert_ok(
        kiln_buffer_wrap(context, &buffer, block + KILN_HOST_ALIGNMENT - (uintptr_t)block % KILN_HOST_ALIGNMENT, 64));
    assert_guarded(buffer);
    kiln_buffer_destroy(&buffer);
    free(block);

    assert_ok(kiln_scratch_borrow(queue, &buffer, 1000));
    kiln_scratch_return(queue, &buffer);
    assert_ok(kiln_scratch_borrow(queue, &buffer, 10));
    assert_int_equal(kiln_buffer_size(buffer), 10);
    assert_guarded(buffer);
}

static void adopted_memory_has_guards(void **state)
{
    (void)state;
    kiln_buffer *lent = zeros(21);
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_adopt_buffer(context, &buffer, kiln_cl_buffer(lent)));
    assert_guarded(buffer);
    assert_int_equal(count_nonzero(lent), 2);
}

static void a_range_that_is_too_long_shows_in_a_copy_and_in_place(void **state)
{
    (void)state;
    const kiln_arg args[] = {kiln_arg_buffer(zeros(400)), kiln_arg_buffer(zeros(400))};
    assert_fails(kiln_launch(queue, kernel_named("copy"), kiln_range_1d(128), args, 2), KILN_ERR_INVALID_ARGUMENT,
                 "past the end of argument 1 (float* out), which has 400 bytes, at offsets 400 to 511");
    assert_fails(kiln_launch(queue, kernel_named("nudge"), kiln_range_1d(128), args, 1), KILN_ERR_INVALID_ARGUMENT,
                 "past the end of argument 0 (float* x)");
    assert_fails(kiln_launch_sliced(queue, kernel_named("copy"), kiln_range_1d(128), args, 2, NULL),
                 KILN_ERR_INVALID_ARGUMENT, "argument 1");
}

static kiln_status relay(kiln_buffer *a, kiln_buffer *b, int64_t i, int64_t j)
{
    const kiln_arg args[] = {kiln_arg_buffer(a), kiln_arg_buffer(b), kiln_arg_i64(i), kiln_arg_i64(j)};
    return kiln_launch(queue, kernel_named("relay"), kiln_range_1d(1), args, KN_COUNT_OF(args));
}

static int32_t int_at(kiln_buffer *buffer, uint64_t index)
{
    int32_t value = 0;
    assert_ok(kiln_read(queue, &value, buffer, 4 * index, 4));
    return value;
}

static void arguments_that_overlap_still_share_their_bytes(void **state)
{
    (void)state;
    const int64_t block = (int64_t)alignment() / 4;
    kiln_buffer *whole = zeros(8 * alignment());
    kiln_buffer *low = view_of(whole, alignment(), 2 * alignment());
    kiln_buffer *high = view_of(whole, 2 * alignment(), 2 * alignment());
    assert_ok(relay(low, low, 0, 1));
    assert_int_equal(int_at(low, 1), 8);
    assert_ok(relay(low, high, block, 2));
    assert_int_equal(int_at(high, 2), 8);
    assert_ok(relay(whole, view_of(whole, 5 * alignment(), 8), 5 * block, 1));
    assert_int_equal(int_at(whole, (uint64_t)(5 * block + 1)), 8);
    assert_fails(relay(low, high, 0, 2 * block), KILN_ERR_INVALID_ARGUMENT, "past the end of argument 1");
    assert_non_null(strstr(kiln_last_error(), "another argument that overlaps it"));
    assert_fails(relay(high, low, 0, -1), KILN_ERR_INVALID_ARGUMENT, "before the start of argument 1");
    /* Two views that only touch are guarded from each other. */
    assert_fails(relay(view_of(whole, 0, alignment()), low, block, 0), KILN_ERR_INVALID_ARGUMENT,
                 "past the end of argument 0");
}

typedef struct poker {
    kn_thread thread;
    kiln_queue *queue;
    kiln_buffer *buffer;
    int64_t at;
    int failures;
} poker;

enum {
    POKES = 30
};

static void *poke_often(void *user)
{
    poker *self = user;
    for (int i = 0; i < POKES; i++)
        self->failures += poke(self->queue, self->buffer, self->at) != KILN_OK;
    return NULL;
}

static void only_the_thread_that_did_the_damage_hears_of_it(void **state)
{
    (void)state;
    kiln_buffer *whole = zeros(2 * alignment());
    poker pokers[] = {{.buffer = whole, .at = -1},
                      {.buffer = whole, .at = 5},
                      {.buffer = view_of(whole, 0, alignment()), .at = (int64_t)alignment() - 1},
                      {.buffer = view_of(whole, alignment(), alignment()), .at = 0}};
    for (size_t i = 0; i < KN_COUNT_OF(pokers); i++) {
        assert_ok(kiln_queue_create(context, &pokers[i].queue));
        assert_int_equal(kn_thread_start(&pokers[i].thread, poke_often, &pokers[i]), 0);
    }
    for (size_t i = 0; i < KN_COUNT_OF(pokers); i++)
        kn_thread_join(pokers[i].thread);
    for (size_t i = 0; i < KN_COUNT_OF(pokers); i++)
        assert_int_equal(pokers[i].failures, i == 0 ? POKES : 0);
    assert_int_equal(count_nonzero(whole), 3);
}

/* Fails each command of a launch in turn, and then each call. */
static void whatever_the_driver_fails_is_reported_by_the_launch(void **state)
{
    (void)state;
    skip_without_pocl();
    kiln_buffer *view = view_of(zeros(1000), 0, 10);
    uint64_t bytes = counters_of(context).buffer_bytes;
    assert_ok(poke(queue, view, 0));
    assert_ok(kiln_finish(queue));
    fake->failure = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    atomic_long *const counts[] = {&fake->commands, &fake->calls};
    atomic_long *const failing[] = {&fake->failing_command, &fake->failing_call};
    for (size_t kind = 0; kind < 2; kind++) {
        long start = *counts[kind];
        assert_ok(poke(queue, view, 0));
        long total = *counts[kind] - start;
        for (long nth = 1; nth <= total; nth++) {
            kiln_queue *own = NULL;
            assert_ok(kiln_queue_create(context, &own));
            *failing[kind] = *counts[kind] + nth;
            kiln_status status = poke(own, view, 0);
            *failing[kind] = 0;
            /* Kiln asks again when the query of an event fails. */
            if (kind == 0 || status != KILN_OK)
                assert_fails(status, KILN_ERR_OUT_OF_MEMORY, "launch poke");
            (void)kiln_finish(own);
            kiln_queue_destroy(&own);
            assert_int_equal(counters_of(context).buffer_bytes, bytes);
        }
    }
}

static void an_op_passes_on_views_of_an_odd_size(void **state)
{
    (void)state;
    float values[101];
    for (size_t i = 0; i < KN_COUNT_OF(values); i++)
        values[i] = (float)i;
    kiln_tensor whole;
    assert_ok(kiln_tensor_create(context, &whole, KILN_F32, 1, (int64_t[]){101}, values));
    kiln_tensor part = whole;
    part.offset = 35;
    part.shape[0] = 61;
    assert_ok(kiln_tensor_create_view(&part, &part));
    assert_ok(kiln_elementwise(queue, &part, &part, &part, KILN_OP_ADD));
    assert_ok(kiln_tensor_read(queue, values, &whole, sizeof values));
    for (size_t i = 0; i < KN_COUNT_OF(values); i++)
        assert_true(values[i] == (float)(i >= 35 && i < 96 ? 2 * i : i));
}

static bool keeps_scratch(const char *variable)
{
    kiln_buffer *scratch = NULL;
    kn_env_set("KILN_DEBUG", variable);
    assert_ok(kiln_open(&context, NULL));
    assert_ok(kiln_scratch_borrow(kiln_default_queue(context), &scratch, 10));
    kiln_scratch_return(kiln_default_queue(context), &scratch);
    bool keeps = counters_of(context).scratch_bytes > 0;
    kiln_close(&context);
    return keeps;
}

static void the_variable_takes_0_or_1(void **state)
{
    (void)state;
    kn_env_set("KILN_DEBUG", "yes");
    assert_fails(kiln_open(&context, NULL), KILN_ERR_INVALID_ARGUMENT, "KILN_DEBUG is \"yes\"; it must be 0 or 1");
    assert_false(keeps_scratch("1"));
    assert_true(keeps_scratch("0") && keeps_scratch(""));
}

static void a_missing_helper_is_a_warning_unless_it_is_off(void **state)
{
    (void)state;
    char warning[KN_MESSAGE_BYTES] = "";
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.log = keep_warning;
    params.log_user = warning;
    params.helper_path = "off";
    assert_ok(kiln_open(&context, &params));
    kiln_close(&context);
    assert_null(strstr(warning, "helper"));
    params.helper_path = "no-such-helper";
    assert_ok(kiln_open(&context, &params));
    kiln_close(&context);
    assert_non_null(strstr(warning, "kiln-helper was not found at no-such-helper"));
}

/* The tests run on the machine's own driver if one has been named, or if the fake one has no PoCL behind it. */
static int choose_driver(void **state)
{
    return kn_env("OCL_ICD_VENDORS") || !kn_library_open(FAKE_POCL) ? 0 : load_fake_driver(state);
}

#define debug_test(function) cmocka_unit_test_setup_teardown(function, open_debugging, close_debugging)

int main(void)
{
    const struct CMUnitTest tests[] = {
        debug_test(a_write_outside_a_buffer_of_any_size_is_named),
        debug_test(a_write_outside_a_view_is_named_and_spares_its_neighbours),
        debug_test(wrapped_and_scratch_memory_have_guards),
        cmocka_unit_test_setup_teardown(adopted_memory_has_guards, open_in_process, close_debugging),
        debug_test(a_range_that_is_too_long_shows_in_a_copy_and_in_place),
        debug_test(arguments_that_overlap_still_share_their_bytes),
        debug_test(only_the_thread_that_did_the_damage_hears_of_it),
        debug_test(whatever_the_driver_fails_is_reported_by_the_launch),
        debug_test(an_op_passes_on_views_of_an_odd_size),
        cmocka_unit_test(the_variable_takes_0_or_1),
        cmocka_unit_test(a_missing_helper_is_a_warning_unless_it_is_off),
    };
    return cmocka_run_group_tests(tests, choose_driver, NULL);
}
