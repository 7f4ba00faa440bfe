/* Kernels whose figures are known. Each is one group of 64 items, with a buffer of 4096 floats. */
kernel void coalesced(global float4 *data)
{
    data[get_local_id(0)] += data[64];
}

kernel void strided(global float *data)
{
    data[16 * get_local_id(0)] += 1;
}

/* Each iteration has a quarter of the items, whose floats are neighbours. Taken together they would be far apart. */
kernel void divergent(global float *data)
{
    uint item = get_local_id(0);
    for (uint i = 0; i < 4; i++)
        if (item % 4 == i)
            data[1024 * i + item / 4] = 1;
}

kernel void spread(global float4 *data)
{
    local float4 quads[64];
    quads[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_local_id(0)] = quads[5];
}

kernel void conflicting(global float *data)
{
    local float words[64 * 4];
    words[4 * get_local_id(0)] = 1;
    data[get_local_id(0)] = words[4 * get_local_id(0)];
}

kernel void contended(global uint *data)
{
    local uint counts[2];
    counts[get_local_id(0) % 2] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_local_id(0)] = atomic_inc(&counts[get_local_id(0) % 2]);
}
