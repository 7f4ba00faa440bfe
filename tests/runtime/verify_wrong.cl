/* Kernels that the fake driver miscompiles on request. */
#define MISCOMPILED 0

#define KERNEL(name, type) kernel void name(global type *out, global const float *in, global uint *state, float k)
#define ID ((int)get_global_id(0))

KERNEL(brighten, float)
{
    out[ID] = in[ID] * k + (MISCOMPILED && ID == 77 ? 0.125f : 0);
}

KERNEL(sound, float)
{
    out[ID] = in[ID] * k;
}

KERNEL(off_by_one, long)
{
    out[ID] = (1L << 60) + ID + (MISCOMPILED && ID >= 900);
}

KERNEL(swizzle, uchar4)
{
    uchar4 pixel = convert_uchar4_sat((float4)(in[ID] + 2, k, 0.1f, 0.9f) * 70);
    out[ID] = MISCOMPILED ? pixel.xywz : pixel;
}

KERNEL(lose_store, float)
{
    if (!MISCOMPILED || ID != 1023)
        out[ID] = native_exp(in[ID] + 2) * (MISCOMPILED && ID % 64 == 63 ? NAN : 1);
}

KERNEL(miscount, uint)
{
    atomic_inc(&state[MISCOMPILED && ID == 5 ? 1 : ID % 3]);
}

typedef struct point {
    float x;
    float y;
} point;

KERNEL(mirror, point)
{
    out[ID] = (point){in[ID] * (MISCOMPILED ? -k : k), MISCOMPILED ? 2 : 3};
}

kernel void paint(write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, (float4)(0.2f, MISCOMPILED && at.x == 3 && at.y == 2 ? 1 : 0.4f, 0, 1));
}
