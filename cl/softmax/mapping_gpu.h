/* Maps a group's work-items to its rows, and combines the results of the cluster that shares a row. */
#pragma once

#include "common/reduce.h"
#include "softmax/maths.h"

typedef struct item_mapping {
    uint row;
    uint index;
    uint cluster_size;
    uint spacing; /* the step between the item ids of a cluster */
    uint values;  /* the values of a tile that each item has; a constant */
    uint quads;
} item_mapping;

/* A band is the rows that one group owns. */
INLINE item_mapping map_item(softmax_gpu_shape shape, uint band, uint values)
{
    uint id = item_id();
    uint cluster_size = 1u << shape.cluster_log2;
    uint spacing = 1u << shape.spacing_log2;
    uint row = (id & (spacing - 1)) + (id >> shape.spacing_log2 >> shape.cluster_log2);
    item_mapping own = {band * (GROUP >> shape.cluster_log2) + row,
                        id >> shape.spacing_log2 & (cluster_size - 1),
                        cluster_size,
                        spacing,
                        values,
                        shape.quads};
    return own;
}

DEFINE_SHUFFLED_REDUCE(max_in_cluster, number, fmax, SHUFFLE_XOR)
DEFINE_SHUFFLED_REDUCE(sum_in_cluster, number, plus, SHUFFLE_XOR)
