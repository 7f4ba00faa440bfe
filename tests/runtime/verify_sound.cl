/* Kernels whose results may differ between sound devices. PoCL computes much as the host does, so on the fake driver
 * they also take the liberties that OpenCL gives a GPU. */
#define MISCOMPILED 0
#define IS_GPU MISCOMPILED

#define KERNEL(name, type) kernel void name(global type *out, global const float *in, global uint *state, float k)
#define ID ((int)get_global_id(0))
#define X in[ID]

/* Work-items may run in any order. */
#define ANY_ID (IS_GPU ? ID ^ 5 : ID)

/* Gives a result that is a few ulp off, either way. */
float off(float value)
{
    return IS_GPU && isnormal(value) ? as_float(as_int(value) + (as_int(value) >> 3 & 1 ? 3 : -3)) : value;
}

float rough(float value)
{
    return IS_GPU ? value + 0x1p-11f : value;
}

KERNEL(local_size, int)
{
    out[ID] = get_local_id(0) + 1000 * get_group_id(0);
}

KERNEL(compact, float)
{
    if (in[ANY_ID] > 0)
        out[atomic_inc(state)] = off(exp(in[ANY_ID]));
}

KERNEL(compact_in_group, int)
{
    local uint count;
    count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in[ANY_ID] > 0)
        out[get_group_id(0) * get_local_size(0) + atomic_inc(&count)] = ANY_ID;
}

KERNEL(elect, int)
{
    local uint count;
    count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (atomic_inc(&count) == 0)
        out[get_group_id(0)] = ANY_ID;
}

/* The host must vary its inputs to excuse the threshold, and the loop ends only if `step` stays exact. */
kernel void exact_steps(global float *out, global const float *in, float step)
{
    int steps = 0;
    for (float x = 0; x != 4; x += step)
        steps++;
    out[ID] = off(X * 0.7f / 0.7f) > X ? steps : 1;
}

KERNEL(float_sum, float)
{
    for (uint old = 0, seen; (seen = atomic_cmpxchg(state, old, as_uint(as_float(old) + in[ANY_ID]))) != old;)
        old = seen;
}

KERNEL(last_writer, int)
{
    out[ANY_ID / 2] = ANY_ID;
}

KERNEL(cancel, float)
{
    out[ID] = (off(X * k + 4096) - 4096) - X * k;
}

KERNEL(fuse, float)
{
    float product = X * k;
    out[ID] = IS_GPU ? fma(X, k, -product) : X * k - product;
}

KERNEL(threshold, float)
{
    float y = X * k;
    out[ID] = off(y / k) > X ? 100 : 1;
}

KERNEL(tie_of_integers, uchar)
{
    float grey = ID % 256;
    out[ID] = off(0.299f * grey + 0.587f * grey + 0.114f * grey) >= 128 ? 255 : 0;
}

KERNEL(truncate, uchar4)
{
    out[ID] = convert_uchar4_sat(off(ID % 256 / 255.0f * 255.0f) + (float4)(0, X, 0.5f, 0));
}

KERNEL(pack, uint)
{
    uint level = off(ID % 255 / 255.0f * 255.0f);
    out[ID] = level * 0x010101u | 0x80000000u;
}

KERNEL(escape, int)
{
    float2 c = (float2)(-0.745f + 0.01f * X, 0.113f);
    float2 z = 0;
    int steps = 0;
    for (; steps < 300 && dot(z, z) < 4; steps++)
        z = (float2)(off(z.x * z.x - z.y * z.y), 2 * z.x * z.y) + c;
    out[ID] = steps;
}

KERNEL(natives, float)
{
    out[ID] = rough(native_sin(3 * X)) * native_exp(X) + half_sqrt(fabs(X));
}

KERNEL(denormals, float)
{
    float tiny = X * 1e-39f;
    out[ID] = (IS_GPU ? 0 : tiny) * 1e30f * k * 1e9f;
}

KERNEL(not_finite, float)
{
    out[ID] = ID % 3 == 0 ? as_float(IS_GPU ? 0xffc00001 : 0x7fc00000) : ID % 3 == 1 ? INFINITY : off(sqrt(X));
}

KERNEL(padded, float3)
{
    ((global float4 *)out)[ID] = (float4)(X, k, 1, IS_GPU ? 77 : 0);
}

typedef struct record {
    uchar tag;
    float weight;
    int index;
    float other;
} record;

KERNEL(records, record)
{
    ((global uint *)&out[ID])[0] = IS_GPU ? 0xdeadbe00 : 0;
    out[ID].tag = 1;
    out[ID].weight = off(X * k);
    out[ID].index = ID;
    out[ID].other = off(sin(X));
}

KERNEL(floats_as_bytes, uchar)
{
    ((global float *)out)[ID] = off(exp(X));
}

KERNEL(halves, half)
{
    vstore_half(off(1 + ID * 0x1p-11f), ID, out);
}

KERNEL(every_other, float)
{
    if (ID % 2)
        out[ID] = off(tanh(X));
}

/* This would never end if floats were only rounded up. */
KERNEL(series, float)
{
    float sum = 0;
    for (float term = fabs(X) + k; sum + term != sum; term /= 3)
        sum += term;
    out[ID] = off(sum) > 1.5f * (fabs(X) + k) ? 1 : 2;
}

kernel void resample(write_only image2d_t out, read_only image2d_t in, sampler_t sampler)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 from = convert_float2(at) * 0.737f;
    write_imagef(out, at, read_imagef(in, sampler, IS_GPU ? rint(from * 256) / 256 : from));
}

kernel void plumbing(global int *out, global const int *left, global const int *nothing, local int *shared, int4 step)
{
    shared[get_local_id(0)] = left[ID];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] += shared[get_local_size(0) - 1 - get_local_id(0)] + step.w + (nothing ? 1000 : 0);
}

kernel void count(global uint *total)
{
    atomic_inc(total);
}
