/* Groups with too few output channels to fill a vector. Their filters are packed as if they were all one group. A
 * work-item owns a band of rows of one image's output. */
#define BLOCK 4 /* pixels or rows at a time, so that their sums do not wait for each other */

/* One input channel for each output, and lanes for the channels. */
GROUP_KERNEL void conv_depthwise(global float *out, const global float *in, const global float *filters,
                                 const global float *bias, conv_shape shape, ulong first_task, uint band)
{
    uint task = (uint)(first_task + get_global_id(0));
    uint bands = divide_up(shape.y.out, band);
    uint image = task / bands;
    uint top = task % bands * band;
    long pixel_step = shape.x.stride * shape.in.column;
    for (uint y = top; y < min(top + band, shape.y.out); y++)
        for (uint x = 0; x < shape.x.out; x += BLOCK)
            for (uint c = 0; c < shape.groups; c += VEC) {
                const global float *weights =
                    filters + (size_t)(c / PANEL) * shape.y.taps * shape.x.taps * PANEL + c % PANEL;
                floatv sums[BLOCK];
#pragma unroll
                for (int i = 0; i < BLOCK; i++)
                    sums[i] = loadv(bias + c);
                for (uint down = 0; down < shape.y.taps; down++) {
                    long row = (long)y * shape.y.stride - shape.y.pad + down * shape.y.dilation;
                    for (uint across = 0; (ulong)row < shape.y.in && across < shape.x.taps; across++) {
                        long column = (long)x * shape.x.stride - shape.x.pad + across * shape.x.dilation;
                        long at = element_at(&shape.in, image, c, row, column);
                        floatv weight = loadv(weights + (size_t)(down * shape.x.taps + across) * PANEL);
#pragma unroll
                        for (int i = 0; i < BLOCK; i++)
                            if ((ulong)(column + (long)i * shape.x.stride) < shape.x.in) {
                                floatv value =
                                    load_input(in, &shape, at + i * pixel_step, shape.in.channel, 0, shape.groups - c);
                                sums[i] = multiply_add(value, weight, sums[i]);
                            }
                    }
                }
#pragma unroll
                for (int i = 0; i < BLOCK; i++)
                    if (x + i < shape.x.out)
                        store_first(shape.relu ? rectified(sums[i]) : sums[i], out,
                                    element_at(&shape.out, image, c, y, x + i), shape.out.channel, shape.groups - c,
                                    shape.is_half);
            }
}

/* Lanes for the pixels of a row. A work-item has one output channel. */
GROUP_KERNEL void conv_planes(global float *out, const global float *in, const global float *filters,
                              const global float *bias, conv_shape shape, ulong first_task, uint band)
{
    ulong task = first_task + get_global_id(0);
    uint channels = shape.groups * shape.out_channels;
    uint bands = divide_up(shape.y.out, band);
    uint top = task % bands * band;
    uint channel = task / bands % channels;
    uint image = task / bands / channels;
    uint bottom = min(top + band, shape.y.out);
    const global float *weights =
        filters + (size_t)(channel / PANEL) * shape.y.taps * shape.x.taps * shape.in_channels * PANEL + channel % PANEL;
    long lane_step = shape.x.stride * shape.in.column;
    long row_step = shape.y.stride * shape.in.row;
    for (uint y = top; y < bottom; y += BLOCK)
        for (uint x = 0; x < shape.x.out; x += VEC) {
            floatv sums[BLOCK];
#pragma unroll
            for (int i = 0; i < BLOCK; i++)
                sums[i] = bias[channel];
            for (uint across = 0; across < shape.x.taps; across++) {
                run line = {.column = (long)x * shape.x.stride - shape.x.pad + across * shape.x.dilation,
                            .step = shape.x.stride,
                            .count = min(shape.x.out - x, (uint)VEC)};
                int2 inside = as_int2(inside_part(&shape, &line));
                intv wanted = LANES >= inside.x & LANES < inside.y;
                for (uint down = 0; down < shape.y.taps; down++)
                    for (uint c = 0; c < shape.in_channels; c++) {
                        long row = (long)y * shape.y.stride - shape.y.pad + down * shape.y.dilation;
                        long at = element_at(&shape.in, image, channel / shape.out_channels * shape.in_channels + c,
                                             row, line.column);
                        floatv weight =
                            weights[(size_t)((down * shape.x.taps + across) * shape.in_channels + c) * PANEL];
#pragma unroll
                        for (int i = 0; i < BLOCK; i++)
                            if ((ulong)(row + (long)i * shape.y.stride) < shape.y.in) {
                                floatv value = load_input(in, &shape, at + i * row_step, lane_step, inside.x, inside.y);
                                sums[i] = multiply_add(select((floatv)0.0f, value, wanted), weight, sums[i]);
                            }
                    }
            }
#pragma unroll
            for (int i = 0; i < BLOCK; i++)
                if (y + i < bottom)
                    store_first(shape.relu ? rectified(sums[i]) : sums[i], out,
                                element_at(&shape.out, image, channel, y + i, x), shape.out.column, shape.x.out - x,
                                shape.is_half);
        }
}
