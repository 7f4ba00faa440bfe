/* What the cpu family's methods of convolution share: dealing tasks out to the cores. */
#ifndef KN_OPS_CONV_CPU_H
#define KN_OPS_CONV_CPU_H

#include "ops/conv/conv.h"

#include "conv/layout_cpu.h"

enum {
    KN_CONV_TASKS_PER_CORE = 4 /* With several tasks each, no core waits long for the last. */
};

extern const kn_conv_method kn_conv_cpu_direct;
extern const kn_conv_method kn_conv_cpu_implicit;
extern const kn_conv_method kn_conv_cpu_winograd;

typedef struct kn_conv_machine {
    uint32_t cores;
    uint32_t panel;
    uint32_t tile_rows;
} kn_conv_machine;

kn_conv_machine kn_conv_machine_of(const kn_conv_job *job);

typedef struct kn_conv_schedule {
    conv_tasks tasks;
    uint64_t count;
    uint32_t workers;
} kn_conv_schedule;

/* Schedules the tasks. Where the output's pixels have too few parts to go round, its channels are cut too. */
kn_conv_schedule kn_conv_schedule_tasks(const conv_shape *shape, const kn_conv_machine *cpu, uint64_t parts,
                                        uint32_t most_panels, uint32_t wanted_tasks);

/* Launches a kernel that has a work-item for each task, and no workspace. `details` is its last argument. */
kiln_status kn_conv_launch_items(const kn_conv_job *job, const char *kernel, uint64_t tasks, kiln_arg details);

/* These serve a kernel that has one work-item for each core, each with its own scratch in the workspace. */
uint64_t kn_conv_scratch_bytes(const kn_conv_schedule *plan);
kiln_status kn_conv_launch_workers(const kn_conv_job *job, const char *kernel, kn_conv_schedule plan, kiln_arg details);

#endif
