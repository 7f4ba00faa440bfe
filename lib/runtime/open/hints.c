/* The launch hints that follow from a device's limits and its measured speed. */
#include "runtime/open/lifecycle.h"

#include "base/arith.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SLICE_ELEMENTS = 1 << 30, /* This keeps every index within a launch in 31 bits. */
    LEAST_SLICE_ELEMENTS = 1 << 20,
    LEAST_GROUPS_PER_UNIT = 2 /* One group then works while another waits at a barrier. */
};

/* A slice lasts this long at the device's full speed, and so twice as long in a usual kernel. */
static const double slice_seconds = 0.025;

/* These are those of a slow card and of slow built-in graphics. */
static kiln_device_speed guess_speed(const kiln_device_info *device)
{
    double scale = device->kind == KILN_DEVICE_DISCRETE_GPU ? 4 : 1;
    return (kiln_device_speed){
        .bandwidth = scale * 16e9, .flops = scale * 170e9, .filling_items = UINT64_C(2048) * device->compute_units};
}

kiln_launch_hints kn_hints_for(const kn_device *device, kiln_family family)
{
    const kiln_device_info *info = &device->info;
    kiln_launch_hints hints = {.family = device->is_host ? KILN_FAMILY_CPU : family,
                               .vector_width = kn_device_lanes(info),
                               .group_size = 256,
                               .slice_elements = MOST_SLICE_ELEMENTS,
                               .slice_products = UINT64_MAX,
                               .filling_groups = 8 * info->compute_units};
    /* The cpu family depends on long loops. */
    if (hints.family == KILN_FAMILY_AUTO)
        hints.family = info->kind == KILN_DEVICE_CPU && !info->loop_cap ? KILN_FAMILY_CPU : KILN_FAMILY_GPU;
    while (hints.group_size > 1 && hints.group_size > KN_MIN(info->max_group_size, info->max_group_extent[0]))
        hints.group_size = hints.group_size > 16 ? hints.group_size / 4 : 1;
    const char *sub_groups = kn_env("KILN_SUB_GROUPS");
    if (!sub_groups || strcmp(sub_groups, "off") != 0)
        hints.sub_groups = kn_device_sub_groups(device);
    if (info->kind == KILN_DEVICE_CPU)
        return hints; /* A CPU has no watchdog. */
    const kiln_device_speed speed = kn_is_measured(info) ? info->speed : guess_speed(info);
    double elements = fmax(slice_seconds * speed.bandwidth / KILN_SLICE_ELEMENT_BYTES, LEAST_SLICE_ELEMENTS);
    hints.slice_elements = (uint32_t)fmin(elements, MOST_SLICE_ELEMENTS);
    hints.slice_products = (uint64_t)fmax(slice_seconds * speed.flops / 2, LEAST_SLICE_ELEMENTS);
    uint64_t groups = KN_MIN(kn_divide_up(speed.filling_items, hints.group_size), UINT64_C(32) * info->compute_units);
    hints.filling_groups = (uint32_t)KN_MAX(groups, (uint64_t)LEAST_GROUPS_PER_UNIT * info->compute_units);
    return hints;
}
