#include "page_faults.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MAX_DISPLACED = 4
};

static char *volatile shared_page;
static struct sigaction displaced[MAX_DISPLACED];
static volatile int displaced_count;
static volatile int depth;

/* A call that comes back to this handler goes on to the next older one. So a handler that leaves by siglongjmp, or one
 * that calls this handler once too often, makes it run off its list. */
static void handle(int number, siginfo_t *info, void *context)
{
    if (depth == 0 && shared_page && info->si_addr == shared_page) {
        mprotect(shared_page, 1, PROT_READ | PROT_WRITE);
        *shared_page = 42;
        return;
    }
    if (++depth > displaced_count)
        abort();
    const struct sigaction *previous = &displaced[displaced_count - depth];
    if (previous->sa_flags & SA_SIGINFO)
        previous->sa_sigaction(number, info, context);
    else if (previous->sa_handler == SIG_DFL)
        sigaction(number, previous, NULL);
    else if (previous->sa_handler != SIG_IGN)
        previous->sa_handler(number);
    depth--;
}

static void set_handler(void)
{
    struct sigaction found;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, &found);
    for (int i = 0; i < displaced_count; i++)
        if (displaced[i].sa_handler == found.sa_handler)
            return;
    if (found.sa_sigaction != handle && displaced_count < MAX_DISPLACED)
        displaced[displaced_count++] = found;
}

static void migrate(void *page)
{
    shared_page = page;
    mprotect(page, 1, PROT_NONE);
}

__attribute__((no_sanitize("undefined"))) static int divide(int dividend, int divisor)
{
    return dividend / divisor;
}

static void ignore(int number)
{
    (void)number;
}

extern const page_faults_calls page_faults;
const page_faults_calls page_faults = {set_handler, migrate, divide, ignore};
