/* What has to get through to an isolated driver and back, as it does in process: large arguments, a kernel's printf,
 * and one thread's work while another waits. large_transfers_test.c has the transfers. */
#include "support/fake.h"
#include "support/gate.h"
#include "support/programs.h"
#include "support/variants.h"

#include "base/file.h"
#include "runtime/isolation/protocol.h"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

static int open_if_there_is_pocl(void **state)
{
    load_fake_driver(state);
    return fake ? open_test_context(state) : 0;
}

static kiln_kernel *kernel_of(const char *text, const char *name)
{
    const kiln_source source = source_of(text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, name));
    return kernel;
}

enum {
    WORDS = 2501,
    LAUNCHES = 300 /* This is more than a queue has room for. */
};
_Static_assert(4 * WORDS > KN_MAX_REQUEST_BYTES, "the struct must not fit a request");

static void each_launch_keeps_its_own_struct_of_ten_kilobytes(void **state)
{
    (void)state;
    skip_without_pocl();
    kiln_kernel *kernel = kernel_of("typedef struct { uint words[2501]; } table;\n"
                                    "kernel void digest(global uint *out, table given, uint at)\n"
                                    "{ uint sum = 0;\n"
                                    "  for (int i = 0; i < 2501; i++) sum = 31 * sum + given.words[i];\n"
                                    "  out[at] = sum; }\n",
                                    "digest");
    rng dice = {1};
    uint32_t words[WORDS];
    uint32_t expected[LAUNCHES] = {0};
    uint32_t got[LAUNCHES];
    kiln_buffer *out = NULL;
    assert_ok(kiln_buffer_create(context, &out, sizeof got, NULL));
    for (uint32_t at = 0; at < LAUNCHES; at++) {
        for (size_t i = 0; i < WORDS; i++) {
            words[i] = (uint32_t)rng_next(&dice);
            expected[at] = 31 * expected[at] + words[i];
        }
        const kiln_arg args[] = {kiln_arg_buffer(out), kiln_arg_value(words, sizeof words), kiln_arg_u32(at)};
        assert_ok(kiln_launch(queue, kernel, kiln_range_1d(1), args, KN_COUNT_OF(args)));
    }
    assert_ok(kiln_read(queue, got, out, 0, sizeof got));
    assert_memory_equal(got, expected, sizeof got);
}

#ifdef _WIN32
static void what_a_kernel_prints_is_out_when_the_wait_returns(void **state)
{
    (void)state;
    skip_because("under Wine the driver prints to a stream that Windows does not have");
}
#else
#define LINE "line %08u of what a kernel prints, which is 64 bytes long\n"

static kiln_status print_and_wait(kiln_kernel *kernel, uint32_t lines, bool polls)
{
    kiln_fence *fence = NULL;
    KILN_TRY(kiln_launch(queue, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_u32(lines)}, 1));
    if (!polls)
        return kiln_finish(queue);
    KILN_TRY(kiln_fence_create(queue, &fence));
    kiln_status status;
    while ((status = kiln_fence_poll(fence)) == KILN_ERR_NOT_READY)
        kn_sleep(1e-4);
    return status;
}

/* Whatever came later than the wait would miss the file. */
static void check_printing(kiln_kernel *kernel, uint32_t lines, bool polls)
{
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    int file = open("printed", O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    require(saved >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0, "cannot print to a file");
    kiln_status status = print_and_wait(kernel, lines, polls);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);
    assert_ok(status);

    kn_bytes printed;
    kn_bytes expected = {0};
    assert_ok(kn_load_file(&printed, "printed"));
    for (uint32_t i = 0; i < lines; i++)
        kn_bytes_print(&expected, LINE, i);
    assert_int_equal(printed.size, expected.size);
    require(memcmp(printed.data, expected.data, expected.size) == 0, "the %u lines are wrong", lines);
    free(printed.data);
    free(expected.data);
}

#define QUOTE(text) #text
#define QUOTED(macro) QUOTE(macro)

static void what_a_kernel_prints_is_out_when_the_wait_returns(void **state)
{
    (void)state;
    skip_without_pocl();
    kiln_kernel *kernel = kernel_of(
        "kernel void say(uint lines) { for (uint i = 0; i < lines; i++) printf(" QUOTED(LINE) ", i); }", "say");
    for (int round = 0; round < 20; round++)
        check_printing(kernel, 1, round % 2);
    check_printing(kernel, (1 << 20) / 64, false);
    check_printing(kernel, (1 << 20) / 64, true);
}
#endif

typedef struct asker {
    kn_thread thread;
    kiln_queue *queue;
    const char *options;
    int32_t answer;
    _Atomic kiln_status status;
} asker;

static void *ask_on_a_thread(void *user)
{
    asker *self = user;
    self->status = ask(self->queue, &self->answer, answer_text, self->options);
    return NULL;
}

static void start_asking(asker *other)
{
    other->status = KILN_ERR_NOT_READY;
    assert_int_equal(kn_thread_start(&other->thread, ask_on_a_thread, other), 0);
}

/* If the other thread held this one up, the test would hang. */
static void overtake(const asker *other)
{
    for (int i = 0; i < 20; i++, kn_sleep(1e-3)) {
        int32_t answer = 0;
        assert_ok(ask(queue, &answer, answer_text, NULL));
        assert_int_equal(answer, 42);
    }
    assert_int_equal(other->status, KILN_ERR_NOT_READY);
}

static void await_answer(asker *other, int32_t expected)
{
    kn_thread_join(other->thread);
    assert_ok(other->status);
    assert_int_equal(other->answer, expected);
    kiln_queue_destroy(&other->queue);
}

static void a_wait_for_a_long_kernel_holds_up_no_other_queue(void **state)
{
    (void)state;
    skip_without_pocl();
    asker other = {0};
    assert_ok(kiln_queue_create(context, &other.queue));
    gate closed = hold_queue(other.queue);
    uint64_t reads = counters_of(context).reads;
    start_asking(&other);
    while (counters_of(context).reads == reads && other.status == KILN_ERR_NOT_READY)
        kn_sleep(1e-3);
    overtake(&other);
    open_gate(closed);
    await_answer(&other, 42);
}

static void a_long_build_holds_up_no_queue(void **state)
{
    (void)state;
    skip_without_pocl();
    asker other = {.options = "-DANSWER=7"};
    assert_ok(ask(queue, &other.answer, answer_text, NULL));
    assert_ok(kiln_queue_create(context, &other.queue));
    fake->holds_builds = true;
    start_asking(&other);
    while (fake->held_builds == 0 && other.status == KILN_ERR_NOT_READY)
        kn_sleep(1e-3);
    overtake(&other);
    fake->holds_builds = false;
    await_answer(&other, 7);
}

/* The transfer's thread waits for the work before its gate, and only then opens that. */
static void a_failed_wait_does_not_hold_up_a_large_transfer(void **state)
{
    (void)state;
    skip_without_pocl();
    if (!kiln_context_device(context)->is_isolated)
        skip_because("only an isolated driver's transfers have a thread");
    static unsigned char sent[KN_BACKGROUND_BYTES], got[KN_BACKGROUND_BYTES];
    memset(sent, 7, sizeof sent);
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, sizeof sent, NULL));
    gate closed = hold_queue(queue);
    fake->failure = CL_OUT_OF_HOST_MEMORY;
    fake->failing_waits = 1;
    /* The wait that fails is for this fill, and comes once the transfer's gate is on the queue. */
    assert_ok(kiln_fill(queue, buffer, 0, 4, "x", 1));
    assert_ok(kiln_write_async(queue, buffer, 0, sent, sizeof sent));
    for (double start = kn_now(); fake->failing_waits > 0; kn_sleep(1e-3))
        require(kn_now() - start < 60, "nothing waits for the fill");
    kn_sleep(0.05);
    open_gate(closed);
    assert_ok(kiln_read(queue, got, buffer, 0, sizeof got));
    assert_memory_equal(got, sent, sizeof got);
    kiln_buffer_destroy(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launch_keeps_its_own_struct_of_ten_kilobytes),
        cmocka_unit_test(a_failed_wait_does_not_hold_up_a_large_transfer),
        scratch_test(what_a_kernel_prints_is_out_when_the_wait_returns),
        cmocka_unit_test(a_wait_for_a_long_kernel_holds_up_no_other_queue),
        cmocka_unit_test(a_long_build_holds_up_no_queue),
    };
    return cmocka_run_group_tests(tests, open_if_there_is_pocl, close_test_context);
}
