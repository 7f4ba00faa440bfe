/* How a group's items share out its rows, and combine what they find. */
#include "common/reduce.h"

typedef struct seat {
    uint row;
    uint lane;
    uint lanes;
    uint spacing; /* between the item ids of a row's lanes */
    uint values;  /* of a tile, for each lane; a constant */
    bool quads;
} seat;

/* A band is as many rows as a group has. */
INLINE seat seat_of(softmax_gpu_shape shape, uint band, uint values)
{
    uint id = item_id();
    uint lanes = 1u << shape.cluster_log2;
    uint spacing = 1u << shape.spacing_log2;
    uint row = (id & (spacing - 1)) + (id >> shape.spacing_log2 >> shape.cluster_log2);
    seat own = {band * (GROUP >> shape.cluster_log2) + row,
                id >> shape.spacing_log2 & (lanes - 1),
                lanes,
                spacing,
                values,
                shape.quads};
    return own;
}

DEFINE_SHUFFLED_REDUCE(greatest_of_lanes, number, fmax, SHUFFLE_XOR)
DEFINE_SHUFFLED_REDUCE(sum_of_lanes, number, plus, SHUFFLE_XOR)
