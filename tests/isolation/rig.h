/* What the tests of a driver's process share on Linux. No test loads a driver into its own process. */
#ifndef KILN_TEST_ISOLATION_RIG_H
#define KILN_TEST_ISOLATION_RIG_H

#include "bad_kernels.h"

#include <sys/types.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

/* As cmocka's setup of a group. It gives the tests a scratch folder, with Kiln's state and cache in it, and one driver:
 * PoCL, unless the environment names another. leave_scratch_dir ends the group. */
int set_up_rig(void **state);

/* Makes the fake driver the first, and PoCL the second, for what is opened from now on. The fake one has just passed
 * its tests, and has no fault yet. It skips the test without PoCL. */
void start_with_a_sound_fake(void);
int remove_faults(void **state);
#define fake_test(function) cmocka_unit_test_teardown(function, remove_faults)

bool is_fake(const kiln_context *context);
kiln_context *open_fake(void);

/* Gives later contexts an empty cache of PoCL's, so that what a dying driver writes there reaches no other test. */
void use_own_pocl_cache(void);

/* Opens a context, which must be isolated. `params` may be NULL. */
kiln_context *open_isolated(const kiln_open_params *params);

/* Closes the context, and asserts that its process has been reaped. */
void close_isolated(kiln_context **context);

pid_t process_of(const kiln_context *context);

/* Fills Kiln's cache with the kernels of bad_kernels.cl that end, so that later contexts compile nothing. */
void warm_cache(void);

/* Runs a function in a forked copy, which a failed assertion aborts. No handler runs at its exit. */
pid_t start_copy(void (*run)(void));
void assert_copy_succeeds(pid_t copy);
#define in_a_copy(run) assert_copy_succeeds(start_copy(run))

/* Waits until the condition holds, and fails if that takes minutes. */
#define await(condition)                                         \
    for (double since_ = kn_now(); !(condition); kn_sleep(1e-3)) \
    require(kn_now() - since_ < 300, "it never held that " #condition)

/* Returns the text of /proc/ID/NAME, which is empty if there is none. It lasts until the next call. */
const char *process_file(pid_t process, const char *name);

/* Tells whether a process is gone, or is a zombie. */
bool has_ended(pid_t process);

typedef struct segment {
    int id;
    unsigned mode;
    size_t bytes;
} segment;

/* Counts the System V segments that a process has made and that still exist, and lists as many as fit. */
size_t list_segments(segment *segments, size_t capacity, pid_t creator);

/* What this process holds, apart from memory. */
typedef struct holdings {
    size_t descriptors;
    size_t threads;
    size_t segments;
} holdings;

holdings count_holdings(void);
void assert_holdings(holdings expected);

#endif
