/* Finding this library's file, and restoring the signal handlers that a driver's library replaces. This is apart from
 * posix.c because _GNU_SOURCE changes other functions, such as strerror_r. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "os/system.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>

bool kn_library_path(char path[KN_PATH_BYTES])
{
    static const char anchor = 0;
    Dl_info module = {0};
    return dladdr(&anchor, &module) && module.dli_fname && strchr(module.dli_fname, '/') &&
           snprintf(path, KN_PATH_BYTES, "%s", module.dli_fname) < KN_PATH_BYTES;
}

void kn_library_pin(const void *address)
{
    static const char anchor = 0;
    Dl_info own = {0};
    Dl_info other = {0};
    if (dladdr(&anchor, &own) && dladdr(address, &other) && other.dli_fbase != own.dli_fbase &&
        !dlopen(other.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        (void)dlerror(); /* The address is in the program itself. */
}

enum {
    CLASSIC_SIGNALS = 32 /* No driver has been seen to touch the real-time signals above these. */
};

static kn_mutex signals_lock = KN_MUTEX_INIT;
static struct sigaction kept_handlers[CLASSIC_SIGNALS];
static unsigned keepers;

/* LLVM also replaces the calling thread's alternate stack. */
static _Thread_local stack_t kept_stack;
static _Thread_local unsigned own_depth;

void kn_signals_keep(void)
{
    if (own_depth++ == 0)
        sigaltstack(NULL, &kept_stack);
    kn_lock(&signals_lock);
    kn_note_modules();
    if (keepers++ == 0)
        for (int number = 1; number < CLASSIC_SIGNALS; number++)
            sigaction(number, NULL, &kept_handlers[number]);
    kn_unlock(&signals_lock);
}

void kn_signals_restore(void)
{
    kn_lock(&signals_lock);
    for (int number = 1; number < CLASSIC_SIGNALS; number++) {
        struct sigaction current;
        if (sigaction(number, NULL, &current) != 0 || current.sa_handler == kept_handlers[number].sa_handler)
            continue;
        /* Another thread of the application may set a handler meanwhile, and that one must stay. */
        if (kn_is_drivers_code((uintptr_t)current.sa_handler))
            sigaction(number, &kept_handlers[number], NULL);
        else
            kept_handlers[number] = current;
    }
    keepers--;
    kn_unlock(&signals_lock);
    if (--own_depth == 0)
        sigaltstack(&kept_stack, NULL);
}
