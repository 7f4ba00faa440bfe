/* Preparing filters, in both families. A work-item owns LANE_COUNT output channels, over PACK_DEPTH of the depth. */
#ifdef VEC
#define PACK_DEPTH CONV_CPU_PACK_DEPTH
#define next_depth(k, self) ((k) + 1)
#else
#define PACK_DEPTH 1
#define next_depth(k, self) (self)->end /* shows that there is no loop, for which to keep addresses in registers */
#endif

typedef struct packer {
    uint group;
    uint channel; /* the first, within the group */
    uint first;   /* of the depth */
    uint end;
} packer;

INLINE void find_packer(packer *self, const conv_packing *packing)
{
    uint item = get_global_id(0);
    uint runs = divide_up(packing->depth, PACK_DEPTH);
    uint panels = divide_up(packing->out_channels, PANEL);
    uint panel = item / (PANEL / LANE_COUNT) / runs;
    self->group = panel / panels;
    self->channel = panel % panels * PANEL + item % (PANEL / LANE_COUNT) * LANE_COUNT;
    self->first = item / (PANEL / LANE_COUNT) % runs * PACK_DEPTH;
    self->end = item < packing->items ? min(self->first + PACK_DEPTH, packing->depth) : 0;
}

/* Zeros in the padding. */
INLINE lanes load_weights(const global float *from, const conv_packing *packing, const packer *self, uint channel,
                          uint row, uint column)
{
    bool inside = channel < packing->in_channels && row < packing->height;
    long at = element_at(&packing->from, self->group * packing->out_channels + self->channel, channel, row, column);
    return gather(from, at, packing->from.image, 0, inside ? (int)(packing->out_channels - self->channel) : 0,
                  packing->is_half);
}

/* A panel that the channels leave part empty, they fill again and again. */
INLINE lanes load_repeated(const global float *from, const conv_packing *packing, const packer *self, uint row,
                           uint column)
{
    union {
        lanes all;
        float each[LANE_COUNT];
    } weights;
    PLAIN_LOOP
    for (uint i = 0; i < LANE_COUNT; i++) {
        long at = element_at(&packing->from, (self->channel + i) % packing->out_channels, 0, row, column);
        weights.each[i] = row < packing->height ? load_element(from, at, packing->is_half) : 0.0f;
    }
    return weights.all;
}

INLINE size_t packed_at(const conv_packing *packing, const packer *self, uint operand, uint k)
{
    size_t panel = (size_t)operand * divide_up(packing->out_channels, PANEL) + self->channel / PANEL;
    return (panel * packing->depth + k) * PANEL + self->channel % PANEL;
}

GROUP_KERNEL void conv_pack(global float *to, const global float *from, conv_packing packing)
{
    packer self;
    find_packer(&self, &packing);
    PLAIN_LOOP
    for (uint k = self.first; k < self.end; k = next_depth(k, &self)) {
        uint tap = k / packing.in_channels;
        uint row = tap / packing.width;
        uint column = tap % packing.width;
        lanes weights = packing.repeats ? load_repeated(from, &packing, &self, row, column)
                                        : load_weights(from, &packing, &self, k % packing.in_channels, row, column);
        store_lanes(weights, to + packed_at(&packing, &self, self.group, k));
    }
}
