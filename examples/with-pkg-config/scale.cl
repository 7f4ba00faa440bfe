/* One work-item scales one value, in place. */
#include "factor.h"

kernel void scale(global float *values)
{
    values[get_global_id(0)] *= FACTOR;
}
