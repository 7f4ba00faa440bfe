/* One work-item averages the pixels within RADIUS of its own. Past its ends, the row repeats its edge. */
#include "radius.h"

kernel void blur(global float *out, global const float *in, int width)
{
    int x = get_global_id(0);
    float sum = 0;
    for (int i = -RADIUS; i <= RADIUS; i++)
        sum += in[clamp(x + i, 0, width - 1)];
    out[x] = sum / (2 * RADIUS + 1);
}
