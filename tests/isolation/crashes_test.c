/* Kernels that crash a driver, and what a driver may run short of. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for prlimit */
#include "rig.h"

#include "support/programs.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define STRAY_LOSS "the driver's process was ended by signal 11 (SIGSEGV) while running stray"
#define assert_lost(call) assert_fails(call, KILN_ERR_DEVICE_LOST, STRAY_LOSS)

static void crash(kiln_context *context)
{
    assert_lost(run_bad(context, &(int32_t){0}, "stray", 1, 0));
}

static void ignore_fence(void *user, kiln_status status)
{
    (void)user;
    (void)status;
}

static void every_call_tells_the_signal_and_the_kernel(void **state)
{
    (void)state;
    warm_cache();
    kiln_context *context = open_isolated(NULL);
    kiln_queue *queue = NULL;
    kiln_fence *fence = NULL;
    kiln_kernel *kernel = NULL;
    kiln_tensor tensor;
    float values[4] = {0};
    assert_ok(kiln_queue_create(context, &queue));
    assert_ok(kiln_fence_create(queue, &fence));
    assert_ok(kiln_tensor_create(context, &tensor, KILN_F32, 1, (int64_t[]){4}, values));
    assert_ok(kiln_kernel_get(context, &kernel, &bad_kernels_cl, "divide"));
    kiln_buffer *buffer = tensor.buffer;
    crash(context);
    assert_lost(kiln_finish(queue));
    assert_lost(kiln_flush(queue));
    assert_lost(kiln_read(queue, values, buffer, 0, 4));
    assert_lost(kiln_write(queue, buffer, 0, values, 4));
    assert_lost(kiln_read_async(queue, values, buffer, 0, 4));
    assert_lost(kiln_write_async(queue, buffer, 0, values, 4));
    assert_lost(kiln_copy(queue, buffer, 0, buffer, 4, 4));
    assert_lost(kiln_fill(queue, buffer, 0, 4, values, 4));
    assert_lost(kiln_map(queue, &(void *){NULL}, buffer, 0, 4, KILN_ACCESS_READ));
    assert_lost(kiln_launch(queue, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(buffer)}, 1));
    assert_lost(kiln_fence_poll(fence));
    assert_lost(kiln_fence_wait(fence, NULL));
    assert_lost(kiln_fence_notify(fence, ignore_fence, NULL));
    assert_lost(kiln_fence_create(queue, &(kiln_fence *){NULL}));
    assert_lost(kiln_queue_await(queue, fence));
    assert_lost(kiln_queue_create(context, &(kiln_queue *){NULL}));
    assert_lost(kiln_buffer_create(context, &(kiln_buffer *){NULL}, 4, NULL));
    assert_lost(kiln_buffer_create_view(buffer, &(kiln_buffer *){NULL}, 0, 4));
    assert_lost(kiln_scratch_borrow(queue, &(kiln_buffer *){NULL}, 4));
    assert_lost(kiln_sampler_create(context, &(kiln_sampler *){NULL}, NULL));
    assert_lost(kiln_image_formats(context, NULL, 0, &(size_t){0}, 2, KILN_ACCESS_READ));
    assert_lost(ask(queue, &(int32_t){0}, answer_text, NULL));
    assert_lost(kiln_softmax(queue, &tensor, &tensor, 0, 0));
    assert_lost(kiln_context_flush_cache(context));
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, (float[]){1, 2, 3, 4}, 4, 1);
    assert_lost(kiln_svm_train(queue, &(kiln_svm_model *){NULL}, &data, (double[]){0, 0, 1, 1}, NULL));
    close_isolated(&context);
}

static void assert_usable(unsigned char *memory, size_t bytes, unsigned char value)
{
    for (size_t i = 0; i < bytes; i++)
        require(memory[i] == value, "byte %zu of %zu has changed", i, bytes);
    memset(memory, 0, bytes);
}

static void mapped_memory_outlives_the_driver(void **state)
{
    (void)state;
    static const size_t sizes[] = {3, 100000, 1 << 20, 20 << 20};
    const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
    kiln_context *context = open_isolated(NULL);
    kiln_queue *queue = kiln_default_queue(context);
    kiln_buffer *buffers[KN_COUNT_OF(sizes)];
    void *mapped[KN_COUNT_OF(sizes)];
    for (size_t i = 0; i < KN_COUNT_OF(sizes); i++) {
        assert_ok(kiln_buffer_create(context, &buffers[i], sizes[i], NULL));
        assert_ok(kiln_fill(queue, buffers[i], 0, sizes[i], "k", 1));
        assert_ok(kiln_map(queue, &mapped[i], buffers[i], 0, sizes[i], KILN_ACCESS_READ_WRITE));
    }
    kiln_image *image = NULL;
    kiln_mapping mapping;
    assert_ok(kiln_image_create_2d(context, &image, format, 300, 200, NULL));
    assert_ok(kiln_image_fill(queue, image, NULL, (double[]){9, 9, 9, 9}));
    assert_ok(kiln_image_map(queue, &mapping, image, NULL, KILN_ACCESS_READ_WRITE));
    crash(context);
    for (size_t i = 0; i < KN_COUNT_OF(sizes); i++) {
        assert_usable(mapped[i], sizes[i], 'k');
        assert_lost(kiln_unmap(queue, &mapped[i], buffers[i]));
        kiln_buffer_destroy(&buffers[i]);
    }
    assert_usable(mapping.pixels, 200 * mapping.row_pitch, 9);
    assert_lost(kiln_image_unmap(queue, &mapping, image));
    close_isolated(&context);
}

/* PoCL's own handler steps over such a division. Another driver may crash. */
static void a_bad_division_gives_a_result_or_a_loss(void **state)
{
    (void)state;
    static const int32_t operands[][2] = {{1, 0}, {INT32_MIN, -1}};
    for (size_t i = 0; i < KN_COUNT_OF(operands); i++) {
        kiln_context *context = open_isolated(NULL);
        kiln_status status = run_bad(context, &(int32_t){0}, "divide", operands[i][0], operands[i][1]);
        if (status == KILN_OK || strstr(kiln_context_device(context)->platform, "Portable"))
            assert_computes(context);
        else
            assert_fails(status, KILN_ERR_DEVICE_LOST, "(SIGFPE) while running divide");
        close_isolated(&context);
    }
}

/* PoCL has to wait for its linker. */
static void compile_and_crash(void)
{
    use_own_pocl_cache();
    kiln_context *context = open_isolated(NULL);
    char options[32];
    snprintf(options, sizeof options, "-DANSWER=%d", (int)getpid());
    int32_t answer = 0;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.cache_dir = "off";
    kiln_context *uncached = open_isolated(&params);
    assert_ok(ask(kiln_default_queue(uncached), &answer, answer_text, options));
    assert_int_equal(answer, getpid());
    crash(context);
    kiln_close(&uncached);
    kiln_close(&context);
}

static void with_sigchld_ignored(void)
{
    signal(SIGCHLD, SIG_IGN);
    compile_and_crash();
}

static void *reap_everything(void *unused)
{
    while (true)
        if (wait(NULL) < 0)
            kn_sleep(1e-3);
    return unused;
}

static void with_a_reaper(void)
{
    kn_thread thread;
    assert_int_equal(kn_thread_start(&thread, reap_everything, NULL), 0);
    compile_and_crash();
}

static void the_application_may_ignore_or_reap_its_children(void **state)
{
    (void)state;
    in_a_copy(with_sigchld_ignored);
    in_a_copy(with_a_reaper);
}

static struct {
    unsigned resource;
    rlim_t value;
    bool is_late; /* Only the driver's process gets the limit, once it runs. */
} limit;

static void run_under_the_limit(void)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.cache_dir = "off";
    use_own_pocl_cache();
    const struct rlimit lowered = {limit.value, limit.value};
    assert_true(limit.is_late || setrlimit(limit.resource, &lowered) == 0);
    kiln_context *context = NULL;
    kiln_status status = kiln_open(&context, &params);
    assert_true(status != KILN_OK || kiln_context_device(context)->is_isolated);
    assert_true(!limit.is_late || prlimit(process_of(context), limit.resource, &lowered, NULL) == 0);
    char options[32];
    snprintf(options, sizeof options, "-DANSWER=%d", (int)getpid());
    int32_t answer = 0;
    if (status == KILN_OK)
        status = ask(kiln_default_queue(context), &answer, answer_text, options);
    require(status == KILN_OK ? answer == getpid() : *kiln_last_error() != '\0', "the answer is %d", (int)answer);
    kiln_close(&context);
}

/* To a compiler, a limit on the size of files is a full disk. */
static void a_shortage_gives_a_result_or_a_status(void **state)
{
    (void)state;
    for (int late = 0; late < 2; late++) {
        limit.is_late = late;
        limit.resource = RLIMIT_FSIZE;
        limit.value = 2000;
        in_a_copy(run_under_the_limit);
        /* The sanitizers need terabytes of address space. */
        limit.resource = RLIMIT_AS;
        for (limit.value = 200 << 20; !IS_SANITIZED && limit.value < 500 << 20; limit.value += 250 << 20)
            in_a_copy(run_under_the_limit);
    }
    kiln_context *context = open_isolated(NULL);
    assert_computes(context);
    close_isolated(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_tells_the_signal_and_the_kernel),
        cmocka_unit_test(mapped_memory_outlives_the_driver),
        cmocka_unit_test(a_bad_division_gives_a_result_or_a_loss),
        cmocka_unit_test(the_application_may_ignore_or_reap_its_children),
        cmocka_unit_test(a_shortage_gives_a_result_or_a_status),
    };
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
