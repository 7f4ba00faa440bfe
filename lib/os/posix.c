/* Threads, time and libraries on POSIX systems. */
#include "os/os.h"

#include <dlfcn.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#else
extern char **environ;
#endif

void kn_mutex_init(kn_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void kn_mutex_destroy(kn_mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void kn_lock(kn_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

bool kn_try_lock(kn_mutex *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

void kn_unlock(kn_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void kn_condition_init(kn_condition *condition)
{
    pthread_cond_init(condition, NULL);
}

void kn_condition_destroy(kn_condition *condition)
{
    pthread_cond_destroy(condition);
}

void kn_condition_wait(kn_condition *condition, kn_mutex *mutex)
{
    pthread_cond_wait(condition, mutex); /* NOLINT(bugprone-spuriously-wake-up-functions): callers loop */
}

void kn_condition_wake(kn_condition *condition)
{
    pthread_cond_broadcast(condition);
}

void kn_condition_wake_one(kn_condition *condition)
{
    pthread_cond_signal(condition);
}

static int start_thread(kn_thread *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *user)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, attributes, run, user);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int kn_thread_start(kn_thread *thread, void *(*run)(void *), void *user)
{
    return start_thread(thread, NULL, run, user);
}

int kn_thread_start_with_stack(kn_thread *thread, size_t stack_bytes, void *(*run)(void *), void *user)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0)
        return error;
    error = pthread_attr_setstacksize(&attributes, stack_bytes);
    if (error == 0)
        error = start_thread(thread, &attributes, run, user);
    pthread_attr_destroy(&attributes);
    return error;
}

void kn_thread_join(kn_thread thread)
{
    pthread_join(thread, NULL);
}

void kn_thread_yield(void)
{
    sched_yield();
}

void kn_sleep(double seconds)
{
    const struct timespec span = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    nanosleep(&span, NULL);
}

kn_mutex kn_process_lock = KN_MUTEX_INIT;
static unsigned generation;

static void note_fork(void)
{
    generation++;
    kn_mutex_init(&kn_process_lock);
}

static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

void kn_watch_for_fork(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
}

unsigned kn_fork_generation(void)
{
    return generation;
}

long kn_process_id(void)
{
    return (long)getpid();
}

double kn_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int64_t kn_calendar_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

const char *kn_env(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void kn_env_visit(void (*visit)(void *user, const char *setting), void *user)
{
    for (char *const *setting = environ; setting && *setting; setting++)
        visit(user, *setting);
}

double kn_strtod(const char *text, char **end)
{
    return strtod(text, end);
}

const char *kn_error_text(char *text, size_t capacity, int error)
{
    if (strerror_r(error, text, capacity) != 0)
        snprintf(text, capacity, "error %d", error);
    return text;
}

bool kn_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) != 0;
}

bool kn_stdin_is_ready(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
}

void *kn_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

const char *kn_library_error(void)
{
    const char *error = dlerror();
    return error ? error : "it cannot be loaded";
}

kn_function kn_library_function(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    kn_function function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

/* NULL stands for the program, with the libraries that it links or that were preloaded. */
static bool has_opencl(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    bool has = library && dlsym(library, "clGetPlatformIDs");
    if (library)
        dlclose(library);
    (void)dlerror();
    return has;
}

bool kn_opencl_is_loaded(void)
{
    const char *const *name = kn_opencl_library_names;
    while (*name && !has_opencl(*name))
        name++;
    return *name || has_opencl(NULL);
}
