/* An application's launch, cut into slices of about equal time. */
#include "base/arith.h"
#include "base/number.h"
#include "runtime/program.h"

#include <math.h>

enum {
    FIRST_ITEMS = 1024,
    MOST_GROWTH = 4 /* a slice that was too small to fill the device says little about a large one */
};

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
    /* Earlier work must not count in the first slice's time. */
    KILN_TRY(kiln_finish(queue));

    unsigned axis = range.axes - 1;
    while (axis > 0 && range.items[axis] == group[axis])
        axis--;
    uint64_t unit = group[axis];
    uint64_t total = range.items[axis];
    uint64_t across = 1;
    for (unsigned other = 0; other < axis; other++)
        across = kn_saturating_mul(across, KN_MAX(range.items[other], 1));
    double wanted = (double)FIRST_ITEMS / (double)across;
    for (uint64_t done = 0; done < total;) {
        uint64_t length = KN_MAX((uint64_t)KN_MIN(wanted, (double)total) / unit, 1) * unit;
        range.items[axis] = KN_MIN(length, total - done);
        double start = kn_now();
        KILN_TRY(kiln_launch(queue, kernel, range, args, arg_count));
        KILN_TRY(kiln_finish(queue));
        wanted = (double)range.items[axis] * KN_MIN(resolved.seconds / (kn_now() - start), MOST_GROWTH);
        range.offset[axis] += range.items[axis];
        done += range.items[axis];
        KILN_TRY(
            kn_report_progress(kernel->name, resolved.progress, resolved.progress_user, (double)done / (double)total));
    }
    return KILN_OK;
}
