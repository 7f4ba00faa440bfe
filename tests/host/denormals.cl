/* Each work-item halves one number. */
kernel void halve(global float *values)
{
    values[get_global_id(0)] *= 0.5f;
}
