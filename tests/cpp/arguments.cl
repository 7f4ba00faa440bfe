/* Kernels that report what they were given. One work-item does it all. */
typedef struct pair {
    float weight;
    int count;
} pair;

kernel void report(global long *out, local int *shared, char tiny, ushort mode, float real, long wide, pair both,
                   float4 lanes)
{
    shared[15] = tiny;
    out[0] = shared[15];
    out[1] = mode;
    out[2] = (long)(2 * real);
    out[3] = wide;
    out[4] = (long)(both.weight * both.count);
    out[5] = (long)lanes.w;
}

kernel void answer(global int *out, int value)
{
    *out = value;
}

kernel void nothing(void)
{
}

#ifdef __IMAGE_SUPPORT__
kernel void sample(global float *out, read_only image2d_t picture, sampler_t sampler)
{
    *out = read_imagef(picture, sampler, (int2)(5, 0)).x;
}
#endif
