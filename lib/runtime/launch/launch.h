/* What the files of a launch share. */
#ifndef KN_RUNTIME_LAUNCH_LAUNCH_H
#define KN_RUNTIME_LAUNCH_LAUNCH_H

#include "base/arith.h"
#include "runtime/program/program.h"

/* A launch as the driver is to get it. */
typedef struct kn_ndrange {
    cl_uint axes;
    size_t items[3];
    size_t group[3];
    size_t offset[3];
    enum {
        KN_CALLER_PICKS,
        KN_KILN_PICKS,
        KN_DRIVER_PICKS
    } picker; /* Who chooses the local size. */
} kn_ndrange;

static inline bool kn_ndrange_is_empty(const kn_ndrange *shape)
{
    return shape->items[0] == 0 || shape->items[1] == 0 || shape->items[2] == 0;
}

/* Returns the most work-items in a part of the range that leave each compute unit this many parts. It may be 0. */
static inline uint64_t kn_share_of_range(const kn_ndrange *shape, const kiln_device_info *device,
                                         unsigned parts_per_unit)
{
    uint64_t items = kn_saturating_mul(kn_saturating_mul(shape->items[0], shape->items[1]), shape->items[2]);
    return items / parts_per_unit / KN_MAX(device->compute_units, 1);
}

/* arguments.c. kn_args_set takes arguments that have passed kn_args_check, and its caller holds the kernel's lock. */

kiln_status kn_args_check(const kiln_kernel *kernel, const kiln_arg *args, size_t count);
cl_int kn_args_set(const kiln_kernel *kernel, const kiln_arg *args, size_t count);

/* group_size.c */

/* Sets the local size of a launch that leaves it to Kiln, or leaves it to the driver in turn. It asks for a coarsened
 * kernel where that would serve better. */
kiln_status kn_group_pick(kn_ndrange *shape, kiln_kernel *kernel, kn_queue *queue);

/* Sets a local size that is small enough to cut the range into slices by. */
kiln_status kn_group_pick_small(kn_ndrange *shape, kiln_kernel *kernel);

/* coarsened.c. A coarsened kernel is a copy of an application's kernel, in which each work-item loops over a block of
 * the range. The blocks' size is an argument, so PoCL compiles it once for all ranges. */

typedef struct kn_coarsened_launch {
    kiln_kernel *kernel; /* NULL if the launch is to use the original. */
    kn_ndrange shape;
    int32_t offset[4]; /* These three arguments follow those of the original. */
    int32_t items[4];  /* The last is the number of axes. */
    int32_t block[4];
} kn_coarsened_launch;

/* Builds the coarsened kernel, or starts to, unless the kernel does not allow one. No failure reaches the caller, since
 * the original still works. */
void kn_coarsened_request(kiln_kernel *kernel, bool wait);

void kn_coarsened_plan(kn_coarsened_launch *launch, kiln_kernel *kernel, const kn_ndrange *shape);

/* The caller holds the coarsened kernel's lock. */
cl_int kn_coarsened_set_args(const kn_coarsened_launch *launch);

/* launch.c */

/* Checks a range and fixes its local size, so that every slice of it has the same. Where the driver is to pick that,
 * the range stays as it is, and `group` gets what Kiln would pick. */
kiln_status kn_range_fix_group(kiln_range *range, size_t group[3], kiln_kernel *kernel);

/* Checks a launch. Unless the range is empty, it also builds the kernel, and picks the local size that is Kiln's to. */
kiln_status kn_launch_prepare(kn_queue **state, kn_ndrange *shape, kiln_queue *queue, kiln_kernel *kernel,
                              const kiln_range *range, const kiln_arg *args, size_t arg_count);

/* These queue a launch that is prepared. The second also counts it. */
kiln_status kn_launch_enqueue(kn_queue *queue, kiln_kernel *kernel, const kn_ndrange *shape, const kiln_arg *args);
kiln_status kn_launch_counted(kn_queue *queue, kiln_kernel *kernel, const kn_ndrange *shape, const kiln_arg *args);

/* Works like kiln_launch. If the launch is checked against the host, it also gives the time that this has added. */
kiln_status kn_launch(kiln_queue *queue, double *checking_seconds, kiln_kernel *kernel, const kiln_range *range,
                      const kiln_arg *args, size_t arg_count);

/* verified_launch.c. For a queue that verifies, the first tells whether it is this launch's turn, and the second then
 * stands in for kn_launch_counted. */

bool kn_launch_is_sampled(const kn_queue *queue, kiln_kernel *kernel);
kiln_status kn_launch_sampled(kn_queue *queue, double *checking_seconds, kiln_kernel *kernel, const kn_ndrange *shape,
                              const kiln_arg *args);

#endif
