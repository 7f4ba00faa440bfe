/* Packs filters into the panels of conv/layout.h, in both families. */
#pragma once

#include "conv/access.h"

#ifdef VEC
#define PACK_DEPTH CONV_CPU_PACK_DEPTH
#define next_depth(k, own) ((k) + 1)
#else
#define PACK_DEPTH 1
/* This shows the compiler that there is no loop, for which it would keep addresses in registers. */
#define next_depth(k, own) (own)->end
#endif

typedef struct pack_task {
    uint group;
    uint channel; /* the first output channel, within the group */
    uint first;   /* the range of depths */
    uint end;
} pack_task;

INLINE void find_pack_task(pack_task *own, const conv_packing *packing)
{
    uint item = get_global_id(0);
    uint runs = divide_up(packing->depth, PACK_DEPTH);
    uint panels = divide_up(packing->out_channels, PANEL);
    uint panel = item / (PANEL / LANE_COUNT) / runs;
    own->group = panel / panels;
    own->channel = panel % panels * PANEL + item % (PANEL / LANE_COUNT) * LANE_COUNT;
    own->first = item / (PANEL / LANE_COUNT) % runs * PACK_DEPTH;
    own->end = item < packing->items ? min(own->first + PACK_DEPTH, packing->depth) : 0;
}

/* Loads one weight of each of the item's output channels, with zeros in the padding. */
INLINE floatv load_weights(const global float *from, const conv_packing *packing, const pack_task *own, uint channel,
                           uint row, uint column)
{
    bool inside = channel < packing->in_channels && row < packing->height;
    long at = element_at(&packing->from, own->group * packing->out_channels + own->channel, channel, row, column);
    return gather(from, at, packing->from.image, 0, inside ? (int)(packing->out_channels - own->channel) : 0,
                  packing->is_half);
}

#ifdef VEC
/* Loads weights so that the output channels repeat until they fill the panel. */
INLINE floatv load_repeated(const global float *from, const conv_packing *packing, const pack_task *own, uint row,
                            uint column)
{
    union {
        floatv all;
        float each[LANE_COUNT];
    } weights;
    PLAIN_LOOP
    for (uint i = 0; i < LANE_COUNT; i++) {
        long at = element_at(&packing->from, (own->channel + i) % packing->out_channels, 0, row, column);
        weights.each[i] = row < packing->height ? load_element(from, at, packing->is_half) : 0.0f;
    }
    return weights.all;
}
#else
/* No method of the gpu family asks for repeats. */
#define load_repeated(from, packing, own, row, column) 0.0f
#endif

INLINE size_t packed_at(const conv_packing *packing, const pack_task *own, uint operand, uint k)
{
    size_t panel = (size_t)operand * divide_up(packing->out_channels, PANEL) + own->channel / PANEL;
    return (panel * packing->depth + k) * PANEL + own->channel % PANEL;
}

/* A work-item owns LANE_COUNT output channels, over PACK_DEPTH of the depth, and a work-group owns GROUP such pieces
 * that are consecutive in the panels. The filters may have any strides. */
GROUP_KERNEL void conv_pack(global float *to, const global float *from, conv_packing packing)
{
    pack_task own;
    find_pack_task(&own, &packing);
    PLAIN_LOOP
    for (uint k = own.first; k < own.end; k = next_depth(k, &own)) {
        uint tap = k / packing.in_channels;
        uint row = tap / packing.width;
        uint column = tap % packing.width;
        floatv weights = packing.repeats ? load_repeated(from, &packing, &own, row, column)
                                         : load_weights(from, &packing, &own, k % packing.in_channels, row, column);
        storev(weights, to + packed_at(&packing, &own, own.group, k));
    }
}
