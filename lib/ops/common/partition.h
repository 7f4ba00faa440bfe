/* How many work-groups the gpu family gives a stream of elements, and how many of them one launch takes. */
#ifndef KN_OPS_COMMON_PARTITION_H
#define KN_OPS_COMMON_PARTITION_H

#include "ops/common/kernels.h"

enum {
    KN_GROUPS_PER_UNIT = 8, /* A discrete GPU's compute unit holds about this many groups at once. */
    /* An integrated GPU has little bandwidth to fill, and its units may be single EUs, so more would only queue. */
    KN_INTEGRATED_GROUPS = 128,
    KN_LEAST_GROUPS_PER_UNIT = 2,
    KN_MOST_SLICES_IN_LAUNCH = 4
};

/* Gives the groups that keep the device busy, for work whose rounding depends on how it is shared out. Unlike
 * `filling_groups`, this follows only from what the driver reports. */
static inline uint64_t kn_planned_groups(const kn_kernels *kernels)
{
    uint64_t units = KN_MAX(kernels->compute_units, 1);
    if (kn_device_of(kernels->queue)->kind != KILN_DEVICE_INTEGRATED_GPU)
        return KN_GROUPS_PER_UNIT * units;
    return KN_MAX(KN_MIN(KN_GROUPS_PER_UNIT * units, KN_INTEGRATED_GROUPS), KN_LEAST_GROUPS_PER_UNIT * units);
}

/* Gives the most groups for one launch, if each costs as much as copying `elements`. That is a slice, or to fill the
 * device twice it is up to a few slices. */
static inline uint64_t kn_groups_in_launch(const kn_kernels *kernels, uint64_t elements)
{
    uint64_t in_slice = kernels->slice_elements / KN_MAX(elements, 1);
    uint64_t filling = KN_MIN(2 * (uint64_t)kernels->filling_groups, KN_MOST_SLICES_IN_LAUNCH * in_slice);
    return KN_MAX(KN_MAX(in_slice, filling), 1);
}

#endif
