/* Failures inside a running process: of any one call into the driver, command or allocation, and of the whole device.
 */
#include "runtime/faults_runs.h"

#include "support/fake.h"
#include "support/gate.h"
#include "support/programs.h"
#include "support/variants.h"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

static atomic_long allocations;
static atomic_long failing_allocation;
static atomic_int spared; /* While this is not 0, allocations neither count nor fail. */

/* The linker sends the library's allocations here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define WRAP(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                             \
    void *__wrap_##name parameters;                                                             \
    void *__wrap_##name parameters                                                              \
    {                                                                                           \
        return !spared && ++allocations == failing_allocation ? NULL : __real_##name arguments; \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(strdup, (const char *text), (text))
WRAP(kn_shared_take, (kn_shared_heap * heap, size_t bytes), (heap, bytes))

#ifdef _WIN32
/* MinGW's own runtime allocates a thread's variables at their first use, and aborts if it cannot. */
void *__real___emutls_get_address(void *variable);
void *__wrap___emutls_get_address(void *variable);
void *__wrap___emutls_get_address(void *variable)
{
    spared++;
    void *address = __real___emutls_get_address(variable);
    spared--;
    return address;
}
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

/* A callback holds its fence a moment longer than a wait does, so a count may take that long to fall. */
static void check_references(long most, long nth)
{
    for (double start = kn_now(); fake->references > most; kn_sleep(1e-3))
        require(kn_now() - start < 60, "failure %ld leaked %ld references", nth, fake->references - most);
}

/* Fails each of a run's calls in turn, or every third for KILN_TEST_SMALL. The run must work around it or say so, and
 * must give back all that it took. More than `least` of the failures must be reported. */
static void fail_each(kiln_status (*run)(void), long references, long least, atomic_long *count, atomic_long *failing)
{
    fake->failure = CL_OUT_OF_HOST_MEMORY;
    long reported = 0;
    long stride = small_cases_only() ? 3 : 1;
    for (long nth = 1;; nth += stride) {
        *count = 0;
        *failing = nth;
        kiln_status status = run();
        *failing = 0;
        bool device_dropped = status == KILN_ERR_NO_DEVICE && strstr(kiln_last_error(), "CL_OUT_OF_HOST_MEMORY");
        require(status == KILN_OK || status == KILN_ERR_OUT_OF_MEMORY || device_dropped, "failure %ld gave %s: %s", nth,
                kiln_status_name(status), kiln_last_error());
        check_references(references, nth);
        reported += status != KILN_OK;
        if (*count < nth)
            break;
    }
    require(reported > least / stride, "only %ld failures were reported", reported);
}

/* Has each of a run's commands in turn accepted and not run, which only its event tells. The run must say so, whether
 * or not its output happens to be right. */
static void fail_each_command(kiln_status (*run)(void), long references)
{
    fake->failure = CL_INVALID_OPERATION;
    for (long nth = 1;; nth++) {
        fake->commands = 0;
        fake->failing_command = nth;
        kiln_status status = run();
        fake->failing_command = 0;
        check_references(references, nth);
        if (fake->commands < nth) {
            require(status == KILN_OK && nth > 2, "with none of %ld commands failing, it gave %s", nth - 1,
                    kiln_status_name(status));
            return;
        }
        require(status == KILN_ERR_UNSUPPORTED, "failure %ld gave %s: %s", nth, kiln_status_name(status),
                kiln_last_error());
    }
}

static void fail_everything_of(kiln_status (*run)(void), long least)
{
    assert_ok(run());
    long references = fake->references;
    fail_each(run, references, least, &fake->calls, &fake->failing_call);
    fail_each(run, references, least, &allocations, &failing_allocation);
    fail_each_command(run, references);
}

static void fail_everything(kiln_status (*run)(void))
{
    fail_everything_of(run, 20);
}

static void any_call_command_or_allocation_of_a_whole_run_may_fail(void **state)
{
    (void)state;
    skip_without_pocl();
    fail_everything(a_whole_run);
    assert_int_equal(fake->references, 0);
}

static void any_call_command_or_allocation_of_images_and_large_transfers_may_fail(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    /* In process, these allocate little but their handles. */
    fail_everything_of(a_run_of_images, 4);
    fail_everything_of(a_run_of_large_transfers, 2);
    close_test_context(state);
    assert_int_equal(fake->references, 0);
}

static void any_call_command_or_allocation_of_adoption_and_background_builds_may_fail(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context_in_process(state), 0);
    make_objects_to_lend();
    fail_everything(a_run_of_adopted_images);
    close_test_context(state);
    assert_int_equal(fake->references, 0);
}

static void any_call_command_or_allocation_of_the_ops_and_what_uses_them_may_fail(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    fail_everything(a_run_of_the_ops);
    fail_everything(a_search);
    fail_everything(a_recording);
    close_test_context(state);
    assert_int_equal(fake->references, 0);
}

/* Returns a fence that had not passed at the loss. */
static kiln_fence *lose_the_device(void)
{
    kiln_fence *fence = NULL;
    gate closed = hold_queue(queue);
    assert_ok(kiln_fence_create(queue, &fence));
    fake->lost = true;
    open_gate(closed);
    return fence;
}

static void a_lost_device_fails_every_queue_and_can_be_opened_again(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_queue *other = NULL;
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_queue_create(context, &other));
    assert_ok(use_the_runtime(context));
    lose_the_device();
    assert_fails(kiln_finish(queue), KILN_ERR_DEVICE_LOST, "finish");
    fake->lost = false;
    assert_fails(kiln_finish(other), KILN_ERR_DEVICE_LOST, "close it and open it again");
    assert_fails(kiln_buffer_create(context, &buffer, 4, NULL), KILN_ERR_DEVICE_LOST, "was lost");
    close_test_context(state);
    assert_int_equal(fake->references, 0);
    assert_ok(a_whole_run());
}

static void ending_handles_on_a_lost_device_leaves_the_message(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_queue *other = NULL;
    kiln_recorder *recorder = NULL;
    assert_ok(kiln_queue_create(context, &other));
    kiln_recorder_params no_files = KILN_RECORDER_PARAMS_INIT;
    no_files.outputs = 0;
    assert_ok(kiln_recorder_create(other, &recorder, NULL, &no_files));
    static _Alignas(KILN_HOST_ALIGNMENT) char memory[64];
    kiln_buffer *wrapped = NULL;
    assert_ok(kiln_buffer_wrap(context, &wrapped, memory, sizeof memory));
    fake->lost = true;
    kiln_fail(KILN_ERR_IO, "the first cause");
    kiln_buffer_destroy(&wrapped);
    kiln_recorder_destroy(&recorder);
    kiln_queue_destroy(&other);
    close_test_context(state);
    fake->lost = false;
    assert_string_equal(kiln_last_error(), "the first cause");
}

static void keep_status(void *kept, kiln_status status)
{
    *(kiln_status *)kept = status;
}

static void a_loss_reaches_those_who_wait_on_a_fence(void **state)
{
    skip_without_pocl();
    for (int by_callback = 0; by_callback < 2; by_callback++) {
        assert_int_equal(open_test_context(state), 0);
        kiln_fence *fence = lose_the_device();
        kiln_status status = KILN_OK;
        if (by_callback)
            assert_ok(kiln_fence_notify(fence, keep_status, &status));
        else
            status = kiln_fence_wait(fence, NULL);
        close_test_context(state);
        fake->lost = false;
        assert_int_equal(status, KILN_ERR_DEVICE_LOST);
    }
}

static void note_device_test(void *has_begun, kiln_log_level level, const char *message)
{
    (void)level;
    *(bool *)has_begun |= strstr(message, "Fake device") != NULL;
}

static bool cancel(void *has_begun, double done)
{
    (void)done;
    return !*(bool *)has_begun;
}

static void an_application_can_cancel_a_hung_test_set_the_helper_and_allow_layers(void **state)
{
    skip_without_pocl();
#ifdef _WIN32
    skip_because("under Wine the fake driver does not reach the helper; os/child tests a hung child");
#endif
    kiln_context *opened = NULL;
    kiln_opening *opening = NULL;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.state_dir = "off";
    params.probe_seconds = 1e9;
    kn_env_set("FAKE_FAULTS", "hang-opening");
    assert_ok(kiln_opening_start(&opening, &params));
    kiln_opening_destroy(&opening);
    bool has_begun = false;
    params.log = note_device_test;
    params.progress = cancel;
    params.log_user = params.progress_user = &has_begun;
    assert_fails(kiln_open(&opened, &params), KILN_ERR_CANCELLED, "while running a test");

    /* A helper would crash on this, but this process has listed its platform already. */
    kn_env_set("FAKE_FAULTS", "");
    assert_int_equal(open_test_context_in_process(state), 0);
    close_test_context(state);
    kn_env_set("FAKE_FAULTS", "layered crash-listing");
    params.progress = NULL;
    params.helper_path = "off";
    assert_fails(kiln_open(&opened, &params), KILN_ERR_NO_DEVICE, "emulated");
    params.allow_layered = true;
    assert_ok(kiln_open(&opened, &params));
    kiln_close(&opened);
    kn_env_set("FAKE_FAULTS", "");
}

static void running_out_of_device_memory_spoils_nothing(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_buffer *buffer = NULL;
    fake->failure = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    fake->failing_call = fake->calls + 1;
    assert_fails(kiln_buffer_create(context, &buffer, 100, NULL), KILN_ERR_OUT_OF_MEMORY, "100 bytes on Fake device");
    assert_ok(kiln_buffer_create(context, &buffer, 100, NULL));
    /* Most GPUs allocate at first use. */
    fake->failing_call = fake->calls + 1;
    assert_fails(kiln_write(queue, buffer, 0, "x", 1), KILN_ERR_OUT_OF_MEMORY, "write");
    fake->failing_call = 0;
    assert_ok(kiln_write(queue, buffer, 0, "x", 1));
    close_test_context(state);
}

static void a_new_driver_version_or_a_late_refusal_leads_to_a_compile(void **state)
{
    (void)state;
    skip_without_pocl();
    static const struct {
        const char *faults;
        long builds;
        long binaries;
    } runs[] = {{"", 1, 0}, {"", 0, 1}, {"new-version", 1, 0}, {"new-version", 0, 1}, {"refuse-binaries", 1, 1}};
    char first_id[64] = "";
    for (size_t i = 0; i < KN_COUNT_OF(runs); i++) {
        kn_env_set("FAKE_FAULTS", runs[i].faults);
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.cache_dir = "cache";
        params.device = first_id;
        kiln_context *opened = NULL;
        assert_ok(kiln_open(&opened, &params));
        snprintf(first_id, sizeof first_id, "%s", kiln_context_device(opened)->id);
        fake->builds = 0;
        fake->binaries_seen = 0;
        assert_ok(use_the_runtime(opened));
        kiln_close(&opened);
        assert_int_equal(fake->builds, runs[i].builds);
        assert_int_equal(fake->binaries_seen, runs[i].binaries);
    }
    kn_env_set("FAKE_FAULTS", "");
}

static void a_forked_child_is_refused_its_parents_context_and_gets_its_own_if_isolated(void **state)
{
#ifdef _WIN32
    (void)state;
    skip_because("Windows has no fork");
#else
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, 4, NULL));
    bool is_isolated = kiln_context_device(context)->is_isolated;
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        int32_t answer = 0;
        bool refused =
            ask(queue, &answer, answer_text, NULL) == KILN_ERR_FORKED && kiln_finish(queue) == KILN_ERR_FORKED;
        kiln_buffer_destroy(&buffer);
        kiln_close(&context);
        kiln_status own = kiln_open(&context, NULL);
        if (own == KILN_OK)
            own = ask(kiln_default_queue(context), &answer, answer_text, NULL);
        kiln_close(&context);
        _exit(refused && (is_isolated ? own == KILN_OK && answer == 42 : own == KILN_ERR_FORKED) ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(use_the_runtime(context));
    close_test_context(state);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_command_or_allocation_of_a_whole_run_may_fail),
        cmocka_unit_test(any_call_command_or_allocation_of_images_and_large_transfers_may_fail),
        cmocka_unit_test(any_call_command_or_allocation_of_adoption_and_background_builds_may_fail),
        scratch_test(any_call_command_or_allocation_of_the_ops_and_what_uses_them_may_fail),
        cmocka_unit_test(a_lost_device_fails_every_queue_and_can_be_opened_again),
        cmocka_unit_test(ending_handles_on_a_lost_device_leaves_the_message),
        cmocka_unit_test(a_loss_reaches_those_who_wait_on_a_fence),
        cmocka_unit_test(an_application_can_cancel_a_hung_test_set_the_helper_and_allow_layers),
        cmocka_unit_test(running_out_of_device_memory_spoils_nothing),
        scratch_test(a_new_driver_version_or_a_late_refusal_leads_to_a_compile),
        cmocka_unit_test(a_forked_child_is_refused_its_parents_context_and_gets_its_own_if_isolated),
    };
    return cmocka_run_group_tests(tests, load_fake_driver, NULL);
}
