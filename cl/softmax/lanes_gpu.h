/* How a group's items share out its rows, and combine what they find. */

#define RADIX 16 /* GROUP is at most its square */

typedef struct seat {
    uint row;
    uint lane;
    uint lanes;
    uint spacing; /* between the local ids of a row's lanes */
    uint values;  /* of a tile, for each lane; a constant */
    bool quads;
} seat;

/* A band is as many rows as a group has. */
INLINE seat seat_of(softmax_gpu_shape shape, uint band, uint values)
{
    uint id = get_local_id(0);
    uint lanes = 1u << shape.lanes_log2;
    uint spacing = 1u << shape.spacing_log2;
    uint row = (id & (spacing - 1)) + (id >> shape.spacing_log2 >> shape.lanes_log2);
    seat own = {band * (GROUP >> shape.lanes_log2) + row,
                id >> shape.spacing_log2 & (lanes - 1),
                lanes,
                spacing,
                values,
                shape.quads};
    return own;
}

/* Gives each lane the greatest of its row's values, or their sum. The whole group must call it. */
INLINE number combine_lanes(local number *cells, number value, seat own, bool greatest)
{
    uint id = get_local_id(0);
    cells[id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own.lane < RADIX) {
        for (uint i = RADIX; i < own.lanes; i += RADIX)
            value = greatest ? fmax(value, cells[id + i * own.spacing]) : value + cells[id + i * own.spacing];
        cells[id] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    cells += id - own.lane * own.spacing;
    value = cells[0];
    for (uint i = 1; i < min(own.lanes, (uint)RADIX); i++)
        value = greatest ? fmax(value, cells[i * own.spacing]) : value + cells[i * own.spacing];
    return value;
}
