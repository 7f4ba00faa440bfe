/* One work-item writes one value of a ramp. */
#include "step.h"

kernel void ramp(global int *values, int start)
{
    int i = get_global_id(0);
    values[i] = start + i * STEP;
}
