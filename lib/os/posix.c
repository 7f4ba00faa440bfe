/* Threads, time, signals and libraries on POSIX systems. */
#include "os/os.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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

void kn_unlock(kn_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

double kn_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *kn_env(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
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

enum {
    CLASSIC_SIGNALS = 32 /* no driver has been seen to touch the real-time signals above these */
};

static kn_mutex signals_lock = KN_MUTEX_INIT;
static struct sigaction kept_handlers[CLASSIC_SIGNALS];
static unsigned signal_keepers;

void kn_signals_keep(void)
{
    kn_lock(&signals_lock);
    if (signal_keepers++ == 0)
        for (int number = 1; number < CLASSIC_SIGNALS; number++)
            sigaction(number, NULL, &kept_handlers[number]);
    kn_unlock(&signals_lock);
}

void kn_signals_restore(void)
{
    kn_lock(&signals_lock);
    for (int number = 1; number < CLASSIC_SIGNALS; number++) {
        struct sigaction current;
        if (sigaction(number, NULL, &current) == 0 && current.sa_handler != kept_handlers[number].sa_handler)
            sigaction(number, &kept_handlers[number], NULL);
    }
    signal_keepers--;
    kn_unlock(&signals_lock);
}

/* The unversioned name exists only where development files are installed. */
const char *const kn_opencl_library_names[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};

const char kn_opencl_loader_advice[] = "the OpenCL loader (ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd elsewhere)";
const char kn_opencl_driver_advice[] = "your graphics card's OpenCL driver, or PoCL to compute on the CPU "
                                       "(pocl-opencl-icd on Debian and Ubuntu, pocl elsewhere)";

void *kn_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

kn_function kn_library_function(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    kn_function function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}
