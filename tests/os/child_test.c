/* Child processes. This program is its own child: the first argument says what the child does. */
#include "support/check.h"

#include "os/system.h"

#include <errno.h>

enum {
    REQUEST_BYTES = 1 << 20, /* This is more than a pipe holds. */
    CHATTER_LINES = 20000,
    PATIENCE_SECONDS = 60
};

static char self[KN_PATH_BYTES];

static int act_as_helper(const char *task)
{
    static char request[REQUEST_BYTES];
    kn_child_begin();
    puts("drivers print");
    fflush(stdout);
    if (strcmp(task, "echo") == 0) {
        bool complete = kn_child_read(request, sizeof request);
        kn_child_follow_parent();
        return complete && kn_child_write(request, sizeof request) ? 0 : 1;
    }
    if (strcmp(task, "fault") == 0) {
        char *volatile nowhere = NULL;
        *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
    }
    for (int line = 0; strcmp(task, "chatter") == 0 && line <= CHATTER_LINES; line++)
        fprintf(stderr, "line %d.", line);
    fflush(stderr);
    while (strcmp(task, "spin") == 0)
        kn_now();
    int handle = -1;
    if (strcmp(task, "hang") == 0 && kn_file_create_locked("marker", &handle) == 0 && kn_child_write("!", 1))
        kn_sleep(2 * PATIENCE_SECONDS);
    abort();
}

static int act_as_tool(char **words)
{
    for (; *words; words++)
        printf("[%s]", *words);
    fflush(stdout);
    fputs("message", stderr);
    return 7;
}

typedef struct listener {
    kn_bytes heard;
    bool stops_at_first_byte;
    bool saw_marker_held;
    double deadline;
    kn_child_report report;
} listener;

static void receive(void *user, const void *bytes, size_t size)
{
    listener *own = user;
    kn_bytes_append(&own->heard, bytes, size);
    own->saw_marker_held = kn_file_is_locked("marker");
}

static bool proceed(void *user)
{
    const listener *own = user;
    return kn_now() < own->deadline && !(own->stops_at_first_byte && own->heard.size > 0);
}

static kn_child_io io_for(listener *own, kn_span request)
{
    own->deadline = kn_now() + PATIENCE_SECONDS;
    return (kn_child_io){request, receive, proceed, own};
}

static kn_child_end run_helper_for(listener *own, const char *task, double seconds)
{
    static char request[REQUEST_BYTES];
    for (size_t i = 0; i < sizeof request; i++)
        request[i] = (char)(i % 127);
    const kn_child_io io = io_for(own, (kn_span){request, sizeof request});
    assert_int_equal(kn_child_run(self, task, &io, seconds, &own->report), 0);
    if (own->heard.size == sizeof request)
        assert_memory_equal(own->heard.data, request, sizeof request);
    free(own->heard.data);
    return own->report.end;
}

static kn_child_end run_helper(listener *own, const char *task)
{
    return run_helper_for(own, task, PATIENCE_SECONDS);
}

static void a_large_request_comes_back_whole_and_without_what_the_child_prints(void **state)
{
    (void)state;
    listener own = {0};
    assert_int_equal(run_helper(&own, "echo"), KN_CHILD_EXITED);
    assert_int_equal(own.heard.size, REQUEST_BYTES);
}

static void a_fault_and_an_abort_are_crashes(void **state)
{
    (void)state;
    assert_int_equal(run_helper(&(listener){0}, "fault"), KN_CHILD_CRASHED);
    assert_int_equal(run_helper(&(listener){0}, "abort"), KN_CHILD_CRASHED);
}

static void a_child_that_hangs_is_stopped_and_its_marker_let_go(void **state)
{
    (void)state;
    listener own = {.stops_at_first_byte = true};
    assert_int_equal(run_helper(&own, "hang"), KN_CHILD_STOPPED);
    assert_true(own.saw_marker_held);
    assert_false(kn_file_is_locked("marker"));
}

static void a_child_that_sleeps_or_spins_through_its_time_is_hung(void **state)
{
    (void)state;
    static const char *const tasks[] = {"hang", "spin"};
    for (size_t i = 0; i < 2; i++) {
        kn_child_end end = run_helper_for(&(listener){0}, tasks[i], 1);
#ifdef _WIN32
        if (end == KN_CHILD_STARVED && kn_library_function(kn_library_open("ntdll.dll"), "wine_get_version"))
            skip_because("the machine is busy, and Wine does not give another process's CPU time");
#endif
        assert_int_equal(end, KN_CHILD_HUNG);
    }
}

static void the_end_of_a_childs_messages_is_kept(void **state)
{
    (void)state;
    listener own = {0};
    assert_int_equal(run_helper(&own, "chatter"), KN_CHILD_CRASHED);
    assert_non_null(strstr(own.report.messages, "line 19999.line 20000."));
}

static void a_tool_is_found_on_the_path_and_gets_each_argument_as_it_is(void **state)
{
    (void)state;
    char *dir = kn_path_dir(self);
    char *name = kn_format("%.*s", (int)strcspn(kn_path_name(self), "."), kn_path_name(self));
    const char *const arguments[] = {
        name, "tool", "", "a b", "\"q\"", "end\\", "\\\\\"", "%PATH% & *", "\xc3\xa9\xe6\x97\xa5", NULL};
    listener own = {0};
    const kn_child_io io = io_for(&own, (kn_span){NULL, 0});
    kn_child_end end = KN_CHILD_KILLED;
    int exit_status = 0;
    assert_int_equal(kn_tool_run(arguments, &io, &end, &exit_status), ENOENT);
    kn_env_set("PATH", dir);
    assert_int_equal(kn_tool_run(arguments, &io, &end, &exit_status), 0);
    assert_true(end == KN_CHILD_EXITED && exit_status == 7);
    assert_string_equal(own.heard.data, "[][a b][\"q\"][end\\][\\\\\"][%PATH% & *][\xc3\xa9\xe6\x97\xa5]message");
    assert_int_equal(kn_child_run("./absent", "echo", &io, 1, &own.report), ENOENT);
    free(own.heard.data);
    free(name);
    free(dir);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return strcmp(argv[1], "tool") == 0 ? act_as_tool(argv + 2) : act_as_helper(argv[1]);
    char *resolved = kn_program_path(self) ? kn_raw_resolve(self) : NULL;
    snprintf(self, sizeof self, "%s", resolved ? resolved : "");
    free(resolved);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_request_comes_back_whole_and_without_what_the_child_prints),
        cmocka_unit_test(a_fault_and_an_abort_are_crashes),
        scratch_test(a_child_that_hangs_is_stopped_and_its_marker_let_go),
        scratch_test(a_child_that_sleeps_or_spins_through_its_time_is_hung),
        cmocka_unit_test(the_end_of_a_childs_messages_is_kept),
        scratch_test(a_tool_is_found_on_the_path_and_gets_each_argument_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
