/* Choosing the local size of a launch that leaves it to Kiln. */
#include "runtime/launch/launch.h"

#include "base/arith.h"

#include <math.h>

enum {
    SMALL_GROUP = 256,    /* This fills a compute unit of every vendor's GPUs. */
    POOR_GROUP = 64,      /* On a CPU, starting a smaller group costs more than a light kernel's work in it. */
    GROUPS_PER_UNIT = 4,  /* This many groups for each core even out their ends. */
    STACK_SHARE = 2 << 20 /* This is a quarter of a usual stack, since inlining may copy an array. */
};

static kiln_status limit_by_stack(size_t *limit, kiln_kernel *kernel)
{
    size_t known = kernel->stack_group_limit;
    if (known == 0) {
        kn_bytes text = {0};
        double bytes = 0;
        bool can_follow =
            kn_build_key_print_for_analysis(&text, &kernel->program->build_key, kernel->context->device.info.platform);
        kiln_status status = kn_bytes_status(&text);
        if (status == KILN_OK)
            status = kn_estimate_private_bytes(&bytes, text.data, text.size, can_follow ? kernel->name : NULL);
        free(text.data);
        KILN_TRY(status);
        kernel->stack_group_limit = known = (size_t)fmax(STACK_SHARE / fmax(bytes, 1), 1);
    }
    *limit = KN_MIN(*limit, known);
    return KILN_OK;
}

static kiln_status find_limit(size_t *limit, kiln_kernel *kernel)
{
    *limit = kernel->max_group_size;
    return kernel->context->quirks.has_private_memory_on_stack ? limit_by_stack(limit, kernel) : KILN_OK;
}

static size_t size_of(const size_t group[3])
{
    return group[0] * group[1] * group[2];
}

static size_t largest_divisor(size_t items, size_t limit)
{
    size_t divisor = KN_MAX(KN_MIN(items, limit), 1);
    while (items % divisor != 0)
        divisor--;
    return divisor;
}

static size_t largest_power_of_two_divisor(size_t items, size_t limit)
{
    size_t divisor = 1;
    while (2 * divisor <= limit && items % (2 * divisor) == 0)
        divisor *= 2;
    return divisor;
}

/* The first axis takes as much of the limit as it can, since its work-items are neighbours in memory. */
static void fit(size_t group[3], const kn_ndrange *shape, const kiln_device_info *device, size_t limit,
                size_t (*divide)(size_t items, size_t limit))
{
    for (unsigned axis = 0; axis < 3; axis++) {
        group[axis] = divide(shape->items[axis], KN_MIN(limit, device->max_group_extent[axis]));
        limit /= group[axis];
    }
}

/* Prefers powers of two, which suit a GPU's lanes and which many ranges share. */
static void fit_small(kn_ndrange *shape, const kiln_device_info *device, size_t limit)
{
    fit(shape->group, shape, device, KN_MIN(limit, SMALL_GROUP), largest_power_of_two_divisor);
    if (size_of(shape->group) < KN_MIN(limit, POOR_GROUP))
        fit(shape->group, shape, device, KN_MIN(limit, SMALL_GROUP), largest_divisor);
}

kiln_status kn_group_pick_small(kn_ndrange *shape, kiln_kernel *kernel)
{
    size_t limit = 0;
    KILN_TRY(find_limit(&limit, kernel));
    fit_small(shape, &kernel->context->device.info, limit);
    return KILN_OK;
}

/* Notes a local size, and returns how many different ones the kernel has had, up to one more than it keeps. */
static unsigned count_groups(kn_auto_group *state, const size_t group[3])
{
    for (unsigned i = 0; i < KN_MIN(state->count, KN_KEPT_GROUPS); i++)
        if (memcmp(state->groups[i], group, sizeof state->groups[i]) == 0)
            return state->count;
    if (state->count < KN_KEPT_GROUPS)
        memcpy(state->groups[state->count], group, sizeof state->groups[0]);
    return state->count = KN_MIN(state->count, KN_KEPT_GROUPS) + 1;
}

/* A CPU runs a group as a loop, which is fastest over whole rows. Returns the count of count_groups. */
static unsigned fit_large(kn_ndrange *shape, kiln_kernel *kernel, size_t limit)
{
    kn_auto_group *state = &kernel->auto_group;
    kn_lock(&kernel->lock);
    /* Looking for a divisor can take longer than a launch. */
    if (memcmp(state->last_items, shape->items, sizeof shape->items) != 0) {
        memcpy(state->last_items, shape->items, sizeof shape->items);
        fit(state->last_group, shape, &kernel->context->device.info, limit, largest_divisor);
    }
    memcpy(shape->group, state->last_group, sizeof shape->group);
    unsigned count = count_groups(state, shape->group);
    kn_unlock(&kernel->lock);
    return count;
}

/* Takes the local size that the program was built for, if it has one that suits the range. */
static bool take_declared(kn_ndrange *shape, const kiln_kernel *kernel, size_t limit)
{
    size_t group[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        group[axis] =
            axis == 0 ? kernel->program->build_key.group[0] : KN_MAX(kernel->program->build_key.group[axis], 1);
        if (group[axis] == 0 || group[axis] > KN_MIN(limit, kernel->context->device.info.max_group_extent[axis]) ||
            shape->items[axis] % group[axis] != 0)
            return false;
        limit /= group[axis];
    }
    memcpy(shape->group, group, sizeof group);
    return true;
}

/* PoCL compiles a kernel again for each local size. A coarsened kernel ends that, but costs as much as many of those
 * compiles. So it is built in the background from the second size on, and is waited for at the fourth. */
kiln_status kn_group_pick(kn_ndrange *shape, kiln_kernel *kernel, kn_queue *queue)
{
    const kn_device *device = &kernel->context->device;
    if (device->info.kind != KILN_DEVICE_CPU) {
        shape->picker = KN_DRIVER_PICKS;
        return KILN_OK;
    }
    size_t limit = 0;
    KILN_TRY(find_limit(&limit, kernel));
    if (device->compiles_at_launch && take_declared(shape, kernel, limit))
        return KILN_OK;
    size_t share = (size_t)KN_MAX(kn_share_of_range(shape, &device->info, GROUPS_PER_UNIT), 1);
    unsigned sizes = fit_large(shape, kernel, KN_MIN(limit, share));
    bool is_poor = shape->group[0] < KN_MIN(shape->items[0], POOR_GROUP) && share > SMALL_GROUP;
    if (device->compiles_at_launch && (sizes > 1 || is_poor))
        kn_coarsened_request(kernel, sizes > KN_KEPT_GROUPS && !queue->no_wait);
    return KILN_OK;
}
