/* Putting back the signal handlers that a driver replaces. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr */
#include "os/os.h"

#include <link.h>
#include <signal.h>
#include <string.h>

enum {
    CLASSIC_SIGNALS = 32 /* no driver has been seen to touch the real-time signals above these */
};

static kn_mutex signals_lock = KN_MUTEX_INIT;
static struct sigaction kept_handlers[CLASSIC_SIGNALS];
static unsigned keepers;
static size_t modules_before_drivers;

/* LLVM also replaces the calling thread's alternate stack. */
static _Thread_local stack_t kept_stack;
static _Thread_local unsigned own_depth;

typedef struct search {
    uintptr_t address;
    size_t index; /* in the order of loading */
    bool is_llvm;
} search;

static int visit_module(struct dl_phdr_info *module, size_t size, void *user)
{
    (void)size;
    search *wanted = user;
    for (size_t i = 0; wanted->address && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && wanted->address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            wanted->is_llvm = strstr(module->dlpi_name, "libLLVM") != NULL;
            return 1;
        }
    }
    wanted->index++;
    return 0;
}

/* Another thread of the application may set a handler meanwhile, and that one must stay. A driver's is in a library
 * that came with the drivers, or in LLVM, which a graphics driver may have loaded earlier. */
static bool is_a_drivers(void (*handler)(int))
{
    search wanted = {.address = (uintptr_t)handler};
    return dl_iterate_phdr(visit_module, &wanted) && (wanted.is_llvm || wanted.index >= modules_before_drivers);
}

void kn_signals_keep(void)
{
    if (own_depth++ == 0)
        sigaltstack(NULL, &kept_stack);
    kn_lock(&signals_lock);
    if (modules_before_drivers == 0) {
        search all = {0};
        dl_iterate_phdr(visit_module, &all);
        modules_before_drivers = all.index;
    }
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
        if (is_a_drivers(current.sa_handler))
            sigaction(number, &kept_handlers[number], NULL);
        else
            kept_handlers[number] = current;
    }
    keepers--;
    kn_unlock(&signals_lock);
    if (--own_depth == 0)
        sigaltstack(&kept_stack, NULL);
}
