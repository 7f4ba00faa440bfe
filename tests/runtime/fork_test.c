/* The host device in a forked child. cli/test_host_preferred.py has the children of a process that loaded a driver. */
#include "support/check.h"

#ifdef _WIN32
static void a_child_has_a_context_of_its_own(void **state)
{
    (void)state;
    skip_because("Windows has no fork");
}
#define a_child_works_whatever_other_threads_were_doing a_child_has_a_context_of_its_own
#else
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 256, /* These are enough for the device to use its threads. */
    COLUMNS = 1024,
    FORKS = 40
};

static kiln_context *parents;
static kiln_buffer *parents_buffer;
static kiln_opening *parents_opening;

static kiln_status run_softmax(kiln_context *context)
{
    kiln_queue *queue = kiln_default_queue(context);
    float *values = test_alloc((size_t)ROWS * COLUMNS, sizeof *values);
    kiln_tensor scores;
    kiln_status status = kiln_tensor_create(context, &scores, KILN_F32, 2, (int64_t[]){ROWS, COLUMNS}, values);
    if (status == KILN_OK)
        status = kiln_softmax(queue, &scores, &scores, -1, 0);
    if (status == KILN_OK)
        status = kiln_tensor_read(queue, values, &scores, sizeof *values * ROWS * COLUMNS);
    if (status == KILN_OK && fabsf(values[ROWS * COLUMNS - 1] * COLUMNS - 1) > 1e-5f)
        status = KN_INVALID("the result is wrong");
    kiln_tensor_destroy(&scores);
    free(values);
    return status;
}

static bool uses_its_own(void)
{
    kiln_context *own = NULL;
    bool works = kiln_open(&own, NULL) == KILN_OK && run_softmax(own) == KILN_OK;
    kiln_close(&own);
    return works;
}

static bool holds_in_child(bool (*check)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(check() ? 0 : 1);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool keeps_to_its_own(void)
{
    kiln_context *own = NULL;
    char byte = 0;
    bool refused = kiln_open(&own, NULL) == KILN_OK && run_softmax(parents) == KILN_ERR_FORKED &&
                   kiln_finish(kiln_default_queue(parents)) == KILN_ERR_FORKED &&
                   kiln_context_counters(parents, &(kiln_counters)KILN_COUNTERS_INIT) == KILN_ERR_FORKED &&
                   kiln_read(kiln_default_queue(own), &byte, parents_buffer, 0, 1) == KILN_ERR_FORKED &&
                   kiln_opening_poll(parents_opening, &(kiln_context *){NULL}) == KILN_ERR_FORKED;
    kiln_buffer_destroy(&parents_buffer);
    kiln_opening_destroy(&parents_opening);
    kiln_close(&parents);
    return refused && run_softmax(own) == KILN_OK && holds_in_child(uses_its_own);
}

static void a_child_has_a_context_of_its_own(void **state)
{
    (void)state;
    assert_ok(kiln_opening_start(&parents_opening, NULL));
    while (kiln_opening_poll(parents_opening, &parents) == KILN_ERR_NOT_READY)
        kn_sleep(1e-3);
    assert_ok(kiln_buffer_create(parents, &parents_buffer, 4, NULL));
    assert_ok(run_softmax(parents));
    assert_true(holds_in_child(keeps_to_its_own));
    assert_ok(run_softmax(parents));
    kiln_opening_destroy(&parents_opening);
    kiln_close(&parents);
}

static atomic_bool is_over;

static void *keep_busy(void *unused)
{
    while (!is_over)
        uses_its_own();
    return unused;
}

static void a_child_works_whatever_other_threads_were_doing(void **state)
{
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip_because("a child may inherit a lock of the sanitizer's own");
#endif
    assert_true(uses_its_own());
    kn_lock(&kn_process_lock);
    bool works = holds_in_child(uses_its_own);
    kn_unlock(&kn_process_lock);
    kn_thread thread;
    assert_int_equal(kn_thread_start(&thread, keep_busy, NULL), 0);
    for (int i = 0; i < FORKS && works; i++)
        works = holds_in_child(uses_its_own);
    is_over = true;
    kn_thread_join(thread);
    assert_true(works);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_has_a_context_of_its_own),
        cmocka_unit_test(a_child_works_whatever_other_threads_were_doing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
