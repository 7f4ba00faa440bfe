/* Only on Linux does a thread inherit the processors of the thread that starts it. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include "os/machine/machine.h"

#ifdef __linux__
#include <sched.h>
#endif

void kn_affinity_get(kn_affinity *affinity)
{
    *affinity = (kn_affinity){0};
#ifdef __linux__
    sched_getaffinity(0, sizeof affinity->mask, (void *)affinity->mask);
#endif
}

/* The system refuses a mask that is empty, or whose processors have since gone, and the thread then keeps its own. */
void kn_affinity_set(const kn_affinity *affinity)
{
#ifdef __linux__
    sched_setaffinity(0, sizeof affinity->mask, (const void *)affinity->mask);
#else
    (void)affinity;
#endif
}
