/* Verification repeats a device's work on the host, to catch a driver that computes wrongly. `verify_every` in
 * kiln_open_params, or KILN_VERIFY=N, turns it on for a sample of the launches and the ops. The calls here check one
 * launch, or an application's own step of several launches. docs/debugging.md says what is compared, and its limits.
 *
 * Checked work waits for its queue, even a no-wait one, and gives the results that it would give unchecked. A mismatch
 * is KILN_ERR_MISMATCH, and is logged as an error. Nothing is checked on the host device itself. */
#ifndef KILN_VERIFY_H
#define KILN_VERIFY_H

#include <kiln/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The tolerances are as in kiln_open_params. KILN_VERIFY_AUTO, the default, takes the context's. */
typedef struct kiln_verify_params {
    size_t size;
    double absolute;
    double relative;
} kiln_verify_params;

#define KILN_VERIFY_PARAMS_INIT                                                                 \
    {                                                                                           \
        KILN_FIELD_(size, sizeof(kiln_verify_params)), KILN_FIELD_(absolute, KILN_VERIFY_AUTO), \
            KILN_FIELD_(relative, KILN_VERIFY_AUTO)                                             \
    }
KILN_API size_t kiln_verify_params_init(kiln_verify_params *params, size_t size);

/* Works like kiln_launch, and checks this launch whatever `verify_every` is. A mismatch names the kernel, the argument,
 * the first index and both values. It goes to the caller alone, so the queue stays usable.
 *
 * It launches nothing if the kernel has no host code (KILN_ERR_NO_DEVICE), or if the host cannot take the launch
 * (KILN_ERR_UNSUPPORTED). That status comes after the launch if a difference may be due to the order of atomics
 * within a group. KILN_ERR_OUT_OF_MEMORY may come before the launch or after it. */
KILN_API kiln_status kiln_launch_verified(kiln_queue *queue, kiln_kernel *kernel, kiln_range range,
                                          const kiln_arg *args, size_t arg_count, const kiln_verify_params *params);

/* Tells whether a sample of the queue's work is checked. */
KILN_API bool kiln_queue_verifies(const kiln_queue *queue);

/* With the next three calls a step is checked against code of the application's own, as the ops do.
 *
 * This counts one more step of that name, and tells whether to check it. If so, copy its inputs, queue its work, copy
 * its outputs, compare them, and call kiln_verify_end, all on this thread. Nothing else that the thread queues there
 * meanwhile is checked. A queue has one such check at a time, and other threads' steps go unchecked while it lasts. */
KILN_API bool kiln_verify_begin(kiln_queue *queue, const char *name);

/* Works like kiln_read, but stays out of the counters, the timings and the trace. */
KILN_API kiln_status kiln_verify_read(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes);

/* Ends the check, and returns the queue's status. `outcome` is KILN_OK, or KILN_ERR_MISMATCH with this thread's message
 * (see kiln_fail), which makes the queue fail. Any other status counts the check as skipped. So does a mismatch if
 * another thread has used the queue since kiln_verify_begin, since that may have changed the data. */
KILN_API kiln_status kiln_verify_end(kiln_queue *queue, kiln_status outcome);

#ifdef __cplusplus
}
#endif

#endif
