/* When a driver is isolated, and when it is loaded into the application. */
#include "rig.h"

#include "runtime/driver/opencl.h"

#include <kiln/interop.h>

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOADER "libOpenCL.so.1"

static char warning[KN_MESSAGE_BYTES];

static kiln_open_params params_for(kiln_isolation isolation)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = isolation;
    params.log = keep_warning;
    params.log_user = warning;
    return params;
}

static void assert_mode(kiln_open_params params, bool is_isolated)
{
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, &params));
    assert_int_equal(kiln_context_device(context)->is_isolated, is_isolated);
    assert_int_equal(kiln_cl_context(context) == NULL, is_isolated);
    assert_computes(context);
    kiln_close(&context);
}

static void no_library_of_a_driver_is_loaded(void **state)
{
    (void)state;
    static const char *const libraries[] = {"OpenCL", "pocl", "LLVM", "clang", "intelocl"};
    warm_cache();
    kiln_device_list *list = NULL;
    assert_ok(kiln_device_list_create(&list, NULL));
    kiln_context *context = open_isolated(NULL);
    assert_computes(context);
    for (const char *line = process_file(getpid(), "maps"), *end; (end = strchr(line, '\n')); line = end + 1) {
        char path[KN_PATH_BYTES];
        snprintf(path, sizeof path, "%.*s", (int)(end - line), line);
        for (size_t i = 0; i < KN_COUNT_OF(libraries); i++)
            require(!strstr(kn_path_name(path), libraries[i]), "the application has %s", path);
    }
    assert_non_null(strstr(process_file(process_of(context), "maps"), "libOpenCL"));
    close_isolated(&context);
    kiln_device_list_destroy(&list);
}

static void force_either_way(void)
{
    kn_env_set("KILN_ISOLATION", "off");
    assert_mode(params_for(KILN_ISOLATION_ON), true);
    assert_mode(params_for(KILN_ISOLATION_AUTO), false);
    kn_env_set("KILN_ISOLATION", "on");
    assert_mode(params_for(KILN_ISOLATION_AUTO), true);
    assert_mode(params_for(KILN_ISOLATION_OFF), false);
    /* It was Kiln that loaded OpenCL, and not the application. */
    unsetenv("KILN_ISOLATION");
    assert_mode(params_for(KILN_ISOLATION_AUTO), true);
    assert_string_equal(warning, "");
}

static void the_params_and_then_the_variable_decide(void **state)
{
    (void)state;
    in_a_copy(force_either_way);
}

static void assert_refused(kiln_open_params params, const char *words)
{
    assert_fails(kiln_open(&(kiln_context *){NULL}, &params), KILN_ERR_INVALID_ARGUMENT, words);
}

static void bad_settings_are_refused(void **state)
{
    (void)state;
    assert_refused(params_for((kiln_isolation)3), "isolation 3 is not a kiln_isolation");
    kiln_open_params params = params_for(KILN_ISOLATION_AUTO);
    kn_env_set("KILN_ISOLATION", "1");
    assert_refused(params, "KILN_ISOLATION is \"1\"; it must be on or off");
    unsetenv("KILN_ISOLATION");
    static const char *const settings[] = {"0", "-1", "nan", "5s"};
    for (size_t i = 0; i < KN_COUNT_OF(settings); i++) {
        kn_env_set("KILN_ANSWER_SECONDS", settings[i]);
        assert_refused(params, "it must be a number above 0, or off");
    }
    kn_env_set("KILN_ANSWER_SECONDS", "off");
    assert_mode(params, true);
    unsetenv("KILN_ANSWER_SECONDS");
    params.answer_seconds = -2;
    assert_refused(params, "answer_seconds is -2");
    params.answer_seconds = (double)NAN;
    assert_refused(params, "answer_seconds is");
}

/* The application reads a result through its own OpenCL, and has a second context adopt the first one's. */
static void share_objects(void)
{
    kiln_context *context = NULL;
    kiln_buffer *numbers = NULL;
    const kn_cl *cl = NULL;
    assert_ok(kiln_open(&context, NULL));
    assert_false(kiln_context_device(context)->is_isolated);
    assert_ok(launch_bad(context, &numbers, "divide", 21, 3));
    assert_ok(kn_cl_load(&cl));
    int32_t got[3] = {0};
    assert_int_equal(cl->clEnqueueReadBuffer(kiln_cl_queue(kiln_default_queue(context)), kiln_cl_buffer(numbers),
                                             CL_TRUE, 0, sizeof got, got, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(got[2], 7);

    kiln_context *adopter = NULL;
    kiln_open_params params = params_for(KILN_ISOLATION_ON);
    assert_fails(kiln_adopt_context(&adopter, kiln_cl_context(context), kiln_cl_device(context), &params),
                 KILN_ERR_INVALID_ARGUMENT, "the cl_context is in this process");
    assert_mode(params, true);
    kn_env_set("KILN_ISOLATION", "on");
    assert_ok(kiln_adopt_context(&adopter, kiln_cl_context(context), kiln_cl_device(context), NULL));
    assert_false(kiln_context_device(adopter)->is_isolated);
    assert_computes(adopter);
    kiln_close(&adopter);
    kiln_close(&context);
}

static void load_and_share(void)
{
    assert_non_null(dlopen(LOADER, RTLD_NOW | RTLD_LOCAL));
    share_objects();
}

/* To the dynamic linker, a preloaded library is one that the program links. */
static void link_and_share(void)
{
    char *options = kn_format("%s:verify_asan_link_order=0", kn_env("ASAN_OPTIONS"));
    kn_env_set("ASAN_OPTIONS", options);
    kn_env_set("LD_PRELOAD", LOADER);
    execl("/proc/self/exe", "mode_test", "--linked", (char *)NULL);
    abort();
}

static void an_application_with_its_own_opencl_runs_in_process(void **state)
{
    (void)state;
    in_a_copy(load_and_share);
    in_a_copy(link_and_share);
}

static const char *helper_path;
static const char *expected_warning;

static void run_without_a_helper(void)
{
    kiln_open_params params = params_for(KILN_ISOLATION_ON);
    params.helper_path = helper_path;
    params.probe_seconds = 0.5;
    assert_mode(params, false);
    require(strstr(warning, expected_warning), "%s gave the warning \"%s\"", helper_path, warning);
}

static void without_a_helper_kiln_warns_and_runs_in_process(void **state)
{
    (void)state;
    write_text("chatty", "#!/bin/sh\necho hello >&3\nexit 1\n");
    write_text("sleepy", "#!/bin/sh\nexec sleep 900\n");
    write_text("no-program", "text");
    assert_true(chmod("chatty", 0700) == 0 && chmod("sleepy", 0700) == 0);
    static const char *const cases[][2] = {{"off", "not isolated, since the helper is \"off\""},
                                           {"./missing", "kiln-helper was not found at ./missing"},
                                           {"./no-program", "not isolated, since ./no-program does not work"},
                                           {"/bin/true", "not isolated, since /bin/true does not work"},
                                           {"./chatty", "not isolated, since ./chatty does not work"},
                                           {"./sleepy", "not isolated, since ./sleepy does not work"}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        helper_path = cases[i][0];
        expected_warning = cases[i][1];
        in_a_copy(run_without_a_helper);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--linked") == 0) {
        share_objects();
        _exit(EXIT_SUCCESS);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_library_of_a_driver_is_loaded),
        cmocka_unit_test(the_params_and_then_the_variable_decide),
        cmocka_unit_test(bad_settings_are_refused),
        cmocka_unit_test(an_application_with_its_own_opencl_runs_in_process),
        cmocka_unit_test(without_a_helper_kiln_warns_and_runs_in_process),
    };
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
