/* Running the helper on Windows, and the helper's own side. The channel arrives as its standard input, and is then
 * moved out of the drivers' way. */
#include "os/win32.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum {
    WATCH_MILLISECONDS = 200,
    STARVATION_BOOST_SECONDS = 5
};

/* With less idle time than this between two samples, which are a tenth of a second apart, the machine is busy. */
static const double least_idle_seconds = 0.025;

static HANDLE channel;

int kn_child_run(const char *path, const char *argument, const kn_child_io *io, double seconds, kn_child_report *report)
{
    const char *const arguments[] = {path, argument, NULL};
    int exit_status = 0;
    return kn_process_run(&(kn_process){path, arguments, true, seconds}, io, report, &exit_status);
}

static double seconds_of(FILETIME span)
{
    return 1e-7 * (double)((uint64_t)span.dwHighDateTime << 32 | span.dwLowDateTime);
}

/* Windows does not tell whether a thread waits for a processor. None does while a processor is idle, and Windows runs
 * even a starved thread every few seconds. */
void kn_activity_sample(kn_process_activity *activity, intptr_t process)
{
    FILETIME times[4];
    if (GetProcessTimes(LongToHandle((long)process), &times[0], &times[1], &times[2], &times[3])) {
        double used = seconds_of(times[2]) + seconds_of(times[3]);
        activity->last_ran = used > activity->cpu_seconds ? kn_now() : activity->last_ran;
        activity->cpu_seconds = used;
    }
    double idle_before = activity->idle_seconds;
    if (GetSystemTimes(&times[0], &times[1], &times[2]))
        activity->idle_seconds = seconds_of(times[0]);
    activity->is_runnable = activity->idle_seconds - idle_before < least_idle_seconds &&
                            kn_now() - activity->last_ran < STARVATION_BOOST_SECONDS;
}

static LONG WINAPI end_at_once(EXCEPTION_POINTERS *exception)
{
    TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

/* Left alone, abort shows a dialog or exits with a plain 3. */
static void end_as_a_crash(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): abort calls this like any function */
    TerminateProcess(GetCurrentProcess(), STATUS_STACK_BUFFER_OVERRUN);
}

void kn_child_begin(void)
{
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    SetUnhandledExceptionFilter(end_at_once);
    signal(SIGABRT, end_as_a_crash);
    /* The current folder is the application's, and no place to look for a driver's libraries. */
    SetDllDirectoryW(L"");
    HANDLE self = GetCurrentProcess();
    DuplicateHandle(self, GetStdHandle(STD_INPUT_HANDLE), self, &channel, 0, FALSE, DUPLICATE_SAME_ACCESS);
    if (!freopen("NUL", "r", stdin))
        SetStdHandle(STD_INPUT_HANDLE, NULL);
}

bool kn_child_read(void *bytes, size_t size)
{
    return kn_raw_read_all(HandleToLong(channel), bytes, size);
}

bool kn_child_write(const void *bytes, size_t size)
{
    return kn_raw_write_all(HandleToLong(channel), (kn_span){bytes, size}) == 0;
}

/* This thread polls, since a plain handle does one thing at a time, and a blocked read would hold up the reply. */
static void *await_hang_up(void *unused)
{
    while (PeekNamedPipe(channel, NULL, 0, NULL, NULL, NULL))
        Sleep(WATCH_MILLISECONDS);
    TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
    return unused;
}

/* This matters only where the parent could not put this process in a job object. */
void kn_child_follow_parent(void)
{
    kn_thread watcher;
    if (kn_thread_start(&watcher, await_hang_up, NULL) == 0)
        CloseHandle(watcher);
}

/* The job object ends the helper with its parent. */
const bool kn_child_can_detach = false;

int kn_child_detach(bool *is_copy)
{
    *is_copy = false;
    return ENOSYS;
}

void kn_child_end_after(unsigned seconds)
{
    (void)seconds;
}
