/* What the driver's process holds, when it ends, and how it gets on with an application's own processes. */
#include "rig.h"

#include "support/programs.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MARKED_FOR_REMOVAL = 01000, /* Linux's SHM_DEST. */
    MAX_SEGMENTS = 8
};

typedef enum ending {
    BY_EXIT,
    BY_QUICK_EXIT,
    BY_SIGKILL,
    BY_EXEC,
    WITH_A_SURVIVOR,
    ENDINGS
} ending;

static ending application_ending;
static int report[2]; /* The application sends the ids of its driver's process and of any survivor. */

static void wait_for_ever(void)
{
    while (true)
        pause();
}

static void end_during_a_kernel(void)
{
    static kiln_context *context;
    context = open_isolated(NULL);
    assert_ok(launch_bad(context, &(kiln_buffer *){NULL}, "endless", 1, 0));
    const pid_t ids[] = {process_of(context), application_ending == WITH_A_SURVIVOR ? start_copy(wait_for_ever) : 0};
    assert_int_equal(write(report[1], ids, sizeof ids), sizeof ids);
    if (application_ending == BY_EXIT)
        exit(EXIT_SUCCESS);
    if (application_ending == BY_SIGKILL)
        raise(SIGKILL);
    if (application_ending == BY_EXEC)
        execlp("sleep", "sleep", "900", (char *)NULL);
}

/* This process adopts orphans, so each id stays valid until it is reaped here. */
static void kill_and_reap(pid_t process)
{
    kill(process, SIGKILL);
    assert_int_equal(waitpid(process, NULL, 0), process);
}

static void the_process_and_its_memory_end_with_the_application(void **state)
{
    (void)state;
    warm_cache();
    for (application_ending = BY_EXIT; application_ending < ENDINGS; application_ending++) {
        describe_case("ending %d", (int)application_ending);
        assert_int_equal(pipe(report), 0);
        pid_t application = start_copy(end_during_a_kernel);
        pid_t ids[2];
        close(report[1]);
        assert_int_equal(read(report[0], ids, sizeof ids), sizeof ids);
        close(report[0]);
        await(has_ended(ids[0]));
        assert_true(application_ending != BY_EXEC || !has_ended(application));
        kill_and_reap(application);
        kill_and_reap(ids[0]);
        if (ids[1])
            kill_and_reap(ids[1]);
        await(list_segments(NULL, 0, application) == 0);
    }
    describe_case("%s", "");
}

static bool check_descriptor(void *process, const char *name)
{
    char path[64];
    char target[KN_PATH_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%s", (int)*(pid_t *)process, name);
    require(readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "private-file"), "%s is inherited", path);
    return true;
}

static void it_inherits_no_descriptor_and_shares_only_with_this_user(void **state)
{
    (void)state;
    int low = open("private-file", O_WRONLY | O_CREAT, 0600);
    int high = fcntl(low, F_DUPFD, 200);
    assert_true(low >= 0 && high >= 0);
    kiln_context *context = open_isolated(NULL);
    assert_computes(context);
    pid_t process = process_of(context);
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/fd", (int)process);
    assert_int_equal(kn_dir_visit(folder, check_descriptor, &process), 0);
    close(low);
    close(high);

    assert_ok(kiln_buffer_create(context, &(kiln_buffer *){NULL}, 20 << 20, NULL));
    segment segments[MAX_SEGMENTS];
    size_t count = list_segments(segments, MAX_SEGMENTS, getpid());
    assert_in_range(count, 2, MAX_SEGMENTS);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(segments[i].mode, 0600 | MARKED_FOR_REMOVAL);
    close_isolated(&context);
    await(list_segments(NULL, 0, getpid()) == 0);
}

/* The user's and the system's time are the 14th and the 15th field, and the second ends with a bracket. */
static double cpu_seconds(pid_t process)
{
    char *at = strrchr(process_file(process, "stat"), ')');
    for (int field = 2; field < 14 && at; field++)
        at = strchr(at + 1, ' ');
    require(at, "the process has no statistics");
    double ticks = strtod(at, &at);
    return (ticks + strtod(at, NULL)) / (double)sysconf(_SC_CLK_TCK);
}

static void an_idle_context_does_not_spin(void **state)
{
    (void)state;
    kiln_context *context = open_isolated(NULL);
    kiln_fence *fence = NULL;
    assert_computes(context);
    assert_ok(kiln_fence_create(kiln_default_queue(context), &fence));
    assert_ok(kiln_fence_wait(fence, NULL));
    double used = -cpu_seconds(getpid()) - cpu_seconds(process_of(context));
    double start = kn_now();
    kn_sleep(1);
    used += cpu_seconds(getpid()) + cpu_seconds(process_of(context));
    require(used < 0.1 * (kn_now() - start), "it used %g s of a processor", used);
    close_isolated(&context);
}

static void compute_in_a_new_context(void)
{
    kiln_context *context = open_isolated(NULL);
    assert_computes(context);
    close_isolated(&context);
}

static void compute_with_closed_streams(void)
{
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        close(stream);
    kiln_context *context = open_isolated(NULL);
    assert_computes(context);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        assert_true(fcntl(stream, F_GETFD) < 0);
    static const char text[] = "kernel void answer(global int *out) { printf(\"lost\\n\"); *out = 42; }";
    int32_t answer = 0;
    assert_ok(ask(kiln_default_queue(context), &answer, text, NULL));
    assert_int_equal(answer, 42);
    assert_fails(run_bad(context, &answer, "stray", 1, 0), KILN_ERR_DEVICE_LOST, "(SIGSEGV) while running stray");
    close_isolated(&context);
}

static void the_standard_streams_may_be_closed(void **state)
{
    (void)state;
    in_a_copy(compute_with_closed_streams);
}

static double opening_seconds;

static void exit_while_opening(void)
{
    static kiln_opening *opening;
    assert_ok(kiln_opening_start(&opening, NULL));
    kn_sleep(opening_seconds);
    exit(EXIT_SUCCESS);
}

static void the_application_may_exit_during_an_opening(void **state)
{
    (void)state;
    kiln_context *context = NULL;
    double start = kn_now();
    assert_ok(kiln_open(&context, NULL));
    double whole = kn_now() - start;
    kiln_close(&context);
    for (int i = 0; i < 20; i++) {
        opening_seconds = whole * i / 18;
        in_a_copy(exit_while_opening);
    }
    close_and_wait_for_helpers(&context);
}

static kiln_context *parents;

static void keep_to_a_new_context(void)
{
    assert_fails(kiln_finish(kiln_default_queue(parents)), KILN_ERR_FORKED, "finish");
    kiln_context_abandon(parents);
    kiln_close(&parents);
    compute_in_a_new_context();
}

static atomic_bool is_over;

static void *keep_busy(void *failures)
{
    while (!is_over) {
        kiln_context *other = NULL;
        int32_t quotient = 0;
        bool works = kiln_open(&other, NULL) == KILN_OK;
        for (int i = 0; i < 50 && works; i++)
            works = run_bad(i % 2 ? parents : other, &quotient, "divide", i, 1) == KILN_OK && quotient == i;
        *(int *)failures += !works;
        kiln_close(&other);
    }
    return NULL;
}

static void a_forked_child_opens_a_driver_of_its_own(void **state)
{
    (void)state;
    parents = open_isolated(NULL);
    assert_computes(parents);
    in_a_copy(keep_to_a_new_context);
    assert_computes(parents);
    /* A child may inherit a lock of a sanitizer's own. */
    int failures = 0;
    kn_thread thread;
    assert_int_equal(kn_thread_start(&thread, keep_busy, &failures), 0);
    for (int i = 0; i < 12 && !IS_SANITIZED; i++)
        in_a_copy(keep_to_a_new_context);
    is_over = true;
    kn_thread_join(thread);
    assert_int_equal(failures, 0);
    close_isolated(&parents);
}

static void fork_with_a_driver_in_process(void)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = KILN_ISOLATION_OFF;
    assert_ok(kiln_open(&parents, &params));
    assert_computes(parents);
    in_a_copy(keep_to_a_new_context);
    assert_computes(parents);
    kiln_close(&parents);
}

static void so_does_the_child_of_a_process_that_has_loaded_one(void **state)
{
    (void)state;
    in_a_copy(fork_with_a_driver_in_process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_process_and_its_memory_end_with_the_application),
        cmocka_unit_test(it_inherits_no_descriptor_and_shares_only_with_this_user),
        cmocka_unit_test(an_idle_context_does_not_spin),
        cmocka_unit_test(the_standard_streams_may_be_closed),
        cmocka_unit_test(the_application_may_exit_during_an_opening),
        cmocka_unit_test(a_forked_child_opens_a_driver_of_its_own),
        cmocka_unit_test(so_does_the_child_of_a_process_that_has_loaded_one),
    };
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
