/* The host device: Kiln's own driver, which runs host code on Kiln's threads. It fills the same table of calls as any
 * other driver, but it has no compiler, and its objects are no OpenCL objects that an application could use. */
#ifndef KN_RUNTIME_HOST_HOST_H
#define KN_RUNTIME_HOST_HOST_H

#include "runtime/driver/opencl.h"

#include "host/layout.h"

/* These last as long as the process, and getting them starts nothing. */
const kn_cl *kn_host_calls(void);
cl_platform_id kn_host_platform(void);
cl_device_id kn_host_device(void);

/* Returns the best instruction set that the processor has, or the lower one that KILN_HOST_LEVEL names. */
host_level kn_host_level(void);

/* A property for clCreateContext: the most threads that work for the context at once. The default, and the device's
 * number of compute units, is what the affinity mask and the container's CPU limit allow. At that number, which
 * the system enforces itself, a queue gets a thread of its own if others keep all threads busy. */
#define KN_CONTEXT_HOST_THREADS 0x4b01

/* Makes a program whose kernels are those of the build. clBuildProgram only looks for -cl-denorms-are-zero. */
cl_program kn_host_program_create(cl_context context, const host_build *build, cl_int *error);

size_t kn_host_max_group_size(const host_kernel *code);
bool kn_host_has_stack_for(const host_kernel *code);

/* A launch that verification repeats. It prints nothing, and its memory is the caller's. */
typedef struct kn_host_repetition {
    const host_kernel *code;
    void *const *args;         /* As in host_group. */
    const size_t *local_bytes; /* For each argument, the local memory that it asks for. */
    unsigned axes;
    size_t offset[3];
    size_t items[3];
    size_t group[3];
    bool is_reversed; /* The last group starts first. */
    int rounding;     /* Unless this is 0, floats are rounded towards its sign, and denormals are flushed. */
} kn_host_repetition;

/* Runs the launch and waits for it. `has_rounded` tells whether any operation on floats was inexact. */
cl_int kn_host_repeat(cl_command_queue queue, bool *has_rounded, const kn_host_repetition *repetition);

#endif
