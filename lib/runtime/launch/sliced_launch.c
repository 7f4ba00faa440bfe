/* An application's launch, cut into slices of about equal time. */
#include "base/arith.h"
#include "base/number.h"
#include "runtime/launch/launch.h"

#include <math.h>

enum {
    FIRST_ITEMS = 1024,
    MAX_GROWTH = 4 /* A slice that was too small to fill the device says little about a large one. */
};

/* Where the calls cannot be followed, the whole program counts. */
static kiln_status read_source(kiln_kernel *kernel)
{
    kn_bytes text = {0};
    bool can_follow =
        kn_build_key_print_for_analysis(&text, &kernel->program->build_key, kernel->context->device.info.platform);
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        status = kn_find_range_reads(&kernel->range_reads, text.data, text.size, can_follow ? kernel->name : NULL);
    kernel->knows_range_reads = status == KILN_OK;
    free(text.data);
    return status;
}

static kiln_status learn_range_reads(kiln_kernel *kernel)
{
    kn_lock(&kernel->program->build_lock);
    kiln_status status = kernel->knows_range_reads ? KILN_OK : read_source(kernel);
    kn_unlock(&kernel->program->build_lock);
    return status;
}

/* A range of one group, or of none, needs no cut and takes any axis. */
static kiln_status pick_axis(unsigned *axis, const kiln_kernel *kernel, const kiln_range *range, const size_t group[3])
{
    const char *const *reads = kernel->range_reads.function;
    for (*axis = 0; *axis < range->axes; ++*axis)
        if (range->items[*axis] == 0)
            return KILN_OK;
    kn_bytes obstacles = {0};
    while (*axis > 0 && (range->items[*axis - 1] == group[*axis - 1] || reads[*axis - 1])) {
        --*axis;
        if (range->items[*axis] > group[*axis])
            kn_bytes_print(&obstacles, "%s%s on axis %u", obstacles.size ? " and " : "", reads[*axis], *axis);
    }
    kiln_status status = kn_bytes_status(&obstacles);
    if (*axis > 0)
        --*axis;
    else if (status == KILN_OK && obstacles.size > 0)
        status = KN_FAIL(KILN_ERR_UNSUPPORTED,
                         "launch %s: it cannot be sliced, since it may read %s, which a slice would change; use "
                         "get_global_id, and pass sizes as arguments",
                         kernel->name, obstacles.data);
    free(obstacles.data);
    return status;
}

kiln_status kiln_launch_sliced(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                               size_t arg_count, const kiln_slice_params *params)
{
    kiln_slice_params resolved = KILN_SLICE_PARAMS_INIT;
    KILN_TRY(kn_take_params("launch", &resolved, params));
    if (resolved.seconds == KILN_FOREVER)
        resolved.seconds = HUGE_VAL;
    if (!(resolved.seconds > 0))
        return KN_INVALID("launch: a slice of %s s; it must be positive", kn_number(resolved.seconds).text);
    KN_REQUIRE("launch", kernel);
    size_t group[3];
    KILN_TRY(kn_range_fix_group(&range, group, kernel));
    KILN_TRY(learn_range_reads(kernel));
    unsigned axis = 0;
    KILN_TRY(pick_axis(&axis, kernel, &range, group));
    /* A driver that picks the group may pick another for each slice, and the other axes' group ids would show it. */
    const char *const *reads = kernel->range_reads.function;
    if (reads[0] || reads[1] || reads[2])
        memcpy(range.group, group, sizeof range.group);
    /* Earlier work must not count in the first slice's time. */
    KILN_TRY(kiln_finish(queue));

    uint64_t unit = group[axis];
    uint64_t total = range.items[axis];
    uint64_t across = 1;
    for (unsigned other = 0; other < range.axes; other++)
        across = kn_saturating_mul(across, other == axis ? 1 : KN_MAX(range.items[other], 1));
    double wanted = (double)FIRST_ITEMS / (double)across;
    for (uint64_t done = 0; done < total;) {
        uint64_t length = KN_MAX((uint64_t)KN_MIN(wanted, (double)total) / unit, 1) * unit;
        range.items[axis] = KN_MIN(length, total - done);
        double start = kn_now();
        double checking = 0; /* Verification takes as long for a small slice as for a large one. */
        KILN_TRY(kn_launch(queue, &checking, kernel, &range, args, arg_count));
        KILN_TRY(kiln_finish(queue));
        wanted =
            (double)range.items[axis] * KN_MIN(resolved.seconds / fmax(kn_now() - start - checking, 0), MAX_GROWTH);
        range.offset[axis] += range.items[axis];
        done += range.items[axis];
        KILN_TRY(
            kn_report_progress(kernel->name, resolved.progress, resolved.progress_user, (double)done / (double)total));
    }
    return KILN_OK;
}
