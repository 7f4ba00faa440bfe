/* What the processor can do, and how much of the machine a container may use. */
#ifndef KN_OS_MACHINE_MACHINE_H
#define KN_OS_MACHINE_MACHINE_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    KN_PROCESSOR_NAME_BYTES = 49
};

/* The name is empty if the processor does not tell it. */
const char *kn_processor_name(char name[KN_PROCESSOR_NAME_BYTES]);

/* Returns 3 or 4 if the processor and the system support all of x86-64-v3 or x86-64-v4, and otherwise 0. */
unsigned kn_x86_64_level(void);

/* Tells the processor that this thread is in a spin loop. */
void kn_processor_relax(void);

/* Makes this thread take subnormal numbers for zero, where the processor can, until its environment is next set. */
void kn_flush_subnormals(void);

/* The processors that a thread may run on, as a bit for each of the 8192 that Linux can have. */
typedef struct kn_affinity {
    uint64_t mask[128];
} kn_affinity;

/* These are for the calling thread. */
void kn_affinity_get(kn_affinity *affinity);
void kn_affinity_set(const kn_affinity *affinity);

typedef struct kn_float_environment {
    fenv_t standard;
    unsigned sse_control;
} kn_float_environment;

/* Saves the thread's floating-point environment, and sets the default one: round to nearest, keep subnormal numbers,
 * and never trap. */
void kn_float_environment_reset(kn_float_environment *saved);
void kn_float_environment_restore(const kn_float_environment *saved);

/* Between those two, makes this thread round up or down, and flush denormals where the processor can. */
void kn_float_environment_skew(bool rounds_up);

/* These give the lowest limit of a Linux control group and its ancestors, in version 1 or 2, or UINT64_MAX if there is
 * none. `membership` is the path of a file like /proc/self/cgroup, and `root` that of a folder like /sys/fs/cgroup. A
 * CPU quota is rounded up to whole processors. */
uint64_t kn_cgroup_processors(const char *membership, const char *root);
uint64_t kn_cgroup_memory_bytes(const char *membership, const char *root);

#endif
