/* Finding this library's file, and restoring the signal handlers that a driver's library replaces. This is apart from
 * posix.c because _GNU_SOURCE changes other functions, such as strerror_r. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "os/signals/faults.h"
#include "os/system.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

bool kn_library_path(char path[KN_PATH_BYTES])
{
    static const char anchor = 0;
    Dl_info module = {0};
    return dladdr(&anchor, &module) && module.dli_fname && strchr(module.dli_fname, '/') &&
           snprintf(path, KN_PATH_BYTES, "%s", module.dli_fname) < KN_PATH_BYTES;
}

static void pin(const Dl_info *module)
{
    if (!dlopen(module->dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        (void)dlerror(); /* The module is the program itself. */
}

void kn_library_pin(const void *address)
{
    static const char anchor = 0;
    Dl_info own = {0};
    Dl_info other = {0};
    if (dladdr(&anchor, &own) && dladdr(address, &other) && other.dli_fbase != own.dli_fbase)
        pin(&other);
}

enum {
    CLASSIC_SIGNALS = 32 /* No driver has been seen to touch the real-time signals above these. */
};

static const double WATCH_SECONDS = 1e-3;

static kn_mutex signals_lock = KN_MUTEX_INIT;
static struct sigaction kept_handlers[CLASSIC_SIGNALS];
static struct sigaction mending_handlers[CLASSIC_SIGNALS]; /* Those that drivers have set over the kept ones. */
static unsigned keepers;
static bool has_set_relays;

static kn_thread watcher;
static atomic_bool is_watching;
static _Thread_local bool owns_watcher;

/* LLVM also replaces the calling thread's alternate stack. */
static _Thread_local stack_t kept_stack;
static _Thread_local unsigned own_depth;

/* A handler that mends a fault has to see its address, and has to stay. LLVM's handlers, which only clean up on the way
 * to a crash, each lack one of the two. */
static bool mends_faults(int number, const struct sigaction *action)
{
    return (number == SIGFPE || number == SIGSEGV || number == SIGBUS || number == SIGILL) &&
           (action->sa_flags & SA_SIGINFO) && !((unsigned)action->sa_flags & SA_RESETHAND);
}

/* Notes the current handler, and tells whether a driver has set it. One that the application has set is kept. */
static bool observe(int number, struct sigaction *current)
{
    if (sigaction(number, NULL, current) != 0)
        return false;
    if (current->sa_handler == kept_handlers[number].sa_handler ||
        !kn_is_drivers_code((uintptr_t)current->sa_handler)) {
        kept_handlers[number] = *current;
        mending_handlers[number].sa_sigaction = NULL;
        return false;
    }
    if (mends_faults(number, current))
        mending_handlers[number] = *current;
    return true;
}

/* Loading drivers takes long, and a handler that is set meanwhile, by the application or by one driver, cannot be read
 * once the next driver has replaced it. This thread changes nothing, since a driver may need a handler as it starts. */
static void *watch(void *unused)
{
    while (is_watching) {
        kn_lock(&signals_lock);
        for (int number = 1; number < CLASSIC_SIGNALS; number++)
            observe(number, &(struct sigaction){0});
        kn_unlock(&signals_lock);
        kn_sleep(WATCH_SECONDS);
    }
    return unused;
}

static void settle(int number)
{
    struct sigaction current;
    if (!observe(number, &current))
        return;
    if (mending_handlers[number].sa_sigaction)
        kept_handlers[number] = kn_faults_share(number, &mending_handlers[number], &kept_handlers[number]);
    mending_handlers[number].sa_sigaction = NULL;
    kn_signal_replace(number, &current, &kept_handlers[number]);
}

void kn_signals_keep(void)
{
    if (own_depth++ == 0)
        sigaltstack(NULL, &kept_stack);
    kn_lock(&signals_lock);
    bool is_first = !has_set_relays;
    has_set_relays = true;
    if (is_first)
        kn_faults_set_relays();
    if (keepers++ == 0) {
        kn_note_modules(false);
        for (int number = 1; number < CLASSIC_SIGNALS; number++)
            sigaction(number, NULL, &kept_handlers[number]);
    }
    kn_unlock(&signals_lock);
    if (!is_first)
        return;
    /* Drivers are never unloaded, and will hold the relays' address. */
    Dl_info own = {0};
    if (dladdr(&keepers, &own))
        pin(&own);
    is_watching = true;
    owns_watcher = kn_thread_start(&watcher, watch, NULL) == 0;
}

void kn_signals_restore(void)
{
    if (--own_depth == 0) {
        sigaltstack(&kept_stack, NULL);
        if (owns_watcher) {
            is_watching = owns_watcher = false;
            kn_thread_join(watcher);
        }
    }
    kn_lock(&signals_lock);
    kn_note_modules(true);
    for (int number = 1; number < CLASSIC_SIGNALS; number++)
        settle(number);
    if (--keepers == 0)
        kn_faults_remove_relays();
    kn_unlock(&signals_lock);
}
