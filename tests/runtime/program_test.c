/* Building, sharing and releasing programs. */
#include "support/programs.h"
#include "support/variants.h"

#include "base/file.h"
#include "runtime/core/context.h"
#include "runtime/source/includes.h"

#include <stdatomic.h>

enum {
    THREADS = 8,
    PATIENCE_SECONDS = 120
};

/* This option is not a define, since those reach the driver in the source. */
#define HELD "-cl-no-signed-zeros"

/* The driver's functions, with builds counted, and those with the option HELD held until they are released. */
static const kn_cl *driver;
static kn_cl spy;
static atomic_int builds;
static atomic_bool held_build_started;
static atomic_bool held_build_released;
static atomic_bool gave_up_waiting;

static void await(const atomic_bool *signal)
{
    for (double deadline = kn_now() + PATIENCE_SECONDS; !*signal && kn_now() < deadline;)
        kn_sleep(0.001);
    if (!*signal)
        gave_up_waiting = true;
}

static cl_int CL_API_CALL spy_build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                                    void(CL_CALLBACK *notify)(cl_program, void *), void *user)
{
    builds++;
    if (strstr(options, HELD)) {
        held_build_started = true;
        await(&held_build_released);
    }
    return driver->clBuildProgram(program, count, devices, options, notify, user);
}

static int open_spied_context(void **state)
{
    kn_env_set("KILN_CACHE_DIR", "off");
    if (open_test_context(state) != 0)
        return -1;
    driver = context->cl;
    spy = *driver;
    spy.clBuildProgram = spy_build;
    context->cl = &spy;
    return 0;
}

typedef struct asker {
    kn_thread thread;
    const char *options;
    int32_t answer;
    kiln_status status;
} asker;

static void *ask_on_own_queue(void *user)
{
    asker *self = user;
    kiln_queue *own = NULL;
    self->status = kiln_queue_create(context, &own);
    for (int i = 0; i < 20 && self->status == KILN_OK; i++)
        self->status = ask(own, &self->answer, answer_text, self->options);
    kiln_queue_destroy(&own);
    return NULL;
}

static void start_asking(asker *who, const char *options)
{
    *who = (asker){.options = options};
    assert_int_equal(kn_thread_start(&who->thread, ask_on_own_queue, who), 0);
}

static void require_answer(asker *who, int32_t expected)
{
    kn_thread_join(who->thread);
    assert_int_equal(who->status, KILN_OK);
    assert_int_equal(who->answer, expected);
}

static void racing_threads_share_one_build(void **state)
{
    (void)state;
    builds = 0;
    asker askers[THREADS];
    for (int i = 0; i < THREADS; i++)
        start_asking(&askers[i], "-DANSWER=1");
    for (int i = 0; i < THREADS; i++)
        require_answer(&askers[i], 1);
    assert_int_equal(builds, 1);
}

static void a_slow_build_holds_up_no_other_program(void **state)
{
    (void)state;
    asker slow;
    start_asking(&slow, HELD " -DANSWER=2");
    await(&held_build_started);
    int32_t answer = 0;
    assert_ok(ask(queue, &answer, answer_text, "-DANSWER=3"));
    held_build_released = true;
    require_answer(&slow, 2);
    assert_int_equal(answer, 3);
    assert_false(gave_up_waiting);
}

static void a_program_is_known_by_its_text_and_not_its_address(void **state)
{
    (void)state;
    char text[256];
    int32_t answer = 0;
    snprintf(text, sizeof text, "%s", answer_text);
    assert_ok(ask(queue, &answer, answer_text, NULL));
    builds = 0;
    assert_ok(ask(queue, &answer, text, NULL));
    assert_int_equal(builds, 0);
    snprintf(text, sizeof text, "#define ANSWER 43\n%s", answer_text);
    assert_ok(ask(queue, &answer, text, NULL));
    assert_int_equal(answer, 43);
}

/* Copies the plug-in to one place, loads it, gets its program, and unloads it again. */
static kiln_program *program_of_plug_in(const char *variable)
{
    kn_bytes code;
    assert_ok(kn_load_file(&code, kn_env(variable)));
    assert_ok(kn_save_text("plug_in.so", &code));
    void *library = kn_library_open("./plug_in.so");
    require(library, "%s", kn_library_error());
    kiln_program *program = NULL;
    assert_ok(kiln_program_get(context, &program, library_variable(library, "plug_in_source"), NULL));
    unload_library(library);
    return program;
}

static int32_t run_and_release(kiln_program *program)
{
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    int32_t answer = 0;
    assert_ok(kiln_program_kernel(program, &kernel, "answer"));
    assert_ok(kiln_buffer_create(context, &out, sizeof answer, NULL));
    assert_ok(kiln_launch(queue, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(out)}, 1));
    kiln_program_release(&program);
    assert_null(program);
    assert_ok(kiln_read(queue, &answer, out, 0, sizeof answer));
    return answer;
}

static kiln_program *get_static(const kiln_source *source, const char *options, const char *define)
{
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.defines = (const char *[]){define, NULL};
    params.static_source = true;
    kiln_program *program = NULL;
    assert_ok(kiln_program_get(context, &program, source, &params));
    return program;
}

static void a_static_source_is_read_once_for_each_set_of_options(void **state)
{
    (void)state;
    static char text[] = "kernel void fixed(void) {}";
    const kiln_source source = source_of(text);
    kiln_program *plain = get_static(&source, NULL, NULL);
    kiln_program *with_a = get_static(&source, "-DA", NULL);
    kiln_program *with_b = get_static(&source, NULL, "B");
    assert_true(plain != with_a && plain != with_b && with_a != with_b);
    text[0] = '?'; /* Only a second reading of the text would see this. */
    assert_ptr_equal(get_static(&source, "-DA", NULL), with_a);
    kiln_program *again = get_static(&source, NULL, NULL);
    assert_ptr_equal(again, plain);
    text[0] = 'k';
    kiln_program_release(&again);
    assert_ok(kiln_program_kernel(plain, &(kiln_kernel *){NULL}, "fixed"));
}

static void a_plug_in_that_is_edited_and_reloaded_runs_its_new_kernel(void **state)
{
    (void)state;
    builds = 0;
    kiln_program *shared = program_of_plug_in("KILN_PLUG_IN_1");
    assert_int_equal(run_and_release(program_of_plug_in("KILN_PLUG_IN_1")), 1);
    assert_int_equal(run_and_release(program_of_plug_in("KILN_PLUG_IN_2")), 2);
    assert_int_equal(run_and_release(shared), 1);
    assert_int_equal(builds, 2);
    assert_int_equal(run_and_release(program_of_plug_in("KILN_PLUG_IN_1")), 1);
    assert_int_equal(builds, 3);
}

static void a_build_error_names_the_original_file_and_line(void **state)
{
    (void)state;
    write_text("helper.h", "\n\nint helper(void) { return missing_in_helper; }\n");
    write_text("main.cl", "#include \"helper.h\"\n#if 0\n#include \"helper.h\"\n#endif\n"
                          "kernel void answer(global int *out) { *out = missing_in_main; }\n");
    kn_expanded_source expanded;
    assert_ok(kn_source_expand(&expanded, &(kn_source_origin){.path = "main.cl", .name = "main.cl"}));
    int32_t answer = 0;
    builds = 0;
    assert_fails(ask(queue, &answer, expanded.text.data, NULL), KILN_ERR_BUILD_FAILED, "helper.h:3:");
    assert_fails(ask(queue, &answer, expanded.text.data, NULL), KILN_ERR_BUILD_FAILED, "main.cl:5:");
    assert_int_equal(builds, 1);
    kn_expanded_source_release(&expanded);
}

static void a_missing_kernel_lists_those_there_are(void **state)
{
    (void)state;
    kiln_source source = source_of(answer_text);
    kiln_kernel *kernel = NULL;
    assert_fails(kiln_kernel_get(context, &kernel, &source, "answr"), KILN_ERR_INVALID_ARGUMENT,
                 "test.cl has no kernel \"answr\"; it has answer");
    assert_null(kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_threads_share_one_build),
        cmocka_unit_test(a_slow_build_holds_up_no_other_program),
        cmocka_unit_test(a_program_is_known_by_its_text_and_not_its_address),
        cmocka_unit_test(a_static_source_is_read_once_for_each_set_of_options),
        scratch_test(a_plug_in_that_is_edited_and_reloaded_runs_its_new_kernel),
        scratch_test(a_build_error_names_the_original_file_and_line),
        cmocka_unit_test(a_missing_kernel_lists_those_there_are),
    };
    return cmocka_run_group_tests(tests, open_spied_context, close_test_context);
}
