/* Dynamic scheduling for the cpu family: an atomic counter hands tasks of uneven size to the work-items one at a time.
 * CPU drivers deal out work-groups in long runs, which would leave cores idle. */
#pragma once

#include "common/base.h"

/* Claims the next task, or returns false when none is left. Every item must keep calling until then, because the last
 * to do so resets the counter for the next launch. */
INLINE bool claim_task(uint *task, volatile global uint *counter, uint task_count)
{
    *task = atomic_inc(counter);
    if (*task == task_count + (uint)get_global_size(0) - 1)
        atomic_xchg(counter, 0);
    return *task < task_count;
}
