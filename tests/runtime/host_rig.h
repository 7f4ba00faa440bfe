/* For the tests of the host device's driver, which call its table with kernels that are written in C. */
#ifndef KILN_TEST_HOST_RIG_H
#define KILN_TEST_HOST_RIG_H

#include "support/check.h"

#include "runtime/host/host.h"

#include <stdatomic.h>

#define assert_cl(call, expected) assert_int_equal((cl_int)(call), (cl_int)(expected))
#define assert_success(call) assert_cl(call, CL_SUCCESS)

/* Waits for another thread. The limit only turns a hang into a failure. */
#define eventually(condition)                                           \
    for (double deadline = kn_now() + 60; !(condition); kn_sleep(1e-4)) \
    require(kn_now() < deadline, "%s never came true", #condition)

extern const kn_cl *cl;

/* What the library has asked of the system since the last open_rig, and what it is refused. */
extern atomic_int threads_started;
extern atomic_int threads_asleep;
extern atomic_bool threads_are_refused;
extern atomic_long allocations;
extern atomic_long failing_allocation;

typedef struct rig {
    cl_context context;
    cl_command_queue queue;
    cl_command_queue other_queue;
} rig;

/* A cap of 0 is the default. Only the first queue has profiling. */
rig open_rig(unsigned cap);
void close_rig(const rig *ended);

/* The kernel must outlive its launches. */
cl_int create_kernel(const rig *on, cl_kernel *kernel, const host_kernel *code);
cl_mem buffer_of(const rig *on, size_t bytes);
void *pointer_argument(const host_group *group, unsigned index);

test_list thread_tests(void);

#endif
