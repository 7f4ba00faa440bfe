/* Sharing SIGFPE and SIGSEGV between a driver and the application. The caller holds one lock around these calls. */
#ifndef KN_OS_SIGNALS_FAULTS_H
#define KN_OS_SIGNALS_FAULTS_H

#include <signal.h>

/* Sets `wanted`, unless another thread has set something else since `found` was read. */
void kn_signal_replace(int number, const struct sigaction *found, const struct sigaction *wanted);

/* Puts a relay in the place of the application's two handlers, for drivers to take as the previous handler. Call it
 * only once, before drivers are loaded. Code that has seen the relay may call it at any later time. */
void kn_faults_set_relays(void);

/* Returns the action to set so that a driver keeps the handler that it has put over `displaced`. If that was the relay,
 * the driver gets only the faults that may be its own. */
struct sigaction kn_faults_share(int number, const struct sigaction *drivers, const struct sigaction *displaced);

/* Gives the application its handler back wherever the relay is still the current one. */
void kn_faults_remove_relays(void);

#endif
