/* The known-answer test, which is launched as one work-group. Each work-item passes a value on through local memory,
 * does integer and float arithmetic whose result is exact, and owns three consecutive words of `out`. The first item
 * then counts the iterations of a long loop, into the word after the last item's. */
kernel void probe(global uint *out, local uint *shared, uint seed, float half_unit, uint iterations)
{
    uint item = get_local_id(0);
    uint size = get_local_size(0);
    shared[item] = seed * (item + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[3 * item] = mul_hi(shared[(item + 1) % size], seed);
    out[3 * item + 1] = (uint)(((ulong)seed << 20) / (item + 3) >> 8);
    out[3 * item + 2] = as_uint(fma(item + half_unit, 4097.0f, -half_unit));

    /* The state keeps a compiler from working out the count without running the loop. */
    uint state = seed;
    uint iteration = 0;
    for (; item == 0 && iteration < iterations && state != 0; iteration++)
        state = (state >> 1) ^ (state & 1 ? 0xedb88320u : 0);
    if (item == 0)
        out[3 * size] = iteration;
}
