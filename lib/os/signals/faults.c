/* Two drivers need a fault handler. PoCL's skips an integer division that traps, and in version 3 it does so anywhere
 * in the process. That of Intel's GPU driver fetches shared memory whose pages it has protected, and calls the previous
 * handler for any other address, but with neither that handler's stack nor its mask.
 *
 * So a fault goes to `route`, which asks the driver only if the fault may be its own. The driver's previous handler is
 * `relay`, which tells `route` that the driver has declined. Both are set with the application's flags and mask. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr and memmem */
#include "os/signals/faults.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __linux__
#include <link.h>
#endif

enum {
    /* The driver gets a copy of the siginfo with one of these in si_errno, which a real fault leaves at 0. A
     * thread-local flag would not do, since its first use may allocate. */
    ASKED = -0x4b01,
    DECLINED = -0x4b02,
    /* The names of a kernel's few symbols lie this near the start of its library. */
    SYMBOL_NAMES_END = 16384
};

typedef void (*fault_handler)(int, siginfo_t *, void *);

/* Neither handler ever changes once it is set, so a chain of handlers cannot become a circle. */
typedef struct shared_signal {
    int number;
    struct sigaction applications;
    atomic_bool is_reset; /* The application's handler has SA_RESETHAND, and has run. */
    _Atomic(fault_handler) drivers;
} shared_signal;

static shared_signal shared[] = {{.number = SIGFPE}, {.number = SIGSEGV}};
static const struct sigaction default_action = {.sa_handler = SIG_DFL};

#define SHARED_END (shared + sizeof shared / sizeof *shared)

static shared_signal *shared_for(int number)
{
    return &shared[number == SIGSEGV];
}

#ifdef __linux__
/* PoCL loads each kernel as a library. This returns 1 for such a library, and -1 for another that has the address. */
static int find_kernel(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    static const char prefix[] = "_pocl_kernel_";
    const ElfW(Phdr) *first = NULL;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        first = first ? first : segment;
        if ((uintptr_t)address - (module->dlpi_addr + segment->p_vaddr) >= segment->p_memsz)
            continue;
        const void *start = (const void *)(module->dlpi_addr + first->p_vaddr); /* NOLINT(performance-no-int-to-ptr) */
        size_t bytes = first->p_filesz < SYMBOL_NAMES_END ? first->p_filesz : SYMBOL_NAMES_END;
        return (first->p_flags & PF_R) && memmem(start, bytes, prefix, sizeof prefix - 1) ? 1 : -1;
    }
    return 0;
}
#endif

static bool may_be_drivers(int number, const siginfo_t *info)
{
#ifdef __linux__
    if (number == SIGFPE && (info->si_code == FPE_INTDIV || info->si_code == FPE_INTOVF))
        return dl_iterate_phdr(find_kernel, info->si_addr) > 0;
#endif
    return number == SIGSEGV && info->si_code == SEGV_ACCERR;
}

/* Does what the system would have done with the application's action. */
static void deliver(int number, siginfo_t *info, void *context)
{
    shared_signal *both = shared_for(number);
    const struct sigaction *action = &both->applications;
    bool was_sent = info->si_code <= 0 || info->si_code == SI_USER;
    if (action->sa_handler == SIG_IGN && was_sent)
        return;
    if (action->sa_handler == SIG_IGN || action->sa_handler == SIG_DFL ||
        (((unsigned)action->sa_flags & SA_RESETHAND) && atomic_exchange(&both->is_reset, true))) {
        /* A real fault happens again on return, so a core file has its address. */
        sigaction(number, &default_action, NULL);
        if (was_sent)
            raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

static void relay(int number, siginfo_t *info, void *context)
{
    if (info->si_errno == ASKED)
        info->si_errno = DECLINED;
    else
        deliver(number, info, context);
}

/* Intel's driver may put its handler back on top, and so come to call this one too. */
static void route(int number, siginfo_t *info, void *context)
{
    if (info->si_errno != ASKED && may_be_drivers(number, info)) {
        siginfo_t question = *info;
        question.si_errno = ASKED;
        fault_handler ask = shared_for(number)->drivers;
        ask(number, &question, context);
        if (question.si_errno != DECLINED)
            return;
    }
    relay(number, info, context);
}

void kn_signal_replace(int number, const struct sigaction *found, const struct sigaction *wanted)
{
    struct sigaction displaced;
    if (sigaction(number, wanted, &displaced) == 0 && displaced.sa_handler != found->sa_handler)
        sigaction(number, &displaced, NULL);
}

static struct sigaction stand_in(const shared_signal *both, fault_handler handler)
{
    struct sigaction action = both->applications;
    action.sa_sigaction = handler;
    action.sa_flags = (action.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO;
    return action;
}

void kn_faults_set_relays(void)
{
    for (shared_signal *both = shared; both < SHARED_END; both++) {
        sigaction(both->number, NULL, &both->applications);
        struct sigaction action = stand_in(both, relay);
        kn_signal_replace(both->number, &both->applications, &action);
    }
}

struct sigaction kn_faults_share(int number, const struct sigaction *drivers, const struct sigaction *displaced)
{
    shared_signal *both = shared_for(number);
    if (both->number != number || displaced->sa_sigaction != relay || both->drivers)
        return *drivers;
    both->drivers = drivers->sa_sigaction;
    return stand_in(both, route);
}

void kn_faults_remove_relays(void)
{
    for (shared_signal *both = shared; both < SHARED_END; both++) {
        struct sigaction current;
        if (sigaction(both->number, NULL, &current) == 0 && current.sa_sigaction == relay)
            kn_signal_replace(both->number, &current, both->is_reset ? &default_action : &both->applications);
    }
}
