/* One work-item replaces one value. On the host, its function comes from libm. */
#ifndef GAIN
#define GAIN 1
#define BIAS 0
#endif

kernel void wave(global double *values)
{
    values[get_global_id(0)] = GAIN * tgamma(values[get_global_id(0)]) + BIAS;
}
