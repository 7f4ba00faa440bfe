/* A spinning thread yields, since a CPU's driver needs its processor. On a busy machine a yield costs a whole time
 * slice, where a sleeper would be woken ahead of the others. So after one slow yield there is no spinning for a while.
 */
#include "runtime/isolation/spin.h"

#include "os/machine/machine.h"
#include "os/os.h"

#include <math.h>

enum {
    SPINS_PER_YIELD = 16
};

static const double spin_seconds = 60e-6;
static const double slow_yield_seconds = 500e-6;

/* A rest is this many times as long as the yield was, so slow yields take a hundredth of the time. */
static const double rest_factor = 100;
static const double longest_rest_seconds = 0.5;

bool kn_spin(kn_spinner *spinner, bool (*is_done)(void *user), void *user)
{
    if (is_done(user))
        return true;
    double start = kn_now();
    if (start < spinner->resting_until)
        return false;
    for (double now = start; now - start < spin_seconds;) {
        for (int i = 0; i < SPINS_PER_YIELD; i++) {
            kn_processor_relax();
            if (is_done(user))
                return true;
        }
        kn_thread_yield();
        double yielded = kn_now() - now;
        now += yielded;
        if (yielded > slow_yield_seconds)
            spinner->resting_until = now + fmin(rest_factor * yielded, longest_rest_seconds);
    }
    return is_done(user);
}
