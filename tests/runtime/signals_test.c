/* Signal handlers, with a driver in the application's process. Drivers set their handlers only once, so each case runs
 * in a child, and the parent loads no driver. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RUSAGE_THREAD */
#include "support/programs.h"

#if !defined(__linux__) || !defined(__x86_64__)
static void drivers_keep_the_handlers_that_they_need(void **state)
{
    (void)state;
    skip_because("only on Linux for x86-64 do drivers need signal handlers; os/windows tests the exception filter");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(drivers_keep_the_handlers_that_they_need)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
#include "fake_driver/page_faults.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPEATS = 100,
    PAGE_BYTES = 4096
};

/* A child must not fail through cmocka, which would run the remaining tests in it. */
#define expect(condition) ((condition) ? (void)0 : fail_child(__LINE__, #condition))

/* The action must end in the application's handler, with this signal and code. */
#define expect_caught(action, number, code)                                                \
    do {                                                                                   \
        if (sigsetjmp(recovery, 1) == 0) {                                                 \
            is_expected = true;                                                            \
            action;                                                                        \
            fail_child(__LINE__, "a signal");                                              \
        }                                                                                  \
        expect(seen.si_signo == (number) && seen.si_code == (code) && seen.si_errno == 0); \
    } while (0)

static const int classic[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
                              SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};
static char own_stack[1 << 16];
static _Alignas(PAGE_BYTES) char pages[2][PAGE_BYTES];
static char *const own_page = pages[0];
static char *const drivers_page = pages[1];
static kiln_context *opened;
static const page_faults_calls *library;

static sigjmp_buf recovery;
static volatile bool is_expected;
static volatile siginfo_t seen;
static struct sigaction chained;
static volatile int chained_calls;

static _Noreturn void fail_child(int line, const char *expected)
{
    fprintf(stderr, "line %d expected %s; the last error is \"%s\"\n", line, expected, kiln_last_error());
    _exit(1);
}

static void recover(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    stack_t stack;
    expect(is_expected && context && pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigaltstack(NULL, &stack) == 0);
    expect(sigismember(&mask, SIGWINCH) && !sigismember(&mask, number));
    expect(stack.ss_sp == own_stack && stack.ss_flags == SS_ONSTACK);
    is_expected = false;
    seen = *info;
    siglongjmp(recovery, 1);
}

static void set_handler(int number, unsigned flags)
{
    struct sigaction action = {.sa_sigaction = recover,
                               .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_NODEFER | flags)};
    sigaddset(&action.sa_mask, SIGWINCH);
    expect(sigaction(number, &action, NULL) == 0);
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    chained_calls++;
    chained.sa_sigaction(number, info, context);
}

static void set_chaining_handler(int number)
{
    expect(sigaction(number, NULL, &chained) == 0);
    struct sigaction action = chained;
    action.sa_sigaction = pass_on;
    expect(sigaction(number, &action, NULL) == 0);
}

static struct sigaction action_of(int number)
{
    struct sigaction found;
    expect(sigaction(number, NULL, &found) == 0);
    return found;
}

__attribute__((no_sanitize("undefined"))) static void divide_by_zero(void)
{
    static volatile int operands[] = {7, 0};
    operands[0] = operands[0] / operands[1]; /* NOLINT(clang-analyzer-core.DivideZero) */
}

__attribute__((no_sanitize("address", "undefined"))) static char touch(const volatile char *address)
{
    return *address; /* NOLINT(clang-analyzer-core.NullDereference) */
}

static void touch_null(void)
{
    static const char *volatile nowhere;
    touch(nowhere);
}

static void load_library(void)
{
    void *handle = kn_library_open(kn_env("KILN_PAGE_FAULTS"));
    library = handle ? dlsym(handle, "page_faults") : NULL;
    expect(library);
}

static void open_driver(void)
{
    expect(kiln_open(&opened, NULL) == KILN_OK);
}

/* One division is in a function of its own, which has no name in the kernel's library. */
static void divide_in_a_kernel(void)
{
    static const char text[] = "__attribute__((noinline)) static int quotient(int a, int b) { return a / b; }\n"
                               "kernel void answer(global volatile int *out) {\n"
                               "    *out = 0; int zero = *out; *out = -1; int minus_one = *out;\n"
                               "    *out = INT_MIN; *out = *out / minus_one;\n"
                               "    *out = quotient(*out, zero); *out = *out % zero; *out = 42;\n"
                               "}\n";
    int32_t answer = 0;
    expect(ask(kiln_default_queue(opened), &answer, text, NULL) == KILN_OK && answer == 42);
}

/* The step runs in a child, and must end it by this signal, or return if that is 0. */
static bool ends_by(int number, void (*step)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(600);
        step();
        _exit(0);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child &&
           (number ? WIFSIGNALED(status) && WTERMSIG(status) == number : !status);
}

static void (*scenario)(void);

static void start_scenario(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (size_t i = 0; i < KN_COUNT_OF(classic); i++)
        signal(classic[i], SIG_DFL);
    expect(sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL) == 0);
    expect(mprotect(own_page, PAGE_BYTES, PROT_NONE) == 0);
    scenario();
}

static void run_scenario(void **state)
{
    scenario = *(void (**)(void)) * state;
    assert_true(ends_by(0, start_scenario));
}

static void raise_fpe(void)
{
    raise(SIGFPE);
}

static void raise_int(void)
{
    raise(SIGINT);
}

static void touch_own_page(void)
{
    touch(own_page);
}

static void a_kernels_division_is_harmless_and_default_actions_stay(void)
{
    open_driver();
    divide_in_a_kernel();
    expect(ends_by(SIGFPE, divide_by_zero) && ends_by(SIGFPE, raise_fpe));
    expect(ends_by(SIGSEGV, touch_null) && ends_by(SIGINT, raise_int) && ends_by(SIGABRT, abort));
}

static void an_ignored_signal_is_ignored_unless_it_is_a_fault(void)
{
    signal(SIGFPE, SIG_IGN);
    open_driver();
    raise_fpe();
    divide_in_a_kernel();
    expect(ends_by(SIGFPE, divide_by_zero));
}

static void the_application_gets_its_own_signals_many_times_over(void)
{
    for (size_t i = 0; i < KN_COUNT_OF(classic); i++)
        set_handler(classic[i], 0);
    open_driver();
    divide_in_a_kernel();
    load_library();
    for (volatile int repeat = 0; repeat < REPEATS; repeat++) {
        expect_caught(divide_by_zero(), SIGFPE, FPE_INTDIV);
        expect_caught(library->divide(1, 0), SIGFPE, FPE_INTDIV);
        expect_caught(touch_null(), SIGSEGV, SEGV_MAPERR);
        for (volatile size_t i = 0; i < KN_COUNT_OF(classic); i++)
            expect_caught(raise(classic[i]), classic[i], SI_TKILL);
    }
    divide_in_a_kernel();
    for (size_t i = 0; i < KN_COUNT_OF(classic); i++)
        expect(classic[i] == SIGFPE || action_of(classic[i]).sa_sigaction == recover);
}

static void a_handler_that_resets_runs_once_and_the_drivers_stays(void)
{
    set_handler(SIGFPE, SA_RESETHAND);
    open_driver();
    divide_in_a_kernel();
    expect_caught(divide_by_zero(), SIGFPE, FPE_INTDIV);
    divide_in_a_kernel();
    expect(ends_by(SIGFPE, divide_by_zero));
}

static void a_later_handler_may_chain_to_the_one_that_it_found(void)
{
    set_handler(SIGFPE, 0);
    open_driver();
    set_chaining_handler(SIGFPE);
    divide_in_a_kernel();
    chained_calls = 0;
    expect_caught(divide_by_zero(), SIGFPE, FPE_INTDIV);
    expect(chained_calls == 1);
}

static void *set_handlers(void *unused)
{
    set_handler(SIGUSR2, 0);
    set_chaining_handler(SIGFPE);
    return unused;
}

static void handlers_that_another_thread_sets_during_the_opening_stay(void)
{
    set_handler(SIGFPE, 0);
    kn_signals_keep();
    open_driver();
    kn_thread thread;
    expect(kn_thread_start(&thread, set_handlers, NULL) == 0);
    kn_thread_join(thread);
    kn_signals_restore();
    divide_in_a_kernel();
    expect_caught(raise(SIGUSR2), SIGUSR2, SI_TKILL);
    expect_caught(divide_by_zero(), SIGFPE, FPE_INTDIV);
    expect(action_of(SIGFPE).sa_sigaction == pass_on);
}

static void a_library_that_is_loaded_after_the_drivers_is_the_applications(void)
{
    kn_signals_keep();
    kn_signals_restore();
    load_library();
    kn_signals_keep();
    signal(SIGINT, library->ignore);
    kn_signals_restore();
    expect(action_of(SIGINT).sa_handler == library->ignore);
}

static void nothing_dangles_after_dlclose(void)
{
    set_handler(SIGFPE, 0);
    void *kiln = kn_library_open(kn_env("KILN_LIBRARY"));
    expect(kiln);
    expect(((kiln_status(*)(kiln_context **, void *))kn_library_function(kiln, "kiln_open"))(&opened, NULL) == KILN_OK);
    ((void (*)(kiln_context **))kn_library_function(kiln, "kiln_close"))(&opened);
    expect(dlclose(kiln) == 0);
    expect_caught(divide_by_zero(), SIGFPE, FPE_INTDIV);
}

static void start_paging_driver(void)
{
    kn_signals_keep();
    load_library();
    library->set_handler();
    kn_signals_restore();
}

static void use_shared_memory(void)
{
    *drivers_page = 0;
    library->migrate(drivers_page);
    expect(touch(drivers_page) == 42);
}

static void a_driver_gets_the_faults_in_its_memory_and_the_application_the_others(void)
{
    set_handler(SIGSEGV, 0);
    start_paging_driver();
    for (volatile int repeat = 0; repeat < REPEATS; repeat++) {
        use_shared_memory();
        expect_caught(touch_null(), SIGSEGV, SEGV_MAPERR);
        expect_caught(touch_own_page(), SIGSEGV, SEGV_ACCERR);
        expect(seen.si_addr == own_page);
    }
}

static void a_fault_that_the_driver_declines_has_its_default_action(void)
{
    start_paging_driver();
    use_shared_memory();
    expect(ends_by(SIGSEGV, touch_own_page) && ends_by(SIGSEGV, touch_null));
}

static void open_own_page(int number)
{
    (void)number;
    mprotect(own_page, PAGE_BYTES, PROT_READ);
}

static void use_both_pages(void)
{
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        use_shared_memory();
        expect(mprotect(own_page, PAGE_BYTES, PROT_NONE) == 0 && touch(own_page) == 0);
    }
}

static void a_driver_may_put_its_handler_back_on_top(void)
{
    expect(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = open_own_page}, NULL) == 0);
    start_paging_driver();
    use_both_pages();
    set_chaining_handler(SIGSEGV);
    use_both_pages();
    expect(chained_calls == 2 * REPEATS);
    kn_signals_keep();
    library->set_handler();
    kn_signals_restore();
    use_both_pages();
}

/* The watching thread shows nothing of its work, so this waits until it has gone to sleep a few more times. */
static void wait_for_watcher(void)
{
    long start = 0;
    for (long sleeps = 0; !start || sleeps < start + 20; kn_sleep(1e-3)) {
        struct rusage all;
        struct rusage own;
        expect(getrusage(RUSAGE_THREAD, &own) == 0 && getrusage(RUSAGE_SELF, &all) == 0);
        sleeps = 1 + all.ru_nvcsw - own.ru_nvcsw;
        start = start ? start : sleeps;
    }
}

static void handlers_that_a_later_driver_covers_are_not_lost(void)
{
    kn_signals_keep();
    set_handler(SIGINT, 0);
    load_library();
    library->set_handler();
    wait_for_watcher();
    signal(SIGINT, library->ignore);
    signal(SIGSEGV, library->ignore);
    kn_signals_restore();
    expect_caught(raise_int(), SIGINT, SI_TKILL);
    use_shared_memory();
    expect(ends_by(SIGSEGV, touch_own_page));
}

#define SCENARIO(function)                                                               \
    {                                                                                    \
        .name = #function, .test_func = run_scenario, .initial_state = &(void (*)(void)) \
        {                                                                                \
            function                                                                     \
        }                                                                                \
    }

int main(void)
{
    kn_env_set("KILN_ISOLATION", "off");
    const struct CMUnitTest tests[] = {
        SCENARIO(a_kernels_division_is_harmless_and_default_actions_stay),
        SCENARIO(an_ignored_signal_is_ignored_unless_it_is_a_fault),
        SCENARIO(the_application_gets_its_own_signals_many_times_over),
        SCENARIO(a_handler_that_resets_runs_once_and_the_drivers_stays),
        SCENARIO(a_later_handler_may_chain_to_the_one_that_it_found),
        SCENARIO(handlers_that_another_thread_sets_during_the_opening_stay),
        SCENARIO(a_library_that_is_loaded_after_the_drivers_is_the_applications),
        SCENARIO(nothing_dangles_after_dlclose),
        SCENARIO(a_driver_gets_the_faults_in_its_memory_and_the_application_the_others),
        SCENARIO(a_fault_that_the_driver_declines_has_its_default_action),
        SCENARIO(a_driver_may_put_its_handler_back_on_top),
        SCENARIO(handlers_that_a_later_driver_covers_are_not_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
