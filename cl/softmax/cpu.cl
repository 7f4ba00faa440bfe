/* The cpu family's softmax and its gradient. Both kernels give a vector's lanes independent work, so neither combines
 * lanes in a loop. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/vector.h"
#include "softmax/access_cpu.h"
#include "softmax/panel_cpu.h"
#include "softmax/long_cpu.h"
#include "softmax/short_cpu.h"

/* A group is one work-item, which owns `shape.per_item` consecutive blocks of `shape.rows` rows. A row has at most
 * SOFTMAX_SHORT elements, and any stride. */
GROUP_KERNEL void softmax_short(global element *out, const global element *in, const global element *dy,
                                kn_iterator rows, softmax_job job, softmax_cpu_shape shape)
{
    const tensors all = {out, in, dy};
    run_blocks(get_global_id(0), &all, &rows, &job, &shape);
    end_streaming();
}

/* A group is one work-item, which owns `shape.per_item` segments of panels (see softmax/panel_cpu.h). The rows may have
 * any length and stride. */
GROUP_KERNEL void softmax_long(global element *out, const global element *in, const global element *dy,
                               kn_iterator rows, softmax_job job, softmax_cpu_shape shape, global number *partials)
{
    const tensors all = {out, in, dy};
    run_panels(get_global_id(0), &all, &rows, &job, &shape, partials);
    end_streaming();
}
