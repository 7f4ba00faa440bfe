/* What goes into the cache on PoCL, which compiles every kernel of a program when its binary is read. */
#include "support/programs.h"

#include "os/child.h"
#include "runtime/core/context.h"

static const char text[] = "#warning mind the gap\n"
                           "typedef struct { int a; long b; } pair;\n"
                           "int twice(int x) { return 2 * x; }\n"
                           "kernel void one(global int *out, int x) { *out = twice(x) + 1; }\n"
                           "__kernel void two(global int *out, int one) { *out = twice(one) + 2; }\n"
                           "kernel void calls_two(global int *out, int x) { two(out, x); *out += 1; }\n"
                           "kernel __attribute__((reqd_work_group_size(1, 1, 1)))\n"
                           "void other(global int *out, pair p) { local int s[8]; s[p.a] = p.b; *out = s[0]; }\n"
                           "kernel void bare(void) {}\n";

static const kn_cl *driver;
static kn_cl spy;
static atomic_int binaries_read;

static cl_int CL_API_CALL count_reads(cl_program program, cl_program_info name, size_t size, void *value, size_t *used)
{
    binaries_read += name == CL_PROGRAM_BINARY_SIZES;
    return driver->clGetProgramInfo(program, name, size, value, used);
}

typedef struct start {
    kiln_context *context;
    kiln_program *program;
} start;

static kiln_context *open_with(kiln_open_params params)
{
    kiln_context *opened = NULL;
    params.cache_dir = "cache";
    assert_ok(kiln_open(&opened, &params));
    if (!opened->device.compiles_at_launch) {
        kiln_close(&opened);
        skip_because("this driver compiles all kernels in the build");
    }
    driver = opened->cl;
    spy = *driver;
    spy.clGetProgramInfo = count_reads;
    opened->cl = &spy;
    binaries_read = 0;
    return opened;
}

static start begin_with(const char *program_text, kiln_open_params params)
{
    start run = {open_with(params), NULL};
    kiln_source source = source_of(program_text);
    assert_ok(kiln_program_get(run.context, &run.program, &source, NULL));
    return run;
}

static start begin(void)
{
    return begin_with(text, (kiln_open_params)KILN_OPEN_PARAMS_INIT);
}

static int32_t call(const start *run, const char *name)
{
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    kiln_queue *on = kiln_default_queue(run->context);
    int32_t result = 0;
    assert_ok(kiln_program_kernel(run->program, &kernel, name));
    assert_ok(kiln_buffer_create(run->context, &out, sizeof result, NULL));
    assert_ok(kiln_launch(on, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(out), kiln_arg_i32(10)}, 2));
    assert_ok(kiln_read(on, &result, out, 0, sizeof result));
    return result;
}

/* Returns the number of compiles. */
static uint64_t end(start *run)
{
    uint64_t compiled = counters_of(run->context).programs_compiled;
    close_and_wait_for_helpers(&run->context);
    return compiled;
}

static void needs_detached_helper(void)
{
    if (!kn_child_can_detach)
        skip_because("no helper outlives its context on this system");
}

static void a_program_that_was_never_launched_is_described_without_a_compile(void **state)
{
    (void)state;
    kiln_kernel_info infos[2];
    for (int second = 0; second < 2; second++) {
        start run = begin();
        kiln_kernel *kernel = NULL;
        const char *log = NULL;
        assert_int_equal(kiln_program_kernel_count(run.program), 5);
        assert_ok(kiln_program_kernel(run.program, &kernel, "other"));
        infos[second] = *kiln_kernel_describe(kernel);
        assert_int_equal(infos[second].parameters[1].bytes, 16);
        assert_ok(kiln_program_log(run.program, &log));
        assert_non_null(strstr(log, "mind the gap"));
        assert_int_equal(end(&run), !second);
        assert_int_equal(binaries_read, 0);
    }
    assert_int_equal(infos[1].required_group[0], 1);
    assert_int_equal(infos[1].max_group_size, infos[0].max_group_size);
    assert_int_equal(infos[1].local_bytes, infos[0].local_bytes);
    assert_int_equal(infos[1].preferred_multiple, infos[0].preferred_multiple);
}

static void the_entry_gains_each_kernel_that_is_launched_and_no_other(void **state)
{
    (void)state;
    needs_detached_helper();
    static const struct {
        const char *kernel;
        int32_t result;
        uint64_t compiles;
    } starts[] = {{"one", 21, 1},       {"one", 21, 0}, {"calls_two", 23, 1}, {"one", 21, 0},
                  {"calls_two", 23, 0}, {"two", 22, 1}, {"two", 22, 0},       {"calls_two", 23, 0}};
    for (size_t i = 0; i < KN_COUNT_OF(starts); i++) {
        describe_case("start %zu", i);
        start run = begin();
        require(call(&run, starts[i].kernel) == starts[i].result, "the result is wrong");
        require(end(&run) == starts[i].compiles, "the number of compiles is wrong");
        require(binaries_read == 0, "the application's own process read a binary");
    }
}

static void a_program_that_is_released_before_its_launch_has_finished_is_stored(void **state)
{
    (void)state;
    needs_detached_helper();
    for (int second = 0; second < 2; second++) {
        start run = begin();
        kiln_kernel *kernel = NULL;
        assert_ok(kiln_program_kernel(run.program, &kernel, "bare"));
        assert_ok(kiln_launch(kiln_default_queue(run.context), kernel, kiln_range_1d(1), NULL, 0));
        kiln_program_release(&run.program);
        assert_int_equal(end(&run), !second);
    }
}

static void kernels_that_share_a_variable_are_stored_together(void **state)
{
    (void)state;
    kiln_source source = source_of("static global int shared = 1;\n"
                                   "kernel void set(global int *out, int x) { shared = x; *out = 0; }\n"
                                   "kernel void get(global int *out, int x) { *out = shared; }\n");
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = "-cl-std=CL3.0";
    for (int second = 0; second < 2; second++) {
        start run = {open_with((kiln_open_params)KILN_OPEN_PARAMS_INIT), NULL};
        if (kiln_program_get(run.context, &run.program, &source, &params) != KILN_OK ||
            strncmp(run.context->device.info.driver_version, "3.", 2) == 0) {
            end(&run);
            skip_because("this driver has no program-scope variables that kernels share");
        }
        if (second)
            call(&run, "set");
        assert_int_equal(call(&run, "get"), second ? 10 : 1);
        assert_ok(kiln_context_flush_cache(run.context));
        assert_int_equal(end(&run), !second);
    }
}

static void after_a_flush_another_context_compiles_nothing(void **state)
{
    (void)state;
    start first = begin();
    assert_int_equal(call(&first, "one"), 21);
    assert_ok(kiln_context_flush_cache(first.context));
    start second = begin();
    assert_int_equal(call(&second, "one"), 21);
    assert_int_equal(end(&second), 0);
    end(&first);
}

static void a_caller_that_will_not_wait_gets_no_program_with_kernels_left_to_compile(void **state)
{
    (void)state;
    start run = begin();
    end(&run);
    run = begin();
    kiln_source source = source_of(text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_wait = true;
    kiln_program *again = NULL;
    assert_fails(kiln_program_get(run.context, &again, &source, &params), KILN_ERR_NOT_READY, "still being built");
    assert_ok(kiln_context_wait_builds(run.context, NULL));
    assert_ok(kiln_program_get(run.context, &again, &source, &params));
    assert_ptr_equal(again, run.program);
    assert_int_equal(call(&run, "two"), 22);
    assert_int_equal(end(&run), 1);
    run = begin();
    assert_int_equal(call(&run, "one"), 21);
    assert_int_equal(end(&run), 0);
}

static void with_no_helper_a_binary_is_read_only_if_every_kernel_was_launched(void **state)
{
    (void)state;
    static const char two_kernels[] = "kernel void one(global int *out, int x) { *out = x + 1; }\n"
                                      "kernel void two(global int *out, int x) { *out = x + 2; }\n";
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.helper_path = "off";
    start run = begin_with(two_kernels, params);
    assert_int_equal(call(&run, "one"), 11);
    end(&run);
    assert_int_equal(binaries_read, 0);
    for (int second = 0; second < 2; second++) {
        run = begin_with(two_kernels, params);
        assert_int_equal(call(&run, "one") + call(&run, "two"), 23);
        assert_int_equal(binaries_read, 0);
        assert_int_equal(end(&run), !second);
    }
}

static struct {
    kn_mutex gate;
    kn_bytes entry;
} own_store = {KN_MUTEX_INIT, {0}};

static size_t load(void *user, const char *key, void *entry, size_t capacity)
{
    (void)user;
    (void)key;
    if (own_store.entry.size > 0 && own_store.entry.size <= capacity)
        memcpy(entry, own_store.entry.data, own_store.entry.size);
    return own_store.entry.size;
}

static void store(void *user, const char *key, const void *entry, size_t size)
{
    (void)user;
    (void)key;
    kn_lock(&own_store.gate);
    free(own_store.entry.data);
    own_store.entry = bytes_of(entry, size);
    kn_unlock(&own_store.gate);
}

static void an_applications_store_that_blocks_holds_up_no_call_and_gets_the_binary(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.cache_load = load;
    params.cache_store = store;
    kn_lock(&own_store.gate);
    start run = begin_with(text, params);
    assert_int_equal(call(&run, "one"), 21);
    kn_unlock(&own_store.gate);
    assert_ok(kiln_context_flush_cache(run.context));
    assert_int_equal(end(&run), 1);
    assert_int_equal(binaries_read, 0);
    run = begin_with(text, params);
    assert_int_equal(call(&run, "one"), 21);
    assert_int_equal(end(&run), 0);
    free(own_store.entry.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_program_that_was_never_launched_is_described_without_a_compile),
        scratch_test(the_entry_gains_each_kernel_that_is_launched_and_no_other),
        scratch_test(a_program_that_is_released_before_its_launch_has_finished_is_stored),
        scratch_test(kernels_that_share_a_variable_are_stored_together),
        scratch_test(after_a_flush_another_context_compiles_nothing),
        scratch_test(a_caller_that_will_not_wait_gets_no_program_with_kernels_left_to_compile),
        scratch_test(with_no_helper_a_binary_is_read_only_if_every_kernel_was_launched),
        scratch_test(an_applications_store_that_blocks_holds_up_no_call_and_gets_the_binary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
