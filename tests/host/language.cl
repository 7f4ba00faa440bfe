/* Kernels for language_test.c: the constructs that kiln-embed must rewrite. */

kernel void ids(global long *out)
{
    size_t at = 0;
    for (int axis = 2; axis >= 0; axis--)
        at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    for (uint axis = 0; axis < 3; axis++)
        out[3 * at + axis] = get_global_id(axis) * 10000 + get_group_id(axis) * 100 + get_local_id(axis);
}

static size_t flat_id(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

/* The barriers are in a callee, in a loop, and in the middle of an expression of the caller's. */
__attribute__((noinline)) int sum_of_group(local int *restrict sums, int value)
{
    size_t count = get_local_size(0) * get_local_size(1) * get_local_size(2);
    sums[flat_id()] = value;
    for (size_t step = 1; step < count; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (flat_id() % (2 * step) == 0 && flat_id() + step < count)
            sums[flat_id()] += sums[flat_id() + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = sums[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}

kernel void sums(global int *data, local int *scratch)
{
    global int *own = data + get_group_id(0) * get_local_size(0) * get_local_size(1) * get_local_size(2) + flat_id();
    int kept[5];
    for (int i = 0; i < 5; i++)
        kept[i] = *own + i;
    double16 wide = (double16)(*own);
    *own =
        kept[*own % 5] + (*own >= 0 && sum_of_group(scratch, 1) > 0 ? sum_of_group(scratch, *own) : 0) + (int)wide.sf;
}

/* The addresses of these variables stand in constant expressions. */
kernel void locals(global int *out)
{
    local int table[4][8];
    local int flag;
    local struct {
        char tag;
        float4 value;
    } pair;
    int id = get_local_id(0);
    table[id / 8][id % 8] = get_global_id(0);
    if (id == 31) {
        flag = get_group_id(0);
        pair.value.z = 3;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    local int *both[] = {&flag, &table[3][7]};
    bool is_odd = id % 2;
    local int *last = is_odd ? both[id % 2] : &flag;
    ulong2 ends = (ulong2)((ulong)table, (ulong)&table[3][7]);
    out[get_global_id(0)] = (int)(ends.y - ends.x) - 124 + table[1][2] + ((local int *)table)[31 - id] + *last +
                            (int)pair.value.z + (int)(((size_t)&pair.value + 16) % 16);
}

kernel void some_return_early(global int *out)
{
    if (get_local_id(0) % 2)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}

kernel void divide(global int *out, global long *wide, int least, int zero, int minus_one)
{
    out[0] = 7 / zero + 7 % zero + (int)(7u / (uint)zero) + least / minus_one + least % minus_one;
    wide[0] = ((long)least << 32) / minus_one + 7L / zero;
    vstore4((int4)(9, least, 9, -9) / (int4)(zero, minus_one, minus_one, 2 + zero), 1, out);
    vstore4(convert_int4((uchar4)(200) % (uchar4)(zero, minus_one, 7 + zero, 1)), 2, out);
}

kernel void discards_unset(global int *data)
{
    int id = get_local_id(0);
    int value;
    if (id < 2)
        value = data[4 + id];
    int least_one = max(value, 1);
    data[id] = id < 2 ? least_one : -1;
}

typedef struct large {
    int list[10000];
} large;

__attribute__((noinline)) int look_up(large copy, int at)
{
    copy.list[at] += 1;
    return copy.list[2 * at];
}

kernel void copies_struct(global large *from, global int *out)
{
    large own = *from;
    *out = look_up(own, *out) + own.list[1];
}

typedef struct record {
    char tag;
    double weight;
    int list[3];
} record;
typedef float real;
typedef uchar4 pixel;
typedef enum {
    FIRST,
    SECOND
} choice;

kernel void values(global double *out, char tiny, ushort small, record given, real scalar, pixel bytes, float3 three,
                   long16 many, choice which)
{
    given.list[which] += 100; /* Each work-item has a copy of its own. */
    out[get_global_id(0)] =
        tiny + small + given.tag + given.weight + given.list[1] + scalar + bytes.w + three.z + many.sf;
}

/* These have the names of functions that the built-in ones call. */
float expf(float x)
{
    return -x;
}

inline float twice(float x)
{
    return 2 * x;
}

kernel void memcpy(global float *data)
{
    data[0] = expf(data[0]);
    data[1] = twice(exp(data[1]));
}

kernel void calls_kernel(global float *data)
{
    memcpy(data + 2 * get_global_id(0));
}

#ifndef ANSWER
#define ANSWER 42
#endif

kernel void answer(global int *out)
{
    *out = ANSWER;
}
