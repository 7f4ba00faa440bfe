/* Threads, time and the process on Windows. */
#include "os/win32.h"

#include <errno.h>
#include <fenv.h>
#include <io.h>
#include <math.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

enum {
    STACK_BYTES = 8 << 20 /* Threads reserve as much as on Linux, since a driver's compiler may run on them. */
};

_Static_assert(sizeof(kn_mutex) == sizeof(SRWLOCK), "kn_mutex stands for SRWLOCK");
_Static_assert(sizeof(kn_condition) == sizeof(CONDITION_VARIABLE), "kn_condition stands for CONDITION_VARIABLE");

void kn_mutex_init(kn_mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void kn_mutex_destroy(kn_mutex *mutex)
{
    (void)mutex;
}

void kn_lock(kn_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool kn_try_lock(kn_mutex *mutex)
{
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void kn_unlock(kn_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void kn_condition_init(kn_condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void kn_condition_destroy(kn_condition *condition)
{
    (void)condition;
}

void kn_condition_wait(kn_condition *condition, kn_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void kn_condition_wake(kn_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void kn_condition_wake_one(kn_condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

typedef struct thread_task {
    void *(*run)(void *);
    void *user;
    fenv_t environment;
} thread_task;

/* A thread gets its creator's floating-point environment, as on POSIX. Windows would start it with a lower precision
 * for the x87 unit than MinGW gives the main thread, and then functions such as exp would round differently on it. */
static unsigned __stdcall run_task(void *given)
{
    thread_task task = *(thread_task *)given;
    free(given);
    fesetenv(&task.environment);
    task.run(task.user);
    return 0;
}

int kn_thread_start(kn_thread *thread, void *(*run)(void *), void *user)
{
    return kn_thread_start_with_stack(thread, STACK_BYTES, run, user);
}

int kn_thread_start_with_stack(kn_thread *thread, size_t stack_bytes, void *(*run)(void *), void *user)
{
    thread_task *task = malloc(sizeof *task);
    if (!task)
        return ENOMEM;
    *task = (thread_task){.run = run, .user = user};
    fegetenv(&task->environment);
    uintptr_t handle =
        _beginthreadex(NULL, (unsigned)stack_bytes, run_task, task, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    *thread = (HANDLE)handle; /* NOLINT(performance-no-int-to-ptr) */
    if (!handle)
        free(task);
    return handle ? 0 : EAGAIN;
}

void kn_thread_join(kn_thread thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

int64_t kn_nanoseconds_of(FILETIME time)
{
    const uint64_t ticks_from_1601_to_1970 = UINT64_C(116444736000000000);
    uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return (int64_t)((ticks - ticks_from_1601_to_1970) * 100);
}

int64_t kn_calendar_ms(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return kn_nanoseconds_of(now) / 1000000;
}

double kn_now(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER ticks_per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)ticks.QuadPart / (double)ticks_per_second.QuadPart;
}

/* Sleep rounds up to 16 ms, and waits for the device poll far more often than that. */
void kn_thread_yield(void)
{
    SwitchToThread();
}

void kn_sleep(double seconds)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    const LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(1e7 * seconds)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(1e3 * seconds) + 1);
    if (timer)
        CloseHandle(timer);
}

long kn_process_id(void)
{
    return (long)GetCurrentProcessId();
}

/* A job's affinity shows in the mask. The mask covers one group of processors, so a full one sets no limit. */
static DWORD processors_in_mask(DWORD all)
{
    DWORD_PTR mask = 0;
    DWORD_PTR full = 0;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &mask, &full) || mask == full)
        return all;
    DWORD count = 0;
    for (; mask; mask &= mask - 1)
        count++;
    return count;
}

/* A job's rate counts ten-thousandths of the whole machine. */
static DWORD processors_in_rate(DWORD all)
{
    const DWORD hard_cap = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
    if (!QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate, NULL) ||
        (rate.ControlFlags & hard_cap) != hard_cap)
        return all;
    return (all * rate.CpuRate + 9999) / 10000;
}

unsigned kn_processor_count(void)
{
    DWORD all = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    DWORD in_mask = processors_in_mask(all);
    DWORD in_rate = processors_in_rate(all);
    DWORD count = in_mask < in_rate ? in_mask : in_rate;
    return count > 1 ? count : 1;
}

uint64_t kn_memory_bytes(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    uint64_t bytes = status.ullTotalPhys;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return bytes;
    if ((job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) && job.JobMemoryLimit < bytes)
        bytes = job.JobMemoryLimit;
    if ((job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY) && job.ProcessMemoryLimit < bytes)
        bytes = job.ProcessMemoryLimit;
    return bytes;
}

/* Large pages need a privilege, and can never be paged out. */
void kn_memory_prefer_huge_pages(void *memory, size_t bytes)
{
    (void)memory;
    (void)bytes;
}

kn_mutex kn_process_lock = KN_MUTEX_INIT;

/* Windows has no fork. */
void kn_watch_for_fork(void)
{
}

unsigned kn_fork_generation(void)
{
    return 0;
}

double kn_strtod(const char *text, char **end)
{
    double value = strtod(text, end);
#ifdef __MINGW32__
    /* MinGW's strtod can return a power of two for the number just below it, where the steps are half as large. */
    int exponent = 0;
    if (fabs(frexp(value, &exponent)) == 0.5) {
        double below = nextafter(value, 0);
        if (fabsl(strtold(text, NULL)) < fabsl(((long double)value + (long double)below) / 2))
            return below;
    }
#endif
    return value;
}

const char *kn_error_text(char *text, size_t capacity, int error)
{
    if (strerror_s(text, capacity, error) != 0)
        snprintf(text, capacity, "error %d", error);
    return text;
}

/* _isatty alone is true of NUL too. */
bool kn_is_terminal(FILE *stream)
{
    int file = _fileno(stream);
    DWORD mode = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return file >= 0 && _isatty(file) && GetConsoleMode((HANDLE)_get_osfhandle(file), &mode);
}

bool kn_stdin_is_ready(void)
{
    return false;
}
