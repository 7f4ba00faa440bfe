/* Winograd's F(4, 3) along one axis, and the transform of the filters, for both families.
 *
 * The points are 0, +-NEAR, +-FAR and infinity. These two round several times less than the customary 1 and 2, and
 * every constant of the input and output transforms is exact in a float. */
#pragma once

#include "conv/pack.cl"

#define NEAR 0.625f
#define FAR 1.5f
#define NEAR_2 (NEAR * NEAR)
#define FAR_2 (FAR * FAR)

/* This loops over the 36 points. Mesa unrolls no loop of over 32 iterations for Mali, so a GPU takes two loops. */
#ifdef VEC
#define EACH_POINT(point) SHORT_LOOP for (uint point = 0; point < WINOGRAD_POINTS; point++)
#else
#define EACH_POINT(point)                                                          \
    UNROLL_ON_GPU for (uint point_row = 0; point_row < WINOGRAD_SIDE; point_row++) \
        UNROLL_ON_GPU for (uint i = 0, point = point_row * WINOGRAD_SIDE; i < WINOGRAD_SIDE; i++, point++)
#endif

/* Transforms six inputs, `step` apart, in place. */
INLINE void transform_input(floatv *d, int step)
{
    const floatv d0 = d[0], d1 = d[step], d2 = d[2 * step], d3 = d[3 * step], d4 = d[4 * step], d5 = d[5 * step];
    floatv near_even = d4 - FAR_2 * d2;
    floatv near_odd = d3 - FAR_2 * d1;
    floatv far_even = d4 - NEAR_2 * d2;
    floatv far_odd = d3 - NEAR_2 * d1;
    d[0] = NEAR_2 * FAR_2 * d0 + (d4 - (NEAR_2 + FAR_2) * d2);
    d[step] = near_even + NEAR * near_odd;
    d[2 * step] = near_even - NEAR * near_odd;
    d[3 * step] = far_even + FAR * far_odd;
    d[4 * step] = far_even - FAR * far_odd;
    d[5 * step] = NEAR_2 * FAR_2 * d1 + (d5 - (NEAR_2 + FAR_2) * d3);
}

/* Transforms six products into four outputs, in place. */
INLINE void transform_output(floatv *m, int step)
{
    floatv near_even = m[step] + m[2 * step];
    floatv near_odd = m[step] - m[2 * step];
    floatv far_even = m[3 * step] + m[4 * step];
    floatv far_odd = m[3 * step] - m[4 * step];
    m[0] += near_even + far_even;
    m[step] = NEAR * near_odd + FAR * far_odd;
    m[2 * step] = NEAR_2 * near_even + FAR_2 * far_even;
    m[3 * step] = NEAR_2 * NEAR * near_odd + (FAR_2 * FAR * far_odd + m[5 * step]);
}

/* Transforms three weights into six, in place. */
INLINE void transform_weights(floatv *g, int step)
{
    const float near_scale = 1 / (2 * NEAR_2 * (NEAR_2 - FAR_2));
    const float far_scale = 1 / (2 * FAR_2 * (FAR_2 - NEAR_2));
    const floatv g0 = g[0], g1 = g[step], g2 = g[2 * step];
    floatv near_even = g0 + NEAR_2 * g2;
    floatv far_even = g0 + FAR_2 * g2;
    g[0] = g0 * (1 / (NEAR_2 * FAR_2));
    g[step] = (near_even + NEAR * g1) * near_scale;
    g[2 * step] = (near_even - NEAR * g1) * near_scale;
    g[3 * step] = (far_even + FAR * g1) * far_scale;
    g[4 * step] = (far_even - FAR * g1) * far_scale;
    g[5 * step] = g2;
}

/* Transforms filters of any strides into 36 operands for each group. The work is shared out as in conv_pack, with the
 * input channels for the depth. */
GROUP_KERNEL void conv_transform_filters(global float *to, const global float *from, conv_packing packing)
{
    pack_task own;
    find_pack_task(&own, &packing);
    PLAIN_LOOP
    for (uint k = own.first; k < own.end; k = next_depth(k, &own)) {
        floatv g[WINOGRAD_POINTS];
        SHORT_LOOP
        for (uint column = 0; column < 3; column++) {
            SHORT_LOOP
            for (uint row = 0; row < 3; row++)
                g[row * WINOGRAD_SIDE + column] = load_weights(from, &packing, &own, k, row, column);
            transform_weights(g + column, WINOGRAD_SIDE);
        }
        SHORT_LOOP
        for (uint row = 0; row < WINOGRAD_SIDE; row++)
            transform_weights(g + row * WINOGRAD_SIDE, 1);
        global float *first = to + packed_at(&packing, &own, own.group * WINOGRAD_POINTS, k);
        uint step = round_up(packing.out_channels, PANEL) * packing.depth;
        EACH_POINT(point)
        storev(g[point], first + point * step);
    }
}
